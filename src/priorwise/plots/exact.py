"""Plots of the closed form: prior, likelihood and posterior, and the count in a new sample."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import special

from priorwise.conjugate.exact import Exact
from priorwise.conjugate.predictive import Predictive
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.core.options import check_options, one_of
from priorwise.plots import dispatch, style
from priorwise.plots.intervals import Interval, interval_name, intervals, row_labels
from priorwise.results import beta_functions
from priorwise.results.beta import Beta
from priorwise.results.beta_estimate import BetaEstimate

_MAX_BARS = 150


@dispatch.draw.register
def _beta(beta: Beta, **options: Any) -> Axes:
    check_options(options, _posterior, "plot")
    return _posterior(beta.as_estimate(), **options)


@dispatch.draw.register
def _posterior(
    posterior: BetaEstimate,
    *,
    ax: Axes | None = None,
    level: float = 0.95,
    interval: Interval = "eti",
    kind: Literal["density", "interval"] | None = None,
    sort: bool = False,
) -> Axes:
    """Curves for one lot and intervals for several, unless `kind` says otherwise."""
    usual = "density" if len(posterior) == 1 else "interval"
    if one_of(kind or usual, "kind", ["density", "interval"]) == "interval":
        return intervals(posterior, ax=ax, level=level, interval=interval, sort=sort)
    if len(posterior) > len(style.PALETTE):
        raise InputError(
            f"{len(posterior):,} curves are too many to tell apart; {len(style.PALETTE)} is the "
            "most. Use kind='interval', or select() some lots."
        )
    limits = posterior.summary(level, interval=interval)[["lower", "upper"]].to_numpy()
    # Below the axes a legend hides no curve, but only our own figure is sure to have room there.
    place: dict[str, Any] = {} if ax else {"loc": "upper left", "bbox_to_anchor": (0, -0.15)}
    ax = style.axes(ax, (6.4, 4.6))
    if len(posterior) == 1 and isinstance(posterior, Exact):
        _prior_to_posterior(ax, posterior, limits[0], interval_name(level, interval))
    else:
        window = density_window(*posterior.shapes, limits, zoom_below=0.6)
        for lot, label in enumerate(row_labels(posterior)):
            a, b = (shape[lot] for shape in posterior.shapes)
            look = {"color": style.PALETTE[lot], "linestyle": style.LINES[lot % len(style.LINES)]}
            density_curve(ax, a, b, window, label or repr(Beta(a, b)), **look)
            _shade(ax, a, b, window, limits[lot], color=look["color"], alpha=0.1)
        ax.set_title(f"Shaded: the {interval_name(level, interval)}", size="medium")
        label_density_axes(ax, posterior.name, window)
    ax.legend(frameon=False, fontsize="small", **place)
    return ax


@dispatch.draw.register
def _predictive(
    predictive: Predictive,
    *,
    ax: Axes | None = None,
    level: float = 0.95,
    interval: Interval = "eti",
    sort: bool = False,
) -> Axes:
    """The probability of each count for one lot, and intervals for several."""
    if len(predictive) > 1:
        return intervals(predictive, ax=ax, level=level, interval=interval, sort=sort)
    lower, upper = predictive.summary(level, interval=interval)[["lower", "upper"]].iloc[0]
    first, last = 0, predictive.trials
    if predictive.trials > _MAX_BARS:
        first, last = predictive.summary(max(level, 0.9999))[["lower", "upper"]].iloc[0]
    first, last = min(first, lower), max(last, upper)
    counts = np.unique(np.append(np.linspace(first, last, 400).round(), [lower, upper]))
    chances = predictive.pmf(counts).to_numpy()
    inside = (lower <= counts) & (counts <= upper)

    ax = style.axes(ax)
    label = f"{interval_name(level, interval, 'prediction')}: {lower:,.0f} to {upper:,.0f}"
    if last - first <= _MAX_BARS:
        ax.bar(counts[~inside], chances[~inside], color="0.75")
        ax.bar(counts[inside], chances[inside], color=style.BLUE, label=label)
    else:
        ax.plot(counts, chances, color=style.BLUE)
        ax.fill_between(counts[inside], chances[inside], color=style.BLUE, alpha=0.3, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    ax.set(
        xlabel=style.plain(predictive.name), ylabel="probability", ylim=(0, 1.18 * chances.max())
    )
    ax.legend(frameon=False, loc="upper left")
    return ax


def _prior_to_posterior(ax: Axes, lot: Exact, limits: Floats, interval: str) -> None:
    successes, trials = lot.successes[0], lot.trials[0]
    prior = (np.ravel(lot.prior.alpha)[0], np.ravel(lot.prior.beta)[0])
    # Scaled to an area of one, the likelihood is a Beta density too.
    likelihood = (successes + 1.0, trials - successes + 1.0)
    posterior = (lot.posterior.alpha, lot.posterior.beta)
    # If the prior alone is too wide for a zoom, the window fits the other two curves.
    a, b = np.transpose([prior, posterior, likelihood if trials else posterior])
    window = density_window(a, b, limits)
    if window == (0, 1):
        window = density_window(a[1:], b[1:], limits)

    data = f"likelihood of {successes:,} of {trials:,}, scaled"
    density_curve(
        ax, *prior, window, f"prior {lot.prior}", color=style.GREY, linestyle="--", zorder=4
    )
    density_curve(ax, *likelihood, window, data, color=style.ORANGE, linestyle="-.", zorder=3)
    density_curve(
        ax, *posterior, window, f"posterior {lot.posterior}", color=style.BLUE, linewidth=2.5
    )
    decimals = int(np.clip(np.ceil(1 - np.log10(max(100 * np.ptp(limits), 1e-12))), 1, 12))
    label = f"{interval}: {limits[0]:.{decimals}%} to {limits[1]:.{decimals}%}"
    _shade(ax, *posterior, window, limits, color=style.BLUE, alpha=0.2, label=label)
    label_density_axes(ax, lot.name, window)


def density_window(
    a: Floats, b: Floats, limits: Floats, zoom_below: float = 0.15
) -> tuple[float, float]:
    """The range of p to draw: all of it, unless these densities and limits fit in a small part."""
    marks = np.append(beta_functions.equal_tailed(a, b, 0.9999), limits)
    low, high = marks.min(), marks.max()
    room = max(0.08 * (high - low), 1e-14)
    return (0.0, 1.0) if high - low > zoom_below else (max(low - room, 0), min(high + room, 1))


def _grid(a: float, b: float, window: tuple[float, float]) -> Floats:
    """Points that resolve the curve's peak however narrow, and stop short of an infinite end."""
    start, stop = window
    scores = np.linspace(-5, 5, 201)[:, None]
    own = special.expit(beta_functions.quantiles(np.array([a]), np.array([b]), scores))
    points = np.unique(np.append(np.linspace(start, stop, 501), own).clip(start, stop))
    # A density that is infinite at an end is cut where the bulk of it is still in view.
    bulk = beta_functions.equal_tailed(np.array([a]), np.array([b]), 0.99)[:, 0]
    left, right = (np.array([bulk[1], 1 - bulk[0]]) / 25).clip(1e-15, (stop - start) / 250)
    return np.unique(points.clip(left if a < 1 else 0, 1 - right if b < 1 else 1))


