"""What a threshold model estimates: each parameter's scale, unit and default prior."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from priorwise.core.errors import InputError, unknown
from priorwise.core.options import fraction, positive, real
from priorwise.models.backend import Tensor, pt
from priorwise.models.parts.dishes import DISH_SCALE
from priorwise.models.parts.links import logistic

# By name, a median with an SD on the parameter's scale, or the scale of a half-normal.
Prior = dict[str, Any]


class Scale(NamedTuple):
    """The scale on which a parameter has a normal prior, and on which effects add."""

    prefix: str
    check: Callable[[Any, str], float]
    forward: Callable[[Any], Any]
    inverse: Callable[[Tensor], Tensor]


def _itself(value: Any) -> Any:
    return value


def _exp(value: Tensor) -> Tensor:
    return pt.exp(value)


_PLAIN = Scale("", real, _itself, _itself)
_LOG = Scale("log_", positive, np.log, _exp)
_LOGIT = Scale("logit_", fraction, special.logit, logistic)


class Parameter(NamedTuple):
    """Where `unit` holds the clock's, `median` is in units of the trial's usual time."""

    scale: Scale
    median: float
    sd: float
    unit: str = ""


# The priors are wide enough for any crop or wild species, and for a dormant lot.
PARAMETERS = {
    "maximum": Parameter(_LOGIT, 0.8, 2.0),
    "hydrotime": Parameter(_LOG, 0.5, 1.5, "MPa {clock}"),
    "thermal_time": Parameter(_LOG, 15.0, 1.5, "°C {clock}"),
    "hydrothermal_time": Parameter(_LOG, 8.0, 1.5, "MPa °C {clock}"),
    "base_water_potential": Parameter(_PLAIN, -0.8, 1.0, "MPa"),
    "base_water_potential_sd": Parameter(_LOG, 0.25, 0.8, "MPa"),
    "water_potential_rise": Parameter(_LOG, 0.08, 1.0, "MPa per °C"),
    "thermal_time_sd": Parameter(_LOG, 0.3, 0.8),
    "thermal_time_ratio": Parameter(_LOG, 0.4, 1.2),
    "base_temperature": Parameter(_PLAIN, 4.0, 6.0, "°C"),
    "optimum_temperature": Parameter(_PLAIN, 22.0, 8.0, "°C"),
    "ceiling_temperature": Parameter(_PLAIN, 36.0, 8.0, "°C"),
    "ceiling_temperature_sd": Parameter(_LOG, 2.5, 0.8, "°C"),
}
BETWEEN_DISHES = {"dish_sd": DISH_SCALE, "dish_t50_sd": 0.15}


def completed(given: Any, names: list[str], usual_time: float, dishes_vary: bool) -> Prior:
    """The user's priors, checked, with the defaults for the rest."""
    prior: Prior = {}
    for name in names:
        _, median, sd, unit = PARAMETERS[name]
        prior[name] = median * (usual_time if "{clock}" in unit else 1), sd
    prior |= BETWEEN_DISHES if dishes_vary else {}
    if not isinstance(given, Mapping):
        raise InputError(f"prior is {given!r}. Give a dict such as {{'base_temperature': (0, 2)}}.")
    for name, value in given.items():
        if name not in prior:
            raise unknown("prior", name, prior)
        what = f"the prior's {name}"
        if name in BETWEEN_DISHES:
            prior[name] = fraction(value, what)
        elif np.shape(value) != (2,):
            raise InputError(f"{what} is {value!r}. Give its median and its SD.")
        else:
            median = PARAMETERS[name].scale.check(value[0], what)
            if not np.isfinite(median):
                raise InputError(f"{what} is {value!r}. Give a finite median.")
            prior[name] = median, positive(value[1], f"the SD of {what}")
    return prior
