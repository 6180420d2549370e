"""Putting laid-out boxes and links on axes, as a few collections whose units are points."""

from collections.abc import Collection, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.text import Text

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, warn
from priorwise.plots import style
from priorwise.plots.lettering import Ruler, Words, wrapped
from priorwise.plots.networks.boxes import BAR, BASELINE, FONT_SIZE, LINE, Box
from priorwise.plots.networks.layers import ARROW, Link, Placement

SMALL_FONT, SMALLEST_FONT = 4.0, 2.0
_MARGIN = 8.0
_MAX_ZOOM = 1.4
# Hinting rounds type to whole pixels, and rounding such small type up would overfill a box.
_FEW_PIXELS = 10
# A new figure's longest side and area, in inches, which keep its bitmap within memory.
_LONGEST, _LARGEST = 200.0, 5000.0

_INK, _LINK = "#1A1A1A", "#555555"
_HEADS = {"chance": "#DCEBF5", "decision": "#FBE7BC", "utility": "#CDEBDF"}
# The border's width and dashes, and the bars' colour.
_MARKS = {
    "none": (0.7, "-", style.BLUE),
    "missing": (1.2, ":", style.BLUE),
    "observed": (2.2, "-", _INK),
    "uncertain": (2.0, "--", style.GREY),
    "set": (2.2, "-", style.VERMILION),
}
_PALE_BLUE = "#56B4E9"


