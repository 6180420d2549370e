"""Doing one calculation for many lots at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.results.estimate import Floats, Positions

Counts = NDArray[np.int64]


def distinct(*columns: Floats) -> tuple[list[Floats], Positions]:
    """The distinct rows of `columns`, and the position of each original row among them."""
    codes, _ = pd.factorize(columns[0])
    for column in columns[1:]:
        further, values = pd.factorize(column)
        codes, _ = pd.factorize(codes * len(values) + further)
    example = np.empty(codes.max() + 1, dtype=np.intp)
    example[codes] = np.arange(len(codes))
    return [column[example] for column in columns], codes


def distinct_counts(successes: Counts, trials: Counts) -> tuple[Counts, Counts, Positions] | None:
    """As `distinct`, but by ticking off a table of every count, or None if that would be large."""
    size = int(trials.max()) + 1
    if size * size > 8 * len(trials):
        return None
    cell, seen = trials * size + successes, np.zeros(size * size, dtype=bool)
    seen[cell] = True
    trials, successes = np.divmod(np.flatnonzero(seen), size)
    return successes, trials, (seen.cumsum() - 1).take(cell)


def each_lot(function: Callable[..., Any], *columns: Floats, batch: int = 4096) -> Any:
    """`function(*columns)`, whose last axis is the lot, in batches that bound the memory used.

    Counts repeat a great deal among many lots, so each distinct row is worked out once.
    """
    if len(columns[0]) == 1:
        return np.asarray(function(*columns))
    rows, codes = distinct(*columns)
    starts = range(0, len(rows[0]), batch)
    parts = [function(*(row[start : start + batch] for row in rows)) for start in starts]
    return np.concatenate(parts, axis=-1).take(codes, axis=-1)


def first_true(holds: Callable[[Counts], Any], low: Any, high: Any) -> Counts:
    """The first whole number from `low` to `high` at which `holds`, or `high + 1` if none.

    A bisection for whole arrays, so `holds` must stay true once it is.
    """
    last = np.asarray(high, dtype=np.int64)
    start, stop = np.broadcast_arrays(np.asarray(low, dtype=np.int64), last + 1)
    while (searching := start < stop).any():
        middle = np.minimum((start + stop) // 2, last)
        found = holds(middle)
        stop = np.where(searching & found, middle, stop)
        start = np.where(searching & ~found, middle + 1, start)
    return start
