"""A row for each inspection of a dish, or for each seed."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import columns, options
from priorwise.core.errors import InputError
from priorwise.scores.dishes import (
    NAME_SEVERAL,
    Dishes,
    refuse_reused_names,
    seeds_sown,
)
from priorwise.scores.inspections import ENOUGH_CELLS, Fields, Inspections, to_fields
from priorwise.scores.layouts.sheet import (
    ScoreSheet,
    counts_with_gaps,
    header_times,
    removals,
    without_gap_words,
)
from priorwise.scores.times import elapsed


def from_long(sheet: ScoreSheet, dishes: Dishes, time: str, count: str, planned: Any) -> Fields:
    data, clock = sheet.data, sheet.clock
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
    numbers = counts_with_gaps(columns.column(data, count))
    seen = Inspections(
        dishes.of_row, times, numbers, removals(data, options.as_list(sheet.removed))
    )
    if planned is None:
        _refuse_a_log(seen, sheet.counts)
    elif not (isinstance(planned, str) and planned == "listed"):
        seen = _with_zeros(sheet, dishes, seen, columns.column(data, time), planned)
    return sheet.fields(dishes, seen, unit)


def from_seeds(sheet: ScoreSheet, dishes: Dishes, time: str, planned: Any) -> Fields:
    values = columns.column(sheet.data, time)
    came = without_gap_words(values).notna().to_numpy()
    if sheet.trials is None and came.all():
        raise InputError(
            f"Every row has a {time}, so the seeds that never came may be missing. Add a row with "
            "a blank for each, or give the number sown as trials=."
        )
    times, unit = np.zeros(0), sheet.clock.unit or ""
    if came.any():
        times, unit = elapsed(values[came], sheet.data[came], sheet.clock)
    seeds = Inspections(dishes.of_row[came], times, np.ones(len(times)), np.zeros(len(times)))
    seen = _with_zeros(sheet, dishes, seeds, values[came], planned)
    counts = pd.DataFrame(seen._asdict()).groupby(["dish", "time"], as_index=False).sum()
    seen = Inspections(*(counts[name].to_numpy() for name in Inspections._fields))
    rows = np.bincount(dishes.of_row)
    sown = rows if sheet.trials is None else seeds_sown(sheet.data, sheet.trials, dishes)
    return to_fields(
        dishes, seen, sown, unit, "seeds", options.flag(sheet.before_start, "before_start")
    )


def _refuse_a_log(seen: Inspections, counts: str) -> None:
    """A dish whose last row is its last germination would seem to have been stopped there."""
    table = pd.DataFrame(seen._asdict()).query("time > 0").sort_values("time")
    # A dish in which nothing came needs a row of 0 even in a log.
    table = table[table.groupby("dish")["count"].transform("sum") > 0]
    by_dish = table.groupby("dish")
    new = (
        by_dish["count"].diff().fillna(table["count"]) if counts == "cumulative" else table["count"]
    )
    is_ragged = by_dish["time"].max().nunique() > 1 and by_dish.ngroups < len(table)
    if len(table) >= ENOUGH_CELLS and is_ragged and (new + table["removed"] > 0).all():
        raise InputError(
            "Seeds came in every row, and dishes end at different times. If rows were kept only "
            "when seeds came, list the times of counting, as in inspections=range(2, 31, 2). If "
            "each dish was counted only at its own rows, say inspections='listed'."
        )


def _with_zeros(
    sheet: ScoreSheet, dishes: Dishes, seen: Inspections, column: pd.Series, planned: Any
) -> Inspections:
    """`seen`, with no new seed at each `planned` inspection that has no row."""
    labels = options.as_list(planned)
    if not labels:
        raise InputError("inspections is empty. List the times of counting.")
    first_rows = sheet.data.iloc[np.unique(dishes.of_row, return_index=True)[1]]
    when = header_times(first_rows, labels, labels, sheet.clock, "inspections")[0]
    every = pd.MultiIndex.from_arrays([np.indices(when.shape)[0].ravel(), when.ravel()]).unique()
    listed = pd.MultiIndex.from_arrays([seen.dish, seen.time])
    advice = "Correct it, or add it to inspections=."
    columns.refuse(column, ~listed.isin(every) & (seen.time > 0), "is no inspection", advice)
    dish, time = every[~every.isin(listed)].to_frame().to_numpy().T
    full = seen.with_more(dish.astype(np.intp), time, 0.0)
    if sheet.counts == "cumulative":
        order = np.lexsort((full.time, full.dish))
        so_far = pd.Series(np.nan_to_num(full.count[order])).groupby(full.dish[order]).cummax()
        is_added = order >= len(seen.dish)
        full.count[order[is_added]] = so_far[is_added]
    return full
