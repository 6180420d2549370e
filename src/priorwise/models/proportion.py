"""The germination of one seed lot, or of many separate lots."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from priorwise.core import columns
from priorwise.core.arrays import Counts, Floats
from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import one_of, whole
from priorwise.core.words import Words
from priorwise.models.protocol import Picture, Posterior, Statistic, Study
from priorwise.models.records import labels_from_record, labels_record
from priorwise.results.beta import Beta
from priorwise.results.draws import Draws
from priorwise.results.labels import is_bare

if TYPE_CHECKING:
    import pymc as pm

FLAT = Beta(1, 1)
# A count this many standard errors from the prior conflicts with it, as 1 in 100 do by chance.
_CONFLICT = 2.6
# A prior that is worth no more seeds than this claims too little for any count to contradict it.
_WEAK_PRIOR = 4


class Proportion(Displayed):
    """`successes` of `trials` seeds germinated. Give arrays or Series for many lots at once.

    The `prior` is flat unless given. For things other than seeds, `outcome` and `subjects` are the
    words that results use, as in `outcome="infected", subjects="frogs"`.

    >>> Proportion(7, 10, prior=Beta(2, 2)).trials
    array([10])
    """

    if_sampling_fails = "A prior that piles up at 0% or 100% does this: use a milder one."

    def __init__(
        self,
        successes: Any,
        trials: Any,
        *,
        prior: Beta = FLAT,
        outcome: str = "germinated",
        subjects: str | None = None,
    ) -> None:
        self.words = words = Words.of(outcome, subjects)
        self.lots = _lots(successes, trials, words.lot)
        self.successes, self.trials = columns.successes_and_trials(
            _per_lot(successes, "successes", self.lots),
            _per_lot(trials, "trials", self.lots),
            words.subjects,
        )
        self.successes.flags.writeable = self.trials.flags.writeable = False
        if not isinstance(prior, Beta):
            raise InputError(f"prior is {prior!r}. Give a Beta, such as pw.Beta(2, 2).")
        if np.size(prior.alpha) not in (1, len(self.lots)):
            raise InputError(
                f"There are {np.size(prior.alpha)} priors for {len(self.lots)} {words.lot}s."
            )
        if prior.labels is not None and not prior.labels.equals(self.lots):
            raise InputError(
                f"The priors are not labelled as the {words.lot}s are, in the same order."
            )
        self.prior = prior

    @classmethod
    def from_table(
        cls,
        data: pd.DataFrame,
        *,
        successes: str,
        trials: str,
        lot: str | None = None,
        prior: Beta = FLAT,
        outcome: str = "germinated",
        subjects: str | None = None,
    ) -> Proportion:
        """One lot for each row of `data`, named by the column `lot` or else numbered from 1.

        `successes` and `trials` name columns. `prior`, `outcome` and `subjects` are as usual.
        """
        data, words = columns.as_pandas(data), Words.of(outcome, subjects)
        counts = columns.successes_and_trials(
            columns.column(data, successes), columns.column(data, trials), words.subjects
        )
        lots: pd.Index = pd.RangeIndex(1, len(data) + 1, name=words.lot)
        if lot is not None:
            names = columns.column(data, lot)
            lots = pd.Index(np.asarray(columns.factor(names)), name=lot)
            advice = f"Give each {words.lot} one row. For replicates, use pw.Trial."
            columns.refuse(names, lots.duplicated(), "is used twice", advice)
        labelled = pd.Series(counts[0], lots)
        return cls(labelled, counts[1], prior=prior, outcome=outcome, subjects=subjects)

    def to_pymc(self) -> "pm.Model":
        """The model in PyMC."""
        # Imported here so that the exact answer never waits for PyMC.
        from priorwise.models.backend import count_data, pm

        with pm.Model(coords=self.coords()) as model:
            sown = count_data("sown", self.trials, dims="lot")
            p = pm.Beta("p", self.prior.alpha, self.prior.beta, dims="lot")
            pm.Binomial("germinated", n=sown, p=p, observed=1.0 * self.successes, dims="lot")
        return model

    def sampler_graph(self) -> "pm.Model":
        from priorwise.models.backend import containers, pm

        with pm.Model(coords=self.coords()) as model:
            data = containers(self.inputs())
            p = pm.Beta("p", data["alpha"], data["beta"], dims="lot")
            pm.Binomial("germinated", n=data["trials"], p=p, observed=data["successes"], dims="lot")
        return model

    @property
    def structure(self) -> Hashable:
        return ()

    @property
    def reported(self) -> list[str]:
        return ["p"]

    def inputs(self) -> dict[str, NDArray[Any]]:
        values = self.prior.alpha, self.prior.beta, self.successes, self.trials
        arrays = np.array(np.broadcast_arrays(*values), dtype=float)
        return dict(zip(("alpha", "beta", "successes", "trials"), arrays, strict=True))

    def coords(self) -> dict[str, list[str]]:
        labels = (lot if isinstance(lot, tuple) else (lot,) for lot in self.lots)
        return {"lot": [" ".join(map(str, label)) for label in labels]}

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        share = (self.successes + 0.5) / (self.trials + 1)
        return {"p": special.logit(share) + rng.uniform(-1, 1, len(share))}

    def estimate(
        self, draws: Posterior, rng: np.random.Generator, /, *, quantity: str = "germination"
    ) -> Draws:
        if quantity != self.words.outcome:
            one_of(quantity, "quantity", ["germination"])
        name, notes = self.words.share, conflicts(self.prior, self.successes, self.trials)
        return Draws(name=name, labels=self.lots, scale="proportion", draws=draws["p"], notes=notes)

    def predict(self, draws: Posterior, rng: np.random.Generator, /, *, trials: int) -> Draws:
        counts = rng.binomial(whole(trials, "trials", least=1), draws["p"]).astype(float)
        name = new_count(self.words, trials)
        return Draws(name=name, labels=self.lots, scale="count", draws=counts)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return [self.estimate(draws, rng)]

    def picture(self, draws: Posterior, rng: np.random.Generator, /) -> Picture:
        sown = self.trials > 0
        shares = {"share": self.successes[sown] / self.trials[sown]}
        observed = pd.DataFrame(shares, self.lots[sown])
        return Picture(self.estimate(draws, rng), observed, words=self.words)

    def study(self) -> Study:
        return study_of_lots(self.words, self.lots, self.successes, self.trials)

    def observations(self) -> pd.DataFrame:
        return pd.DataFrame({"count": self.successes, "trials": self.trials}, self.lots)

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> Counts:
        return rng.binomial(self.trials, draws["p"])

    def statistics(self, draws: Posterior) -> list[Statistic]:
        lots = [f"{self.words.lot} {lot}" for lot in self.coords()["lot"]]
        if is_bare(self.lots):
            lots = ["all"]
        advice = "The prior and the counts disagree. Check both, or use a weaker prior."
        return [Statistic("successes", lots, lambda counts: 1.0 * counts, advice, "count")]

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        from priorwise.models.parts.final_counts import log_probability

        values = log_probability(self.successes, self.trials, draws["p"], None)
        return values, (self.trials > 0).astype(np.int64)

    def describe(self) -> list[str]:
        return [in_words(self.words, self.prior)]

    def record(self) -> dict[str, Any]:
        return {
            "model": "Proportion",
            "lots": labels_record(self.lots),
            "successes": self.successes.tolist(),
            "trials": self.trials.tolist(),
            "prior": np.array([self.prior.alpha, self.prior.beta]).tolist(),
            "words": {"outcome": self.words.outcome, "subjects": self.words.subjects},
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        successes = pd.Series(record["successes"], labels_from_record(record["lots"]))
        return cls(
            successes, record["trials"], prior=Beta(*record["prior"]), **record.get("words", {})
        )

    def view(self) -> View:
        title = f"Proportion with the prior {self.prior}"
        if is_bare(self.lots):
            return View(f"{title}: {self.words.counted(self.successes[0], self.trials[0])}")
        table = pd.DataFrame({"successes": self.successes, "trials": self.trials}, self.lots)
        return View(title, table)


def in_words(words: Words, prior: Beta) -> str:
    """The model, in a sentence."""
    return f"Each {words.lot}'s count is binomial, with the prior {prior} on its {words.share}."


def study_of_lots(words: Words, lots: pd.Index, successes: Counts, trials: Counts) -> Study:
    several = f", in {len(lots):,} {words.lot}s" if len(lots) > 1 else ""
    sample = f"{words.counted(successes.sum(), trials.sum())}{several}."
    return Study(words, sample, [], list(lots.names))


def new_count(words: Words, trials: int) -> str:
    """The name of a prediction."""
    return f"{words.outcome} among {trials:,} new {words.subjects}"


def conflicts(prior: Beta, successes: Counts, trials: Counts) -> dict[int, str]:
    """A note for each lot whose count the prior makes very unlikely.

    The two are compared on the arcsine scale, where each is nearly normal (Anscombe 1948).
    """
    worth = np.asarray(prior.alpha + prior.beta)
    if worth.max() <= _WEAK_PRIOR:
        return {}
    expected = np.clip((prior.alpha - 0.25) / np.maximum(worth - 0.5, 1), 0, 1)
    observed = (successes + 3 / 8) / (trials + 3 / 4)
    gap = 2 * (np.arcsin(np.sqrt(observed)) - np.arcsin(np.sqrt(expected)))
    z = gap / np.sqrt(1 / (trials + 0.5) + 1 / worth)
    lots = np.flatnonzero((np.abs(z) > _CONFLICT) & (worth > _WEAK_PRIOR))
    note = (
        "the count conflicts with the prior, or with the earlier counts in it, and this answer is "
        "a compromise that may suit neither. Check both, or use the count alone."
    )
    return dict.fromkeys(lots.tolist(), note)


def _lots(successes: Any, trials: Any, lot: str) -> pd.Index:
    """The labels of the lots: those of a Series, or else 0, 1, 2..."""
    lengths = set()
    for name, values in (("successes", successes), ("trials", trials)):
        try:
            shape = np.shape(values)
        except ValueError:  # Lists of unequal lengths.
            shape = (0,)
        if len(shape) > 1 or shape == (0,) or isinstance(values, dict | set):
            raise InputError(
                f"{name} must be one count, or a list or Series with one for each {lot}."
            )
        lengths.update(shape)
    if len(lengths) > 1:
        raise InputError(f"There are {len(successes)} successes but {len(trials)} trials.")
    indexes = [values.index for values in (successes, trials) if isinstance(values, pd.Series)]
    if not indexes:
        return pd.RangeIndex(lengths.pop(), name=lot) if lengths else pd.RangeIndex(1)
    if not indexes[0].equals(indexes[-1]):
        raise InputError(
            "successes and trials are labelled differently, or in another order. "
            "Take both from one table."
        )
    return indexes[0]


def _per_lot(values: Any, name: str, lots: pd.Index) -> pd.Series:
    if isinstance(values, pd.Series):
        return values.rename(name) if values.name is None else values
    return pd.Series(values, index=columns.NO_ROW if is_bare(lots) else lots, name=name)
