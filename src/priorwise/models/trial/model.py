"""A replicated germination trial: final counts in dishes, under treatments."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core import columns
from priorwise.core.arrays import Counts, Floats
from priorwise.core.display import Displayed, View
from priorwise.core.options import as_list, check_options, one_of
from priorwise.models.backend import containers, count_data, pm
from priorwise.models.coordinates.share import ShareCoordinates
from priorwise.models.design.matrix import Design
from priorwise.models.design.treatments import Treatments, dish_coordinate
from priorwise.models.parts import final_counts
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Discrepancy, Picture, Posterior, Statistic
from priorwise.models.records import VERSION, frame_from_record, frame_record
from priorwise.models.trial import answers, checks
from priorwise.models.trial.description import describe
from priorwise.models.trial.setup import Setup
from priorwise.models.trial.sheet import read_dishes, with_sown
from priorwise.results.draws import Draws

# Beyond this a fit takes long enough that nobody would expect `compare` to repeat it.
MAX_DISHES_TO_REFIT = 500
# The settings that a record of version 1 does not state.
_VERSION_1 = {"version": 1, "effects_vary": False, **Limits(False, False, [])._asdict()}


class Trial(Displayed):
    """Germination as a function of treatments, with the dish as the unit of replication.

    `data` has one row per dish, and `trials` is a column or one number, unless `failures`
    names the columns of seeds that did not germinate. Or it has one row per seed, with yes or no
    in `successes`, no `trials`, and the `dish` column or columns named.
    `formula` holds factors, covariates and interactions, as in "genotype * C(temp) + depth".
    `groups` names blocks, lots or species, which are partially pooled, or nests them, as in
    "variety:tray". Each has its own effects and slopes, unless `effects_vary` is False. A curve
    through a covariate has an estimated `ceiling`, and may have a `floor`. Either can be True,
    False or a proportion.

    >>> from priorwise.examples import orobanche
    >>> trial = Trial(orobanche(), successes="germinated", trials="sown", formula="extract")
    >>> trial.prior
    Priors(germination=0.5, germination_sd=3, dish_sd=0.25)
    """

    def __init__(
        self,
        data: pd.DataFrame,
        *,
        successes: str,
        trials: str | int | None = None,
        failures: str | Iterable[str] | None = None,
        formula: str = "1",
        groups: str | Iterable[str] | None = None,
        dish: str | Iterable[str] | None = None,
        link: Literal["logit", "probit"] = "logit",
        dish_variation: bool = True,
        effects_vary: bool = True,
        ceiling: bool | float | None = None,
        floor: bool | float | None = None,
        prior: Priors | None = None,
    ) -> None:
        data = columns.as_pandas(data)
        if failures is not None:
            data, trials = with_sown(data, successes, as_list(failures), trials)
        self.setup = Setup.of(
            read_dishes(data, successes, trials, formula, as_list(groups), as_list(dish)),
            prior,
            link=link,
            dish_variation=dish_variation,
            effects_vary=effects_vary,
            ceiling=ceiling,
            floor=floor,
        )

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
        setup = self.setup
        treatments = Treatments.of(setup.frame.drop(columns=setup.dish_groups))
        coords = {"dish": dish_coordinate(setup.labels), "treatment": treatments.labels}
        coords |= setup.germination.coords() | (setup.dishes.coords() if setup.dishes else {})
        with pm.Model(coords=coords) as model:
            sown = count_data("sown", setup.trials, dims="dish")
            treatment = pm.Data("treatment_of_dish", treatments.of_row, dims="dish")

            mean = setup.germination.declare(treatments.first_row)
            mean = pm.Deterministic("germination", mean, dims="treatment")
            spread = setup.dishes.declare() if setup.dishes else None
            final_counts.observe(1.0 * setup.successes, sown, mean[treatment], spread)
        return model

    @property
    def reported(self) -> list[str]:
        setup = self.setup
        return setup.germination.reported + (setup.dishes.reported if setup.dishes else [])

    def describe(self) -> list[str]:
        return describe(self.setup)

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
        setup = self.setup
        mean = setup.germination.fitted(draws)
        return final_counts.simulate(rng, setup.trials, mean, setup.spread(draws))

    def statistics(self, draws: Posterior) -> list[Statistic | Discrepancy]:
        return checks.features(self.setup, draws)

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        setup = self.setup
        mean, spread = setup.germination.fitted(draws), setup.spread(draws)
        values = final_counts.log_probability(setup.successes, setup.trials, mean, spread)
        return values, (setup.trials > 0).astype(np.int64)

    def without(self, position: int) -> Self | None:
        """The trial with that dish emptied, which leaves its priors as they were."""
        if len(self.setup.trials) > MAX_DISHES_TO_REFIT:
            return None
        kept = np.arange(len(self.setup.trials)) != position
        successes, trials = self.setup.successes * kept, self.setup.trials * kept
        rest = object.__new__(type(self))
        rest.setup = replace(self.setup, successes=successes, trials=trials)
        return rest if trials.any() else None

    def record(self) -> dict[str, Any]:
        setup = self.setup
        return {
            "model": "Trial",
            "version": setup.design.version,
            "data": frame_record(setup.frame),
            "successes": setup.successes.tolist(),
            "trials": setup.trials.tolist(),
            "dishes": setup.labels,
            "formula": setup.design.formula,
            "groups": setup.groups,
            "link": setup.link.name,
            "dish_variation": setup.dishes is not None,
            "effects_vary": setup.effects_vary,
            **setup.germination.limits._asdict(),
            "prior": setup.prior.given(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        data = frame_from_record(record["data"], len(record["trials"])).set_axis(record["dishes"])
        record = _VERSION_1 | record
        # These names cannot clash with the user's, which never start with a NUL.
        data["\0successes"], data["\0trials"] = record["successes"], record["trials"]
        version = one_of(record["version"], "version", [1, VERSION])
        counts = read_dishes(
            data, "\0successes", "\0trials", record["formula"], record["groups"], [], version
        )
        options = ("link", "dish_variation", "effects_vary", *Limits._fields)
        trial = object.__new__(cls)
        trial.setup = Setup.of(counts, Priors(**record["prior"]), **{n: record[n] for n in options})
        return trial

    def sampler_graph(self) -> "pm.Model":
        with pm.Model(coords=self.coords()) as model:
            data = containers(self.inputs())
            spread, dilution = None, 1
            if self.setup.dishes:
                variance, spread = self.setup.dishes.declare_for_sampler(data)
                dilution = 1 + 16 * variance * data["typical_information"] / (1 + 4 * variance)
            mean = self._coordinates.declare(data, dilution)
            final_counts.observe(data["successes"], data["trials"], mean, spread)
        return model

    @property
    def structure(self) -> Hashable:
        dishes = self.setup.dishes
        return self._coordinates.structure, dishes.structure if dishes else None

    def inputs(self) -> dict[str, NDArray[Any]]:
        setup = self.setup
        information = setup.successes * (1 - setup.successes / np.maximum(setup.trials, 1))
        return {
            "successes": setup.successes.astype(float),
            "trials": setup.trials.astype(float),
            "typical_information": np.array(information.mean()),
            **self._coordinates.inputs(),
            **(setup.dishes.inputs() if setup.dishes else {}),
        }

    def coords(self) -> dict[str, list[str]]:
        of_dishes = self.setup.dishes.coords() if self.setup.dishes else {}
        return {"dish": self.setup.labels, **self._coordinates.coords(), **of_dishes}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        dishes = self.setup.dishes
        return self._coordinates.start(rng) | (dishes.start(rng) if dishes else {})

    @cached_property
    def _coordinates(self) -> ShareCoordinates:
        return ShareCoordinates(self.setup.germination, self.setup.successes, self.setup.trials)

    def view(self) -> View:
        successes, trials = self.setup.successes, self.setup.trials
        title = (
            f"Trial of {len(trials):,} dishes: "
            f"{successes.sum():,} of {trials.sum():,} seeds germinated"
        )
        return View(title, None, self.describe())
