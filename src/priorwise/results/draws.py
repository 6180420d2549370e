"""An Estimate backed by joint draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats, Positions
from priorwise.results.estimate import Estimate, Kind

_AT_ONCE = 128


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draws(Estimate):
    """`draws` has the axes (chain, draw, quantity), and is paired across quantities."""

    draws: Floats

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        parts = [_summary(self.draws[..., part], level, interval) for part in _parts(len(self))]
        return tuple(np.concatenate(column) for column in zip(*parts, strict=True))

    def _above(self, threshold: float) -> Floats:
        return self._share(self.draws > threshold)

    def _below(self, threshold: float) -> Floats:
        return self._share(self.draws < threshold)

    def _sample(self, draws: int, rng: np.random.Generator) -> Floats:
        pooled = self.draws.reshape(-1, len(self))
        return rng.choice(pooled, draws, replace=draws > len(pooled))

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        return Draws(draws=self.draws[..., positions], **heading)

    def _compare(self, first: Positions, second: Positions, kind: Kind, **heading: Any) -> Estimate:
        draws = np.empty((*self.draws.shape[:2], len(first)))
        for part in _parts(len(first)):
            one, other = self.draws[..., first[part]], self.draws[..., second[part]]
            draws[..., part] = compared(one, other, kind)
        return Draws(draws=draws, **heading)

    def _best(self, lowest: bool) -> Floats:
        signed = -self.draws if lowest else self.draws
        wins = signed == signed.max(axis=-1, keepdims=True)
        # Ties share the win. A draw in which any rival is NaN has no winner, and gives NaN.
        with np.errstate(invalid="ignore"):
            return (wins / wins.sum(axis=-1, keepdims=True)).mean(axis=(0, 1))

    def _share(self, hits: np.ndarray) -> Floats:
        return np.where(np.isnan(self.draws).any(axis=(0, 1)), np.nan, hits.mean(axis=(0, 1)))


def _parts(count: int) -> list[slice]:
    """A few quantities at a time, so that working copies of their draws stay small."""
    return [slice(start, start + _AT_ONCE) for start in range(0, max(count, 1), _AT_ONCE)]


def _summary(draws: Floats, level: float, interval: str) -> tuple[Floats, ...]:
    ordered, tail = sorted_by_quantity(draws), (1 - level) / 2
    median, lower, upper = (quantile(ordered, q).copy() for q in (0.5, tail, 1 - tail))
    with np.errstate(invalid="ignore"):  # A time that is never reached is infinite.
        if interval == "hdi":
            lower, upper = _shortest(ordered, level)
        return ordered.mean(axis=1), ordered.std(axis=1, ddof=1), median, lower, upper


def compared(first: Floats, second: Floats, kind: Kind) -> Floats:
    """The difference, ratio or odds ratio of `first` to `second`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if kind == "difference":
            return first - second
        if kind == "ratio":
            return first / second
        return first * (1 - second) / (second * (1 - first))


def sorted_by_quantity(draws: Floats) -> Floats:
    """The draws as (quantity, sorted draw). One NaN draw makes its whole quantity NaN."""
    ordered = np.array(draws.reshape(-1, draws.shape[-1]).T, dtype=float, order="C")
    ordered.sort(axis=1)
    ordered[np.isnan(ordered[:, -1])] = np.nan
    return ordered


def quantile(ordered: Floats, q: float) -> Floats:
    """The inverse of the draws' CDF. It is one of the draws, so counts stay whole."""
    rank = int(np.ceil(round(q * ordered.shape[1], 9)))
    return ordered[:, max(rank - 1, 0)]


def _shortest(ordered: Floats, level: float) -> tuple[Floats, Floats]:
    """The highest-density interval. ArviZ's gives (inf, inf) if many draws are infinite."""
    span = min(int(level * ordered.shape[1]), ordered.shape[1] - 1)
    widths = ordered[:, span:] - ordered[:, : ordered.shape[1] - span]
    start = np.where(np.isnan(widths), np.inf, widths).argmin(axis=1)
    rows = np.arange(len(ordered))
    return ordered[rows, start], ordered[rows, start + span]
