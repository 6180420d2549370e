"""A replicated germination trial: final counts in dishes, under treatments."""

from collections.abc import Hashable, Iterable
from dataclasses import asdict
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core import columns
from priorwise.core.arrays import Counts, Floats
from priorwise.core.display import Displayed, View
from priorwise.core.options import as_list, check_options, one_of
from priorwise.core.words import Words
from priorwise.models.backend import count_data, pm
from priorwise.models.design.matrix import Design
from priorwise.models.design.study import study_of
from priorwise.models.design.treatments import Treatments, dish_coordinate
from priorwise.models.parts import final_counts
from priorwise.models.parts.limits import Limits
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Discrepancy, Picture, Posterior, Statistic, Study
from priorwise.models.records import VERSION, frame_from_record, frame_record
from priorwise.models.trial import along, answers, checks
from priorwise.models.trial.description import describe
from priorwise.models.trial.sampler import SampledStage
from priorwise.models.trial.setup import PREFIX, VIABILITY, Setup
from priorwise.models.trial.sheet import read_dishes, viable_seeds, with_sown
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
    False or a proportion. `nonviable` names the columns of seeds that a cut or stain test found
    dead or empty, so that viability and the germination of the viable are modelled apart.

    `link` is "logit" or "probit". With `dish_variation=False`, dishes differ by chance alone.
    `prior` is a `Priors`. For things other than seeds, give the words that results should use, as
    in `outcome="dead", subjects="insects", replicates="cages"`.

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
        nonviable: str | Iterable[str] | None = None,
        formula: str = "1",
        groups: str | Iterable[str] | None = None,
        dish: str | Iterable[str] | None = None,
        link: Literal["logit", "probit"] = "logit",
        dish_variation: bool = True,
        effects_vary: bool = True,
        ceiling: bool | float | None = None,
        floor: bool | float | None = None,
        prior: Priors | None = None,
        outcome: str = "germinated",
        subjects: str | None = None,
        replicates: str | None = None,
    ) -> None:
        data, words = columns.as_pandas(data), Words.of(outcome, subjects, replicates)
        if failures is not None:
            data, trials = with_sown(data, successes, as_list(failures), trials, words)
        counts = of_viability = read_dishes(
            data, successes, trials, formula, as_list(groups), as_list(dish), words
        )
        if dead := as_list(nonviable):
            viable = viable_seeds(data, counts, successes, dead, as_list(failures))
            counts, of_viability = counts._replace(trials=viable), counts._replace(successes=viable)
        self.setup = Setup.of(
            counts,
            prior,
            link=link,
            dish_variation=dish_variation,
            effects_vary=effects_vary,
            ceiling=ceiling,
            floor=floor,
        )
        if dead:
            self.setup = self.setup.with_viability(of_viability)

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

    def to_pymc(self) -> pm.Model:
        """The model in PyMC. A treatment there is a combination of the formula and the groups."""
        setup = self.setup
        treatments = Treatments.of(setup.frame.drop(columns=setup.dish_groups))
        coords = {"dish": dish_coordinate(setup.labels), "treatment": treatments.labels}
        for stage in self._stages.values():
            coords |= stage.germination.coords() | (stage.dishes.coords() if stage.dishes else {})
        with pm.Model(coords=coords) as model:
            seeds = count_data("sown", setup.sown, dims="dish")
            treatment = pm.Data("treatment_of_dish", treatments.of_row, dims="dish")

            if first := setup.viability:
                with pm.Model(VIABILITY):
                    mean = first.germination.declare(treatments.first_row)
                    spread = first.dishes.declare() if first.dishes else None
                mean = pm.Deterministic("viability", mean, dims="treatment")[treatment]
                seeds = final_counts.observe(1.0 * first.successes, seeds, mean, spread, "viable")

            name = "germination_of_viable" if first else "germination"
            mean = setup.germination.declare(treatments.first_row)
            mean = pm.Deterministic(name, mean, dims="treatment")
            spread = setup.dishes.declare() if setup.dishes else None
            final_counts.observe(1.0 * setup.successes, seeds, mean[treatment], spread)
        return model

    @property
    def reported(self) -> list[str]:
        return [
            prefix + name
            for prefix, stage in self._stages.items()
            for name in stage.germination.reported + (stage.dishes.reported if stage.dishes else [])
        ]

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
        if quantity == self.setup.words.outcome:
            quantity = "germination"
        answer = answers.QUANTITIES[one_of(quantity, "quantity", answers.QUANTITIES)]
        check_options(options, answer, f"estimate({quantity!r})")
        return answer(self.setup, draws, rng, **options)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return answers.headlines(self.setup, draws, rng)

    def study(self) -> Study:
        setup = self.setup
        counts = setup.successes, setup.sown
        return study_of(setup.frame, [setup.design], setup.groups, *counts, setup.words)

    def crossings(self, draws: Posterior, rng: np.random.Generator, share: float) -> list[Draws]:
        return along.crossings(self.setup, draws, rng, share)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Draws:
        check_options(options, answers.new_dish, "predict")
        return answers.new_dish(self.setup, draws, rng, **options)

    def picture(self, draws: Posterior, rng: np.random.Generator, /, **options: Any) -> Picture:
        check_options(options, answers.picture, "plot")
        return answers.picture(self.setup, draws, rng, **options)

    def observations(self) -> pd.DataFrame:
        words = self.setup.words
        dishes = pd.Index(self.setup.labels, name=words.replicate)
        tables = [
            pd.DataFrame({"count": stage.successes, "trials": stage.trials}, dishes)
            for stage in self._stages.values()
        ]
        if self.setup.viability:
            return pd.concat(tables, keys=["viable", words.outcome], names=[words.subjects])
        return tables[0]

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> Counts:
        counts = [
            final_counts.simulate(rng, each.trials, each.germination.fitted(own), each.spread(own))
            for each, own in self.setup.stages(draws)
        ]
        return np.concatenate(counts, axis=-1)

    def statistics(self, draws: Posterior) -> list[Statistic | Discrepancy]:
        return checks.features(self.setup, draws)

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        values: Any = 0
        for stage, own in self.setup.stages(draws):
            mean, spread = stage.germination.fitted(own), stage.spread(own)
            values += final_counts.log_probability(stage.successes, stage.trials, mean, spread)
        return values, (self.setup.sown > 0).astype(np.int64)

    def without(self, position: int) -> Self | None:
        if len(self.setup.trials) > MAX_DISHES_TO_REFIT:
            return None
        rest = object.__new__(type(self))
        rest.setup = self.setup.without(position)
        return rest if rest.setup.trials.any() else None

    def record(self) -> dict[str, Any]:
        setup, viability = self.setup, None
        if first := setup.viability:
            limits, prior = first.germination.limits.by_name, first.prior.given()
            viability = {"sown": setup.sown.tolist(), "limits": limits, "prior": prior}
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
            "viability": viability,
            "words": asdict(setup.words),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        data = frame_from_record(record["data"], len(record["trials"])).set_axis(record["dishes"])
        record = _VERSION_1 | record
        # These names cannot clash with the user's, which never start with a NUL.
        data["\0successes"], data["\0trials"] = record["successes"], record["trials"]
        version = one_of(record["version"], "version", [1, VERSION])
        words = Words(**record.get("words", {}))
        counts = read_dishes(
            data, "\0successes", "\0trials", record["formula"], record["groups"], [], words, version
        )
        options = ("link", "dish_variation", "effects_vary", *Limits._fields)
        trial = object.__new__(cls)
        trial.setup = Setup.of(counts, Priors(**record["prior"]), **{n: record[n] for n in options})
        if first := record.get("viability"):
            viable, sown = columns.successes_and_trials(data["\0trials"], pd.Series(first["sown"]))
            trial.setup = trial.setup.with_viability(
                counts._replace(successes=viable, trials=sown),
                Priors(**first["prior"]),
                **first["limits"],
            )
        return trial

    def sampler_graph(self) -> pm.Model:
        with pm.Model(coords=self.coords()) as model:
            self._sampled[""].declare()
            if self.setup.viability:
                with pm.Model(VIABILITY):
                    self._sampled[PREFIX].declare()
        return model

    @property
    def structure(self) -> Hashable:
        return tuple(stage.structure for stage in self._sampled.values())

    def inputs(self) -> dict[str, NDArray[Any]]:
        stages = self._sampled.items()
        return {prefix + n: of for prefix, stage in stages for n, of in stage.inputs().items()}

    def coords(self) -> dict[str, list[str]]:
        own = {n: of for stage in self._sampled.values() for n, of in stage.coords().items()}
        return {"dish": self.setup.labels, **own}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        stages = self._sampled.items()
        return {prefix + n: of for prefix, stage in stages for n, of in stage.start(rng).items()}

    @property
    def _stages(self) -> dict[str, Setup]:
        """Each stage, by the prefix of its variables' names."""
        viability = {PREFIX: self.setup.viability} if self.setup.viability else {}
        return viability | {"": self.setup}

    @cached_property
    def _sampled(self) -> dict[str, SampledStage]:
        return {prefix: SampledStage(stage) for prefix, stage in self._stages.items()}

    def view(self) -> View:
        successes, trials, words = self.setup.successes, self.setup.sown, self.setup.words
        counted = words.counted(successes.sum(), trials.sum())
        return View(
            f"Trial of {len(trials):,} {words.replicates}: {counted}", None, self.describe()
        )
