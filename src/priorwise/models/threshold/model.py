"""Germination over time, against water potential, temperature or both."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats
from priorwise.core.display import View
from priorwise.core.options import check_options
from priorwise.models.backend import containers, pm
from priorwise.models.courses.answers import new_dish
from priorwise.models.courses.course import check_scores
from priorwise.models.courses.model import CourseModel, scores_from_record, scores_record
from priorwise.models.design.treatments import Treatments, dish_coordinate
from priorwise.models.parts import observed_rows
from priorwise.models.parts.transforms import NonCentred
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.threshold import answers, sampler
from priorwise.models.threshold.description import describe
from priorwise.models.threshold.parameters import PARAMETERS, Prior
from priorwise.models.threshold.rough_fit import RoughFit
from priorwise.models.threshold.setup import Setup
from priorwise.results.draws import Draws
from priorwise.scores.scores import Scores

# This is in the log posterior.
_CLEARLY_BETTER = 6.0


class Threshold(CourseModel[Setup]):
    """Hydrotime, thermal time or hydrothermal time, by which columns are named.

    `water` is a column of water potentials in MPa, and `temperature` one in °C. `formula` gives
    lots or cultivars their own parameters. Seeds' thresholds have a `distribution` that is
    "normal", "gumbel" or "logistic". Temperatures `above_optimum` are modelled if the data reach
    them. `prior` maps a parameter's name to its median and SD.

    With `dish_variation=False`, dishes differ by chance alone.

    >>> import pandas as pd
    >>> sheet = pd.DataFrame({"psi": [0, -0.4, -0.8], "D2": [20, 6, 0], "D6": [4, 14, 5]})
    >>> model = Threshold(Scores.wide(sheet, counts="new", trials=25), water="psi")
    >>> model.prior["base_water_potential"]
    (-0.8, 1.0)
    """

    def __init__(
        self,
        scores: Scores,
        *,
        water: str | None = None,
        temperature: str | None = None,
        formula: str = "1",
        distribution: str = "normal",
        dish_variation: bool = True,
        above_optimum: bool | None = None,
        prior: Mapping[str, Any] | None = None,
    ) -> None:
        check_scores(scores)
        # The model keeps a copy, so that later edits to the user's tables do not reach it.
        scores, prior = replace(scores), {} if prior is None else prior
        options: dict[str, Any] = {
            "water": water,
            "temperature": temperature,
            "formula": formula,
            "distribution": distribution,
            "dish_variation": dish_variation,
        }
        is_open = above_optimum is None and temperature is not None
        self.setup = Setup.of(scores, prior, above_optimum=above_optimum or is_open, **options)
        if not is_open:
            return
        curve = self.setup.curve
        only_above = set(curve.names) - set(replace(curve, above_optimum=False).names)
        # A prior for what lies above the optimum shows that the user means to model it.
        if only_above.isdisjoint(prior):
            below = Setup.of(scores, prior, above_optimum=False, **options)
            rough = RoughFit(below)
            if not _passes_the_optimum(self.setup, self._rough, rough):
                self.setup, self._rough = below, rough

    @property
    def prior(self) -> Prior:
        """Every prior that the model uses."""
        return dict(self.setup.prior)

    def to_pymc(self) -> pm.Model:
        """The model in PyMC. A treatment there is a combination of the formula's columns."""
        setup, data = self.setup, self.setup.intervals
        treatments = Treatments.of(setup.design.frame)
        coords = {"dish": dish_coordinate(self.scores.dish_labels), "treatment": treatments.labels}
        for part in filter(None, (data, setup.dishes, *setup.predictors.values())):
            coords |= part.coords()
        with pm.Model(coords=coords) as model:
            treatment = pm.Data("treatment_of_dish", treatments.of_row, dims="dish")
            water, temperature = setup.conditions.values(setup.frame)
            water = pm.Data("water_potential", water, dims="dish")
            temperature = pm.Data("temperature", temperature, dims="dish")

            values = {}
            for name, predictor in setup.predictors.items():
                value = PARAMETERS[name].scale.inverse(predictor.declare(treatments.first_row)[0])
                values[name] = pm.Deterministic(name, value, dims="treatment")[treatment]
            log_time, *rest = setup.curve.parameters(values, water, temperature)

            spread = None
            if setup.dishes:
                sd = pm.HalfNormal("dish_t50_sd", setup.prior["dish_t50_sd"])
                log_time += pm.Normal(
                    "dish_effects", 0, sd, dims="dish", default_transform=NonCentred()
                )
                spread = setup.dishes.declare()
            parameters = [log_time, *rest, setup.time_of_strays]
            observed_rows.observe(data, setup.curve, parameters, values["maximum"], spread)
        return model

    @property
    def reported(self) -> list[str]:
        setup = self.setup
        names = [name for predictor in setup.predictors.values() for name in predictor.reported]
        if setup.dishes:
            names += ["dish_t50_sd", "dish_effects", *setup.dishes.reported]
        return names

    def describe(self) -> list[str]:
        return describe(self.setup)

    def estimate(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        check_options(options, answers.estimate, "estimate")
        return answers.estimate(self.setup, draws, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return answers.headlines(self.setup, draws)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        check_options(options, new_dish, "predict")
        return answers.new_dish(self.setup, draws, rng, **options)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        check_options(options, answers.picture, "plot")
        return answers.picture(self.setup, draws, **options)

    def record(self) -> dict[str, Any]:
        setup = self.setup
        options = {
            **setup.conditions._asdict(),
            "formula": setup.design.formula,
            "distribution": setup.curve.distribution.name,
            "dish_variation": setup.dishes is not None,
            "above_optimum": setup.curve.above_optimum,
            "prior": setup.prior,
        }
        return {"model": "Threshold", **scores_record(setup), "options": options}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(scores_from_record(record), **record["options"])

    def sampler_graph(self) -> pm.Model:
        with pm.Model(coords=self.coords()) as model:
            sampler.declare(self.setup, containers(self.inputs()))
        return model

    @property
    def structure(self) -> Hashable:
        setup = self.setup
        dishes = setup.dishes.structure if setup.dishes else None
        return setup.curve, dishes, bool(setup.intervals.censored.any())

    def inputs(self) -> dict[str, NDArray[Any]]:
        return sampler.inputs(self.setup, self._rough)

    def coords(self) -> dict[str, list[str]]:
        setup = self.setup
        size = len(setup.predictors) * len(setup.design.coefficients)
        coords = {"dish": list(self.scores.dish_labels), "axis": [str(n) for n in range(size)]}
        for part in filter(None, (setup.dishes, *setup.predictors.values())):
            coords |= part.coords()
        return coords

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        return sampler.first_point(self.setup, self._rough, rng)

    @cached_property
    def _rough(self) -> RoughFit:
        return RoughFit(self.setup)

    def view(self) -> View:
        return View(f"Threshold on the {self.scores.view().title}", None, self.describe())


def _passes_the_optimum(whole: Setup, of_whole: RoughFit, of_below: RoughFit) -> bool:
    """Whether a fall above the optimum fits clearly better, and some dishes were above it."""
    temperature = whole.conditions.values(whole.frame)[1]
    is_reached = (temperature > whole.curve.optimum(of_whole.values)).any()
    return bool(is_reached and of_below.cost - of_whole.cost > _CLEARLY_BETTER)
