"""Plots of `ppc` and `cross_check`."""

import textwrap
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from priorwise.conjugate.exact import Exact
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.core.options import fraction, one_of
from priorwise.mcmc.checks.cross_check import CrossCheck
from priorwise.mcmc.ppc import PredictiveCheck
from priorwise.plots import dispatch, panels, style
from priorwise.plots import exact as densities
from priorwise.plots.intervals import interval_name, intervals, row_labels
from priorwise.results.draws import Draws
from priorwise.results.estimate import Estimate

MAX_ROWS = 40
_BINS = 40


@dispatch.draw.register
def _predictive(
    check: PredictiveCheck, *, ax: Axes | None = None, statistic: str | None = None
) -> Axes | Figure:
    """Each statistic of the data among its repeats.

    One Axes holds one `statistic`: by default the first that failed, or else the first.
    """
    if check.table.empty:
        raise InputError(f"There is nothing to draw. {check.messages[0]}")
    table = check.table.assign(column=np.arange(len(check.table)))
    names = list(check.scales)
    if statistic is not None:
        names = [one_of(statistic, "statistic", names)]
    elif ax is not None:
        names = [min(names, key=lambda name: table.loc[name, "passed"].all())]
    parts = [table.loc[name] for name in names]
    longest = max(len(_short(label)) for rows in parts for label in rows.index)
    heights = [2.6 if len(rows) == 1 else _height(len(rows)) for rows in parts]
    axes = panels.stack(ax, heights, max(6.4, 4.6 + 0.07 * longest))
    for panel, name, rows in zip(axes, names, parts, strict=True):
        verdict = "reproduced" if rows["passed"].all() else "NOT reproduced"
        title = f"{style.plain(name[0].upper() + name[1:])}: {verdict}"
        if len(rows) == 1:
            repeats = check.replicated[:, rows["column"].iloc[0]]
            _among_repeats(panel, repeats, rows.iloc[0], whole=check.scales[name] == "count")
        else:
            if len(rows) > MAX_ROWS:
                title += f"\n(the {MAX_ROWS} most extreme of {len(rows):,})"
            _beside_repeats(panel, rows.iloc[np.sort(rows["p"].to_numpy().argsort()[:MAX_ROWS])])
        panel.set_title(title, size="medium")
        panel.set_xlabel(style.plain(name))
        if check.scales[name] == "proportion":
            style.in_percent(panel.xaxis)
        elif check.scales[name] == "count":
            panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return panels.finished(axes, own=ax is None, columns=3)


@dispatch.draw.register
def _cross_check(
    check: CrossCheck, *, ax: Axes | None = None, level: float = 0.95, quantity: str | None = None
) -> Axes | Figure:
    """The draws over the exact density, or beside the independent answer.

    One Axes holds one `quantity`: by default the first.
    """
    level = fraction(level, "level")
    if not check.compared:
        raise InputError(" ".join(["There is nothing to draw.", *check.messages]))
    pairs = {pair[0].name: pair for pair in check.compared}
    names = list(pairs) if quantity is None else [one_of(quantity, "quantity", pairs)]
    chosen = [pairs[name] for name in (names if ax is None else names[:1])]
    sampled, other = chosen[0]
    if isinstance(other, Exact) and len(other) == 1:
        axes = panels.stack(ax, [3.9], 6.4)
        over_density(axes[0], sampled, other, level)
    else:
        longest = max(len(label) for pair in chosen for label in row_labels(pair[0]))
        heights = [0.3 + _height(len(pair[0])) for pair in chosen]
        axes = panels.stack(ax, heights, max(6.4, 4.6 + 0.07 * longest))
        for panel, pair in zip(axes, chosen, strict=True):
            _side_by_side(panel, *pair, level)
    verdict = f"{check.name}: {'passed' if check.passed else 'FAILED'}"
    axes[0].set_title("\n".join(filter(None, [verdict, axes[0].get_title()])), size="medium")
    return panels.finished(axes, own=ax is None)


