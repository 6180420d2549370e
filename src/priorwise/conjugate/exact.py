"""The posterior of a proportion in closed form: Beta(alpha + successes, beta + failures)."""

from dataclasses import dataclass, replace
from functools import cached_property, partial, singledispatch
from typing import Any, Literal

import numpy as np
import pandas as pd

from priorwise.conjugate import confidence, quadrature
from priorwise.conjugate.contrasts import Contrast
from priorwise.conjugate.predictive import Predictive, seed_count
from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.batches import distinct_counts, each_lot
from priorwise.core.display import View
from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction, one_of, whole
from priorwise.core.words import SEEDS, Words
from priorwise.models.proportion import Proportion, conflicts, new_count
from priorwise.models.protocol import overrides_the_model
from priorwise.results import beta_functions
from priorwise.results.beta import Beta
from priorwise.results.beta_estimate import BetaEstimate, summarise
from priorwise.results.draws import Draws
from priorwise.results.estimate import Estimate, Kind


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Exact(BetaEstimate):
    """The germination of each lot, given its counts and the prior.

    What belongs to a lot, such as `mle`, is a float for one lot and a Series for several.
    """

    successes: Counts
    trials: Counts
    prior: Beta
    words: Words = SEEDS

    @property
    def posterior(self) -> Beta:
        """The posterior, which holds arrays if there are several lots."""
        a, b = self.shapes
        return Beta(a[0], b[0]) if len(self) == 1 else Beta(a, b)

    @cached_property
    def shapes(self) -> tuple[Floats, Floats]:
        """The posterior's alpha and beta, as arrays even for one lot."""
        a, b = self.prior.alpha + self.successes, self.prior.beta + (self.trials - self.successes)
        a.flags.writeable = b.flags.writeable = False
        return a, b

    @property
    def mle(self) -> float | pd.Series:
        """The maximum-likelihood estimate, successes / trials. It is NaN with no trials."""
        with np.errstate(invalid="ignore"):
            return self._labelled(self.successes / self.trials, "mle")

    @property
    def log_evidence(self) -> float | pd.Series:
        """The log of `evidence`, which stays finite where that underflows."""
        a, b = self.prior.alpha, self.prior.beta
        values = beta_functions.log_predictive(a, b, self.successes, self.trials)
        return self._labelled(values, "log evidence")

    @property
    def evidence(self) -> float | pd.Series:
        """p(y): the probability of the observed count, averaged over the prior."""
        return self._labelled(np.exp(np.atleast_1d(self.log_evidence)), "evidence")

    def density(self, p: Any) -> Any:
        """The posterior density at `p`: a number, or an array of the shape (..., lots)."""
        return self._at(p, *self.shapes, "density")

    def prior_density(self, p: Any) -> Any:
        """The prior density at `p`, which is as for `density`."""
        a, b, _ = np.broadcast_arrays(self.prior.alpha, self.prior.beta, self.trials)
        return self._at(p, a, b, "prior density")

    def likelihood(self, p: Any) -> Any:
        """The binomial probability of the observed count at `p`, which is as for `density`."""
        a, b = self.successes + 1.0, self.trials - self.successes + 1.0
        return self._at(p, a, b, "likelihood", area=1 / (self.trials + 1))

    def confidence_interval(
        self,
        level: float = 0.95,
        *,
        method: Literal["clopper_pearson", "wilson"] = "clopper_pearson",
    ) -> pd.DataFrame:
        """The frequentist interval at this `level`, from the counts alone, by either `method`."""
        level = fraction(level, "level")
        limits = confidence.METHODS[one_of(method, "method", confidence.METHODS)]
        counts = self.successes.astype(float), self.trials.astype(float)
        lower, upper = each_lot(partial(limits, level=level), *counts)
        table = {"mle": np.atleast_1d(self.mle), "lower": lower, "upper": upper, "level": level}
        return pd.DataFrame(table, index=self.labels)

    def update(self, successes: Any, trials: Any) -> Exact:
        """The posterior after a further sample from each lot, with this one as its prior.

        Series are matched to the lots by label, and arrays by position.
        """
        further = Proportion(successes, trials, subjects=self.words.subjects)
        lot = self.words.lot
        if len(further.lots) != len(self):
            raise InputError(
                f"There are counts for {len(further.lots):,} of {len(self):,} {lot}s. "
                f"Give one for each {lot}, with 0 of 0 for any that was not tested again."
            )
        labelled = isinstance(successes, pd.Series) or isinstance(trials, pd.Series)
        order = _matched(self.labels, further.lots) if labelled else slice(None)
        successes, trials, prior = further.successes[order], further.trials[order], self.posterior
        notes = {**self.notes, **conflicts(prior, successes, trials)}
        updated = replace(self, prior=prior, successes=successes, trials=trials, notes=notes)
        updated.warn_of_notes()
        return updated

    def predict(self, *, trials: int, draws: int | None = None, seed: int | None = None) -> Any:
        """How many of `trials` new seeds will germinate, with a prediction interval.

        The answer is exact, unless `draws` asks for so many simulations, which `seed` repeats.
        """
        trials = seed_count(trials, "trials")
        a, b = self.shapes
        name = new_count(self.words, trials)
        heading: dict[str, Any] = {"name": name, "labels": self.labels, "scale": "count"}
        heading |= {"notes": self.notes, "interval_kind": "prediction"}
        prediction = Predictive(alpha=a, beta=b, trials=trials, **heading)
        if draws is None:
            return prediction
        counts = prediction.sample(whole(draws, "draws", least=2), seed=seed).to_numpy(dtype=float)
        return Draws(draws=counts.reshape(1, -1, len(self)), **heading)

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        can_share = np.size(self.prior.alpha) == 1 and interval == "eti"
        if found := can_share and distinct_counts(self.successes, self.trials):
            successes, trials, codes = found
            a, b = self.prior.alpha + successes, self.prior.beta + (trials - successes)
            return tuple(column.take(codes) for column in summarise(a, b, level, interval))
        return super()._summarise(level, interval)

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        prior = self.prior
        if np.size(prior.alpha) > 1:
            chosen = positions[0] if len(positions) == 1 else positions
            prior = Beta(prior.alpha[chosen], prior.beta[chosen])
        successes, trials = self.successes[positions], self.trials[positions]
        return replace(self, successes=successes, trials=trials, prior=prior, **heading)

    def _compare(self, first: Positions, second: Positions, kind: Kind, **heading: Any) -> Estimate:
        a, b = self.shapes
        shapes = np.array([a[first], b[first], a[second], b[second]])
        return Contrast(shapes=shapes, lots=np.array([first, second]), kind=kind, **heading)

    def _best(self, lowest: bool) -> Floats:
        a, b = self.shapes
        return quadrature.highest(b, a) if lowest else quadrature.highest(a, b)

    def _at(self, p: Any, a: Any, b: Any, name: str, area: Any = 1.0) -> Any:
        try:
            points = np.asarray(p, dtype=float)
            np.broadcast_shapes(points.shape, a.shape)
        except TypeError, ValueError:
            raise InputError(
                f"p must be a number, or an array of numbers whose last axis is 1 or {len(self)} "
                "long, for the lots. For one grid in every lot, give p[:, None]."
            ) from None
        values = beta_functions.density(a, b, points) * area
        return values if points.ndim else self._labelled(values, name)

    def formatted(self) -> pd.DataFrame:
        table = super().formatted()
        decimals = len(table["mean"].iloc[0].partition(".")[2])
        shown = ["-" if np.isnan(p) else f"{100 * p:.{decimals}f}" for p in np.atleast_1d(self.mle)]
        counts = [f"{y}/{n}" for y, n in zip(self.successes, self.trials, strict=True)]
        table.insert(0, "mle", shown)
        table.insert(0, "observed", counts)
        return table

    def view(self) -> View:
        title, table, notes = super().view()
        posterior = f", posterior {self.posterior}" if len(self) == 1 else ""
        prior = [] if np.size(self.prior.alpha) > 1 else [f"Prior {self.prior}{posterior}."]
        return View(title, table, [*prior, *notes])


