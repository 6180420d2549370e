"""Answers that are read off a trial's curve along one covariate."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list, fraction, one_of
from priorwise.models.design.targets import At, By, Targets, check_at, variable
from priorwise.models.parts.at_rows import linear_at
from priorwise.models.protocol import Posterior
from priorwise.models.trial import crossing
from priorwise.models.trial.crossing import Crossing
from priorwise.models.trial.notes import for_germination
from priorwise.models.trial.setup import Setup
from priorwise.models.trial.shares import shares_at
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index

_POINTS_FOR_A_PEAK = 101


class _Curve(NamedTuple):
    """One label's curve: the rows that it averages, and the values at which it was tested."""

    rows: pd.DataFrame
    axis: Any
    tested: Floats
    note: str

    def at(self, points: Floats) -> Targets:
        step = np.repeat(np.arange(len(points)), len(self.rows))
        rows = self.rows.iloc[np.tile(np.arange(len(self.rows)), len(points))].copy()
        rows[self.axis] = points[step]
        return Targets(pd.Index(points), rows, step)


class _Curves:
    """A curve along the covariate `of` for each label that `by` and `at` ask for."""

    def __init__(
        self, trial: Setup, draws: Posterior, rng: np.random.Generator, of: Any, by: By, at: At
    ) -> None:
        self._trial, self.axis = trial, covariate(trial, of)
        axis, observed = self.axis, trial.frame[self.axis]
        check_at(at)
        if by is None:
            by = [name for name in trial.design.discrete if name != axis]
        if axis in [variable(trial.frame, name) for name in [*as_list(by), *(at or ())]]:
            raise InputError(f"This answer runs along {axis}, so leave it out of by= and at=.")
        self._ends = ends = trial.targets(by, {**(at or {}), axis: [min(observed), max(observed)]})
        self._doubts = for_germination(trial, draws, ends, shares_at(trial, draws, ends, rng))
        named = ends.labels.to_frame(index=False).drop(columns=axis)
        # A control that was tested at one value has no curve, and so lacks one of its ends.
        self._firsts = np.flatnonzero(np.diff(distinct_rows(named)[1]) == 0)
        if not len(self._firsts):
            raise InputError(f"That treatment was tested at one {axis} only, so it has no curve.")
        self._named = named.iloc[self._firsts]
        self._curves = list(self._each())

    def __iter__(self) -> Iterator[_Curve]:
        return iter(self._curves)

    def _each(self) -> Iterator[_Curve]:
        frame, ends, named = self._trial.frame, self._ends, self._named
        for position, first in enumerate(self._firsts.tolist()):
            rows = min((ends.rows[ends.owner == end] for end in (first, first + 1)), key=len)
            # One lot may have been followed for longer than another.
            own = (frame[list(named)] == named.iloc[position]).all(axis=1).to_numpy()
            tested = frame[self.axis].to_numpy()[own if own.any() else slice(None)]
            if self.axis in self._trial.design.controlled:
                tested = tested[tested > 0]
            note = self._doubts.get(first) or self._doubts.get(first + 1, "")
            yield _Curve(rows, self.axis, tested, note)

    def estimate(self, name: str, found: list[Crossing]) -> Draws:
        """The Estimate for one value from each curve."""
        pairs = zip(found, self, strict=True)
        notes = [" Also, ".join(filter(None, (one.note, curve.note))) for one, curve in pairs]
        return Bounded.between(
            np.stack([one.low for one in found], axis=-1),
            np.stack([one.high for one in found], axis=-1),
            name=f"{name}{self._ends.caption}",
            labels=as_index(self._named, "all"),
            notes={position: note for position, note in enumerate(notes) if note},
        )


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
    curves, found = _Curves(trial, draws, rng, of, by, at), []
    axis, positive = curves.axis, trial.design.needs_positive(curves.axis)
    grid = crossing.grid(trial.frame[axis].to_numpy(), positive=positive)
    what = trial.words.the_share
    for curve in curves:
        shares = shares_at(trial, draws, curve.at(grid), rng)
        gap = trial.link.forward(np.clip(shares, 1e-15, 1 - 1e-15)) - trial.link.forward(share)
        one = crossing.locate(
            grid, gap, curve.tested, direction=direction, name=axis, positive=positive, what=what
        )
        if not one.note and axis not in trial.design.logged:
            one = one._replace(note=crossing.in_a_wide_gap(one, curve.tested, axis))
        found.append(one)
    level = f"{100 * share:g}% {trial.words.share.removeprefix('share ')}"
    return curves.estimate(f"{axis} at {level}", found)


