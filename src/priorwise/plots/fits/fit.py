"""The plot of a Fit: its estimates beside the data, or its chains."""

from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.conjugate.exact import Exact, closed_form
from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction, one_of
from priorwise.mcmc.fit import Fit, posterior, randomness
from priorwise.plots import panels
from priorwise.plots.dispatch import plot
from priorwise.plots.fits import beside_data as fitted
from priorwise.plots.fits import chains
from priorwise.plots.fits import checks as fit_checks


@plot.register
def _fit(
    fit: Fit,
    *,
    ax: Axes | None = None,
    level: float = 0.95,
    kind: Literal["data", "density", "trace", "rank"] | None = None,
    **options: Any,
) -> Axes | Figure:
    """The estimates beside the "data", the draws over the exact "density", or the chains.

    "data" takes `by=` and, for a Trial, `of=`. "trace" and "rank" take `parameters=`.
    """
    level = fraction(level, "level")
    exact = closed_form(fit.model)
    one_lot = exact if isinstance(exact, Exact) and len(exact) == 1 else None
    usual = "data" if one_lot is None else "density"
    chosen = one_of(kind or usual, "kind", ["data", "density", "trace", "rank"])
    if chosen in ("trace", "rank"):
        parameters = options.pop("parameters", None)
        _refuse(chosen, options)
        return chains.draw(fit, chosen, parameters, ax)
    if chosen == "density":
        _refuse(chosen, options)
        if one_lot is None:
            raise InputError("kind='density' needs a Proportion of one lot. Use kind='data'.")
        own = panels.stack(ax, [3.9], 6.4)
        sampled = fit.model.estimate(posterior(fit), randomness(fit))
        fit_checks.over_density(own[0], sampled, one_lot, level)
        return panels.finished(own, own=ax is None)
    try:
        picture = fit.model.picture(posterior(fit), randomness(fit), **options)
    except TypeError as error:
        if "unexpected keyword" in str(error):
            _refuse(chosen, {name: None for name in options if repr(name) in str(error)})
        raise
    return (fitted.points if picture.axis is None else fitted.curves)(picture, ax, level)


def _refuse(kind: str, options: dict[str, Any]) -> None:
    if options:
        names = listed(f"{name}=" for name in options)
        raise InputError(f"The {kind} plot of this fit does not take {names}. Leave it out.")
