"""The threshold models' equations. docs/thresholds.md states them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.backend import Tensor, evaluate, pt
from priorwise.models.courses.curves import TimeCurve, log_time, loglogistic, lognormal, ramp

# This share of the seeds that can germinate ignores its threshold, so that one stray seed cannot
# decide a fit.
STRAYS = 0.001
# The corners at the base and the optimum temperature are rounded over this many degrees.
_AT_THE_BASE = 0.1
AT_THE_OPTIMUM = 0.5


def _logistic(z: Tensor) -> tuple[Tensor, Tensor]:
    return loglogistic(z * np.pi / np.sqrt(3))


def _gumbel(z: Tensor) -> tuple[Tensor, Tensor]:
    # The cap keeps the gradient from overflowing. No seed is up long before it.
    hazard = np.log(2.0) * pt.exp(pt.minimum(-z * np.pi / np.sqrt(6), 50))
    return pt.exp(-hazard), -pt.expm1(-hazard)


# Each has a median of 0 and an SD of 1, so the parameters mean the same under all of them.
DISTRIBUTIONS = {
    name: TimeCurve(name, shape)
    for name, shape in {"normal": lognormal, "gumbel": _gumbel, "logistic": _logistic}.items()
}


@dataclass(frozen=True)
class ThresholdCurve:
    """A curve as `parts/intervals.py` takes it, for a series in water, temperature or both.

    Its first parameter is the log of a time scale, and its last is the median time of the strays.
    Between them, in water, is a margin: z = margin - scale / t. In temperature alone there is a
    slope: z = slope * log(t / scale). Above the optimum a margin and a ratio follow it, for a
    second limb: z = margin - ratio * scale / t. A seed waits for the slower limb.
    """

    distribution: TimeCurve
    in_water: bool
    in_temperature: bool
    above_optimum: bool

    @property
    def time_constant(self) -> str:
        if self.in_water:
            return "hydrothermal_time" if self.in_temperature else "hydrotime"
        return "thermal_time"

    @property
    def names(self) -> list[str]:
        """What is estimated besides the maximum, the time constant first."""
        names = [self.time_constant]
        if self.in_water:
            names += ["base_water_potential", "base_water_potential_sd"]
            above = ["optimum_temperature", "water_potential_rise"]
        else:
            names += ["thermal_time_sd"]
            above = ["ceiling_temperature", "ceiling_temperature_sd", "thermal_time_ratio"]
        names += ["base_temperature"] if self.in_temperature else []
        return names + (above if self.above_optimum else [])

    def parameters(self, of: Mapping[str, Tensor], water: Tensor, temperature: Tensor) -> list:
        """The curve's parameters under these conditions, but for the strays' time."""
        time = of[self.time_constant]
        if self.in_temperature:
            time = time / ramp(temperature - of["base_temperature"], _AT_THE_BASE)
        if self.in_water:
            base, sd = of["base_water_potential"], of["base_water_potential_sd"]
            if self.above_optimum:
                excess = ramp(temperature - of["optimum_temperature"], AT_THE_OPTIMUM)
                base = base + of["water_potential_rise"] * excess
            return [pt.log(time / sd), (water - base) / sd]
        below = [pt.log(time), 1 / of["thermal_time_sd"]]
        if not self.above_optimum:
            return below
        sd = of["ceiling_temperature_sd"]
        above = of["thermal_time"] * of["thermal_time_ratio"] / sd
        return [*below, (of["ceiling_temperature"] - temperature) / sd, above / time]

    def in_order(self, water: Tensor, temperature: Tensor, *values: Tensor) -> list[Tensor]:
        """As `parameters`, with the values in the order of `names`, as `evaluate` needs."""
        return self.parameters(dict(zip(self.names, values, strict=True)), water, temperature)

    def __call__(self, time: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor]:
        *own, of_strays = parameters
        up, left = self.without_strays(time, *own)
        stray = time / (time + of_strays)
        return up + STRAYS * (stray - up), left + STRAYS * (1 - stray - left)

    def without_strays(self, time: Tensor, log_scale: Tensor, *rest: Tensor) -> tuple:
        # At time 0, z is far below any threshold and still finite.
        logs = pt.maximum(log_time(time) - log_scale, -30)
        if self.in_water:
            return self.distribution.shape(rest[0] - pt.exp(-logs))
        z = rest[0] * logs
        if self.above_optimum:
            margin, ratio = rest[1:]
            z = pt.minimum(z, margin - ratio * pt.exp(-logs))
        return self.distribution.shape(z)

    def optimum(self, of: Mapping[str, Floats]) -> Floats:
        """The optimum temperature. Without water, the median seed's two limbs meet there."""
        if self.in_water:
            return of["optimum_temperature"]
        ratio = of["thermal_time_ratio"]
        return (of["ceiling_temperature"] + ratio * of["base_temperature"]) / (1 + ratio)

    def in_the_end(self, parameters: list[Floats]) -> Floats:
        """Of the seeds that can germinate, the share that ever does under these conditions."""
        return evaluate(self.without_strays, np.inf, *parameters)[0]

    def time_of(self, share: Any, log_scale: Floats, *rest: Floats) -> Floats:
        """When that share of the seeds that can germinate is up. It may be never."""
        z = self.distribution.z_of(share)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            if self.in_water:
                return np.exp(log_scale) / np.maximum(rest[0] - z, 0)
            waits = np.exp(z / rest[0])
            if self.above_optimum:
                margin, ratio = rest[1:]
                waits = np.maximum(waits, ratio / np.maximum(margin - z, 0))
            return np.exp(log_scale) * waits
