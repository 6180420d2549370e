"""Turning each layout of score sheet into the fields of a Scores."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, columns, options
from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.errors import InputError, warn
from priorwise.scores import times as score_times
from priorwise.scores.dishes import (
    NAME_SEVERAL,
    Dishes,
    find_dishes,
    refuse_reused_names,
    seeds_sown,
)
from priorwise.scores.times import Clock, elapsed
from priorwise.sheets import dates

Fields = dict[str, Any]

# It takes this many cells to show how a sheet was filled in.
_ENOUGH_CELLS = 10


def from_intervals(
    data: pd.DataFrame, start: str, end: str, count: str, dish: Any, trials: Any, clock: Clock
) -> Fields:
    dishes = find_dishes(
        data, dish, _named_columns(data, start, end, count, trials=trials), wide=False
    )
    opening, closing, counted = (columns.column(data, name) for name in (start, end, count))
    advice = "Give the time, or inf for the seeds that never germinated."
    columns.refuse(closing, closing.isna(), "", advice)
    starts, unit = elapsed(opening, data, clock)
    ends, unit = elapsed(closing, data, Clock(unit), open_ended=True)
    numbers = _counts_with_gaps(counted)
    columns.refuse(closing, (ends <= starts) & (ends + starts > 0), f"is not after {start}", advice)
    order = np.lexsort((ends, starts, dishes.of_row))
    _check_tiling(data, dishes, order, starts, ends)

    never = np.isinf(ends)
    # A dish's last inspection cannot be skipped, since the seeds that are left are counted from it.
    needed = never.copy()
    needed[order[:-1]] |= never[order[1:]] & (np.diff(dishes.of_row[order]) == 0)
    columns.complete(counted[needed])
    totals = np.bincount(dishes.of_row, np.nan_to_num(numbers)).astype(np.int64)
    closed = np.bincount(dishes.of_row, never) > 0
    if trials is None and not closed.all():
        raise InputError(
            f"{dishes.labels[closed.argmin()]} has no row whose {end} is inf, so the number sown "
            "is unknown. Add that row with the seeds that never germinated, or give trials=."
        )
    sown = totals if trials is None else seeds_sown(data, trials, dishes)
    miscounted = closed & (totals != sown)
    if miscounted.any():
        at = miscounted.argmax()
        raise InputError(
            f"{dishes.labels[at]}: the counts, with the seeds that never germinated, add up to "
            f"{totals[at]}, but {sown[at]} were sown. Check the counts."
        )
    inspections = dishes.of_row[~never], ends[~never], numbers[~never]
    return _from_inspections(dishes, *inspections, sown, unit, "intervals")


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


def from_long(
    data: pd.DataFrame, time: str, count: str, counts: str, trials: Any, dish: Any, clock: Clock
) -> Fields:
    dishes = find_dishes(data, dish, _named_columns(data, time, count, trials=trials), wide=False)
    times, unit = elapsed(columns.column(data, time), data, clock)
    inspections = pd.DataFrame({"dish": dishes.of_row, "time": times})
    repeated = inspections.duplicated()
    if repeated.any():
        at = repeated.argmax()
        same = (inspections == inspections.iloc[at]).all(axis=1).to_numpy()
        raise InputError(
            f"{columns.name_rows(data, same)}: {dishes.labels[dishes.of_row[at]]} is counted "
            f"more than once at time {times[at]:g}. {NAME_SEVERAL}"
        )
    refuse_reused_names(dishes, times)
    numbers = _counts_with_gaps(columns.column(data, count))
    sown = seeds_sown(data, trials, dishes)
    return _from_inspections(dishes, dishes.of_row, times, numbers, sown, unit, _kind(counts))


def from_wide(
    data: pd.DataFrame, counts: str, trials: Any, dish: Any, times: Any, clock: Clock
) -> Fields:
    used = _named_columns(data, *options.as_list(dish), trials=trials)
    asked = score_times.time_headers(data, used) if times is None else options.as_list(times)
    headers = _named_columns(data, *asked, *used)[: len(asked)]
    if not headers:
        raise InputError("times is empty. Name the columns of counts, or leave it out.")
    dishes = find_dishes(data, dish, [*used, *headers], wide=True)
    repeated = np.bincount(dishes.of_row) > 1
    if repeated.any():
        at = repeated.argmax()
        raise InputError(
            f"{columns.name_rows(data, dishes.of_row == at)}: {dishes.labels[at]} has more than "
            f"one row. {NAME_SEVERAL} Or leave dish= out, and each row is a dish."
        )
    labels = list(times.values()) if isinstance(times, Mapping) else headers
    when, unit = _header_times(data, headers, labels, clock)
    score_times.check_order(headers, when[0], chosen=times is not None)
    numbers = np.column_stack([_counts_with_gaps(columns.column(data, name)) for name in headers])
    sown = seeds_sown(data, trials, dishes)
    inspections = np.repeat(dishes.of_row, len(headers)), when.ravel(), numbers.ravel()
    fields = _from_inspections(dishes, *inspections, sown, unit, _kind(counts))
    germinated = fields["table"].groupby("dish")["count"].sum()
    if re.fullmatch(r"(total|sum)|.*germ.*", cells.folded(trials)) and (germinated == sown).all():
        raise InputError(
            f"{trials!r} equals the number that germinated in every dish, so it seems not to be "
            "the number sown. Give that as trials. If it is, rename the column 'sown'."
        )
    return fields


def _header_times(
    data: pd.DataFrame, headers: list[Hashable], labels: list[Any], clock: Clock
) -> tuple[Floats, str]:
    """A time for each cell: dishes may have been sown on different days."""
    index = pd.Index([str(header) for header in headers], name="column")
    values = pd.Series(labels, index, name="the header")
    if clock.sown_on is None or dates.looks_like_date(dates.as_text(clock.sown_on)):
        when, unit = elapsed(values, values.to_frame(), clock)
        return np.tile(when, (len(data), 1)), unit
    codes, days = pd.factorize(score_times.sowing_column(data, clock.sown_on))
    values = pd.concat([values] * len(days))
    sown = pd.DataFrame({clock.sown_on: days.repeat(len(headers))}, values.index)
    when, unit = elapsed(values, sown, clock, before_sowing=True)
    return when.reshape(len(days), -1)[codes], unit


def _named_columns(data: pd.DataFrame, *names: Hashable, trials: Any = None) -> list[Hashable]:
    columns.check_frame(data)
    if isinstance(trials, str):
        names = (*names, trials)
    used = [columns.find(data, name) for name in names]
    if len(set(used)) < len(used):
        name = max(used, key=used.count)
        raise InputError(f"The same column, {name!r}, is named twice. Give each its own.")
    return used


def _kind(counts: str) -> str:
    return options.one_of(counts, "kind of counts", ["new", "cumulative"])


def _counts_with_gaps(values: pd.Series) -> Floats:
    if not pd.api.types.is_numeric_dtype(values):
        gap = columns.tidied(values).fillna("").str.casefold().isin(cells.GAPS)
        values = values.astype(object).mask(gap.to_numpy())
    numbers = columns.counts(values.where(values.notna(), 0)).astype(float)
    numbers[values.isna().to_numpy()] = np.nan
    return numbers


def _from_inspections(
    dishes: Dishes,
    dish: Positions,
    time: Floats,
    count: Floats,
    sown: Counts,
    unit: str,
    kind: str,
) -> Fields:
    """The intervals between the inspections that were made. A count of NaN was skipped."""
    too_early = (time <= 0) & (count > 0)
    if too_early.any():
        at = too_early.argmax()
        raise InputError(
            f"{dishes.labels[dish[at]]} has a count of {count[at]:.0f} at time {time[at]:g}, but "
            "no seed can have germinated by sowing. Count time from when the seeds were wetted."
        )
    blanks, zeros = np.isnan(count[time > 0]).sum(), (count[time > 0] == 0).sum()
    order = np.lexsort((time, dish))
    order = order[(time[order] > 0) & ~np.isnan(count[order])]
    dish, time, count = dish[order], time[order], count[order].astype(np.int64)
    same_dish = np.diff(dish, prepend=-1) == 0
    start, before = (np.where(same_dish, np.roll(values, 1), 0) for values in (time, count))
    if kind == "cumulative":
        falls = count < before
        if falls.any():
            at = falls.argmax()
            raise InputError(
                f"{dishes.labels[dish[at]]}: the running total falls from {before[at]} at time "
                f"{start[at]:g} to {count[at]} at time {time[at]:g}. Check the counts, or say "
                "counts='new' if each is the number since the last inspection."
            )
        count = count - before
    elif kind == "new" and (np.bincount(dish, count, len(sown)) <= sown).all():
        _doubt_new_counts(count, before, blanks, zeros)
    return {
        "dishes": dishes.table,
        "dish_labels": dishes.labels,
        "trials": sown,
        "table": pd.DataFrame({"dish": dish, "start": start, "end": time, "count": count}),
        "unit": unit,
        "varying": [str(name) for name in dishes.varying.columns],
    }


def _doubt_new_counts(count: Floats, before: Floats, blanks: int, zeros: int) -> None:
    if (count >= before).all() and (before > 0).sum() >= _ENOUGH_CELLS:
        warn("No count ever falls, so these look like running totals. Say counts='cumulative'.")
    if blanks >= _ENOUGH_CELLS and not zeros:
        warn(
            f"The sheet has {blanks:,} blank counts and no zero. A blank is taken as a skipped "
            "inspection. If it means that no seed germinated, fill in 0."
        )
