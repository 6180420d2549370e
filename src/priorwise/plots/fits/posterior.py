"""The posterior of each answer of a fit, for a model that has no picture of its data."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core.errors import InputError, listed
from priorwise.plots import panels, style
from priorwise.plots.intervals import interval_name, intervals
from priorwise.results.draws import Draws

MAX_PANELS = 12
MAX_ROWS = 40


def draw(answers: list[Draws], ax: Axes | None, level: float) -> Axes | Figure:
    """A histogram for each single quantity, and intervals for each that has several values."""
    most = MAX_PANELS if ax is None else 1
    if len(answers) > most:
        raise InputError(
            f"There are {len(answers)} variables ({listed(each.name for each in answers)}), and "
            f"room for {most}. Choose some with parameters=."
        )
    heights = [2.4 if len(each) == 1 else 1.5 + 0.22 * min(len(each), MAX_ROWS) for each in answers]
    axes = panels.stack(ax, heights, 6.4)
    for panel, answer in zip(axes, answers, strict=True):
        if len(answer) == 1:
            _histogram(panel, answer, level)
            continue
        intervals(answer.subset(np.arange(min(len(answer), MAX_ROWS))), ax=panel, level=level)
        if len(answer) > MAX_ROWS:
            panel.set_title(
                f"{panel.get_title()}, first {MAX_ROWS} of {len(answer):,}", size="medium"
            )
    return panels.finished(axes, own=ax is None)


def _histogram(ax: Axes, answer: Draws, level: float) -> None:
    draws = answer.draws[np.isfinite(answer.draws)]
    limits = answer.summary(level)[["lower", "upper"]].to_numpy()[0]
    ax.hist(draws, 40, density=bool(draws.size), color="0.78", label="draws by NUTS")
    label = interval_name(level, "eti")
    ax.plot(limits, [0, 0], color=style.ORANGE, linewidth=4, clip_on=False, zorder=4, label=label)
    ax.set(xlabel=style.plain(answer.name), ylabel="probability density")
    if answer.scale == "proportion":
        style.in_percent(ax.xaxis)
