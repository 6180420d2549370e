"""A score sheet before any fit: each dish's running total."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core import columns
from priorwise.core.arrays import Floats, distinct_rows
from priorwise.core.errors import InputError
from priorwise.core.options import as_list
from priorwise.plots import dispatch, panels, style
from priorwise.scores.scores import Scores


@dispatch.draw.register
def _scores(
    scores: Scores, *, ax: Axes | None = None, by: str | Iterable[str] | None = None
) -> Axes | Figure:
    """A line for each dish, in a colour for each combination of the columns in `by`."""
    named = {name: columns.factor(columns.column(scores.dishes, name)) for name in as_list(by)}
    treatments, of_dish = distinct_rows(pd.DataFrame(named, index=scores.dishes.index))
    colours: Sequence[str] = style.PALETTE
    if len(named) == 1 and style.is_a_series(treatments.iloc[:, 0]):
        colours = style.ordered_colours(len(treatments))
    if len(treatments) > len(colours):
        raise InputError(
            f"by= makes {len(treatments):,} treatments, and there are {len(colours)} "
            "colours. Name fewer columns, or plot a part of the sheet."
        )
    own, ax = ax is None, style.axes(ax, (6.4, 4.4))
    dish, time = scores.table["dish"].to_numpy(), scores.table["end"].to_numpy()
    share = scores.table.groupby("dish")["count"].cumsum() / np.maximum(scores.trials, 1)[dish]
    for turn in range(len(treatments)):
        rows = (of_dish[dish] == turn) & (scores.trials[dish] > 0)
        label = ", ".join(f"{name} {values.iloc[turn]}" for name, values in treatments.items())
        steps(ax, dish[rows], time[rows], share.to_numpy()[rows], colours[turn], style.plain(label))
    ax.set(xlabel=style.plain(scores.unit or "time"), ylabel="germination", ylim=(-0.03, 1.03))
    style.in_percent(ax.yaxis)
    return panels.finished([ax], own=own)


def steps(
    ax: Axes, dish: Floats, time: Floats, share: Floats, colour: str, label: str = ""
) -> None:
    """One line for all the dishes. Each starts from nothing, after a break."""
    firsts = np.flatnonzero(np.diff(dish, prepend=-1))
    x, y = (
        np.insert(values, np.repeat(firsts, 2), np.tile([np.nan, 0], len(firsts)))
        for values in (time, share)
    )
    line = {"drawstyle": "steps-post", "color": colour, "lw": 0.6, "ms": 3}
    ax.plot(x, y, ".-", alpha=0.55, label=label or None, **line)  # type: ignore[arg-type]