def over_density(ax: Axes, sampled: Draws, exact: Exact, level: float) -> None:
    """A histogram of one lot's draws, under the density that they should follow."""
    draws = sampled.draws[np.isfinite(sampled.draws)]
    a, b = exact.shapes
    limits = exact.summary(level)[["lower", "upper"]].to_numpy()[0]
    # The window takes in every draw, so that a chain which strayed is seen.
    bulk = np.append(limits, draws)
    window = densities.density_window(a, b, bulk)
    edges = np.unique(np.linspace(bulk.min(), bulk.max(), _BINS + 1))
    label = f"{draws.size:,} draws by NUTS"
    ax.hist(draws, edges.tolist(), density=True, color="0.78", label=label)
    name = f"exact posterior {exact.posterior}"
    densities.density_curve(ax, a[0], b[0], window, name, color=style.BLUE, linewidth=2)
    label = f"exact {interval_name(level, 'eti')}"
    ax.plot(limits, [0, 0], color=style.ORANGE, linewidth=4, clip_on=False, zorder=4, label=label)
    densities.label_density_axes(ax, exact.name, window)


def _among_repeats(ax: Axes, repeats: Floats, row: pd.Series, whole: bool) -> None:
    edges = np.histogram_bin_edges(repeats, _BINS)
    if whole:
        step = np.ceil((np.ptp(repeats) + 1) / _BINS)
        edges = np.arange(repeats.min() - 0.5, repeats.max() + step, step)
    weights = np.full(len(repeats), 1 / len(repeats))
    ax.hist(repeats, edges.tolist(), weights=weights, color="0.78", label="repeats")
    colour, label = _verdict(row["passed"])
    ax.axvline(row["observed"], color=colour, linewidth=2, label=label)
    ax.set_ylabel("share of repeats")
    style.in_percent(ax.yaxis)


def _beside_repeats(ax: Axes, rows: pd.DataFrame) -> None:
    heights = np.arange(len(rows))
    ax.hlines(heights, rows["lower"], rows["upper"], "0.78", lw=6, label="middle 95% of repeats")
    for passed, marker in ((True, "o"), (False, "X")):
        chosen = rows["passed"].to_numpy() == passed
        if chosen.any():
            colour, label = _verdict(passed)
            values = rows["observed"].to_numpy()[chosen]
            ax.plot(values, heights[chosen], marker, color=colour, label=label)
    ax.set_yticks(heights, [_short(label) for label in rows.index], size=9)
    ax.set_ylim(len(rows) - 0.4, -0.6)


def _side_by_side(ax: Axes, sampled: Draws, other: Estimate, level: float) -> None:
    shown = np.arange(min(len(sampled), MAX_ROWS))
    intervals(replace(sampled.subset(shown), notes={}), ax=ax, level=level)
    ax.plot([], [], "o-", color=style.BLUE, label="NUTS")
    summary = other.subset(shown).summary(level)[["lower", "median", "upper"]]
    lower, median, upper = summary.where(np.isfinite(summary)).to_numpy().T
    ax.hlines(shown + 0.25, lower, upper, color=style.ORANGE)
    label = "independent answer" if isinstance(other, Draws) else "exact answer"
    ax.plot(median, shown + 0.25, "s", color=style.ORANGE, ms=4, label=label)
    # Draws that are far off must not push the independent answer out of view.
    ends = np.concatenate([ax.get_xlim(), lower, upper])
    ax.set(xlim=(np.nanmin(ends), np.nanmax(ends)))
    if len(shown) < len(sampled):
        ax.set_title(f"{ax.get_title()}, first {len(shown)} of {len(sampled):,}", size="medium")


def _verdict(passed: bool) -> tuple[str, str]:
    return (style.BLUE, "observed") if passed else (style.VERMILION, "observed, not reproduced")


def _height(rows: int) -> float:
    return 1.3 + 0.22 * min(rows, MAX_ROWS)


def _short(label: object) -> str:
    return style.plain(textwrap.fill(str(label), 60, max_lines=1, placeholder="…"))