def crossings(
    trial: Setup, draws: Posterior, rng: np.random.Generator, share: float
) -> list[Draws]:
    """The crossing along each covariate, or the rise and the fall if there may be both."""
    found = []
    for axis in trial.design.continuous:
        located = partial(crossing_point, trial, draws, rng, share=share, of=axis)
        try:
            found.append(located())
        except crossing.CrossesTwice:
            for direction in ("rising", "falling"):
                one = located(direction=direction)
                found.append(replace(one, name=f"{one.name}, {direction}"))
    return found


def optimum(
    trial: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    *,
    of: str | None = None,
    by: By = None,
    at: At = None,
) -> Draws:
    """The value of the covariate `of` at which germination is highest."""
    curves, found = _Curves(trial, draws, rng, of, by, at), []
    spaced = np.geomspace if curves.axis in trial.design.logged else np.linspace
    positive, what = trial.design.needs_positive(curves.axis), trial.words.the_share
    for curve in curves:
        points = spaced(curve.tested.min(), curve.tested.max(), _POINTS_FOR_A_PEAK)
        shares = shares_at(trial, draws, curve.at(points), rng)
        found.append(crossing.peak(points, shares, name=curves.axis, positive=positive, what=what))
    return curves.estimate(f"{curves.axis} at which {what} is highest", found)


def viability_constant(
    name: str,
    trial: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    *,
    of: str | None = None,
    by: By = None,
    at: At = None,
) -> Draws:
    """Ki or sigma in the equation of Ellis and Roberts (1980): probit = Ki - time / sigma."""
    curves, found = _Curves(trial, draws, rng, of, by, at), []
    refusal = InputError(
        f"{name} describes a straight line in probits. It needs link='probit', and "
        f"{curves.axis} in the formula as it is."
    )
    if trial.link.name != "probit" or trial.design.needs_positive(curves.axis):
        raise refusal
    for curve in curves:
        last = np.abs(trial.frame[curves.axis]).max()
        where = curve.at(last * np.array([0, 0.3, 1]))
        probits = where.average(linear_at(trial.predictor, draws, where.rows))
        start, between, end = np.moveaxis(probits, -1, 0)
        if not np.allclose(between, 0.7 * start + 0.3 * end, atol=1e-6):
            raise refusal
        if name == "Ki":
            found.append(Crossing(start, start, ""))
        else:
            rate = (start - end) / last
            found.append(crossing.time_to_fall(rate, curves.axis, trial.words.the_share))
    titles = {
        "Ki": f"Ki, the probit at {curves.axis} 0",
        "sigma": f"sigma, the {curves.axis} to fall by one probit",
    }
    below = ", below the ceiling" if trial.germination.limits.ceiling else ""
    return curves.estimate(titles[name] + below, found)


def covariate(trial: Setup, name: Any) -> Any:
    """The covariate that `of=` names, or the only one that it could."""
    covariates = trial.design.covariates
    likely = trial.design.continuous or covariates
    if name is None and len(likely) == 1:
        return likely[0]
    if name is None or variable(trial.frame, name) not in covariates:
        choices = f"one of {listed(covariates)}" if covariates else "and the formula has none"
        raise InputError(f"of= must name a numeric covariate, {choices}.")
    return variable(trial.frame, name)
