"""A Bayes network: a set of tables, and the questions that it answers."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError, listed, unknown
from priorwise.networks.cases import encoding as case_tables
from priorwise.networks.elimination.factors import Factors
from priorwise.networks.keywords import check_options
from priorwise.networks.nodes.findings import Given, Labels
from priorwise.networks.nodes.table import Table
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries import odds
from priorwise.networks.queries import pgmpy_model as reference
from priorwise.networks.queries import predict as predicting
from priorwise.networks.queries import summaries as predictions
from priorwise.networks.training import Training

if TYPE_CHECKING:
    from priorwise.results.estimate import Estimate

Nodes = str | Iterable[str]


@dataclass(frozen=True, init=False, repr=False)
class Network(Displayed):
    """An immutable Bayes network, which may hold decision and utility nodes.

    `findings` are those saved with it, and apply only when passed as `given=net.findings`. In
    `given`, a node is its name or title, and a finding is a state, a number (for a numeric node),
    a list of possible states, or a likelihood as {state: weight}.

    >>> net = Network([
    ...     Table("D", ["d0", "d1"], [0.7, 0.3]),
    ...     Table("S", ["s0", "s1"], {"d0": [0.95, 0.05], "d1": [0.2, 0.8]}, parents="D"),
    ... ])
    >>> round(net.probability({"D": "d1"}, given={"S": "s1"}), 4)
    0.8727
    """

    tables: Mapping[str, Table]
    title: str
    description: str
    findings: Mapping[str, Any]
    training: Any = field(compare=False)

    if TYPE_CHECKING:
        # For the verbs: the arrays that the kernel takes, and the reader of names and findings.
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

    @classmethod
    def from_pgmpy(cls, model: Any) -> "Network":
        """A copy of a pgmpy DiscreteBayesianNetwork."""
        return cls(reference.from_pgmpy(model))

    @cached_property
    def model(self) -> Any:
        """The pgmpy model, without utility nodes. Changing it does not change this network."""
        return reference.to_pgmpy(self)

    @property
    def nodes(self) -> list[str]:
        """The names of the nodes, in the order given."""
        return list(self.tables)

    @property
    def free_parameters(self) -> int:
        """How many probabilities the chance nodes' tables need."""
        return sum(
            math.prod(map(len, table.parent_states or ())) * (len(table.states) - 1)
            for table in self.tables.values()
            if table.kind == "chance"
        )

    @property
    def joint_entries(self) -> int:
        """The size of one joint table over every node, which has one free parameter fewer."""
        return math.prod(self.factors.graph.sizes)

    def probability(self, event: Mapping[str, Any], given: Given = None) -> float:
        """The probability that every node in `event` has that state (or one of those states)."""
        return queries.probability(self, event, given)

    def query(
        self,
        target: Nodes,
        given: Given = None,
        *,
        engine: Literal["priorwise", "pgmpy"] = "priorwise",
    ) -> pd.Series:
        """The probability of each state of a node, or the joint of a list of nodes."""
        return queries.query(self, target, given, engine)

    def beliefs(self, given: Given = None, *, nodes: Nodes | None = None) -> queries.Beliefs:
        """A mapping from every node that has states (or each of `nodes`) to its probabilities."""
        return queries.beliefs(self, given, nodes)

    def moments(self, target: str, given: Given = None) -> pd.Series:
        """The mean and SD of a numeric node."""
        name = self.labels.name(target)
        mean, variance = predictions.moments(self.tables[name], self.query(name, given).to_numpy())
        return pd.Series({"mean": mean, "sd": np.sqrt(variance)}, name=name)

    def odds(self, target: str, state: Any, against: Any, given: Given = None) -> "odds.Odds":
        """The odds of `state` to `against`, with the factor that each finding contributes."""
        return odds.odds(self, target, state, against, given)

    def independent(self, first: Nodes, second: Nodes, given: Nodes | Given = None) -> bool:
        """Whether the graph makes `first` independent of `second`, once `given` is known."""
        return queries.independent(self, first, second, given)

    def predict(
        self,
        target: str,
        cases: case_tables.Cases,
        *,
        given: Given = None,
        ignore: Nodes | None = None,
    ) -> pd.DataFrame:
        """The probabilities of `target`: one row for each case, and one column for each state.

        `cases` is a DataFrame, a mapping of arrays or a path. Columns that name nodes are findings,
        except the target's own and those in `ignore`. `given` holds findings common to all cases.
        An impossible case is NaN, with a warning.
        """
        return predicting.predict(self, target, cases, given, ignore)

    def intervene(self, settings: Mapping[str, Any]) -> "Network":
        """A network in which each node is made to take a state, whatever its parents are.

        Unlike a finding, an intervention tells nothing about the node's causes.
        """
        tables = dict(self.tables)
        for name, state in self.labels.findings(settings).items():
            if isinstance(state, np.ndarray):
                raise InputError(f"{name}: an intervention sets one state, not several.")
            forced = np.arange(len(tables[name].states)) == state
            tables[name] = tables[name].replace(
                probabilities=forced, parents=(), experience=None, kind="chance"
            )
        return replace(self, tables=tables)

    def estimate(self, target: str, given: Given = None, **options: Any) -> "Estimate":
        """A query with credible intervals, from the uncertainty in the tables.

        `scenarios` and `intervene` are as for `pw.scenarios`, and `experience` as for `pw.learn`.
        `draws` and `seed` set the sampling, or `posterior` gives PyMC's draws from `to_pymc()`.
        """
        from priorwise.networks.posterior.estimate import estimate

        check_options(options, estimate, "estimate")
        return estimate(self, target, given=given, **options)

    def to_pymc(self) -> Any:
        """The PyMC model of the tables' posterior."""
        from priorwise.networks.posterior.pymc_model import to_pymc

        return to_pymc(self)

    def __hash__(self) -> int:
        return hash(frozenset(self.tables.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        rest = {name: getattr(self, name) for name in ("title", "description", "training")}
        return partial(Network, findings=dict(self.findings), **rest), (dict(self.tables),)

    def _view(self) -> View:
        tables = self.tables.values()
        table = pd.DataFrame(
            {
                "title": [table.title for table in tables],
                "kind": [table.kind for table in tables],
                "states": [listed(table.states, most=5) for table in tables],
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
    named: dict[str, Table] = {}
    for table in given if isinstance(given, Iterable) else [given]:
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


def as_network(net: Any) -> Network:
    """`net`, if it is a Network."""
    if not isinstance(net, Network):
        raise InputError(f"Found a {type(net).__name__}. Give a Network, as pw.read_network does.")
    return net
