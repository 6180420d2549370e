"""Germination over time, from counts in the intervals between inspections."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Counts, Floats
from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import check_options, flag, one_of
from priorwise.models.backend import containers, pm, pt
from priorwise.models.design.matrix import Design
from priorwise.models.design.treatments import Treatments, dish_coordinate
from priorwise.models.parts import intervals
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Discrepancy, Picture, Posterior, Statistic
from priorwise.models.records import VERSION, frame_from_record, frame_record
from priorwise.models.time_course import answers, checks, version_1
from priorwise.models.time_course.curves import CURVES
from priorwise.models.time_course.description import describe
from priorwise.models.time_course.setup import Setup, has_replicates
from priorwise.models.time_course.starts import Starts
from priorwise.results.draws import Draws
from priorwise.scores.scores import Scores

# Beyond this a fit takes long enough that nobody would expect `compare` to repeat it.
MAX_DISHES_TO_REFIT = 50
# The settings that a record of version 1 does not state.
_VERSION_1 = {"version": 1, **Limits(False, False, [])._asdict()}


class TimeCourse(Displayed):
    """A share of the seeds (the maximum) germinates, at times that follow `curve`.

    `formula` serves both the maximum and the timing (t50 and slope), unless `maximum=` or
    `timing=` gives one its own. `curve` is "loglogistic", "lognormal" or "weibull". Where there
    are replicates, dishes vary in how many seeds germinate and in how soon. A maximum that follows
    a covariate has a `ceiling`, and may have a `floor`, as in a Trial.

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
        curve: str = "loglogistic",
        dish_variation: bool | None = None,
        ceiling: bool | float | None = None,
        floor: bool | float | None = None,
        prior: Priors | None = None,
    ) -> None:
        if not isinstance(scores, Scores):
            raise InputError(
                f"scores is a {type(scores).__name__}. Read the sheet with pw.Scores.wide, "
                "pw.Scores.long or pw.Scores.intervals first."
            )
        if (scores.removed[scores.table["dish"].duplicated(keep="last")] > 0).any():
            raise InputError(
                "TimeCourse cannot allow for seeds that were removed before a dish's last count. "
                "If they were dead, leave out removed=, and they count as not germinated."
            )
        # The model keeps a copy, so that later edits to the user's tables do not reach it.
        scores = replace(scores)
        self.setup = Setup.of(
            scores,
            Design(scores.dishes, formula if maximum is None else maximum),
            Design(scores.dishes, formula if timing is None else timing),
            CURVES[one_of(curve, "curve", CURVES)],
            None if dish_variation is None else flag(dish_variation, "dish_variation"),
            prior,
            ceiling=ceiling,
            floor=floor,
        )

    @property
    def prior(self) -> Priors:
        """Every prior that the model uses."""
        return self.setup.prior

    @property
    def scores(self) -> Scores:
        return self.setup.scores

    def to_pymc(self) -> "pm.Model":
        """The model in PyMC."""
        setup, data = self.setup, self.setup.intervals
        treatments = Treatments.of(setup.frame)
        coords = {"dish": dish_coordinate(self.scores.dish_labels), "treatment": treatments.labels}
        for part in filter(None, (data, setup.dishes, *setup.predictors)):
            coords |= part.coords()
        with pm.Model(coords=coords) as model:
            treatment = pm.Data("treatment_of_dish", treatments.of_row, dims="dish")

            maximum = setup.maximum.declare(treatments.first_row)
            log_t50, dish_effects = setup.log_t50.declare(treatments.first_row)
            log_slope, _ = setup.log_slope.declare(treatments.first_row)
            maximum = pm.Deterministic("maximum", maximum, dims="treatment")
            t50 = pm.Deterministic("t50", pt.exp(log_t50), dims="treatment")
            slope = pm.Deterministic("slope", pt.exp(log_slope), dims="treatment")

            log_t50, slope, spread = pt.log(t50)[treatment], slope[treatment], None
            if setup.has_stopping_weight:
                done = setup.curve(data.last_time, log_t50, slope)[0]
                version_1.add_stopping_weight(version_1.stopping_shares(setup.pooled), done)
            if setup.dishes:
                log_t50 += dish_effects
                spread = setup.dishes.declare()
            intervals.observe(data, setup.curve, [log_t50, slope], maximum[treatment], spread)
        return model

    @property
    def reported(self) -> list[str]:
        setup = self.setup
        names = [name for predictor in setup.predictors for name in predictor.reported]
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
        return answers.estimate(self.setup, draws, quantity, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return answers.headlines(self.setup, draws)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        check_options(options, answers.new_dish, "predict")
        return answers.new_dish(self.setup, draws, rng, **options)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        check_options(options, answers.picture, "plot")
        return answers.picture(self.setup, draws, **options)

    def observations(self) -> pd.DataFrame:
        data = self.setup.intervals
        labels = [np.array(self.scores.dish_labels, dtype=object)[data.dish], data.end]
        counts = {"count": data.count, "trials": data.sown[data.dish]}
        return pd.DataFrame(counts, pd.MultiIndex.from_arrays(labels, names=["dish", "end"]))

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> Counts:
        return checks.replicate(self.setup, draws, rng)

    def statistics(self, draws: Posterior) -> list[Statistic | Discrepancy]:
        return checks.features(self.setup, draws)

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        values = checks.log_likelihood_of_dishes(self.setup, draws)
        return values, np.ones(values.shape[-1], dtype=np.int64)

    @property
    def has_replicates(self) -> bool:
        return has_replicates(*self.setup.designs)

    def log_likelihood_of_seeds(self, draws: Posterior) -> tuple[Floats, Counts]:
        return checks.log_likelihood_of_seeds(self.setup, draws)

    def without(self, position: int) -> Self | None:
        """The course with that dish emptied, which leaves its priors as they were."""
        if len(self.scores.trials) > MAX_DISHES_TO_REFIT:
            return None
        rest = object.__new__(type(self))
        rest.setup = replace(self.setup, intervals=self.setup.intervals.without(position))
        return rest

    def record(self) -> dict[str, Any]:
        setup = self.setup
        frame, (of_maximum, of_timing) = setup.frame.copy(), setup.designs
        for name in {*of_maximum.covariates, *of_timing.covariates}:
            frame[name] = np.asarray(frame[name])
        return {
            "model": "TimeCourse",
            "version": setup.version,
            "data": frame_record(frame),
            "dishes": list(setup.scores.dish_labels),
            "trials": setup.scores.trials.tolist(),
            "intervals": setup.scores.table.to_dict("list"),
            "unit": setup.scores.unit,
            "maximum": of_maximum.formula,
            "timing": of_timing.formula,
            "curve": setup.curve.name,
            "dish_variation": setup.dishes is not None,
            **setup.maximum.limits._asdict(),
            "prior": self.prior.given(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        dishes = frame_from_record(record["data"], len(record["trials"]))
        table = pd.DataFrame(record["intervals"])
        scores = Scores(dishes, record["dishes"], record["trials"], table, record["unit"])
        record = _VERSION_1 | record
        version = one_of(record["version"], "version", [1, VERSION])
        course = object.__new__(cls)
        course.setup = Setup.of(
            scores,
            Design(dishes, record["maximum"], version),
            Design(dishes, record["timing"], version),
            CURVES[one_of(record["curve"], "curve", CURVES)],
            flag(record["dish_variation"], "dish_variation"),
            Priors(**record["prior"]),
            **{name: record[name] for name in Limits._fields},
        )
        return course

    def sampler_graph(self) -> "pm.Model":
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
            intervals.observe_sparsely(data, setup.curve, [log_t50, slope], maximum, spread)
        return model

    @property
    def structure(self) -> Hashable:
        setup = self.setup
        dishes = setup.dishes.structure if setup.dishes else None
        return setup.curve.name, self._starts.maximum.structure, dishes, setup.has_stopping_weight

    def inputs(self) -> dict[str, NDArray[Any]]:
        setup, starts = self.setup, self._starts
        inputs = {"axis_weights": starts.axis_weights()}
        inputs |= setup.intervals.inputs() | (setup.dishes.inputs() if setup.dishes else {})
        for coordinates in starts.all:
            inputs |= coordinates.inputs()
        if setup.has_stopping_weight:
            inputs["stopping_shares"] = version_1.stopping_shares(setup.pooled)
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
