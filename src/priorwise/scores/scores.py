"""Seeds counted over time, from any of the usual layouts of score sheet."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np
import pandas as pd

from priorwise.core import cells, columns, origin
from priorwise.core.arrays import Counts
from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError, listed
from priorwise.scores import layouts
from priorwise.scores.times import Clock, plural_unit

KindOfCounts = Literal["new", "cumulative"]
Names = str | Sequence[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Displayed):
    """How many seeds germinated in each dish between one inspection and the next.

    Make one with `Scores.wide`, `Scores.long` or `Scores.intervals`.

    `dishes` has a row for each dish, with the columns that describe it, for use in formulas.
    `varying` names the columns left out of it because they change within a dish. `table` has the
    columns dish (a position in `dishes`), start, end and count; each dish's intervals follow one
    another from time 0. The rest of its `trials` had not germinated by its last inspection.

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
        vars(self).update(
            dishes=dishes,
            dish_labels=labels,
            trials=sown,
            table=_checked(self.table, labels, sown),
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
        sown_on: str | date | None = None,
        day_first: bool | None = None,
        unit: str | None = None,
    ) -> "Scores":
        """One row per dish and one column per inspection, headed 3, D3, Day03, 36 h or a date.

        `counts` says whether cells hold the "new" seeds or the "cumulative" total. A blank is a
        skipped inspection. `times` lists the columns of counts, or maps each to its time, where
        the headers do not say. Dates need `sown_on`: a date, or a column of them.
        """
        clock = Clock(plural_unit(unit), sown_on, day_first)
        return cls(**layouts.from_wide(data, counts, trials, dish, times, clock))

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
        sown_on: str | date | None = None,
        day_first: bool | None = None,
        unit: str | None = None,
    ) -> "Scores":
        """One row per inspection of a dish. Without `dish`, all the rows are one dish.

        `counts` says whether `count` holds the "new" seeds or the "cumulative" total. If `time`
        holds dates they need `sown_on`: a date, or a column of them.
        """
        clock = Clock(plural_unit(unit), sown_on, day_first)
        return cls(**layouts.from_long(data, time, count, counts, trials, dish, clock))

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
    ) -> "Scores":
        """One row per interval, with the seeds that germinated after `start` and by `end`.

        The seeds that never germinated are in a row whose `end` is inf, or follow from `trials`.
        """
        clock = Clock(plural_unit(unit))
        return cls(**layouts.from_intervals(data, start, end, count, dish, trials, clock))

    @property
    def germinated(self) -> Counts:
        """The seeds that had germinated in each dish by its last inspection."""
        return self.table.groupby("dish")["count"].sum().to_numpy()

    def __eq__(self, other: object) -> bool:
        """Equal counts, times and dishes, however the sheets spelt and ordered their columns."""
        if not isinstance(other, Scores):
            return NotImplemented
        return (
            self.unit == other.unit
            and np.array_equal(self.trials, other.trials)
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


def _described(dishes: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        cells.folded(name): values.astype(object).where(values.notna(), None).tolist()
        for name, values in dishes.items()
    }


def _checked(given: pd.DataFrame, labels: Sequence[str], sown: Counts) -> pd.DataFrame:
    """A copy of the table of intervals, if it is one that these dishes could have given."""
    dish, count = (columns.counts(columns.column(given, name)) for name in ("dish", "count"))
    start, end = (columns.numbers(columns.column(given, name)) for name in ("start", "end"))
    table = pd.DataFrame({"dish": dish, "start": start, "end": end, "count": count})
    step = np.diff(dish, prepend=-1)
    misplaced = (step < 0) | (dish >= len(labels))
    columns.refuse(table["dish"], misplaced, "is out of place", "Give positions, in order.")
    broken = (start != np.where(step == 0, np.roll(end, 1), 0)) | (end <= start)
    advice = "Each dish's intervals must follow one another from 0."
    columns.refuse(table["start"], broken, "does not open the next interval", advice)
    no_seeds = sown == 0
    if no_seeds.any():
        at = no_seeds.argmax()
        raise InputError(f"{labels[at]} has no seeds. Give the number sown, or remove the dish.")
    no_count = np.bincount(dish, minlength=len(labels)) == 0
    if no_count.any():
        at = no_count.argmax()
        raise InputError(
            f"{labels[at]} has no count after sowing. Fill in 0 where it was inspected and no "
            "seed had germinated, or remove the dish."
        )
    running = table.groupby("dish")["count"].cumsum().to_numpy()
    too_many = running > sown[dish]
    if too_many.any():
        at = too_many.argmax()
        raise InputError(
            f"{labels[dish[at]]}: {running[at]} seeds have germinated by time {end[at]:g}, but "
            f"only {sown[dish[at]]} were sown. Check the counts and trials. Running totals need "
            "counts='cumulative'."
        )
    return table
