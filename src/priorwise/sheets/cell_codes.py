"""A sheet's cells, tidied and read as numbers, with each distinct text worked out once."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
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

# The kinds of cell. A gap is a missing value that was written out, such as NA.
BLANK, GAP, WORD, NUMBER = range(4)
# This many rows are enough to show what the columns are like.
SAMPLE = 200
# This goes before the text of a number that a workbook stores, which has only one reading.
_STORED = "\1"


@dataclass(frozen=True)
class CodedSheet:
    """`codes[row, column]` is a position in `texts`, and in the three arrays that follow it.

    `point` and `comma` are each text as a number with that decimal mark, or NaN. `typed` is false
    for what a workbook stores as a number. `rows` are the sheet's own row numbers.
    """

    name: str
    rows: Positions
    kinds: NDArray[np.int8]
    codes: Positions
    texts: Any
    point: Floats
    comma: Floats
    typed: Mask

    @classmethod
    def of(cls, sheet: Sheet, name: str) -> CodedSheet:
        """The rows of `sheet` that are not empty."""
        flat = sheet.cells if sheet.separator else pa.array(map(_as_text, sheet.cells), pa.string())
        flat, height = pa.chunked_array(flat), sheet.height
        columns = (flat.slice(start, height) for start in range(0, len(flat), height))
        # Arrow works without the GIL, so the columns can share the cores.
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            positions, distinct = zip(*pool.map(_coded, columns), strict=True)
        codes, texts = np.array(positions, dtype=np.intp).T, pa.concat_arrays(distinct)
        codes += np.cumsum([0, *map(len, distinct[:-1])])
        typed = ~np.asarray(pc.starts_with(texts, _STORED)) | bool(sheet.separator)
        texts = _tidied(texts)
        point, comma = _numbers(texts)
        comma[~typed] = point[~typed]
        kind = np.where(np.isnan(point) & np.isnan(comma), np.int8(WORD), np.int8(NUMBER))
        kind[is_among(texts, cells.GAPS)] = GAP
        kind[np.asarray(pc.equal(texts, ""))] = BLANK
        rows = np.arange(1, height + 1)
        page = cls(name, rows, kind[codes], codes, texts, point, comma, typed)
        return page.without(~np.asarray(page.filled.any(axis=1)))

    def take(self, which: Any) -> CodedSheet:
        # Each column stays in one piece of memory, which makes the work on it far quicker.
        kinds, codes = self.kinds.T[:, which].T, self.codes.T[:, which].T
        return replace(self, rows=self.rows[which], kinds=kinds, codes=codes)

    def without(self, rows: Mask) -> CodedSheet:
        return self.take(~rows) if rows.any() else self

    @cached_property
    def filled(self) -> Mask:
        return self.kinds != BLANK

    @cached_property
    def numbers(self) -> Mask:
        return self.kinds == NUMBER

    @cached_property
    def words(self) -> Mask:
        return self.kinds == WORD

    @cached_property
    def numeric(self) -> Mask:
        """The columns that hold more numbers than words."""
        return np.asarray(self.numbers[:SAMPLE].sum(axis=0) > self.words[:SAMPLE].sum(axis=0))

    def text(self, codes: Positions) -> NDArray[Any]:
        return np.asarray(self.texts.take(codes.ravel()), dtype=object).reshape(codes.shape)

    def values(self, codes: Positions) -> Floats:
        """The finite numbers among these, with NaN for the rest."""
        values = self.point[codes]
        unread = ~np.isfinite(values)
        values[unread] = np.nan_to_num(
            self.comma[codes[unread]], nan=np.nan, posinf=np.nan, neginf=np.nan
        )
        return values

    def line(self, at: int | np.intp) -> list[str]:
        return self.text(self.codes[at]).tolist()

    def place(self, at: int | np.intp) -> str:
        return f"row {self.rows[at]} of {self.name}"


def matching(texts: Any, pattern: str) -> Mask:
    """Which of Arrow's `texts` match the whole of an RE2 pattern."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def is_among(texts: Any, words: Collection[str]) -> Mask:
    """Which of Arrow's `texts` are among these words, in any letter case."""
    # Most texts differ from them even in length, which is quicker to compare.
    found = np.asarray(pc.binary_length(texts)) <= max(len(word.encode()) for word in words)
    found[found] = pc.is_in(pc.utf8_lower(texts.filter(found)), pa.array(words))
    return found


def column_letters(position: int) -> str:
    """A for 0, Z for 25, AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float | int):
        # A spreadsheet shows 15 digits, so 0.1 + 0.2 is the same dose as a typed 0.3.
        return _STORED + (str(int(cell)) if float(cell).is_integer() else f"{cell:.15g}")
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def _coded(column: Any) -> tuple[Positions, Any]:
    """Each cell's position among the column's distinct texts, and those texts."""
    # Looking for repeats in a long column of names would take longer than all the rest.
    if len(column[: 10 * SAMPLE].unique()) > 9 * SAMPLE:
        return np.arange(len(column)), column.combine_chunks()
    coded = column.dictionary_encode().combine_chunks()
    return np.asarray(coded.indices), coded.dictionary


def _tidied(texts: Any) -> Any:
    spaces = [pc.starts_with(texts, " "), pc.ends_with(texts, " "), pc.match_substring(texts, "  ")]
    untidy = np.any([pc.invert(pc.ascii_is_printable(texts)), *spaces], axis=0)
    tidied = pa.array(map(cells.tidy, texts.filter(untidy).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, pa.array(untidy), tidied) if untidy.any() else texts


def _numbers(texts: Any) -> tuple[Floats, Floats]:
    """Each text with a decimal point, and with a decimal comma. Plain ones are done in bulk."""
    point, comma = np.full((2, len(texts)), np.nan)
    first = pc.utf8_slice_codeunits(texts, 0, 1)
    # Only inf starts with a letter.
    at = np.flatnonzero(
        pc.or_(pc.invert(pc.utf8_is_alpha(first)), pc.equal(pc.ascii_lower(first), "i"))
    )
    is_plain = matching(texts.take(at), r"-?\d+([.,]\d+)?")
    plain = texts.take(at[is_plain])
    value = np.asarray(pc.replace_substring(plain, ",", ".").cast("f8"))
    # Before three digits, the mark may be one between thousands.
    grouped = np.where(matching(plain, r"-?[1-9]\d?\d?[.,]\d{3}"), np.rint(1000 * value), np.nan)
    for values, other_mark in ((point, ","), (comma, ".")):
        values[at[is_plain]] = np.where(pc.match_substring(plain, other_mark), grouped, value)
    at = at[~is_plain]
    others = texts.take(at).to_pylist()
    point[at], comma[at] = ([cells.number(each, mark) for each in others] for mark in ".,")
    return point, comma
