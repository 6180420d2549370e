"""Charts of the analyses of a network: a tornado for sensitivity, and bars for scenarios."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from priorwise.core import options
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.analyses.scenarios import Scenarios
from priorwise.networks.analyses.sensitivity import Sensitivity
from priorwise.networks.nodes.wording import node_labels, state_labels
from priorwise.plots import dispatch, style
from priorwise.plots.lettering import Ruler, percent, wrapped

MAX_ROWS = 200
MAX_STATES = 21
_FONT_SIZE = 9.0
_PLOT_WIDTH = 5.6
_HATCHES = ("", "///", "...")
_FILLS = (*style.PALETTE[:-1], "#F0E442")


@dispatch.draw.register
def tornado(result: Sensitivity, *, most: int = 15, ax: Axes | None = None) -> Axes:
    """How far one finding could move the belief, for the `most` nodes that could move it furthest.

    Each end of a bar is labelled with the finding that takes the belief there.
    """
    most = options.whole(most, "most", least=1)
    _check_rows(result, min(most, len(result)))
    net = result.network
    swing = (result["highest"] - result["lowest"]).to_numpy()
    rows = result.iloc[np.argsort(-swing, kind="stable")[:most]]
    titles = node_labels(net.tables.values())
    labels = _ticks(titles.get(name, name) for name in rows.index)
    ax, size = _axes(ax, labels)
    baseline = float(result.baseline.to_numpy()[_position(result, result.target, result.state)])
    heights, ends, widest = np.arange(len(rows)), [], []
    for end, side, colour in (("lowest", -1, style.ORANGE), ("highest", 1, style.BLUE)):
        values = rows[end].to_numpy(dtype=float)
        ax.barh(heights, values - baseline, 0.62, left=baseline, color=colour)
        if_unmoved = "no effect" if end == "highest" else ""
        texts = [
            if_unmoved if pd.isna(at) else wrapped(_state(result, name, at), 18, 1)[0]
            for name, at in zip(rows.index, rows[f"{end}_at"], strict=True)
        ]
        for text, value, height in zip(texts, values, heights, strict=True):
            ax.annotate(
                style.plain(text),
                (value, float(height)),
                (3 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                size=size * 0.9,
                color="0.25",
            )
        ends.append(values)
        widest.append(Ruler(size * 0.9).widest(texts) + 8)

    _probability_axis(ax, ends[0].min(), ends[1].max(), np.array(widest) / _width(ax))
    ax.axvline(baseline, color="black", linewidth=1)
    _label_axis(ax, result, result.state, size)
    ax.set_ylabel("Finding at", size=size + 1)
    some = f"; top {len(rows)} of {len(result)} nodes" if len(rows) < len(result) else ""
    heading = f"Effect of one finding\n(now {percent(baseline)}{some})"
    ax.set_title(heading, size=size + 1)
    return ax


@dispatch.draw.register
def scenario_bars(result: Scenarios, *, state: Any = None, ax: Axes | None = None) -> Axes:
    """Each scenario's beliefs as a stacked bar or, for one `state`, with its change."""
    _check_rows(result, len(result))
    net, target = result.network, result.target
    chances = result["probability"].to_numpy(dtype=float)
    if state is None and chances.shape[1] > MAX_STATES:
        raise InputError(
            f"{target} has {chances.shape[1]} states, and a stacked bar can tell {MAX_STATES} "
            "apart. Choose one with state=."
        )
    chosen = None if state is None else net.labels.nodes[target].state(state)
    legend_entries = chances.shape[1] if state is None else 0
    ax, size = _axes(ax, _ticks(result.index), row=0.45, legend=legend_entries)
    if chosen is None:
        _stack(ax, result, chances, size)
    else:
        baseline, values = result.baseline.to_numpy()[chosen], chances[:, chosen]
        changes = [f" ({100 * c:+.1f} points)" if abs(c) > 1e-12 else "" for c in values - baseline]
        texts = [percent(value) + change for value, change in zip(values, changes, strict=True)]
        bars = ax.barh(np.arange(len(values)), values, 0.62, color=style.BLUE)
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
        ax.bar_label(bars, texts, padding=4, size=size, bbox=backing)
        ax.axvline(baseline, color="black", linewidth=1, linestyle="--")
        margin = (Ruler(size).widest(texts) + 8) / _width(ax)
        _probability_axis(ax, 0, max(values.max(), baseline), np.array([0, margin]))
        _label_axis(ax, result, net.tables[target].states[chosen], size)
    ax.set_ylabel("Scenario", size=size + 1)
    return ax


