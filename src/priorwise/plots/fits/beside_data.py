"""A model's Picture: estimates beside the dishes, on one scale."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core.arrays import Floats, Positions
from priorwise.core.errors import InputError
from priorwise.models.protocol import Picture
from priorwise.plots import panels, style
from priorwise.plots.intervals import interval_name, row_labels
from priorwise.plots.scores import steps
from priorwise.results import labels as labelling

MAX_POINTS = 200
MAX_PANELS = 80
# Running totals overlap more than points do, so fewer treatments share one panel.
_MAX_STEPPED = 4
_CAUTION = "* has a caution: see the table of estimates"


def points(picture: Picture, ax: Axes | None, level: float) -> Axes | Figure:
    """A median and interval for each treatment, with its dishes alongside."""
    estimate, observed = picture.estimate, picture.observed
    count, own = len(estimate), ax is None
    if count > MAX_POINTS:
        raise InputError(
            f"There are {count:,} estimates, and this plot holds at most {MAX_POINTS}. "
            "Name fewer columns in by=, or plot fit.estimate().select(...)."
        )
    column = _positions(estimate.labels, observed.index)
    summary = estimate.summary(level)
    labels = row_labels(estimate)
    longest = max(map(len, labels))
    width = max(6.4, 1 + 0.16 * count) if ax is None else ax.bbox.width / ax.figure.dpi + 1
    upright = 0.075 * longest * count > width - 1.5
    ax = style.axes(ax, (width, 4.4 + 0.07 * longest * upright))

    # Side by side, dishes with equal shares do not hide each other.
    turn = pd.Series(column).groupby(column).cumcount().to_numpy()
    across = column - 0.1 - 0.25 * (turn + 0.5) / np.bincount(column, minlength=1)[column]
    size = 5 if count <= 30 else 3
    shares = observed["share"].to_numpy()
    ax.plot(across, shares, "o", color=style.GREY, mfc="none", ms=size, label="observed")
    at = np.arange(count)
    ax.vlines(at, summary["lower"], summary["upper"], color=style.BLUE, linewidth=size / 2.5)
    label = f"median and {interval_name(level, 'eti')}"
    ax.plot(at, summary["median"].to_numpy(), "o", color=style.BLUE, ms=size + 1, label=label)
    ax.set_xticks(at, labels, rotation=90 * upright, size=min(9, 55 * (width - 1) / count))
    ax.set(xlim=(-0.7, count - 0.4), xlabel=_heading(estimate.labels.names), ylabel=_name(picture))
    _percentages(ax)
    if estimate.notes:
        ax.set_title(_CAUTION, size="small", loc="right", color=style.GREY)
    return panels.finished([ax], own=own)


def curves(picture: Picture, ax: Axes | None, level: float) -> Axes | Figure:
    """A curve and band for each treatment, together if there are few and else in panels."""
    estimate, observed, own = picture.estimate, picture.observed, ax is None
    names = [name for name in estimate.labels.names if name != picture.axis]
    members = labelling.groups(estimate.labels, names)
    stepped = "dish" in observed
    most = MAX_PANELS if own else len(style.PALETTE)
    if len(members) > most:
        raise InputError(
            f"There are {len(members):,} curves, and {'a figure' if own else 'one Axes'} holds at "
            f"most {most}. Name fewer columns in by={'' if own else ', or leave out ax='}."
        )
    treatments = _only(estimate.labels, names)[[rows[0] for rows in members]]
    series = _positions(treatments, _only(observed.index, names))
    summary = estimate.summary(level)
    together = not own or len(members) <= (_MAX_STEPPED if stepped else len(style.PALETTE))
    if together:
        axes = [style.axes(ax, (6.4, 4.4 + 0.1 * len(members)))]
    else:
        axes = panels.grid(len(members), _columns(treatments), (2.0, 1.6), sharex=True, sharey=True)

    for number, rows in enumerate(members):
        panel, turn = (axes[0], number) if together else (axes[number], 0)
        star = " *" if estimate.notes.keys() & set(rows.tolist()) else ""
        words = labelling.describe(treatments, number) if names else "fitted"
        label = style.plain(textwrap.fill(words, 40 if together else 28, max_lines=3)) + star
        if not together:
            panel.set_title(label, size="small")
        _band(panel, summary.iloc[rows], picture.axis, turn, label if together else "fitted")
        (_steps if stepped else _dishes)(panel, observed[series == number], picture.axis, turn)
    if estimate.scale == "proportion":
        for panel in axes:
            _percentages(panel)

    along = style.plain(picture.axis) + (f" ({style.plain(picture.unit)})" if picture.unit else "")
    title = f"Median and {interval_name(level, 'eti')}, with each dish's counts"
    if summary["median"].isna().any():
        title += "\nA band with no line: the data give only bounds"
    if estimate.notes:
        title += f"\n{_CAUTION}"
    if together:
        axes[0].set(xlabel=along, ylabel=_name(picture))
        axes[0].set_title(title, size="medium")
        return panels.finished(axes, own=own)
    figure: Any = axes[0].figure
    figure.suptitle(title, size="medium")
    figure.supxlabel(along, size="medium")
    figure.supylabel(_name(picture), size="medium")
    return figure


def _band(ax: Axes, summary: pd.DataFrame, axis: Any, turn: int, label: str) -> None:
    summary = summary.iloc[np.argsort(_along(summary, axis))]
    x, colour = _along(summary, axis), style.PALETTE[turn]
    lower, median, upper = summary[["lower", "median", "upper"]].to_numpy().T
    ax.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
    line = style.LINES[turn % len(style.LINES)]
    ax.plot(x, median, color=colour, linestyle=line, linewidth=1.8, label=label, zorder=3)


def _dishes(ax: Axes, observed: pd.DataFrame, axis: Any, turn: int) -> None:
    x, marker = _along(observed, axis), style.MARKERS[turn % len(style.MARKERS)]
    ax.plot(x, observed["share"].to_numpy(), marker, color=style.PALETTE[turn], ms=4, mfc="none")


def _steps(ax: Axes, observed: pd.DataFrame, axis: Any, turn: int) -> None:
    dish, share = observed["dish"].to_numpy(), observed["share"].to_numpy()
    steps(ax, dish, _along(observed, axis), share, turn)


def _along(table: pd.DataFrame, axis: Any) -> Floats:
    return _only(table.index, [axis]).to_numpy(dtype=float)


def _only(labels: pd.Index, names: list[Any]) -> pd.Index:
    if not names:
        return pd.Index(["all"] * len(labels))
    return labelling.as_index(labels.to_frame(index=False)[names], "all")


def _positions(labels: pd.Index, wanted: pd.Index) -> Positions:
    """Where each of `wanted` is among `labels`."""
    if labels.equals(wanted):
        return np.arange(len(labels))
    if labels.has_duplicates:
        raise InputError("Some lots share a label, so their counts cannot be placed. Rename them.")
    return labels.get_indexer(wanted)


def _columns(treatments: pd.Index) -> int:
    """A full factorial gets one column for each level of its last factor."""
    last = treatments.get_level_values(-1).nunique()
    if 3 <= last <= 7 and len(treatments) % last == 0:
        return last
    return int(np.clip(np.ceil(np.sqrt(len(treatments))), 3, 7))


def _heading(names: Sequence[Any]) -> str:
    return style.plain(", ".join(str(name) for name in names if name is not None))


def _name(picture: Picture) -> str:
    return style.plain(textwrap.fill(picture.estimate.name, 40))


def _percentages(ax: Axes) -> None:
    ax.set_ylim(-0.03, 1.03)
    style.in_percent(ax.yaxis)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
