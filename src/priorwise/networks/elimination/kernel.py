"""The one elimination kernel, on arrays. Every verb that needs inference comes through here.

`factors` is a network's tables as arrays. `findings` maps a node's name to one of these, which the
caller has already checked:

    an int                      the number of its state, in every case
    ints, shape (cases,)        the number of its state in each case, or -1 for a gap
    floats, shape (states,)     a likelihood from 0 to 1, in every case
    floats, (cases, states)     a likelihood for each case

`tables` maps a node's name to probabilities that replace its own (or its lack of them), with axes
(*parents, state), or (cases, *parents, state) for another table in each case, such as Dirichlet
draws. Rows must sum to 1. All axes of cases are one axis, so they must have the same length.

Results have the cases first (one, if nothing has such an axis). An impossible case is NaN, or
-inf as a logarithm, and raises nothing. Work goes in chunks, and plans are cached by structure
and by which nodes have which kind of finding, so calling in a loop with new `tables` is cheap.
Utility nodes take no part, and an open decision is uniform.
"""

import math
from collections.abc import Sequence

import numpy as np

from priorwise.core.arrays import Floats, Positions
from priorwise.networks.elimination.contraction import BATCH
from priorwise.networks.elimination.covering import covering
from priorwise.networks.elimination.factors import (
    Evidence,
    Factors,
    MissingTable,
    Tables,
    ask,
    planned,
    refuse_missing,
    require_tables,
)
from priorwise.networks.elimination.passes import (
    backward,
    best_passes,
    choose,
    gather,
    passes,
    traceback,
)
from priorwise.networks.elimination.planning import STATES, Plan, TooLarge

__all__ = [
    "MissingTable",
    "TooLarge",
    "complete",
    "expected_counts",
    "log_evidence",
    "marginals",
    "posterior",
]


def posterior(
    factors: Factors, targets: Sequence[str], findings: Evidence, *, tables: Tables = None
) -> Floats:
    """The joint posterior of distinct `targets`, with axes (cases, *targets)."""
    question, inputs = ask(factors, findings, tables, keep=targets, relative=True)
    plan = planned(factors, question, inputs)
    plan.require(inputs.cases * plan.entries[-1] if len(targets) > 1 else 0)
    axes = plan.axes[-1]
    order = [axes.index(axis) for axis in (BATCH, *question.keep) if axis in axes]
    result = np.empty([inputs.cases, *(plan.sizes[node] for node in question.keep)])
    for rows, arithmetic, slots, total in passes(plan, inputs):
        result[rows] = arithmetic.leave(arithmetic.over(slots[-1], total)).transpose(order)
    return result


def log_evidence(factors: Factors, findings: Evidence, *, tables: Tables = None) -> Floats:
    """log P(findings) for each case."""
    question, inputs = ask(factors, findings, tables)
    result = np.empty(inputs.cases)
    for done in passes(planned(factors, question, inputs), inputs):
        result[done.rows] = done.log_total
    return result


def marginals(
    factors: Factors, nodes: Sequence[str], findings: Evidence, *, tables: Tables = None
) -> dict[str, Floats]:
    """The posterior of each of `nodes`, with axes (cases, states), by one backward pass."""
    question, inputs = ask(factors, findings, tables, cover=nodes, relative=True)
    graph, cases = question.graph, inputs.cases
    result = {node: np.empty((cases, graph.sizes[node])) for node in question.cover}
    possible = np.ones(cases, dtype=bool)
    for plan, slots, readings in covering(question):
        require_tables(factors, plan, inputs)
        for done in passes(plan, inputs, keep=True, extra=plan.total_entries):
            possible[done.rows] = ~np.isnan(done.total)
            joints = backward(plan, done, slots)
            for node, position, others in readings:
                result[node][done.rows] = np.add.reduce(joints[position], others).T
    for node, kind in question.kinds:
        if kind <= STATES and node in result:
            result[node].fill(0)
            result[node][np.arange(cases), inputs.findings[node]] = 1
    if not possible.all():
        for belief in result.values():
            belief[~possible] = np.nan
    return {graph.names[node]: belief for node, belief in result.items()}