def _stack(ax: Axes, result: Scenarios, chances: Floats, size: float) -> None:
    table, heights = result.network.tables[result.target], np.arange(len(chances))
    starts, ruler, keys = chances.cumsum(axis=1) - chances, Ruler(size), []
    width = _width(ax)
    for state, label in enumerate(state_labels(table)):
        pattern, fill = divmod(state, len(_FILLS))
        look: dict[str, Any] = {"fc": _FILLS[fill], "hatch": _HATCHES[pattern], "ec": "white"}
        bars = ax.barh(heights, chances[:, state], 0.7, left=starts[:, state], **look)
        texts = [
            percent(p) if ruler.widest([percent(p)]) + 4 < p * width else ""
            for p in chances[:, state]
        ]
        ink = "white" if _FILLS[fill] == style.BLUE else "black"
        backing = {"facecolor": _FILLS[fill], "linewidth": 0, "pad": 1}
        ax.bar_label(bars, texts, label_type="center", size=size, color=ink, bbox=backing)
        keys.append(Patch(label=style.plain("\n".join(wrapped(label, 22, 2))), **look))
    ax.set_xlim(0, 1)
    style.in_percent(ax.xaxis)
    _label_axis(ax, result, None, size)
    # The key reads in the order of the segments, so that colour is not the only guide.
    widest = ruler.widest(line for key in keys for line in str(key.get_label()).split("\n"))
    columns = int(np.clip(width // (widest + 3.5 * size), 1, len(keys)))
    ax.legend(
        handles=[key for column in range(columns) for key in keys[column::columns]],
        ncols=columns,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderaxespad=0,
        columnspacing=1.2,
        handlelength=1.4,
        frameon=False,
        fontsize=size,
    )


def _check_rows(result: Analysis, count: int) -> None:
    if not hasattr(result, "network"):
        raise InputError(
            "This table has lost its network. Plot the result, or rows chosen from it."
        )
    if not 0 < count <= MAX_ROWS:
        raise InputError(f"There are {count:,} rows to draw. A chart holds from 1 to {MAX_ROWS}.")


def _ticks(labels: Iterable[object]) -> list[list[str]]:
    return [wrapped(label, 32, 2) for label in labels]


def _axes(
    ax: Axes | None, labels: list[list[str]], *, row: float = 0.32, legend: int = 0
) -> tuple[Axes, float]:
    """Axes with a labelled row for each label, and the size of type that fits them."""
    margin = Ruler(_FONT_SIZE).widest(line for label in labels for line in label) / 72
    height = 1.4 + row * len(labels) + 0.12 * legend
    size = _FONT_SIZE
    if ax is not None:
        depth = ax.bbox.height / ax.figure.dpi * 72 / len(labels) / max(map(len, labels))
        size = min(_FONT_SIZE, max(depth / 1.2, 4.0))
    ax = style.axes(ax, (_PLOT_WIDTH + 0.8 + margin, height))
    ax.set_yticks(range(len(labels)), [style.plain("\n".join(label)) for label in labels])
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(labelsize=size)
    return ax, size


def _width(ax: Axes) -> float:
    """The axes' width in points, once a later layout has made room for the rows' labels."""
    labels = max(label.get_window_extent().width for label in ax.get_yticklabels())
    return max(ax.bbox.width - 0.7 * labels, 0.3 * ax.bbox.width) / ax.figure.dpi * 72


def _probability_axis(ax: Axes, low: float, high: float, margins: Floats) -> None:
    """Show `low` to `high`, with these shares of the width left free for labels at each side."""
    if high - low < 1e-12:
        low, high = 0.0, 1.0
    before, after = margins * (high - low) / max(1 - margins.sum(), 0.3)
    left, right = low - before, high + after
    ax.set_xlim(left, right)
    ax.locator_params(axis="x", nbins=max(int(_width(ax) // 50), 3), steps=[1, 2, 2.5, 5, 10])
    ax.set_xticks([x for x in ax.get_xticks().round(14) if max(left, 0) <= x <= min(right, 1)])
    style.in_percent(ax.xaxis)


def _position(result: Analysis, name: str, state: Any) -> int:
    return result.network.tables[name].states.index(state)


def _state(result: Analysis, name: str, state: Any) -> str:
    return state_labels(result.network.tables[name])[_position(result, name, state)]


def _label_axis(ax: Axes, result: Analysis, state: Any, size: float) -> None:
    target = node_labels(result.network.tables.values())[result.target]
    event = "of each state of " + target
    if state is not None:
        event = f"that {target} is {_state(result, result.target, state)}"
    lines = wrapped(f"Probability {event}", max(int(_width(ax) / (0.6 * size)), 20), 4)
    ax.set_xlabel(style.plain("\n".join(lines)), size=size + 1)
