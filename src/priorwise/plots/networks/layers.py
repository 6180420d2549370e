"""Where boxes and links go when a network has no saved positions: in layers, parents first.

fast-sugiyama chooses the layers and the order within each. It takes all nodes to be of one size,
so the spacing is done here. Nodes are numbered, lengths are points, and y grows down the page.
"""

from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from fast_sugiyama import from_edges
from scipy.optimize import isotonic_regression

from priorwise.core.arrays import Floats

Link = tuple[int, int]

GAP = 16.0
ARROW = 7.0
_LANE = 5.0
_SWEEPS = 24
# The weights of a cubic Bezier curve's four control points, at each step along it.
_STEPS = np.linspace(0, 1, 17)[:, None]
_CURVE = np.array([1, 3, 3, 1]) * _STEPS ** np.arange(4) * (1 - _STEPS) ** np.arange(4)[::-1]


class Placement(NamedTuple):
    """The centre of each box, and each link as points from its parent's edge to its child's."""

    centres: Floats
    routes: dict[Link, Floats]

    def bounds(self, sizes: Floats) -> tuple[Floats, Floats]:
        points = np.vstack(
            [self.centres - sizes / 2, self.centres + sizes / 2, *self.routes.values()]
        )
        return points.min(axis=0), points.max(axis=0)


class _Part(NamedTuple):
    """One connected part, with its top left corner at the origin."""

    centres: dict[int, Floats]
    routes: dict[Link, Floats]
    size: Floats


def layered(sizes: Floats, links: list[Link], aspect: float) -> Placement:
    """Layers down the page, or across it if that suits a page of this width to height better."""
    graphs = _sugiyama(links)
    linked = {node for link in links for node in link}
    graphs += [({node: (0, 0)}, []) for node in range(len(sizes)) if node not in linked]
    graphs.sort(key=lambda graph: (-len(graph[0]), min(graph[0])))
    down = _packed([_spaced(*graph, sizes) for graph in graphs], len(sizes), aspect)
    turned = _packed([_spaced(*graph, sizes[:, ::-1]) for graph in graphs], len(sizes), 1 / aspect)
    across = Placement(turned.centres[:, ::-1], {k: v[:, ::-1] for k, v in turned.routes.items()})

    def page(layout: Placement) -> float:
        return float((np.ptp(layout.bounds(sizes), axis=0) / (aspect, 1)).max())

    return across if page(across) < 0.85 * page(down) else down


def _sugiyama(links: list[Link]) -> list[tuple[dict[int, Any], list[Link]]]:
    """The layout of each part, in which a negative number is a bend in a link that skips layers."""
    if not links:
        return []
    # fast-sugiyama numbers its bends after the linked nodes, so those must have no gaps.
    nodes = sorted({node for link in links for node in link})
    dense = {node: n for n, node in enumerate(nodes)}

    def own(n: Any) -> int:
        return nodes[n] if n < len(nodes) else -n

    found = from_edges([(dense[a], dense[b]) for a, b in links], dummy_vertices=True)
    return [
        ({own(n): at for n, at in places}, sorted((own(a), own(b)) for a, b in steps or ()))
        for places, _, _, steps in found
    ]


