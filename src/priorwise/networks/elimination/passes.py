"""Running a plan on numbers: forwards for totals, backwards for beliefs or for a completed case.

Plain floats are tried first. Every factor is at most 1, and so is the derivative of the total by
any intermediate entry, so underflow on the way changes the total by about 1e-308 for each entry.
A total above TINY is therefore right. Any other case is run again: on ones and zeros, to see if it
is possible, and then on logarithms, which rescale each entry on its own. (One scale for a whole
array would lose a state that the first 1,000 findings oppose and the next 1,000 restore.)
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, Positions
from priorwise.networks.elimination.contraction import (
    BATCH,
    LINEAR,
    LOG,
    LOG_MAX,
    SUPPORT,
    Arithmetic,
    Axes,
    Contraction,
)
from priorwise.networks.elimination.planning import Plan, PlanCache, Source, Step

CaseRows = slice | Positions

TINY = 1e-200
_ARRAY_ENTRIES = 2**16
_FEWEST_CASES = 64
_CHUNK_ENTRIES = 2**23
_CHUNK_CASES = 2**13
_ROOM_AN_INPUT = 2**11
_MAX_ROOM = 2**26
_ALL = slice(None)


class Inputs(NamedTuple):
    """The numbers for a plan. `tables` and `findings` are by node number."""

    tables: Sequence[Any]
    findings: Mapping[int, Any]
    cases: int


class Pass(NamedTuple):
    """A forward pass over some cases. `total` is NaN for those that it did not answer."""

    rows: CaseRows
    arithmetic: Arithmetic
    slots: list[Any]
    total: Floats

    @property
    def log_total(self) -> Floats:
        total = np.log(self.total) if self.arithmetic is LINEAR else self.total
        return np.where(np.isnan(total), -np.inf, total)


def passes(plan: Plan, inputs: Inputs, *, keep: bool = False, extra: int = 0) -> Iterator[Pass]:
    """Forward passes that answer every possible case. A later pass overrides an earlier one.

    With `keep`, every slot is kept for a backward pass that adds `extra` entries for each case.
    """
    held = (3 if keep else 2) * plan.total_entries
    plan.require(held)
    shared: dict[int, Floats] = {}
    for rows in _chunks(plan, inputs.cases, plan.case_entries + extra):
        slots = _forward(plan, inputs, rows, LINEAR, keep, shared)
        total = slots[-1].sum(axis=tuple(range(len(plan.keep))))
        if (total.min() if plan.batched else total) > TINY:
            yield Pass(rows, LINEAR, slots, total)
            continue
        yield Pass(rows, LINEAR, slots, np.where(total > TINY, total, np.nan))
        underflowed = rows.start + np.flatnonzero(total <= TINY) if plan.batched else rows
        support = _forward(plan, inputs, underflowed, SUPPORT, False, {})[-1]
        possible = support.any(axis=tuple(range(len(plan.keep))))
        if possible.any():
            plan.require(held + plan.largest_product)
            again = np.asarray(underflowed)[possible] if plan.batched else rows
            yield from _log_passes(plan, inputs, again, LOG, keep, extra)


def best_passes(plan: Plan, inputs: Inputs) -> Iterator[Pass]:
    """Forward passes that maximise where the others sum."""
    plan.require(plan.total_entries + plan.largest_product)
    rows = np.arange(inputs.cases) if plan.batched else slice(0, inputs.cases)
    return _log_passes(plan, inputs, rows, LOG_MAX, True, 0)


def _log_passes(
    plan: Plan, inputs: Inputs, rows: CaseRows, arithmetic: Arithmetic, keep: bool, extra: int
) -> Iterator[Pass]:
    parts: list[CaseRows] = [rows]
    if not isinstance(rows, slice):
        each = plan.case_entries + extra + plan.largest_product
        parts = [rows[part] for part in _chunks(plan, len(rows), each)]
    for part in parts:
        slots = _forward(plan, inputs, part, arithmetic, keep, {})
        total = np.logaddexp.reduce(slots[-1], axis=tuple(range(len(plan.keep))))
        yield Pass(part, arithmetic, slots, np.where(total > -np.inf, total, np.nan))


def _chunks(plan: Plan, cases: int, entries: int) -> list[slice]:
    if not plan.batched:
        return [slice(0, cases)]
    # Small chunks stay in the processor's cache, but each array must be worth a call to NumPy.
    # The room grows with the number of tables, so that the calls do not grow with its square.
    room = min(max(_CHUNK_ENTRIES, _ROOM_AN_INPUT * plan.inputs), _MAX_ROOM)
    size = max(min(_ARRAY_ENTRIES * plan.inputs, room) // entries, _FEWEST_CASES)
    size = max(min(size, _CHUNK_CASES, room // entries), 1)
    return [slice(start, min(start + size, cases)) for start in range(0, cases, size)]


def _forward(
    plan: Plan,
    inputs: Inputs,
    rows: CaseRows,
    arithmetic: Arithmetic,
    keep: bool,
    shared: dict[int, Floats],
) -> list[Any]:
    """Every slot. `shared` carries the results that have no cases from one chunk to the next."""
    tables, findings, sizes = inputs.tables, inputs.findings, plan.sizes
    slots: list[Any] = [
        _at_known_states(plan, source, inputs, rows)
        if source.fixed or source.gathered or source.drawn
        else tables[source.node]
        for source in plan.sources
    ]
    slots += [_likelihood(findings[node], sizes[node], rows) for node in plan.likelihoods]
    slots += [np.ones([sizes[node] for node in axes]) for axes in plan.ones]
    if arithmetic is not LINEAR:
        slots = [arithmetic.enter(slot) for slot in slots]
    method, batched = arithmetic.method, plan.batched
    for left, right, contraction in plan.steps:
        if not batched or BATCH in contraction.out:
            result = getattr(contraction, method)(slots[left], slots[right])
        elif len(slots) in shared:
            result = shared[len(slots)]
        else:
            result = shared[len(slots)] = getattr(contraction, method)(slots[left], slots[right])
        slots.append(result)
        if not keep:
            slots[left] = slots[right] = None
    return slots


def _at_known_states(plan: Plan, source: Source, inputs: Inputs, rows: CaseRows) -> Floats:
    """A table at the states that are known."""
    node, fixed, gathered, drawn = source
    table, axes, findings = inputs.tables[node], plan.graph.families[node], inputs.findings
    if drawn:
        table = np.ascontiguousarray(np.moveaxis(table[rows], 0, -1))
    if fixed:
        table = table[tuple([findings[axis] if axis in fixed else _ALL for axis in axes])]
    if not gathered:
        return table
    codes = {axis: findings[axis][rows] for axis in gathered}
    left = tuple(axis for axis in axes if axis not in fixed)
    if drawn:
        left, codes[BATCH] = (*left, BATCH), np.arange(table.shape[-1])
    return gather(table, left, codes)


def gather(array: NDArray[Any], axes: Axes, codes: Mapping[int, Positions]) -> NDArray[Any]:
    """`array` at each case's `codes`, with the other axes in their order and then the cases."""
    taken = [position for position, axis in enumerate(axes) if axis in codes]
    free = [position for position, axis in enumerate(axes) if axis not in codes]
    if not taken:
        return array[..., None]
    flat = codes[axes[taken[0]]].astype(np.intp, copy=False)
    for position in taken[1:]:
        flat = flat * array.shape[position] + codes[axes[position]]
    shape = [array.shape[position] for position in free]
    return array.transpose(free + taken).reshape(*shape, -1).take(flat, axis=-1)


