"""A trial's checked data, design, priors and predictors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Counts
from priorwise.core.options import flag, one_of
from priorwise.core.words import Words
from priorwise.models.design.matrix import Design
from priorwise.models.design.targets import At, By, Targets, targets
from priorwise.models.parts.dishes import DISH_SCALE, DishVariation
from priorwise.models.parts.final_counts import Spread
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.links import LINKS, Link
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.parts.share import Share, room_for_curves
from priorwise.models.parts.varying import can_vary
from priorwise.models.protocol import Posterior
from priorwise.models.trial.sheet import FinalCounts

# The variables of viability are in a PyMC model of this name, inside the trial's own.
VIABILITY = "viability"
PREFIX = f"{VIABILITY}::"


@dataclass(frozen=True, eq=False)
class Setup:
    """`frame` has the columns of the formula and of `groups`, with a row for each dish.

    `dish_groups` are the groupings with one dish in each group. The data cannot tell such a group
    from its dish, so it is not in the predictor, and the variation between dishes stands for it.

    After a cut or stain test, `trials` are the viable seeds. `viability` is then a trial of its
    own, with those seeds as its successes.
    """

    labels: list[str]
    successes: Counts
    trials: Counts
    frame: pd.DataFrame
    groups: list[Any]
    dish_groups: list[Any]
    effects_vary: bool
    prior: Priors
    germination: Share
    dishes: DishVariation | None
    words: Words
    viability: Setup | None = None

    @classmethod
    def of(
        cls,
        counts: FinalCounts,
        prior: Priors | None,
        *,
        link: str,
        dish_variation: bool,
        effects_vary: bool,
        name: str = "germination",
        **limit_options: Any,
    ) -> Setup:
        design, groups = counts.design, list(counts.groups)
        chosen_link = LINKS[one_of(link, "link", LINKS)]
        frame = pd.concat([design.frame, counts.groups], axis=1)
        dish_groups = [each for each in groups if frame[each].is_unique]
        pooled: dict[Any, Any] = {n: frame[n].array for n in groups if n not in dish_groups}
        dish_variation = flag(dish_variation, "dish_variation") or bool(dish_groups)
        effects_vary = flag(effects_vary, "effects_vary")
        varying = can_vary(design, pooled, dish_variation) if effects_vary else []
        limits = Limits.of(design, pooled, counts.successes, counts.trials, **limit_options)

        # Three logits is close to Jeffreys' prior, and lets 0 of 200 mean under 1%.
        defaults = {"germination": 0.5}
        defaults["germination_sd"] = room_for_curves(3.0, design) * chosen_link.unit
        if dish_variation:
            defaults["dish_sd"] = DISH_SCALE
        # As with treatments, groups' curves lie further apart than their germination shows.
        between_groups = (2.0 if design.continuous else 1.0) * chosen_link.unit
        if pooled:
            defaults["group_sd"] = between_groups
        if varying:
            defaults["effect_sd"] = between_groups / 2
        prior = with_defaults(prior, **defaults, **limits.default_priors())
        given = prior.given()
        predictor = Predictor(
            name,
            design,
            centre=float(chosen_link.forward(prior.germination)),
            spread=given["germination_sd"],
            groups=pooled,
            group_scale=given.get("group_sd", 1.0),
            varying=varying,
            varying_scale=given.get("effect_sd", 1.0),
        )
        dishes = None
        if dish_variation:
            dishes = DishVariation(
                design.frame, design.discrete, counts.trials, given["dish_sd"], design.version
            )
        return cls(
            labels=counts.labels,
            successes=counts.successes,
            trials=counts.trials,
            frame=frame,
            groups=groups,
            dish_groups=dish_groups,
            effects_vary=effects_vary,
            prior=prior,
            germination=Share.of(predictor, chosen_link, limits, prior),
            dishes=dishes,
            words=counts.words,
        )

    def with_viability(
        self, counts: FinalCounts, prior: Priors | None = None, **limits: Any
    ) -> Setup:
        """The trial with a first stage, from `counts` of the viable seeds among those sown."""
        usual = {"ceiling": None, "floor": None}
        viability = Setup.of(
            counts,
            prior,
            link=self.link.name,
            dish_variation=self.dishes is not None,
            effects_vary=self.effects_vary,
            name="mean",
            limits_vary_with=self.germination.limits.limits_vary_with,
            **usual | limits,
        )
        return replace(self, viability=viability)

    def stages(self, draws: Posterior) -> list[tuple[Setup, Posterior]]:
        """Each stage that a seed must pass to germinate, with the draws under its own names."""
        if self.viability is None:
            return [(self, draws)]
        own = {n.removeprefix(PREFIX): of for n, of in draws.items() if n.startswith(PREFIX)}
        return [(self.viability, own), (self, draws)]

    def without(self, position: int) -> Setup:
        """The trial with that dish emptied, which leaves its priors as they were."""
        kept = np.arange(len(self.trials)) != position
        viability = self.viability.without(position) if self.viability else None
        return replace(
            self, successes=self.successes * kept, trials=self.trials * kept, viability=viability
        )

    @property
    def sown(self) -> Counts:
        return self.viability.trials if self.viability else self.trials

    @property
    def predictor(self) -> Predictor:
        return self.germination.predictor

    @property
    def design(self) -> Design:
        return self.predictor.design

    @property
    def link(self) -> Link:
        return self.germination.link

    def targets(self, by: By, at: At) -> Targets:
        return targets(self.frame, [self.design], by, at, self.groups)

    def spread(self, draws: Posterior) -> Spread | None:
        """How dishes like each one vary."""
        return self.dishes.fitted(draws) if self.dishes else None
