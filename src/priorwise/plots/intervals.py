"""The plot that suits any Estimate: a labelled interval for each quantity."""

import textwrap
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.plots import dispatch, style
from priorwise.results.estimate import Estimate

Interval = Literal["eti", "hdi"]

MAX_ROWS = 500
_SMALLEST_FONT = 4.0
_LONGEST_LABEL = 60


@dispatch.draw.register
def intervals(
    estimate: Estimate,
    *,
    ax: Axes | None = None,
    level: float = 0.95,
    interval: Interval = "eti",
    sort: bool = False,
) -> Axes:
    """Medians and intervals, from the top down. An arrow stands for an end that is unbounded."""
    rows = len(estimate)
    if rows > MAX_ROWS:
        raise InputError(
            f"There are {rows:,} rows, and a plot can label at most {MAX_ROWS}. "
            "Use select() to keep some, or draw a histogram of summary()['median']."
        )
    summary = estimate.summary(level, interval=interval).reset_index(drop=True)
    summary["label"] = row_labels(estimate)
    if sort:
        bounds = summary[["lower", "upper"]].replace([-np.inf, np.inf], np.nan)
        # With no median, a row goes between its bounds, or at the only one that it has.
        summary["place"] = summary["median"].fillna(bounds.mean(axis=1))
        summary = summary.sort_values(["place", "upper", "lower"], ascending=False)
    median, lower, upper = summary[["median", "lower", "upper"]].to_numpy(dtype=float).T

    usual_size = 9.0 if rows <= 60 else 7.0
    size = usual_size if ax is None else _font_size(ax, rows)
    width = 5.0 + max(summary["label"].str.len().max(), 14) * size / 100
    ax = style.axes(ax, (width, 1.5 + rows * size / (34 if rows <= 12 else 50)))
    left, right = _horizontal_axis(ax, estimate, np.array([median, lower, upper]))
    heights = np.arange(rows)
    known = np.isfinite(lower) | np.isfinite(upper)
    starts = np.where(np.isfinite(lower), lower, left)
    stops = np.where(np.isfinite(upper), upper, right)
    ax.hlines(heights[known], starts[known], stops[known], color=style.BLUE, linewidth=size / 5)
    for marker, at, chosen in (
        ("<", starts, known & ~np.isfinite(lower)),
        (">", stops, known & ~np.isfinite(upper)),
        ("o", median, np.isfinite(median)),
    ):
        # An empty, unclipped line counts as lying at the figure's corner, and spoils the layout.
        look = {"color": style.BLUE, "ms": size * 0.6, "clip_on": False, "in_layout": chosen.any()}
        ax.plot(at[chosen], heights[chosen], marker, **look)
    for height in heights[~known]:
        is_infinite = np.isinf(lower[height]) and lower[height] == upper[height]
        ax.text(
            0.5,
            height,
            "infinite" if is_infinite else "not determined",
            transform=ax.get_yaxis_transform(),
            color=style.GREY,
            size=size,
            ha="center",
            va="center",
        )

    ax.set(xlim=(left, right), ylim=(rows - 0.4, -0.6))
    ax.set_yticks(heights, summary["label"], size=size)
    ax.set_ylabel(style.plain(", ".join(str(n) for n in estimate.labels.names if n is not None)))
    ax.tick_params(axis="x", labeltop=rows > 60)
    ax.grid(axis="both" if rows > 12 else "x", color="0.92")
    ax.set_axisbelow(True)
    caution = "\n* has a caution: print the estimate to read it" if estimate.notes else ""
    name = interval_name(level, interval, estimate.interval_kind)
    ax.set_title(f"Median and {name}{caution}", size="medium")
    return ax


def interval_name(level: float, interval: Interval, kind: str = "credible") -> str:
    """Such as "95% credible interval"."""
    if interval == "hdi":
        kind = f"highest-density {kind}".removesuffix(" credible")
    return f"{100 * level:.10g}% {kind} interval"


def row_labels(estimate: Estimate) -> list[str]:
    """Each row's label as text, starred if the row has a caution."""
    labels = enumerate(as_text(estimate.shown_labels))
    return [text + (" *" if position in estimate.notes else "") for position, text in labels]


def as_text(labels: pd.Index) -> list[str]:
    """Each label on one line. A very long one loses its middle."""
    several, texts = isinstance(labels, pd.MultiIndex), []
    for label in labels:
        text = " ".join((", ".join(map(str, label)) if several else str(label)).split())
        if len(text) > _LONGEST_LABEL:
            text = f"{text[: _LONGEST_LABEL // 2]}…{text[-_LONGEST_LABEL // 2 :]}"
        texts.append(style.plain(text))
    return texts


def _font_size(ax: Axes, rows: int) -> float:
    """The largest type, in points, with which the rows fit on the user's axes."""
    points = ax.get_window_extent().height / ax.figure.dpi * 72
    if points / rows < _SMALLEST_FONT:
        raise InputError(
            f"{rows} labels would overlap on axes {points / 72:.1f} inches high. Make them about "
            f"{rows / 8:.0f} inches high, or leave out ax= for a figure that fits."
        )
    return min(9.0, points / rows)


def _horizontal_axis(ax: Axes, estimate: Estimate, values: Floats) -> tuple[float, float]:
    """Label and scale the axis, mark the value that means no effect, and give the limits."""
    unit = "\n(percentage points)" if estimate.scale == "points" else ""
    ax.set_xlabel(style.plain(textwrap.fill(estimate.name, 60) + unit))
    shown = values[np.isfinite(values)]
    if estimate.no_effect is not None:
        ax.axvline(estimate.no_effect, color=style.GREY, linewidth=1, linestyle="--")
        shown = np.append(shown, estimate.no_effect)
    low, high = (shown.min(), shown.max()) if shown.size else (0.0, 1.0)
    # An open end needs room for its arrow.
    margin = 0.05 if np.isfinite(values).all() else 0.15
    if estimate.scale == "number" and low > 0 and high / 100 > low:
        ax.set_xscale("log")
        room = np.exp(margin * (np.log(high) - np.log(low)))
        return max(low / room, min(low, 1e-300)), min(high, 1e300 / room) * room

    ax.xaxis.set_major_locator(
        MaxNLocator(6, steps=[1, 2, 5, 10], integer=estimate.scale == "count")
    )
    if estimate.scale == "proportion":
        style.in_percent(ax.xaxis)
    elif estimate.scale == "points":
        ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{round(100 * x, 12) + 0:.10g}"))
    room = margin * ((high - low) or abs(high) or 1.0)
    left, right = low - room, high + room
    return (max(left, 0), min(right, 1)) if estimate.scale == "proportion" else (left, right)
