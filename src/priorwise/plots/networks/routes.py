"""The line of a link between boxes at saved positions, which keeps out of every other box."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from priorwise.core.arrays import Floats, Mask
from priorwise.plots.networks.layers import GAP, Link

# How far a link may bow to get round a box, in points, gentlest first.
_BOWS = (0, *(side * bow for bow in (15, 30, 45, 60, 80) for side in (1, -1)))
_STEPS = np.linspace(0, 1, 33)[:, None]
_CLEAR = 3.0
_CORNERS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])


def route(link: Link, centres: Floats, sizes: Floats) -> Floats:
    """A straight line, or the gentlest bow that is clear, or else the shortest way round."""
    start, stop = centres[list(link)]
    is_other = ~np.isin(np.arange(len(centres)), link)
    others, halves = centres[is_other], sizes[is_other] / 2
    reach = np.abs(stop - start) / 2 + halves + _CLEAR + max(_BOWS)
    near = (np.abs(others - (start + stop) / 2) < reach).all(axis=1)
    sideways = (stop - start)[::-1] * (1, -1) / np.hypot(*(stop - start))
    for bow in _BOWS:
        points = start + _STEPS * (stop - start) + 4 * _STEPS * (1 - _STEPS) * bow * sideways
        if not _crossed(points[:-1], points[1:], others[near], halves[near] + _CLEAR).any():
            break
    else:
        # Links keep different distances from a corner, so that they do not run as one.
        distance = _CLEAR + 1 + (sum(link) * 0.618 % 1) * (GAP - 2 * _CLEAR - 2)
        points = _way_round(start, stop, others, halves, distance)
    for node in link:
        points = _outside(points, centres[node], sizes[node] / 2)[::-1]
    return points


def _way_round(start: Floats, stop: Floats, centres: Floats, halves: Floats, off: float) -> Floats:
    """The shortest path between points `off` the corners of the boxes that get in the way."""
    path, in_the_way = np.array([start, stop]), np.zeros(len(centres), dtype=bool)
    while (hit := _crossed(path[:-1], path[1:], centres, halves + _CLEAR).any(axis=0)).any():
        in_the_way |= hit
        boxes, sides = centres[in_the_way], halves[in_the_way]
        corners = boxes[:, None] + _CORNERS * (sides[:, None] + off)
        points = np.vstack([start, stop, *corners])
        first, second = np.triu_indices(len(points), 1)
        is_clear = ~_crossed(points[first], points[second], boxes, sides + _CLEAR).any(axis=1)
        lengths = np.zeros((len(points), len(points)))
        lengths[first, second] = np.hypot(*(points[first] - points[second]).T) * is_clear
        before = dijkstra(lengths, directed=False, indices=1, return_predecessors=True)[1]
        steps = [0]
        while steps[-1] != 1:
            steps.append(before[steps[-1]])
        path = points[steps]
    return path


def _crossed(starts: Floats, stops: Floats, centres: Floats, halves: Floats) -> Mask:
    """Whether each segment enters each box: it does unless an axis or its normal parts them."""
    half = (stops - starts)[:, None] / 2
    offset = starts[:, None] + half - centres
    across = np.abs(half[..., 0] * offset[..., 1] - half[..., 1] * offset[..., 0])
    overlaps = (np.abs(offset) < halves + np.abs(half)).all(axis=2)
    return overlaps & (across <= (halves * np.abs(half[..., ::-1])).sum(axis=2))


def _outside(points: Floats, centre: Floats, half: Floats) -> Floats:
    """A line that starts inside a box, from where it crosses the box's edge."""
    last = np.flatnonzero((np.abs(points - centre) < half).all(axis=1))[-1]
    inner, step = points[last], points[last + 1] - points[last]
    moving = step != 0
    share = ((centre + np.sign(step) * half - inner)[moving] / step[moving]).min()
    return np.vstack([inner + share * step, points[last + 1 :]])
