"""A learnt network as a PyMC model: Dirichlet priors, and the likelihood of the cases.

Gaps are summed out by listing every way to fill them in. That shares nothing with the kernel, EM
or data augmentation, so NUTS on this model is an independent check of all three.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.core.errors import InputError, listed, warn
from priorwise.networks.base import NetworkBase
from priorwise.networks.cases.counting import WeightedCases, flat_positions, likelihoods
from priorwise.networks.nodes.table import Table
from priorwise.networks.posterior.dirichlet import TableExperience, require_known
from priorwise.networks.posterior.shrinkage import CENTRE_PRIOR
from priorwise.networks.training import Training

MAX_TERMS = 5_000_000
HOW_TO_SUPPLY = (
    "Learn them from cases with pw.learn, give each Table experience=, or pass experience=20 to "
    "estimate to count each row as 20 cases."
)
# The last two entries are the constants 0 and 1, which every fixed probability points to.
_ZERO, _ONE = -2, -1


def variable_name(node: str) -> str:
    """What PyMC calls a node's table. It refuses a slash in a name."""
    return f"P({node.replace('%', '%25').replace('/', '%2F')})"


def to_pymc(net: NetworkBase) -> Any:
    """The model, in which "P(name)" is a chance node's table with the axes (*parents, state)."""
    experience, training = TableExperience(net, None), net.training
    chance = [name for name, table in net.tables.items() if table.kind == "chance"]
    learnt = {name: experience.learnt(name) for name in chance}
    records = {name: record for name, record in learnt.items() if record is not None}
    priors = {n: records[n].prior if n in records else experience.counts(n) for n in chance}
    require_known(priors, HOW_TO_SUPPLY)
    gaps = training is not None and len(training.incomplete) > 0
    changed = [name for name in training.tables if experience.changed(name)] if gaps else []
    if changed:
        raise InputError(
            f"{listed(changed)} has changed since the network was learnt from cases with gaps. "
            "Call to_pymc on the network that pw.learn returned."
        )
    shrinks = {name: r.shrinks for name, r in records.items() if r.shrinks is not None}
    judgements = {name: net.tables[name].judgement for name in chance if name not in shrinks}
    if shared := [name for name, own in judgements.items() if own and own.is_shared]:
        warn(
            f"The PyMC model takes each row of {listed(shared)} as a separate judgement, so its "
            "intervals can be narrower than those of net.estimate."
        )
    blocks, positions = _blocks(priors, shrinks)
    ways = _Completions(training, positions) if gaps else None

    import pymc as pm
    import pytensor.tensor as pt

    def axis(name: str) -> str:
        return f"state of {variable_name(name)[2:-1]}"

    coords = {axis(n): list(map(str, node.table.states)) for n, node in net.labels.nodes.items()}
    with pm.Model(coords=coords) as model:
        # One variable for all rows of a length, rather than for each table, compiles far sooner.
        rows = [pm.Dirichlet(f"rows of {block.shape[1]}", block).ravel() for block in blocks]
        rows += [_shrinking_rows(net.tables[name], mask) for name, mask in shrinks.items()]
        entries = pt.concatenate([*rows, np.array([0.0, 1.0])])
        for name, position in positions.items():
            dims = [axis(member) for member in (*net.tables[name].parents, name)]
            pm.Deterministic(variable_name(name), entries[position], dims=dims)
        logs = pt.concatenate([*map(pt.log, rows), np.zeros(2)])
        counts = np.zeros(max(position.max() for position in positions.values()) + 3)
        for name, record in records.items():
            np.add.at(counts, positions[name], record.counts)
        pm.Potential("complete cases", (counts * logs).sum())
        if ways is not None:
            joint = pt.exp(logs[ways.entries].sum(axis=1) + ways.offsets)
            evidence = pt.log(pt.zeros(len(ways.shifts), "float64")[ways.owner].inc(joint))
            weights = training.incomplete.weights
            pm.Potential("cases with gaps", (weights * (evidence + ways.shifts)).sum())
    return model


