"""A time course's checked data, designs, priors and predictors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.models.backend import evaluate
from priorwise.models.design.matrix import Design
from priorwise.models.design.treatments import dish_coordinate
from priorwise.models.parts.intervals import Intervals
from priorwise.models.parts.links import logistic
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.protocol import Posterior
from priorwise.models.time_course.counts import Pooled, time_in_words
from priorwise.models.time_course.curves import TimeCurve
from priorwise.scores.scores import Scores


@dataclass(frozen=True, eq=False)
class Setup:
    """`frame` has the columns of both formulas, with a row for each dish.

    If it `expects_to_finish`, the prior favours curves that are nearly done by the last count.
    """

    scores: Scores
    intervals: Intervals
    frame: pd.DataFrame
    curve: TimeCurve
    dish_variation: bool
    prior: Priors
    expects_to_finish: bool
    maximum: Predictor
    log_t50: Predictor
    log_slope: Predictor

    @classmethod
    def of(
        cls,
        scores: Scores,
        of_maximum: Design,
        of_timing: Design,
        curve: TimeCurve,
        dish_variation: bool | None,
        prior: Priors | None,
    ) -> "Setup":
        data = Intervals.of(scores)
        if data.first_time.min() == data.last_time.max():
            raise InputError(
                f"Every dish was counted only once, at {time_in_words(data.end[0], scores.unit)}, "
                "which says nothing about timing. For final counts, use pw.Trial."
            )
        # A column that is a factor in either formula is one for by= and at=.
        frame = of_maximum.frame.copy()
        for name, values in of_timing.frame.items():
            if name not in of_maximum.factors:
                frame[name] = values
        if dish_variation is None:
            dish_variation = has_replicates(of_maximum, of_timing)

        # The default t50 follows the length of the trial, so the clock's unit does not matter.
        usual_t50 = float(np.median(data.last_time)) / 4
        prior = with_defaults(
            prior,
            germination=0.5,
            # This is nearly flat. Trial's wider prior favours 100%, which would stretch any curve
            # that is still rising.
            germination_sd=4.0 if of_maximum.covariates else 2.0,
            t50=usual_t50,
            t50_sd=1.2,
            # 95% of slopes lie from 1.6 to 30. With a longer tail, a flush within one interval
            # could be fitted as a vertical step.
            slope=7.0,
            slope_sd=0.75,
            **({"dish_sd": 0.15, "dish_t50_sd": 0.15} if dish_variation else {}),
        )
        given = prior.given()
        labels = dish_coordinate(scores.dish_labels)
        dishes = pd.Categorical(labels, categories=labels)
        return cls(
            scores=scores,
            intervals=replace(data, timed=Pooled(data, of_timing).timed(of_maximum)),
            frame=frame,
            curve=curve,
            dish_variation=dish_variation,
            prior=prior,
            # A t50 of the user's own replaces all that the trial's length suggests.
            expects_to_finish=given["t50"] == usual_t50,
            maximum=Predictor(
                "maximum",
                of_maximum,
                centre=float(special.logit(given["germination"])),
                spread=given["germination_sd"],
            ),
            log_t50=Predictor(
                "log_t50",
                of_timing,
                centre=np.log(given["t50"]),
                spread=given["t50_sd"],
                groups={"dish": dishes} if dish_variation else None,
                group_scale=given.get("dish_t50_sd", 1.0),
            ),
            log_slope=Predictor(
                "log_slope", of_timing, centre=np.log(given["slope"]), spread=given["slope_sd"]
            ),
        )

    @property
    def predictors(self) -> tuple[Predictor, Predictor, Predictor]:
        return self.maximum, self.log_t50, self.log_slope

    @property
    def pooled(self) -> Pooled:
        return Pooled(self.intervals, self.log_t50.design)

    @property
    def stopping_share(self) -> Floats:
        """Each dish's share of the stopping weight, which counts once for each free curve."""
        design = self.log_t50.design
        share = len(design.coefficients) / len(design.cells) / np.bincount(design.cell)[design.cell]
        return share * self.intervals.timed * self.expects_to_finish

    def fitted(self, draws: Posterior) -> tuple[Floats, Floats, Floats]:
        """The maximum, log t50 and slope of each dish's treatment, without the dish's own speed."""
        return (
            evaluate(logistic, self.maximum.fitted(draws)),
            self.log_t50.fitted(draws, in_groups=False),
            np.exp(self.log_slope.fitted(draws)),
        )

    def speed_sd(self, draws: Posterior) -> Floats:
        """The SD of log t50 between dishes, with the axes (chain, draw, 1)."""
        if self.dish_variation:
            return self.log_t50.sd_between(draws, ["dish"])[..., None]
        return np.zeros_like(draws["log_t50_coefficients"][..., :1])


def has_replicates(*designs: Design) -> bool:
    """Whether there are more dishes than any of the formulas has coefficients."""
    return all(len(design.frame) > len(design.coefficients) for design in designs)
