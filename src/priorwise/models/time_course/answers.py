"""The quantities that a fitted TimeCourse can be asked for, or why the data cannot give them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.core.options import as_list, fraction, real, whole
from priorwise.models.checks import cautions
from priorwise.models.design.targets import At, By, Targets, continuous, variable
from priorwise.models.parts import final_counts
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.quadrature import normal_nodes
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.time_course import bounds
from priorwise.models.time_course.fitted import FittedCurves
from priorwise.models.time_course.setup import Setup
from priorwise.results.bounded import Bounded, Waiting
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index

_MEANINGS = {
    "maximum": "The maximum is the share of seeds that would germinate in the end.",
    "t50": "t50 is the time by which half of those have germinated.",
    "uniformity": "Uniformity is the time from a tenth to nine tenths of them: less is more even.",
}


def estimate(
    course: Setup,
    draws: Posterior,
    quantity: str,
    *,
    by: By = None,
    at: At = None,
    time: Any = None,
    share: float | None = None,
) -> Draws:
    """Times describe a dish of average speed. Shares are averages over dishes."""
    percentile = re.fullmatch(r"t(\d\d?(?:\.\d+)?)", str(quantity))
    known = ["maximum", "t50", "uniformity", "slope", "germination", "time_to"]
    if not percentile and quantity not in known:
        raise unknown("quantity", quantity, known)
    for option, value, owner in (("time", time, "germination"), ("share", share, "time_to")):
        if (value is None) == (quantity == owner):
            raise InputError(f"{owner!r} needs {option}=, and no other quantity takes it.")
    where = course.targets(by, at)
    if quantity == "germination":
        return _by_time(course, draws, where, time)
    rows = FittedCurves(course, draws, where.rows)
    unit = f" ({course.scores.unit})" if course.scores.unit else ""
    meaning = _MEANINGS.get(quantity, "")
    of_time: dict[str, Any] = {"unit": course.scores.unit, "meaning": meaning}

    def led_by_prior(predictor: Predictor, values: Floats, negligible: float) -> dict[int, str]:
        notes = cautions.led_by_prior(predictor, draws, where, _mean(where, values), negligible)
        return cautions.beyond_the_design(where, predictor.design) | notes

    if quantity == "maximum":
        prior_notes = cautions.beyond_the_design(where, course.designs[0])
        prior_notes |= cautions.of_share(course.maximum, draws, where, _mean(where, rows.maximum))
        return _result(
            "maximum", where, bounds.maximum(rows), prior_notes, scale="proportion", meaning=meaning
        )
    prior_notes = led_by_prior(course.log_t50, rows.log_t50, 0.02)
    if quantity == "time_to":
        level = fraction(share, "share")
        name = f"time to {100 * level:g}% of all seeds{unit}"
        # Where the share is never reached, or the timing is not used, its prior plays no part.
        matters = where.any_row(rows.timed & (rows.maximum > level).any(axis=(0, 1)))
        prior_notes = {at: note for at, note in prior_notes.items() if matters[at]}
        return _result(
            name, where, bounds.time_to(rows, level), prior_notes, kind=Waiting, **of_time
        )
    if percentile:
        level = fraction(float(percentile[1]) / 100, quantity)
        return _result(
            f"{quantity}{unit}", where, bounds.percentile(rows, level), prior_notes, **of_time
        )
    prior_notes = led_by_prior(course.log_slope, np.log(rows.slope), 0.05)
    if quantity == "slope":
        return _result("slope", where, bounds.slope(rows), prior_notes)
    return _result(
        f"uniformity, t90 - t10{unit}", where, bounds.uniformity(rows), prior_notes, **of_time
    )


def new_dish(
    course: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    *,
    trials: int,
    time: float | None = None,
    by: By = None,
    at: At = None,
) -> Draws:
    """The count in a new dish by `time`, or else by the last inspection."""
    trials = whole(trials, "trials", least=1)
    if time is not None and np.size(time) > 1:
        raise InputError(f"time is {time!r}. predict takes one time.")
    when = course.intervals.last_time.max() if time is None else _times(time)[0]
    where = course.targets(by, at)
    if where.sizes.max() > 1:
        raise InputError("A dish has one treatment. Name every factor in by= or at=.")
    rows = FittedCurves(course, draws, where.rows)
    shift = course.speed_sd(draws) * rng.standard_normal(rows.slope.shape)
    answer = bounds.germination(rows, when, rows.progress(when, shift))
    shares = _result("", where, answer, cautions.beyond_the_design(where, *course.designs))
    spread = course.dishes.at(draws, where.rows, rng) if course.dishes else None
    low, high = (
        final_counts.simulate(rng, trials, side, spread).astype(float)
        for side in (shares.low, shares.high)
    )
    high = np.where(np.isnan(shares.draws), np.maximum(low, high), low)
    name = f"germinated in a new dish of {trials:,} by {rows.in_words(when)}{where.caption}"
    return Bounded.between(
        low, high, name=name, labels=where.labels, scale="count", notes=shares.notes
    )


def headlines(course: Setup, draws: Posterior) -> list[Draws]:
    covariates = continuous(course.frame, course.designs)
    ends = {name: np.percentile(course.frame[name], [0, 50, 100]) for name in covariates[:1]}
    return [estimate(course, draws, name, at=ends) for name in ("maximum", "t50", "uniformity")]


def picture(course: Setup, draws: Posterior, *, by: By = None) -> Picture:
    """Each dish's running total, with the fitted curve of its treatment."""
    data, frame = course.intervals, course.frame
    named = list(frame) if by is None else [variable(frame, name) for name in as_list(by)]
    some = {name: of[:, :: max(1, of.shape[1] // 250)] for name, of in draws.items()}
    times = np.union1d(np.linspace(0, data.last_time.max(), 80), np.unique(data.first_time)[:20])
    fitted = _by_time(course, some, course.targets(named, None), times)
    running = data.running_totals(data.count)
    labels = _with_times(frame[named].iloc[data.dish], data.end)
    shares = running / np.maximum(course.scores.trials[data.dish], 1)
    observed = pd.DataFrame({"share": shares, "dish": data.dish}, labels)
    return Picture(fitted, observed, fitted.labels.names[-1], course.scores.unit)


def _by_time(course: Setup, draws: Posterior, where: Targets, time: Any) -> Draws:
    times, rows = _times(time), FittedCurves(course, draws, where.rows)
    sd = course.speed_sd(draws)
    # A curve that is steep beside the spread between dishes needs more points to average it.
    steepness = (np.median(rows.slope * sd, axis=(0, 1)) * rows.timed).max()
    count = int(np.clip(5 * steepness**2, 9, 61))
    nodes = normal_nodes(count) if course.dishes else [(0.0, 1.0)]
    parts, outside = [], cautions.beyond_the_design(where, *course.designs)
    for when in times:
        progress: Any = sum(weight * rows.progress(when, sd * node) for node, weight in nodes)
        parts.append(_result("", where, bounds.germination(rows, when, progress), outside))
    low, high = (
        np.stack([getattr(part, side) for part in parts], axis=-1).reshape(*sd.shape[:2], -1)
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


def _result(
    name: str,
    where: Targets,
    answer: bounds.Caveated,
    notes: dict[int, str],
    kind: type[Bounded] = Bounded,
    **heading: Any,
) -> Bounded:
    """An Estimate with the notes and bounds of the answer's caveats."""
    values, caveats = answer
    low, high, notes = values, values, dict(notes)
    lead = "in one of the treatments that are averaged, " if where.sizes.max() > 1 else ""
    for flagged, note, limits in caveats:
        notes |= {
            int(where.owner[row]): lead + note(row) for row in np.flatnonzero(flagged).tolist()
        }
        if limits is not None and flagged.any():
            low, high = np.where(flagged, limits[0], low), np.where(flagged, limits[1], high)
    name += where.caption
    low, high = _mean(where, low), _mean(where, high)
    return kind.between(low, high, name=name, labels=where.labels, notes=notes, **heading)


def _mean(where: Targets, values: Floats) -> Floats:
    return where.average(lambda part: values[..., part])


def _times(given: Any) -> list[float]:
    times = [real(time, "time") for time in np.ravel(np.asarray(given, dtype=object))]
    if not times or min(times) < 0 or max(times) == np.inf:
        raise InputError(f"time is {given!r}. Give one or more finite times, from 0 on.")
    return times


def _with_times(labels: pd.DataFrame, times: Any) -> pd.Index:
    columns = {name: np.asarray(values) for name, values in labels.items()}
    name = "time since sowing" if "time" in columns else "time"
    return as_index(pd.DataFrame({**columns, name: times}), "all")
