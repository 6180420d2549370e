"""The quantities that a fitted Trial can be asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.core.columns import MAX_SEEDS
from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list, fraction, one_of, whole
from priorwise.models.backend import evaluate
from priorwise.models.design.targets import At, By, Targets, fixed_within, targets, variable
from priorwise.models.parts import cautions, final_counts
from priorwise.models.parts.quadrature import normal_nodes
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.trial import crossing
from priorwise.models.trial.notes import for_germination
from priorwise.models.trial.setup import Setup
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index


def germination(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The average over dishes, and over the population of any groups that are not named."""
    where = targets(trial.frame, by, at, trial.groups)
    values = _shares(trial, draws, where, rng)
    notes = for_germination(trial, draws, where, values)
    name = f"germination{where.caption}"
    return Draws(name=name, labels=where.labels, scale="proportion", draws=values, notes=notes)


def new_group(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, at: At = None
) -> Draws:
    """The germination of one block, lot or species that is not in the data."""
    where = targets(trial.frame, by, at, trial.groups)
    new = [name for name in trial.groups if name not in where.rows]
    if not new:
        raise InputError("A new group needs a Trial with groups= that by= and at= do not name.")
    for group in new:
        if own := [name for name in fixed_within(trial.frame, group) if name in where.averaged]:
            raise InputError(f"A new {group} has one {listed(own)}. Name that in by= or at=.")
    values = _shares(trial, draws, where, rng, drawn=True)
    if set(new) & set(trial.dish_groups):
        values = final_counts.own_germination(rng, values, draws["dish_sd"])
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
    where = targets(trial.frame, by, at, trial.groups)
    # A dish gets one treatment, so those that are not named are drawn and not averaged.
    shape = next(iter(draws.values())).shape[:2]
    chosen = rng.integers(where.rows_each, size=shape)[..., None]
    of_rows = _at_rows(trial, draws, where.rows, rng, drawn=True)
    turn = np.arange(len(where.rows)) % where.rows_each
    mean = where.rows_each * where.average(lambda rows: of_rows(rows) * (turn[rows] == chosen))
    is_known = any(name in where.rows for name in trial.dish_groups)
    counts = final_counts.simulate(rng, trials, mean, None if is_known else draws.get("dish_sd"))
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
    if axis in targets(trial.frame, by, at, trial.groups).labels.names:
        raise InputError(f"{axis} is what a crossing finds, so leave it out of by= and at=.")
    observed, positive = trial.frame[axis].to_numpy(), trial.design.needs_positive(axis)
    grid = crossing.grid(observed, positive=positive)
    ends = targets(
        trial.frame, by, {**(at or {}), axis: [min(observed), max(observed)]}, trial.groups
    )
    doubts = for_germination(trial, draws, ends, _shares(trial, draws, ends, rng))
    named = ends.labels[::2].to_frame(index=False).drop(columns=axis)
    found, notes = [], {}
    for position in range(len(named)):
        rows = ends.rows.iloc[
            2 * position * ends.rows_each + np.tile(np.arange(ends.rows_each), len(grid))
        ]
        rows = rows.copy()
        rows[axis] = np.repeat(grid, ends.rows_each)
        shares = _shares(trial, draws, Targets(pd.Index(grid), rows, ""), rng)
        gap = trial.link.forward(np.clip(shares, 1e-15, 1 - 1e-15)) - trial.link.forward(share)
        # One lot may have been followed for longer than another.
        own = (trial.frame[list(named)] == named.iloc[position]).all(axis=1).to_numpy()
        tested = observed[own] if own.any() else observed
        found.append(
            crossing.locate(grid, gap, tested, direction=direction, name=axis, positive=positive)
        )
        doubt = doubts.get(2 * position) or doubts.get(2 * position + 1)
        if remarks := [note for note in (found[-1].note, doubt) if note]:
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
    """The SD between dishes, as a proportion at 50%, and between groups, on the link's scale."""
    parts = {name: trial.predictor.sd_between(draws, [name]) for name in trial.predictor.groups}
    doubts = _spread_notes(trial, draws, list(parts))
    units = [f"on the {trial.link.name} scale for {listed(parts)}"] if parts else []
    if trial.dish_variation:
        sd, name = draws["dish_sd"], listed(trial.dish_groups) or "dishes"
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


