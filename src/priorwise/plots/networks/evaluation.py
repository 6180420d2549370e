"""The calibration plot: how often predictions of each probability came true."""

import numpy as np
from matplotlib.axes import Axes

from priorwise.core.display import number
from priorwise.networks.learning.evaluation import Evaluation
from priorwise.plots import dispatch, style


@dispatch.draw.register
def _(result: Evaluation, *, state: object = None, bins: int = 10, ax: Axes | None = None) -> Axes:
    table = result.calibration(state=state, bins=bins)
    ax = style.axes(ax, (5.6, 5.6))
    ax.plot([0, 1], [0, 1], linestyle="--", color=style.GREY, label="Perfect calibration")
    if state is None:
        ax.fill_between([0, 1], [0, 1], color=style.ORANGE, alpha=0.1, lw=0, label="Overconfident")
    predicted, observed = table["predicted"], table["observed"]
    ax.errorbar(
        predicted,
        observed,
        np.abs([observed - table["lower"], table["upper"] - observed]),
        fmt="o",
        color=style.BLUE,
        label="Cases, with 95% interval",
    )
    for x, y, cases in zip(predicted, observed, table["cases"], strict=True):
        ax.annotate(number(cases), (x, y), (5, -3), textcoords="offset points", fontsize="small")
    what = "the most probable state" if state is None else style.plain(state)
    ax.set(
        xlim=(-0.02, 1.08),
        ylim=(-0.02, 1.02),
        title=style.plain(result.title),
        xlabel=f"Probability given to {what}",
        ylabel="How often it was the actual state",
    )
    style.in_percent(ax.xaxis)
    style.in_percent(ax.yaxis)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, frameon=False)
    return ax