def density_curve(
    ax: Axes, a: float, b: float, window: tuple[float, float], label: str, **look: Any
) -> None:
    p = _grid(a, b, window)
    density = beta_functions.density(a, b, p)
    ends = [
        end
        for end, infinite in ((0, a < 1 and window[0] == 0), (-1, b < 1 and window[1] == 1))
        if infinite
    ]
    if ends:
        label += ", rising without limit at ▲"
        ax.plot(p[ends], density[ends], "^", color=look["color"], clip_on=False)
    ax.plot(p, density, label=label, **look)


def _shade(
    ax: Axes, a: float, b: float, window: tuple[float, float], limits: Floats, **look: Any
) -> None:
    grid = _grid(a, b, window)
    p = np.unique(np.append(grid, limits).clip(*limits).clip(grid[0], grid[-1]))
    ax.fill_between(p, beta_functions.density(a, b, p), linewidth=0, **look)


def label_density_axes(ax: Axes, name: str, window: tuple[float, float]) -> None:
    zoomed = "" if window == (0, 1) else " (zoomed in)"
    ax.set(xlim=window, xlabel=style.plain(name) + zoomed, ylabel="probability density")
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    # matplotlib's own percentages stop at five decimals, too few for a large test.
    ax.xaxis.set_major_formatter(lambda p, _: f"{round(100 * p, 13) + 0:.15g}%")
