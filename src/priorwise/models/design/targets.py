"""Turning `by=` and `at=` into the rows for which a model is evaluated."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import columns
from priorwise.core.arrays import Floats, distinct_rows
from priorwise.core.display import number
from priorwise.core.errors import InputError, listed, unknown
from priorwise.core.options import as_list, real
from priorwise.models.design.matrix import factors_and_covariates
from priorwise.results.labels import as_index

By = str | Iterable[str] | None
At = Mapping[str, Any] | None

MAX_ROWS = 50_000
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Targets:
    """Each label has an equal run of `rows`, over which its answer is averaged.

    `caption` says what became of the variables that the labels leave out. `held` is its part on
    covariates, and `averaged` names the factors that vary within a run.
    """

    labels: pd.Index
    rows: pd.DataFrame
    caption: str
    held: str = ""
    averaged: Sequence[Any] = ()

    @property
    def rows_each(self) -> int:
        return len(self.rows) // len(self.labels)

    def average(self, values_at: Callable[[slice], Floats]) -> Floats:
        """Each label's mean of values for `rows`, taken in slices so that memory stays small."""
        totals = None
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            values = values_at(slice(start, start + _ROWS_AT_ONCE))
            if totals is None:
                totals = np.zeros((*values.shape[:-1], len(self.labels)))
            owners = (start + np.arange(values.shape[-1])) // self.rows_each
            firsts = np.flatnonzero(np.diff(owners, prepend=-1))
            totals[..., owners[0] : owners[-1] + 1] += np.add.reduceat(values, firsts, axis=-1)
        assert totals is not None
        return totals / self.rows_each

    def any_row(self, flags: Any) -> Any:
        """Which labels have a flagged row."""
        return np.reshape(flags, (len(self.labels), self.rows_each)).any(axis=1)


def targets(frame: pd.DataFrame, by: By, at: At, groups: Sequence[Any] = ()) -> Targets:
    """The observed combinations of `by` (by default every factor), at each value in `at`.

    What never varies within a named group goes with it, so that a lot keeps its own variety.
    Other factors are averaged over their observed combinations, other covariates are held at
    their mean, and other groups are left out of the rows.
    """
    if at is not None and not isinstance(at, Mapping):
        raise InputError(f"at is {at!r}. Give a dict such as {{'depth': [0, 10]}}.")
    factors, covariates = factors_and_covariates(frame.drop(columns=list(groups)))
    chosen = {variable(frame, name): values for name, values in (at or {}).items()}
    named = [variable(frame, name) for name in as_list(by)] if by is not None else factors
    named = list(dict.fromkeys([*named, *chosen]))
    parts = [distinct_rows(frame[[name for name in named if name not in chosen]])[0]]
    parts += [_values(frame[name], values) for name, values in chosen.items()]
    rows = _crossed(parts)
    for group in [name for name in named if name in groups]:
        rows = _with_own(rows, frame, group)
    labels = as_index(pd.DataFrame({name: np.asarray(rows[name]) for name in named}), "all")

    averaged = [name for name in factors if name not in rows]
    means = {name: frame[name].mean() for name in covariates if name not in rows}
    rows = _crossed([rows, distinct_rows(frame[averaged])[0]])
    for name, mean in means.items():
        rows[name] = mean
    held = ",".join(f" at {name} {number(mean)}" for name, mean in means.items())
    over = averaged + [name for name in groups if name not in rows]
    averaging = f" averaged over {listed(over)}" if over else ""
    caption = ",".join(filter(None, [held, averaging]))
    return Targets(labels, rows, caption, held, averaged)


def fixed_within(frame: pd.DataFrame, group: Any) -> list[Any]:
    """The other variables that have one value in each of this grouping's groups."""
    within = frame.groupby(group, observed=True)
    return [name for name in frame if name != group and within[name].nunique().max() == 1]


def _with_own(rows: pd.DataFrame, frame: pd.DataFrame, group: Any) -> pd.DataFrame:
    """`rows` with the columns that their group fixes, such as a lot's variety.

    Rows that contradict those, such as a lot in another variety, are left out.
    """
    fixed = fixed_within(frame, group)
    first = np.unique(frame[group].cat.codes, return_index=True)[1]
    own = frame[fixed].iloc[first[rows[group].cat.codes]].reset_index(drop=True)
    named = [name for name in factors_and_covariates(own)[0] if name in rows]
    possible = (own[named] == rows[named]).all(axis=1)
    if not possible.any():
        raise InputError(
            f"{group} {rows[group].iloc[0]} never has that {listed(named)}. "
            f"Leave {listed(named)} out, since each {group} has its own."
        )
    added = own[[name for name in fixed if name not in rows]]
    return pd.concat([rows, added], axis=1)[possible].reset_index(drop=True)


def variable(frame: pd.DataFrame, name: Any) -> Any:
    """What the model calls the column `name`."""
    try:
        return columns.find(frame, name)
    except InputError:
        raise unknown("variable", name, frame.columns, place="The model does not use it") from None


def _values(observed: pd.Series, given: Any) -> pd.DataFrame:
    values = list(np.ravel(np.asarray(list(given) if isinstance(given, Set) else given, object)))
    if not values:
        raise InputError(f"at gives no value for {observed.name}.")
    if not isinstance(observed.dtype, pd.CategoricalDtype):
        numbers = list(dict.fromkeys(real(value, str(observed.name)) for value in values))
        if not np.isfinite(numbers).all():
            raise InputError(f"at gives {observed.name} an infinite value.")
        return pd.DataFrame({observed.name: numbers})
    levels = observed.cat.categories.tolist()
    for value in values:
        if not pd.api.types.is_scalar(value) or pd.isna(value) or value not in levels:
            place = f"No row of the data has this {observed.name}, so nothing is known of it"
            raise unknown("level", value, levels, place=place)
    codes = list(dict.fromkeys(levels.index(value) for value in values))
    return pd.DataFrame({observed.name: pd.Categorical.from_codes(codes, dtype=observed.dtype)})


def _crossed(parts: list[pd.DataFrame]) -> pd.DataFrame:
    sizes = [len(part) for part in parts]
    if math.prod(sizes) > MAX_ROWS:
        raise InputError(
            f"That asks for {math.prod(sizes):,} combinations, above the limit of {MAX_ROWS:,}. "
            "Choose fewer with at=."
        )
    picks = np.unravel_index(np.arange(math.prod(sizes)), sizes)
    taken = (part.iloc[at].reset_index(drop=True) for part, at in zip(parts, picks, strict=True))
    return pd.concat(list(taken), axis=1)
