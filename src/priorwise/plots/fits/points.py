"""Each treatment's median and interval, beside its dishes.

One factor runs along the axis, a second has the colours, and any others have panels.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core.arrays import Floats, Positions
from priorwise.core.errors import InputError
from priorwise.models.protocol import Picture
from priorwise.plots import style
from priorwise.plots.fits import beside_data
from priorwise.plots.fits.beside_data import levels_of
from priorwise.plots.intervals import as_text, interval_name

MAX_PLACES = 200
# The width that the colours share at one place, and that of a letter in inches.
_SPREAD, _LETTER = 0.72, 0.075


class _Roles(NamedTuple):
    """The names of the labels that have each part to play."""

    along: list[Any]
    coloured: list[Any]
    panelled: list[Any]


def draw(picture: Picture, ax: Axes | None, level: float) -> Axes | Figure:
    estimate, own = picture.estimate, ax is None
    labels = estimate.shown_labels
    if len(set(labels.names)) < labels.nlevels:
        labels = pd.Index([", ".join(map(str, label)) for label in labels])
    of_dish = beside_data.positions_among(estimate.labels, picture.observed.index)
    roles = _roles(labels, panels_allowed=own)
    (place, places), (colour, colours), (panel, titles) = (levels_of(labels, of) for of in roles)
    if len(places) > MAX_PLACES:
        raise InputError(
            f"There are {len(places):,} estimates to label, and this plot holds at most "
            f"{MAX_PLACES}. Name fewer columns in by=, or plot fit.estimate().select(...)."
        )
    ticks = as_text(places)
    axes, sideways = _axes(ax, ticks, len(colours), titles)
    at, room = _dodged(place, panel, colour)
    # Side by side, dishes with equal shares do not hide each other.
    turn = pd.Series(of_dish).groupby(of_dish).cumcount().to_numpy()
    sizes = np.bincount(of_dish, minlength=1)[of_dish]
    beside = at[of_dish] - room[of_dish] * (0.14 + 0.3 * (turn + 0.5) / sizes)
    shares = picture.observed["share"].to_numpy()
    lower, median, upper = estimate.summary(level)[["lower", "median", "upper"]].to_numpy().T
    noted = np.isin(np.arange(len(estimate)), list(estimate.notes))
    size = 5 if len(places) * len(colours) <= 30 else 3.5

    def placed(along: Any, share: Any) -> tuple[Any, Any]:
        return (share, along) if sideways else (along, share)

    names = as_text(colours) if roles.coloured else [None]
    for number, axis in enumerate(axes):
        for own_colour, (ink, key) in enumerate(zip(_inks(colours), names, strict=True)):
            rows = (panel == number) & (colour == own_colour)
            dishes, marker = rows[of_dish], style.MARKERS[own_colour % len(style.MARKERS)]
            look: dict[str, Any] = {"color": ink, "marker": marker, "linestyle": "none"}
            seen = placed(beside[dishes], shares[dishes])
            axis.plot(*seen, mfc="none", ms=size - 1, alpha=0.6, gid="observed", **look)
            lines = axis.hlines if sideways else axis.vlines
            lines(at[rows], lower[rows], upper[rows], color=ink, linewidth=size / 2.5)
            axis.plot(*placed(at[rows], median[rows]), ms=size + 1, label=key, gid="median", **look)
            for row in np.flatnonzero(rows & noted):
                axis.text(*placed(at[row], upper[row]), "*", color=ink, ha="left", va="center")
        of_places, of_shares = placed(axis.xaxis, axis.yaxis)
        of_places.set_ticks(np.arange(len(ticks)), ticks, size=9 if len(ticks) <= 60 else 7)
        beside_data.percentages(of_shares)
        if sideways:
            axis.set_ylim(len(ticks) - 0.4, -0.7)
            axis.set_yticks(np.arange(len(ticks) - 1) + 0.5, minor=True)
            axis.tick_params(axis="y", which="minor", length=0)
            axis.grid(axis="y", which="minor", color="0.92")
        else:
            axis.set_xlim(-0.7, len(ticks) - 0.4)

    title = f"Median and {interval_name(level, 'eti')}; open marks are the data"
    title += f"\n{beside_data.CAUTION}" if estimate.notes else ""
    xlabel, ylabel = placed(_heading(roles.along), beside_data.name(picture))
    return beside_data.labelled(axes, title, xlabel, ylabel, own=own, key=_heading(roles.coloured))


def _roles(labels: pd.Index, *, panels_allowed: bool) -> _Roles:
    """The factor with most levels runs along the axis, and the next that can has the colours."""
    levels = {name: beside_data.only(labels, [name]) for name in labels.names}
    along, *rest = sorted(levels, key=lambda name: -levels[name].nunique())
    coloured = [
        name for name in rest if len(_inks(levels[name].unique())) == levels[name].nunique()
    ]
    others = [name for name in levels if name not in [along, *coloured[:1]]]
    if panels_allowed:
        return _Roles([along], coloured[:1], others)
    return _Roles([along, *others], coloured[:1], [])


def _inks(levels: pd.Index) -> list[str]:
    """A colour for each level, or fewer if there are not enough."""
    if style.is_a_series(levels):
        scale = style.ordered_colours(len(levels))
        return [scale[rank] for rank in np.argsort(np.argsort(levels.to_numpy(dtype=float)))]
    return list(style.PALETTE[: len(levels)])


def _axes(
    ax: Axes | None, ticks: list[str], colours: int, titles: pd.Index
) -> tuple[list[Axes], bool]:
    """The panels, and whether the places run down them since their labels do not fit across."""
    label = _LETTER * max(map(len, ticks))
    needed = len(ticks) * max(label + 0.08, 0.22 * colours)
    if ax is not None:
        return [ax], needed > ax.bbox.width / ax.figure.dpi
    height = max(2.4, len(ticks) * (0.1 + 0.07 * colours))
    if len(titles) == 1:
        sideways = needed > 6
        size = (5.2 + label, 1.2 + height) if sideways else (max(5.4, needed + 1), 4.2)
        return [style.axes(None, size)], sideways
    sideways = needed > 3.5
    size = (2.8 + label / min(len(titles), 3), height) if sideways else (max(2.6, needed), 2.6)
    return beside_data.new_panels(titles, size, most_across=4), sideways


def _dodged(place: Positions, panel: Positions, colour: Positions) -> tuple[Floats, Floats]:
    """Where each estimate stands among those at its place, and the width that it has."""
    together = pd.Series(colour).groupby([panel, place])
    count, rank = together.transform("size").to_numpy(), together.rank(method="first").to_numpy()
    room = _SPREAD / count
    return place + room * (rank - (count + 1) / 2 + 0.15 * (count > 1)), room


def _heading(names: list[Any]) -> str:
    return style.plain(", ".join(str(name) for name in names if name is not None))
