"""Trace and rank plots of the parameters that `diagnose` judges."""

import textwrap
import warnings
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.chains.convergence import MIN_ESS
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, unknown
from priorwise.core.options import as_list
from priorwise.mcmc.diagnose import parameter_draws
from priorwise.mcmc.fit import Fit
from priorwise.plots import panels, style
from priorwise.results.verbs import diagnose

MAX_PANELS = 12
# Four healthy chains all stay within this many standard errors about 99 times in 100.
_BAND = 4.0


def draw(
    fit: Fit, kind: str, ax: Axes | None, *, parameters: str | Iterable[str] | None = None
) -> Axes | Figure:
    """A panel for each parameter or, if there are many, for those with the lowest ESS."""
    names, draws = parameter_draws(fit)
    wanted = shown = _chosen(names, as_list(parameters))
    if ax is not None and len(wanted) > 1:
        raise InputError(
            f"One Axes holds one parameter, and there are {len(wanted):,}: "
            f"{listed(names[at] for at in wanted)}. Choose with parameters=, or leave out ax=."
        )
    if kind == "rank" and (draws.shape[1] < 2 or not np.isfinite(draws[wanted]).all()):
        raise InputError("A rank plot needs two or more chains of numbers. Use kind='trace'.")
    too_many = len(wanted) > MAX_PANELS
    ess = _least_ess(fit) if too_many or kind == "rank" else {}
    if too_many:
        shown = sorted(sorted(wanted, key=lambda at: ess.get(names[at], np.inf))[:MAX_PANELS])

    if len(shown) == 1:
        axes = [style.axes(ax, (6.4, 3.2))]
    else:
        axes = panels.grid(len(shown), 2 if len(shown) <= 4 else 3, (3.0, 1.7), sharex=True)
    if kind == "trace":
        _traces(fit, draws[shown], axes)
    for panel, at in zip(axes, shown, strict=True):
        variable, _, label = names[at].partition("[")
        is_alone = sum(name.startswith(f"{variable}[") for name in names) == 1 and label == "0]"
        lines = [variable, *textwrap.wrap("" if is_alone else label[:-1], 40, max_lines=2)]
        panel.set_title(style.plain("\n".join(lines)), size="small")
        if kind == "rank":
            _ranks(panel, draws[at], ess.get(names[at], 0))
    along = "draw" if kind == "trace" else "rank among all the draws, as a fraction"
    up = "value, in each chain" if kind == "trace" else "excess (grey: healthy)"
    if len(axes) == 1:
        axes[0].set(xlabel=along, ylabel=up)
        return axes[0]
    figure: Any = axes[0].figure
    figure.supxlabel(along, size="medium")
    figure.supylabel(up, size="medium")
    if too_many:
        title = f"The {len(shown)} of {len(wanted):,} parameters with the fewest effective draws"
        figure.suptitle(title, size="medium")
    return figure


def _chosen(names: list[str], parameters: list[str]) -> list[int]:
    """The positions of these rows of `diagnose`'s table, or of all of a variable's rows."""
    found = set()
    for parameter in parameters:
        rows = {
            at
            for at, name in enumerate(names)
            if name == parameter or name.startswith(f"{parameter}[")
        }
        if not rows:
            raise unknown("parameter", parameter, names)
        found |= rows
    return sorted(found or range(len(names)))


def _least_ess(fit: Fit) -> dict[Any, float]:
    """The lower of each parameter's bulk and tail ESS."""
    return diagnose(fit).table[["ess_bulk", "ess_tail"]].fillna(0).min(axis=1).to_dict()


def _traces(fit: Fit, draws: Floats, axes: list[Axes]) -> None:
    """ArviZ draws on our axes. It sees numbers for labels, so typesets no text of the user's."""
    import arviz_plots
    import xarray as xr

    dims = ("parameter", "chain", "draw")
    coords = {dim: np.arange(size) for dim, size in zip(dims, draws.shape, strict=True)}
    data = xr.Dataset({"value": (dims, draws)}, coords)
    diverging = fit.idata["sample_stats"]["diverging"].values
    statistics = xr.Dataset({"diverging": (dims[1:], diverging)}, {d: coords[d] for d in dims[1:]})
    tree = xr.DataTree.from_dict({"posterior": data, "sample_stats": statistics})
    cells = {"figure": np.array(axes[0].figure), "plot": ("parameter", np.array(axes))}
    collection = arviz_plots.PlotCollection(
        data,
        xr.DataTree(xr.Dataset(cells, {"parameter": coords["parameter"]})),
        aes={"color": ["chain"], "overlay": ["chain"]},
        backend="matplotlib",
        color=[style.PALETTE[chain % len(style.PALETTE)] for chain in coords["chain"]],
    )
    visuals: dict[Any, Any] = dict.fromkeys(["title", "xlabel", "ticklabels"], False)
    visuals["trace"] = {"width": 0.5, "alpha": 0.7}
    with warnings.catch_warnings():
        # `diagnose` judges the ESS and names the parameter. ArviZ's own limit can disagree with it.
        warnings.filterwarnings("ignore", "At least one parameter has an ESS")
        arviz_plots.plot_trace(
            tree, plot_collection=collection, sample_dims=list(dims[1:]), visuals=visuals
        )


def _ranks(ax: Axes, draws: Floats, ess: float) -> None:
    expected, excess = rank_excess(draws)
    band = healthy_band(expected, len(draws), min(ess, draws.size))
    ax.fill_between(expected, -band, band, color="0.88", linewidth=0)
    for colour, chain in zip(cycle(style.PALETTE), excess):
        ax.plot(expected, chain, color=colour, linewidth=1)
    reach = 1.1 * max(band.max(), np.abs(excess).max())
    ax.set_ylim(-reach, reach)


def healthy_band(shares: Floats, chains: int, ess: float) -> Floats:
    """How far the excess of chains that agree may stray by chance.

    Bad chains have a tiny ESS, which would widen the band enough to hide them. So it is no wider
    than for the least ESS that passes.
    """
    each = max(ess, MIN_ESS) / chains
    return _BAND * np.sqrt(shares * (1 - shares) * (1 - 1 / chains) / each)


def rank_excess(draws: Floats) -> tuple[Floats, Floats]:
    """The share of each chain below each quantile of all the draws, less the share of all."""
    pooled = np.sort(draws, axis=None)
    marks = np.append(-np.inf, np.quantile(pooled, np.linspace(0, 1, 201), method="lower"))
    expected = np.searchsorted(pooled, marks, side="right") / pooled.size
    excess = np.array([np.searchsorted(chain, marks, side="right") for chain in np.sort(draws)])
    return expected, excess / draws.shape[1] - expected
