"""A fitted Share at chosen rows: in the groups that they name, and over or in any others."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Positions
from priorwise.models.backend import evaluate
from priorwise.models.parts.links import Link
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.quadrature import normal_nodes
from priorwise.models.parts.share import Share
from priorwise.models.protocol import Posterior

# The generator, and for each grouping the number of the new group that each row is in.
NewGroups = tuple[np.random.Generator, Mapping[Any, Positions]]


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


def _part(
    predictor: Predictor, link: Link, draws: Posterior, rows: pd.DataFrame, new: NewGroups | None
) -> Callable[[slice], Floats]:
    matrix = predictor.design.rows(rows)
    known = {
        name: levels.categories.get_indexer(rows[name])
        for name, levels in predictor.groups.items()
        if name in rows
    }
    unnamed = {n: known.get(n, np.full(len(rows), -1)) < 0 for n in predictor.groups}
    unnamed = {name: flags for name, flags in unnamed.items() if flags.any()}
    if new is not None:
        rng, which = new
        drawn = {n: predictor.new_groups(draws, n, which[n].max() + 1, rng) for n in unnamed}

    def values_at(part: slice) -> Floats:
        linear = predictor.at(draws, matrix[part], {n: codes[part] for n, codes in known.items()})
        if new is not None:
            for name, added in drawn.items():
                linear += added(matrix[part], which[name][part]) * unnamed[name][part]
        if new is not None or not unnamed:
            return evaluate(link.inverse, linear)
        variances = (
            predictor.variance_between(draws, name, matrix[part]) * flags[part]
            for name, flags in unnamed.items()
        )
        sd, mean = np.sqrt(sum(variances)), np.zeros(linear.shape)
        for node, weight in normal_nodes(24):
            mean += weight * evaluate(link.inverse, linear + sd * node)
        return mean

    return values_at
