"""An Estimate whose quantities are proportions, each with a Beta distribution."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from priorwise.core.arrays import Floats, Positions
from priorwise.core.batches import each_lot
from priorwise.core.errors import listed, warn
from priorwise.results import beta_functions
from priorwise.results.estimate import Estimate, Scale
from priorwise.results.labels import describe, is_bare


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BetaEstimate(Estimate):
    scale: Scale = "proportion"

    @property
    @abstractmethod
    def shapes(self) -> tuple[Floats, Floats]:
        """Alpha and beta, as arrays even for one quantity."""

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        a, b = self.shapes
        if interval == "hdi" and (u_shaped := np.flatnonzero((a < 1) & (b < 1)).tolist()):
            labels = listed(describe(self.labels, position) for position in u_shaped)
            warn(
                f"{self.name if is_bare(self.labels) else labels}: the density is U-shaped, so its "
                "highest-density region is two pieces, one at each end. This is the shortest "
                "single interval. Prefer interval='eti'."
            )
        return summarise(a, b, level, interval)

    def _above(self, threshold: float) -> Floats:
        return each_lot(lambda a, b: special.betaincc(a, b, max(threshold, 0)), *self.shapes)

    def _below(self, threshold: float) -> Floats:
        return each_lot(lambda a, b: special.betainc(a, b, max(threshold, 0)), *self.shapes)

    def _sample(self, draws: int, rng: np.random.Generator) -> Floats:
        return rng.beta(*self.shapes, (draws, len(self)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GivenBetas(BetaEstimate):
    """Betas that are given by their shapes, with no counts behind them."""

    alpha: Floats
    beta: Floats

    @property
    def shapes(self) -> tuple[Floats, Floats]:
        return self.alpha, self.beta

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        return replace(self, alpha=self.alpha[positions], beta=self.beta[positions], **heading)


def summarise(a: Floats, b: Floats, level: float, interval: str) -> tuple[Floats, ...]:
    """The columns of a summary."""
    mean, variance = beta_functions.moments(a, b)
    score = special.ndtri((1 - level) / 2)
    # Beta(b, a) is the mirror image of Beta(a, b), so the two share their quantiles.
    quantiles = partial(beta_functions.quantiles, scores=[[score], [0.0], [-score]])
    z = each_lot(quantiles, np.minimum(a, b), np.maximum(a, b))
    lower, median, upper = special.expit(np.where(a > b, -z[::-1], z))
    if interval == "hdi":
        shortest = partial(beta_functions.highest_density, level=level)
        lower, upper = each_lot(shortest, a, b, batch=16_384)
    return mean, np.sqrt(variance), median, lower, upper
