"""A network's data: its tables, saved findings and record of training."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError, listed, unknown
from priorwise.networks.elimination.factors import Factors
from priorwise.networks.nodes.findings import Given, Labels
from priorwise.networks.nodes.table import Table
from priorwise.networks.training import Training


@dataclass(frozen=True, init=False, repr=False)
class NetworkBase(Displayed):
    """What queries need of a network. `Network` adds the methods that call them."""

    tables: Mapping[str, Table]
    title: str
    description: str
    findings: Mapping[str, Any]
    training: Any = field(compare=False)

    if TYPE_CHECKING:
        # These are derived from the tables, so they are not fields at run time.
        factors: Factors = field(init=False)
        labels: Labels = field(init=False)

    def __init__(
        self,
        tables: Iterable[Table] | Mapping[str, Table],
        *,
        title: str = "",
        description: str = "",
        findings: Given = None,
        training: Training | None = None,
    ) -> None:
        if not isinstance(training, Training | None):
            raise InputError(
                f"training is a {type(training).__name__}. It is the record that pw.learn makes: "
                "to learn from cases, call pw.learn(net, cases)."
            )
        named = _aligned(tables)
        labels = Labels(named)
        labels.findings(findings)
        saved = {} if findings is None else {labels.name(k): v for k, v in findings.items()}
        vars(self).update(
            tables=MappingProxyType(named),
            title=str(title or ""),
            description=str(description or ""),
            findings=MappingProxyType({name: _plain(value) for name, value in saved.items()}),
            training=training,
            factors=Factors(named),
            labels=labels,
        )

    @property
    def nodes(self) -> list[str]:
        """The names of the nodes, in the order given."""
        return list(self.tables)

    @property
    def free_parameters(self) -> int:
        """How many probabilities the chance nodes' tables need."""
        return sum(
            math.prod(table.shape[:-1]) * (len(table.states) - 1)
            for table in self.tables.values()
            if table.kind == "chance"
        )

    @property
    def joint_entries(self) -> int:
        """The size of one joint table over every node, which has one free parameter fewer."""
        return math.prod(self.factors.graph.sizes)

    def intervene(self, settings: Mapping[str, Any]) -> Self:
        """A network in which each node is made to take a state, whatever its parents are.

        Unlike a finding, an intervention tells nothing about the node's causes.
        """
        tables = dict(self.tables)
        for name, finding in self.labels.findings(settings).items():
            if not finding.is_certain:
                raise InputError(f"{name}: an intervention sets one state, not several.")
            tables[name] = tables[name].replace(
                probabilities=finding.weights, parents=(), kind="chance"
            )
        return replace(self, tables=tables)

    def __hash__(self) -> int:
        return hash(frozenset(self.tables.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        rest = {name: getattr(self, name) for name in ("title", "description", "training")}
        return partial(type(self), findings=dict(self.findings), **rest), (dict(self.tables),)

    def view(self) -> View:
        tables = self.tables.values()
        shown = {name: node.shown for name, node in self.labels.nodes.items()}
        table = pd.DataFrame(
            {
                "title": [table.title for table in tables],
                "kind": [table.kind for table in tables],
                "states": [listed(shown.get(name, ()), most=5) for name in self.nodes],
                "parents": [listed(table.parents, most=5) for table in tables],
            },
            self.nodes,
        )
        table = table.loc[:, ((table != "") & (table != "chance")).any()]
        notes = []
        if missing := [table.name for table in tables if table.missing]:
            notes.append(f"No table yet: {listed(missing)}.")
        if saved := self.labels.describe_all(self.labels.findings(self.findings)):
            notes.append(f"Saved findings, not applied unless given=net.findings: {saved}.")
        if self.training is not None:
            notes.append(f"Learnt from {number(self.training.cases)} cases: see net.training.")
        size = f"{len(tables):,} nodes, {self.free_parameters:,} free parameters"
        return View(f"{self.title or 'Bayes network'}: {size}", table, notes)


def _aligned(tables: Iterable[Table] | Mapping[str, Table]) -> dict[str, Table]:
    given = tables.values() if isinstance(tables, Mapping) else tables
    if not isinstance(given, Iterable):
        given = [given]
    named: dict[str, Table] = {}
    for table in given:
        if not isinstance(table, Table):
            raise InputError(f"Found a {type(table).__name__}. Give a list of pw.Table.")
        if table.name in named:
            raise InputError(f"Two tables are called {table.name!r}. Give each its own name.")
        named[table.name] = table
    if not named:
        raise InputError("A network needs at least one table.")
    for table in named.values():
        for parent in table.parents:
            if parent not in named:
                raise unknown("parent", parent, named, place=table.name)
            if named[parent].kind == "utility":
                raise InputError(f"{table.name}: its parent {parent} is a utility, with no states.")
    return {
        name: table.aligned(tuple(named[parent].states for parent in table.parents))
        for name, table in named.items()
    }


def _plain(finding: Any) -> Any:
    """A copy of a finding in built-in types, which compare and save as expected."""
    if isinstance(finding, Mapping | pd.Series):
        return {_plain(state): float(weight) for state, weight in finding.items()}
    if isinstance(finding, Iterable) and not isinstance(finding, str):
        return [_plain(state) for state in finding]
    return finding.item() if isinstance(finding, np.generic) else finding
