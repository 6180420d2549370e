"""A fitted trial's germination at chosen rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.models.design.targets import Targets
from priorwise.models.parts import final_counts
from priorwise.models.parts.at_rows import new_groups, parts_at
from priorwise.models.parts.dishes import DishVariation
from priorwise.models.parts.final_counts import Spread
from priorwise.models.protocol import Posterior
from priorwise.models.trial.setup import Setup


def shares_at(
    trial: Setup, draws: Posterior, where: Targets, rng: np.random.Generator, drawn: bool = False
) -> Floats:
    """The average of `at_rows` for each label."""
    return where.average(at_rows(trial, draws, where.rows, rng, drawn))


def at_rows(
    trial: Setup, draws: Posterior, rows: pd.DataFrame, rng: np.random.Generator, drawn: bool
) -> Callable[[slice], Floats]:
    """The share of all seeds that germinates, for a slice of `rows`.

    Groups that the rows lack are `drawn` anew, or integrated out.
    """
    parts = [of_stage(stage, own, rows, rng, drawn) for stage, own in trial.stages(draws)]
    return lambda part: np.prod([each(part) for each in parts], axis=0)


def of_stage(
    trial: Setup, draws: Posterior, rows: pd.DataFrame, rng: np.random.Generator, drawn: bool
) -> Callable[[slice], Floats]:
    """As `at_rows`, among the seeds that reach one of the trial's stages."""
    new = new_groups(trial.frame, trial.predictor.groups, rows, rng) if drawn else None
    parts, own = parts_at(trial.germination, draws, rows, new), _own_dishes(trial, rows)

    def values_at(part: slice) -> Floats:
        mean = trial.germination.combine(parts(part))
        if own is None or trial.dishes is None:
            return mean
        successes, trials = trial.successes[own[part]], trial.trials[own[part]]
        spread = trial.dishes.at(draws, rows.iloc[part], rng)
        return final_counts.own_germination(rng, mean, spread, successes, trials - successes)

    return values_at


def spread_at(
    dishes: DishVariation,
    draws: Posterior,
    where: Targets,
    rng: np.random.Generator,
    of_labels: Callable[[Callable[[slice], Floats]], Floats],
) -> Spread:
    """The spread between dishes for each label. `of_labels` takes it there from the rows."""

    def sd_at(part: slice) -> Floats:
        rows = where.rows.iloc[part]
        return dishes.at(draws, rows, rng).sd * np.ones(len(rows))

    return Spread(of_labels(sd_at), dishes.shapes)


def _own_dishes(trial: Setup, rows: pd.DataFrame) -> Any:
    """Each row's dish, if `rows` name a grouping with one row each."""
    group = next((name for name in trial.dish_groups if name in rows), None)
    if group is None:
        return None
    dishes = pd.Index(trial.frame[group]).get_indexer(rows[group])
    for name in trial.design.covariates:
        if (trial.frame[name].to_numpy()[dishes] != rows[name].to_numpy()).any():
            raise InputError(
                f"Each {group} was tested at one {name} only, so it has no answer at another. "
                f"Leave out {group} for their average, or {name} for each one as it was tested."
            )
    return dishes
