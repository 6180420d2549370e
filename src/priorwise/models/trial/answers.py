"""The quantities that a fitted Trial can be asked for."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.core.columns import MAX_SEEDS
from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list, fraction, one_of, whole
from priorwise.models.checks import cautions
from priorwise.models.design.targets import (
    At,
    By,
    Targets,
    check_at,
    fixed_within,
    targets,
    variable,
)
from priorwise.models.parts import final_counts
from priorwise.models.parts.at_rows import parts_at
from priorwise.models.parts.dishes import DishVariation
from priorwise.models.parts.final_counts import Spread
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.trial import crossing
from priorwise.models.trial.notes import for_germination, winners_curse
from priorwise.models.trial.setup import Setup
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index


def germination(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The average over dishes, and over the population of any groups that are not named."""
    where = trial.targets(by, at)
    values = _shares(trial, draws, where, rng)
    notes = winners_curse(trial, where, values) | for_germination(trial, draws, where, values)
    name = f"germination{where.caption}"
    return Draws(name=name, labels=where.labels, scale="proportion", draws=values, notes=notes)


def new_group(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The germination of one block, lot or species that is not in the data."""
    where = trial.targets(by, at)
    new = [name for name in trial.groups if name not in where.rows]
    if not new:
        raise InputError("A new group needs a Trial with groups= that by= and at= do not name.")
    for group in new:
        if own := [name for name in fixed_within(trial.frame, group) if name in where.averaged]:
            raise InputError(f"A new {group} has one {listed(own)}. Name that in by= or at=.")
    values = _shares(trial, draws, where, rng, drawn=True)
    if trial.dishes and set(new) & set(trial.dish_groups):
        spread = _spread(trial.dishes, draws, where, rng, where.average)
        values = final_counts.own_germination(rng, values, spread)
    over = f", averaged over {listed(where.averaged)}" if where.averaged else ""
    name = f"germination of a new {listed(new)}{where.held}{over}"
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

    mean, spread = of_chosen(_at_rows(trial, draws, where.rows, rng, drawn=True)), None
    if trial.dishes and not any(name in where.rows for name in trial.dish_groups):
        spread = _spread(trial.dishes, draws, where, rng, of_chosen)
    counts = final_counts.simulate(rng, trials, mean, spread)
    new = [name for name in trial.groups if name not in where.rows]
    name = f"germinated in a new dish of {trials:,}{where.held}"
    if new:
        name += f", in a new {listed(new)}"
    if where.averaged:
        name += f", with {listed(where.averaged)} drawn at random"
    notes = _notes_for_new(trial, draws, where, rng)
    values = counts.astype(float)
    return Draws(name=name, labels=where.labels, scale="count", draws=values, notes=notes)


def crossing_point(
    trial: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    *,
    share: float = 0.5,
    of: str | None = None,
    direction: str | None = None,
    by: By = None,
    at: At = None,
) -> Draws:
    """The value of the covariate `of` at which germination crosses `share`."""
    share = fraction(share, "share")
    one_of(direction, "direction", [None, "falling", "rising"])
    axis = _covariate(trial, of)
    check_at(at)
    if by is None:
        by = [name for name in trial.design.discrete if name != axis]
    if axis in [variable(trial.frame, name) for name in [*as_list(by), *(at or ())]]:
        raise InputError(f"{axis} is what a crossing finds, so leave it out of by= and at=.")
    observed, positive = trial.frame[axis].to_numpy(), trial.design.needs_positive(axis)
    grid = crossing.grid(observed, positive=positive)
    ends = trial.targets(by, {**(at or {}), axis: [min(observed), max(observed)]})
    doubts = for_germination(trial, draws, ends, _shares(trial, draws, ends, rng))
    named = ends.labels.to_frame(index=False).drop(columns=axis)
    # A control that was tested at one value has no curve, and so lacks one of its ends.
    firsts = np.flatnonzero(np.diff(distinct_rows(named)[1]) == 0)
    if not len(firsts):
        raise InputError(f"That treatment was tested at one {axis} only, so it has no crossing.")
    named, found, notes = named.iloc[firsts], [], {}
    for position, first in enumerate(firsts.tolist()):
        own_rows = min((ends.rows[ends.owner == end] for end in (first, first + 1)), key=len)
        step = np.repeat(np.arange(len(grid)), len(own_rows))
        rows = own_rows.iloc[np.tile(np.arange(len(own_rows)), len(grid))].copy()
        rows[axis] = grid[step]
        shares = _shares(trial, draws, Targets(pd.Index(grid), rows, step), rng)
        gap = trial.link.forward(np.clip(shares, 1e-15, 1 - 1e-15)) - trial.link.forward(share)
        # One lot may have been followed for longer than another.
        own = (trial.frame[list(named)] == named.iloc[position]).all(axis=1).to_numpy()
        tested = observed[own] if own.any() else observed
        if axis in trial.design.controlled:
            tested = tested[tested > 0]
        found.append(
            crossing.locate(grid, gap, tested, direction=direction, name=axis, positive=positive)
        )
        doubt = doubts.get(first) or doubts.get(first + 1)
        is_logged = axis in trial.design.logged
        in_a_gap = "" if is_logged else crossing.in_a_wide_gap(found[-1], tested, axis)
        if remarks := [note for note in (found[-1].note or in_a_gap, doubt) if note]:
            notes[position] = " Also, ".join(remarks)
    return Bounded.between(
        np.stack([one.low for one in found], axis=-1),
        np.stack([one.high for one in found], axis=-1),
        name=f"{axis} at {100 * share:g}% germination{ends.caption}",
        labels=as_index(named, "all"),
        notes=notes,
    )


def coefficients(trial: Setup, draws: Posterior, rng: np.random.Generator) -> Draws:
    """On the link's scale and in the covariates' own units, from the first level of each factor."""
    labels = pd.Index(trial.design.coefficients, name="term")
    name = f"coefficients on the {trial.link.name} scale"
    return Draws(name=name, labels=labels, draws=draws["germination_coefficients"])


def variation(trial: Setup, draws: Posterior, rng: np.random.Generator) -> Draws:
    """The SD between dishes, as a proportion at 50%, and between groups, on the link's scale.

    That of an effect is how far a group's treatments typically stray from its level and the
    average effect. For two treatments it is half the SD of their difference.
    """
    predictor = trial.predictor
    parts = {name: predictor.sd_between(draws, name) for name in predictor.groups}
    doubts = _spread_notes(trial, draws, list(parts))
    for at, each in enumerate(predictor.varying):
        sd = draws["germination_varying_sd"][..., at]
        trend = (draws["germination_varying_trends"][..., each.trends] ** 2).mean(axis=-1)
        parts[each.name] = np.sqrt(sd**2 + trend * parts[each.grouping] ** 2)
        doubts.append(cautions.of_spread(sd, trial.prior.effect_sd, "groups"))
    units = [f"on the {trial.link.name} scale for {listed(parts)}"] if parts else []
    if trial.dishes:
        sd, name = trial.dishes.typical(draws), listed(trial.dish_groups) or "dishes"
        parts[name] = sd / np.sqrt(1 + 4 * sd**2)
        doubts.append(cautions.of_spread(sd, trial.prior.dish_sd, "dishes"))
        units.append(f"as a proportion at 50% germination for {name}")
    if not parts:
        raise InputError("This Trial has neither variation between dishes nor groups.")
    return Draws(
        name=f"SD ({'; '.join(units)})",
        labels=pd.Index(list(parts), name="between"),
        draws=np.stack(list(parts.values()), axis=-1),
        notes={position: note for position, note in enumerate(doubts) if note},
    )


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
    "crossing": crossing_point,
    "new_group": new_group,
    "ceiling": partial(limit, "ceiling"),
    "floor": partial(limit, "floor"),
    "coefficients": coefficients,
    "variation": variation,
}


def headlines(trial: Setup, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
    """Germination by treatment, at the ends and the middle of the first covariate."""
    ends = {n: np.percentile(trial.frame[n], [0, 50, 100]) for n in trial.design.continuous[:1]}
    return [germination(trial, draws, rng, at=ends)]


def picture(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, of: Any = None
) -> Picture:
    """Dishes beside their estimates, along the covariate `of` (by default the first, if any)."""
    design = trial.design
    axis = _covariate(trial, of) if of else None
    named = [name for name in design.discrete if name != axis]
    if by is not None:
        named = [variable(trial.frame, name) for name in as_list(by)]
    free = [name for name in design.continuous if name not in named]
    if axis is None and free and not any(name in trial.groups for name in named):
        axis = free[0]
    at = {} if axis is None else {axis: _along(trial, axis)}
    estimate = germination(trial, draws, rng, by=named, at=at)
    sown = trial.trials > 0
    names = list(dict.fromkeys([*named, *at]))
    labels = as_index(trial.frame.loc[sown, names], "all")
    shares = trial.successes[sown] / trial.trials[sown]
    return Picture(
        estimate, pd.DataFrame({"share": shares}, labels if names else ["all"] * len(shares)), axis
    )


def _along(trial: Setup, axis: Any) -> Floats:
    """The points at which a curve is drawn."""
    values = np.unique(trial.frame[axis])
    points = [np.linspace(values[0], values[-1], 41)]
    if axis in trial.design.logged:
        points.append(np.geomspace(values[values > 0][0], values[-1], 41))
    # A control has an estimate only at its own value.
    if trial.design.is_incomplete:
        points.append(values[:41])
    return np.unique(np.concatenate(points))


def _covariate(trial: Setup, name: Any) -> Any:
    covariates = trial.design.covariates
    likely = trial.design.continuous or covariates
    if name is None and len(likely) == 1:
        return likely[0]
    if name is None or variable(trial.frame, name) not in covariates:
        choices = f"one of {listed(covariates)}" if covariates else "and the formula has none"
        raise InputError(f"of= must name a numeric covariate, {choices}.")
    return variable(trial.frame, name)


def _spread_notes(trial: Setup, draws: Posterior, groups: list[Any]) -> list[str]:
    sds = (trial.predictor.sd_between(draws, name) for name in groups)
    return [cautions.of_spread(sd, trial.prior.group_sd, "groups") for sd in sds]


def _notes_for_new(
    trial: Setup, draws: Posterior, where: Targets, rng: np.random.Generator
) -> dict[int, str]:
    """The notes of the average. A new dish or group is uncertain however good the data are."""
    notes = for_germination(trial, draws, where, _shares(trial, draws, where, rng))
    new = [name for name in trial.predictor.groups if name not in where.rows]
    doubt = next(filter(None, _spread_notes(trial, draws, new)), None)
    return dict.fromkeys(range(len(where.labels)), doubt) | notes if doubt else notes


def _shares(
    trial: Setup, draws: Posterior, where: Targets, rng: np.random.Generator, drawn: bool = False
) -> Floats:
    return where.average(_at_rows(trial, draws, where.rows, rng, drawn))


def _at_rows(
    trial: Setup, draws: Posterior, rows: pd.DataFrame, rng: np.random.Generator, drawn: bool
) -> Callable[[slice], Floats]:
    """Germination for a slice of `rows`. Groups they lack are `drawn` anew, or integrated out."""
    new = None
    if drawn:
        # Treatments share a new block, but each variety has a new lot of its own.
        which = {
            name: distinct_rows(rows[[n for n in fixed_within(trial.frame, name) if n in rows]])[1]
            for name in trial.predictor.groups
        }
        new = rng, which
    parts, own = parts_at(trial.germination, draws, rows, new), _own_dishes(trial, rows)

    def values_at(part: slice) -> Floats:
        mean = trial.germination.combine(parts(part))
        if own is None or trial.dishes is None:
            return mean
        successes, trials = trial.successes[own[part]], trial.trials[own[part]]
        spread = trial.dishes.at(draws, rows.iloc[part], rng)
        return final_counts.own_germination(rng, mean, spread, successes, trials - successes)

    return values_at


def _spread(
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
