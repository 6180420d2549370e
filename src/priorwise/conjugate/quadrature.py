"""Comparing independent Beta variables by integration.

Every integral is over a logit, where no density is singular. It is cut into panels at the
quantiles of each variable, so the narrowest density is resolved wherever it lies.
"""

from typing import Any

import numpy as np
import scipy
from scipy import special

from priorwise.core.arrays import Floats, distinct
from priorwise.core.errors import InputError
from priorwise.results import beta_functions
from priorwise.results.estimate import Kind

# Lots to integrate at once. Each has a hundred or so nodes.
BATCH = 256

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_SCORES = np.arange(-8.0, 9.0, 2.0)[:, None]
# Even a wide density changes shape within a few logits, so panels are also cut at these.
_BENDS = np.array([-60.0, -45.0, *range(-36, 37, 3), 45.0, 60.0])
_AROUND = np.array([-24.0, -14.0, -7.0, -3.0, 0.0, 3.0, 7.0, 14.0, 24.0])


def check_resolved(probability: float, name: str) -> None:
    """Refuse a probability so near 1 that the integrals' error would decide the answer."""
    if probability > 0.999999:
        raise InputError(f"{name} is {probability}, and here it can be at most 0.999999.")


def exceeds(
    a: Floats, b: Floats, c: Floats, d: Floats, gap: Any = 0.0, kind: Kind = "odds_ratio"
) -> Floats:
    """P(X leads Y by more than `gap`), for X ~ Beta(a, b) and Y ~ Beta(c, d).

    The gap is a difference, a log ratio or a log odds ratio. At zero, all are P(X > Y).
    """
    a, b, c, d, gap = np.broadcast_arrays(a, b, c, d, gap)
    behind = gap < 0
    shapes = np.where(behind, [c, d, a, b], [a, b, c, d])
    chance = np.clip(_leads(shapes, np.abs(gap), kind), 0, 1)
    return np.where(behind, 1 - chance, chance)


def highest(a: Floats, b: Floats) -> Floats:
    """The probability that each Beta(a, b) is the highest of them all."""
    examples, codes = distinct([a, b], len(a))
    a, b = a[examples], b[examples]
    copies, chances = np.bincount(codes), np.zeros(len(a))
    bottom, top = beta_functions.quantiles(a, b, [[-8.0], [8.0]])
    rivals = np.flatnonzero(top > bottom.max())
    floor = _floor(a[rivals], b[rivals], copies[rivals], bottom.max(), top.max())
    rivals = rivals[top[rivals] > floor]
    a, b, copies = a[rivals], b[rivals], copies[rivals]

    # The highest of many is narrower than any one, hence the fine steps. Rounding each quantile
    # to a power of two near its own step lets similar lots share their panels.
    marks = beta_functions.quantiles(a, b, np.arange(-8, 8.1, 0.5)[:, None])
    steps = 2 ** np.floor(np.log2(np.gradient(marks, axis=0)))
    edges = np.unique(np.append(np.round(marks / steps) * steps, _BENDS).clip(floor, top.max()))
    edges = np.unique([floor, *edges])
    peak = beta_functions.log_peak(a, b)
    for z, weights in zip(*_gauss(edges[:-1], edges[1:]), strict=True):
        log_below = np.log(beta_functions.cdf(a, b, np.repeat(z[:, None], len(a), axis=1)))
        others_below = (log_below @ copies)[:, None] - log_below
        log_density = peak + beta_functions.log_below_peak(a, b, z[:, None])
        chances[rivals] += weights @ np.exp(log_density + others_below)
    return chances[codes] / (chances[rivals] @ copies)


def _floor(a: Floats, b: Floats, copies: Any, low: float, high: float) -> float:
    """The logit below which the highest of the lots has no chance (1e-14) of lying."""

    def excess(z: float) -> float:
        return np.log(beta_functions.cdf(a, b, np.full(len(a), z))) @ copies - np.log(1e-14)

    return scipy.optimize.brentq(excess, low, high, maxiter=500)


def _leads(shapes: Floats, gap: Floats, kind: Kind) -> Floats:
    """The integral of X's density times P(Y is at least `gap` behind), for a gap of zero or more.

    The points (x, y) that are exactly `gap` apart are traced by one unbounded variable w:
        logit x = x_shift + log(exp(w) + exp(x_bend))
        logit y = y_shift - log(exp(-w) + exp(y_bend))
    so the corners where x or y reaches 0 or 1 are at infinity, and the integrand has no kink.
    """
    a, b, c, d = shapes
    x_shift, x_bend, y_shift, y_bend = _path(gap, kind)
    x_marks = beta_functions.quantiles(a, b, _SCORES) - x_shift
    y_marks = y_shift - beta_functions.quantiles(c, d, _SCORES)
    x_marks, y_marks = _log_minus(x_marks, x_bend), -_log_minus(y_marks, y_bend)
    start, stop = np.maximum(x_marks[0], y_marks[0]), x_marks[-1]
    start, stop = np.where(start < stop, [start, stop], 0.0)
    # Y's bends are moved by whole steps, so that most of them coincide with X's.
    bends = [_BENDS[:, None] - shift for shift in (np.zeros(len(a)), 3 * np.round(y_shift / 3))]
    bends += [x_bend + _AROUND[:, None], _AROUND[:, None] - y_bend]
    edges = np.sort(np.vstack([x_marks, y_marks, *bends]).clip(start, stop).T)

    lot, panel = np.nonzero(np.diff(edges))
    w, weights = _gauss(edges[lot, panel], edges[lot, panel + 1])
    at = lot[:, None]
    x, y = np.logaddexp(w, x_bend[at]), y_shift[at] - np.logaddexp(-w, y_bend[at])
    log_density = beta_functions.log_below_peak(a[at], b[at], x + x_shift[at]) + (w - x)
    log_density += beta_functions.log_peak(a, b)[at]
    areas = (weights * np.exp(log_density) * beta_functions.cdf(c[at], d[at], y)).sum(axis=1)
    return np.bincount(lot, areas, len(a)).astype(float)


def _path(gap: Floats, kind: Kind) -> tuple[Floats, ...]:
    """x_shift, x_bend, y_shift and y_bend."""
    no_shift, no_bend = np.zeros_like(gap), np.full_like(gap, -np.inf)
    with np.errstate(divide="ignore"):
        if kind == "difference":
            log_room = np.log1p(-np.minimum(gap, 1)).clip(min=-1e300)
            return -log_room, np.log(gap), log_room, np.log(gap)
        gap = np.minimum(gap, 1e300)
        return no_shift, no_bend, -gap, np.log(-np.expm1(-gap)) if kind == "ratio" else no_bend


def _log_minus(x: Floats, y: Floats) -> Floats:
    """log(exp(x) - exp(y)), or minus infinity if that is not positive."""
    with np.errstate(divide="ignore"):
        return x + special.log1p(-np.exp(np.minimum(y - x, 0)))


def _gauss(starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights, as (panel, node)."""
    half = (stops - starts)[:, None] / 2
    return starts[:, None] + half * (1 + _NODES), half * _WEIGHTS
