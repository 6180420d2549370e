"""Tables as Dirichlet counts: how many cases each is worth, and where that number comes from."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats, Mask
from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import real
from priorwise.networks.base import NetworkBase
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.table import Table
from priorwise.networks.training import LearntTable

Experience = float | Mapping[str, float] | None

MAX_EXPERIENCE = 1e15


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
        """The record of how a table was learnt, if it was and if that still holds."""
        if self.changed(name) or self.net.training.tables[name].prior is None:
            return None
        return self.net.training.tables[name]

    def changed(self, name: str) -> bool:
        """Whether a table is not as the network's record of training has it."""
        training, table = self.net.training, self.net.tables.get(name)
        return not (training and table and name not in self.stated and training.describes(table))

    def judgement(self, name: str) -> Judgement | None:
        """What the rows share. Where one number is stated for them all, equal rows are one."""
        table = self.net.tables[name]
        stated = self.stated.get(name, self.default)
        if math.isnan(stated) or self.learnt(name):
            return table.judgement
        if not stated or table.probabilities is None:
            return None
        if table.judgement is not None:
            return table.judgement
        if self.separate_judgements(name) == len(_uncertain_rows(table.probabilities)):
            return None
        return Judgement.of_equal_rows(table.probabilities)

    def separate_judgements(self, name: str) -> int:
        """How many uncertain rows of a typed table are each given the experience that is stated."""
        table, stated = self.net.tables[name], self.stated.get(name, self.default)
        if not stated > 0 or table.judgement or table.probabilities is None or self.learnt(name):
            return 0
        return len(np.unique(_uncertain_rows(table.probabilities), axis=0))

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

    def unset(self, name: str) -> Mask:
        """The rows that have no table, or are worth nothing."""
        table = self.net.tables[name]
        worth = 0 if table.probabilities is None else self._experience(table)
        return np.broadcast_to(np.equal(worth, 0), table.shape[:-1])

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
            elif not self._started_from(record):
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

    def _started_from(self, record: LearntTable) -> bool:
        if self.default:
            return np.allclose(record.prior.sum(axis=-1), self.default)
        return record.shrinks is not None or not np.ptp(record.prior)


def _uncertain_rows(probabilities: Floats) -> Floats:
    return probabilities[np.count_nonzero(probabilities, axis=-1) > 1]


def _cases(value: Any) -> float:
    if not 0 <= real(value, "experience") <= MAX_EXPERIENCE:
        raise InputError(f"experience is {value}. Give 0 to {MAX_EXPERIENCE:g} cases.")
    return float(value)


class UnknownUncertainty(InputError):
    """Nothing says how many cases a table is worth."""


def require_known(counts: Mapping[str, Floats], advice: str) -> None:
    if unknown := [name for name, table in counts.items() if np.isnan(table).any()]:
        raise UnknownUncertainty(
            f"The uncertainty of {listed(unknown)} is unknown, because nothing says how many "
            f"cases the probabilities are worth. {advice}"
        )