def _shrinking_rows(table: Table, chosen: Mask) -> Any:
    """The chosen rows of a table under the default prior, end to end."""
    import pymc as pm
    import pytensor.tensor as pt

    node, (*sizes, states) = variable_name(table.name)[2:-1], table.shape
    logs = pt.log(pm.Dirichlet(f"centre of {node}", np.full(states, CENTRE_PRIOR)))
    if len(sizes) > 1:
        spread = pm.HalfNormal(f"spread of tilts for {node}", shape=len(sizes))
        tilts = pm.ZeroSumNormal(f"tilts for {node}", shape=(sum(sizes), states))
        own = np.argwhere(chosen) + np.cumsum([0, *sizes[:-1]])
        logs = logs + (spread[:, None] * tilts[own]).sum(axis=1)
    pull = pm.Beta(f"pull of {node}", 1, 1)
    prior = states * pull / (1 - pull) * pt.special.softmax(logs, axis=-1)
    return pm.Dirichlet(f"rows for {node}", prior, shape=(int(chosen.sum()), states)).ravel()


def _blocks(
    priors: Mapping[str, Floats], shrinks: Mapping[str, Mask]
) -> tuple[list[Floats], dict[str, Positions]]:
    """The rows' counts without their zeros, stacked by length, and where each entry has gone.

    Rows that shrink have no fixed counts. Their entries come after the blocks, table by table.
    """
    positions = {name: np.where(prior > 0, _ONE, _ZERO) for name, prior in priors.items()}
    lengths = {name: np.count_nonzero(p, axis=-1, keepdims=True) for name, p in priors.items()}
    for name, mask in shrinks.items():
        lengths[name][mask] = 1
    blocks, taken = [], 0
    for length in sorted({n for each in lengths.values() for n in np.unique(each)} - {1}):
        parts = []
        for name, prior in priors.items():
            chosen = (lengths[name] == length) & (prior > 0)
            parts.append(prior[chosen])
            positions[name][chosen] = taken + np.arange(len(parts[-1]))
            taken += len(parts[-1])
        blocks.append(np.concatenate(parts).reshape(-1, length))
    for name, mask in shrinks.items():
        entries = priors[name][mask]
        positions[name][mask] = taken + np.arange(entries.size).reshape(entries.shape)
        taken += entries.size
    if not taken:
        raise InputError("Every row of every table is certain, so there is nothing to sample.")
    return blocks, positions


class _Completions:
    """Each possible way to fill in a case: its `owner`, and the `entries` that it multiplies."""

    def __init__(self, training: Training, positions: Mapping[str, Positions]) -> None:
        cases = training.incomplete
        owner, states, chances = _completions(cases)
        entries, fitted = [], np.zeros(len(owner))
        for name, table in training.tables.items():
            place = flat_positions(
                [states[member] for member in cases.family(name)], cases.shape(name)
            )
            informs = cases.informs[name][owner]
            values = np.where(informs, table.fitted.ravel()[place], 1)
            if not table.is_learning:
                chances = chances * values
                continue
            entries.append(np.where(informs, positions[name].ravel()[place], _ONE))
            chances = chances * (values > 0)
            fitted += np.log(values + (values == 0))
        possible = chances > 0
        self.owner, self.entries = owner[possible], np.column_stack(entries)[possible]
        # Each case is scaled by its likeliest way at the learnt tables, so that none underflows.
        self.shifts = np.full(len(cases), -np.inf)
        np.maximum.at(self.shifts, self.owner, fitted[possible])
        self.offsets = np.log(chances[possible]) - self.shifts[self.owner]


def _completions(cases: WeightedCases) -> tuple[Positions, dict[str, Positions], Floats]:
    """Every way to fill in the cases: its case, each node's state, and its findings' weight."""
    allowed = {}
    for name in cases.graph.names:
        allowed[name] = np.array(likelihoods(cases.finding(name), cases.shape(name)[-1]))
        allowed[name][~cases.informs[name], 1:] = 0
    ways = math.prod(1.0 * np.count_nonzero(each, axis=1) for each in allowed.values())
    if np.sum(ways) * len(allowed) > MAX_TERMS:
        raise InputError(
            f"The gaps can be filled in {np.sum(ways):,.0f} ways, and a PyMC model of this network "
            f"can list {MAX_TERMS // len(allowed):,}. net.estimate has no such limit."
        )
    owner, chances = np.arange(len(cases)), np.ones(len(cases))
    states: dict[str, Positions] = {}
    for name, each in allowed.items():
        kept, state = np.nonzero(each[owner])
        states = {other: codes[kept] for other, codes in states.items()} | {name: state}
        owner, chances = owner[kept], chances[kept] * each[owner[kept], state]
    return owner, states, chances
