"""The coordinates in which NUTS sees a threshold model. They change its speed, not its posterior.

The parameters are strongly correlated, with each other and with the dishes' speeds. So NUTS steps
along the axes of a rough fit, and each dish's speed follows as far as its own counts demand. What
it steps in is each predictor's value at a few treatments, the anchors.

In hydrothermal time, an optimum below the coldest temperature trades against the base water
potential along a long, bent ridge. So NUTS moves in what the counts do show: the base water
potential at the coldest temperature, and the `lead` of the optimum over that temperature.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from priorwise.core.arrays import Floats
from priorwise.models.backend import Tensor, pm, pt
from priorwise.models.coordinates.share import most_informative
from priorwise.models.courses.curves import ramp
from priorwise.models.parts import intervals
from priorwise.models.parts.transforms import standard_deviation
from priorwise.models.threshold.curves import AT_THE_OPTIMUM
from priorwise.models.threshold.parameters import PARAMETERS
from priorwise.models.threshold.rough_fit import RoughFit
from priorwise.models.threshold.setup import Setup

_BASE, _OPTIMUM, _RISE = "base_water_potential", "optimum_temperature", "water_potential_rise"


def declare(model: Setup, data: Mapping[str, Tensor]) -> None:
    """Add the priors and the counts to the model in context."""
    offset, names = data["steps"] @ pm.Flat("raw", dims="axis"), list(model.predictors)
    if _OPTIMUM in names:
        # The lead is positive, so it levels off near 0, and so does all that follows it.
        free = (data["mode"] + offset).reshape((len(names), -1))[names.index(_OPTIMUM)]
        lead = data["lead_error"] * pt.softplus(free / data["lead_error"])
        offset += data["follows_lead"] @ (lead - free)
    rows = (data["mode"] + offset).reshape((len(names), -1))
    at_anchors = {name: rows[at] for at, name in enumerate(names)}
    if _OPTIMUM in names:
        excess = AT_THE_OPTIMUM**2 / 4 / lead
        at_anchors[_OPTIMUM] = data["temperature"].min() + lead - excess
        at_anchors[_BASE] -= pt.exp(at_anchors[_RISE]) * excess
        pm.Potential("lead", pt.log1p(excess / lead) - pt.softplus(-free / data["lead_error"]))

    positions = pt.stack(list(at_anchors.values())) @ data["from_anchors"].T
    pm.Potential("prior", pm.Normal.logp(positions.ravel(), data["centre"], data["spread"]))
    linear, values = positions @ data["basis"].T, {}
    for at, (name, predictor) in enumerate(model.predictors.items()):
        coefficients, variable = data["to_coefficients"] @ positions[at], predictor.variable
        pm.Deterministic(variable("coefficients"), coefficients, dims=variable("term"))
        values[name] = PARAMETERS[name].scale.inverse(linear[at])
    log_time, *rest = model.curve.parameters(values, data["water"], data["temperature"])

    spread = None
    if model.dishes:
        spread = model.dishes.declare_for_sampler(data)[1]
        sd = standard_deviation("dish_t50_sd", data["dish_t50_scale"])
        width = pt.sqrt(1 + sd**2 * data["information"])
        pull = sd * (data["score"] - data["shared"] @ offset) / width
        raw = pm.Normal("dish_raw", -pull, width, dims="dish")
        log_time += pm.Deterministic("dish_effects", sd * (raw + pull) / width, dims="dish")
    parameters = [log_time, *rest, data["time_of_strays"]]
    intervals.observe_sparsely(data, model.curve, parameters, values["maximum"], spread)


def inputs(model: Setup, rough: RoughFit) -> dict[str, NDArray[Any]]:
    axes, names = model.predictors["maximum"].plain_axes, list(model.predictors)
    water, temperature = model.conditions.values(model.frame)
    anchors = axes.basis[most_informative(axes.basis, np.ones(len(axes.basis)))]

    def seen(position: Floats) -> Floats:
        """From the prior's axes to what NUTS steps in."""
        of = dict(zip(names, position.reshape(len(names), -1) @ anchors.T, strict=True))
        if _OPTIMUM in of:
            above = of[_OPTIMUM] - temperature.min()
            of[_BASE] = of[_BASE] + np.exp(of[_RISE]) * ramp(-above, AT_THE_OPTIMUM)
            of[_OPTIMUM] = ramp(above, AT_THE_OPTIMUM)
        return np.concatenate(list(of.values()))

    mode, information = seen(rough.mode), rough.information
    slopes = optimize.approx_fprime(rough.mode, seen)
    found = {
        "mode": mode,
        "centre": rough.centre,
        "spread": rough.spread,
        "from_anchors": np.linalg.inv(anchors),
        "basis": axes.basis[model.design.cell],
        "to_coefficients": axes.to_coefficients,
        "water": water,
        "temperature": temperature,
        "time_of_strays": model.time_of_strays,
        **model.intervals.inputs(),
    }
    if model.dishes:
        variance = _variance_of_speeds(rough)
        taken = variance / (1 + variance * rough.own_information)
        information = information - rough.shared.T * taken @ rough.shared
        found |= model.dishes.inputs() | {
            "dish_t50_scale": np.array(model.prior["dish_t50_sd"]),
            "information": rough.own_information,
            "score": rough.score,
            "shared": rough.shared @ np.linalg.inv(slopes),
        }
    covariance = slopes @ np.linalg.solve(information, slopes.T)
    if _OPTIMUM in names:
        own = np.repeat(names, len(anchors)) == _OPTIMUM
        found["lead_error"] = np.sqrt(np.diag(covariance)[own])
        found["follows_lead"] = np.linalg.solve(covariance[own][:, own], covariance[own]).T
    return found | {"steps": np.linalg.cholesky(covariance)}


def first_point(model: Setup, rough: RoughFit, rng: np.random.Generator) -> dict[str, Floats]:
    if not model.dishes:
        return {}
    sd = np.sqrt(_variance_of_speeds(rough)) * rng.uniform(0.5, 1.5, 1)
    return model.dishes.start(rng) | {"dish_t50_sd": sd}


def _variance_of_speeds(rough: RoughFit) -> float:
    """By the method of moments, within the range that dishes really have."""
    excess = (rough.score**2 - rough.own_information).sum() / (rough.own_information**2).sum()
    return float(np.clip(excess, 0.03**2, 0.3**2))
