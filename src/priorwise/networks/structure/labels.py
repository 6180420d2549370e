"""Revising what nodes and states are called, and merging states.

An edit that reaches beyond one table returns the fields of the Network that change.
"""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, unknown
from priorwise.core.options import as_list
from priorwise.networks.base import NetworkBase
from priorwise.networks.nodes.numeric import as_number
from priorwise.networks.nodes.rows import State, normalised_or_even
from priorwise.networks.nodes.table import Table
from priorwise.networks.queries.beliefs import posterior
from priorwise.networks.structure.arcs import merged_rows

Groups = list[list[int]]


def described(net: NetworkBase, table: Table) -> Table:
    """A node's new table, with the old one's titles, position and bins where it has none."""
    if not isinstance(table, Table):
        raise InputError(f"Found a {type(table).__name__}. Give a pw.Table.")
    if table.name not in net.tables:
        error = unknown("node", table.name, net.tables)
        raise InputError(f"{error} For a new node, use net.add_node.")
    old, fields = net.tables[table.name], ["title", "description", "position"]
    if old.states == table.states:
        fields += ["state_titles", "edges", "values"]
    return table.replace(**{f: getattr(old, f) for f in fields if not getattr(table, f)})


def rename(net: NetworkBase, names: Mapping[str, str]) -> dict[str, Any]:
    new = {net.labels.name(old, utility=True): name for old, name in _mapping(names).items()}
    tables = []
    for name, table in net.tables.items():
        parents = [new.get(parent, parent) for parent in table.parents]
        # Every field is given, since two parents may be swapping names and not places.
        fields = {"probabilities": None} | table.rows_changed(np.asarray)
        tables.append(table.replace(name=new.get(name, name), parents=parents, **fields))
    new = {old: str(name) for old, name in new.items()}
    findings = {new.get(name, name): finding for name, finding in net.findings.items()}
    renamed = type(net)(tables, findings=findings)
    training = net.training and net.training.renamed(new, {})
    return {"tables": renamed.tables, "findings": findings, "training": training}


def rename_states(net: NetworkBase, name: str, names: Mapping[Any, State]) -> dict[str, Any]:
    table, reader = net.tables[name], net.labels.nodes[name]
    states = list(table.states)
    for old, new in _mapping(names).items():
        states[reader.state(old, measured=False)] = new
    fields = {"probabilities": None} | table.rows_changed(np.asarray)
    tables = {name: _blank(table, states).replace(**fields)}
    for child in _children(net, name):
        tables[child.name] = child.replace(parent_states=None)
    texts = {str(old): str(new) for old, new in zip(table.states, states, strict=True)}
    return {
        "tables": {**net.tables, **tables},
        "findings": _findings(net, tables[name], [[at] for at in range(len(states))]),
        "training": net.training and net.training.renamed({}, {name: texts}),
    }


def merge_states(net: NetworkBase, name: str, merged: Mapping[State, Any]) -> dict[str, Any]:
    table = net.tables[name]
    states, groups = _groups(net, name, merged)

    def summed(rows: Floats) -> Floats:
        return np.stack([rows[..., group].sum(axis=-1) for group in groups], axis=-1)

    titles = table.state_titles
    own = table.replace(
        states=states,
        probabilities=None if table.probabilities is None else summed(table.probabilities),
        experience=table.experience,
        judgement=table.judgement and table.judgement.with_states(summed),
        state_titles=titles and [titles[group[0]] if len(group) == 1 else "" for group in groups],
        edges=_edges(table, groups),
        values=_values(net, table, groups),
    )
    tables = {child.name: merged_rows(net, child, name, groups) for child in _children(net, name)}
    return {"tables": {**net.tables, **tables, name: own}, "findings": _findings(net, own, groups)}


def _groups(net: NetworkBase, name: str, merged: Any) -> tuple[list[State], Groups]:
    """The new states, and the old ones that each stands for. It takes the place of its first."""
    states, reader = net.tables[name].states, net.labels.nodes[name]
    members = {
        new: sorted(reader.state(state, measured=False) for state in as_list(old))
        for new, old in _mapping(merged).items()
    }
    taken = [at for group in members.values() for at in group]
    if len(set(taken)) < len(taken) or not all(members.values()):
        raise InputError(f"{name}: give each new state some old ones, and name none of them twice.")
    pairs = [(state, [at]) for at, state in enumerate(states) if at not in taken]
    pairs = sorted([*pairs, *members.items()], key=lambda pair: pair[1])
    return [state for state, _ in pairs], [group for _, group in pairs]


def _edges(table: Table, groups: Groups) -> list[float] | None:
    if not table.edges:
        return None
    for group in groups:
        if group[-1] - group[0] >= len(group):
            apart = listed(table.states[at] for at in group)
            raise InputError(f"{table.name}: the bins {apart} are not next to each other.")
    return [*(table.edges[group[0]] for group in groups), table.edges[-1]]


def _values(net: NetworkBase, table: Table, groups: Groups) -> list[float] | None:
    """The mean value of each group, so that the node's own mean stays."""
    if not table.values:
        return None
    chances = np.ones(len(table.values)) if table.missing else posterior(net, [table.name], {})
    return [normalised_or_even(chances[group]) @ np.take(table.values, group) for group in groups]


def _findings(net: NetworkBase, new: Table, groups: Groups) -> dict[str, Any]:
    """The saved findings, with the node's own in terms of its new states."""
    saved, reader = dict(net.findings), net.labels.nodes[new.name]
    finding = reader.finding(saved.get(new.name, np.nan))
    if finding is None:
        return saved
    if new.edges and as_number(saved[new.name]) is not None and not reader.named(saved[new.name]):
        return saved
    weights = [float(finding.weights[group].max()) for group in groups]
    possible = list(compress(new.states, weights))
    if len(possible) == 1:
        saved[new.name] = possible[0]
    elif finding.is_event:
        saved[new.name] = [str(state) for state in possible]
    else:
        saved[new.name] = dict(zip(new.states, weights, strict=True))
    return saved


def _blank(table: Table, states: list[State]) -> Table:
    """`table` with these states, each in the place of the old one, and no probabilities."""
    same = {field: getattr(table, field) for field in ("state_titles", "edges", "values")}
    return table.replace(states=states, probabilities=None, **same)


def _children(net: NetworkBase, name: str) -> list[Table]:
    return [table for table in net.tables.values() if name in table.parents]


def _mapping(given: Any) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"Found a {type(given).__name__}. Give a mapping, in braces.")
    return given
