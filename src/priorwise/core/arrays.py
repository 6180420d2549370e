"""The names of array types, and finding the distinct rows of a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]

_AT_ONCE = 512


def distinct(
    columns: Iterable[Any], rows: int, *, sort: bool = False
) -> tuple[Positions, Positions]:
    """One row of each distinct kind, and the kind of every row.

    Kinds are numbered as they first appear or, with `sort`, in the order of their values.
    """
    # Each column adds a digit to one key, so the table is hashed once and not column by column.
    key, span = np.zeros(rows, dtype=np.int64), 1
    for column in columns:
        digit, base = _as_digit(column, sort)
        if span * base >= 2**62:
            key, span = pd.factorize(key, sort=sort)[0], rows
        key, span = key * base + digit, span * base
    kind, keys = pd.factorize(key, sort=sort)
    example = np.empty(len(keys), dtype=np.intp)
    example[kind[::-1]] = np.arange(rows)[::-1]
    return example, kind


def distinct_rows(frame: pd.DataFrame) -> tuple[pd.DataFrame, Positions]:
    """The distinct rows in sorted order, and the position of each row among them."""
    example, kind = distinct((frame[name] for name in frame), len(frame), sort=True)
    return frame.iloc[example].reset_index(drop=True), kind


def _as_digit(column: Any, sort: bool) -> tuple[Any, int]:
    """A column as whole numbers from 0, and a number above them all."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "bi" and column.itemsize <= 4:
        least = int(column.min(initial=0))
        return column - np.int64(least), int(column.max(initial=0)) - least + 1
    codes, values = pd.factorize(column, sort=sort, use_na_sentinel=False)
    return codes, len(values)


def variances(draws: Floats) -> Floats:
    """For each quantity of (chain, draw, quantity), a few at a time so that no copy is large."""
    starts = range(0, draws.shape[-1], _AT_ONCE)
    return np.concatenate([draws[..., at : at + _AT_ONCE].var(axis=(0, 1)) for at in starts])
