"""Seeds counted over time, from any of the usual layouts of score sheet."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

import numpy as np
import pandas as pd

from priorwise.core import cells, columns, options, origin
from priorwise.core.arrays import Counts
from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError, listed
from priorwise.scores.dishes import DishError, Dishes
from priorwise.scores.layouts.intervals import from_intervals
from priorwise.scores.layouts.long import from_long, from_seeds
from priorwise.scores.layouts.sheet import ScoreSheet
from priorwise.scores.layouts.wide import count_columns, from_wide
from priorwise.scores.times import Clock, plural_unit

KindOfCounts = Literal["new", "cumulative"]
Names = str | Sequence[str] | None


def _none() -> Counts:
    return np.zeros(1, dtype=np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Displayed):
    """How many seeds germinated in each dish between one inspection and the next.

    Make one with `Scores.wide`, `Scores.long`, `Scores.seeds` or `Scores.intervals`.

    `dishes` has a row for each dish, with the columns that describe it, for use in formulas.
    `varying` names the columns left out of it because they change within a dish. `table` has the
    columns dish (a position in `dishes`), start, end and count; each dish's intervals follow one
    another from time 0. The rest of its `trials` had not germinated by its last inspection.
    `removed` has the seeds taken out ungerminated at the end of each interval. `before_start` has
    each dish's seeds that came up before time 0, which are not among its `trials`.

    >>> import pandas as pd
    >>> sheet = pd.DataFrame({"day": [2, 4, 7], "germinated": [2, 5, 9]})
    >>> scores = Scores.long(sheet, time="day", count="germinated", counts="cumulative", trials=10)
    >>> scores.table["count"].tolist(), scores.unit
    ([2, 3, 4], 'days')
    """

    dishes: pd.DataFrame
    dish_labels: Sequence[str]
    trials: Counts
    table: pd.DataFrame
    unit: str = ""
    varying: Sequence[str] = ()
    removed: Counts = field(default_factory=_none)
    before_start: Counts = field(default_factory=_none)

    def __post_init__(self) -> None:
        columns.check_frame(self.dishes)
        labels = tuple(map(str, np.ravel(np.asarray(self.dish_labels, dtype=object))))
        trials = pd.Series(np.ravel(self.trials), name="trials")
        if not 0 < len(self.dishes) == len(labels) == len(trials):
            raise InputError(
                f"There are {len(self.dishes)} dishes, {len(labels)} labels and {len(trials)} "
                "numbers of trials. Give one of each for every dish, and at least one dish."
            )
        sown = columns.counts(trials)
        sown.flags.writeable = False
        dishes = self.dishes.reset_index(drop=True).copy()
        reasons = {
            cells.folded(name): f"{name!r} changes within a dish, so it cannot describe one. "
            "Correct it, or if the rows are different dishes add it to dish=."
            for name in self.varying
        }
        origin.mark(dishes, labels, left_out=reasons)
        table = _checked(self.table, labels)
        removed = _one_each(self.removed, "removed", len(table))
        _check_totals(table, removed, labels, sown)
        vars(self).update(
            dishes=dishes,
            dish_labels=labels,
            trials=sown,
            table=table,
            removed=removed,
            before_start=_one_each(self.before_start, "before_start", len(sown)),
            unit=plural_unit(self.unit) or "",
            varying=tuple(self.varying),
        )

    @classmethod
    def wide(
        cls,
        data: pd.DataFrame,
        *,
        counts: KindOfCounts,
        trials: str | int,
        dish: Names = None,
        times: Sequence[Hashable] | Mapping[Any, Any] | None = None,
        removed: Names | Mapping[Any, Any] = None,
        before_start: bool | str = False,
        sown_on: str | date | None = None,
        day_first: bool | None = None,
        unit: str | None = None,
    ) -> Scores:
        """One row per dish and one column per inspection, headed 3, D3, Day03, 36 h or a date.

        `counts` says whether cells hold the "new" seeds or the "cumulative" total. A blank is a
        skipped inspection. `times` lists the columns of counts, or maps each to its time, where
        the headers do not say. Dates need `sown_on`: a date, or a column of them. `removed`
        names columns of seeds taken out ungerminated, in the same way. `before_start` names a
        column of seeds that came up before time 0, or is True if they are the counts at time 0.

        `trials` is the column of seeds sown, or one number. `dish` names the column or columns that
        tell dishes apart. `unit` names the unit of time, and `day_first` settles a date such as
        01/02/2024.
        """
        data, clock = columns.as_pandas(data), Clock(plural_unit(unit), sown_on, day_first)
        sheet = ScoreSheet(data, trials, dish, clock, counts, removed, before_start)
        headers = count_columns(sheet, times)
        dishes = sheet.dishes(*headers, *options.as_list(removed), wide=True)
        with _naming_rows(sheet, dishes):
            return cls(**from_wide(sheet, dishes, headers, times))

    @classmethod
    def long(
        cls,
        data: pd.DataFrame,
        *,
        time: str,
        count: str,
        counts: KindOfCounts,
        trials: str | int,
        dish: Names = None,
        inspections: Iterable[Any] | Literal["listed"] | None = None,
        removed: Names = None,
        before_start: bool | str = False,
        sown_on: str | date | None = None,
        day_first: bool | None = None,
        unit: str | None = None,
    ) -> Scores:
        """One row per inspection of a dish. Without `dish`, all the rows are one dish.

        `counts` says whether `count` holds the "new" seeds or the "cumulative" total. If `time`
        holds dates they need `sown_on`: a date, or a column of them. Given the times of all
        `inspections`, a row that is absent means that no seed came. `removed` names columns of
        seeds taken out ungerminated, and `before_start` is as in `wide`.

        `trials`, `unit` and `day_first` are as in `wide` too.
        """
        data, clock = columns.as_pandas(data), Clock(plural_unit(unit), sown_on, day_first)
        sheet = ScoreSheet(data, trials, dish, clock, counts, removed, before_start)
        dishes = sheet.dishes(time, count, *options.as_list(removed))
        with _naming_rows(sheet, dishes):
            return cls(**from_long(sheet, dishes, time, count, inspections))

    @classmethod
    def seeds(
        cls,
        data: pd.DataFrame,
        *,
        time: str,
        inspections: Iterable[Any],
        dish: Names = None,
        trials: str | int | None = None,
        before_start: bool = False,
        sown_on: str | date | None = None,
        day_first: bool | None = None,
        unit: str | None = None,
    ) -> Scores:
        """One row per seed, with the `time` at which it was found, or a blank if it never came.

        `inspections` lists the times of counting. If only the seeds that came have rows, give
        `trials`. With `before_start`, seeds at time 0 came up before it.

        `dish`, `sown_on`, `day_first` and `unit` are as in `wide`.
        """
        clock = Clock(plural_unit(unit), sown_on, day_first)
        sheet = ScoreSheet(columns.as_pandas(data), trials, dish, clock, before_start=before_start)
        dishes = sheet.dishes(time)
        with _naming_rows(sheet, dishes):
            return cls(**from_seeds(sheet, dishes, time, inspections))

    @classmethod
    def intervals(
        cls,
        data: pd.DataFrame,
        *,
        start: str,
        end: str,
        count: str,
        dish: Names = None,
        trials: str | int | None = None,
        unit: str | None = None,
    ) -> Scores:
        """One row per interval, with the seeds that germinated after `start` and by `end`.

        The seeds that never germinated are in a row whose `end` is inf, or follow from `trials`.
        Such a row that starts at an earlier inspection has seeds that were removed then.

        `count` names the column of seeds. `dish` and `unit` are as in `wide`.
        """
        sheet = ScoreSheet(columns.as_pandas(data), trials, dish, Clock(plural_unit(unit)))
        dishes = sheet.dishes(start, end, count)
        with _naming_rows(sheet, dishes):
            return cls(**from_intervals(sheet, dishes, start, end, count))

    @property
    def germinated(self) -> Counts:
        """The seeds that had germinated in each dish by its last inspection."""
        return self.table.groupby("dish")["count"].sum().to_numpy()

    def final_counts(self) -> pd.DataFrame:
        """A row for each dish, for a Trial: what describes it, `germinated` and `sown`.

        Seeds that came up before the start are in neither. Seeds that were removed are in `sown`.
        Where there are any, the columns `before_start` and `removed` give them.
        """
        counts = {"germinated": self.germinated, "sown": self.trials, **self._set_aside()}
        described = self.dishes.rename(columns={name: f"{name} (sheet)" for name in counts})
        return described.assign(**counts)

    def _set_aside(self) -> dict[str, Counts]:
        removed = np.bincount(self.table["dish"], self.removed).astype(np.int64)
        both = {"before_start": self.before_start, "removed": removed}
        return {name: counts for name, counts in both.items() if counts.any()}

    def __eq__(self, other: object) -> bool:
        """Equal counts, times and dishes, however the sheets spelt and ordered their columns."""
        if not isinstance(other, Scores):
            return NotImplemented
        return (
            self.unit == other.unit
            and np.array_equal(self.trials, other.trials)
            and np.array_equal(self.removed, other.removed)
            and np.array_equal(self.before_start, other.before_start)
            and self.table.equals(other.table)
            and _described(self.dishes) == _described(other.dishes)
        )

    def __hash__(self) -> int:
        return hash((self.unit, self.trials.tobytes()))

    def view(self) -> View:
        ends = self.table.groupby("dish")["end"]
        totals = {
            "trials": self.trials,
            "germinated": self.germinated,
            **self._set_aside(),
            "inspections": ends.size().to_numpy(),
            f"last ({self.unit})" if self.unit else "last": ends.max().to_numpy(),
        }
        title = (
            f"Scores of {len(self.trials):,} {'dishes' if len(self.trials) > 1 else 'dish'}: "
            f"{self.germinated.sum():,} of {self.trials.sum():,} seeds germinated"
        )
        lists = {
            "Columns for formulas": list(self.dishes.columns),
            "Left out, as they change within a dish": self.varying,
        }
        notes = [f"{what}: {listed(names, most=12)}." for what, names in lists.items() if names]
        return View(title, pd.DataFrame(totals, index=list(self.dish_labels)), notes)


@contextmanager
def _naming_rows(sheet: ScoreSheet, dishes: Dishes) -> Iterator[None]:
    try:
        yield
    except DishError as error:
        rows = columns.name_rows(sheet.data, dishes.of_row == error.dish)
        raise InputError(f"{rows}: {error}") from None


def _one_each(given: Any, name: str, size: int) -> Counts:
    counts = columns.counts(pd.Series(np.ravel(given), name=name))
    if counts.any() and len(counts) != size:
        raise InputError(f"{name} has {len(counts)} values, and needs {size}.")
    return np.broadcast_to(counts if counts.any() else 0, size)


def _described(dishes: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        cells.folded(name): values.astype(object).where(values.notna(), None).tolist()
        for name, values in dishes.items()
    }


def _checked(given: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """A copy of the table of intervals, if each dish's intervals follow one another."""
    dish, count = (columns.counts(columns.column(given, name)) for name in ("dish", "count"))
    start, end = (columns.numbers(columns.column(given, name)) for name in ("start", "end"))
    table = pd.DataFrame({"dish": dish, "start": start, "end": end, "count": count})
    step = np.diff(dish, prepend=-1)
    misplaced = (step < 0) | (dish >= len(labels))
    columns.refuse(table["dish"], misplaced, "is out of place", "Give positions, in order.")
    broken = (start != np.where(step == 0, np.roll(end, 1), 0)) | (end <= start)
    advice = "Each dish's intervals must follow one another from 0."
    columns.refuse(table["start"], broken, "does not open the next interval", advice)
    return table


def _check_totals(
    table: pd.DataFrame, removed: Counts, labels: Sequence[str], sown: Counts
) -> None:
    dish = table["dish"].to_numpy()
    if not sown.any():
        raise InputError("No dish has any seeds. Give the number sown as trials.")
    no_count = np.bincount(dish, minlength=len(labels)) == 0
    if no_count.any():
        at = no_count.argmax()
        raise DishError(
            f"{labels[at]} has no count after sowing. Fill in 0 where it was inspected and no "
            "seed had germinated, or remove the dish.",
            at,
        )
    running = (table["count"] + removed).groupby(dish).cumsum().to_numpy()
    too_many = running > sown[dish]
    if too_many.any():
        at = too_many.argmax()
        gone = "germinated or been removed" if removed.any() else "germinated"
        raise DishError(
            f"{labels[dish[at]]}: {running[at]} seeds have {gone} by time {table['end'][at]:g}, "
            f"but only {sown[dish[at]]} were sown. Check the counts and trials. Running totals "
            "need counts='cumulative'.",
            dish[at],
        )
