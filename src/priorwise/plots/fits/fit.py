"""The plot of a Fit: its estimates beside the data, or its chains."""

from collections.abc import Iterable
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.conjugate.exact import Exact, closed_form
from priorwise.core.errors import InputError
from priorwise.core.options import as_list, check_options, fraction, one_of
from priorwise.mcmc.fit import Fit, able_to, posterior, randomness
from priorwise.models.protocol import Drawn, Picture
from priorwise.plots import dispatch, panels
from priorwise.plots.fits import chains, checks, curves, points
from priorwise.plots.fits import posterior as posteriors
from priorwise.results.draws import Draws


@dispatch.draw.register
def _fit(
    fit: Fit,
    *,
    ax: Axes | None = None,
    level: float = 0.95,
    kind: Literal["data", "density", "posterior", "trace", "rank"] | None = None,
    **options: Any,
) -> Axes | Figure:
    """The estimates beside the "data", the draws over the exact "density", each answer's
    "posterior", or the chains.

    "data" takes `by=`, and `of=` for a Trial's covariate or a Threshold's rate against a condition.
    "posterior", "trace" and "rank" take `parameters=`.
    """
    level = fraction(level, "level")
    exact = closed_form(fit.model)
    one_lot = exact if isinstance(exact, Exact) and len(exact) == 1 else None
    usual = "data" if isinstance(fit.model, Drawn) else "posterior"
    if one_lot is not None:
        usual = "density"
    chosen = one_of(kind or usual, "kind", ["data", "density", "posterior", "trace", "rank"])
    place = f"plot(kind={chosen!r})"
    if chosen in ("trace", "rank"):
        check_options(options, chains.draw, place, own=["ax", "kind"])
        return chains.draw(fit, chosen, ax, **options)
    if chosen == "posterior":
        check_options(options, _answers, place, own=["ax", "level", "kind"])
        return posteriors.draw(_answers(fit, **options), ax, level)
    if chosen == "density":
        check_options(options, checks.over_density, place, own=["ax", "level", "kind"])
        if one_lot is None:
            raise InputError("kind='density' needs a Proportion of one lot. Use kind='data'.")
        own = panels.stack(ax, [3.9], 6.4)
        sampled = fit.model.estimate(posterior(fit), randomness(fit))
        checks.over_density(own[0], sampled, one_lot, level)
        return panels.finished(own, own=ax is None)
    model = able_to(fit.model, Drawn, place)
    check_options(options, model.picture, place, own=["ax", "level", "kind"])
    return _picture(model.picture(posterior(fit), randomness(fit), **options), ax=ax, level=level)


@dispatch.draw.register
def _picture(picture: Picture, *, ax: Axes | None = None, level: float = 0.95) -> Axes | Figure:
    return (points if picture.axis is None else curves).draw(picture, ax, level)


def _answers(fit: Fit, *, parameters: str | Iterable[str] | None = None) -> list[Draws]:
    draws, rng = posterior(fit), randomness(fit)
    chosen = [fit.model.estimate(draws, rng, quantity=name) for name in as_list(parameters)]
    return chosen or fit.model.answers(draws, rng)
