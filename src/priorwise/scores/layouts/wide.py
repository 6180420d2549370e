"""A row for each dish, and a column for each inspection."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from priorwise.core import cells, columns, options
from priorwise.core.errors import InputError
from priorwise.scores import times as score_times
from priorwise.scores.dishes import (
    NAME_SEVERAL,
    Dishes,
)
from priorwise.scores.inspections import Fields, Inspections
from priorwise.scores.layouts.sheet import (
    ScoreSheet,
    counts_with_gaps,
    header_times,
    named_columns,
    removals,
)


def count_columns(sheet: ScoreSheet, times: Any) -> list[Hashable]:
    """The columns of a wide sheet that hold germinated seeds."""
    others = [*options.as_list(sheet.dish), *options.as_list(sheet.removed)]
    others += [sheet.before_start] if isinstance(sheet.before_start, str) else []
    used = named_columns(sheet.data, *others, trials=sheet.trials)
    asked = score_times.time_headers(sheet.data, used) if times is None else options.as_list(times)
    if not asked:
        raise InputError("times is empty. Name the columns of counts, or leave it out.")
    return named_columns(sheet.data, *asked, *used)[: len(asked)]


def from_wide(sheet: ScoreSheet, dishes: Dishes, headers: list[Hashable], times: Any) -> Fields:
    data, trials, clock = sheet.data, sheet.trials, sheet.clock
    repeated = np.bincount(dishes.of_row) > 1
    if repeated.any():
        at = repeated.argmax()
        raise InputError(
            f"{columns.name_rows(data, dishes.of_row == at)}: {dishes.labels[at]} has more than "
            f"one row. {NAME_SEVERAL} Or leave dish= out, and each row is a dish."
        )
    labels = list(times.values()) if isinstance(times, Mapping) else headers
    when, unit = header_times(data, headers, labels, clock)
    score_times.check_order(headers, when[0], chosen=times is not None)
    numbers = np.column_stack([counts_with_gaps(columns.column(data, name)) for name in headers])
    removed = np.zeros(numbers.shape)
    for name in options.as_list(sheet.removed):
        label = sheet.removed[name] if isinstance(sheet.removed, Mapping) else name
        then = when[0] == header_times(data, [name], [label], clock)[0][0, 0]
        if not then.any():
            raise InputError(
                f"{name!r} is at a time with no count. Say removed={{{name!r}: time}}."
            )
        removed[:, then] += removals(data, [name])[:, None]
    of_cell = np.repeat(dishes.of_row, len(headers))
    fields = sheet.fields(
        dishes, Inspections(of_cell, when.ravel(), numbers.ravel(), removed.ravel()), unit
    )
    sown = fields["trials"]
    germinated = np.bincount(fields["table"]["dish"], fields["table"]["count"], len(sown))
    if re.fullmatch(r"(total|sum)|.*germ.*", cells.folded(trials)) and (germinated == sown).all():
        raise InputError(
            f"{trials!r} equals the number that germinated in every dish, so it seems not to be "
            "the number sown. Give that as trials. If it is, rename the column 'sown'."
        )
    return fields
