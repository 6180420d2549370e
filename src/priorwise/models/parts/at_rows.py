"""A fitted Share at chosen rows: in the groups that they name, and over or in any others."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Positions, distinct_rows
from priorwise.models.backend import evaluate
from priorwise.models.design.targets import fixed_within
from priorwise.models.parts.links import Link
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.quadrature import normal_nodes
from priorwise.models.parts.share import Share
from priorwise.models.protocol import Posterior

# The generator, and for each grouping the number of the new group that each row is in.
NewGroups = tuple[np.random.Generator, Mapping[Any, Positions]]


def new_groups(
    frame: pd.DataFrame, groupings: Iterable[Any], rows: pd.DataFrame, rng: np.random.Generator
) -> NewGroups:
    """Treatments share a new block, but each variety has a new lot of its own."""
    return rng, {
        name: distinct_rows(rows[[n for n in fixed_within(frame, name) if n in rows]])[1]
        for name in groupings
    }


def parts_at(
    share: Share, draws: Posterior, rows: pd.DataFrame, new: NewGroups | None = None
) -> Callable[[slice], list[Floats]]:
    """What `Share.combine` takes, for a slice of `rows`.

    Groups that a row does not name are averaged over or, given `new`, drawn. The parts are
    independent and the share is linear in each, so each can be averaged on its own.
    """
    pairs = zip(share.predictors, share.links, strict=True)
    parts = [_part(predictor, link, draws, rows, new) for predictor, link in pairs]
    return lambda which: [part(which) for part in parts]


def linear_at(
    predictor: Predictor,
    draws: Posterior,
    rows: pd.DataFrame,
    new: NewGroups | None = None,
    ignoring: Any = None,
) -> Callable[[slice], Floats]:
    """The predictor for a slice of `rows`. An unnamed group is the median one, or else `new`."""
    matrix, known = predictor.design.rows(rows), _known(predictor, rows)
    known.pop(ignoring, None)
    drawn, which = {}, new[1] if new else {}
    if new is not None:
        for name in (name for name in which if name in known and (known[name] < 0).any()):
            drawn[name] = predictor.new_groups(draws, name, int(which[name].max()) + 1, new[0])

    def values_at(part: slice) -> Floats:
        named = {name: codes[part] for name, codes in known.items() if name in rows}
        linear = predictor.at(draws, matrix[part], named)
        for name, added in drawn.items():
            linear += added(matrix[part], which[name][part]) * (known[name][part] < 0)
        return linear

    return values_at


def _part(
    predictor: Predictor, link: Link, draws: Posterior, rows: pd.DataFrame, new: NewGroups | None
) -> Callable[[slice], Floats]:
    linear = linear_at(predictor, draws, rows, new)
    unnamed = {name: of < 0 for name, of in _known(predictor, rows).items() if (of < 0).any()}
    if new is not None or not unnamed:
        return lambda part: evaluate(link.inverse, linear(part))
    matrix = predictor.design.rows(rows)

    def averaged(part: slice) -> Floats:
        variances = (
            predictor.variance_between(draws, name, matrix[part]) * flags[part]
            for name, flags in unnamed.items()
        )
        centre, sd = linear(part), np.sqrt(sum(variances))
        mean = np.zeros(centre.shape)
        for node, weight in normal_nodes(24):
            mean += weight * evaluate(link.inverse, centre + sd * node)
        return mean

    return averaged


def _known(predictor: Predictor, rows: pd.DataFrame) -> dict[Any, Positions]:
    """The number of each row's group in each grouping, or -1 where it names none."""
    return {
        name: levels.categories.get_indexer(rows[name]) if name in rows else np.full(len(rows), -1)
        for name, levels in predictor.groups.items()
    }
