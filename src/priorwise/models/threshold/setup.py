"""A threshold model's checked data, priors and predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import flag, one_of
from priorwise.models.backend import evaluate
from priorwise.models.courses.course import Course, check_timing, usual_time
from priorwise.models.design.matrix import Design
from priorwise.models.parts.dishes import DishVariation
from priorwise.models.parts.intervals import Intervals
from priorwise.models.parts.predictor import Predictor
from priorwise.models.protocol import Posterior
from priorwise.models.threshold.conditions import Conditions
from priorwise.models.threshold.curves import DISTRIBUTIONS, ThresholdCurve
from priorwise.models.threshold.parameters import PARAMETERS, Prior, completed
from priorwise.scores.scores import Scores


@dataclass(frozen=True, eq=False)
class Setup(Course):
    """`predictors` has one for the maximum and one for each of the curve's `names`."""

    if_treatments_misfit = (
        "Thresholds do not explain every treatment. Try another distribution=, or give each "
        "treatment its own curve with pw.TimeCourse."
    )
    if_curves_misfit = "Try another distribution=, or pw.TimeCourse."

    curve: ThresholdCurve
    conditions: Conditions
    prior: Prior
    predictors: dict[str, Predictor]

    @classmethod
    def of(
        cls,
        scores: Scores,
        prior: Any,
        *,
        water: Any,
        temperature: Any,
        formula: str,
        distribution: str,
        dish_variation: bool,
        above_optimum: bool,
    ) -> Setup:
        data, design = Intervals.of(scores), Design(scores.dishes, formula)
        check_timing(data, scores.unit)
        conditions = Conditions.of(scores.dishes, water, temperature)
        if both := [name for name in conditions.names if name in design.frame]:
            raise InputError(f"The model has {listed(both)} already. Leave it out of formula.")
        if not data.germinated.any():
            raise InputError("No seed germinated, so there is no threshold to find.")
        if flag(above_optimum, "above_optimum") and temperature is None:
            raise InputError("above_optimum needs temperature=.")
        curve = ThresholdCurve(
            DISTRIBUTIONS[one_of(distribution, "distribution", DISTRIBUTIONS)],
            in_water=water is not None,
            in_temperature=temperature is not None,
            above_optimum=above_optimum,
        )
        values = dict(zip(conditions, conditions.values(scores.dishes), strict=True))
        frame = design.frame.join(pd.DataFrame(values)[conditions.names])

        names, dishes = ["maximum", *curve.names], None
        prior = completed(prior, names, usual_time(data), flag(dish_variation, "dish_variation"))
        if dish_variation:
            dishes = DishVariation(frame, list(frame), data.sown, prior["dish_sd"], design.version)
        predictors = {}
        for name in names:
            scale, (median, sd) = PARAMETERS[name].scale, prior[name]
            centre = float(scale.forward(median))
            predictors[name] = Predictor(scale.prefix + name, design, centre=centre, spread=sd)
        return cls(scores, data, frame, [], curve, dishes, conditions, prior, predictors)

    @property
    def design(self) -> Design:
        return self.predictors["maximum"].design

    @property
    def designs(self) -> tuple[Design, Design]:
        return self.design, self.design

    @property
    def time_of_strays(self) -> Floats:
        return np.full(len(self.frame), usual_time(self.intervals))

    def linear(self, draws: Posterior, rows: pd.DataFrame) -> list[Floats]:
        """Each predictor at these rows."""
        matrix = self.design.rows(rows)
        return [predictor.at(draws, matrix, {}) for predictor in self.predictors.values()]

    def values(self, linear: Any) -> dict[str, Floats]:
        """Each parameter in its own unit."""
        pairs = zip(self.predictors, linear, strict=True)
        return {name: evaluate(PARAMETERS[name].scale.inverse, of) for name, of in pairs}

    def under(self, conditions: Any, linear: Any) -> tuple[Floats, list[Floats]]:
        """The maximum and the curve's parameters, at these water potentials and temperatures."""
        maximum, *values = self.values(linear).values()
        return maximum, evaluate(self.curve.in_order, *conditions, *values)

    def fitted(self, draws: Posterior) -> tuple[Floats, list[Floats]]:
        linear = [predictor.fitted(draws) for predictor in self.predictors.values()]
        maximum, parameters = self.under(self.conditions.values(self.frame), linear)
        return maximum, [*parameters, self.time_of_strays]

    def dish_effects(self, draws: Posterior) -> Any:
        return draws["dish_effects"] if self.dishes else 0.0

    def speed_sd(self, draws: Posterior) -> Floats:
        if self.dishes:
            return draws["dish_t50_sd"][..., None]
        return np.zeros_like(draws["logit_maximum_coefficients"][..., :1])
