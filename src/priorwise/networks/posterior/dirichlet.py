"""Tables as Dirichlet counts: where the counts come from, and drawing many tables at once."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import real
from priorwise.networks.base import NetworkBase
from priorwise.networks.nodes.table import Table
from priorwise.networks.training import LearntTable

Experience = float | Mapping[str, float] | None

MAX_EXPERIENCE = 1e15
# Below this shape a gamma draw can underflow to 0, and so can a whole row of them.
_SMALL = 0.1
_TINY = 1e-300


class TableExperience:
    """How many cases each table is worth.

    What the user states replaces a table's own counts. A single number applies to the expert's
    tables only, since those that `learn` made already include their prior.
    """

    def __init__(self, net: NetworkBase, experience: Experience) -> None:
        self.net, self.default, self.stated = net, math.nan, {}
        if isinstance(experience, Mapping):
            self.stated = {net.labels.name(node): _cases(n) for node, n in experience.items()}
        elif experience is not None:
            self.default = _cases(experience)

    def learnt(self, name: str) -> LearntTable | None:
        """The record of how a table was learnt, if it still holds."""
        training, table = self.net.training, self.net.tables.get(name)
        holds = training and table and name not in self.stated and training.describes(table)
        return training.tables[name] if holds else None

    def counts(self, name: str, flat: float = math.nan) -> Floats:
        """A table's counts: `flat` in a row that is worth nothing, and NaN in an unknown one."""
        table = self.net.tables[name]
        if table.probabilities is None:
            return np.full(table.shape, flat)
        worth = np.broadcast_to(self._experience(table), table.shape[:-1])[..., None]
        # A row with one possible state is certain, whatever it is worth.
        certain = np.count_nonzero(table.probabilities, axis=-1, keepdims=True) == 1
        counts = np.where(certain & np.isnan(worth), 1, worth) * table.probabilities
        return np.where(worth == 0, flat, counts)

    def _experience(self, table: Table) -> Any:
        stated = self.stated.get(table.name, self.default)
        return table.experience if math.isnan(stated) and table.experience is not None else stated

    def warn_of_conflicts(self, names: Iterable[str]) -> None:
        """Warn where a single number discards counts, or differs from what a table learnt with."""
        if math.isnan(self.default):
            return
        lowered, kept = [], []
        for name in names:
            own = self.net.tables[name].experience
            record = self.learnt(name)
            if record is None:
                if own is not None and (own > self.default).any() and self.default:
                    lowered.append(name)
            elif record.prior is not None and not self._started_from(record.prior):
                kept.append(name)
        if lowered:
            warn(
                f"experience={self.default:g} replaced the larger counts that {listed(lowered)} "
                "had. To keep those, leave experience= out, or name only the other nodes, as in "
                f"experience={{node: {self.default:g}}}."
            )
        if kept:
            warn(
                f"experience={self.default:g} was not used for {listed(kept)}, which keep the "
                "counts that they have learnt. To set those aside, start from "
                "pw.Network(net.tables)."
            )

    def _started_from(self, prior: Floats) -> bool:
        return np.allclose(prior.sum(axis=-1), self.default) if self.default else not np.ptp(prior)


def _cases(value: Any) -> float:
    if not 0 <= real(value, "experience") <= MAX_EXPERIENCE:
        raise InputError(f"experience is {value}. Give 0 to {MAX_EXPERIENCE:g} cases.")
    return float(value)


def require_known(counts: Mapping[str, Floats], advice: str) -> None:
    if unknown := [name for name, table in counts.items() if np.isnan(table).any()]:
        raise InputError(
            f"The uncertainty of {listed(unknown)} is unknown, because nothing says how many "
            f"cases the probabilities are worth. {advice}"
        )


class StackedTables:
    """Several tables end to end along the last axis, so that one call to NumPy serves them all."""

    def __init__(self, tables: Mapping[str, Floats]) -> None:
        self.shapes = {name: table.shape for name, table in tables.items()}
        ends = np.cumsum([table.size for table in tables.values()]).tolist()
        self.parts = dict(zip(tables, map(slice, [0, *ends], ends), strict=False))
        self._lengths = np.concatenate(
            [np.full(math.prod(shape[:-1]), shape[-1]) for shape in self.shapes.values()]
        )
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
