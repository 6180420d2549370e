"""Answers that take the same form for any counts over time."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, unknown
from priorwise.core.options import as_list, fraction, real, whole
from priorwise.models.courses.course import Course, time_in_words
from priorwise.models.design.targets import At, By, Targets, variable
from priorwise.models.parts import final_counts
from priorwise.models.protocol import Picture, Posterior
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index

MEANINGS = {
    "maximum": "The maximum is the share of seeds that would germinate in the end.",
    "t50": "t50 is the time by which half of those have germinated.",
    "uniformity": "Uniformity is the time from a tenth to nine tenths of them: less is more even.",
    "rate": "The rate is 1 / t50.",
}


def percentile_asked(quantity: str, others: list[str], **options: Any) -> float | None:
    """The share that a quantity such as "t90" names, once it and its options are checked."""
    percentile = re.fullmatch(r"t(\d\d?(?:\.\d+)?)", str(quantity))
    known = dict.fromkeys([*MEANINGS, "germination", "time_to", *others])
    if not percentile and quantity not in known:
        raise unknown("quantity", quantity, known)
    for option, owner in (("time", "germination"), ("share", "time_to")):
        if (options[option] is None) == (quantity == owner):
            raise InputError(f"{owner!r} needs {option}=, and no other quantity takes it.")
    return fraction(float(percentile[1]) / 100, quantity) if percentile else None


def rate(t50: Bounded, caption: str) -> Bounded:
    unit = f"per {time_in_words(1, t50.unit).removeprefix('1 ')}" if t50.unit else ""
    with np.errstate(divide="ignore"):
        inverses: Any = {"draws": 1 / t50.draws, "low": 1 / t50.high, "high": 1 / t50.low}
    name = f"rate, 1 / t50{f' ({unit})' if unit else ''}{caption}"
    return replace(t50, name=name, unit=unit, meaning=MEANINGS["rate"], **inverses)


def by_time(where: Targets, time: Any, germination: Callable[[float], Bounded]) -> Bounded:
    """The germination at each of the times, as one Estimate."""
    times = checked_times(time)
    parts = [germination(when) for when in times]
    low, high = (
        np.stack([getattr(part, side) for part in parts], -1).reshape(*parts[0].low.shape[:2], -1)
        for side in ("low", "high")
    )
    notes = {
        row * len(times) + step: note
        for step, part in enumerate(parts)
        for row, note in part.notes.items()
    }
    named = where.labels.to_frame(index=False)[[n for n in where.labels.names if n is not None]]
    repeated = named.iloc[np.repeat(np.arange(len(named)), len(times))]
    labels = _with_times(repeated, np.tile(times, len(named)))
    name = f"germination{where.caption}"
    return Bounded.between(low, high, name=name, labels=labels, scale="proportion", notes=notes)


def new_dish(
    course: Course,
    draws: Posterior,
    rng: np.random.Generator,
    germination: Callable[[Targets, float], Bounded],
    *,
    trials: int,
    time: float | None = None,
    by: By = None,
    at: At = None,
) -> Draws:
    """The count in a new dish by `time`, or else by the last inspection.

    `germination` gives the share that is expected of a dish whose speed is drawn at random.
    """
    trials = whole(trials, "trials", least=1)
    if time is not None and np.size(time) > 1:
        raise InputError(f"time is {time!r}. predict takes one time.")
    when = course.intervals.last_time.max() if time is None else checked_times(time)[0]
    where = course.targets(by, at)
    if where.sizes.max() > 1:
        raise InputError("A dish has one treatment. Name every factor in by= or at=.")
    shares = germination(where, when)
    spread = course.dishes.at(draws, where.rows, rng) if course.dishes else None
    low, high = (
        final_counts.simulate(rng, trials, side, spread).astype(float)
        for side in (shares.low, shares.high)
    )
    high = np.where(np.isnan(shares.draws), np.maximum(low, high), low)
    name = f"germinated in a new dish of {trials:,} by {time_in_words(when, course.scores.unit)}"
    name += where.held
    if new := [group for group in course.groups if group not in where.rows]:
        name += f", in a new {listed(new)}"
    return Bounded.between(
        low, high, name=name, labels=where.labels, scale="count", notes=shares.notes
    )


def picture(
    course: Course,
    draws: Posterior,
    germination: Callable[[Posterior, Targets, Floats], Draws],
    by: By,
) -> Picture:
    """Each dish's running total, with the fitted curve of its treatment."""
    data, frame = course.intervals, course.frame
    named = [name for name in frame if name not in course.groups]
    if by is not None:
        named = [variable(frame, name) for name in as_list(by)]
    times = np.union1d(np.linspace(0, data.last_time.max(), 80), np.unique(data.first_time)[:20])
    fitted = germination(thinned(draws), course.targets(named, None), times)
    labels = _with_times(frame[named].iloc[data.dish], data.end)
    observed = pd.DataFrame({"share": running_shares(course), "dish": data.dish}, labels)
    axis = fitted.labels.names[-1]
    return Picture(fitted, observed, axis, course.scores.unit, groups=course.groups)


def running_shares(course: Course) -> Floats:
    """The share of its dish that is up by the end of each interval, allowing for removed seeds."""
    data = course.intervals
    return data.running_totals(data.count / data.exposure) / np.maximum(data.sown[data.dish], 1)


def thinned(draws: Posterior) -> Posterior:
    """Enough of the draws for a figure."""
    return {name: of[:, :: max(1, of.shape[1] // 250)] for name, of in draws.items()}


def checked_times(given: Any) -> list[float]:
    times = [real(time, "time") for time in np.ravel(np.asarray(given, dtype=object))]
    if not times or min(times) < 0 or max(times) == np.inf:
        raise InputError(f"time is {given!r}. Give one or more finite times, from 0 on.")
    return times


def _with_times(labels: pd.DataFrame, times: Any) -> pd.Index:
    columns = {name: np.asarray(values) for name, values in labels.items()}
    name = "time since sowing" if "time" in columns else "time"
    return as_index(pd.DataFrame({**columns, name: times}), "all")
