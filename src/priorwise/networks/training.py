"""What a network was learnt from: the report, and all that its posterior depends on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Mask
from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError, listed
from priorwise.networks.cases.counting import WeightedCases
from priorwise.networks.elimination.factors import Factors
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.graph import graph_of
from priorwise.networks.nodes.table import Table

VERSION = 2
_ARRAYS = ("prior", "counts", "fitted")


class LearntTable(NamedTuple):
    """One table's prior counts, the counts of its complete cases, and its probabilities.

    A table that was never learnt, such as a decision, has None for the first two. One that is
    `held` did not learn from the latest cases. `shrinks` marks the rows that have the default
    prior, whose counts are worked out afresh from the cases.
    """

    states: tuple[str, ...]
    parents: tuple[str, ...]
    prior: Any
    counts: Any
    fitted: Floats
    shrinks: Any = None
    held: bool = False

    @property
    def is_learning(self) -> bool:
        return self.prior is not None and not self.held


@dataclass(frozen=True, eq=False, repr=False)
class Training(Displayed):
    """The report of `learn`, which is a learnt network's `training`.

    `cases` is the total weight of every batch so far. `objective` is EM's after each step that it
    kept, and `iterations` counts its passes over the cases: 0 if no gap needed filling in.
    `incomplete` holds the cases with such gaps, since no counts can stand for them. `set_aside`
    names the impossible cases that were left out of the latest batch.
    """

    tables: Mapping[str, LearntTable]
    incomplete: WeightedCases
    cases: float
    converged: bool = True
    iterations: int = 0
    objective: tuple[float, ...] = ()
    unused_columns: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()

    @cached_property
    def factors(self) -> Factors:
        """The network as it was learnt, for the kernel."""
        tables = self.tables.items()
        return Factors({n: Table(n, t.states, t.fitted, parents=t.parents) for n, t in tables})

    @cached_property
    def coupled(self) -> list[str]:
        """The learnt tables whose posterior is not Dirichlet."""
        return [name for name in self.incomplete.coupled if self.tables[name].is_learning]

    def direct(self, name: str) -> Floats:
        """The counts of the cases that recorded this node and all of its parents."""
        table = self.tables[name]
        if table.held or not len(self.incomplete):
            return table.counts
        return table.counts + self.incomplete.counts(name)

    def loose(self, name: str) -> Floats:
        """The count of each state, in the cases that recorded this node but not all its parents."""
        cases, size = self.incomplete, len(self.tables[name].states)
        if self.tables[name].held or not len(cases):
            return np.zeros(size)
        chosen = (cases.codes[name] >= 0) & ~cases.direct[name]
        return np.bincount(cases.codes[name][chosen], cases.weights[chosen], size).astype(float)

    def without_cases(self) -> Training:
        """With the incomplete cases gone, but for their counts in the families that they record."""
        tables = {
            name: table if table.prior is None else table._replace(counts=self.direct(name))
            for name, table in self.tables.items()
        }
        none = WeightedCases(self.incomplete.graph, {}, np.zeros(0))
        return replace(self, tables=tables, incomplete=none, iterations=0, objective=())

    def renamed(
        self, nodes: Mapping[str, str], states: Mapping[str, Mapping[str, str]]
    ) -> Training:
        """With new names for some nodes, and for some states of the nodes in `states`."""
        record = self.to_dict()
        for name, table in record["tables"].items():
            table["parents"] = [nodes.get(parent, parent) for parent in table["parents"]]
            table["states"] = [states.get(name, {}).get(old, old) for old in table["states"]]
        for key in ("tables", "findings"):
            record[key] = {nodes.get(name, name): part for name, part in record[key].items()}
        return Training.from_dict(record)

    def experience(self, name: str) -> Floats:
        """What each row is worth. Filled-in gaps are worth less than cases, and are left out."""
        return (self.tables[name].prior + self.direct(name)).sum(axis=-1)

    def describes(self, table: Table) -> bool:
        """Whether `table` is as it was learnt, and was not edited or intervened on since."""
        own = self.tables.get(table.name)
        if not own or (own.states, own.parents) != (tuple(map(str, table.states)), table.parents):
            return False
        if table.probabilities is None or table.kind == "decision":
            return own.prior is None
        if not np.array_equal(own.fitted, table.probabilities):
            return False
        if own.prior is None or table.experience is None:
            return own.prior is None
        return np.array_equal(self.experience(table.name), table.experience)

    @cached_property
    def hidden(self) -> list[str]:
        """The nodes that no case recorded, though some recorded a node below."""
        codes = self.incomplete.codes
        return [
            name
            for name in self.coupled
            if not self.tables[name].counts.any()
            and (codes[name] < 0).all()
            and self.incomplete.finding(name).ndim == 1
        ]

    @cached_property
    def unnamed(self) -> list[str]:
        """The hidden nodes whose states the prior does not tell apart either."""
        graph = self.incomplete.graph

        def flat(node: int, child: int) -> bool:
            prior = self.tables[graph.names[child]].prior
            return prior is None or not np.ptp(prior, axis=graph.families[child].index(node)).any()

        nodes = [graph.number[name] for name in self.hidden]
        return [graph.names[n] for n in nodes if all(flat(n, child) for child in graph.children[n])]

    @property
    def uninformed(self) -> pd.DataFrame:
        """The `node` and `row` of each row that no case informed, which is still its prior."""
        return pd.DataFrame(self._uninformed_rows(), columns=["node", "row"])

    @cached_property
    def _uninformed(self) -> dict[str, Mask]:
        masks = {}
        for name, table in self.tables.items():
            if table.prior is not None:
                masks[name] = np.asarray(~self.direct(name).any(axis=-1))
                if masks[name].any() and name in self.coupled:
                    masks[name] &= ~self.incomplete.reached(name)
        return masks

    def _uninformed_rows(self) -> Iterator[tuple[str, str]]:
        for name, mask in self._uninformed.items():
            parents = self.tables[name].parents
            for row in np.argwhere(mask):
                states = [self.tables[p].states[at] for p, at in zip(parents, row, strict=True)]
                yield name, rows.describe(parents, states)

    def view(self) -> View:
        masks = self._uninformed
        table = pd.DataFrame(
            [(self.direct(name).sum(), mask.size, mask.sum()) for name, mask in masks.items()],
            pd.Index(list(masks), name="node"),
            ["cases seen with parents", "rows", "rows uninformed"],
        )
        notes = []
        if self.iterations:
            outcome = "converged" if self.converged else "DID NOT CONVERGE"
            notes.append(
                f"{number(self.incomplete.weights.sum())} cases had gaps to fill in. "
                f"EM {outcome} in {self.iterations:,} iterations."
            )
        if self.hidden:
            notes.append(f"Never observed: {listed(self.hidden)}.")
        if self.unnamed:
            notes.append(f"Which state is which is arbitrary for {listed(self.unnamed)}.")
        if table["rows uninformed"].any():
            named = (f"{name} | {row}" if row else name for name, row in self._uninformed_rows())
            notes.append(f"No case informed: {listed(named, most=5, between='; ')}.")
        if self.set_aside:
            notes.append(f"Set aside as impossible: {listed(self.set_aside)}.")
        if self.unused_columns:
            notes.append(f"Columns not used: {listed(self.unused_columns)}.")
        return View(f"Learnt from {number(self.cases)} cases", table, notes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Training) and self.to_dict() == other.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain JSON values."""
        tables: dict[str, dict[str, Any]] = {}
        for name, table in self.tables.items():
            tables[name] = {"states": list(table.states), "parents": list(table.parents)}
            for key in _ARRAYS:
                if getattr(table, key) is not None:
                    tables[name][key] = getattr(table, key).ravel().tolist()
            if table.shrinks is not None:
                tables[name]["shrinks"] = table.shrinks.ravel().tolist()
            if table.held:
                tables[name]["held"] = True
        return {
            "version": VERSION,
            "cases": self.cases,
            "converged": self.converged,
            "iterations": self.iterations,
            "objective": list(self.objective),
            "unused_columns": list(self.unused_columns),
            "set_aside": list(self.set_aside),
            "tables": tables,
            "findings": {name: found.tolist() for name, found in self.incomplete.findings.items()},
            "weights": self.incomplete.weights.tolist(),
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Training:
        """The inverse of `to_dict`."""
        try:
            # Version 2 only adds fields, whose absence means what version 1 meant.
            if record["version"] not in (1, VERSION):
                raise ValueError(f"its version is {record['version']!r}, not 1 or {VERSION}")
            tables, incomplete = _restored(record)
            return cls(
                tables,
                incomplete,
                float(_amounts(record["cases"], ())),
                bool(record["converged"]),
                int(record["iterations"]),
                tuple(map(float, record["objective"])),
                tuple(map(str, record["unused_columns"])),
                tuple(map(str, record.get("set_aside", ()))),
            )
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"the record of training cannot be used: {cause}.") from None


