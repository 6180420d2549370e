"""Draws of the tables that gaps couple, by data augmentation (Tanner and Wong 1987).

Each step fills in every gap given the tables, then draws the tables given the filled-in cases.
"""

from collections.abc import Callable

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.networks.cases.counting import flat_positions
from priorwise.networks.elimination import kernel
from priorwise.networks.elimination.factors import Factors
from priorwise.networks.nodes.table import Table
from priorwise.networks.posterior.em import LogPosterior
from priorwise.networks.training import Training

CHAINS = 4
_WARMUP = 100
# Chains start three times as far apart as complete cases would put them, so R-hat can detect
# poor mixing.
_OVERDISPERSION = 9
# This cannot clash with the user's names, which never start with a NUL.
_CHAIN = "\0chain"


class Augmentation:
    """Chains that go on from where they stopped. The cases' weights must be whole numbers.

    Each chain has its own copy of the cases. The chain is one more parent of every coupled table,
    so one call to the kernel fills in the gaps for them all.
    """

    def __init__(self, training: Training, rng: np.random.Generator) -> None:
        self._rng, posterior = rng, LogPosterior(training)
        self.stack, self._known = posterior.stack, posterior.known
        cases = training.incomplete
        each = np.arange(len(cases)).repeat(np.rint(cases.weights).astype(np.intp))
        copies, chain = cases.take(np.tile(each, CHAINS)), np.arange(CHAINS).repeat(len(each))
        self._findings = {**copies.findings, _CHAIN: chain}
        self._families = {name: cases.family(name) for name in training.coupled}
        tables = {_CHAIN: Table(_CHAIN, range(CHAINS), np.full(CHAINS, 1 / CHAINS))}
        for name, table in training.tables.items():
            if name in self._families:
                tables[name] = Table(name, table.states, parents=[_CHAIN, *table.parents])
            else:
                tables[name] = Table(name, table.states, table.fitted, parents=table.parents)
        self._factors = Factors(tables)
        self._informs = np.concatenate([copies.informs[name] for name in self._families]) * 1.0
        starts = [[part.start] for part in self.stack.parts.values()]
        self._offsets = (starts + chain * len(self._known)).ravel()
        expected = posterior.expect(posterior.fitted)[1]
        spread = np.maximum(expected / _OVERDISPERSION, np.minimum(expected, 1))
        self._points, self._warmup = self.stack.draw(spread, CHAINS, rng), _WARMUP

    def advance(self, steps: int, progress: Callable[[int], None]) -> tuple[Floats, Floats]:
        """The next draws, and the counts behind each, with the axes (chain, draw, entry)."""
        points, counts = np.empty((2, CHAINS, steps, len(self._known)))
        for step in range(-self._warmup, steps):
            filled_in = self._known + self._filled_in()
            self._points = self.stack.draw(filled_in, CHAINS, self._rng)
            if step >= 0:
                points[:, step], counts[:, step] = self._points, filled_in
            progress(CHAINS * max(step + 1, 0))
        self._warmup = 0
        return points, counts

    def _filled_in(self) -> Floats:
        tables = self.stack.split(self._points)
        states = kernel.complete(self._factors, self._findings, self._rng, tables=tables)[1]
        entries = [
            flat_positions([states[member] for member in family], self.stack.shapes[name])
            for name, family in self._families.items()
        ]
        positions = np.concatenate(entries) + self._offsets
        counts = np.bincount(positions, self._informs, self._points.size)
        return np.asarray(counts, dtype=float).reshape(CHAINS, -1)
