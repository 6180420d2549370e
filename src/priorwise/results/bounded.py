"""Draws of quantities that the data may only bound, or that may be infinite."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Positions
from priorwise.results.draws import Draws, compared, quantile, sorted_by_quantity
from priorwise.results.estimate import Estimate, Kind

# A probability is given if every value between the bounds would give it to within this.
_CLOSE_ENOUGH = 0.01


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bounded(Draws):
    """Each draw lies between `low` and `high`. Where they differ, `draws` is NaN.

    Such a quantity has no mean or SD, nor a median unless both bounds give the same. Its interval
    runs from the bottom of `low` to the top of `high`. One that does not exist is NaN in all three.
    """

    low: Floats
    high: Floats

    @classmethod
    def between(cls, low: Floats, high: Floats, **heading: Any) -> Bounded:
        draws = np.where((low == high).all(axis=(0, 1)), low, np.nan)
        return cls(draws=draws, low=low, high=high, **heading)

    def formatted(self) -> pd.DataFrame:
        table = super().formatted()
        # A single infinite draw makes the mean infinite, and printing that would mislead.
        is_infinite = table["mean"].isin(["inf", "-inf"])
        table.loc[np.isfinite(self.low).any(axis=(0, 1)) & is_infinite, "mean"] = "-"
        return table

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        mean, sd, median, lower, upper = super()._summarise(level, interval)
        tail, unsettled = (1 - level) / 2, np.isnan(median)
        if not unsettled.any():
            return mean, sd, median, lower, upper
        low, high = (
            sorted_by_quantity(self.low[..., unsettled]),
            sorted_by_quantity(self.high[..., unsettled]),
        )
        middle = quantile(low, 0.5)
        median, lower, upper = median.copy(), lower.copy(), upper.copy()
        median[unsettled] = np.where(middle == quantile(high, 0.5), middle, np.nan)
        lower[unsettled], upper[unsettled] = quantile(low, tail), quantile(high, 1 - tail)
        return mean, sd, median, lower, upper

    def _above(self, threshold: float) -> Floats:
        return self._agreed(
            (self.low > threshold) | self._touches(self.low, threshold), self.high > threshold
        )

    def _below(self, threshold: float) -> Floats:
        return self._agreed(
            (self.high < threshold) | self._touches(self.high, threshold), self.low < threshold
        )

    def _touches(self, bound: Floats, threshold: float) -> np.ndarray:
        """Draws whose bound is at the threshold, but whose value cannot be.

        A time known to lie between 0 and 3 is certainly under 3. A count may equal its bound, and
        so may an infinite time.
        """
        is_open = self.scale != "count" and np.isfinite(threshold)
        return (bound == threshold) & (self.low < self.high) & is_open

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        parts = {name: getattr(self, name)[..., positions] for name in ("draws", "low", "high")}
        return replace(self, **parts, **heading)

    def _compare(self, first: Positions, second: Positions, kind: Kind, **heading: Any) -> Estimate:
        low = compared(self.low[..., first], self.high[..., second], kind)
        high = compared(self.high[..., first], self.low[..., second], kind)
        # Infinity minus infinity is unknown, and so is a ratio whose bounds may be negative.
        exists = ~np.isnan(self.low[..., first]) & ~np.isnan(self.low[..., second])
        unknown = np.zeros_like(exists)
        least: Any = -np.inf
        if kind != "difference":
            signed = (self.low[..., first] < 0) | (self.low[..., second] < 0)
            unknown |= signed & (low != high)
            least = np.where(signed, -np.inf, 0.0)
        low = np.where(exists & (unknown | np.isnan(low)), least, low)
        high = np.where(exists & (unknown | np.isnan(high)), np.inf, high)
        return Bounded.between(low, high, **heading)

    def _best(self, lowest: bool) -> Floats:
        low, high = (-self.high, -self.low) if lowest else (self.low, self.high)
        return self._agreed(_wins(low, high), _wins(high, low))

    def _agreed(self, surely: np.ndarray, possibly: np.ndarray) -> Floats:
        """The probability of an event, or NaN if the bounds leave it open."""
        least, most = surely.mean(axis=(0, 1)), possibly.mean(axis=(0, 1))
        exists = ~np.isnan(self.low).any(axis=(0, 1))
        return np.where(exists & (most - least <= _CLOSE_ENOUGH), least, np.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Waiting(Bounded):
    """A time that is infinite in the draws where it never comes."""

    @property
    def reached(self) -> float | pd.Series:
        """The probability that the time ever comes."""
        return self._labelled(self._below(np.inf), "P(reached)")

    def formatted(self) -> pd.DataFrame:
        table = super().formatted().replace("inf", "never")
        table["P(reached)"] = ["-" if np.isnan(p) else f"{p:.3f}" for p in self._below(np.inf)]
        return table


def _wins(own: Floats, rivals: Floats) -> Floats:
    """Each quantity's share of first place, when it is at `own` and the others are at `rivals`.

    Ties share the win, and a quantity that does not exist is no rival.
    """

    def leaders(values: Floats) -> tuple[Floats, np.ndarray]:
        top = np.fmax.reduce(values, axis=-1, keepdims=True, initial=-np.inf)
        return top, values == top

    top, leads = leaders(rivals)
    ties = leads.sum(axis=-1, keepdims=True) - leads
    # A sole leader is measured against the runners-up.
    second, is_second = leaders(np.where(leads, np.nan, rivals))
    top = np.where(ties == 0, second, top)
    ties = np.where(ties == 0, is_second.sum(axis=-1, keepdims=True), ties)
    return (own > top) + (own == top) / (1 + ties)
