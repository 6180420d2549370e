"""The cheapest way through the kernel for many cases with gaps. Every way gives the same answer.

One plan for all cases must keep every node that any of them lacks. Where that is costly, repeated
cases are answered once, cases with few gaps go as sparse entries, and the rest are split by whether
they have the costliest node.
"""

import math
from collections import Counter
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats, Mask, Positions, distinct
from priorwise.networks.elimination import kernel, planning, sparse
from priorwise.networks.elimination.contraction import BATCH, NOMINAL_CASES
from priorwise.networks.elimination.factors import Evidence, Factors, ask, require_tables
from priorwise.networks.elimination.planning import Plan

# Costs are in the plan's unit, which is about a nanosecond.
_SPARSE_ENTRY = 50
_PLANNING_A_TABLE = 30_000
_FINDING_A_REPEAT = 200
# A split must be able to save this many times its planning.
_WORTH_SPLITTING = 40
_BLOCK_CELLS = 2**23
# Past this many nodes blocks shrink no further, since each block costs a call for every node.
_WIDEST = 2**13
_SPARSE_CHUNK = 2**19


def posterior(factors: Factors, target: str, findings: Evidence, cases: int) -> Floats:
    """The target's posterior, with axes (cases, states). Findings are as the kernel takes them."""
    graph = factors.graph
    result = np.empty((cases, graph.sizes[graph.number[target]]))
    size = max(_BLOCK_CELLS // max(min(len(graph.names), _WIDEST), result.shape[1]), 1)
    for start in range(0, cases, size):
        rows = slice(start, start + size)
        result[rows] = _block(factors, target, _take(findings, rows), len(result[rows]))
    return result


def _block(factors: Factors, target: str, findings: Evidence, cases: int) -> Floats:
    plan = _plan(factors, target, findings)
    codes = {name: found for name, found in findings.items() if _is_codes(found)}
    cost_of_each = plan.cost / NOMINAL_CASES if plan else math.inf
    if cost_of_each < _FINDING_A_REPEAT or any(np.ndim(found) > 1 for found in findings.values()):
        return _split(factors, target, findings, plan)
    examples, back = distinct(codes.values(), cases)
    if len(examples) < cases:
        findings = _take(findings, examples)
    result = np.empty((len(examples), factors.graph.sizes[factors.graph.number[target]]))
    unanswered = np.ones(len(examples), dtype=bool)
    if (
        plan
        and cost_of_each > 10 * _SPARSE_ENTRY * len(plan.sources)
        and _is_costly(plan, len(examples))
    ):
        _answer_sparsely(factors, target, findings, plan, result, unanswered)
    if unanswered.all():
        result = _split(factors, target, findings, plan)
    elif unanswered.any():
        rest = _take(findings, np.flatnonzero(unanswered))
        result[unanswered] = _split(factors, target, rest, _plan(factors, target, rest))
    return result[back]


def _answer_sparsely(
    factors: Factors,
    target: str,
    findings: Evidence,
    plan: Plan,
    result: Floats,
    unanswered: Mask,
) -> None:
    """Fill in `result` and clear `unanswered` for the cases that are cheapest as sparse entries."""
    inputs = ask(factors, findings)[1]
    # Entries are keyed by a 64-bit number, and hold no likelihoods.
    if target in findings or plan.largest_product * len(unanswered) >= 2**62:
        return
    if any(np.asarray(found).dtype.kind == "f" for found in findings.values()):
        return
    require_tables(factors, plan, inputs)
    codes = sparse.open_states(plan, inputs.findings, len(unanswered), factors.with_zeros)
    entries = sparse.most_entries(plan, codes)
    # Splitting shares a plan between the cases that have the same gaps.
    gaps = [found < 0 for found in findings.values() if _is_codes(found)]
    pattern = distinct(gaps, len(unanswered))[1]
    splitting = 4 * _PLANNING_A_TABLE * len(plan.sources) / np.bincount(pattern)[pattern]
    cheap = _SPARSE_ENTRY * entries < np.minimum(splitting, plan.cost / NOMINAL_CASES)
    rows = np.flatnonzero(cheap)
    chunk = np.cumsum(entries[rows]) // (_SPARSE_CHUNK + 4000 * len(plan.sources))
    if not len(rows):
        return
    for part in np.split(rows, np.flatnonzero(np.diff(chunk)) + 1):
        result[part], unanswered[part] = sparse.posterior(
            plan, inputs.tables, codes.take(part, axis=1)
        )


def _split(factors: Factors, target: str, findings: Evidence, plan: Plan | None) -> Floats:
    graph = factors.graph
    cases = max(len(found) for found in findings.values() if _has_cases(found))
    result = np.empty((cases, graph.sizes[graph.number[target]]))
    waiting = [(np.arange(cases), findings, plan)]
    while waiting:
        rows, findings, plan = waiting.pop()
        with_gaps = []
        if plan is None or _is_costly(plan, len(rows)):
            codes = {name: found for name, found in findings.items() if _is_codes(found)}
            with_gaps = [name for name, found in codes.items() if found.min() < 0 <= found.max()]
        if not with_gaps:
            result[rows] = kernel.posterior(factors, [target], findings)
            continue
        costs: Counter[int] = Counter()
        if plan is not None:
            for axes, entries in zip(plan.axes, plan.entries, strict=True):
                if BATCH in axes:
                    costs.update(dict.fromkeys(axes, entries))
        name = max(with_gaps, key=lambda name: costs[graph.number[name]])
        for chosen in (findings[name] < 0, findings[name] >= 0):
            part = _take(findings, np.flatnonzero(chosen))
            waiting.append((rows[chosen], part, _plan(factors, target, part)))
    return result


def _is_costly(plan: Plan, cases: int) -> bool:
    running = cases * plan.cost / NOMINAL_CASES
    return not plan.fits or running > _WORTH_SPLITTING * _PLANNING_A_TABLE * len(plan.sources)


def _plan(factors: Factors, target: str, findings: Evidence) -> Plan | None:
    try:
        return planning.plan(ask(factors, findings, keep=[target], relative=True)[0])
    except planning.TooLarge:
        return None


def _is_codes(finding: Any) -> bool:
    return isinstance(finding, np.ndarray) and finding.dtype.kind != "f"


def _has_cases(finding: Any) -> bool:
    return _is_codes(finding) or np.ndim(finding) > 1


def _take(findings: Evidence, rows: slice | Positions) -> Evidence:
    return {name: found[rows] if _has_cases(found) else found for name, found in findings.items()}
