"""An Estimate backed by one of SciPy's distributions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats, Positions
from priorwise.core.errors import InputError
from priorwise.results.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Distribution(Estimate):
    """`frozen` has one set of parameters, or an array of them, of which these are `entries`."""

    frozen: Any
    entries: Positions

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        if interval != "eti":
            raise InputError("A distribution from SciPy has equal-tailed intervals only.")
        quantiles = (self.frozen.ppf(q) for q in (0.5, (1 - level) / 2, (1 + level) / 2))
        return tuple(map(self._own, (self.frozen.mean(), self.frozen.std(), *quantiles)))

    def _above(self, threshold: float) -> Floats:
        return self._own(self.frozen.sf(threshold))

    def _below(self, threshold: float) -> Floats:
        return self._own(self.frozen.cdf(threshold))

    def _sample(self, draws: int, rng: np.random.Generator) -> Floats:
        size = (draws, np.size(self.frozen.median()))
        return self.frozen.rvs(size=size, random_state=rng)[:, self.entries]

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        return replace(self, entries=self.entries[positions], **heading)

    def _own(self, values: Any) -> Floats:
        return np.ravel(values)[self.entries]
