"""A quick fit of a curve between limits, without its groups, from which NUTS takes its bearings."""

import numpy as np
from scipy import optimize, special

from priorwise.core.arrays import Counts, Floats
from priorwise.models.backend import evaluate
from priorwise.models.parts.share import Share

# Dishes are taken to vary so much that none is worth more seeds than this.
_WORTH_OF_A_DISH = 100
_STEP = 1e-4


class RoughFit:
    """The mode of the posterior, by least squares on the arcsine scale. Results are by cell.

    `parts` has the inverse link of each predictor, `shares` the germination, and `weights` the
    information on the curve's predictor.
    """

    def __init__(self, share: Share, successes: Counts, trials: Counts) -> None:
        self._share, cell = share, share.predictor.design.cell
        axes = [predictor.plain_axes for predictor in share.predictors]
        self._bases = [each.basis for each in axes]
        centre = np.concatenate([each.centre for each in axes])
        spread = np.repeat(
            [p.spread for p in share.predictors], [len(each.centre) for each in axes]
        )
        worth = trials / (1 + trials / _WORTH_OF_A_DISH)
        seeds = np.bincount(cell, worth)
        germinated = np.bincount(cell, worth * successes / np.maximum(trials, 1))
        angles = np.arcsin(np.sqrt(germinated / np.maximum(seeds, 1e-9)))

        def residuals(position: Floats) -> Floats:
            fitted = np.arcsin(np.sqrt(self._shares(self._linear(position))))
            return np.append(2 * np.sqrt(seeds) * (fitted - angles), (position - centre) / spread)

        def jacobian(position: Floats) -> Floats:
            linear = self._linear(position)
            shares = self._shares(linear)
            of_cells = np.sqrt(seeds * shares * (1 - shares))[:, None] * self._gradient(linear)
            return np.vstack([of_cells, np.diag(1 / spread)])

        found = optimize.least_squares(residuals, centre, jacobian, x_scale="jac", max_nfev=60)
        linear = self._linear(found.x)
        self.parts = [
            evaluate(link.inverse, of) for link, of in zip(share.links, linear, strict=True)
        ]
        self.shares = self._shares(linear)
        # A cell on a plateau still counts a little, since it stops the curve from leaving it.
        slopes = self._slopes(linear)[0] ** 2 + 0.1
        self.weights = seeds * self.shares * (1 - self.shares) * slopes
        root = np.linalg.cholesky(np.linalg.inv(found.jac.T @ found.jac))
        # The covariance of the logits of two cells is the product of their rows.
        self.errors = self._gradient(linear) @ root

    def _linear(self, position: Floats) -> list[Floats]:
        ends = np.cumsum([basis.shape[1] for basis in self._bases])[:-1]
        return [basis @ of for basis, of in zip(self._bases, np.split(position, ends), strict=True)]

    def _shares(self, linear: list[Floats]) -> Floats:
        pairs = zip(self._share.links, linear, strict=True)
        shares = self._share.combine([evaluate(link.inverse, of) for link, of in pairs])
        return np.clip(shares, 1e-9, 1 - 1e-9)

    def _slopes(self, linear: list[Floats]) -> list[Floats]:
        """The derivative of each cell's logit by each predictor."""
        logits, slopes = special.logit(self._shares(linear)), []
        for moved in range(len(linear)):
            further = [of + _STEP * (at == moved) for at, of in enumerate(linear)]
            slopes.append((special.logit(self._shares(further)) - logits) / _STEP)
        return slopes

    def _gradient(self, linear: list[Floats]) -> Floats:
        pairs = zip(self._slopes(linear), self._bases, strict=True)
        return np.hstack([slope[:, None] * basis for slope, basis in pairs])
