"""The quantities that a fitted Trial can be asked for."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.columns import MAX_SEEDS
from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list, whole
from priorwise.core.words import SEEDS
from priorwise.models.checks import cautions
from priorwise.models.checks import variation as variations
from priorwise.models.design.targets import (
    At,
    By,
    Targets,
    targets,
    unnamed_groups,
    variable,
)
from priorwise.models.parts import final_counts
from priorwise.models.parts.at_rows import parts_at
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.trial import along
from priorwise.models.trial.notes import for_germination, out_of_tolerance, winners_curse
from priorwise.models.trial.setup import Setup
from priorwise.models.trial.shares import of_stage, shares_at, spread_at
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index


def germination(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The average over dishes, and over the population of any groups that are not named."""
    return _average(trial.words.share, trial, draws, rng, trial.targets(by, at))


def germination_of_viable(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    _viability_stage(trial, draws)
    alone = replace(trial, viability=None)
    name = f"{trial.words.share} of the viable {trial.words.subjects}"
    return _average(name, alone, draws, rng, trial.targets(by, at))


def viability(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    return _average("viability", *_viability_stage(trial, draws), rng, trial.targets(by, at))


def dormancy(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The share of all seeds that is viable and does not germinate."""
    where = trial.targets(by, at)
    viable = of_stage(*_viability_stage(trial, draws), where.rows, rng, drawn=False)
    germinating = of_stage(trial, draws, where.rows, rng, drawn=False)
    values = where.average(lambda rows: viable(rows) * (1 - germinating(rows)))
    notes = for_germination(trial, draws, where, values)
    state = "dormant" if trial.words == SEEDS else f"viable and not {trial.words.outcome}"
    name = f"{state}, of all {trial.words.subjects}{where.caption}"
    return Draws(name=name, labels=where.labels, scale="proportion", draws=values, notes=notes)


def _average(
    name: str, trial: Setup, draws: Posterior, rng: np.random.Generator, where: Targets
) -> Draws:
    values = shares_at(trial, draws, where, rng)
    notes = out_of_tolerance(trial, rng) | winners_curse(trial, where, values)
    notes |= for_germination(trial, draws, where, values)
    name += where.caption
    return Draws(name=name, labels=where.labels, scale="proportion", draws=values, notes=notes)


def _viability_stage(trial: Setup, draws: Posterior) -> tuple[Setup, Posterior]:
    if trial.viability is None:
        raise InputError("That needs a cut or stain test. Give the Trial its counts as nonviable=.")
    return trial.stages(draws)[0]


def new_group(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The germination of one block, lot or species that is not in the data."""
    where = trial.targets(by, at)
    new = unnamed_groups(trial.frame, trial.groups, where)
    values = shares_at(trial, draws, where, rng, drawn=True)
    if set(new) & set(trial.dish_groups):
        values = _own_share(trial, draws, rng, where, where.average)
    over = f", averaged over {listed(where.averaged)}" if where.averaged else ""
    name = f"{trial.words.share} of a new {listed(new)}{where.held}{over}"
    notes = _notes_for_new(trial, draws, where, rng)
    return Draws(name=name, labels=where.labels, scale="proportion", draws=values, notes=notes)


def new_dish(
    trial: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    *,
    trials: int,
    by: By = None,
    at: At = None,
) -> Draws:
    """The count in a new dish: in the named groups, or else in new ones."""
    trials = whole(trials, "trials", least=1)
    if trials > MAX_SEEDS:
        raise InputError(f"trials is {trials:,}, above the limit of {MAX_SEEDS:,}.")
    where = trial.targets(by, at)
    # A dish gets one treatment, so those that are not named are drawn and not averaged.
    shape = next(iter(draws.values())).shape[:2]
    sizes = where.sizes[where.owner]
    chosen = rng.integers(min(math.lcm(*np.unique(sizes).tolist()), 2**62), size=shape)[..., None]
    turn = np.arange(len(sizes)) - np.searchsorted(where.owner, where.owner)

    def of_chosen(values_at: Callable[[slice], Floats]) -> Floats:
        return where.sizes * where.average(
            lambda rows: values_at(rows) * (turn[rows] == chosen % sizes[rows])
        )

    counts = rng.binomial(trials, np.clip(_own_share(trial, draws, rng, where, of_chosen), 0, 1))
    new = [name for name in trial.groups if name not in where.rows]
    name = f"{trial.words.outcome} in a new {trial.words.replicate} of {trials:,}{where.held}"
    if new:
        name += f", in a new {listed(new)}"
    if where.averaged:
        name += f", with {listed(where.averaged)} drawn at random"
    notes = _notes_for_new(trial, draws, where, rng)
    values = counts.astype(float)
    return Draws(name=name, labels=where.labels, scale="count", draws=values, notes=notes)


def _own_share(
    trial: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    where: Targets,
    of_labels: Callable[[Callable[[slice], Floats]], Floats],
) -> Floats:
    """The germination of one dish for each label. `of_labels` takes values there from the rows."""
    share: Any = 1.0
    is_named = any(name in where.rows for name in trial.dish_groups)
    for stage, own in trial.stages(draws):
        mean, spread = of_labels(of_stage(stage, own, where.rows, rng, drawn=True)), None
        if stage.dishes and not is_named:
            spread = spread_at(stage.dishes, own, where, rng, of_labels)
        share = share * final_counts.own_germination(rng, mean, spread)
    return share


def coefficients(trial: Setup, draws: Posterior, rng: np.random.Generator) -> Draws:
    """On the link's scale and in the covariates' own units, from the first level of each factor."""
    labels = pd.Index(trial.design.coefficients, name="term")
    name = f"coefficients on the {trial.link.name} scale"
    return Draws(name=name, labels=labels, draws=draws["germination_coefficients"])


def variation(trial: Setup, draws: Posterior, rng: np.random.Generator) -> Draws:
    """The SD between dishes, as a proportion at 50%, and between groups, on the link's scale."""
    found: dict[str, variations.Variation] = {}
    dishes = listed(trial.dish_groups) or trial.words.replicates
    for stage, own in trial.stages(draws):
        sds = variations.between_groups(stage.predictor, own)
        if stage.dishes:
            sds[dishes] = variations.between_dishes(stage.dishes, own, trial.words.replicates)
        found |= sds if stage is trial else {f"{name}, in viability": sds[name] for name in sds}
    units = [f"on the {trial.link.name} scale for groups"] if trial.predictor.groups else []
    if trial.dishes:
        units.append(f"as a proportion at 50% for {dishes}")
    return variations.as_estimate(found, units)


def limit(
    name: str,
    trial: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    *,
    by: By = None,
    at: At = None,
) -> Draws:
    """The "ceiling" or the "floor" of the curve."""
    share = trial.germination
    if name not in share.of_limits:
        raise InputError(f"This Trial has no estimated {name}. It needs {name}=True and a curve.")
    # The limit's own design also serves a control, which has no curve.
    where = targets(trial.frame, [share.of_limits[name].design], by, at, trial.groups)
    of_rows, end = parts_at(share, draws, where.rows), ("floor", "ceiling").index(name)
    values = where.average(lambda rows: share.ends(of_rows(rows))[end])
    notes = cautions.led_by_prior(share.of_limits[name], draws, where, values, negligible=0.02)
    name += where.caption.removeprefix(where.held).lstrip(",")
    return Draws(name=name, labels=where.labels, scale="proportion", draws=values, notes=notes)


QUANTITIES: dict[str, Callable[..., Draws]] = {
    "germination": germination,
    "germination_of_viable": germination_of_viable,
    "viability": viability,
    "dormancy": dormancy,
    "crossing": along.crossing_point,
    "optimum": along.optimum,
    "Ki": partial(along.viability_constant, "Ki"),
    "sigma": partial(along.viability_constant, "sigma"),
    "new_group": new_group,
    "ceiling": partial(limit, "ceiling"),
    "floor": partial(limit, "floor"),
    "coefficients": coefficients,
    "variation": variation,
}


def headlines(trial: Setup, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
    """Germination by treatment, at the ends and the middle of the first covariate."""
    ends = {n: np.percentile(trial.frame[n], [0, 50, 100]) for n in trial.design.continuous[:1]}
    asked = [germination, viability, germination_of_viable] if trial.viability else [germination]
    return [answer(trial, draws, rng, at=ends) for answer in asked]


def picture(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, of: Any = None
) -> Picture:
    """Dishes beside their estimates, along the covariate `of` (by default the first, if any)."""
    design = trial.design
    axis = along.covariate(trial, of) if of else None
    named = [name for name in design.discrete if name != axis]
    if by is not None:
        named = [variable(trial.frame, name) for name in as_list(by)]
    free = [name for name in design.continuous if name not in named]
    if axis is None and free and not any(name in trial.groups for name in named):
        axis = free[0]
    at = {} if axis is None else {axis: _along(trial, axis)}
    estimate = germination(trial, draws, rng, by=named, at=at)
    sown = trial.sown > 0
    names = list(dict.fromkeys([*named, *at]))
    labels = as_index(trial.frame.loc[sown, names], "all")
    shares = trial.successes[sown] / trial.sown[sown]
    observed = pd.DataFrame({"share": shares}, labels if names else ["all"] * len(shares))
    is_logged = axis in design.logged
    return Picture(estimate, observed, axis, "", is_logged, trial.groups, trial.words)


def _along(trial: Setup, axis: Any) -> Floats:
    """The points at which a curve is drawn."""
    values = np.unique(trial.frame[axis])
    points = [np.linspace(values[0], values[-1], 41)]
    if axis in trial.design.logged:
        lowest = values[values > 0][0]
        points = [np.linspace(values[0], lowest, 21), np.geomspace(lowest, values[-1], 61)]
    # A control has an estimate only at its own value.
    if trial.design.is_incomplete:
        points.append(values[:41])
    return np.unique(np.concatenate(points))


def _notes_for_new(
    trial: Setup, draws: Posterior, where: Targets, rng: np.random.Generator
) -> dict[int, str]:
    """The notes of the average. A new dish or group is uncertain however good the data are."""
    notes = for_germination(trial, draws, where, shares_at(trial, draws, where, rng))
    new = [name for name in trial.predictor.groups if name not in where.rows]
    between = variations.between_groups(trial.predictor, draws)
    doubt = next(filter(None, (between[name].note for name in new)), None)
    return dict.fromkeys(range(len(where.labels)), doubt) | notes if doubt else notes
