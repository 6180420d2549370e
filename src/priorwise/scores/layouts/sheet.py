"""What the layouts share: the user's options, and reading counts and times."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core import cells, columns, options
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.scores import times as score_times
from priorwise.scores.dishes import (
    Dishes,
    find_dishes,
    seeds_sown,
)
from priorwise.scores.inspections import Fields, Inspections, to_fields
from priorwise.scores.times import Clock, elapsed
from priorwise.sheets import dates


class ScoreSheet(NamedTuple):
    """The user's table, and the options that the layouts share."""

    data: pd.DataFrame
    trials: Any
    dish: Any
    clock: Clock
    counts: str = "new"
    removed: Any = None
    before_start: Any = False

    def dishes(self, *used: Hashable, wide: bool = False) -> Dishes:
        """The dishes, described by every column that is not `used` for something else."""
        extra = [self.before_start] if isinstance(self.before_start, str) else []
        named = named_columns(self.data, *used, *extra, trials=self.trials)
        return find_dishes(self.data, self.dish, named, wide=wide)

    def fields(self, dishes: Dishes, seen: Inspections, unit: str) -> Fields:
        kind = options.one_of(self.counts, "kind of counts", ["new", "cumulative"])
        if isinstance(self.before_start, str):
            if (seen.count[seen.time <= 0] > 0).any():
                raise InputError("There are counts at time 0 as well. Say before_start=True.")
            early = seeds_sown(self.data, self.before_start, dishes)
            seen = seen.take(seen.time > 0).with_more(np.arange(len(early)), 0.0, early)
        else:
            options.flag(self.before_start, "before_start")
        sown = seeds_sown(self.data, self.trials, dishes)
        return to_fields(dishes, seen, sown, unit, kind, bool(self.before_start))


def removals(data: pd.DataFrame, names: Sequence[Hashable]) -> Floats:
    """The seeds taken out in each row, over these columns. A blank is none."""
    each = [counts_with_gaps(columns.column(data, name)) for name in names]
    return np.nansum([np.zeros(len(data)), *each], axis=0)


def header_times(
    data: pd.DataFrame,
    headers: Sequence[Hashable],
    labels: list[Any],
    clock: Clock,
    name: str = "the header",
) -> tuple[Floats, str]:
    """A time for each cell: dishes may have been sown on different days."""
    index = pd.Index([str(header) for header in headers], name="column")
    values = pd.Series(labels, index, name=name)
    if clock.sown_on is None or dates.looks_like_date(dates.as_text(clock.sown_on)):
        when, unit = elapsed(values, values.to_frame(), clock)
        return np.tile(when, (len(data), 1)), unit
    codes, days = pd.factorize(score_times.sowing_column(data, clock.sown_on))
    values = pd.concat([values] * len(days))
    sown = pd.DataFrame({clock.sown_on: days.repeat(len(headers))}, values.index)
    when, unit = elapsed(values, sown, clock, before_sowing=True)
    return when.reshape(len(days), -1)[codes], unit


def named_columns(data: pd.DataFrame, *names: Hashable, trials: Any = None) -> list[Hashable]:
    columns.check_frame(data)
    if isinstance(trials, str):
        names = (*names, trials)
    used = [columns.find(data, name) for name in names]
    if len(set(used)) < len(used):
        name = max(used, key=used.count)
        raise InputError(f"The same column, {name!r}, is named twice. Give each its own.")
    return used


def without_gap_words(values: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(values):
        return values
    gap = columns.tidied(values).fillna("").str.casefold().isin(cells.GAPS)
    return values.astype(object).mask(gap.to_numpy())


def counts_with_gaps(values: pd.Series) -> Floats:
    values = without_gap_words(values)
    filled = values.where(values.notna(), 0)
    columns.numbers(filled, advice="Give a count, or leave it blank if the dish was not counted.")
    numbers = columns.counts(filled).astype(float)
    numbers[values.isna().to_numpy()] = np.nan
    return numbers