def _restored(record: Mapping[str, Any]) -> tuple[dict[str, LearntTable], WeightedCases]:
    given = record["tables"]
    graph = graph_of(tuple((n, tuple(t["parents"]), len(t["states"])) for n, t in given.items()))
    blank = WeightedCases(graph, {}, _amounts(record["weights"], (-1,)))
    tables = {}
    for name, table in given.items():
        shape = blank.shape(name)
        prior, counts, fitted = None, None, _amounts(table["fitted"], shape)
        if "prior" in table:
            prior, counts = _amounts(table["prior"], shape), _amounts(table["counts"], shape)
            if not prior.any(axis=-1).all():
                raise ValueError(f"a row of {name} has no prior counts")
        states = tuple(map(str, table["states"]))
        shrinks = _amounts(table["shrinks"], shape[:-1]) > 0 if "shrinks" in table else None
        parents, held = tuple(table["parents"]), bool(table.get("held"))
        tables[name] = LearntTable(states, parents, prior, counts, fitted, shrinks, held)
    findings = {}
    for name, cells in record["findings"].items():
        found, size = np.array(cells), blank.shape(name)[-1]
        if found.ndim > 1:
            findings[name] = _amounts(found, (len(blank), size))
        elif found.shape == (len(blank),) and np.isin(found, range(-1, size)).all():
            findings[name] = found.astype(np.min_scalar_type(-size - 1))
        else:
            raise ValueError(f"the findings of {name} are not one state for each case")
    return tables, WeightedCases(graph, findings, blank.weights)


def _amounts(values: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, dtype=float).reshape(shape)
    if not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError("a count is negative or not a number")
    return array
