"""A time course's checked data, designs, priors and predictors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from priorwise.core.arrays import Floats, distinct
from priorwise.core.errors import InputError
from priorwise.core.options import flag, one_of
from priorwise.models.courses.course import Course, check_timing, has_replicates, usual_time
from priorwise.models.courses.curves import CURVES, TimeCurve
from priorwise.models.design.groups import read_groups
from priorwise.models.design.matrix import Design
from priorwise.models.design.treatments import dish_coordinate
from priorwise.models.parts.dishes import DISH_SCALE, DishVariation
from priorwise.models.parts.intervals import Intervals
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.links import LINKS
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.parts.share import Share, room_for_curves
from priorwise.models.parts.varying import can_vary
from priorwise.models.protocol import Posterior
from priorwise.models.time_course.counts import Pooled
from priorwise.scores.scores import Scores

DISH = "dish"


@dataclass(frozen=True, eq=False)
class Setup(Course):
    """Where dishes vary, they are one more grouping in `log_t50`."""

    if_treatments_misfit = "Try an interaction, or C() in place of a straight line."
    if_curves_misfit = (
        "Try another curve=, such as 'lagged' for a sudden start. Two flushes or a missed count "
        "fit none."
    )

    curve: TimeCurve
    effects_vary: bool
    prior: Priors
    maximum: Share
    log_t50: Predictor
    log_slope: Predictor

    @classmethod
    def of(
        cls,
        scores: Scores,
        of_maximum: Design,
        of_timing: Design,
        prior: Priors | None,
        *,
        groups: list[str],
        curve: str,
        dish_variation: bool | None,
        effects_vary: bool,
        **limit_options: Any,
    ) -> Setup:
        data = Intervals.of(scores)
        check_timing(data, scores.unit)
        # A column that is a factor in either formula is one for by= and at=.
        frame = of_maximum.frame.copy()
        for name, values in of_timing.frame.items():
            if name not in of_maximum.factors:
                frame[name] = values
        grouped = read_groups(scores.dishes, groups, list(frame))
        if DISH in grouped:
            raise InputError(f"Dishes vary already. If {DISH} is a block or a shelf, rename it.")
        pooled: dict[Any, Any] = {name: levels.array for name, levels in grouped.items()}
        if dish_variation is None:
            dish_variation = has_replicates(of_maximum, of_timing)
        dish_variation = flag(dish_variation, "dish_variation")
        effects_vary = flag(effects_vary, "effects_vary")
        timed = Pooled(data, of_timing.cell).timed(of_maximum, of_timing)
        in_maximum, in_timing = [], []
        if effects_vary:
            in_maximum = can_vary(of_maximum, pooled, dish_variation)
            in_timing = can_vary(of_timing, pooled, dish_variation, timed) if timed.any() else []
        limits = Limits.of(of_maximum, pooled, data.germinated, data.kept, **limit_options)
        between_groups = 2.0 if of_maximum.continuous else 1.0

        prior = with_defaults(
            prior,
            germination=0.5,
            # This is nearly flat. Trial's wider prior favours 100%, which would stretch any curve
            # that is still rising.
            germination_sd=room_for_curves(2.0, of_maximum),
            t50=usual_time(data),
            t50_sd=1.2,
            # 95% of slopes lie from 1.6 to 30. With a longer tail, a flush within one interval
            # could be fitted as a vertical step.
            slope=7.0,
            slope_sd=0.75,
            **({"dish_sd": DISH_SCALE, "dish_t50_sd": 0.15} if dish_variation else {}),
            **({"group_sd": between_groups, "group_t50_sd": 0.5} if pooled else {}),
            **({"effect_sd": between_groups / 2} if in_maximum else {}),
            **limits.default_priors(),
        )
        given = prior.given()
        in_time = given.get("group_t50_sd", 1.0)
        dishes, of_t50, scales = None, dict(pooled), dict.fromkeys(pooled, in_time)
        if dish_variation:
            labels = dish_coordinate(scores.dish_labels)
            of_t50[DISH], scales[DISH] = pd.Categorical(labels, labels), given["dish_t50_sd"]
            columns = of_maximum.frame, of_maximum.discrete
            dishes = DishVariation(*columns, data.sown, given["dish_sd"], of_maximum.version)
        logit_maximum = Predictor(
            "maximum",
            of_maximum,
            centre=float(special.logit(given["germination"])),
            spread=given["germination_sd"],
            groups=pooled,
            group_scale=given.get("group_sd", 1.0),
            varying=in_maximum,
            varying_scale=given.get("effect_sd", 1.0),
        )
        # Like an empty treatment, an empty group has a maximum of its own and needs no lateness.
        for name, levels in pooled.items():
            responds = any(name == each for each, _ in in_maximum) and not of_timing.continuous
            keys = [levels.codes, of_maximum.cell] if responds else [levels.codes]
            timed = timed & (Pooled(data, distinct(keys, len(timed))[1]).seeds > 0)
        return cls(
            scores=scores,
            intervals=replace(data, timed=timed),
            frame=pd.concat([frame, grouped], axis=1),
            groups=list(pooled),
            curve=CURVES[one_of(curve, "curve", CURVES)],
            effects_vary=effects_vary,
            prior=prior,
            dishes=dishes,
            maximum=Share.of(logit_maximum, LINKS["logit"], limits, prior),
            log_t50=Predictor(
                "log_t50",
                of_timing,
                centre=np.log(given["t50"]),
                spread=given["t50_sd"],
                groups=of_t50,
                group_scale=scales,
                varying=in_timing,
                varying_scale=in_time / 2,
            ),
            log_slope=Predictor(
                "log_slope",
                of_timing,
                centre=np.log(given["slope"]),
                spread=given["slope_sd"],
                groups=pooled,
                group_scale=in_time,
            ),
        )

    @property
    def predictors(self) -> list[Predictor]:
        return [*self.maximum.predictors, self.log_t50, self.log_slope]

    @property
    def designs(self) -> tuple[Design, Design]:
        return self.maximum.predictor.design, self.log_t50.design

    @property
    def pooled(self) -> Pooled:
        return Pooled(self.intervals, self.log_t50.design.cell)

    @property
    def version(self) -> int:
        return self.log_t50.design.version

    @property
    def has_stopping_weight(self) -> bool:
        """See version_1.py."""
        return self.version == 1 and self.prior.t50 == usual_time(self.intervals)

    def fitted(self, draws: Posterior) -> tuple[Floats, list[Floats]]:
        log_t50 = self.log_t50.fitted(draws, ignoring=DISH)
        lags = [np.broadcast_to(lag, log_t50.shape) for lag in self.lag(draws)]
        return self.maximum.fitted(draws), [log_t50, np.exp(self.log_slope.fitted(draws)), *lags]

    def lag(self, draws: Posterior) -> list[Floats]:
        """The curve's third parameter, if it has one."""
        return [draws["lag"][..., None]] if self.curve.has_lag else []

    def dish_effects(self, draws: Posterior) -> Any:
        if not self.dishes:
            return 0.0
        first = self.log_t50.first_group[DISH]
        return draws["log_t50_group_effects"][..., first : first + len(self.frame)]

    def speed_sd(self, draws: Posterior) -> Floats:
        if self.dishes:
            return self.log_t50.sd_between(draws, DISH)[..., None]
        return np.zeros_like(draws["log_t50_coefficients"][..., :1])
