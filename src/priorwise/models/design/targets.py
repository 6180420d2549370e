"""Turning `by=` and `at=` into the rows for which a model is evaluated."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import columns
from priorwise.core.arrays import Floats, Mask, Positions, distinct_rows
from priorwise.core.display import number
from priorwise.core.errors import InputError, listed, unknown
from priorwise.core.options import as_list, real
from priorwise.models.design.matrix import Design, factors_and_covariates
from priorwise.results.labels import as_index

By = str | Iterable[str] | None
At = Mapping[str, Any] | None

MAX_ROWS = 50_000
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Targets:
    """Each label has a run of `rows`, over which its answer is averaged. It is their `owner`.

    `caption` says what became of the variables that the labels leave out. `held` is its part on
    covariates. `averaged` names the factors that vary within a run, and a whole run has that many
    `combinations` of them.
    """

    labels: pd.Index
    rows: pd.DataFrame
    owner: Positions
    caption: str = ""
    held: str = ""
    averaged: Sequence[Any] = ()
    combinations: int = 1

    @property
    def sizes(self) -> Positions:
        """The length of each label's run."""
        return np.bincount(self.owner)

    def average(self, values_at: Callable[[slice], Floats]) -> Floats:
        """Each label's mean of values for `rows`, taken in slices so that memory stays small."""
        totals = None
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            values, owners = values_at(part), self.owner[part]
            if totals is None:
                totals = np.zeros((*values.shape[:-1], len(self.labels)))
            firsts = np.flatnonzero(np.diff(owners, prepend=-1))
            totals[..., owners[0] : owners[-1] + 1] += np.add.reduceat(values, firsts, axis=-1)
        assert totals is not None
        totals /= self.sizes
        return totals

    def mean(self, values: Floats) -> Floats:
        """As `average`, for values that have all the `rows` on their last axis."""
        return self.average(lambda part: values[..., part])

    def share_of_rows(self, flags: Any) -> Floats:
        """The share of each label's rows that is flagged."""
        return np.bincount(self.owner, np.asarray(flags, dtype=float)) / self.sizes

    def any_row(self, flags: Any) -> Mask:
        """Which labels have a flagged row."""
        return self.share_of_rows(flags) > 0


def targets(
    frame: pd.DataFrame, designs: Sequence[Design], by: By, at: At, groups: Sequence[Any] = ()
) -> Targets:
    """The observed combinations of `by` (by default every factor), at each value in `at`.

    A number with two values counts as a factor. What never varies within a named group goes with
    it, so that a lot keeps its own variety. Other factors are averaged over their observed
    combinations, other covariates are held at their mean, and other groups are left out of the
    rows. So are combinations that `designs` cannot estimate.
    """
    check_at(at)
    covariates = continuous(frame, designs)
    factors = [name for name in frame if name not in covariates and name not in groups]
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
    combinations = distinct_rows(frame[averaged])[0]
    rows = _crossed([rows, combinations])
    for name, mean in means.items():
        rows[name] = mean
    if designs[0].version > 1:
        rows = _with_implied_groups(rows, frame, groups, [*factors, *named])
    held = ",".join(f" at {name} {number(mean)}" for name, mean in means.items())
    over = averaged + [name for name in groups if name not in rows]
    averaging = f" averaged over {listed(over)}" if over else ""
    caption = ",".join(filter(None, [held, averaging]))

    estimable = np.all([design.estimable(rows) for design in designs], axis=0)
    if not estimable.any():
        asked = ", ".join(f"{name} {value}" for name, value in rows.iloc[0].items())
        raise InputError(
            f"No row of the data has {asked}, and the formula cannot work it out from the others. "
            "Ask for a combination that was tested."
        )
    label_of_row = np.arange(len(rows)) // len(combinations)
    kept, owner = np.unique(label_of_row[estimable], return_inverse=True)
    rows = rows[estimable].reset_index(drop=True)
    return Targets(labels[kept], rows, owner, caption, held, averaged, len(combinations))


def check_at(at: At) -> None:
    if at is not None and not isinstance(at, Mapping):
        raise InputError(f"at is {at!r}. Give a dict such as {{'depth': [0, 10]}}.")


def continuous(frame: pd.DataFrame, designs: Sequence[Design]) -> list[Any]:
    """The covariates that a curve runs through, and that no formula takes as a factor."""
    covariates = factors_and_covariates(frame)[1]
    return [name for name in covariates if any(name in each.continuous for each in designs)]


def fixed_within(frame: pd.DataFrame, group: Any) -> list[Any]:
    """The other variables that have one value in each of this grouping's groups."""
    within = frame.groupby(group, observed=True)
    return [name for name in frame if name != group and within[name].nunique().max() == 1]


def unnamed_groups(frame: pd.DataFrame, groups: Sequence[Any], where: Targets) -> list[Any]:
    """The groupings in which `where` asks for a new group."""
    new = [name for name in groups if name not in where.rows]
    if not new:
        raise InputError("A new group needs a model with groups= that by= and at= do not name.")
    for group in new:
        if own := [name for name in fixed_within(frame, group) if name in where.averaged]:
            raise InputError(f"A new {group} has one {listed(own)}. Name that in by= or at=.")
    return new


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


def _with_implied_groups(
    rows: pd.DataFrame, frame: pd.DataFrame, groups: Sequence[Any], variables: list[Any]
) -> pd.DataFrame:
    """`rows` with each grouping that a named group settles, as a block and a variety do a plot.

    Where the data have no such group, the row has a gap.
    """
    named = [name for name in groups if name in rows]
    if not named:
        return rows
    for group in (name for name in groups if name not in named and not frame[name].is_unique):
        keys = [name for name in fixed_within(frame, group) if name in (*named, *variables)]
        pairs = distinct_rows(frame[[*keys, group]])[0]
        if set(keys) & set(named) and not pairs.duplicated(keys).any():
            rows = rows.merge(pairs, how="left", on=keys)
    return rows


def variable(frame: pd.DataFrame, name: Any) -> Any:
    """What the model calls the column `name`. A nested grouping also answers to its last part."""
    try:
        return columns.find(frame, name)
    except InputError:
        nested = [known for known in frame if str(known).endswith(f":{name}")]
        if len(nested) == 1:
            return nested[0]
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
