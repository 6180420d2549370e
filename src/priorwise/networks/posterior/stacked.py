"""Many tables as one array, for arithmetic and for Dirichlet draws."""

import math
from collections.abc import Mapping
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats

# Below this shape a gamma draw can underflow to 0, and so can a whole row of them.
_SMALL = 0.1
_TINY = 1e-300


class StackedTables:
    """Several tables end to end along the last axis, so that one call to NumPy serves them all."""

    def __init__(self, tables: Mapping[str, Floats]) -> None:
        self.shapes = {name: table.shape for name, table in tables.items()}
        ends = np.cumsum([table.size for table in tables.values()]).tolist()
        self.parts = dict(zip(tables, starmap(slice, pairwise([0, *ends])), strict=True))
        states = [shape[-1] for shape in self.shapes.values()]
        self._lengths = np.repeat(states, [math.prod(shape[:-1]) for shape in self.shapes.values()])
        self._starts = np.cumsum(self._lengths) - self._lengths

    def join(self, tables: Mapping[str, Floats]) -> Floats:
        return np.concatenate([tables[name].ravel() for name in self.shapes])

    def split(self, values: Floats) -> dict[str, Floats]:
        return {
            name: values[..., self.parts[name]].reshape(*values.shape[:-1], *shape)
            for name, shape in self.shapes.items()
        }

    def across_rows(self, values: Floats, operation: np.ufunc = np.add) -> Floats:
        """Each entry's row total, or the result of another `operation` on its row."""
        return operation.reduceat(values, self._starts, axis=-1).repeat(self._lengths, axis=-1)

    def normalised(self, values: Floats) -> Floats:
        return values / self.across_rows(values)

    def from_logs(self, logs: Floats, possible: Any) -> Floats:
        """Rows in proportion to exp(logs), which are zero only where not `possible`."""
        logs = np.where(possible, logs, -np.inf)
        scaled = np.exp(logs - self.across_rows(logs, np.maximum))
        return self.normalised(np.maximum(scaled, _TINY * possible))

    def draw(self, counts: Floats, size: int, rng: np.random.Generator) -> Floats:
        """`size` Dirichlet draws of every row. A count of zero stays zero, and no other does."""
        shape, possible = (size, counts.shape[-1]), counts > 0
        if not (possible & (counts < _SMALL)).any():
            return self.normalised(rng.standard_gamma(counts, shape))
        # Gamma(a) is Gamma(a + 1) times U ** (1 / a) (Marsaglia and Tsang 2000).
        logs = np.log(rng.standard_gamma(counts + 1, shape))
        logs -= rng.standard_exponential(shape) / np.maximum(counts, _TINY)
        return self.from_logs(logs, possible)
