"""Nodes with no tables yet, from arrows and from the states that are given or found in cases."""

from collections.abc import Mapping
from typing import Any

from priorwise.core import columns
from priorwise.core.errors import InputError, listed, unknown, warn
from priorwise.networks.cases import column_states
from priorwise.networks.cases.weights import weighted
from priorwise.networks.nodes.table import Table

_YES_OR_NO = ("no", "yes")


def from_arcs(arcs: Any, states: Any, cases: Any, bins: Any) -> list[Table]:
    """A Table for each node, in the order in which they are first named."""
    parents = _parents(arcs)
    states = _by_node(states, "states")
    parents |= {name: [] for name in states if name not in parents}
    own_bins = _by_node(bins, "bins") if isinstance(bins, Mapping) else {}
    usual = column_states.BINS if isinstance(bins, Mapping) else column_states.number_of_bins(bins)
    for name in own_bins:
        if name not in parents:
            raise unknown("node", name, parents, place="bins")
        if name in states or cases is None:
            raise InputError(f"bins= cuts a column of cases=. Give {name} no states=, and cases=.")
    found: dict[str, dict[str, Any]] = {name: {"states": own} for name, own in states.items()}
    undeclared = [name for name in parents if name not in states]
    if cases is not None:
        frame, weights = weighted(cases, None)
        checked: column_states.Checked = {}
        for name in undeclared:
            try:
                column = column_states.Column(columns.column(frame, name))
            except InputError as error:
                raise InputError(f"{error} If no case records {name}, give its states=.") from None
            if name not in own_bins and column.has_a_label_a_row():
                raise InputError(f"{name} has another label in most rows. Give its states=.")
            found[name] = column.states(weights, own_bins.get(name), usual, checked)
            found[name]["values"] = column.typical_values(weights, found[name].get("edges"))
    elif undeclared:
        warn(f"{listed(undeclared)} got the states 'no' and 'yes'. Give states= to choose others.")
        found |= {name: {"states": _YES_OR_NO} for name in undeclared}
    return [Table(name, parents=own, **found[name]) for name, own in parents.items()]


def _parents(arcs: Any) -> dict[str, list[str]]:
    """Each node's parents, from (parent, child) pairs or from a graph such as pgmpy's."""
    if getattr(arcs, "undirected_edges", None):
        raise InputError("Some links of this graph have no direction. Give graph.to_dag().")
    is_graph = hasattr(arcs, "edges") and hasattr(arcs, "nodes")
    parents: dict[str, list[str]] = {str(node): [] for node in (arcs.nodes if is_graph else ())}
    pairs = list(arcs.edges()) if is_graph else arcs
    advice = "Give the arcs as [(parent, child), ...], or as a pgmpy graph."
    if isinstance(pairs, str | Mapping) or not hasattr(pairs, "__iter__"):
        raise InputError(f"arcs is a {type(arcs).__name__}. {advice}")
    for arc in pairs:
        if not isinstance(arc, tuple | list) or len(arc) != 2:
            raise InputError(f"{arc!r} is not an arc. {advice}")
        parent, child = map(str, arc)
        parents.setdefault(parent, [])
        if parent not in parents.setdefault(child, []):
            parents[child].append(parent)
    return parents


def _by_node(given: Any, option: str) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{option} is a {type(given).__name__}. Give a mapping by node.")
    return {str(name): value for name, value in (given or {}).items()}
