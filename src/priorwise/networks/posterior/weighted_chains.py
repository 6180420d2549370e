"""Draws of the coupled tables by NUTS, for weights that data augmentation cannot take.

Half a case cannot be filled in, and a million copies of one would take too long. The gradient of
the log posterior is the kernel's expected counts, whatever the weights are.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.networks.posterior.augmentation import CHAINS
from priorwise.networks.posterior.em import LogPosterior
from priorwise.networks.training import Training

# Filling in the copies of the distinct cases is the quicker way up to about this many of them.
_MAX_COPIES = 5000
_COPIES_OF_EACH = 20
_TUNE = 300


def can_fill_in(training: Training) -> bool:
    weights = training.incomplete.weights
    few = weights.sum() <= _MAX_COPIES + _COPIES_OF_EACH * len(weights)
    return bool(few and np.allclose(weights, np.rint(weights), rtol=1e-9, atol=0))


class WeightedChains:
    """A point is the logarithm of a row times a gamma variable, which makes it unconstrained."""

    def __init__(self, training: Training, rng: np.random.Generator) -> None:
        self._posterior = posterior = LogPosterior(training)
        self.stack, self._rng = posterior.stack, rng
        self._expected = expected = posterior.expect(posterior.fitted)[1]
        # Any shape gives the same tables. This one makes a row's scale as well known as the row.
        self._shapes = self.stack.across_rows(expected)
        self._start = np.log(np.maximum(expected[posterior.possible], 0.1))

    def advance(self, steps: int, progress: Callable[[int], None]) -> tuple[Floats, Floats]:
        """Draws from new chains, and the expected counts, with the axes (chain, draw, entry)."""
        from priorwise.chains import nuts  # nutpie is slow to import.

        def start(seed: int) -> Floats:
            noise = np.random.default_rng(seed).normal(0, 3, len(self._start))
            return self._start + noise / np.sqrt(9 + np.exp(self._start))

        seed = int(self._rng.integers(2**32))
        settings = nuts.Settings(draws=steps, tune=_TUNE, chains=CHAINS, seed=seed)

        def report(done: int) -> None:
            progress(done * CHAINS * steps // settings.total)

        drawn = nuts.run_density(self._density, start, settings, report, holds_gil=True)[0]
        points = self._tables(drawn)
        return points, np.broadcast_to(self._expected, points.shape)

    def _spread(self, values: Floats) -> Floats:
        """`values` at the possible entries, and zero at the others."""
        entries = np.zeros((*values.shape[:-1], len(self._shapes)))
        entries[..., self._posterior.possible] = values
        return entries

    def _tables(self, point: Floats) -> Floats:
        return self.stack.from_logs(self._spread(point), self._posterior.possible)

    def _density(self, point: Floats) -> tuple[Any, Floats]:
        tables, across_rows = self._tables(point), self.stack.across_rows
        value, counts = self._posterior.expect(tables)
        with np.errstate(all="ignore"):
            scale = across_rows(self._spread(np.exp(point))) / self._shapes
            # A row sums to 1, so weighting by it counts each row's gamma density once.
            value += (tables * self._shapes * (np.log(scale) - scale + 1)).sum()
            gradient = counts + tables * (self._shapes * (1 - scale) - across_rows(counts))
        return value, gradient[self._posterior.possible]
