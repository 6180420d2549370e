"""A grid of axes, and the legend that they share."""

import math
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.plots import style


def grid(count: int, columns: int, size: tuple[float, float], **shared: Any) -> list[Axes]:
    """`count` panels in a new figure, row by row. Each has about `size` inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    inches = (0.6 + columns * size[0], 1.0 + rows * size[1])
    _, cells = plt.subplots(
        rows, columns, figsize=inches, layout="constrained", squeeze=False, **shared
    )
    panels = list(cells.flat)
    for spare in panels[count:]:
        spare.remove()
    for ax in panels[count - columns : count]:
        ax.tick_params(labelbottom=True)
    for ax in panels[:count]:
        ax.spines[["top", "right"]].set_visible(False)
    return panels[:count]


def stack(ax: Axes | None, heights: list[float], width: float) -> list[Axes]:
    """The user's axes, or new panels one above another, with these heights in inches."""
    if ax is not None or len(heights) == 1:
        return [style.axes(ax, (width, heights[0] + 0.5))]
    _, panels = plt.subplots(
        len(heights),
        figsize=(width, sum(heights) + 0.5),
        height_ratios=[height - 0.8 for height in heights],
        layout="constrained",
    )
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return list(panels)


def finished(
    panels: list[Axes], *, own: bool, columns: int = 2, title: str = "", beside: bool = False
) -> Axes | Figure:
    """Add one legend, and give the Axes, or the Figure if there are several.

    Below or `beside` the panels it hides nothing, but only our `own` figure has room there.
    """
    entries = {
        label: handle
        for ax in panels
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    look: dict[str, Any] = {"frameon": False, "fontsize": "small", "title": title or None}
    figure: Any = panels[0].figure
    if entries and own and beside:
        figure.set_figwidth(figure.get_figwidth() + 0.5 + 0.07 * max(map(len, [title, *entries])))
        figure.legend(entries.values(), entries, loc="outside right center", **look)
    elif entries and own:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, **look)
    elif entries:
        panels[0].legend(entries.values(), entries, **look)
    return panels[0] if len(panels) == 1 else figure
