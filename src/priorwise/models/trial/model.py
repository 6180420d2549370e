"""A replicated germination trial: final counts in dishes, under treatments."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Counts, Floats, distinct_rows
from priorwise.core.display import Displayed, View
from priorwise.core.errors import listed
from priorwise.core.options import as_list, check_options, flag, one_of
from priorwise.models.backend import containers, count_data, pm
from priorwise.models.design.matrix import Design, describe_columns
from priorwise.models.design.treatments import Treatments, dish_coordinate
from priorwise.models.parts import final_counts, statistics
from priorwise.models.parts.coordinates import Coordinates, standard_deviation
from priorwise.models.parts.links import LINKS
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Picture, Posterior, Statistic
from priorwise.models.records import frame_from_record, frame_record
from priorwise.models.trial import answers
from priorwise.models.trial.setup import Setup
from priorwise.models.trial.sheet import read_dishes
from priorwise.results.draws import Draws

# Beyond this a fit takes long enough that nobody would expect `compare` to repeat it.
MAX_DISHES_TO_REFIT = 500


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
        chosen_link = LINKS[one_of(link, "link", LINKS)]
        dishes = read_dishes(data, successes, trials, formula, as_list(groups), as_list(dish))
        self.setup = Setup.of(dishes, chosen_link, flag(dish_variation, "dish_variation"), prior)

    @property
    def prior(self) -> Priors:
        """Every prior that the model uses."""
        return self.setup.prior

    @property
    def frame(self) -> pd.DataFrame:
        """The columns that the model uses, with a row for each dish."""
        return self.setup.frame

    @property
    def design(self) -> Design:
        return self.setup.design

    def to_pymc(self) -> "pm.Model":
        """The model in PyMC. A treatment there is a combination of the formula and the groups."""
        setup, predictor = self.setup, self.setup.predictor
        treatments = Treatments.of(setup.frame.drop(columns=setup.dish_groups))
        coords = {"dish": dish_coordinate(setup.labels), "treatment": treatments.labels}
        with pm.Model(coords=coords | predictor.coords()) as model:
            sown = count_data("sown", setup.trials, dims="dish")
            treatment = pm.Data("treatment_of_dish", treatments.of_row, dims="dish")

            linear, effects = predictor.declare(treatments.first_row)
            for name in predictor.groups:
                linear += effects[predictor.group_of(name)[treatments.first_row]]
            mean = pm.Deterministic("germination", setup.link.inverse(linear), dims="treatment")

            dish_sd = None
            if setup.dish_variation:
                dish_sd = pm.HalfNormal("dish_sd", np.float64(setup.prior.dish_sd))
            final_counts.observe(1.0 * setup.successes, sown, mean[treatment], dish_sd)
        return model

    @property
    def reported(self) -> list[str]:
        names = self.setup.predictor.reported
        return [*names, "dish_sd"] if self.setup.dish_variation else names

    def describe(self) -> list[str]:
        setup, prior, link = self.setup, self.prior, self.setup.link.name
        family = "beta-binomial, so that dishes vary" if setup.dish_variation else "binomial"
        lines = [
            f"The counts are {family}, with {link}(germination) ~ {self.design.formula}.",
            *describe_columns(self.design.frame),
        ]
        for name in setup.groups:
            how = (
                "one row each, so one term with the dishes"
                if name in setup.dish_groups
                else "normal"
            )
            lines.append(
                f"{name} has {self.frame[name].nunique()} partially pooled groups ({how})."
            )
        lines.append(
            f"The prior for each treatment is normal on the {link} scale, centred on "
            f"{100 * (prior.germination or 0):g}% with an SD of {prior.germination_sd:.3g}."
        )
        scales = {"dishes": prior.dish_sd, listed(setup.predictor.groups): prior.group_sd}
        return lines + [
            f"The prior for the SD between {what} is half-normal with the scale {scale:.3g}."
            for what, scale in scales.items()
            if scale
        ]

    def estimate(
        self,
        draws: Posterior,
        rng: np.random.Generator,
        /,
        *,
        quantity: str = "germination",
        **options: Any,
    ) -> Draws:
        answer = answers.QUANTITIES[one_of(quantity, "quantity", answers.QUANTITIES)]
        check_options(options, answer, f"estimate({quantity!r})")
        return answer(self.setup, draws, rng, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return answers.headlines(self.setup, draws, rng)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        check_options(options, answers.new_dish, "predict")
        return answers.new_dish(self.setup, draws, rng, **options)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        check_options(options, answers.picture, "plot")
        return answers.picture(self.setup, draws, rng, **options)

    def observations(self) -> pd.DataFrame:
        counts = {"count": self.setup.successes, "trials": self.setup.trials}
        return pd.DataFrame(counts, pd.Index(self.setup.labels, name="dish"))

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> Counts:
        mean = self.setup.germination(draws)
        return final_counts.simulate(rng, self.setup.trials, mean, draws.get("dish_sd"))

    def statistics(self, draws: Posterior) -> list[Statistic]:
        setup = self.setup
        names, codes = statistics.treatments(self.design.frame)
        replicates = distinct_rows(self.frame.drop(columns=setup.dish_groups))[1]
        fitted = setup.germination({name: draws[name][:, :50] for name in draws}).mean(axis=(0, 1))
        spread = statistics.spread(replicates, setup.trials, fitted, setup.dish_variation)
        checked = [
            statistics.germination(names, codes, setup.trials, statistics.TRY_A_RICHER_FORMULA),
            spread,
        ]
        cells, coefficients = self.design.matrix.shape
        if setup.dish_variation and coefficients < cells < len(setup.trials):
            checked.append(statistics.misfit(codes, setup.trials, fitted, spread))
        return checked

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        setup = self.setup
        mean, dish_sd = setup.germination(draws), draws.get("dish_sd")
        values = final_counts.log_probability(setup.successes, setup.trials, mean, dish_sd)
        return values, (setup.trials > 0).astype(np.int64)

    def without(self, position: int) -> Self | None:
        """The trial with that dish emptied, which leaves its priors as they were."""
        if len(self.setup.trials) > MAX_DISHES_TO_REFIT:
            return None
        record = self.record()
        record["successes"][position] = record["trials"][position] = 0
        return self.from_record(record) if any(record["trials"]) else None

    def record(self) -> dict[str, Any]:
        setup = self.setup
        return {
            "model": "Trial",
            "data": frame_record(setup.frame),
            "successes": setup.successes.tolist(),
            "trials": setup.trials.tolist(),
            "dishes": setup.labels,
            "formula": setup.design.formula,
            "groups": setup.groups,
            "link": setup.link.name,
            "dish_variation": setup.dish_variation,
            "prior": setup.prior.given(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        data = frame_from_record(record["data"], len(record["trials"])).set_axis(record["dishes"])
        # These names cannot clash with the user's, which never start with a NUL.
        data["\0successes"], data["\0trials"] = record["successes"], record["trials"]
        options = {name: record[name] for name in ("formula", "groups", "link", "dish_variation")}
        prior = Priors(**record["prior"])
        return cls(data, successes="\0successes", trials="\0trials", prior=prior, **options)

    def sampler_graph(self) -> "pm.Model":
        with pm.Model(coords=self.coords()) as model:
            data = containers(self.inputs())
            dish_sd, dilution = None, 1
            if self.setup.dish_variation:
                dish_sd = standard_deviation("dish_sd", data["dish_scale"])
                dilution = 1 + 4 * dish_sd**2 * data["typical_trials"] / (1 + 4 * dish_sd**2)
            mean = self.setup.link.inverse(self._coordinates.declare(data, dilution=dilution))
            final_counts.observe(data["successes"], data["trials"], mean, dish_sd)
        return model

    @property
    def structure(self) -> Hashable:
        return self.setup.link.name, self.setup.dish_variation, len(self.setup.predictor.groups)

    def inputs(self) -> dict[str, NDArray[Any]]:
        return {
            "successes": self.setup.successes.astype(float),
            "trials": self.setup.trials.astype(float),
            "typical_trials": np.array(self.setup.trials.mean()),
            "dish_scale": np.array(self.prior.dish_sd or 0.0),
            **self._coordinates.inputs(),
        }

    def coords(self) -> dict[str, list[str]]:
        return {"dish": self.setup.labels, **self._coordinates.coords()}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        setup, prior = self.setup, self.prior.given()
        start = self._coordinates.start(rng, setup.link.unit)
        # From an SD near zero, warm-up in a large trial spends minutes climbing away.
        if setup.dish_variation:
            start["dish_sd"] = prior["dish_sd"] * rng.uniform(0.7, 2.7, 1)
        if groupings := len(setup.predictor.groups):
            start["germination_group_sd"] = prior["group_sd"] * rng.uniform(0.5, 1, groupings)
        return start

    @cached_property
    def _coordinates(self) -> Coordinates:
        setup = self.setup
        return Coordinates.for_counts(setup.predictor, setup.link, setup.successes, setup.trials)

    def view(self) -> View:
        successes, trials = self.setup.successes, self.setup.trials
        title = (
            f"Trial of {len(trials):,} dishes: "
            f"{successes.sum():,} of {trials.sum():,} seeds germinated"
        )
        return View(title, None, self.describe())
