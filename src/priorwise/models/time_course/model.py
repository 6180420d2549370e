"""Germination over time, from counts in the intervals between inspections."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import flag, one_of
from priorwise.models.backend import containers, pm, pt, standard_deviation
from priorwise.models.design.matrix import Design, describe_columns
from priorwise.models.parts import final_counts as germinated
from priorwise.models.parts.links import LINKS, germination_predictor, logistic
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.protocol import Picture, Posterior, Statistic
from priorwise.models.records import frame_record
from priorwise.models.time_course import answers as time_answers
from priorwise.models.time_course import checks as time_checks
from priorwise.models.time_course.counts import clock, timing_of
from priorwise.models.time_course.curves import (
    CURVES,
    inverse,
    log_time,
    share_between,
    stopping_weight,
)
from priorwise.results.draws import Draws
from priorwise.results.estimate import Floats
from priorwise.scores.scores import Scores


class TimeCourse(Displayed):
    """A share of the seeds (the maximum) germinates, at times that follow `curve`.

    `formula` serves both the maximum and the timing (t50 and slope), unless `maximum=` or
    `timing=` gives one its own. `curve` is "loglogistic", "lognormal" or "weibull". Where there
    are replicates, dishes vary in how many seeds germinate and in how soon.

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
        prior: Priors | None = None,
    ) -> None:
        if not isinstance(scores, Scores):
            raise InputError(
                f"scores is a {type(scores).__name__}. Read the sheet with pw.Scores.wide, "
                "pw.Scores.long or pw.Scores.intervals first."
            )
        self.scores, self.curve = scores, CURVES[one_of(curve, "curve", CURVES)]
        of_maximum = Design(scores.dishes, formula if maximum is None else maximum)
        of_timing = Design(scores.dishes, formula if timing is None else timing)
        # A column that is a factor in either formula is one for by= and at=.
        self.frame = of_maximum.frame.copy()
        for name, values in of_timing.frame.items():
            if name not in of_maximum.factors:
                self.frame[name] = values
        self.timing = seen = timing_of(scores, of_timing, of_maximum)
        most_terms = max(len(of_maximum.coefficients), len(of_timing.coefficients))
        self.dish_variation = (
            len(scores.trials) > most_terms
            if dish_variation is None
            else flag(dish_variation, "dish_variation")
        )

        # The clock's unit drops out, since t50 is set by the length of the trial.
        usual_t50 = float(np.median(seen.last)) / 4
        self.prior = with_defaults(
            prior,
            germination=0.5,
            # Nearly flat. Trial's prior favours 100%, which would stretch any curve still rising.
            germination_sd=4.0 if of_maximum.covariates else 2.0,
            t50=usual_t50,
            t50_sd=1.2,
            # From 1.6 to 30. A longer tail lets a flush within one interval become a sheer step.
            slope=7.0,
            slope_sd=0.75,
            **({"dish_sd": 0.15, "dish_t50_sd": 0.15} if self.dish_variation else {}),
        )
        given = self.prior.given()
        # A t50 of the user's own replaces all that the trial's length suggests.
        self.expects_to_finish = given["t50"] == usual_t50
        self.maximum = germination_predictor(
            "maximum", of_maximum, LINKS["logit"], self.prior, seen.germinated, scores.trials
        )
        seeds = seen.germinated * seen.timed
        dishes = pd.Categorical.from_codes(np.arange(len(seeds)), _unique(scores.dish_labels))
        self.log_t50 = Predictor(
            "log_t50",
            of_timing,
            centre=np.log(given["t50"]),
            spread=given["t50_sd"],
            guess=seen.anchor,
            information=seeds / seen.variance,
            groups={"dish": dishes} if self.dish_variation else None,
            group_scale=given.get("dish_t50_sd", 1.0),
        )
        tail = log_time(seen.latest) - seen.anchor
        self.log_slope = Predictor(
            "log_slope",
            of_timing,
            centre=np.log(given["slope"]),
            spread=given["slope_sd"],
            # Chains start from shallow curves, under which even a straggler is possible.
            guess=-np.log(np.maximum(2 * np.sqrt(seen.variance), np.maximum(tail / 2.5, 0.5))),
            information=seeds.astype(float),
        )
        self._predictors = self.maximum, self.log_t50, self.log_slope

    def to_pymc(self) -> "pm.Model":
        """The model in PyMC: how many seeds are up by the last count, and then when they came."""
        with pm.Model(coords=self.coords()) as model:
            data = containers(self.inputs())
            dish_sd = (
                standard_deviation("dish_sd", data["dish_scale"]) if self.dish_variation else None
            )
            maximum = logistic(self.maximum.build(data))
            log_slope = self.log_slope.build(data)
            # The steeper a curve, the better its t50 is known, so NUTS steps in units of 1 / slope.
            log_t50 = self.log_t50.build(data, unit=pt.exp(-data["axis_weights"] @ log_slope))
            slope = pt.exp(log_slope)

            usual = log_t50 - model["log_t50_group_effects"] if self.dish_variation else log_t50
            done = self.curve(slope * (data["log_last"] - usual))[0]
            pm.Potential("stopping", data["stopping_share"] * pt.log(stopping_weight(done)))

            up_by_last = self.curve(slope * (data["log_last"] - log_t50))[0]
            up_by_last = pt.switch(data["timed"], up_by_last, 1)
            germinated.observe(data["successes"], data["trials"], maximum * up_by_last, dish_sd)

            # A multinomial over each dish's intervals. Empty ones add nothing, so are left out.
            dish = data["of_dish"]
            z = [slope[dish] * (data[edge] - log_t50[dish]) for edge in ("log_start", "log_end")]
            shares = share_between(self.curve, *z) / up_by_last[dish]
            pm.Potential("when", data["count"] * pt.log(shares))
        return model

    @property
    def structure(self) -> Hashable:
        return "TimeCourse", self.curve, self.dish_variation

    @property
    def reported(self) -> list[str]:
        names = [name for predictor in self._predictors for name in predictor.reported]
        return names + ["dish_sd"] * self.dish_variation

    def inputs(self) -> dict[str, NDArray[Any]]:
        seen = self.timing
        used = (seen.count > 0) & seen.timed[seen.dish]
        # It counts once for each free curve, however many dishes and treatments share them.
        design = self.log_t50.design
        share = len(design.coefficients) / len(design.cells) / np.bincount(design.cell)[design.cell]
        return {
            "stopping_share": share * seen.timed * self.expects_to_finish,
            "successes": seen.germinated.astype(float),
            "trials": self.scores.trials.astype(float),
            "timed": seen.timed.astype(float),
            "log_last": np.log(seen.last),
            "of_dish": seen.dish[used],
            "log_start": log_time(seen.start[used]),
            "log_end": np.log(seen.end[used]),
            "count": seen.count[used].astype(float),
            # If one interval holds every seed, a steeper curve hardly narrows t50.
            "axis_weights": self.log_t50.axis_weights() * np.where(seen.in_one_interval, 0.4, 1),
            "dish_scale": np.array(self.prior.dish_sd or 0.0),
            **{name: of for p in self._predictors for name, of in p.inputs().items()},
        }

    def coords(self) -> dict[str, list[str]]:
        own = {
            name: of for predictor in self._predictors for name, of in predictor.coords().items()
        }
        return {"dish": list(self.scores.dish_labels), **own}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        # A curve that starts far from its counts can be flung flat, and stay there.
        lead = inverse(self.curve, np.clip(self.timing.by_anchor, 0.02, 0.98))
        return (
            self.maximum.start(rng, 1.0)
            | self.log_t50.start(rng, 0.5, -lead)
            | self.log_slope.start(rng, 0.2)
        )

    def estimate(
        self,
        draws: Posterior,
        rng: np.random.Generator,
        /,
        *,
        quantity: str = "maximum",
        **options: Any,
    ) -> Draws:
        return time_answers.estimate(self, draws, quantity, **options)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        return time_answers.new_dish(self, draws, rng, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return time_answers.headlines(self, draws)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        return time_answers.picture(self, draws, **options)

    def observations(self) -> pd.DataFrame:
        seen = self.timing
        labels = [np.array(self.scores.dish_labels, dtype=object)[seen.dish], seen.end]
        counts = {"count": seen.count, "trials": self.scores.trials[seen.dish]}
        return pd.DataFrame(counts, pd.MultiIndex.from_arrays(labels, names=["dish", "end"]))

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> NDArray[np.int64]:
        return time_checks.replicate(self, draws, rng)

    def statistics(self, draws: Posterior) -> list[Statistic]:
        return time_checks.features(self, draws)

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, NDArray[np.int64]]:
        return time_checks.of_each_seed(self, draws)

    def describe(self) -> list[str]:
        prior = self.prior.given()
        t50 = clock(float(f"{prior['t50']:.3g}"), self.scores.unit)
        stopping = (
            "Curves that are nearly done by the last count get up to 20 times the weight of those "
            "that are not, since trials are planned to see most of the germination."
        )
        variation = (
            "Dishes vary in how many seeds germinate (beta-binomial) and in log t50 (normal). The "
            "priors for those SDs are half-normal with the scales {dish_sd:.3g} and "
            "{dish_t50_sd:.3g}."
            if self.dish_variation
            else "Dishes are taken not to vary beyond chance."
        )
        return [
            f"The counts are multinomial over the intervals between inspections. The curve is "
            f"{self.curve.__name__}, with logit(maximum) ~ {self.maximum.design.formula}, and log "
            f"t50 and log slope ~ {self.log_t50.design.formula}.",
            *describe_columns(self.frame),
            f"Each treatment has normal priors: on the logit of its maximum, centred on "
            f"{100 * prior['germination']:g}% with an SD of {prior['germination_sd']:.3g}; on log "
            f"t50, centred on {t50} with an SD of {prior['t50_sd']:.3g}; and on log slope, centred "
            f"on {prior['slope']:.3g} with an SD of {prior['slope_sd']:.3g}.",
            *[stopping] * self.expects_to_finish,
            variation.format(**prior),
        ]

    def record(self) -> dict[str, Any]:
        frame = self.frame.copy()
        for name in {*self.maximum.design.covariates, *self.log_t50.design.covariates}:
            frame[name] = np.asarray(frame[name])
        return {
            "model": "TimeCourse",
            "data": frame_record(frame),
            "dishes": list(self.scores.dish_labels),
            "trials": self.scores.trials.tolist(),
            "intervals": self.scores.table.to_dict("list"),
            "unit": self.scores.unit,
            "maximum": self.maximum.design.formula,
            "timing": self.log_t50.design.formula,
            "curve": self.curve.__name__,
            "dish_variation": self.dish_variation,
            "prior": self.prior.given(),
        }

    def _view(self) -> View:
        return View(f"TimeCourse on the {self.scores._view().title}", None, self.describe())


def _unique(labels: Any) -> pd.Index:
    index = pd.Index(list(labels))
    return index if index.is_unique else pd.RangeIndex(len(index))
