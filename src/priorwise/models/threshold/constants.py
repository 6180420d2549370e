"""A fitted threshold model's constants, and which of them the data do not determine."""

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.models.checks import cautions
from priorwise.models.design.targets import At, By, targets
from priorwise.models.protocol import Posterior
from priorwise.models.threshold.parameters import PARAMETERS
from priorwise.models.threshold.setup import Setup
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws

_CARDINAL = ["optimum_temperature", "ceiling_temperature"]
# A constant that the prior moves by less than this share of its own SD gets no note for that.
_NEGLIGIBLE = 0.02
_TAIL = 0.025
_MEANINGS = {
    "maximum": "The maximum is the share of seeds that can germinate at all.",
    "base_water_potential": "Below the base water potential, the median seed does not germinate.",
    "base_temperature": "Below the base temperature, no seed germinates.",
    "optimum_temperature": "Above the optimum, warmth begins to hinder germination.",
    "ceiling_temperature": "Above the ceiling, the median seed does not germinate in pure water.",
}


def names(model: Setup) -> list[str]:
    """What this model can be asked for, the most usual first."""
    own = [*model.predictors, *(_CARDINAL if model.curve.in_temperature else [])]
    first = ["base_water_potential", "base_temperature", model.curve.time_constant, *_CARDINAL]
    return list(dict.fromkeys([*(name for name in first if name in own), *own]))


def constant(model: Setup, draws: Posterior, name: str, by: By, at: At) -> Draws:
    if name not in names(model):
        raise InputError(f"This model has no {name}. It has {listed(names(model), most=12)}.")
    where = targets(model.design.frame, [model.design], by, at)
    linear = dict(zip(model.predictors, model.linear(draws, where.rows), strict=True))
    notes = cautions.beyond_the_design(where, model.design)
    if name in _CARDINAL and not model.curve.above_optimum:
        # A fall that begins between the two warmest temperatures may be too slight to show.
        tested = np.unique(model.frame[model.conditions.temperature])
        low = np.full((*linear["maximum"].shape[:2], len(where.labels)), tested[-2])
        high = np.full(low.shape, np.inf)
        note = f"germination had not clearly slowed by {tested[-1]:g} °C, so this has only a bound."
        notes |= dict.fromkeys(range(len(where.labels)), note)
    else:
        values, parts = _value(model, name, model.values(linear.values()))
        low = high = where.mean(values)
        for part in parts:
            predictor, own = (
                model.predictors[part],
                where.mean(linear[part]),
            )
            negligible = _NEGLIGIBLE * predictor.spread
            if part == "maximum":
                own, negligible = low, _NEGLIGIBLE
            notes |= cautions.led_by_prior(predictor, draws, where, own, negligible)
        if name == "optimum_temperature":
            notes |= _outside_the_series(model, low)
    unit = PARAMETERS[name].unit.format(clock=model.scores.unit).strip()
    title = name.replace("_sd", " SD").replace("_", " ") + (f" ({unit})" if unit else "")
    return Bounded.between(
        low,
        high,
        name=title + where.caption,
        labels=where.labels,
        scale="proportion" if name == "maximum" else "number",
        unit=unit,
        meaning=_MEANINGS.get(name, ""),
        notes=notes,
    )


def _value(model: Setup, name: str, of: dict[str, Floats]) -> tuple[Floats, list[str]]:
    """A constant's draws, and the parameters whose priors could decide it."""
    if name in of:
        return of[name], [name]
    if name == "optimum_temperature":
        return model.curve.optimum(of), ["ceiling_temperature", "thermal_time_ratio"]
    degrees = -of["base_water_potential"] / of["water_potential_rise"]
    return of["optimum_temperature"] + degrees, ["water_potential_rise"]


def _outside_the_series(model: Setup, optimum: Floats) -> dict[int, str]:
    tested = model.frame[model.conditions.temperature]
    outside = ((optimum < tested.min()) | (optimum > tested.max())).mean(axis=(0, 1))
    note = (
        f"the optimum may lie outside the temperatures tested ({tested.min():g} to "
        f"{tested.max():g} °C), so the data do not determine it."
    )
    return cautions.noted(outside > _TAIL, note)
