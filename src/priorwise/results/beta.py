"""The Beta distribution, as a prior or a posterior for a proportion."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy

from priorwise.core import columns
from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction, positive
from priorwise.results.beta_estimate import GivenBetas

# This is above any posterior's shape at the limit of seeds, and SciPy is still accurate here.
LARGEST_SHAPE = 1e13


@dataclass(frozen=True, eq=False, repr=False)
class Beta:
    """Belief about a proportion, worth `alpha` successes and `beta` failures.

    Both are numbers, or arrays with one value for each lot, in the order of the lots. If they
    were given as Series, `labels` keeps the index, so that it can be checked against the lots'.

    `pw.plot` draws it, and it is summarised as any Estimate is.

    >>> round(Beta(9, 5).above(0.5), 4)
    0.8666
    """

    alpha: Any
    beta: Any
    labels: pd.Index | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        indexes = [shape.index for shape in (self.alpha, self.beta) if isinstance(shape, pd.Series)]
        if indexes and not indexes[0].equals(indexes[-1]):
            raise InputError("alpha and beta have different labels. Give them the same index.")
        object.__setattr__(self, "labels", indexes[0] if indexes else None)
        alpha, beta = _shape(self.alpha, "alpha"), _shape(self.beta, "beta")
        if np.ndim(alpha) and np.ndim(beta) and len(alpha) != len(beta):
            raise InputError(
                f"alpha has {len(alpha):,} values and beta has {len(beta):,}. "
                "Give one of each for every lot, or one number for all lots."
            )
        size = np.broadcast_shapes(np.shape(alpha), np.shape(beta))
        for name, value in (("alpha", alpha), ("beta", beta)):
            # broadcast_to gives a read-only view, which keeps the arrays frozen too.
            object.__setattr__(self, name, np.broadcast_to(value, size) if size else value)

    @classmethod
    def from_interval(cls, lower: float, upper: float, level: float = 0.95) -> Beta:
        """The Beta that is `level` sure of lying between `lower` and `upper`, with equal tails.

        >>> Beta.from_interval(0.025, 0.975)
        Beta(1, 1)
        """
        lower, upper = fraction(lower, "lower"), fraction(upper, "upper")
        tail = (1 - fraction(level, "level")) / 2
        if lower >= upper:
            raise InputError(f"lower is {lower:g}, which is not below upper ({upper:g}).")
        special, solve = scipy.special, scipy.optimize.brentq

        def with_lower_tail(log_total: float) -> np.ndarray:
            def shapes(logit: float) -> np.ndarray:
                return np.exp(log_total) * special.expit([logit, -logit])

            return shapes(solve(lambda z: special.betainc(*shapes(z), lower) - tail, -60, 60))

        def upper_tail_excess(log_total: float) -> float:
            return special.betaincc(*with_lower_tail(log_total), upper) - tail

        bracket = np.log([1e-6, LARGEST_SHAPE])
        if not upper_tail_excess(bracket[0]) > 0 > upper_tail_excess(bracket[1]):
            raise InputError(
                f"No Beta is {level} sure of lying between {lower} and {upper}. "
                "Give a wider interval, or a level such as 0.95."
            )
        return cls(*with_lower_tail(solve(upper_tail_excess, *bracket)))

    def as_estimate(self) -> GivenBetas:
        """The same distribution as an Estimate, which prints a table."""
        alpha, beta = np.atleast_1d(self.alpha, self.beta)
        labels = pd.RangeIndex(len(alpha)) if self.labels is None else self.labels
        return GivenBetas(name="proportion", labels=labels, alpha=alpha, beta=beta)

    def summary(self, level: float = 0.95, *, interval: Any = "eti") -> pd.DataFrame:
        """Mean, SD, median, and an "eti" or "hdi" `interval` that holds `level`."""
        return self.as_estimate().summary(level, interval=interval)

    def credible_interval(self, level: float = 0.95, *, interval: Any = "eti") -> Any:
        """The `lower` and `upper` ends. `level` and `interval` are as for `summary`."""
        return self.as_estimate().credible_interval(level, interval=interval)

    def quantile(self, q: Any) -> Any:
        """The value that the proportion lies below with the probability `q`."""
        return self.as_estimate().quantile(q)

    def sample(self, draws: int = 1000, *, seed: int | None = None) -> Any:
        """So many random `draws`. The same `seed` gives the same ones."""
        return self.as_estimate().sample(draws, seed=seed)

    def above(self, threshold: float) -> Any:
        """The probability that the proportion is greater than `threshold`."""
        return self.as_estimate().above(threshold)

    def below(self, threshold: float) -> Any:
        """The probability that the proportion is less than `threshold`."""
        return self.as_estimate().below(threshold)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Beta):
            return NotImplemented
        return np.array_equal(self.alpha, other.alpha) and np.array_equal(self.beta, other.beta)

    def __hash__(self) -> int:
        return hash(np.array([self.alpha, self.beta]).tobytes())

    def __repr__(self) -> str:
        return f"Beta({_written(self.alpha)}, {_written(self.beta)})"


def one_beta(value: Any, name: str) -> Beta:
    """`value`, if it is a Beta for a single proportion."""
    if not isinstance(value, Beta) or np.ndim(value.alpha):
        raise InputError(f"{name} is {value!r}. Give a single Beta, such as pw.Beta(2, 2).")
    return value


def _shape(given: Any, name: str) -> Any:
    """One shape parameter, as a float or as a new array of floats."""
    too_large = f"is above the limit of {LARGEST_SHAPE:g}"
    if isinstance(given, np.ndarray) and given.ndim == 0:
        given = given.item()
    if not pd.api.types.is_list_like(given):
        if positive(given, name) > LARGEST_SHAPE:
            raise InputError(f"{name} is {given:g}, which {too_large}.")
        return float(given)
    if (given if hasattr(given, "ndim") else np.asarray(given, dtype=object)).ndim != 1:
        raise InputError(f"{name} must be a number, or a list with one number for each lot.")
    labelled = pd.Series(given, name=name, copy=False)
    if labelled.empty:
        raise InputError(f"{name} is empty. Give a number, or one number for each lot.")
    values = np.array(columns.numbers(labelled))
    columns.refuse(labelled, values <= 0, "is not positive", "Beta(1, 1) is the flat prior.")
    columns.refuse(labelled, values > LARGEST_SHAPE, too_large, "Check it.")
    return values


def _written(shape: Any) -> str:
    if np.ndim(shape):
        return f"[{listed(map(_written, shape), most=5)}]"
    return f"{shape:.1f}".removesuffix(".0") if shape >= 1e5 else f"{shape:g}"
