"""The columns that `groups=` names, as factors."""

from collections.abc import Hashable
from itertools import combinations

import pandas as pd

from priorwise.core import cells, columns
from priorwise.core.arrays import distinct_rows
from priorwise.core.errors import InputError, listed


def read_groups(data: pd.DataFrame, names: list[str], used: list[Hashable]) -> pd.DataFrame:
    """A column for each grouping. `used` are the columns of the formulas."""
    groups = factors(_with_nested(data, names), names)
    if both := [name for name in groups if name in used]:
        raise InputError(f"{listed(both)} is in both formula and groups. Keep it in one of them.")
    for name, levels in groups.items():
        if levels.nunique() < 2:
            raise InputError(f"{name} is the same in every row. Leave it out of groups.")
    for first, second in combinations(groups, 2):
        pairs = len(distinct_rows(groups[[first, second]])[0])
        if pairs == groups[first].nunique() == groups[second].nunique():
            raise InputError(f"{first} and {second} make the same groups. Keep one in groups.")
    return groups


def factors(data: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    levels = {columns.find(data, n): columns.factor(columns.column(data, n)) for n in names}
    return pd.DataFrame(levels, index=pd.RangeIndex(len(data)))


def _with_nested(data: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """`data` with a column for each grouping such as "variety:tray", unless it has one."""
    for name in groups:
        if not isinstance(name, str) or ":" not in name or cells.Names(list(data)).find(name):
            continue
        nested, codes = distinct_rows(factors(data, [n.strip() for n in name.split(":")]))
        labels = [":".join(map(str, row)) for row in nested.itertuples(index=False)]
        if len(set(labels)) < len(labels):
            raise InputError(f"Colons in the labels of {name} make two groups alike. Remove them.")
        data = data.assign(**{name: pd.Categorical.from_codes(codes, pd.Index(labels))})
    return data