def _spaced(rough: dict[int, Any], steps: list[Link], sizes: Floats) -> _Part:
    by_height = defaultdict(list)
    for node in sorted(rough, key=lambda node: (rough[node][0], node)):
        by_height[rough[node][1]].append(node)
    layers = [by_height[height] for height in sorted(by_height, reverse=True)]
    size = {node: sizes[node] if node >= 0 else np.zeros(2) for node in rough}
    x = _along_layers(layers, steps, {node: size[node][0] for node in rough})

    ports = _ports(steps, x, size)
    onward = defaultdict(list)
    for step in steps:
        onward[step[0]].append(step)
    band, top = {}, 0.0
    for layer in layers:
        bottom = top + max(size[node][1] for node in layer)
        band.update(dict.fromkeys(layer, (top, bottom)))
        # Links that travel far sideways need a deeper gap to be told apart.
        sideways = [abs(ports[step][1] - ports[step][0]) for node in layer for step in onward[node]]
        top = bottom + min(26 + 0.1 * max(sideways, default=0) + len(sideways), 220)
    y = {node: sum(band[node]) / 2 for node in rough}

    def crossing(step: Link) -> Floats:
        """From one layer to the next, wholly within the gap between them."""
        (start, stop), high, low = ports[step], band[step[0]][1], band[step[1]][0] - ARROW
        lean = (low - high) * 0.4
        return _CURVE @ [(start, high), (start, high + lean), (stop, low - lean), (stop, low)]

    routes = {}
    for first in (step for step in steps if step[0] >= 0):
        chain = [first]
        while chain[-1][1] < 0:
            chain += onward[chain[-1][1]]
        parent, child = first[0], chain[-1][1]
        start = (ports[first][0], y[parent] + size[parent][1] / 2)
        stop = (ports[chain[-1]][1], y[child] - size[child][1] / 2)
        routes[parent, child] = np.vstack([start, *map(crossing, chain), stop])
    left = np.array([min(x[node] - size[node][0] / 2 for node in rough), 0])
    right = np.array([max(x[node] + size[node][0] / 2 for node in rough), bottom])
    centres = {node: (x[node], y[node]) - left for node in rough if node >= 0}
    return _Part(centres, {link: route - left for link, route in routes.items()}, right - left)


def _along_layers(
    layers: list[list[int]], steps: list[Link], widths: dict[int, float]
) -> dict[int, float]:
    """Each node as near to its neighbours as the order and widths in its layer allow."""
    index = {node: n for n, node in enumerate(node for layer in layers for node in layer)}
    ends = np.array([(index[a], index[b]) for a, b in steps], dtype=np.intp).reshape(-1, 2)
    own, other = np.vstack([ends, ends[:, ::-1]]).T
    degree = np.maximum(np.bincount(own, minlength=len(index)), 1)
    x, rows = np.zeros(len(index)), []
    for layer in layers:
        room = [widths[node] + (GAP if node >= 0 else _LANE) for node in layer]
        least = np.cumsum([0, *((a + b) / 2 for a, b in pairwise(room))])
        span = slice(index[layer[0]], index[layer[-1]] + 1)
        x[span] = least - least[-1] / 2
        rows.append((span, least))
    sweeps = _SWEEPS if steps else 0
    for _ in range(sweeps):
        for span, least in rows:
            wanted = np.bincount(own, x[other])[span] / degree[span]
            x[span] = least + isotonic_regression(wanted - least, weights=degree[span]).x
        # Sweeps go down and up in turn.
        rows.reverse()
    return dict(zip(index, x.tolist(), strict=True))


def _ports(
    steps: list[Link], x: dict[int, float], size: dict[int, Floats]
) -> dict[Link, list[float]]:
    """Where each step leaves and arrives, spread along a box's side to keep heads apart."""
    ports: dict[Link, list[float]] = {step: [] for step in steps}
    for end in (0, 1):
        meeting = defaultdict(list)
        for step in sorted(steps, key=lambda step: x[step[1 - end]]):
            meeting[step[end]].append(step)
        for node, shared in meeting.items():
            apart = min(0.7 * size[node][0] / len(shared), 2 * ARROW)
            for n, step in enumerate(shared):
                ports[step].append(x[node] + apart * (n - (len(shared) - 1) / 2))
    return ports


def _packed(parts: list[_Part], count: int, aspect: float) -> Placement:
    """The parts in rows, like words on a page."""
    area = sum((part.size + 2 * GAP).prod() for part in parts)
    width = max(np.sqrt(area * aspect), *(part.size[0] for part in parts))
    layout = Placement(np.zeros((count, 2)), {})
    corner, bottom = np.zeros(2), 0.0
    for part in parts:
        if corner[0] + part.size[0] > width:
            corner = np.array([0, bottom + 2 * GAP])
        for node, centre in part.centres.items():
            layout.centres[node] = centre + corner
        layout.routes.update({link: route + corner for link, route in part.routes.items()})
        bottom = max(bottom, corner[1] + part.size[1])
        corner[0] += part.size[0] + 2 * GAP
    return layout
