"""The cheapest way through the kernel for many cases with gaps. Every way gives the same answer.

One plan for all cases must keep every node that any of them lacks. Where that is costly, repeated
cases are answered once, cases with few gaps go as sparse entries, and the rest are split by whether
they have the costliest node.
"""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.networks.elimination import kernel, planning, sparse
from priorwise.networks.elimination.contraction import BATCH, NOMINAL_CASES
from priorwise.networks.elimination.factors import Findings, HasFactors, ask, require_tables
from priorwise.networks.elimination.passes import Codes
from priorwise.networks.elimination.planning import Plan
from priorwise.networks.nodes.rows import Floats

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


def posterior(net: HasFactors, target: str, findings: Findings, cases: int) -> Floats:
    """The target's posterior, with axes (cases, states). Findings are as the kernel takes them."""
    graph = net.factors.graph
    result = np.empty((cases, graph.sizes[graph.number[target]]))
    size = max(_BLOCK_CELLS // max(min(len(graph.names), _WIDEST), result.shape[1]), 1)
    for start in range(0, cases, size):
        rows = slice(start, start + size)
        result[rows] = _block(net, target, _take(findings, rows), len(result[rows]))
    return result


def _block(net: HasFactors, target: str, findings: Findings, cases: int) -> Floats:
    plan = _plan(net, target, findings)
    codes = {name: found for name, found in findings.items() if _is_codes(found)}
    each = plan.cost / NOMINAL_CASES if plan else math.inf
    if each < _FINDING_A_REPEAT or any(np.ndim(found) > 1 for found in findings.values()):
        return _split(net, target, findings, plan)
    distinct, back = _distinct(codes, cases)
    if len(distinct) < cases:
        findings = _take(findings, distinct)
    result = np.empty((len(distinct), net.factors.graph.sizes[net.factors.graph.number[target]]))
    left = np.ones(len(distinct), dtype=bool)
    if plan and each > 10 * _SPARSE_ENTRY * len(plan.sources) and _is_costly(plan, len(distinct)):
        _answer_sparsely(net, target, findings, plan, result, left)
    if left.all():
        result = _split(net, target, findings, plan)
    elif left.any():
        rest = _take(findings, np.flatnonzero(left))
        result[left] = _split(net, target, rest, _plan(net, target, rest))
    return result[back]


def _answer_sparsely(
    net: HasFactors,
    target: str,
    findings: Findings,
    plan: Plan,
    result: Floats,
    left: NDArray[np.bool_],
) -> None:
    """Fill in `result` and clear `left` for the cases that are cheapest as sparse entries."""
    inputs = ask(net, findings)[1]
    # Entries are keyed by a 64-bit number, and hold no likelihoods.
    if target in findings or plan.largest_product * len(left) >= 2**62:
        return
    if any(np.asarray(found).dtype.kind == "f" for found in findings.values()):
        return
    require_tables(net, plan, inputs)
    codes = sparse.open_states(plan, inputs.findings, len(left), net.factors.with_zeros)
    entries = sparse.most_entries(plan, codes)
    # Splitting shares a plan between the cases that have the same gaps.
    gaps = {name: found < 0 for name, found in findings.items() if _is_codes(found)}
    pattern = _distinct(gaps, len(left))[1]
    splitting = 4 * _PLANNING_A_TABLE * len(plan.sources) / np.bincount(pattern)[pattern]
    cheap = _SPARSE_ENTRY * entries < np.minimum(splitting, plan.cost / NOMINAL_CASES)
    rows = np.flatnonzero(cheap)
    chunk = np.cumsum(entries[rows]) // (_SPARSE_CHUNK + 4000 * len(plan.sources))
    for part in np.split(rows, np.flatnonzero(np.diff(chunk)) + 1) if len(rows) else ():
        result[part], left[part] = sparse.posterior(plan, inputs.tables, codes.take(part, axis=1))


def _split(net: HasFactors, target: str, findings: Findings, plan: Plan | None) -> Floats:
    graph = net.factors.graph
    cases = max(len(found) for found in findings.values() if _has_cases(found))
    result = np.empty((cases, graph.sizes[graph.number[target]]))
    waiting = [(np.arange(cases), findings, plan)]
    while waiting:
        rows, findings, plan = waiting.pop()
        gappy = []
        if plan is None or _is_costly(plan, len(rows)):
            codes = {name: found for name, found in findings.items() if _is_codes(found)}
            gappy = [name for name, found in codes.items() if found.min() < 0 <= found.max()]
        if not gappy:
            result[rows] = kernel.posterior(net, [target], findings)
            continue
        costs: Counter[int] = Counter()
        for axes, entries in zip(plan.axes, plan.entries, strict=True) if plan else ():
            costs.update(dict.fromkeys(axes if BATCH in axes else (), entries))
        name = max(gappy, key=lambda name: costs[graph.number[name]])
        for chosen in (findings[name] < 0, findings[name] >= 0):
            part = _take(findings, np.flatnonzero(chosen))
            waiting.append((rows[chosen], part, _plan(net, target, part)))
    return result


def _is_costly(plan: Plan, cases: int) -> bool:
    running = cases * plan.cost / NOMINAL_CASES
    return not plan.fits or running > _WORTH_SPLITTING * _PLANNING_A_TABLE * len(plan.sources)


def _plan(net: HasFactors, target: str, findings: Findings) -> Plan | None:
    try:
        return planning.plan(ask(net, findings, keep=[target], relative=True)[0])
    except planning.TooLarge:
        return None


def _is_codes(finding: Any) -> bool:
    return isinstance(finding, np.ndarray) and finding.dtype.kind != "f"


def _has_cases(finding: Any) -> bool:
    return _is_codes(finding) or np.ndim(finding) > 1


def _take(findings: Findings, rows: slice | Codes) -> Findings:
    return {name: found[rows] if _has_cases(found) else found for name, found in findings.items()}


def _distinct(columns: Findings, cases: int) -> tuple[Codes, Codes]:
    """One row of each distinct kind, and each row's position among those."""
    key, span = np.zeros(cases, dtype=np.int64), 1
    for codes in columns.values():
        size = int(codes.max()) + 2
        if span * size >= 2**62:
            key, span = pd.factorize(key)[0], cases
        key, span = key * size + codes + 1, span * size
    back, kinds = pd.factorize(key)
    rows = np.empty(len(kinds), dtype=np.intp)
    rows[back] = np.arange(cases)
    return rows, back
