"""The shapes of germination over time.

A curve takes z = slope * log(t / t50). It gives the share of the germinating seeds that are up by
then, and the share still to come: both, so that each tail keeps its digits.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from priorwise.models.backend import Tensor, evaluate, pt
from priorwise.models.parts.links import logistic, normal_cdf
from priorwise.results.estimate import Floats

Curve = Callable[[Tensor], tuple[Tensor, Tensor]]


def loglogistic(z: Tensor) -> tuple[Tensor, Tensor]:
    return logistic(z), logistic(-z)


def lognormal(z: Tensor) -> tuple[Tensor, Tensor]:
    return normal_cdf(z), normal_cdf(-z)


def weibull(z: Tensor) -> tuple[Tensor, Tensor]:
    # Nothing is left long before the cap, which keeps the gradient from overflowing.
    hazard = np.log(2.0) * pt.exp(pt.minimum(z, 50))
    return -pt.expm1(-hazard), pt.exp(-hazard)


CURVES: dict[str, Curve] = {curve.__name__: curve for curve in (loglogistic, lognormal, weibull)}


def log_time(times: Any) -> Floats:
    """The log, with a finite stand-in at time 0, where the gradient would be NaN."""
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(times), -1e4)


def share_between(curve: Curve, start: Tensor, end: Tensor) -> Tensor:
    """F(end) - F(start), written so that it does not cancel in either tail."""
    (up_at_start, left_at_start), (up_at_end, left_at_end) = curve(start), curve(end)
    return up_at_end * left_at_start - up_at_start * left_at_end


def stopping_weight(up_by_last: Tensor) -> Tensor:
    """How likely a trial is to end with this share of its curve done, relative to all of it.

    People choose a trial's length so that it sees most of the germination. Without this, the
    many curves that have hardly begun outweigh the few that are nearly done, though the counts
    favour neither. The floor lets counts that are still speeding up overrule it.
    """
    return np.float64(0.05) + np.float64(0.95) * up_by_last**6


def inverse(curve: Curve, share: Any) -> Floats:
    """The z at which the curve reaches `share`, which is infinite from 1 on."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.interp(np.log(share) - np.log1p(-share), *_log_odds(curve))
    return np.where(share < 1, z, np.inf)


@cache
def _log_odds(curve: Curve) -> tuple[Floats, Floats]:
    """A table that is close enough to straight for interpolation to be good to 1e-6."""
    z = np.linspace(-30, 30, 30_001)
    up, left = evaluate(curve, z)
    kept = (up > 1e-300) & (left > 1e-300)
    return np.log(up[kept] / left[kept]), z[kept]
