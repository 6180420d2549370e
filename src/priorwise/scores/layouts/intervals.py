"""A row for each period between inspections."""

import numpy as np
import pandas as pd

from priorwise.core import columns
from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.core.errors import InputError
from priorwise.scores.dishes import (
    NAME_SEVERAL,
    DishError,
    Dishes,
    seeds_sown,
)
from priorwise.scores.inspections import Fields, Inspections, to_fields
from priorwise.scores.layouts.sheet import ScoreSheet, counts_with_gaps
from priorwise.scores.times import Clock, elapsed


def from_intervals(sheet: ScoreSheet, dishes: Dishes, start: str, end: str, count: str) -> Fields:
    data, trials, clock = sheet.data, sheet.trials, sheet.clock
    opening, closing, counted = (columns.column(data, name) for name in (start, end, count))
    advice = "Give the time, or inf for the seeds that never germinated."
    columns.refuse(closing, closing.isna(), "", advice)
    starts, unit = elapsed(opening, data, clock)
    ends, unit = elapsed(closing, data, Clock(unit), open_ended=True)
    numbers = counts_with_gaps(counted)
    columns.refuse(closing, (ends <= starts) & (ends + starts > 0), f"is not after {start}", advice)
    never = np.isinf(ends)
    order = np.lexsort((ends, starts, dishes.of_row))
    _check_tiling(data, dishes, order[~never[order]], starts, ends)

    # A row that ends at inf has seeds that were last seen, ungerminated, at some inspection.
    inspected = pd.MultiIndex.from_arrays([dishes.of_row[~never], ends[~never].round(9)])
    last_seen = pd.MultiIndex.from_arrays([dishes.of_row, starts.round(9)])
    seen_at = np.where(never, inspected.get_indexer(last_seen), -1)
    advice = f"Give the time at which these seeds were last counted. {NAME_SEVERAL}"
    wrong = never & ((seen_at < 0) | pd.Series(seen_at).duplicated().to_numpy())
    columns.refuse(opening, wrong, "repeats, or ends no interval of this dish", advice)
    needed = never.copy()
    needed[np.flatnonzero(~never)[seen_at[never]]] = True
    columns.complete(counted[needed])
    is_removal = never & (starts.round(9) < _latest(ends.round(9), ~never, dishes))
    removed = np.bincount(seen_at[is_removal], numbers[is_removal], len(inspected)).astype(float)
    totals = np.bincount(dishes.of_row, np.nan_to_num(numbers)).astype(np.int64)
    closed = np.bincount(dishes.of_row, never) > 0
    is_complete = np.bincount(dishes.of_row, never & ~is_removal) > 0
    # With a removal and no last row of inf, the total is whole only if no later seed was seen.
    later = np.bincount(
        dishes.of_row, ~never & (numbers > 0) & (ends > _latest(starts, is_removal, dishes))
    )
    closed = is_complete | (closed & (later == 0))
    if trials is None and not closed.all():
        raise DishError(
            f"{dishes.labels[closed.argmin()]} has no row whose {end} is inf, so the number sown "
            "is unknown. Add that row with the seeds that never germinated, or give trials=.",
            closed.argmin(),
        )
    sown = totals if trials is None else seeds_sown(data, trials, dishes)
    miscounted = is_complete & (totals != sown)
    if miscounted.any():
        at = miscounted.argmax()
        raise DishError(
            f"{dishes.labels[at]}: the counts, with the seeds that never germinated, add up to "
            f"{totals[at]}, but {sown[at]} were sown. Check the counts.",
            at,
        )
    seen = Inspections(dishes.of_row[~never], ends[~never], numbers[~never], removed)
    return to_fields(dishes, seen, sown, unit, "intervals", has_early=False)


def _latest(times: Floats, where: Mask, dishes: Dishes) -> Floats:
    """For each row, the latest of its dish's `times` among the rows `where`, or else 0."""
    return pd.Series(np.where(where, times, 0)).groupby(dishes.of_row).transform("max").to_numpy()


def _check_tiling(
    data: pd.DataFrame, dishes: Dishes, order: Positions, starts: Floats, ends: Floats
) -> None:
    dish, start, end = dishes.of_row[order], starts[order], ends[order]
    before = np.where(np.diff(dish, prepend=-1) == 0, np.roll(end, 1), 0.0)
    broken = ~np.isclose(start, before, rtol=1e-9, atol=0)
    if not broken.any():
        return
    # An overlap is reported first, as it is what a reused dish name looks like.
    overlaps = broken & (start < before)
    at = overlaps.argmax() if overlaps.any() else broken.argmax()
    rows = columns.name_rows(data, np.arange(len(data)) == order[at])
    place = f"{rows}: {dishes.labels[dish[at]]}"
    if overlaps.any():
        raise InputError(
            f"{place} has overlapping intervals, {start[at - 1]:g} to {end[at - 1]:g} and "
            f"{start[at]:g} to {end[at]:g}. {NAME_SEVERAL}"
        )
    raise InputError(
        f"{place} has no interval from {before[at]:g} to {start[at]:g}. If it was inspected "
        f"at {start[at]:g}, add that row, even with a count of 0. If not, start this "
        f"interval at {before[at]:g}."
    )
