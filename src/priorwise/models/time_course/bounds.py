"""Each quantity of a time course, with the cases in which the data only bound it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from priorwise.models.time_course.fitted import Curves
from priorwise.results.estimate import Floats


class Case(NamedTuple):
    """For the flagged rows, a note and (unless None) the bounds that replace the estimate."""

    rows: Any
    note: Callable[[int], str]
    bounds: tuple[Any, Any] | None = None


Answer = tuple[Floats, list[Case]]


def maximum(rows: Curves) -> Answer:
    return rows.maximum, [
        Case(rows.rising, lambda row: _still_rising(rows, row)),
        Case(rows.cut, lambda row: _cut_off(rows, row), (rows.maximum * rows.by_last, 1.0)),
    ]


def percentile(rows: Curves, share: float) -> Answer:
    times = rows.time_of(share)
    at_least, name = rows.time_of(share * rows.by_last), f"t{100 * share:g}"
    return times, [_unwatched(rows, times, "this is"), *_untimed(rows, rows.first, at_least, name)]


def time_to(rows: Curves, share: float) -> Answer:
    times, never = rows.time_of(share / rows.maximum), rows.maximum <= share
    # A curve that was cut off may reach the share at any time after the last count, or never.
    open_ended = rows.cut & ((times > rows.last).mean(axis=(0, 1)) > 0.025)
    late = np.minimum(times, rows.last), np.where(times > rows.last, np.inf, times)
    early = np.where(never, np.inf, 0.0), np.where(never, np.inf, rows.first)
    possible = ~never.all(axis=(0, 1))
    unseen = rows.empty & ~rows.timed & ((~never).mean(axis=(0, 1)) > 0.01)
    beyond = rows.timed & possible & (np.median(times, axis=(0, 1)) > rows.last)
    return np.where(rows.timed, times, np.inf), [
        _unwatched(rows, times, "this is"),
        Case(rows.rising & beyond, lambda row: _still_rising(rows, row)),
        Case(rows.in_one_interval & rows.timed & possible, lambda row: _one_interval(rows, row)),
        Case(rows.early & possible, lambda row: _all_early(rows, row), early),
        Case(unseen, lambda row: _too_few(rows, row), (np.where(never, np.inf, 0.0), np.inf)),
        Case(open_ended, lambda row: _cut_off(rows, row), late),
    ]


def germination(rows: Curves, time: float, progress: Floats) -> Answer:
    unseen = rows.early & (time > 0) & (time < rows.first)
    shares = rows.maximum * np.where(rows.timed, progress, time > 0)
    later = time > rows.last
    return shares, [
        Case(rows.rising & later, lambda row: _still_rising(rows, row)),
        Case(unseen, lambda row: _all_early(rows, row), (0.0, rows.maximum)),
        Case(rows.cut & later, lambda row: _cut_off(rows, row), (rows.maximum * rows.by_last, 1.0)),
    ]


def slope(rows: Curves) -> Answer:
    return rows.slope, [_mostly_unwatched(rows), *_untimed(rows, np.inf, 0, "slope")]


def uniformity(rows: Curves) -> Answer:
    width = rows.time_of(0.9) - rows.time_of(0.1)
    return width, [_mostly_unwatched(rows), *_untimed(rows, rows.first, 0, "uniformity")]


def _unwatched(rows: Curves, times: Floats, subject: str) -> Case:
    def note(row: int) -> str:
        first = rows.clock(rows.first[row])
        return f"{subject} before the first count ({first}), so it rests on the curve's shape."

    return Case(rows.timed & (np.median(times, axis=(0, 1)) < rows.first), note)


def _mostly_unwatched(rows: Curves) -> Case:
    return _unwatched(rows, rows.time_of(0.5), "this describes seeds that mostly came")


def _untimed(rows: Curves, if_early: Any, if_cut: Any, what: str) -> list[Case]:
    """What limits any quantity that describes the seeds which germinate."""
    return [
        Case(rows.rising, lambda row: _still_rising(rows, row)),
        Case(rows.in_one_interval & rows.timed, lambda row: _one_interval(rows, row)),
        Case(rows.cut, lambda row: _cut_off(rows, row), (if_cut, np.inf)),
        Case(rows.early, lambda row: _all_early(rows, row), (0.0, if_early)),
        Case(rows.empty, lambda row: f"no seed germinated, so there is no {what}.", (np.nan,) * 2),
    ]


def _cut_off(rows: Curves, row: int) -> str:
    return (
        f"germination had not levelled off by the last count ({rows.clock(rows.last[row])}), so "
        "the data only bound this. Count for longer, or ask for 'germination' by that time."
    )


def _still_rising(rows: Curves, row: int) -> str:
    return (
        f"seeds were still germinating at the last count ({rows.clock(rows.last[row])}), so this "
        "rests partly on the curve's shape."
    )


def _all_early(rows: Curves, row: int) -> str:
    first = rows.clock(rows.first[row])
    return f"under {first}: every seed that germinated was up by the first count."


def _too_few(rows: Curves, row: int) -> str:
    last = rows.clock(rows.last[row])
    return f"no seed germinated in {last}, but too few were sown to rule out so small a share."


def _one_interval(rows: Curves, row: int) -> str:
    return (
        f"all germination fell between {rows.earliest[row]:g} and {rows.clock(rows.latest[row])}, "
        "and any finer detail comes from the prior. Count more often."
    )
