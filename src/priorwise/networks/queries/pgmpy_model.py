"""To and from pgmpy, whose VariableElimination is the reference for our kernel.

pgmpy takes seconds to import, so each function imports it when called.
"""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.base import NetworkBase
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes.findings import Finding, encoded
from priorwise.networks.nodes.rows import State, as_state
from priorwise.networks.nodes.table import Table

# pgmpy multiplies plain floats, which start to lose digits near 1e-308.
_LOWEST_LOG_EVIDENCE = np.log(1e-290)


def to_pgmpy(net: NetworkBase) -> Any:
    """A new pgmpy model. Utility nodes are left out, and a node with no table has no CPD."""
    factors = net.factors
    return _model(
        (net.tables[name], array)
        for name, array in zip(factors.graph.names, factors.arrays, strict=True)
    )


def from_pgmpy(
    model: Any, titles: Mapping[Any, str], state_titles: Mapping[Any, Iterable[str]]
) -> list[Table]:
    """The tables of a DiscreteBayesianNetwork."""
    from pgmpy.models import DiscreteBayesianNetwork

    if not isinstance(model, DiscreteBayesianNetwork):
        raise InputError(f"model is a {type(model).__name__}. Give a DiscreteBayesianNetwork.")
    for option, given in (("titles", titles), ("state_titles", state_titles)):
        if not isinstance(given, Mapping):
            raise InputError(f"{option} is a {type(given).__name__}. Give a mapping by node.")
        if strays := [node for node in given if node not in model.nodes]:
            raise unknown("node", strays[0], model.nodes, place=option)
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    tables = []
    for node in model.nodes:
        if node not in cpds:
            raise InputError(f"{node} has no CPD in the pgmpy model, so its states are unknown.")
        cpd, parents = cpds[node], cpds[node].variables[1:]
        if set(parents) != set(model.predecessors(node)):
            raise InputError(f"{node}: the parents in its CPD are not its parents in the graph.")
        table = Table(
            str(node),
            _states(cpd, node),
            np.moveaxis(np.asarray(cpd.values), 0, -1),
            parents=[str(parent) for parent in parents],
            parent_states=[_states(cpd, parent) for parent in parents],
            title=titles.get(node, ""),
            state_titles=state_titles.get(node),
        )
        tables.append(table)
    return tables


def _states(cpd: Any, node: Any) -> list[State]:
    return [as_state(label) for label in cpd.state_names[node]]


def posterior(net: NetworkBase, targets: list[str], findings: Mapping[str, Finding]) -> Floats:
    """The joint of `targets` by VariableElimination, for findings known to be possible."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        # pgmpy warns of its own use of its deprecated names.
        from pgmpy.inference import VariableElimination

    graph, arrays = net.factors.graph, net.factors.arrays
    parts = {}
    for node in sorted(graph.ancestry(graph.number[name] for name in [*targets, *findings])):
        table, array = net.tables[graph.names[node]], arrays[node]
        # Our kernel has answered without the missing tables, so any numbers will do for them.
        if array is None:
            array = np.full(table.shape, 1 / len(table.states))
        parts[table.name] = table, array
    stand_ins = {name: array for name, (table, array) in parts.items() if table.missing}
    if (
        kernel.log_evidence(net.factors, encoded(findings), tables=stand_ins)[0]
        < _LOWEST_LOG_EVIDENCE
    ):
        raise InputError("These findings are so many that pgmpy underflows. Leave out engine=.")
    evidence = {}
    for name, finding in findings.items():
        states = net.tables[name].states
        if finding.is_certain and name not in targets:
            evidence[name] = states[finding.state]
            continue
        # A likelihood is the same as seeing a child that has those probabilities (Pearl 1988).
        child = name
        while child in parts:
            child += " (seen)"
        rows = np.stack([finding.weights, 1 - finding.weights], axis=-1)
        table = Table(child, ["yes", "no"], rows, parents=name, parent_states=[states])
        parts[child], evidence[child] = (table, rows), "yes"
    joint = VariableElimination(_model(parts.values())).query(
        targets, evidence, show_progress=False
    )
    return joint.values.transpose([joint.variables.index(name) for name in targets])


def _model(parts: Iterable[tuple[Table, Floats | None]]) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model, cpds = DiscreteBayesianNetwork(), []
    for table, array in parts:
        name, parents = table.name, list(table.parents)
        model.add_node(name)
        model.add_edges_from([(parent, name) for parent in parents])
        if array is not None:
            axes = map(list, [*(table.parent_states or ()), table.states])
            cpds.append(
                TabularCPD(
                    name,
                    len(table.states),
                    array.reshape(-1, len(table.states)).T.copy(),
                    evidence=parents or None,
                    evidence_card=list(array.shape[:-1]) or None,
                    state_names=dict(zip([*parents, name], axes, strict=True)),
                )
            )
    model.add_cpds(*cpds)
    return model
