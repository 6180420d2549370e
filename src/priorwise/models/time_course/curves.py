"""The shapes of germination over time, each a function of z = slope * log(t / t50)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.backend import Tensor, evaluate, pt
from priorwise.models.parts.links import logistic, normal_cdf

# This stands in for log(0), at which the gradient would be NaN.
LOG_OF_ZERO = -1e4


@dataclass(frozen=True)
class TimeCurve:
    """A curve as `parts/intervals.py` takes it. `shape` gives the shares up and still to come."""

    name: str
    shape: Callable[[Tensor], tuple[Tensor, Tensor]]

    def __call__(self, time: Tensor, log_t50: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        return self.shape(slope * (pt.maximum(pt.log(time), LOG_OF_ZERO) - log_t50))

    def time_of(self, share: Any, log_t50: Floats, slope: Floats) -> Floats:
        """When the curve reaches `share`."""
        with np.errstate(over="ignore"):
            return np.exp(log_t50 + self.z_of(share) / slope)

    def z_of(self, share: Any) -> Floats:
        """The z at which the curve reaches `share`, which is infinite from 1 on."""
        with np.errstate(divide="ignore", invalid="ignore"):
            z = np.interp(np.log(share) - np.log1p(-share), *self._log_odds)
        return np.where(share < 1, z, np.inf)

    @cached_property
    def _log_odds(self) -> tuple[Floats, Floats]:
        """A table that is close enough to straight for interpolation to be good to 1e-6."""
        z = np.linspace(-30, 30, 30_001)
        up, left = evaluate(self.shape, z)
        kept = (up > 1e-300) & (left > 1e-300)
        return np.log(up[kept] / left[kept]), z[kept]


def loglogistic(z: Tensor) -> tuple[Tensor, Tensor]:
    return logistic(z), logistic(-z)


def lognormal(z: Tensor) -> tuple[Tensor, Tensor]:
    return normal_cdf(z), normal_cdf(-z)


def weibull(z: Tensor) -> tuple[Tensor, Tensor]:
    # The cap keeps the gradient from overflowing. The curve is finished long before it.
    hazard = np.log(2.0) * pt.exp(pt.minimum(z, 50))
    return -pt.expm1(-hazard), pt.exp(-hazard)


CURVES = {
    shape.__name__: TimeCurve(shape.__name__, shape) for shape in (loglogistic, lognormal, weibull)
}