def expected_counts(
    factors: Factors, findings: Evidence, *, weights: Floats | None = None, tables: Tables = None
) -> tuple[Floats, dict[str, Floats]]:
    """log P(findings) for each case, and each node's counts with axes (*parents, state).

    A count is the sum over cases of weight times P(the family's states | the case's findings).
    An impossible case adds nothing.
    """
    graph = factors.graph
    question, inputs = ask(factors, findings, tables, cover=graph.names)
    plan = planned(factors, question, inputs)
    weights = np.ones(inputs.cases) if weights is None else np.asarray(weights, dtype=float)
    evidence = np.empty(inputs.cases)
    counts = [np.zeros([graph.sizes[member] for member in family]) for family in graph.families]
    for done in passes(plan, inputs, keep=True, extra=plan.case_entries):
        evidence[done.rows] = done.log_total
        weight = weights[done.rows] if plan.batched else np.asarray(weights.sum())
        joints = backward(plan, done, tuple(range(len(plan.sources))), weight)
        for (node, fixed, gathered, drawn), joint in zip(plan.sources, joints, strict=True):
            family, count = graph.families[node], counts[node]
            if not fixed and not gathered:
                count += joint.sum(axis=-1) if drawn else joint
                continue
            # The entries' positions are indexed as the table was, which places each count.
            codes = {n: np.array([inputs.findings[n]]) for n in fixed}
            codes |= {n: inputs.findings[n][done.rows] for n in gathered}
            places = gather(np.arange(count.size).reshape(count.shape), family, codes)
            places, joint = np.broadcast_arrays(
                places, joint if gathered or drawn else joint[..., None]
            )
            count += np.bincount(places.ravel(), joint.ravel(), count.size).reshape(count.shape)
    return evidence, dict(zip(graph.names, counts, strict=True))


def complete(
    factors: Factors,
    findings: Evidence,
    rng: np.random.Generator | None,
    *,
    tables: Tables = None,
    cases: int | None = None,
) -> tuple[Floats, dict[str, Positions]]:
    """log P(findings) for each case, and a joint draw of every node's state given the findings.

    `cases` is the number of draws where nothing has an axis of cases. With None for `rng`, it is
    the most probable states instead, and log P(those states, findings). An impossible case is -1.
    """
    graph = factors.graph
    question, inputs = ask(factors, findings, tables, cover=() if rng else graph.names)
    inputs = inputs if cases is None else inputs._replace(cases=cases)
    plan = planned(factors, question, inputs)
    refuse_missing([graph.names[n] for n in factors.missing if inputs.tables[n] is None])
    evidence = np.empty(inputs.cases)
    states = np.zeros((len(graph.names), inputs.cases), dtype=np.intp)
    for node, kind in question.kinds:
        if kind <= STATES:
            states[node] = inputs.findings[node]
    widest = max([_terms(plan, step.contraction.summed) for step in plan.steps], default=1)
    forward = passes(plan, inputs, keep=True, extra=widest) if rng else best_passes(plan, inputs)
    for done in forward:
        evidence[done.rows] = done.log_total
        rows = np.arange(inputs.cases)[done.rows]
        parts = [rows] if plan.batched else _pieces(rows, widest)
        for part in parts:
            for node, codes in traceback(plan, done, len(part), rng).items():
                states[node, part] = codes
    # Nodes with no finding at or below them were pruned, and are drawn from their own rows.
    eliminated = {source.node for source in plan.sources}
    for node in graph.parents_first:
        if rng and node not in eliminated:
            drawn = (BATCH,) if node in question.drawn else ()
            for part in _pieces(np.arange(inputs.cases), graph.sizes[node]):
                known = {parent: states[parent, part] for parent in graph.parents[node]}
                axes = drawn + graph.families[node]
                chances = gather(inputs.tables[node], axes, {**known, BATCH: part})
                states[node, part] = choose(chances, len(part), rng)
    states[:, evidence == -np.inf] = -1
    return evidence, dict(zip(graph.names, states, strict=True))


def _terms(plan: Plan, axes: Sequence[int]) -> int:
    return math.prod([plan.sizes[axis] for axis in axes])


def _pieces(rows: Positions, entries: int) -> list[Positions]:
    return np.array_split(rows, 1 + len(rows) * entries // 2**20)
