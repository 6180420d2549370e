"""Adding and removing arcs and nodes, so that what the tables said still holds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.networks.base import NetworkBase
from priorwise.networks.elimination.factors import refuse_missing
from priorwise.networks.nodes.rows import normalised_or_even
from priorwise.networks.nodes.table import Table
from priorwise.networks.queries.beliefs import posterior

MAX_ENTRIES = 20_000_000


def add_arc(net: NetworkBase, parent: str, child: str) -> Table:
    """The child's table, with each row repeated for every state of the new parent."""
    table, states = net.tables[child], net.tables[parent].states
    if parent in table.parents:
        raise InputError(f"There is already an arc from {parent} to {child}.")
    _check_size(child, [*table.shape, len(states)])
    axis = len(table.parents)

    def repeated(rows: Floats) -> Floats:
        return np.expand_dims(rows, axis).repeat(len(states), axis)

    fields = table.rows_changed(repeated)
    # Each case that was counted fell in just one of the new rows.
    fields |= _recounted(table, fields, repeated, lambda cases: repeated(cases) / len(states))
    axes = [*(table.parent_states or ()), states]
    return _rebuilt(table, fields, parents=[*table.parents, parent], parent_states=axes)


def remove_arc(net: NetworkBase, parent: str, child: str) -> Table:
    """The child's table, averaged over the parent's states as often as each occurs."""
    table = net.tables[child]
    if parent not in table.parents:
        raise InputError(
            f"There is no arc from {parent} to {child}, whose parents are "
            f"{listed(table.parents) or '(none)'}."
        )
    axis = table.parents.index(parent)
    merged = merged_rows(net, table, parent, [range(table.shape[axis])])
    others = [at for at in range(len(table.parents)) if at != axis]
    return _rebuilt(
        table,
        merged.rows_changed(lambda rows: rows.squeeze(axis)),
        parents=[table.parents[at] for at in others],
        parent_states=[net.tables[table.parents[at]].states for at in others],
    )


def merged_rows(
    net: NetworkBase, table: Table, parent: str, groups: Sequence[Sequence[int]]
) -> Table:
    """`table` with one row for each group of a parent's states. Its axes lose their labels."""
    axis = table.parents.index(parent)
    chances = np.ones(table.shape[: len(table.parents)])
    if table.entries is not None and np.ptp(table.entries, axis=axis).any():
        chances = posterior(net, list(table.parents), {})

    def average(rows: Floats) -> Floats:
        parts = []
        for group in groups:
            own = np.moveaxis(chances.take(group, axis), axis, -1)
            weights = np.moveaxis(normalised_or_even(own), -1, axis)
            weights = weights.reshape(weights.shape + (1,) * (rows.ndim - weights.ndim))
            parts.append((rows.take(group, axis) * weights).sum(axis))
        return np.stack(parts, axis)

    def total(cases: Floats) -> Floats:
        return np.stack([cases.take(group, axis).sum(axis) for group in groups], axis)

    fields = table.rows_changed(average)
    fields |= _recounted(table, fields, average, total)
    return _rebuilt(table, fields, parents=table.parents, parent_states=None)


def absorbed(net: NetworkBase, name: str) -> dict[str, Table]:
    """The children's tables once a node is summed out, by reversing its arcs (Shachter 1986).

    Each child takes the node's parents, and the children before it, so the joint of the nodes that
    are left does not change.
    """
    graph, node = net.factors.graph, net.tables[name]
    utilities = [table.name for table in net.tables.values() if table.kind == "utility"]
    in_order = [*(graph.names[n] for n in graph.parents_first), *utilities]
    children = [net.tables[n] for n in in_order if name in net.tables[n].parents]
    if children and node.kind == "decision":
        raise InputError(
            f"{name} is a decision that others depend on. Settle it first, with "
            f"net.intervene({{{name!r}: option}})."
        )
    if informed := [child.name for child in children if child.kind == "decision"]:
        raise InputError(
            f"{name} is known when {listed(informed)} is decided, so the decision would change. "
            f"Call net.remove_arc({name!r}, {informed[0]!r}) first."
        )
    is_blank = all(child.missing for child in children)
    if not is_blank:
        refuse_missing([table.name for table in (node, *children) if table.missing])
    # `belief` is the node's, given its parents and each child so far with that child's parents.
    given, belief, tables = list(node.parents), node.probabilities, {}
    for child in children:
        parents = [p for p in dict.fromkeys([*child.parents, *given]) if p != name]
        axes = [*parents, child.name] if child.states else parents
        sizes = [len(net.tables[member].states) for member in [*axes, name]]
        _check_size(child.name, sizes)
        entries = None
        if not is_blank:
            number = {member: at for at, member in enumerate([*axes, name])}
            family = [*child.parents, child.name] if child.states else child.parents
            operands: list[Any] = [belief, [number[member] for member in [*given, name]]]
            operands += [child.entries, [number[member] for member in family]]
            joint = np.einsum(*operands, range(len(sizes)))
            entries = joint.sum(axis=-1)
            belief = normalised_or_even(joint) if child.states else belief
        given = axes if child.states else given
        field = "probabilities" if child.states else "utilities"
        tables[child.name] = child.replace(parents=parents, **{field: entries})
    return tables


def _recounted(
    table: Table,
    fields: dict[str, Any],
    of_judgement: Callable[[Floats], Floats],
    of_cases: Callable[[Floats], Floats],
) -> dict[str, Any]:
    """The new rows' experience. Cases are divided up or added, while a judgement stays one."""
    if table.experience is None:
        return {}
    if table.judgement is None:
        return {"experience": of_cases(table.experience)}
    judged = table.experience * table.judgement.share
    experience = of_judgement(judged) + of_cases(table.experience - judged)
    share = np.where(experience > 0, of_judgement(judged) / np.maximum(experience, 1e-300), 1)
    return {"experience": experience, "judgement": replace(fields["judgement"], share=share)}


def _rebuilt(table: Table, fields: dict[str, Any], **axes: Any) -> Table:
    return table.replace(**{"probabilities": None} | fields | axes)


def _check_size(name: str, sizes: list[int]) -> None:
    if math.prod(sizes) > MAX_ENTRIES:
        raise InputError(
            f"The table of {name} would need {math.prod(sizes):,} entries, and the limit is "
            f"{MAX_ENTRIES:,}. Give it fewer parents, or merge some states."
        )
