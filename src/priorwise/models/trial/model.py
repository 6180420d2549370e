"""A replicated germination trial: final counts in dishes, under treatments."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.display import Displayed, View
from priorwise.core.errors import listed
from priorwise.core.options import as_list, flag, one_of
from priorwise.models.backend import containers, evaluate, pm, standard_deviation
from priorwise.models.design.matrix import Design, describe_columns, distinct
from priorwise.models.parts import final_counts as germinated
from priorwise.models.parts import statistics
from priorwise.models.parts.links import LINKS, germination_predictor
from priorwise.models.parts.priors import Priors, with_defaults
from priorwise.models.protocol import Picture, Posterior, Statistic
from priorwise.models.records import frame_record
from priorwise.models.trial import answers as trial_answers
from priorwise.models.trial.sheet import read_dishes
from priorwise.results.draws import Draws
from priorwise.results.estimate import Floats


class Trial(Displayed):
    """Germination as a function of treatments, with the dish as the unit of replication.

    `data` has one row per dish, and `trials` is a column or one number. Or it has one row per
    seed, with yes or no in `successes`, no `trials`, and the `dish` column or columns named.
    `formula` holds factors, covariates and interactions, as in "genotype * C(temp) + depth".
    `groups` names blocks, lots or species, whose effects are partially pooled.

    >>> from priorwise.examples import orobanche
    >>> trial = Trial(orobanche(), successes="germinated", trials="sown", formula="extract")
    >>> trial.prior
    Priors(germination=0.5, germination_sd=3, dish_sd=0.15)
    """

    def __init__(
        self,
        data: pd.DataFrame,
        *,
        successes: str,
        trials: str | int | None = None,
        formula: str = "1",
        groups: str | Iterable[str] | None = None,
        dish: str | Iterable[str] | None = None,
        link: Literal["logit", "probit"] = "logit",
        dish_variation: bool = True,
        prior: Priors | None = None,
    ) -> None:
        self.link = LINKS[one_of(link, "link", LINKS)]
        dishes = read_dishes(data, successes, trials, formula, as_list(groups), as_list(dish))
        self.design: Design = dishes.design
        self.successes, self.trials, self.dish_labels = (
            dishes.successes,
            dishes.trials,
            dishes.labels,
        )
        self.groups = list(dishes.groups)
        self.frame = pd.concat([self.design.frame, dishes.groups], axis=1)
        # A group with one row is a dish, and the data cannot tell two such terms apart.
        self.row_groups = [name for name in self.groups if self.frame[name].is_unique]
        pooled = {name: self.frame[name].array for name in self.groups}
        pooled = {name: levels for name, levels in pooled.items() if name not in self.row_groups}
        self.dish_variation = flag(dish_variation, "dish_variation") or bool(self.row_groups)

        # Three logits is close to Jeffreys' prior, and lets 0 of 200 mean under 1%. A covariate
        # gets twice that, since a line through it runs far beyond where counts level off.
        logits = 6 if self.design.covariates else 3
        defaults = {"germination": 0.5, "germination_sd": logits * self.link.unit}
        if self.dish_variation:
            defaults["dish_sd"] = 0.3 if self.row_groups else 0.15
        if pooled:
            defaults["group_sd"] = self.link.unit
        self.prior = with_defaults(prior, **defaults)
        self.predictor = germination_predictor(
            "germination", self.design, self.link, self.prior, self.successes, self.trials, pooled
        )

    def to_pymc(self) -> "pm.Model":
        """The model in PyMC."""
        with pm.Model(coords=self.coords()) as model:
            data = containers(self.inputs())
            dish_sd, dilution = None, 1
            if self.dish_variation:
                dish_sd = standard_deviation("dish_sd", data["dish_scale"])
                dilution = 1 + 4 * dish_sd**2 * data["typical_trials"] / (1 + 4 * dish_sd**2)
            mean = self.link.inverse(self.predictor.build(data, dilution=dilution))
            germinated.observe(data["successes"], data["trials"], mean, dish_sd)
        return model

    @property
    def structure(self) -> Hashable:
        return "Trial", self.link.name, self.dish_variation, len(self.predictor.groups)

    @property
    def reported(self) -> list[str]:
        return self.predictor.reported + ["dish_sd"] * self.dish_variation

    def inputs(self) -> dict[str, NDArray[Any]]:
        return {
            "successes": self.successes.astype(float),
            "trials": self.trials.astype(float),
            "typical_trials": np.array(self.trials.mean()),
            "dish_scale": np.array(self.prior.dish_sd or 0.0),
            **self.predictor.inputs(),
        }

    def coords(self) -> dict[str, list[str]]:
        return {"dish": self.dish_labels, **self.predictor.coords()}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        start, prior = self.predictor.start(rng, self.link.unit), self.prior.given()
        # From an SD near zero, warm-up in a large trial spends minutes climbing away.
        if self.dish_variation:
            start["dish_sd"] = prior["dish_sd"] * rng.uniform(0.7, 2.7, 1)
        if groupings := len(self.predictor.groups):
            start["germination_group_sd"] = prior["group_sd"] * rng.uniform(0.5, 1, groupings)
        return start

    def estimate(
        self,
        draws: Posterior,
        rng: np.random.Generator,
        /,
        *,
        quantity: str = "germination",
        **options: Any,
    ) -> Draws:
        answers = trial_answers.QUANTITIES
        return answers[one_of(quantity, "quantity", answers)](self, draws, rng, **options)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        return trial_answers.new_dish(self, draws, rng, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return trial_answers.headlines(self, draws, rng)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        return trial_answers.picture(self, draws, rng, **options)

    def observations(self) -> pd.DataFrame:
        counts = {"count": self.successes, "trials": self.trials}
        return pd.DataFrame(counts, pd.Index(self.dish_labels, name="dish"))

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> NDArray[np.int64]:
        return germinated.simulate(rng, self.trials, self._mean(draws), draws.get("dish_sd"))

    def statistics(self, draws: Posterior) -> list[Statistic]:
        names, codes = statistics.treatments(self.design.frame)
        replicates = distinct(self.frame.drop(columns=self.row_groups))[1]
        fitted = self._mean({name: draws[name][:, :50] for name in draws}).mean(axis=(0, 1))
        spread = statistics.spread(replicates, self.trials, fitted, self.dish_variation)
        checked = [statistics.germination(names, codes, self.trials, statistics.BEND), spread]
        cells, coefficients = self.design.matrix.shape
        if self.dish_variation and coefficients < cells < len(self.trials):
            checked.append(statistics.misfit(codes, self.trials, fitted, spread))
        return checked

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, NDArray[np.int64]]:
        mean, dish_sd = self._mean(draws), draws.get("dish_sd")
        values = germinated.log_probability(self.successes, self.trials, mean, dish_sd)
        return values, (self.trials > 0).astype(np.int64)

    def describe(self) -> list[str]:
        prior, link = self.prior, self.link.name
        family = "beta-binomial, so that dishes vary" if self.dish_variation else "binomial"
        lines = [
            f"The counts are {family}, with {link}(germination) ~ {self.design.formula}.",
            *describe_columns(self.design.frame),
        ]
        for name in self.groups:
            how = (
                "one row each, so one term with the dishes" if name in self.row_groups else "normal"
            )
            lines.append(
                f"{name} has {self.frame[name].nunique()} partially pooled groups ({how})."
            )
        lines.append(
            f"The prior for each treatment is normal on the {link} scale, centred on "
            f"{100 * (prior.germination or 0):g}% with an SD of {prior.germination_sd:.3g}."
        )
        scales = {"dishes": prior.dish_sd, listed(self.predictor.groups): prior.group_sd}
        return lines + [
            f"The prior for the SD between {what} is half-normal with the scale {scale:.3g}."
            for what, scale in scales.items()
            if scale
        ]

    def record(self) -> dict[str, Any]:
        return {
            "model": "Trial",
            "data": frame_record(self.frame),
            "successes": self.successes.tolist(),
            "trials": self.trials.tolist(),
            "dishes": self.dish_labels,
            "formula": self.design.formula,
            "groups": self.groups,
            "link": self.link.name,
            "dish_variation": self.dish_variation,
            "prior": self.prior.given(),
        }

    def _mean(self, draws: Posterior) -> Floats:
        return evaluate(self.link.inverse, self.predictor.fitted(draws))

    def _view(self) -> View:
        title = (
            f"Trial of {len(self.trials):,} dishes: "
            f"{self.successes.sum():,} of {self.trials.sum():,} seeds germinated"
        )
        return View(title, None, self.describe())
