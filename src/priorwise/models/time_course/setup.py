"""A time course's checked data, designs, priors and predictors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.models.design.matrix import Design
from priorwise.models.design.targets import At, By, Targets, targets
from priorwise.models.design.treatments import dish_coordinate
from priorwise.models.parts.dishes import DISH_SCALE, DishVariation
from priorwise.models.parts.final_counts import Spread
from priorwise.models.parts.intervals import Intervals
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.links import LINKS
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.parts.share import Share, room_for_curves
from priorwise.models.protocol import Posterior
from priorwise.models.time_course.counts import Pooled, time_in_words
from priorwise.models.time_course.curves import TimeCurve
from priorwise.scores.scores import Scores


@dataclass(frozen=True, eq=False)
class Setup:
    """`frame` has the columns of both formulas, with a row for each dish."""

    scores: Scores
    intervals: Intervals
    frame: pd.DataFrame
    curve: TimeCurve
    prior: Priors
    dishes: DishVariation | None
    maximum: Share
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
        **limit_options: Any,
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

        limits = Limits.of(of_maximum, {}, data.germinated, data.sown, **limit_options)

        prior = with_defaults(
            prior,
            germination=0.5,
            # This is nearly flat. Trial's wider prior favours 100%, which would stretch any curve
            # that is still rising.
            germination_sd=room_for_curves(2.0, of_maximum),
            t50=_default_t50(data),
            t50_sd=1.2,
            # 95% of slopes lie from 1.6 to 30. With a longer tail, a flush within one interval
            # could be fitted as a vertical step.
            slope=7.0,
            slope_sd=0.75,
            **({"dish_sd": DISH_SCALE, "dish_t50_sd": 0.15} if dish_variation else {}),
            **limits.default_priors(),
        )
        given = prior.given()
        labels = dish_coordinate(scores.dish_labels)
        each_dish = pd.Categorical(labels, categories=labels)
        dishes = None
        if dish_variation:
            columns = of_maximum.frame, of_maximum.discrete
            dishes = DishVariation(*columns, data.sown, given["dish_sd"], of_maximum.version)
        logit_maximum = Predictor(
            "maximum",
            of_maximum,
            centre=float(special.logit(given["germination"])),
            spread=given["germination_sd"],
        )
        return cls(
            scores=scores,
            intervals=replace(data, timed=Pooled(data, of_timing).timed(of_maximum)),
            frame=frame,
            curve=curve,
            prior=prior,
            dishes=dishes,
            maximum=Share.of(logit_maximum, LINKS["logit"], limits, prior),
            log_t50=Predictor(
                "log_t50",
                of_timing,
                centre=np.log(given["t50"]),
                spread=given["t50_sd"],
                groups={"dish": each_dish} if dish_variation else None,
                group_scale=given.get("dish_t50_sd", 1.0),
            ),
            log_slope=Predictor(
                "log_slope", of_timing, centre=np.log(given["slope"]), spread=given["slope_sd"]
            ),
        )

    @property
    def predictors(self) -> list[Predictor]:
        return [*self.maximum.predictors, self.log_t50, self.log_slope]

    @property
    def designs(self) -> tuple[Design, Design]:
        """Those of the maximum and of the timing."""
        return self.maximum.predictor.design, self.log_t50.design

    @property
    def pooled(self) -> Pooled:
        return Pooled(self.intervals, self.log_t50.design)

    @property
    def version(self) -> int:
        return self.log_t50.design.version

    @property
    def has_stopping_weight(self) -> bool:
        """See version_1.py."""
        return self.version == 1 and self.prior.t50 == _default_t50(self.intervals)

    def targets(self, by: By, at: At) -> Targets:
        return targets(self.frame, self.designs, by, at)

    def fitted(self, draws: Posterior) -> tuple[Floats, Floats, Floats]:
        """The maximum, log t50 and slope of each dish's treatment, without the dish's own speed."""
        return (
            self.maximum.fitted(draws),
            self.log_t50.fitted(draws, in_groups=False),
            np.exp(self.log_slope.fitted(draws)),
        )

    def spread(self, draws: Posterior) -> Spread | None:
        """How dishes like each one vary in their final count."""
        return self.dishes.fitted(draws) if self.dishes else None

    def speed_sd(self, draws: Posterior) -> Floats:
        """The SD of log t50 between dishes, with the axes (chain, draw, 1)."""
        if self.dishes:
            return self.log_t50.sd_between(draws, "dish")[..., None]
        return np.zeros_like(draws["log_t50_coefficients"][..., :1])


def _default_t50(data: Intervals) -> float:
    """It follows the length of the trial, so the clock's unit does not matter."""
    return float(np.median(data.last_time)) / 4


def has_replicates(*designs: Design) -> bool:
    """Whether there are more dishes than any of the formulas has coefficients."""
    return all(len(design.frame) > len(design.coefficients) for design in designs)
