"""Boxes at the positions saved with a network, moved apart where ours are larger than its own."""

from collections.abc import Sequence

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.plots.networks.layers import GAP, Link, Placement, layered
from priorwise.plots.networks.routes import route

Position = tuple[float, float] | None

_ARROW_ROOM = 28.0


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
    return Placement(centres, {link: route(link, centres, sizes) for link in links})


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