def _likelihood(finding: Any, size: int, rows: CaseRows) -> Floats:
    if finding.dtype.kind == "f":
        return finding if finding.ndim == 1 else np.ascontiguousarray(finding[rows].T)
    codes = finding[rows]
    states = np.arange(size, dtype=np.promote_types(codes.dtype, np.min_scalar_type(-size)))
    return ((codes == states[:, None]) | (codes < 0)).astype(float)


@PlanCache
def _reversed(plan: Plan, wanted: tuple[int, ...], pooled: bool) -> list[tuple[int, Step]]:
    """The steps that give the total's derivative by each `wanted` slot, and the slot each fills."""
    needed = set(wanted)
    for slot, step in enumerate(plan.steps, plan.inputs):
        if step.left in needed or step.right in needed:
            needed.add(slot)

    def axes(slot: int) -> Axes:
        own = plan.axes[slot]
        return (*own, BATCH) if plan.batched and not pooled and BATCH not in own else own

    return [
        (this, Step(slot, other, Contraction(axes(slot), plan.axes[other], axes(this), plan.sizes)))
        for slot, (left, right, _) in reversed(list(enumerate(plan.steps, plan.inputs)))
        for this, other in ((left, right), (right, left))
        if this in needed
    ]


def backward(
    plan: Plan, done: Pass, wanted: tuple[int, ...], weights: Floats | None = None
) -> list[Floats]:
    """The posterior over the axes of each `wanted` slot: its value times the total's derivative.

    Without `weights` each has the axis of cases, if the plan has. With them the cases are weighted,
    and are summed for a slot that has no such axis.
    """
    arithmetic, slots = done.arithmetic, done.slots
    seed = arithmetic.over(arithmetic.enter(1.0 if weights is None else weights), done.total)
    if weights is not None:
        seed = np.where(np.isnan(seed), arithmetic.enter(0.0), seed)
    derivatives = {len(slots) - 1: seed}
    for this, (above, other, contraction) in _reversed(plan, wanted, weights is not None):
        contract = getattr(contraction, arithmetic.method)
        derivatives[this] = contract(derivatives[above], slots[other])
    results = []
    for slot in wanted:
        value, derivative = slots[slot], derivatives[slot]
        value = value[..., None] if derivative.ndim > value.ndim else value
        results.append(arithmetic.leave(arithmetic.times(value, derivative)))
    return results


