"""One node's table in a sheet: its parents' columns, then a column for each state."""

import datetime
import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorwise.core import cells
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import Axes, Draft, ordered_rows
from priorwise.networks.nodes.rows import State, normalised
from priorwise.sheets.cell_codes import column_letters
from priorwise.sheets.grids import Grid

_DITTO = ("", "ditto", *cells.DITTO_MARKS)


@dataclass(frozen=True)
class Line:
    """A row of a sheet that holds something. `filled` lists the columns that do."""

    sheet: str
    row: int
    values: list[Any]
    filled: list[int]

    def place(self, column: int | None = None) -> str:
        letters = column_letters(self.filled[0] if column is None else column)
        return f"{self.sheet}cell {letters}{self.row}"

    def label(self, column: int) -> State:
        """A cell as a name: text as it is, or a number or boolean."""
        value = self.values[column]
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
            raise InputError(
                f"{self.place(column)} holds a date, {value}, as a spreadsheet makes of a name "
                "such as 1-5. Format the cell as text, and type the name again."
            )
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def text(self, column: int) -> str:
        return cells.tidy(str(self.label(column)))

    def number(self, column: int, *, proportion: bool = False) -> float:
        """A cell as a number, or NaN if it is empty."""
        value = self.values[column]
        found = readings(value)
        if len(found) == 1 or (found and proportion):
            # No probability is written with a mark between thousands.
            return min(found)
        if found:
            raise InputError(
                f"{self.place(column)}: {value!r} could be {found[0]:g} or {found[1]:g}. "
                "Write it with no mark between thousands, or with another number of decimals."
            )
        if column in self.filled:
            raise InputError(f"{self.place(column)}: {value!r} is not a number.")
        return math.nan

    @functools.cached_property
    def has_numbers(self) -> bool:
        return any(readings(self.values[column]) for column in reversed(self.filled))


def lines_of(grid: Grid, sheet: str) -> list[Line]:
    found = []
    for row, values in enumerate(grid, start=1):
        filled = [
            column
            for column, value in enumerate(values)
            if not isinstance(value, str) or (value and cells.tidy(value))
        ]
        if filled:
            found.append(Line(sheet, row, values, filled))
    return found


def readings(value: Any) -> list[float]:
    """The numbers that a cell could mean: one, none, or two for the likes of 1,234."""
    if not isinstance(value, str):
        return [float(value)] if type(value) in (int, float) else []
    text = cells.tidy(value)
    if ratio := re.fullmatch(r"([0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})", text):
        return [int(ratio[1]) / int(ratio[2])]
    scale = 100 if text.endswith(("%", "\N{FULLWIDTH PERCENT SIGN}")) else 1
    text = text[:-1].strip() if scale == 100 else text
    found = {cells.number(text, mark) / scale for mark in ".,"}
    return sorted(number for number in found if not math.isnan(number))


@dataclass(frozen=True)
class TableRows:
    """The lines below a header, and what their columns hold."""

    lines: Sequence[Line]
    parents: Sequence[int]
    entries: Sequence[int]

    def read(self, draft: Draft, axes: Axes) -> Floats | None:
        """The entries in the order of the parents' states, or None if all are empty."""
        proportion = draft.kind != "utility"
        entries = np.array(
            [
                [line.number(column, proportion=proportion) for column in self.entries]
                for line in self.lines
            ]
        )
        if np.isnan(entries).all():
            return None
        if np.isnan(entries).any():
            row, column = np.argwhere(np.isnan(entries))[0]
            raise InputError(
                f"{self.lines[row].place(self.entries[column])} is empty. "
                f"Give every entry of {draft.name}, with 0 where it is zero."
            )
        if proportion:
            entries = self._proportions(entries, draft)
        return self.ordered(draft, axes, entries)

    def _proportions(self, entries: Floats, draft: Draft) -> Floats:
        with np.errstate(all="ignore"):
            percentages = abs(entries.sum(axis=1, keepdims=True) - 100) <= 2
        entries = entries / np.where(percentages, 100, 1)

        def place(row: tuple[int, ...]) -> str:
            return f"{self.lines[row[0]].place(self.entries[0])}, for {draft.name}"

        return normalised(entries, place)

    def ordered(self, draft: Draft, axes: Axes, entries: Floats) -> Floats:
        """`entries`, which has a row for each line, in the order of the parents' states."""
        columns = [
            self._states(column, parent, axis)
            for column, parent, axis in zip(self.parents, draft.parents, axes, strict=True)
        ]
        return ordered_rows(draft, axes, columns, entries, lambda row: self.lines[row].place())

    def _states(self, column: int, parent: str, states: Sequence[State]) -> list[int]:
        """The state in each line. A cell left empty repeats the one above it."""
        exact = {str(state): index for index, state in enumerate(states)}
        names = cells.Names(states)
        found: list[int] = []
        for line in self.lines:
            label = str(line.label(column))
            if label in exact:
                found.append(exact[label])
            elif str(line.values[column]) in exact:
                found.append(exact[str(line.values[column])])
            elif len(names.find(label)) == 1:
                found += names.find(label)
            elif cells.folded(label) in _DITTO and found:
                found.append(found[-1])
            else:
                raise unknown(f"state of {parent}", label, states, place=line.place(column))
        return found
