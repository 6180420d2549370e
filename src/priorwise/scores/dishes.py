"""The dishes of a score sheet: which rows belong to each, and what is known about it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import columns, options
from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.errors import InputError

NAME_SEVERAL = (
    "If these are different dishes, name every column that tells them apart, "
    "as in dish=['treatment', 'dish']."
)


class DishError(InputError):
    """A fault in the dish at this position. Whoever has the sheet adds the dish's rows."""

    def __init__(self, message: str, dish: Any = 0) -> None:
        super().__init__(message)
        self.dish = int(dish)


@dataclass(frozen=True)
class Dishes:
    """`of_row` gives each row's position in `table`, which has the dishes in the sheet's order."""

    of_row: Positions
    table: pd.DataFrame
    labels: list[str]
    varying: pd.DataFrame


def find_dishes(data: pd.DataFrame, dish: Any, used: Sequence[Hashable], *, wide: bool) -> Dishes:
    """Group the rows by `dish`, or else take each row of a `wide` sheet, or all, as a dish."""
    keys = {name: columns.column(data, name) for name in options.as_list(dish)}
    if not len(data):
        raise InputError("The sheet has no rows.")
    levels = [columns.factor(values).codes for values in keys.values()]
    if keys:
        of_row = pd.MultiIndex.from_arrays(levels).factorize()[0]
    else:
        of_row = np.arange(len(data)) if wide else np.zeros(len(data), dtype=np.intp)
    spelling = {columns.find(data, name): name for name in keys}
    repeated = data.columns.duplicated(keep=False)
    names = [name for name in data.columns[~repeated] if name in spelling or name not in used]
    rest = pd.DataFrame(
        {spelling.get(name, name): _comparable(data[name]) for name in names},
        index=pd.RangeIndex(len(data)),
    )
    # A label that is written only on a dish's first row still describes the dish.
    grouped = rest.groupby(of_row)
    constant = [name for name in rest.columns if grouped[name].nunique().max() <= 1]
    table = grouped.first()[constant].reset_index(drop=True)
    labels = _labels(table, list(keys) or (_telling_apart(table) if wide else []))
    return Dishes(of_row, table, labels, rest.drop(columns=constant))


def _comparable(values: pd.Series) -> pd.Series:
    if pd.api.types.is_object_dtype(values):
        values = values.infer_objects()
    if pd.api.types.is_object_dtype(values) or isinstance(values.dtype, pd.StringDtype):
        values = columns.tidied(values)
    return values.reset_index(drop=True)


def _telling_apart(table: pd.DataFrame) -> list[Hashable]:
    """The fewest leading columns that name every row, if a few will do."""
    table = table.dropna(axis=1)
    for count in range(1, min(table.shape[1], 4) + 1):
        if not table.iloc[:, :count].duplicated().any():
            return list(table.columns[:count])
    return []


def _labels(table: pd.DataFrame, names: Sequence[Hashable]) -> list[str]:
    if not names:
        # The sheet may number its dishes another way.
        return [f"dish #{at + 1}" for at in range(len(table))] if len(table) > 1 else ["dish 1"]
    parts = [[f"{name} {value}" for value in table[name].astype(str)] for name in names]
    return [", ".join(part) for part in zip(*parts, strict=True)]


def seeds_sown(data: pd.DataFrame, trials: Any, dishes: Dishes) -> Counts:
    """The number in each dish, from one number or a column."""
    if isinstance(trials, Real):
        return np.full(len(dishes.table), options.whole(trials, "trials", least=1))
    if trials is None or not isinstance(trials, Hashable):
        raise InputError("trials must be the number of seeds in a dish, or a column's name.")
    values = columns.column(data, trials)
    given = values.notna().to_numpy()
    columns.complete(values[~np.isin(dishes.of_row, dishes.of_row[given])])
    of_row, counts = dishes.of_row[given], columns.counts(values[given])
    sown = counts[np.unique(of_row, return_index=True)[1]]
    differs = np.zeros(len(values), dtype=bool)
    differs[given] = counts != sown[of_row]
    if differs.any():
        dish = dishes.of_row[differs][0]
        problem = f"differs from the {sown[dish]} given before for {dishes.labels[dish]}"
        advice = f"Give the number sown, and any seeds taken out as removed=. {NAME_SEVERAL}"
        columns.refuse(values, differs, problem, advice)
    return sown


def refuse_reused_names(dishes: Dishes, times: Floats) -> None:
    """Catch a dish name that recurs in a later block of rows under another treatment.

    Usually the two dishes share an inspection time, and are caught by that. This is for when
    they do not.
    """
    opens = np.r_[True, (np.diff(dishes.of_row) != 0) | (np.diff(times) < 0)]
    block = np.cumsum(opens)
    if opens.sum() == len(dishes.table) or np.bincount(block)[1:].min() < 2:
        return
    for name, values in dishes.varying.items():
        if (values.groupby(block).nunique() == 1).all():
            dish = values.groupby(dishes.of_row).nunique().argmax()
            raise DishError(
                f"{dishes.labels[dish]} appears under more than one {name}. {NAME_SEVERAL} "
                f"If they are one dish, drop the column {name!r}.",
                dish,
            )