@singledispatch
def closed_form(model: object) -> Estimate | None:
    """The model's posterior in closed form, or None if it has none."""
    return None


@closed_form.register
def _(model: Proportion) -> Exact | None:
    if overrides_the_model(model):
        return None
    return Exact(
        name=model.words.share,
        labels=model.lots,
        words=model.words,
        successes=model.successes,
        trials=model.trials,
        prior=model.prior,
        notes=conflicts(model.prior, model.successes, model.trials),
    )


def exact(model: Proportion) -> Exact:
    """The posterior of a Proportion, in closed form.

    >>> post = exact(Proportion(7, 10, prior=Beta(2, 2)))
    >>> post.posterior, round(post.above(0.5), 4)
    (Beta(9, 5), 0.8666)
    """
    result = closed_form(model)
    if not isinstance(result, Exact):
        raise InputError(
            f"exact takes a pw.Proportion(successes, trials), and was given a "
            f"{type(model).__name__}. For a model with no closed form, use pw.sample(model)."
        )
    result.warn_of_notes()
    return result


def _matched(lots: pd.Index, given: pd.Index) -> Positions:
    """The position in `given` of each lot."""
    if lots.equals(given):
        return np.arange(len(lots))
    if lots.has_duplicates or given.has_duplicates:
        raise InputError("Some rows share a label, so give the counts as arrays, in their order.")
    order = given.get_indexer(lots)
    if (order < 0).any():
        raise InputError(
            f"There are no counts labelled {listed(lots[order < 0])}. Label them as the first "
            "counts were, or give arrays in their order."
        )
    return order