def traceback(
    plan: Plan, done: Pass, cases: int, rng: np.random.Generator | None
) -> dict[int, Positions]:
    """A state of each eliminated node for each case: drawn with `rng`, or else the best."""
    codes: dict[int, Positions] = {BATCH: np.arange(cases)}
    for left, right, contraction in reversed(plan.steps):
        summed = contraction.summed
        if not summed:
            continue
        sides = []
        for slot in (left, right):
            free = [axis for axis in plan.axes[slot] if axis not in codes]
            side = gather(done.slots[slot], plan.axes[slot], codes)
            sides.append(side.transpose(*map(free.index, summed), -1))
        terms = done.arithmetic.times(*sides)
        terms = terms.reshape(-1, terms.shape[-1])
        if rng is None:
            chosen = np.broadcast_to(terms.argmax(axis=0), cases)
        else:
            if done.arithmetic is LOG:
                terms = np.exp(terms - terms.max(axis=0))
            chosen = choose(terms, cases, rng)
        shape = [plan.sizes[axis] for axis in summed]
        states = np.unravel_index(chosen, shape) if len(shape) > 1 else [chosen]
        codes.update(zip(summed, states, strict=True))
    del codes[BATCH]
    return codes


def choose(weights: Floats, cases: int, rng: np.random.Generator) -> Positions:
    """A row number for each case, drawn in proportion to its column of `weights`."""
    # NumPy's cumsum is slow down a short axis.
    running = list(itertools.accumulate(weights))
    # The threshold is above zero and at most the total, so a state of weight 0 is never drawn.
    threshold = (1 - rng.random(cases)) * running.pop()
    return sum((total < threshold for total in running), np.zeros(cases, np.intp))
