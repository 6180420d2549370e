"""Each treatment's curve and band, over its dishes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.models.protocol import Picture
from priorwise.plots import style
from priorwise.plots.fits import beside_data
from priorwise.plots.fits.beside_data import levels_of, only, positions_among
from priorwise.plots.intervals import as_text, interval_name
from priorwise.plots.scores import steps

# Running totals overlap more than points do, so fewer treatments share one panel.
_MAX_STEPPED = 4


def draw(picture: Picture, ax: Axes | None, level: float) -> Axes | Figure:
    """A series of numbers, or a few treatments, share a panel. The others have one each."""
    estimate, observed, own = picture.estimate, picture.observed, ax is None
    names = [name for name in estimate.labels.names if name != picture.axis]
    curve, treatments = levels_of(estimate.labels, names)
    of_dish = positions_among(treatments, only(observed.index, names))
    coloured, is_series = _coloured(picture, treatments, names, own)
    parts = only(treatments, coloured)
    keys = parts.unique().sort_values() if is_series else parts.unique()
    colour = positions_among(keys, parts)
    inks: Sequence[str] = style.ordered_colours(len(keys)) if is_series else style.PALETTE
    panel, titles = levels_of(treatments, [name for name in names if name not in coloured])
    if len(titles) == 1:
        axes = [style.axes(ax, (6.4, 4.4 if is_series else 4.4 + 0.1 * len(keys)))]
    elif coloured:
        axes = beside_data.new_panels(titles, (2.9, 2.3), most_across=4)
    else:
        axes = beside_data.new_panels(titles, (2.0, 1.6))

    summary, noted = estimate.summary(level), set(curve[list(estimate.notes)].tolist())
    for number in np.argsort(colour, kind="stable").tolist():
        own_panel, turn = axes[panel[number]], colour[number]
        key = None
        if coloured:
            key = as_text(keys)[turn] if is_series else beside_data.worded(keys, turn, 40)
        rows, ink, turn = summary[curve == number], inks[turn], 0 if is_series else turn
        _band(own_panel, rows, picture.axis, ink, turn, key, starred=number in noted)
        _data(own_panel, observed[of_dish == number], picture.axis, ink, turn)
    for each in axes:
        if estimate.scale == "proportion":
            beside_data.percentages(each.yaxis)
        if picture.is_logged:
            _log_axis(each, _along(observed, picture.axis))

    along = style.plain(picture.axis) + (f" ({style.plain(picture.unit)})" if picture.unit else "")
    title = (
        f"Median and {interval_name(level, 'eti')}, with each {picture.words.replicate}'s counts"
    )
    if summary["median"].isna().any():
        title += "\nA band with no line: the data give only bounds"
    if estimate.notes:
        title += f"\n{beside_data.CAUTION}"
    heading = style.plain(coloured[0]) if is_series else ""
    return beside_data.labelled(axes, title, along, beside_data.name(picture), own=own, key=heading)


def _coloured(
    picture: Picture, treatments: pd.Index, names: list[Any], own: bool
) -> tuple[list[Any], bool]:
    """The labels that colours tell apart, and whether that is one series of numbers."""
    levels = {name: only(treatments, [name]) for name in names if name not in picture.groups}
    series = [name for name, values in levels.items() if style.is_a_series(values)]
    if series and (own or len(names) == 1):
        return [max(series, key=lambda name: levels[name].nunique())], True
    most = _MAX_STEPPED if own and "dish" in picture.observed else len(style.PALETTE)
    if len(treatments) <= most:
        return names, False
    if not own:
        raise InputError(
            f"There are {len(treatments):,} curves, and one Axes holds at most {most}. "
            "Name fewer columns in by=, or leave out ax=."
        )
    return [name for name, values in levels.items() if values.nunique() <= most][-1:], False


def _band(
    ax: Axes, summary: pd.DataFrame, axis: Any, ink: str, turn: int, key: Any, *, starred: bool
) -> None:
    summary = summary.iloc[np.argsort(_along(summary, axis))]
    x = _along(summary, axis)
    lower, median, upper = summary[["lower", "median", "upper"]].to_numpy().T
    ax.fill_between(x, lower, upper, color=ink, alpha=0.2, linewidth=0)
    line = style.LINES[turn % len(style.LINES)]
    ax.plot(x, median, color=ink, linestyle=line, linewidth=1.8, label=key, zorder=3)
    if starred:
        ax.text(x[-1], np.nan_to_num(upper[-1], posinf=0), " *", color=ink, va="center")


def _data(ax: Axes, observed: pd.DataFrame, axis: Any, ink: str, turn: int) -> None:
    x, shares = _along(observed, axis), observed["share"].to_numpy()
    if "dish" in observed:
        steps(ax, observed["dish"].to_numpy(), x, shares, ink)
    else:
        ax.plot(x, shares, style.MARKERS[turn % len(style.MARKERS)], color=ink, ms=4, mfc="none")


def _log_axis(ax: Axes, doses: Floats) -> None:
    """A control of 0 stands at the left, where the axis is straight up to the first dose."""
    lowest = doses[doses > 0].min()
    if doses.min() > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=lowest, linscale=0.6)
        ax.set_xlim(-0.2 * lowest, 1.3 * doses.max())
    tested = np.unique(doses)
    if len(tested) <= 9:
        ax.set_xticks(tested)
        ax.set_xticks([], minor=True)
    ax.xaxis.set_major_formatter("{x:g}")


def _along(table: pd.DataFrame, axis: Any) -> Floats:
    return only(table.index, [axis]).to_numpy(dtype=float)
