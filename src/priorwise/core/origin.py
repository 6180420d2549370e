"""Where a table's rows came from, so that a message can point to the row in the user's sheet."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Mask, Positions
from priorwise.core.errors import listed

KEY = "priorwise_origin"


class Origin(str):
    """A file's name that also holds the table as it was read, and its rows' numbers.

    It travels in `DataFrame.attrs`, which pandas copies at every step, compares in `concat` and
    writes to Parquet as JSON. Being a string makes all of those cheap and safe.
    """

    table: pd.DataFrame
    rows: Sequence[Any] | Positions
    left_out: Mapping[str, str]
    taken_from: pd.DataFrame | None = None

    def __deepcopy__(self, memo: object) -> Origin:
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def mark(
    table: pd.DataFrame,
    rows: Sequence[Any] | Positions,
    *,
    file: str = "",
    left_out: Mapping[str, str] | None = None,
) -> None:
    """Record each row's number in `file`, or its name, and why any column was left out."""
    table.attrs = {}
    origin = Origin(file)
    # pandas copies a column only when it is edited, so this keeps the values as they were read.
    origin.table, origin.rows, origin.left_out = table.copy(deep=False), rows, left_out or {}
    table.attrs = {KEY: origin}


def origin_of(values: pd.Series | pd.DataFrame) -> Origin | None:
    origin = values.attrs.get(KEY)
    return origin if isinstance(origin, Origin) else None


def remember(values: pd.Series, data: pd.DataFrame) -> None:
    """Record that the column `values` came from `data`, whose other columns identify its rows."""
    origin = origin_of(data)
    if origin is not None:
        copy = Origin(origin)
        vars(copy).update(vars(origin), taken_from=data)
        values.attrs = {KEY: copy}


def place(values: pd.Series | pd.DataFrame, chosen: Mask) -> str | None:
    """The chosen rows as their source knows them, or None if that cannot be proved."""
    origin = origin_of(values)
    if origin is None:
        return None
    now, labels = origin.taken_from, values.index[chosen]
    # If the column has been sorted or renumbered since, its table no longer describes its rows.
    if now is None or not values.index.equals(now.index):
        now = pd.DataFrame(values)
    if not _same_rows(now, origin.table, labels):
        return None
    rows = listed(origin.rows[label] for label in labels)
    if not origin:
        return rows
    return f"{'rows' if len(labels) > 1 else 'row'} {rows} of {origin}"


def _same_rows(now: pd.DataFrame, then: pd.DataFrame, labels: pd.Index) -> bool:
    """Whether `labels` still mean the rows they did. After `reset_index` they may not."""
    if not pd.api.types.is_integer_dtype(now.index) or not now.index.isin(then.index).all():
        return False
    now, then = (table.loc[:, ~table.columns.duplicated()] for table in (now, then))
    shared = [name for name in then.columns if name in now.columns]
    unchanged = [name for name in shared if _equal(now[name], then[name].loc[now.index])]
    if len(unchanged) in (0, then.shape[1]):
        return bool(unchanged)
    # Some columns were edited, so the unchanged ones must identify these rows on their own.
    kinds = then.groupby(unchanged, dropna=False, observed=True).ngroup()
    return kinds.isin(kinds.loc[labels]).sum() == labels.nunique()


def _equal(first: pd.Series, second: pd.Series) -> bool:
    return np.array_equal(
        *(side.astype(object).where(side.notna(), None) for side in (first, second))
    )
