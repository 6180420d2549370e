"""Where a fitted curve crosses a level or has its peak, draw by draw."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError

# A crossing further than this many times the data's range from the data counts as none.
_REACH = 100
# A share of the draws below this lies outside a 95% interval, and so can be ignored.
_TAIL = 0.025
# A series is one of steps that multiply if it spans the first factor, and a step is wide from the
# second, as in 1, 3, 10, 30, 100.
_MULTIPLYING_SERIES = 50
_WIDE_STEP = 2.5
_VERBS = {"rising": "rises", "falling": "falls"}


class CrossesTwice(InputError):
    """A curve may both rise and fall through a level."""


class Crossing(NamedTuple):
    """Each draw lies between `low` and `high`, which are equal if the data locate the crossing."""

    low: Floats
    high: Floats
    note: str


def grid(observed: Floats, *, positive: bool) -> Floats:
    """Close points across the data and ever wider ones beyond, on the log scale if `positive`."""
    low, high = observed.min(), observed.max()
    beyond = np.geomspace(1 / 64, _REACH, 32)
    steps = np.concatenate([-beyond[::-1], np.linspace(0, 1, 65), 1 + beyond])
    if not positive:
        return low + (high - low) * steps
    low = observed[observed > 0].min() if low > 0 else observed[observed > 0].min() / 100
    return low * np.exp(np.clip(np.log(high / low) * steps, -30, np.log(high / low) + 30))


def locate(
    points: Floats,
    gap: Floats,
    observed: Floats,
    *,
    direction: str | None,
    name: str,
    positive: bool,
    what: str = "germination",
) -> Crossing:
    """Where each draw of `gap` passes zero in `direction`, nearest to the `observed` values.

    A draw that never does so has its crossing beyond the end of `points`: one that stays above
    the level has yet to fall, and one that stays below it has fallen already.
    """
    start, end = observed.min(), observed.max()
    distance = np.maximum(np.maximum(start - points[1:], points[:-1] - end), 0)
    change = np.diff((gap > 0).astype(np.int8), axis=-1)
    inside = np.flatnonzero(distance == distance.min())
    above = gap[..., inside[0] : inside[-1] + 2] > 0
    if direction is None:
        direction = _direction(change, distance, above[..., 0], name)
    crosses = change == (1 if direction == "rising" else -1)

    step = np.where(crosses, distance, np.inf).argmin(axis=-1)
    before, after = (np.take_along_axis(gap, step[..., None] + k, -1)[..., 0] for k in (0, 1))
    scaled = np.log(points) if positive else points
    found = crosses.any(axis=-1)
    fraction = np.divide(before, before - after, out=np.zeros(before.shape), where=found)
    values = scaled[step] + np.diff(scaled)[step] * fraction
    is_later = (above.mean(axis=-1) > 0.5) == (direction == "falling")
    bottom = 0.0 if positive else -np.inf
    never = np.where(is_later, np.inf, bottom)
    values = np.where(found, np.exp(values) if positive else values, never)

    if (~found).mean() >= _TAIL:
        # A draw that crosses the other way within the data says nothing of where this one is.
        other_way = ~found & (above.any(axis=-1) != above.all(axis=-1))
        low = np.where(other_way, bottom, np.minimum(values, points[-1]))
        high = np.where(other_way, np.inf, np.maximum(values, points[0]))
        note = (
            f"the data do not show that {what} {_VERBS[direction]} through that level as "
            f"{name} grows, so there is no estimate. The interval bounds where it could do so."
        )
        # The bounds are kept slightly apart, so that neither this nor a contrast reports a median.
        return Crossing(low, high + 1e-9 * (np.abs(high) + np.abs(observed).max()), note)
    note = ""
    if not start <= np.median(values) <= end:
        note = (
            f"{what} {_VERBS[direction]} through that level outside the data ({name} "
            f"{start:g} to {end:g}), so this rests on the shape of the curve."
        )
    return Crossing(values, values, note)


def peak(
    points: Floats, shares: Floats, *, name: str, positive: bool, what: str = "germination"
) -> Crossing:
    """Where each draw is highest. One that is highest at an end may have its peak beyond it."""
    top, last = shares.argmax(axis=-1), len(points) - 1
    # The vertex of a parabola through the three highest points falls between the grid's steps.
    inner = np.clip(top, 1, last - 1)[..., None]
    before, at, after = (np.take_along_axis(shares, inner + k, -1)[..., 0] for k in (-1, 0, 1))
    shift = (after - before) / np.maximum(2 * (2 * at - before - after), 1e-300)
    at_an_end = (top == 0) | (top == last)
    values = np.interp(np.where(at_an_end, top, top + shift), np.arange(last + 1), points)
    if at_an_end.mean() < _TAIL:
        return Crossing(values, values, "")
    note = (
        f"{what} may be highest at an end of the range tested ({name} {points[0]:g} to "
        f"{points[-1]:g}) or beyond it. A peak needs a curve such as poly({name}, 2)."
    )
    low = np.where(top == 0, 0.0 if positive else -np.inf, values)
    return Crossing(low, np.where(top == last, np.inf, values), note)


def time_to_fall(rate: Floats, name: str, what: str = "germination") -> Crossing:
    """1 / `rate`, which is infinite where germination does not fall."""
    with np.errstate(divide="ignore"):
        values = 1 / np.maximum(rate, 0)
    note = f"the data do not show that {what} falls as {name} grows, so this has no upper limit."
    return Crossing(values, values, note if (rate <= 0).mean() >= _TAIL else "")


def in_a_wide_gap(found: Crossing, observed: Floats, name: str) -> str:
    """A note for a crossing between far-apart doses, where no count can test the curve's shape."""
    doses = np.unique(observed[observed > 0])
    after = np.searchsorted(doses, np.median(found.low))
    if not 0 < after < len(doses) or doses[-1] < _MULTIPLYING_SERIES * doses[0]:
        return ""
    low, high = doses[after - 1], doses[after]
    if high < _WIDE_STEP * low:
        return ""
    return (
        f"nothing was tested between {name} {low:g} and {high:g}, so this rests on the shape of "
        f"the curve. Such a series usually suits log({name}): fit that too, and compare."
    )


def _direction(change: NDArray, distance: Floats, starts_above: NDArray, name: str) -> str:
    """The way that the draws agree on, or else the way that a crossing yet to come must go."""
    within = change[..., distance == 0]
    if ((within > 0).any(axis=-1) & (within < 0).any(axis=-1)).mean() > _TAIL:
        raise CrossesTwice(
            f"The curve may cross that level twice as {name} grows. "
            "Give direction='rising' or direction='falling'."
        )
    nearest = np.where(change != 0, distance, np.inf).argmin(axis=-1)
    way = np.take_along_axis(change, nearest[..., None], -1)
    for direction, sign in (("falling", -1), ("rising", 1)):
        if (way == -sign).mean() < _TAIL < (way == sign).mean():
            return direction
    return "falling" if starts_above.mean() > 0.5 else "rising"
