"""Boxes at the positions saved with a network, moved apart where ours are larger than its own."""

from collections.abc import Sequence

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.plots.networks.layers import GAP, Link, Placement, layered

Position = tuple[float, float] | None

_ARROW_ROOM = 28.0
# How far a link may bow to get round a box, in points, gentlest first.
_BOWS = (0, *(side * bow for bow in (15, 30, 45, 60, 80, 105, 135) for side in (1, -1)))
_STEPS = np.linspace(0, 1, 65)[:, None]


def saved(
    positions: Sequence[Position], sizes: Floats, links: list[Link], aspect: float
) -> Placement:
    """Whatever is left of or above another node stays so.

    Nodes with no position, or on the very spot of an earlier one, go in layers underneath.
    """
    spots = {spot: node for node, spot in reversed(list(enumerate(positions))) if spot is not None}
    if len(spots) < 2:
        return layered(sizes, links, aspect)
    placed = list(spots.values())
    room = np.full((len(sizes), len(sizes), 1), GAP)
    for parent, child in links:
        room[parent, child] = room[child, parent] = _ARROW_ROOM
    needed = (sizes[:, None] + sizes) / 2 + room
    centres = np.zeros_like(sizes)
    centres[placed] = _apart(np.array(list(spots)), needed[np.ix_(placed, placed)])
    if rest := {node: n for n, node in enumerate(sorted(set(range(len(sizes))) - set(placed)))}:
        own = [(rest[a], rest[b]) for a, b in links if a in rest and b in rest]
        below = layered(sizes[list(rest)], own, 2 * aspect).centres
        low, high = Placement(centres[placed], {}).bounds(sizes[placed])
        shift = ((low[0] + high[0]) / 2 - below[:, 0].mean(), high[1] + 2 * _ARROW_ROOM)
        centres[list(rest)] = below + shift
    return Placement(centres, {link: _route(link, centres, sizes) for link in links})


def _apart(points: Floats, needed: Floats) -> Floats:
    """The points, scaled to suit most boxes, then pushed right or down to clear the others."""
    # Files use any units, so only the proportions count.
    points = points / np.abs(points).max()
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
    clearance = np.abs(points[:, None] - points) / needed
    best = clearance.max(axis=2)
    np.fill_diagonal(best, np.inf)
    # A pair is kept apart along the axis on which it is already the clearer.
    along = clearance.argmax(axis=2)
    scale = 0.8 / np.quantile(best.min(axis=1), 0.75)
    # Nodes saved almost on one spot must not stretch the picture beyond one long row of boxes.
    scale = min(scale, len(points) * needed.max())
    moved = np.zeros_like(points)
    for axis in (0, 1):
        levels, level_of = np.unique(points[:, axis], return_inverse=True)
        least = np.where(along == axis, needed[..., axis], 0)
        reached = 0.0
        for level in range(1, len(levels)):
            here, before = level_of == level, level_of < level
            clear = (moved[before, axis] + least[np.ix_(here, before)]).max()
            step = scale * (levels[level] - levels[level - 1])
            reached = moved[here, axis] = max(clear, reached + step / 2, scale * levels[level])
    return moved


def _route(link: Link, centres: Floats, sizes: Floats) -> Floats:
    """A straight line between two boxes, or the gentlest bow that passes behind fewest others."""
    start, stop = centres[list(link)]
    sideways = (stop - start)[::-1] * (1, -1) / np.hypot(*(stop - start))
    reach = sizes / 2 + max(_BOWS)
    near = (np.abs(centres - (start + stop) / 2) < np.abs(stop - start) / 2 + reach).all(axis=1)
    near[list(link)] = False
    others, halves = centres[near], sizes[near] / 2 + 4
    tried = []
    for bow in _BOWS:
        points = start + _STEPS * (stop - start) + 4 * _STEPS * (1 - _STEPS) * bow * sideways
        hidden = (np.abs(points[:, None] - others) < halves).all(axis=2).any(axis=0).sum()
        tried.append((hidden, points))
        if not hidden:
            break
    points = min(tried, key=lambda pair: pair[0])[1]
    for node in link:
        points = _outside(points, centres[node], sizes[node] / 2)[::-1]
    return points


def _outside(points: Floats, centre: Floats, half: Floats) -> Floats:
    """A line that starts inside a box, from where it crosses the box's edge."""
    last = np.flatnonzero((np.abs(points - centre) < half).all(axis=1))[-1]
    inner, step = points[last], points[last + 1] - points[last]
    moving = step != 0
    share = ((centre + np.sign(step) * half - inner)[moving] / step[moving]).min()
    return np.vstack([inner + share * step, points[last + 1 :]])
