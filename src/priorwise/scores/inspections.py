"""Counts at inspections, which every layout comes down to, as the fields of a Scores."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.errors import warn
from priorwise.scores.dishes import DishError, Dishes

Fields = dict[str, Any]

# It takes this many cells to show how a sheet was filled in.
ENOUGH_CELLS = 10


class Inspections(NamedTuple):
    """A `count` of NaN was skipped. `removed` seeds were taken out ungerminated."""

    dish: Positions
    time: Floats
    count: Floats  # type: ignore[assignment]
    removed: Floats

    def take(self, which: Any) -> Inspections:
        return Inspections(
            self.dish[which], self.time[which], self.count[which], self.removed[which]
        )

    def with_more(self, dish: Positions, time: Any, count: Any) -> Inspections:
        more = np.broadcast_arrays(dish, time, count, 0.0)
        joined: list[Any] = [np.concatenate(pair) for pair in zip(self, more, strict=True)]
        return Inspections(*joined)


def to_fields(
    dishes: Dishes, seen: Inspections, sown: Counts, unit: str, kind: str, has_early: bool
) -> Fields:
    """The intervals between the inspections that were made.

    If the sheet `has_early` seeds, counts up to time 0 are of seeds that came before the start.
    """
    # A dish with no seeds is seldom filled in.
    seen = seen._replace(
        count=np.where(np.isnan(seen.count) & (sown[seen.dish] == 0), 0, seen.count)
    )
    is_skipped, is_early = np.isnan(seen.count), seen.time <= 0
    if not has_early and (wrong := is_early & (seen.count > 0)).any():
        at = wrong.argmax()
        raise DishError(
            f"{dishes.labels[seen.dish[at]]} has a count of {seen.count[at]:.0f} at time "
            f"{seen.time[at]:g}. If those seeds came up earlier, as in stratification, say "
            "before_start=True. If not, count time from when the seeds were wetted.",
            seen.dish[at],
        )
    if (wrong := (is_skipped | is_early) & (seen.removed > 0)).any():
        at = wrong.argmax()
        raise DishError(
            f"{dishes.labels[seen.dish[at]]} has seeds removed at time {seen.time[at]:g}, but no "
            "count after sowing there. Fill in the count, or take them off the number sown.",
            seen.dish[at],
        )
    blanks, zeros = (is_skipped & ~is_early).sum(), ((seen.count == 0) & ~is_early).sum()
    order = np.lexsort((seen.time, seen.dish))
    dish, time, count, removed = seen.take(order[~is_skipped[order]])
    same_dish = np.diff(dish, prepend=-1) == 0
    start, before = (np.where(same_dish, np.roll(values, 1), 0) for values in (time, count))
    if kind == "cumulative":
        if (falls := count < before).any():
            at = falls.argmax()
            raise DishError(
                f"{dishes.labels[dish[at]]}: the running total falls from {before[at]:.0f} at time "
                f"{start[at]:g} to {count[at]:.0f} at time {time[at]:g}. Check the counts, or say "
                "counts='new' if each is the number since the last inspection.",
                dish[at],
            )
        count = count - before
    elif kind == "new" and (np.bincount(dish, count, len(sown)) <= sown).all():
        _doubt_new_counts(count, before, int(blanks), int(zeros))

    early = np.bincount(dish, count * (time <= 0), len(sown)).astype(np.int64)
    if (early > sown).any():
        at = (early > sown).argmax()
        raise DishError(
            f"{dishes.labels[at]}: {early[at]} seeds came up before the start, but only "
            f"{sown[at]} were sown. Check the counts.",
            at,
        )
    # A dish ends once the last of its seeds has been taken out.
    gone = pd.Series(count + removed).groupby(dish).cumsum().to_numpy()
    is_emptied = pd.Series((gone == sown[dish]) & (removed > 0)).groupby(dish).cummax().to_numpy()
    used = (time > 0) & ~(same_dish & np.roll(is_emptied, 1) & (count + removed == 0))
    table = {"dish": dish, "start": np.maximum(start, 0), "end": time, "count": count}
    return {
        "dishes": dishes.table,
        "dish_labels": dishes.labels,
        "trials": sown - early,
        "table": pd.DataFrame(table)[used],
        "unit": unit,
        "varying": [str(name) for name in dishes.varying.columns],
        "removed": removed[used],
        "before_start": early,
    }


def _doubt_new_counts(count: Floats, before: Floats, blanks: int, zeros: int) -> None:
    if (count >= before).all() and (before > 0).sum() >= ENOUGH_CELLS:
        warn("No count ever falls, so these look like running totals. Say counts='cumulative'.")
    if blanks >= ENOUGH_CELLS and not zeros:
        warn(
            f"The sheet has {blanks:,} blank counts and no zero. A blank is taken as a skipped "
            "inspection. If it means that no seed germinated, fill in 0."
        )
