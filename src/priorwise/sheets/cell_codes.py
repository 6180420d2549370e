"""A sheet's cells, tidied and read as numbers, with each distinct value worked out once."""

from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from priorwise.core import cells
from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.sheets.grids import Sheet

# This goes before the text of a number that a workbook stores, which has only one reading.
_STORED = "\1"


class Texts:
    """The distinct texts of a sheet. They stay in Arrow, since most are never looked at singly."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self._matches: dict[str, Mask] = {}

    def __getitem__(self, codes: Any) -> Any:
        if np.ndim(codes) == 0:
            return self.array[int(codes)].as_py()
        return self.array.take(codes).to_numpy(zero_copy_only=False)

    @cached_property
    def is_word(self) -> Mask:
        """Which texts start with a letter, and are not a way to write infinity."""
        start = pc.utf8_slice_codeunits(self.array, 0, 1)
        is_infinity = pc.starts_with(pc.ascii_lower(self.array), "inf")
        return np.asarray(pc.and_not(pc.utf8_is_alpha(start), is_infinity))

    def matching(self, pattern: str, codes: Positions | None = None) -> Mask:
        """Which of the texts, or of those with these `codes`, match the whole of an RE2 pattern."""
        if codes is not None:
            return Texts(self.array.take(codes)).matching(pattern)
        if pattern not in self._matches:
            found = pc.match_substring_regex(self.array, f"^(?:{pattern})$")
            self._matches[pattern] = np.asarray(found)
        return self._matches[pattern]


@dataclass(frozen=True)
class CodedSheet:
    """`codes[row, column]` is a position in the arrays of each column's distinct values.

    `point` and `comma` are each value as a number with that decimal mark, or NaN. `value` is the
    first of them that is finite. `typed` is false for what a workbook stores as a number. `rows`
    are the sheet's own row numbers.
    """

    name: str
    rows: Positions
    codes: Positions
    text: Texts
    point: Floats
    comma: Floats
    value: Floats
    typed: Mask
    is_blank: Mask
    is_gap: Mask
    is_number: Mask

    @classmethod
    def of(cls, sheet: Sheet, name: str) -> "CodedSheet":
        """The rows of `sheet` that are not empty."""
        flat = sheet.cells if sheet.separator else pa.array(map(_as_text, sheet.cells), pa.string())
        codes, text = _coded(pa.chunked_array(flat), sheet.height)
        typed = ~np.asarray(pc.starts_with(text, _STORED)) | bool(sheet.separator)
        is_plain = np.asarray(pc.ascii_is_printable(text)) & ~np.asarray(pc.ends_with(text, " "))
        untidy = ~is_plain | np.asarray(pc.starts_with(text, " "))
        untidy |= np.asarray(pc.match_substring(text, "  "))
        if np.any(untidy):
            tidied = [cells.tidy(each) for each in text.filter(untidy).to_pylist()]
            text = pc.replace_with_mask(text, pa.array(untidy), pa.array(tidied, pa.string()))
            # Cells that differ only by stray spaces get one code.
            same = np.asarray(text.dictionary_encode().indices)
            _, first, merged = np.unique(2 * same + typed, return_index=True, return_inverse=True)
            codes, text, typed = merged[codes], text.take(first), typed[first]
        texts = Texts(text)
        point, comma = _numbers(texts)
        comma[~typed] = point[~typed]
        page = cls(
            name,
            np.arange(1, sheet.height + 1),
            codes.T,
            texts,
            point,
            comma,
            np.where(np.isfinite(point), point, np.where(np.isfinite(comma), comma, np.nan)),
            typed,
            is_blank=np.asarray(pc.equal(text, "")),
            is_gap=np.asarray(pc.is_in(pc.ascii_lower(text), pa.array(cells.GAPS))),
            is_number=~(np.isnan(point) & np.isnan(comma)),
        )
        is_filled = page.filled.any(axis=1)
        return page if is_filled.all() else page.take(is_filled)

    def take(self, which: Any) -> "CodedSheet":
        """Some of the rows, with any masks that have been worked out already."""
        some = replace(self, rows=self.rows[which], codes=_rows(self.codes, which))
        masks = vars(self).keys() & {"filled", "numbers", "words"}
        vars(some).update({name: _rows(vars(self)[name], which) for name in masks})
        return some

    @cached_property
    def filled(self) -> Mask:
        return ~self.is_blank[self.codes]

    @cached_property
    def numbers(self) -> Mask:
        return self.is_number[self.codes]

    @cached_property
    def words(self) -> Mask:
        return self.filled & ~self.numbers & ~self.is_gap[self.codes]

    def values(self, columns: Any = slice(None)) -> Floats:
        """The numbers in these columns, with NaN for other cells."""
        return self.value[self.codes.T[columns]].T

    def line(self, at: int | np.intp) -> list[str]:
        return self.text[self.codes[at]].tolist()

    def place(self, at: int | np.intp) -> str:
        return f"row {self.rows[at]} of {self.name}"


def distinct_codes(codes: Positions) -> Positions:
    """As `np.unique`, without sorting."""
    is_used = np.zeros(codes.max(initial=0) + 1, dtype=bool)
    is_used[codes.ravel(order="K")] = True
    return np.flatnonzero(is_used)


def _coded(flat: Any, height: int) -> tuple[Positions, Any]:
    """Each column is coded on its own, so that a column of names does not slow the others."""
    codes = np.empty((len(flat) // height, height), dtype=np.intp)
    texts, used = [], 0
    for at, column in enumerate(codes):
        coded = flat.slice(at * height, height).dictionary_encode().combine_chunks()
        np.add(np.asarray(coded.indices), used, out=column)
        texts.append(coded.dictionary)
        used += len(coded.dictionary)
    return codes, pa.concat_arrays(texts)


def _rows(array: NDArray[Any], which: Any) -> NDArray[Any]:
    """Each column stays in one piece of memory, which makes the work on it far quicker."""
    return array[which] if isinstance(which, slice) else np.asfortranarray(array[which])


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float | int):
        # A spreadsheet shows 15 digits, so 0.1 + 0.2 is the same dose as a typed 0.3.
        return _STORED + (str(int(cell)) if float(cell).is_integer() else f"{cell:.15g}")
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def _numbers(texts: Texts) -> tuple[Floats, Floats]:
    """Each text with a decimal point, and with a decimal comma. Plain ones are done in bulk."""
    text = texts.array
    point, comma = np.full((2, len(text)), np.nan)
    at = np.flatnonzero(~texts.is_word)
    for pattern, readings in (
        (r"-?\d+", [point, comma]),
        # With three decimals, the mark may be one between thousands.
        (r"-?\d+\.(\d\d?|\d{4,})", [point]),
        (r"-?\d+,(\d\d?|\d{4,})", [comma]),
    ):
        plain = texts.matching(pattern, at)
        for values in readings:
            values[at[plain]] = pc.replace_substring(text.take(at[plain]), ",", ".").cast("f8")
        at = at[~plain]
    point[at], comma[at] = ([cells.number(each, mark) for each in texts[at]] for mark in ".,")
    return point, comma


def column_letters(position: int) -> str:
    """A for 0, Z for 25, AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)
