"""Germination over time, from counts in the intervals between inspections."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats
from priorwise.core.display import View
from priorwise.core.options import as_list, check_options, one_of
from priorwise.models.backend import Tensor, containers, pm, pt
from priorwise.models.courses.answers import new_dish
from priorwise.models.courses.course import check_scores
from priorwise.models.courses.model import CourseModel, scores_from_record, scores_record
from priorwise.models.design.matrix import Design
from priorwise.models.design.treatments import Treatments, dish_coordinate
from priorwise.models.parts import intervals, observed_rows
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.records import VERSION
from priorwise.models.time_course import answers, version_1
from priorwise.models.time_course.description import describe
from priorwise.models.time_course.setup import DISH, Setup
from priorwise.models.time_course.starts import Starts
from priorwise.results.draws import Draws
from priorwise.scores.scores import Scores

# The settings that a record of version 1 does not state.
_VERSION_1: dict[str, Any] = {"version": 1, "groups": [], "effects_vary": False}
_VERSION_1 |= Limits(False, False, [])._asdict()


class TimeCourse(CourseModel[Setup]):
    """A share of the seeds (the maximum) germinates, at times that follow `curve`.

    `formula` serves both the maximum and the timing (t50 and slope), unless `maximum=` or
    `timing=` gives one its own. `curve` is "loglogistic", "lognormal", "weibull" or "lagged".
    Where there are replicates, dishes vary in how many seeds germinate and in how soon. `groups`,
    `effects_vary`, `ceiling` and `floor` are as in a Trial, and groups differ in timing too.

    `dish_variation` turns the variation between dishes on or off, and `prior` is a `Priors`.

    >>> import pandas as pd
    >>> import priorwise as pw
    >>> sheet = pd.DataFrame({"day": [2, 4, 6, 9], "new": [2, 11, 6, 1]})
    >>> scores = pw.Scores.long(sheet, time="day", count="new", counts="new", trials=25)
    >>> TimeCourse(scores).prior.t50
    2.25
    """

    def __init__(
        self,
        scores: Scores,
        *,
        formula: str = "1",
        maximum: str | None = None,
        timing: str | None = None,
        groups: str | Iterable[str] | None = None,
        curve: str = "loglogistic",
        dish_variation: bool | None = None,
        effects_vary: bool = True,
        ceiling: bool | float | None = None,
        floor: bool | float | None = None,
        prior: Priors | None = None,
    ) -> None:
        check_scores(scores)
        # The model keeps a copy, so that later edits to the user's tables do not reach it.
        scores = replace(scores)
        self.setup = Setup.of(
            scores,
            Design(scores.dishes, formula if maximum is None else maximum),
            Design(scores.dishes, formula if timing is None else timing),
            prior,
            groups=as_list(groups),
            curve=curve,
            dish_variation=dish_variation,
            effects_vary=effects_vary,
            ceiling=ceiling,
            floor=floor,
        )

    @property
    def prior(self) -> Priors:
        """Every prior that the model uses."""
        return self.setup.prior

    def to_pymc(self) -> pm.Model:
        """The model in PyMC. A treatment there is a combination of the formula and the groups."""
        setup, data = self.setup, self.setup.intervals
        treatments = Treatments.of(setup.frame)
        coords = {"dish": dish_coordinate(self.scores.dish_labels), "treatment": treatments.labels}
        for part in filter(None, (data, setup.dishes, *setup.predictors)):
            coords |= part.coords()
        with pm.Model(coords=coords) as model:
            treatment = pm.Data("treatment_of_dish", treatments.of_row, dims="dish")

            maximum = setup.maximum.declare(treatments.first_row)
            log_t50, dish_effects = setup.log_t50.declare(treatments.first_row, apart=DISH)
            log_slope, _ = setup.log_slope.declare(treatments.first_row)
            maximum = pm.Deterministic("maximum", maximum, dims="treatment")
            t50 = pm.Deterministic("t50", pt.exp(log_t50), dims="treatment")
            slope = pm.Deterministic("slope", pt.exp(log_slope), dims="treatment")

            log_t50, slope, spread = pt.log(t50)[treatment], slope[treatment], None
            if setup.has_stopping_weight:
                done = setup.curve(data.last_time, log_t50, slope)[0]
                shares = version_1.stopping_shares(setup.designs[1], data.timed)
                version_1.add_stopping_weight(shares, done)
            if setup.dishes:
                log_t50 += dish_effects
                spread = setup.dishes.declare()
            parameters = [log_t50, slope, *_lag(setup, slope)]
            observed_rows.observe(data, setup.curve, parameters, maximum[treatment], spread)
        return model

    @property
    def reported(self) -> list[str]:
        setup = self.setup
        names = [name for predictor in setup.predictors for name in predictor.reported]
        names += ["lag"] if setup.curve.has_lag else []
        return names + (setup.dishes.reported if setup.dishes else [])

    def describe(self) -> list[str]:
        return describe(self.setup)

    def estimate(
        self,
        draws: Posterior,
        rng: np.random.Generator,
        /,
        *,
        quantity: str = "maximum",
        **options: Any,
    ) -> Draws:
        check_options(options, answers.estimate, "estimate")
        return answers.estimate(self.setup, draws, rng, quantity, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return answers.headlines(self.setup, draws, rng)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        check_options(options, new_dish, "predict")
        return answers.new_dish(self.setup, draws, rng, **options)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        check_options(options, answers.picture, "plot")
        return answers.picture(self.setup, draws, **options)

    def record(self) -> dict[str, Any]:
        setup = self.setup
        return {
            "model": "TimeCourse",
            "version": setup.version,
            **scores_record(setup),
            "maximum": setup.designs[0].formula,
            "timing": setup.designs[1].formula,
            "groups": setup.groups,
            "curve": setup.curve.name,
            "dish_variation": setup.dishes is not None,
            "effects_vary": setup.effects_vary,
            **setup.maximum.limits._asdict(),
            "prior": self.prior.given(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        scores, record = scores_from_record(record), _VERSION_1 | record
        version = one_of(record["version"], "version", [1, VERSION])
        options = ("groups", "curve", "dish_variation", "effects_vary", *Limits._fields)
        course = object.__new__(cls)
        course.setup = Setup.of(
            scores,
            Design(scores.dishes, record["maximum"], version),
            Design(scores.dishes, record["timing"], version),
            Priors(**record["prior"]),
            **{name: record[name] for name in options},
        )
        return course

    def sampler_graph(self) -> pm.Model:
        setup, starts = self.setup, self._starts
        with pm.Model(coords=self.coords()) as model:
            data = containers(self.inputs())
            spread = setup.dishes.declare_for_sampler(data)[1] if setup.dishes else None
            maximum = starts.maximum.declare(data)
            log_slope = starts.log_slope.declare(data)
            # The steeper a curve, the better its t50 is known, so NUTS steps in units of 1 / slope.
            log_t50 = starts.log_t50.declare(data, unit=pt.exp(-data["axis_weights"] @ log_slope))
            slope = pt.exp(log_slope)

            if setup.has_stopping_weight:
                usual = log_t50 - model["log_t50_group_effects"] if setup.dishes else log_t50
                done = setup.curve(data["last"], usual, slope)[0]
                version_1.add_stopping_weight(data["stopping_shares"], done)
            parameters = [log_t50, slope, *_lag(setup, slope)]
            intervals.observe_sparsely(data, setup.curve, parameters, maximum, spread)
        return model

    @property
    def structure(self) -> Hashable:
        setup = self.setup
        dishes = setup.dishes.structure if setup.dishes else None
        parts = tuple(each.structure for each in self._starts.all)
        censors = bool(setup.intervals.censored.any())
        return setup.curve.name, parts, dishes, censors, setup.has_stopping_weight

    def inputs(self) -> dict[str, NDArray[Any]]:
        setup, starts = self.setup, self._starts
        inputs = {"axis_weights": starts.axis_weights()}
        inputs |= setup.intervals.inputs() | (setup.dishes.inputs() if setup.dishes else {})
        for coordinates in starts.all:
            inputs |= coordinates.inputs()
        if setup.has_stopping_weight:
            inputs["stopping_shares"] = version_1.stopping_shares(
                setup.designs[1], setup.intervals.timed
            )
        return inputs

    def coords(self) -> dict[str, list[str]]:
        coords = {"dish": list(self.scores.dish_labels)}
        for coordinates in self._starts.all:
            coords |= coordinates.coords()
        return coords | (self.setup.dishes.coords() if self.setup.dishes else {})

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        return self._starts.first_point(rng)

    @cached_property
    def _starts(self) -> Starts:
        return Starts(self.setup)

    def view(self) -> View:
        return View(f"TimeCourse on the {self.scores.view().title}", None, self.describe())


def _lag(course: Setup, like: Tensor) -> list[Tensor]:
    """Add the lag to the model in context, if the curve has one. It is a share of t50."""
    return [pm.Beta("lag", 1.0, 1.0) * pt.ones_like(like)] if course.curve.has_lag else []
