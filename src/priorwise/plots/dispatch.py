"""The `plot` verb. Each module of this package registers the results that it draws."""

import inspect
from functools import singledispatch
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core.errors import InputError
from priorwise.core.options import check_options
from priorwise.plots import style


@singledispatch
def draw(result: object, **options: Any) -> Axes | Figure:
    raise InputError(
        f"There is no plot for a {type(result).__name__}. Give Scores, a Beta, an Estimate, a Fit, "
        "a Network, or the result of ppc, cross_check, sensitivity, scenarios or evaluate."
    )


def plot(
    result: object,
    *,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    **options: Any,
) -> Axes | Figure:
    """Draw a result, without showing it. Save it with `.figure.savefig(path)`.

    It returns the Axes, or the Figure when there are several panels. `ax=` draws on your own axes.
    `title`, `xlabel` and `ylabel` replace the figure's own, and "" removes one. The other options
    depend on the result:

    A Beta or an Estimate: level=0.95, interval="eti" (or "hdi"), sort=False, and for a Beta or an
    exact posterior kind="density" or "interval".

    A Fit: level=0.95, and kind="data", "density", "posterior", "trace" or "rank". "data" takes by=
    (by default every treatment) and of=, the covariate to draw along. The last three take
    parameters= (by default all).

    A check: statistic= for ppc, and level=0.95 and quantity= for cross_check.

    Scores: by=, the columns to colour the dishes by.

    A Network: given=, intervene=, nodes=, bars=True, layout="saved" (or "layers"), and
    intervals=False with level=0.95, experience= and seed=.

    The result of sensitivity: most=15. That of scenarios: state=. That of evaluate: state= and
    bins=10.
    """
    chosen = draw.dispatch(type(result))
    check_options(options, chosen, "plot", own=["title", "xlabel", "ylabel"])
    labels = {"title": title, "xlabel": xlabel, "ylabel": ylabel}
    # A picture with no axes makes room for its title itself.
    if "title" in inspect.signature(chosen).parameters:
        options["title"] = labels.pop("title")
    drawn = chosen(result, **options)
    for place, text in labels.items():
        if text is not None:
            _label(drawn, place, style.plain(text))
    return drawn


def _label(drawn: Any, place: str, text: str) -> None:
    if isinstance(drawn, Axes):
        getattr(drawn, f"set_{place}")(text, size="medium")
        return
    getattr(drawn, f"sup{place}")(text, size="medium")
    if place != "title":
        for panel in drawn.axes:
            panel.set(**{place: ""})
