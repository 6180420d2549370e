"""Draws of the tables that gaps couple, by data augmentation (Tanner and Wong 1987).

Each step fills in every gap given the tables, then draws the tables given the filled-in cases.
"""

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.networks.cases.counting import flat_positions
from priorwise.networks.elimination import kernel
from priorwise.networks.posterior.em import LogPosterior
from priorwise.networks.training import Training

CHAINS = 4
# Chains start three times as far apart as complete cases would put them, so R-hat can detect
# poor mixing.
_OVERDISPERSION = 9
# Up to this many entries, a table for each case costs less than a call for each chain.
_SIDE_BY_SIDE = 2**15


class Augmentation:
    """Chains that go on from where they stopped. The cases' weights must be whole numbers."""

    def __init__(self, training: Training, warmup: int, rng: np.random.Generator) -> None:
        self._training, self._rng = training, rng
        posterior = LogPosterior(training)
        self.stack, self._known = posterior.stack, posterior.known
        cases = training.incomplete
        each = np.arange(len(cases)).repeat(np.rint(cases.weights).astype(np.intp))
        self._together = CHAINS if len(each) * len(self._known) <= _SIDE_BY_SIDE else 1
        self._cases = cases.take(np.tile(each, self._together))
        self._chain = np.arange(self._together).repeat(len(each))
        self._families = {name: cases.family(name) for name in training.coupled}
        self._informs = np.concatenate([self._cases.informs[name] for name in self._families]) * 1.0
        starts = [[part.start] for part in self.stack.parts.values()]
        self._offsets = (starts + self._chain * len(self._known)).ravel()
        expected = posterior.expect(posterior.fitted)[1]
        spread = np.maximum(expected / _OVERDISPERSION, np.minimum(expected, 1))
        self._points = self.stack.draw(spread, CHAINS, rng)
        for _ in range(warmup):
            self._step()

    def advance(self, steps: int) -> tuple[Floats, Floats]:
        """The next draws, and the counts behind each, with the axes (chain, draw, entry)."""
        points, counts = zip(*(self._step() for _ in range(steps)), strict=True)
        return np.stack(points, axis=1), np.stack(counts, axis=1)

    def _step(self) -> tuple[Floats, Floats]:
        groups = self._points.reshape(-1, self._together, len(self._known))
        counts = self._known + np.concatenate([self._filled_in(points) for points in groups])
        self._points = self.stack.draw(counts, CHAINS, self._rng)
        return self._points, counts

    def _filled_in(self, points: Floats) -> Floats:
        tables = self.stack.split(points[self._chain] if len(points) > 1 else points[0])
        _, states = kernel.complete(
            self._training.factors,
            self._cases.findings,
            self._rng,
            tables=tables,
            cases=len(self._cases),
        )
        entries = [
            flat_positions([states[member] for member in family], self.stack.shapes[name])
            for name, family in self._families.items()
        ]
        counts = np.bincount(np.concatenate(entries) + self._offsets, self._informs, points.size)
        return np.asarray(counts, dtype=float).reshape(points.shape)
