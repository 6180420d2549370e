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
# The end of a lag is rounded over this share of the time from it to t50, so that an early seed is
# unlikely and not impossible.
_ONSET = 0.05


@dataclass(frozen=True)
class TimeCurve:
    """A curve as `parts/intervals.py` takes it. `shape` gives the shares up and still to come."""

    name: str
    shape: Callable[[Tensor], tuple[Tensor, Tensor]]
    has_lag: bool = False

    def __call__(
        self, time: Tensor, log_t50: Tensor, slope: Tensor, lag: Tensor = None
    ) -> tuple[Tensor, Tensor]:
        """A `lag` is a share of t50. Time then runs from it, and `slope` is still that at t50."""
        logs = log_time(time) - log_t50
        if lag is None:
            return self.shape(slope * logs)
        logs += pt.log(_past_the_lag(pt.exp(logs), lag) / _past_the_lag(1, lag))
        return self.shape(slope * (1 - lag) * logs)

    def time_of(self, share: Any, log_t50: Floats, slope: Floats, lag: Any = None) -> Floats:
        """When the curve reaches `share`."""
        with np.errstate(over="ignore"):
            if lag is None:
                return np.exp(log_t50 + self.z_of(share) / slope)
            at_zero, at_t50 = (ramp(each, _ONSET) for each in (-lag / (1 - lag), 1))
            since = at_zero + (at_t50 - at_zero) * np.exp(self.z_of(share) / slope / (1 - lag))
            return np.exp(log_t50) * (lag + (1 - lag) * (since - _ONSET**2 / 4 / since))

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


def log_time(time: Tensor) -> Tensor:
    return pt.maximum(pt.log(time), LOG_OF_ZERO)


def ramp(x: Any, width: float) -> Any:
    """max(x, 0) with its corner rounded over `width`, for arrays or tensors. It is never 0."""
    return (x + (x**2 + width**2) ** 0.5) / 2


def _past_the_lag(time: Tensor, lag: Tensor) -> Tensor:
    """The share of `time` that lies after the lag, with both in units of t50.

    It is the mean slope of `ramp` from time 0, in a form that does not cancel near there.
    """
    now, at_zero = (time - lag) / (1 - lag), -lag / (1 - lag)
    ramps = ramp(now, _ONSET) + ramp(at_zero, _ONSET)
    return ramps / (2 * ramps - now - at_zero)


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
CURVES["lagged"] = TimeCurve("lagged", weibull, has_lag=True)
