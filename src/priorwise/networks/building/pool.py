"""One network from several experts' versions of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import positive
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.table import Table


def pool(
    experts: Mapping[str, Network] | Sequence[Network],
    *,
    weights: Sequence[float] | Mapping[str, float] | None = None,
) -> Network:
    """A network whose every row is the weighted mean of the experts' rows.

    They must have the same nodes, states and arcs, in any order. A table that some left empty is
    pooled from the others. The result remembers each expert's tables, so that the intervals of
    `estimate` span their disagreement. Titles, positions and findings are the first expert's.

    >>> a, b = (Network([Table("Frogs", ["few", "many"], [p, 1 - p])]) for p in (0.2, 0.8))
    >>> pool({"a": a, "b": b}, weights=[2, 1]).query("Frogs").round(2).tolist()
    [0.4, 0.6]
    """
    if isinstance(experts, Sequence):
        experts = {f"expert {number}": net for number, net in enumerate(experts, start=1)}
    if not isinstance(experts, Mapping) or not experts:
        raise InputError("Give the experts' networks as {name: network}.")
    nets = {str(name): as_network(net) for name, net in experts.items()}
    given = [1] * len(nets) if weights is None else rows.in_order("weights", list(nets), weights)
    if np.shape(given) != (len(nets),):
        raise InputError(f"Give one weight for each of {listed(nets)}.")
    shares = np.array([positive(weight, "a weight") for weight in given])
    (leader, first), *_ = nets.items()
    for expert, net in nets.items():
        if odd := net.tables.keys() ^ first.tables.keys():
            raise InputError(f"Only one of {leader} and {expert} has {listed(sorted(odd))}.")
    tables = {
        name: _pooled(
            [_like(table, net.tables[name], leader, e) for e, net in nets.items()], shares
        )
        for name, table in first.tables.items()
    }
    return replace(first, tables=tables, training=None)


def _like(model: Table, table: Table, leader: str, expert: str) -> Table:
    """An expert's table, with its parents and states in the order of `model`."""
    for what in ("states", "parents", "kind", "edges"):
        ours, theirs = (getattr(each, what) for each in (model, table))
        if _as_set(ours) != _as_set(theirs):
            raise InputError(
                f"{table.name}: {leader} has the {what} {ours!r}, and {expert} has {theirs!r}. "
                "Revise one network to match the other."
            )
    ordered = table.replace(parents=model.parents, states=model.states)
    try:
        return ordered.aligned(model.parent_states or ())
    except InputError as error:
        raise InputError(f"{leader} and {expert} give a parent different states. {error}") from None


def _as_set(value: Any) -> Any:
    return set(map(str, value)) if isinstance(value, tuple) else value


def _pooled(tables: list[Table], weights: Floats) -> Table:
    first, given = tables[0], [table for table in tables if table.entries is not None]
    if not given or first.kind == "decision":
        return first
    weights = weights[[table.entries is not None for table in tables]]
    weights = weights / weights.sum()
    mean = np.average([table.entries for table in given], axis=0, weights=weights)
    if first.kind == "utility":
        return first.replace(utilities=mean)
    # The experts may have seen the same evidence, so their experience is averaged and not added.
    counts: list[Any] = [table.experience for table in given]
    is_known = all(each is not None for each in counts)
    experience = np.average(counts, axis=0, weights=weights) if is_known else None
    opinions, shares = [], []
    for table, weight in zip(given, weights, strict=True):
        if table.judgement is not None and table.judgement.opinions is not None:
            opinions.append(table.judgement.opinions)
            shares += [weight * share for share in table.judgement.weights]
        else:
            opinions.append(np.expand_dims(table.filled, -2))
            shares.append(weight)
    judgements = [table.judgement for table in given if table.judgement is not None]
    shared = judgements[0] if judgements else Judgement.of_equal_rows(mean)
    judgement = replace(
        shared, opinions=np.concatenate(opinions, axis=-2), weights=tuple(map(float, shares))
    )
    return first.replace(probabilities=mean, experience=experience, judgement=judgement)
