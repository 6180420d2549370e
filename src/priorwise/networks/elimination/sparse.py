"""Running a plan on lists of the entries that are not zero, for cases with few gaps.

Dense arrays give each case every state of every node that any case lacks. Here a case has only the
states that it leaves open, at a much higher price for each entry.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.networks.elimination.contraction import BATCH
from priorwise.networks.elimination.passes import TINY
from priorwise.networks.elimination.planning import Plan


class Entries(NamedTuple):
    """`states` has the state of each node, and under BATCH the case, for each of `values`."""

    states: dict[int, Positions]
    values: Floats


def open_states(
    plan: Plan, findings: Mapping[int, Any], cases: int, with_zeros: frozenset[int]
) -> NDArray[np.int32]:
    """Each node's state in each case, or -1 where it must be left open.

    A gap that is joined through other gaps neither to the target nor to a table with zeros can
    change neither the answer nor whether there is one, so any state will do for it.
    """
    graph = plan.graph
    codes = np.full((len(graph.names), cases), -1, dtype=np.int32)
    for node, finding in findings.items():
        codes[node] = finding
    gaps = codes < 0
    reached = np.zeros_like(gaps)
    families = [list(graph.families[source.node]) for source in plan.sources]
    for family in [list(plan.keep), *(family for family in families if family[-1] in with_zeros)]:
        reached[family] = gaps[family]
    count = -1
    while reached.sum() > count:
        count = int(reached.sum())
        for family in families:
            reached[family] = gaps[family] & reached[family].any(axis=0)
        families.reverse()
    codes[gaps & ~reached] = 0
    return codes


def most_entries(plan: Plan, codes: NDArray[np.int32]) -> Floats:
    """An upper bound on the entries that each case makes."""
    scopes = [plan.axes[a] + plan.axes[b] for a, b in plan.pairs] + plan.axes[: len(plan.sources)]
    total = np.zeros(codes.shape[1])
    choices = np.where(codes < 0, np.array(plan.graph.sizes, dtype=float)[:, None], 1)
    for scope in scopes:
        total += choices[list(set(scope) - {BATCH})].prod(axis=0)
    return total


def posterior(plan: Plan, tables: Sequence[Any], codes: NDArray[np.int32]) -> tuple[Floats, Mask]:
    """The one kept node's posterior in each case, and which cases underflowed and need redoing."""
    (target,), sizes, cases = plan.keep, plan.sizes, codes.shape[1]
    slots: list[Entries | None] = [None] * plan.inputs
    for slot, source in enumerate(plan.sources):
        family = plan.graph.families[source.node]
        slots[slot] = _at_known_states(tables[source.node], family, plan.axes[slot], codes)
    for (left, right), out in zip(plan.pairs, plan.axes[plan.inputs :], strict=True):
        # A finding has no entries of its own, since the tables hold only its state.
        first, second = slots[left], slots[right]
        product = _join(first, second, sizes) if first and second else first or second
        slots.append(None if product is None else _sum(product, out, sizes))
        slots[left] = slots[right] = None
    (states, values), joint = next(filter(None, slots)), np.zeros((cases, sizes[target]))
    joint[states[BATCH], states[target]] = values
    total = joint.sum(axis=1)
    again = (total <= TINY) & (np.bincount(states[BATCH], minlength=cases) > 0)
    return joint / np.where(total > TINY, total, np.nan)[:, None], again


def _runs(starts: NDArray[Any], counts: NDArray[Any]) -> tuple[Positions, Positions]:
    """For runs of consecutive numbers laid end to end: the run of each number, and the numbers."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) + (starts + counts - np.cumsum(counts))[run]


def _at_known_states(
    table: Floats, family: tuple[int, ...], axes: tuple[int, ...], codes: NDArray[np.int32]
) -> Entries:
    case = np.arange(codes.shape[1])
    flat = np.zeros_like(case)
    for node, size in zip(family, table.shape, strict=True):
        known = codes[node][case]
        run, state = _runs(np.maximum(known, 0), np.where(known < 0, size, 1))
        case, flat = case[run], flat[run] * size + state
    values = table.take(flat)
    kept = np.flatnonzero(values)
    states = zip(family, np.unravel_index(flat[kept], table.shape), strict=True)
    return Entries({BATCH: case[kept], **{n: s for n, s in states if n in axes}}, values[kept])


def _key(entries: Entries, axes: Iterable[int], sizes: list[int]) -> Positions:
    key = entries.states[BATCH]
    for axis in axes:
        if axis != BATCH:
            key = key * sizes[axis] + entries.states[axis]
    return key


def _join(left: Entries, right: Entries, sizes: list[int]) -> Entries:
    shared = [axis for axis in left.states if axis in right.states]
    wanted, offered = _key(left, shared, sizes), _key(right, shared, sizes)
    order = np.argsort(offered, kind="stable")
    offered = offered[order]
    starts = np.searchsorted(offered, wanted)
    first, second = _runs(starts, np.searchsorted(offered, wanted, side="right") - starts)
    second = order[second]
    states = {axis: codes[first] for axis, codes in left.states.items()}
    states |= {axis: codes[second] for axis, codes in right.states.items() if axis not in states}
    return Entries(states, left.values[first] * right.values[second])


def _sum(entries: Entries, out: tuple[int, ...], sizes: list[int]) -> Entries:
    kept = [axis for axis in entries.states if axis in out or axis == BATCH]
    if len(kept) == len(entries.states):
        return entries
    key = _key(entries, kept, sizes)
    order = np.argsort(key, kind="stable")
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    firsts = order[starts]
    states = {axis: entries.states[axis][firsts] for axis in kept}
    return Entries(states, np.add.reduceat(entries.values[order], starts))
