"""The number of seeds that will germinate in a new sample: the beta-binomial distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy import special

from priorwise.conjugate.quadrature import BATCH, check_resolved, exceeds
from priorwise.core import columns
from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.batches import each_lot, first_true
from priorwise.core.errors import InputError
from priorwise.core.options import whole
from priorwise.results import beta_functions
from priorwise.results.estimate import MAX_VALUES, Estimate

# Up to here, adding up every count's probability is quicker than integrating.
MAX_SUMMED = 10_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictive(Estimate):
    """The count among `trials` new seeds from each lot, whose germination is Beta(alpha, beta)."""

    alpha: Floats
    beta: Floats
    trials: int

    def pmf(self, counts: Any = None) -> pd.Series | pd.DataFrame:
        """The probability of each of `counts` (by default, all), with a column for each lot."""
        if counts is not None:
            given = list(counts) if pd.api.types.is_list_like(counts) else [counts]
            counts = columns.counts(pd.Series(given, name="counts"))
        size = self.trials + 1 if counts is None else len(counts)
        if size * len(self) > MAX_VALUES:
            raise InputError(
                f"pmf() gives at most {MAX_VALUES:,} probabilities, "
                f"and this asks for {size * len(self):,}. Give pmf() the counts that you need, "
                "or use summary(), above() and below()."
            )
        if counts is None:
            counts = np.arange(size)
        table, step = np.zeros((size, len(self))), max(2**16 // len(self), 1)
        for start in range(0, size, step):
            part = counts[start : start + step, None]
            possible = np.minimum(part, self.trials)
            log_mass = beta_functions.log_predictive(self.alpha, self.beta, possible, self.trials)
            table[start : start + step] = np.exp(log_mass) * (part == possible)
        frame = pd.DataFrame(table, pd.Index(counts, name="count"), self.labels, copy=False)
        return frame.iloc[:, 0].rename("probability") if len(self) == 1 else frame

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        def limits(a: Floats, b: Floats) -> list[Counts]:
            cdf, tail = self._cdf(a, b), (1 - level) / 2

            def quantile(q: float) -> Counts:
                first = first_true(lambda k: reaches(cdf(k), q), np.zeros(len(a)), self.trials)
                return np.minimum(first, self.trials)

            if interval == "hdi":
                return [quantile(0.5), *self._shortest(a, b, cdf, level)]
            return [quantile(0.5), quantile(tail), quantile(1 - tail)]

        check_resolved(level, "level")
        mean, variance = beta_functions.moments(self.alpha, self.beta)
        sd = np.sqrt(self.trials * variance * (self.alpha + self.beta + self.trials))
        return self.trials * mean, sd, *self._each_lot(limits, self.alpha, self.beta).astype(float)

    def _above(self, threshold: float) -> Floats:
        # More than k successes is at most trials - k - 1 failures.
        return self._at_most(self.trials - np.floor(threshold) - 1, self.beta, self.alpha)

    def _below(self, threshold: float) -> Floats:
        return self._at_most(np.ceil(threshold) - 1, self.alpha, self.beta)

    def _sample(self, draws: int, rng: np.random.Generator) -> Floats:
        shares = rng.beta(self.alpha, self.beta, (draws, len(self)))
        return rng.binomial(self.trials, shares).astype(float)

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        alpha, beta = self.alpha[positions], self.beta[positions]
        return Predictive(alpha=alpha, beta=beta, trials=self.trials, **heading)

    def _compare(self, *_: Any, **heading: Any) -> NoReturn:
        raise InputError("To compare counts, simulate them: predict(trials=..., draws=4000).")

    _best = _compare

    def _at_most(self, count: float, alpha: Floats, beta: Floats) -> Floats:
        k = int(np.clip(count, -1, self.trials))
        return self._each_lot(lambda a, b: self._cdf(a, b)(np.full(len(a), k)), alpha, beta)

    def _each_lot(self, function: Callable[..., Any], alpha: Floats, beta: Floats) -> Floats:
        batch = BATCH if self.trials > MAX_SUMMED else 2**17 // (self.trials + 1)
        return each_lot(function, alpha, beta, batch=batch)

    def _cdf(self, a: Floats, b: Floats) -> Callable[[Counts], Floats]:
        """A function that gives P(count <= k) for one k in each lot, from -1 to `trials`."""
        if self.trials > MAX_SUMMED:
            return lambda k: at_least(b, a, self.trials - k, self.trials)
        every = np.arange(self.trials + 1)[:, None]
        table = np.exp(beta_functions.log_predictive(a, b, every, self.trials)).cumsum(axis=0)
        table = np.vstack([np.zeros(len(a)), table / table[-1]])
        return lambda k: table[k + 1, np.arange(len(a))]

    def _shortest(
        self, a: Floats, b: Floats, cdf: Callable[[Counts], Floats], level: float
    ) -> tuple[Counts, Counts]:
        """The fewest consecutive counts that hold `level`, placed where they hold the most."""

        def log_mass(k: Counts) -> Floats:
            return beta_functions.log_predictive(a, b, np.minimum(k, self.trials), self.trials)

        def best_start(span: Counts) -> Counts:
            last = self.trials - span
            # Slide up until the count gained is no likelier than the count lost.
            peak = first_true(lambda k: log_mass(k + span + 1) <= log_mass(k), 0, last)
            peak = peak.clip(0, last)
            return np.select(
                [(a > 1) & (b > 1), (a == 1) & (b == 1), a <= b], [peak, last // 2, 0], last
            )

        def enough(span: Counts) -> Any:
            start = best_start(span)
            return reaches(cdf(start + span) - cdf(start - 1), level)

        span = first_true(enough, np.zeros(len(a)), self.trials)
        start = best_start(span)
        return start, start + span


def at_least(a: Any, b: Any, successes: Any, trials: Any) -> Floats:
    """P(count >= successes), at a cost that does not grow with `trials`.

    A seed germinates if a uniform number falls below p. So k or more do if the k-th smallest of
    those numbers, which is Beta(k, trials - k + 1), falls below p.
    """
    return _by_rank(lambda rank, rest: exceeds(a, b, rank, rest), successes, trials)


def binomial_at_least(p: Any, successes: Any, trials: Any) -> Floats:
    """P(count >= successes) when p is known."""
    return _by_rank(lambda rank, rest: special.betainc(rank, rest, p), successes, trials)


def seed_count(value: Any, name: str, *, least: int = 0) -> int:
    """`value` as a number of seeds."""
    if whole(value, name, least=least) > columns.MAX_SEEDS:
        raise InputError(f"{name} is {value:,}, above the limit of {columns.MAX_SEEDS:,}.")
    return int(value)


def _by_rank(below_p: Callable[[Floats, Floats], Floats], successes: Any, trials: Any) -> Floats:
    rank = np.maximum(successes, 1.0)
    chance = below_p(rank, np.maximum(trials - rank, 0) + 1)
    return np.select([successes <= 0, successes > trials], [1.0, 0.0], chance)


def reaches(mass: Floats, wanted: float) -> Any:
    """Whether mass >= wanted. Exact ties are common, and rounding must not break them."""
    return mass >= wanted - 1e-8 * min(wanted, 1 - wanted)
