"""A Bayes network: a set of tables, and the questions that it answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from priorwise.core.errors import InputError, warn
from priorwise.core.options import check_options
from priorwise.networks.base import NetworkBase
from priorwise.networks.cases import column_states, encoding
from priorwise.networks.nodes.findings import Given
from priorwise.networks.nodes.table import Table
from priorwise.networks.posterior.estimate import estimate
from priorwise.networks.posterior.pymc_model import to_pymc
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries import pgmpy_model
from priorwise.networks.queries.odds import Odds, odds
from priorwise.networks.queries.predict import predict
from priorwise.networks.structure import arcs as revise_arcs
from priorwise.networks.structure import labels as revise_labels
from priorwise.networks.structure.arrows import from_arcs
from priorwise.results.estimate import Estimate

Nodes = str | Iterable[str]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Network(NetworkBase):
    """An immutable Bayes network, which may hold decision and utility nodes.

    `findings` are those saved with it, and apply only when passed as `given=net.findings`. In
    `given`, a node is its name or title, and a finding is a state, a number (for a numeric node),
    a list of possible states, or a likelihood as {state: weight}. The `title` and `description`
    are for pictures and reports, and `training` is the record that `pw.learn` makes.

    >>> from priorwise import Table
    >>> net = Network([
    ...     Table("D", ["d0", "d1"], [0.7, 0.3]),
    ...     Table("S", ["s0", "s1"], {"d0": [0.95, 0.05], "d1": [0.2, 0.8]}, parents="D"),
    ... ])
    >>> round(net.probability({"D": "d1"}, given={"S": "s1"}), 4)
    0.8727
    """

    @classmethod
    def from_arcs(
        cls,
        arcs: Any,
        *,
        states: Mapping[str, Iterable[Any]] | None = None,
        cases: encoding.Cases | None = None,
        bins: int | Mapping[str, Any] = column_states.BINS,
        title: str = "",
    ) -> Network:
        """A network with no tables yet, from (parent, child) pairs or from a pgmpy graph.

        A node has its `states`, or those in its column of `cases`. Measurements are cut into `bins`
        with about as many cases each, or by {node: a number of bins, or the numbers to cut at}.
        `title` is the network's own.
        """
        return cls(from_arcs(arcs, states, cases, bins), title=title)

    @classmethod
    def from_pgmpy(
        cls,
        model: Any,
        *,
        title: str = "",
        titles: Mapping[Any, str] | None = None,
        state_titles: Mapping[Any, Iterable[str]] | None = None,
    ) -> Network:
        """A copy of a pgmpy DiscreteBayesianNetwork.

        `title` is the network's, `titles` has any nodes', and `state_titles` a list for any node. A
        state that is neither text nor a number, such as an interval from pandas.cut, becomes text.
        """
        return cls(pgmpy_model.from_pgmpy(model, titles or {}, state_titles or {}), title=title)

    @cached_property
    def model(self) -> Any:
        """The pgmpy model, without utility nodes. Changing it does not change this network."""
        return pgmpy_model.to_pgmpy(self)

    def probability(self, event: Mapping[str, Any], given: Given = None) -> float:
        """The probability that every node in `event` has that state (or one of those states).

        It is conditional on any findings in `given`.
        """
        return queries.probability(self, event, given)

    def query(
        self,
        target: Nodes,
        given: Given = None,
        *,
        engine: Literal["priorwise", "pgmpy"] = "priorwise",
    ) -> pd.Series:
        """The probability of each state of a node, or the joint of a list of nodes.

        `given` holds findings, as {node: state}. `engine="pgmpy"` answers by that library.
        """
        return queries.query(self, target, given, engine)

    def beliefs(self, given: Given = None, *, nodes: Nodes | None = None) -> queries.Beliefs:
        """A mapping from every node (or each of `nodes`) to its probabilities, `given` findings."""
        return queries.beliefs(self, given, nodes)

    def moments(self, target: str, given: Given = None) -> pd.Series:
        """The mean and SD of a numeric node, `given` any findings."""
        return queries.moments(self, target, given)

    def odds(self, target: str, state: Any, against: Any, given: Given = None) -> Odds:
        """The odds of `state` to `against`, with the factor for each finding in `given`."""
        return odds(self, target, state, against, given)

    def independent(self, first: Nodes, second: Nodes, given: Nodes | Given = None) -> bool:
        """Whether the graph makes `first` independent of `second`, once `given` is known."""
        return queries.independent(self, first, second, given)

    def predict(
        self,
        target: str,
        cases: encoding.Cases,
        *,
        given: Given = None,
        ignore: Nodes | None = None,
    ) -> pd.DataFrame:
        """The probabilities of `target`: one row for each case, and one column for each state.

        `cases` is a DataFrame, a mapping of arrays or a path. Columns that name nodes are findings,
        except the target's own and those in `ignore`. `given` holds findings common to all cases.
        An impossible case is NaN, with a warning.
        """
        return predict(self, target, cases, given, ignore)

    def estimate(self, target: str, given: Given = None, **options: Any) -> Estimate:
        """A query, `given` any findings, with credible intervals from the tables' uncertainty.

        `scenarios` and `intervene` are as for `pw.scenarios`, and `experience` as for `pw.learn`.
        `draws` and `seed` set the sampling, or `posterior` gives PyMC's draws from `to_pymc()`.
        `progress=False` hides the bar of a long run.
        """
        check_options(options, estimate, "estimate")
        return estimate(self, target, given=given, **options)

    def to_pymc(self) -> Any:
        """The PyMC model of the tables' posterior."""
        return to_pymc(self)

    def replace(self, *tables: Table) -> Network:
        """With each table in place of its node's, whose titles it takes if it has none."""
        described = [revise_labels.described(self, table) for table in tables]
        return self._with({table.name: table for table in described})

    def add_node(self, *tables: Table) -> Network:
        """With these new nodes."""
        every: Any = [*self.tables.values(), *tables]
        return replace(self, tables=every)

    def remove_node(self, node: str) -> Network:
        """Without `node`. Its children take its parents, so every other answer stays as it was."""
        name = self.labels.name(node, utility=True)
        tables, findings = {**self.tables, **revise_arcs.absorbed(self, name)}, dict(self.findings)
        del tables[name]
        if findings.pop(name, None) is not None:
            warn(f"The saved finding for {name} was removed with it.")
        return replace(self, tables=tables, findings=findings)

    def add_arc(self, parent: str, child: str) -> Network:
        """With an arc that has no effect until the child's table is changed or learnt."""
        parent, child = self.labels.name(parent), self.labels.name(child, utility=True)
        return self._with({child: revise_arcs.add_arc(self, parent, child)})

    def remove_arc(self, parent: str, child: str) -> Network:
        """Without an arc. The child's rows are averaged, so its own beliefs stay as they were."""
        parent, child = self.labels.name(parent), self.labels.name(child, utility=True)
        return self._with({child: revise_arcs.remove_arc(self, parent, child)})

    def rename(self, names: Mapping[str, str]) -> Network:
        """With nodes renamed, as {old: new}."""
        return replace(self, **revise_labels.rename(self, names))

    def rename_states(self, node: str, names: Mapping[Any, Any]) -> Network:
        """With states of `node` renamed, as {old: new}."""
        return replace(self, **revise_labels.rename_states(self, self.labels.name(node), names))

    def merge_states(self, node: str, merged: Mapping[Any, Iterable[Any]]) -> Network:
        """With states of `node` merged, as {new: [old, ...]}. Its children's rows are averaged."""
        return replace(self, **revise_labels.merge_states(self, self.labels.name(node), merged))

    def _with(self, tables: Mapping[str, Table]) -> Network:
        return replace(self, tables={**self.tables, **tables})


def as_network(net: Any) -> Network:
    """`net`, if it is a Network."""
    if not isinstance(net, Network):
        raise InputError(f"Found a {type(net).__name__}. Give a Network, as pw.read_network does.")
    return net
