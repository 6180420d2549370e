"""A sheet's cells, tidied and read as numbers, with each distinct value worked out once."""

import math
import re
from dataclasses import dataclass, replace
from datetime import datetime, time
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.core import cells
from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.sheets.grids import Grid, padded


@dataclass(frozen=True)
class CodedSheet:
    """`codes[row, column]` is a position in the arrays of distinct values.

    `point` and `comma` are each value as a number with that decimal mark, or NaN. `typed` is
    false for what a workbook stores as a number. `rows` are the sheet's own row numbers.
    """

    name: str
    rows: Positions
    codes: Positions
    text: NDArray[np.object_]
    point: Floats
    comma: Floats
    typed: Mask
    is_blank: Mask
    is_gap: Mask
    is_number: Mask

    @classmethod
    def of(cls, grid: Grid, name: str) -> "CodedSheet":
        """The rows of `grid` that are not empty."""
        # Booleans become text, since a dict would take True for the same key as 1.0.
        flat = [
            str(cell).upper() if type(cell) is bool else cell
            for cell in chain.from_iterable(padded(grid))
        ]
        distinct = {cell: code for code, cell in enumerate(dict.fromkeys(flat))}
        codes = np.fromiter(map(distinct.__getitem__, flat), np.intp).reshape(len(grid), -1)
        text, point, comma, typed = zip(*map(_read, distinct), strict=True)
        page = cls(
            name,
            np.arange(1, len(grid) + 1),
            codes,
            np.array(text, dtype=object),
            np.array(point),
            np.array(comma),
            np.array(typed),
            np.array([not each for each in text]),
            np.array([each.casefold() in cells.GAPS for each in text]),
            ~(np.isnan(point) & np.isnan(comma)),
        )
        return page.take(page.filled.any(axis=1))

    def take(self, which: Any) -> "CodedSheet":
        return replace(self, rows=self.rows[which], codes=self.codes[which])

    @property
    def filled(self) -> Mask:
        return ~self.is_blank[self.codes]

    @property
    def numbers(self) -> Mask:
        return self.is_number[self.codes]

    @property
    def words(self) -> Mask:
        return ~(self.is_number | self.is_gap)[self.codes]

    def matching(self, pattern: re.Pattern[str]) -> Mask:
        """The cells, other than numbers, that match `pattern` whole."""
        found = np.zeros(len(self.text), dtype=bool)
        found[self.codes] = True
        found &= ~self.is_number
        found[found] = [pattern.fullmatch(text) is not None for text in self.text[found]]
        return found[self.codes]

    def line(self, at: int | np.intp) -> list[str]:
        return self.text[self.codes[at]].tolist()


def _read(cell: Any) -> tuple[str, float, float, bool]:
    if isinstance(cell, float | int):
        # A spreadsheet shows 15 digits, so 0.1 + 0.2 is the same dose as a typed 0.3.
        shown = str(int(cell)) if float(cell).is_integer() else f"{cell:.15g}"
        return shown, float(shown), float(shown), False
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    text = cells.tidy(str(cell))
    if text.isascii() and text.isdigit():
        return text, float(text), float(text), True
    if text[:1].isalpha() and text[0] not in "iI":
        return text, math.nan, math.nan, True
    return text, cells.number(text, "."), cells.number(text, ","), True


def column_letters(position: int) -> str:
    """A for 0, Z for 25, AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)