QUANTITIES: dict[str, Callable[..., Draws]] = {
    "germination": germination,
    "crossing": crossing_point,
    "new_group": new_group,
    "coefficients": coefficients,
    "variation": variation,
}


def headlines(trial: Setup, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
    """Germination by treatment, at the ends and the middle of the first covariate."""
    ends = {n: np.percentile(trial.frame[n], [0, 50, 100]) for n in trial.design.covariates[:1]}
    return [germination(trial, draws, rng, at=ends)]


def picture(
    trial: Setup, draws: Posterior, rng: np.random.Generator, *, by: By = None, of: Any = None
) -> Picture:
    """Dishes beside their estimates, along the covariate `of` (by default the first, if any)."""
    named = trial.design.factors if by is None else [variable(trial.frame, n) for n in as_list(by)]
    free = [name for name in trial.design.covariates if name not in named]
    shows_groups = any(name in trial.groups for name in named)
    axis = None
    if of:
        axis = _covariate(trial, of)
    elif free and not shows_groups:
        axis = free[0]
    at = {axis: np.linspace(trial.frame[axis].min(), trial.frame[axis].max(), 41)} if axis else {}
    estimate = germination(trial, draws, rng, by=named, at=at)
    sown = trial.trials > 0
    names = list(dict.fromkeys([*named, *at]))
    labels = as_index(trial.frame.loc[sown, names], "all")
    shares = trial.successes[sown] / trial.trials[sown]
    return Picture(
        estimate, pd.DataFrame({"share": shares}, labels if names else ["all"] * len(shares)), axis
    )


def _covariate(trial: Setup, name: Any) -> Any:
    covariates = trial.design.covariates
    if name is None and len(covariates) == 1:
        return covariates[0]
    if name is None or variable(trial.frame, name) not in covariates:
        choices = f"one of {listed(covariates)}" if covariates else "and the formula has none"
        raise InputError(f"of= must name a numeric covariate, {choices}.")
    return variable(trial.frame, name)


def _spread_notes(trial: Setup, draws: Posterior, groups: list[Any]) -> list[str]:
    sds = (trial.predictor.sd_between(draws, [name]) for name in groups)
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
    predictor, matrix = trial.predictor, trial.design.rows(rows)
    known = [name for name in predictor.groups if name in rows]
    others = [name for name in predictor.groups if name not in rows]
    sd: Any = 0.0
    nodes, new_effects = [(0.0, 1.0)], []
    if others and not drawn:
        sd, nodes = predictor.sd_between(draws, others)[..., None], normal_nodes(24)
    new_groupings = others if drawn else []
    for name in new_groupings:
        # Treatments share a new block, but each variety has a new lot of its own.
        which = distinct_rows(rows[[n for n in fixed_within(trial.frame, name) if n in rows]])[1]
        between = predictor.sd_between(draws, [name])
        effects = between[..., None] * rng.standard_normal((*between.shape, which.max() + 1))
        new_effects.append((effects, which))
    own = _own_dishes(trial, rows)

    def values_at(part: slice) -> Floats:
        linear = predictor.at(draws, matrix[part], {name: rows[name].iloc[part] for name in known})
        linear += sum(effects[..., which[part]] for effects, which in new_effects)
        inverse = trial.link.inverse
        mean: Any = sum(weight * evaluate(inverse, linear + sd * node) for node, weight in nodes)
        if own is None:
            return mean
        successes, trials = trial.successes[own[part]], trial.trials[own[part]]
        return final_counts.own_germination(
            rng, mean, draws["dish_sd"], successes, trials - successes
        )

    return values_at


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
