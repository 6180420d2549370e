"""The posterior of a proportion in closed form: Beta(alpha + successes, beta + failures)."""

from dataclasses import dataclass, replace
from functools import cached_property, partial, singledispatch
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from priorwise.conjugate import confidence, distribution, quadrature
from priorwise.conjugate.batches import distinct_counts, each_lot
from priorwise.conjugate.contrasts import Contrast
from priorwise.conjugate.predictive import MAX_VALUES, Predictive, seed_count
from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.display import View
from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import fraction, generator, one_of, whole
from priorwise.models.proportion import Proportion, conflicts
from priorwise.models.protocol import overrides_the_model
from priorwise.results import labels as labelling
from priorwise.results.beta import Beta
from priorwise.results.draws import Draws
from priorwise.results.estimate import Estimate, Kind


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Exact(Estimate):
    """The germination of each lot, given its counts and the prior.

    What belongs to a lot, such as `mle`, is a float for one lot and a Series for several.
    """

    successes: Counts
    trials: Counts
    prior: Beta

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
        values = distribution.log_predictive(a, b, self.successes, self.trials)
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
        """The frequentist interval, from the counts alone: columns mle, lower, upper and level."""
        level = fraction(level, "level")
        limits = confidence.METHODS[one_of(method, "method", confidence.METHODS)]
        counts = self.successes.astype(float), self.trials.astype(float)
        lower, upper = each_lot(partial(limits, level=level), *counts)
        table = {"mle": np.atleast_1d(self.mle), "lower": lower, "upper": upper, "level": level}
        return pd.DataFrame(table, index=self.labels)

    def update(self, successes: Any, trials: Any) -> "Exact":
        """The posterior after a further sample from each lot, with this one as its prior.

        Series are matched to the lots by label, and arrays by position.
        """
        further = Proportion(successes, trials)
        if len(further.lots) != len(self):
            raise InputError(
                f"There are counts for {len(further.lots):,} of {len(self):,} lots. "
                "Give one for each lot, with 0 of 0 for a lot that was not tested again."
            )
        labelled = isinstance(successes, pd.Series) or isinstance(trials, pd.Series)
        order = _matched(self.labels, further.lots) if labelled else slice(None)
        successes, trials, prior = further.successes[order], further.trials[order], self.posterior
        notes = {**self.notes, **conflicts(prior, successes, trials)}
        updated = replace(self, prior=prior, successes=successes, trials=trials, notes=notes)
        updated.warn_of_notes()
        return updated

    def predict(self, *, trials: int, draws: int | None = None, seed: int | None = None) -> Any:
        """How many of `trials` new seeds will germinate: exactly, or from `draws` simulations."""
        trials = seed_count(trials, "trials")
        a, b = self.shapes
        name = f"successes in {trials:,} new trials"
        heading: dict[str, Any] = {"name": name, "labels": self.labels, "scale": "count"}
        heading["notes"] = self.notes
        if draws is None:
            return Predictive(alpha=a, beta=b, trials=trials, **heading)
        size = (1, whole(draws, "draws", least=2), len(self))
        if size[1] * len(self) > MAX_VALUES:
            raise InputError(
                f"{draws:,} draws of {len(self):,} lots is above the limit of {MAX_VALUES:,} "
                "values. Leave out draws= for the exact answer."
            )
        random = generator(seed)
        return Draws(
            draws=random.binomial(trials, random.beta(a, b, size)).astype(float), **heading
        )

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        if interval == "hdi":
            self._warn_if_u_shaped()
        shared_prior = np.size(self.prior.alpha) == 1
        found = distinct_counts(self.successes, self.trials) if shared_prior else None
        if found:
            successes, trials, codes = found
            a, b = self.prior.alpha + successes, self.prior.beta + (trials - successes)
            return tuple(column.take(codes) for column in _summary(a, b, level, interval))
        return _summary(*self.shapes, level, interval)

    def _warn_if_u_shaped(self) -> None:
        a, b = self.shapes
        if u_shaped := np.flatnonzero((a < 1) & (b < 1)).tolist():
            warn(
                f"{listed(labelling.describe(self.labels, lot) for lot in u_shaped)}: the density "
                "is U-shaped, so its highest-density region is two pieces, one at each end. "
                "This is the shortest single interval. Prefer interval='eti'."
            )

    def _above(self, threshold: float) -> Floats:
        return each_lot(lambda a, b: special.betaincc(a, b, max(threshold, 0)), *self.shapes)

    def _below(self, threshold: float) -> Floats:
        return each_lot(lambda a, b: special.betainc(a, b, max(threshold, 0)), *self.shapes)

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
        return Contrast(shapes=shapes, kind=kind, **heading)

    def _best(self, lowest: bool) -> Floats:
        a, b = self.shapes
        return quadrature.highest(b, a) if lowest else quadrature.highest(a, b)

    def _at(self, p: Any, a: Any, b: Any, name: str, area: Any = 1.0) -> Any:
        try:
            points = np.asarray(p, dtype=float)
            np.broadcast_shapes(points.shape, a.shape)
        except (TypeError, ValueError):
            raise InputError(
                f"p must be a number, or an array of numbers whose last axis is 1 or {len(self)} "
                "long, for the lots. For one grid in every lot, give p[:, None]."
            ) from None
        values = distribution.density(a, b, points) * area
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
        name="germination",
        labels=model.lots,
        scale="proportion",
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


def _summary(a: Floats, b: Floats, level: float, interval: str) -> tuple[Floats, ...]:
    mean, variance = distribution.moments(a, b)
    score = special.ndtri((1 - level) / 2)
    # Beta(b, a) is the mirror image of Beta(a, b), so the two share their quantiles.
    quantiles = partial(distribution.quantiles, scores=[[score], [0.0], [-score]])
    z = each_lot(quantiles, np.minimum(a, b), np.maximum(a, b))
    lower, median, upper = special.expit(np.where(a > b, -z[::-1], z))
    if interval == "hdi":
        shortest = partial(distribution.highest_density, level=level)
        lower, upper = each_lot(shortest, a, b, batch=16_384)
    return mean, np.sqrt(variance), median, lower, upper


def _matched(lots: pd.Index, given: pd.Index) -> Positions:
    """The position in `given` of each lot."""
    if lots.equals(given):
        return np.arange(len(lots))
    if lots.has_duplicates or given.has_duplicates:
        raise InputError("Some lots share a label, so give the counts in the order of the lots.")
    order = given.get_indexer(lots)
    if (order < 0).any():
        raise InputError(
            f"There are no counts labelled {listed(lots[order < 0])}. Label them as the lots "
            "are, or give arrays in the order of the lots."
        )
    return order
