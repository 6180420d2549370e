"""Each quantity of a time course, with the cases in which the data only bound it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.time_course.fitted import FittedCurves


class Caveat(NamedTuple):
    """For the flagged rows, a note and (unless None) the bounds that replace the estimate."""

    rows: Any
    note: Callable[[int], str]
    bounds: tuple[Any, Any] | None = None


# A quantity's draws, and its caveats. A later caveat overrides an earlier one.
Caveated = tuple[Floats, list[Caveat]]


def maximum(curves: FittedCurves) -> Caveated:
    return curves.maximum, [
        Caveat(curves.once, lambda row: _final_count(curves, row)),
        Caveat(curves.rising, lambda row: _still_rising(curves, row)),
        Caveat(
            curves.cut_off,
            lambda row: _cut_off(curves, row),
            (curves.maximum * curves.by_last, 1.0),
        ),
    ]


def percentile(curves: FittedCurves, share: float) -> Caveated:
    times = curves.time_of(share)
    at_least, name = curves.time_of(share * curves.by_last), f"t{100 * share:g}"
    return times, [
        _before_first_count(curves, times, "this is"),
        *_timing_caveats(curves, curves.first, at_least, name),
    ]


def time_to(curves: FittedCurves, share: float) -> Caveated:
    times, never = curves.time_of(share / curves.maximum), curves.maximum <= share
    # A curve that was cut off may reach the share at any time after the last count, or never.
    open_ended = curves.cut_off & ((times > curves.last).mean(axis=(0, 1)) > 0.025)
    late = np.minimum(times, curves.last), np.where(times > curves.last, np.inf, times)
    # What was counted only once may have gone on to reach the share later.
    at_soonest = np.where(curves.once, curves.last, np.inf)
    early = np.where(never, at_soonest, 0.0), np.where(never, np.inf, curves.first)
    possible = ~never.all(axis=(0, 1)) | curves.once
    unobserved = curves.empty & ~curves.timed & ((~never).mean(axis=(0, 1)) > 0.01)
    beyond = curves.timed & possible & (np.median(times, axis=(0, 1)) > curves.last)
    return np.where(curves.timed, times, np.inf), [
        _before_first_count(curves, times, "this is"),
        Caveat(curves.rising & beyond, lambda row: _still_rising(curves, row)),
        Caveat(
            curves.in_one_interval & curves.timed & possible, lambda row: _one_interval(curves, row)
        ),
        Caveat(curves.early & possible, lambda row: _all_early(curves, row), early),
        Caveat(
            unobserved, lambda row: _too_few(curves, row), (np.where(never, np.inf, 0.0), np.inf)
        ),
        Caveat(open_ended, lambda row: _cut_off(curves, row), late),
    ]


def germination(curves: FittedCurves, time: float, progress: Floats) -> Caveated:
    unobserved = curves.early & (time > 0) & (time < curves.first)
    shares = curves.maximum * np.where(curves.timed, progress, time > 0)
    later = time > curves.last
    return shares, [
        Caveat(curves.rising & later, lambda row: _still_rising(curves, row)),
        Caveat(unobserved, lambda row: _all_early(curves, row), (0.0, curves.maximum)),
        Caveat(
            curves.cut_off & later,
            lambda row: _cut_off(curves, row),
            (curves.maximum * curves.by_last, 1.0),
        ),
        Caveat(curves.once & later, lambda row: _all_early(curves, row), (curves.maximum, 1.0)),
    ]


def slope(curves: FittedCurves) -> Caveated:
    return curves.slope, [
        _mostly_before_first_count(curves),
        *_timing_caveats(curves, np.inf, 0, "slope"),
    ]


def uniformity(curves: FittedCurves) -> Caveated:
    width = curves.time_of(0.9) - curves.time_of(0.1)
    return width, [
        _mostly_before_first_count(curves),
        *_timing_caveats(curves, curves.first, 0, "uniformity"),
    ]


def _before_first_count(curves: FittedCurves, times: Floats, subject: str) -> Caveat:
    def note(row: int) -> str:
        first = curves.in_words(curves.soonest[row])
        return f"{subject} before the first count ({first}), so it rests on the curve's shape."

    return Caveat(curves.timed & (np.median(times, axis=(0, 1)) < curves.soonest), note)


def _mostly_before_first_count(curves: FittedCurves) -> Caveat:
    return _before_first_count(curves, curves.time_of(0.5), "this describes seeds that mostly came")


def _timing_caveats(curves: FittedCurves, if_early: Any, if_cut: Any, what: str) -> list[Caveat]:
    """What limits any quantity that describes the seeds which germinate."""
    return [
        Caveat(curves.rising, lambda row: _still_rising(curves, row)),
        Caveat(curves.in_one_interval & curves.timed, lambda row: _one_interval(curves, row)),
        Caveat(curves.cut_off, lambda row: _cut_off(curves, row), (if_cut, np.inf)),
        Caveat(curves.early, lambda row: _all_early(curves, row), (0.0, if_early)),
        Caveat(
            curves.empty, lambda row: f"no seed germinated, so there is no {what}.", (np.nan,) * 2
        ),
    ]


def _cut_off(curves: FittedCurves, row: int) -> str:
    last = curves.in_words(curves.last[row])
    return (
        f"germination had not levelled off by the last count ({last}), so the data only bound "
        "this. Count for longer, or ask for 'germination' by that time."
    )


def _still_rising(curves: FittedCurves, row: int) -> str:
    last = curves.in_words(curves.last[row])
    return (
        f"seeds may have been still germinating at the last count ({last}), so this rests partly "
        "on the curve's shape."
    )


def _all_early(curves: FittedCurves, row: int) -> str:
    first = curves.in_words(curves.first[row])
    if curves.once[row]:
        return f"it was counted only once, at {first}, so the data only bound this."
    return f"under {first}: every seed that germinated was up by the first count."


def _final_count(curves: FittedCurves, row: int) -> str:
    last = curves.in_words(curves.last[row])
    return f"it was counted only once, so this is the share that was up by {last}."


def _too_few(curves: FittedCurves, row: int) -> str:
    last = curves.in_words(curves.last[row])
    return f"no seed germinated in {last}, but too few were sown to rule out so small a share."


def _one_interval(curves: FittedCurves, row: int) -> str:
    span = f"{curves.earliest[row]:g} and {curves.in_words(curves.latest[row])}"
    return (
        f"all germination fell between {span}, and any finer detail comes from the prior. "
        "Count more often."
    )
