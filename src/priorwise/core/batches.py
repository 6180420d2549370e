"""Doing one calculation for many lots at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorwise.core.arrays import Counts, Floats, Positions, distinct


def distinct_counts(successes: Counts, trials: Counts) -> tuple[Counts, Counts, Positions] | None:
    """The distinct pairs of counts and each lot's position among them, or None for large counts.

    Ticking them off in a table of every possible pair is quicker than hashing.
    """
    size = int(trials.max()) + 1
    if size * size > 8 * len(trials):
        return None
    cell, occurs = trials * size + successes, np.zeros(size * size, dtype=bool)
    occurs[cell] = True
    trials, successes = np.divmod(np.flatnonzero(occurs), size)
    return successes, trials, (occurs.cumsum() - 1).take(cell)


def each_lot(function: Callable[..., Any], *columns: Floats, batch: int = 4096) -> Any:
    """`function(*columns)`, whose last axis is the lot, in batches that bound the memory used.

    Counts repeat a great deal among many lots, so each distinct row is worked out once.
    """
    if len(columns[0]) == 1:
        return np.asarray(function(*columns))
    examples, codes = distinct(columns, len(columns[0]))
    batches = (examples[start : start + batch] for start in range(0, len(examples), batch))
    parts = [function(*(column[lots] for column in columns)) for lots in batches]
    return np.concatenate(parts, axis=-1).take(codes, axis=-1)


def first_true(holds: Callable[[Counts], Any], low: Any, high: Any) -> Counts:
    """The first whole number from `low` to `high` at which `holds`, or `high + 1` if none.

    A bisection for whole arrays, so `holds` must stay true once it is.
    """
    last = np.asarray(high, dtype=np.int64)
    start, stop = np.broadcast_arrays(np.asarray(low, dtype=np.int64), last + 1)
    while (start < stop).any():
        searching = start < stop
        middle = np.minimum((start + stop) // 2, last)
        found = holds(middle)
        stop = np.where(searching & found, middle, stop)
        start = np.where(searching & ~found, middle + 1, start)
    return start
