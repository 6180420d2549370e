"""A trial's checked data, design, priors and predictor."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from priorwise.core.arrays import Counts, Floats
from priorwise.models.backend import evaluate
from priorwise.models.design.matrix import Design
from priorwise.models.parts.links import Link
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.protocol import Posterior
from priorwise.models.trial.sheet import FinalCounts


@dataclass(frozen=True, eq=False)
class Setup:
    """`frame` has the columns of the formula and of `groups`, with a row for each dish.

    `dish_groups` are the groupings with one dish in each group. The data cannot tell such a group
    from its dish, so it is not in the predictor, and the variation between dishes stands for it.
    """

    labels: list[str]
    successes: Counts
    trials: Counts
    frame: pd.DataFrame
    design: Design
    groups: list[Any]
    dish_groups: list[Any]
    link: Link
    dish_variation: bool
    prior: Priors
    predictor: Predictor

    @classmethod
    def of(
        cls, dishes: FinalCounts, link: Link, dish_variation: bool, prior: Priors | None
    ) -> "Setup":
        design, groups = dishes.design, list(dishes.groups)
        frame = pd.concat([design.frame, dishes.groups], axis=1)
        dish_groups = [name for name in groups if frame[name].is_unique]
        pooled: dict[Any, Any] = {n: frame[n].array for n in groups if n not in dish_groups}
        dish_variation = dish_variation or bool(dish_groups)

        # Three logits is close to Jeffreys' prior, and lets 0 of 200 mean under 1%. A covariate
        # gets twice that, since a line through it runs far beyond where counts level off.
        logits = 6 if design.covariates else 3
        defaults = {"germination": 0.5, "germination_sd": logits * link.unit}
        if dish_variation:
            defaults["dish_sd"] = 0.3 if dish_groups else 0.15
        if pooled:
            defaults["group_sd"] = link.unit
        prior = with_defaults(prior, **defaults)
        predictor = Predictor(
            "germination",
            design,
            centre=float(link.forward(prior.germination)),
            spread=prior.given()["germination_sd"],
            groups=pooled,
            group_scale=prior.group_sd or 1.0,
        )
        return cls(
            labels=dishes.labels,
            successes=dishes.successes,
            trials=dishes.trials,
            frame=frame,
            design=design,
            groups=groups,
            dish_groups=dish_groups,
            link=link,
            dish_variation=dish_variation,
            prior=prior,
            predictor=predictor,
        )

    def germination(self, draws: Posterior) -> Floats:
        """The average germination of dishes like each one, with the axes (chain, draw, dish)."""
        return evaluate(self.link.inverse, self.predictor.fitted(draws))