class _Scaler(Artist):
    """Drawn first, it sizes type and lines to the axes, which layout or zoom may have changed."""

    def __init__(self, texts: list[Text], lines: list[Any]) -> None:
        super().__init__()
        self._texts = texts
        self._lines = [(collection, np.array(collection.get_linewidth())) for collection in lines]
        self.set(zorder=-1, in_layout=False)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        scale = ax.bbox.width / ax.figure.dpi * 72 / abs(ax.viewLim.width)
        size, pixel = FONT_SIZE * scale, 72 / ax.figure.dpi
        if isinstance(renderer, RendererAgg) and size < _FEW_PIXELS * pixel:
            size = max(size // pixel, 1) * pixel
        for text in self._texts:
            text.set_fontsize(size)
        for collection, widths in self._lines:
            collection.set_linewidth(widths * scale)


def draw(
    ax: Axes | None,
    boxes: Sequence[Box],
    placement: Placement,
    *,
    cut: Collection[Link],
    title: str,
    notes: Sequence[str],
    ruler: Ruler,
) -> Axes:
    """The whole picture. The links in `cut` are dotted."""
    sizes = np.array([(box.width, box.height) for box in boxes])
    corners = placement.centres - sizes / 2
    low, high = placement.bounds(sizes)
    letters = int(np.clip((high - low)[0] / (0.62 * FONT_SIZE), 40, 150))
    above = wrapped(title, letters, 2) if title else []
    below = [line for note in notes for line in wrapped(note, letters, 6)]
    high[0] = max(high[0], low[0] + max(ruler.widest(above, bold=True), ruler.widest(below)))
    low[1] -= LINE * len(above) + _MARGIN * bool(above)
    words = [
        Words(line, low[0], top + LINE * n + BASELINE, bold=bold)
        for lines, top, bold in ((above, low[1], True), (below, high[1] + _MARGIN, False))
        for n, line in enumerate(lines)
    ]
    high[1] += LINE * len(below) + _MARGIN * bool(below)
    for box, (x, y) in zip(boxes, corners, strict=True):
        words += [line._replace(x=line.x + x, y=line.y + y) for line in box.words]

    ax = _page(ax, low - _MARGIN, high + _MARGIN)
    parts = _links(placement.routes, cut) | _frames(boxes, corners) | _bars(boxes, corners)
    for name, collection in parts.items():
        collection.set(gid=name, zorder=1, in_layout=False)
        ax.add_collection(collection, autolim=False)
    plain: dict[str, Any] = {"parse_math": False, "usetex": False, "in_layout": False}
    texts = [
        Text(x, y, text, ha=align, weight=700 if bold else 400, size=FONT_SIZE, color=_INK, **plain)
        for text, x, y, align, bold in words
    ]
    for artist in (*texts, _Scaler(texts, list(parts.values()))):
        ax.add_artist(artist)
    return ax


def _page(ax: Axes | None, low: Floats, high: Floats) -> Axes:
    """Axes that show this rectangle, undistorted."""
    inches = (high - low) / 72
    if ax is None:
        room = inches * min(1, _LONGEST / inches.max(), np.sqrt(_LARGEST / inches.prod()))
    else:
        room = space(ax)
    scale = (room / inches).min()
    if FONT_SIZE * scale < SMALL_FONT:
        message = (
            f"The picture is {inches[0]:.0f} by {inches[1]:.0f} inches at full size, so on "
            f"{room[0]:.1f} by {room[1]:.1f} its type would be {FONT_SIZE * scale:.1f} points. "
            f"Give {'' if ax is None else 'larger axes or none, '}fewer nodes=, or bars=False."
        )
        if FONT_SIZE * scale < SMALLEST_FONT:
            raise InputError(message)
        warn(message)
    if ax is None:
        ax = plt.figure(figsize=tuple(room), layout="none").add_axes((0, 0, 1, 1))
    middle, half = (low + high) / 2, (high - low) / 2 * max(1, scale / _MAX_ZOOM)
    (left, top), (right, bottom) = middle - half, middle + half
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    return ax


def space(ax: Axes) -> Floats:
    """The width and height allotted to the axes, in inches."""
    return np.asarray(ax.get_position(original=True).size) * ax.figure.bbox.size / ax.figure.dpi


def _links(routes: dict[Link, Floats], cut: Collection[Link]) -> dict[str, Any]:
    heads = []
    for route in routes.values():
        tip = route[-1]
        away = route[np.hypot(*(route - tip).T) > 1][-1] - tip
        back = away / np.hypot(*away) * ARROW
        side = back[::-1] * (0.38, -0.38)
        heads.append([tip, tip + back + side, tip + back - side])
    dashes = [":" if link in cut else "-" for link in routes] or ["-"]
    fills = ["white" if link in cut else _LINK for link in routes]
    lines = LineCollection(list(routes.values()), colors=_LINK, linewidths=0.8, linestyles=dashes)
    return {"links": lines, "arrows": PolyCollection(heads, fc=fills, ec=_LINK, linewidths=0.4)}


def _frames(boxes: Sequence[Box], corners: Floats) -> dict[str, Any]:
    outlines = [_outline(box) + corner for box, corner in zip(boxes, corners, strict=True)]
    heads = [
        np.minimum(outline, (np.inf, top + box.head))
        for box, outline, (_, top) in zip(boxes, outlines, corners, strict=True)
    ]
    fills = ["0.9" if box.mark == "missing" else _HEADS[box.kind] for box in boxes]
    widths, dashes, _ = zip(*(_MARKS[box.mark] for box in boxes), strict=True)
    inks = [style.VERMILION if box.mark == "set" else _INK for box in boxes]
    return {
        "boxes": PolyCollection(outlines, fc="white", linewidths=0),
        "heads": PolyCollection(heads, fc=fills, linewidths=0),
        "borders": PolyCollection(
            outlines, fc="none", ec=inks, linewidths=widths, linestyles=list(dashes)
        ),
    }


def _outline(box: Box) -> Floats:
    """Corners are round for a chance node, square for a decision and cut off for a utility."""
    radius, count = {"chance": (4.0, 5), "decision": (0.0, 1), "utility": (7.0, 2)}[box.kind]
    angles = np.pi / 2 * (np.arange(4)[:, None] + np.linspace(0, 1, count))
    far = np.array([(1, 1), (0, 1), (0, 0), (1, 0)])[:, None]
    centres = radius + far * (np.array([box.width, box.height]) - 2 * radius)
    return (centres + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)).reshape(-1, 2)


def _bars(boxes: Sequence[Box], corners: Floats) -> dict[str, Any]:
    tracks, bars, colours, whiskers = [], [], [], []
    for box, corner in zip(boxes, corners, strict=True):
        for bar in box.bars:
            start = corner + bar[:2]
            tracks.append(start + _stretch(0, 1, 4))
            ranged = bar.upper - bar.lower > 1e-9
            if not np.isnan(bar.probability):
                bars.append(start + _stretch(0, bar.probability, 4))
                # A dark whisker would not show on a dark bar.
                colours.append(_PALE_BLUE if ranged else _MARKS[box.mark][2])
            if ranged:
                a, b, c, d = start + _stretch(bar.lower, bar.upper, 2.2)
                whiskers.append([a, d, (a + d) / 2, (b + c) / 2, b, c])
    return {
        "tracks": PolyCollection(tracks, fc="0.92", linewidths=0, snap=False),
        "bars": PolyCollection(bars, fc=colours, linewidths=0, snap=False),
        "intervals": LineCollection(whiskers, colors=_INK, linewidths=0.8),
    }


def _stretch(start: float, stop: float, half: float) -> Floats:
    """The corners of the part of a bar between two probabilities."""
    return np.array([(start, -half), (stop, -half), (stop, half), (start, half)]) * (BAR, 1)
