"""A sheet's cells as codes for its distinct texts, so that each text is read once."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.sheets import cell_texts
from priorwise.sheets.cell_texts import BLANK, NUMBER, SERIAL, WORD, Kinds
from priorwise.sheets.grids import Sheet

# This many rows are enough to show what the columns are like.
SAMPLE = 200
# A column of this many cells is worth a thread of its own.
_LONG = 50_000


@dataclass(frozen=True)
class CodedSheet:
    """`codes[row, column]` is a position in `texts`, and in the three arrays that follow it.

    `point` and `comma` are each text as a number with that decimal mark, or NaN. `kinds` has the
    kind of each cell. `rows` are the sheet's own row numbers.
    """

    name: str
    rows: NDArray[Any]
    kinds: Kinds
    codes: Positions
    texts: Any
    text_kinds: Kinds
    point: Floats
    comma: Floats

    @classmethod
    def of(cls, sheet: Sheet, name: str) -> CodedSheet:
        """The rows of `sheet` that are not empty."""
        texts = sheet.cells if sheet.separator else [list(map(cell_texts.as_text, sheet.cells))]
        flat, height = pa.chunked_array(texts, pa.string()), sheet.height
        columns_each = math.ceil(_LONG / height)
        step = columns_each * height
        pieces = (flat.slice(start, step) for start in range(0, len(flat), step))
        coded = in_threads(partial(_coded, sheet=sheet), pieces, height)
        positions, distinct, *readings = zip(*coded, strict=True)
        codes = np.concatenate(positions, dtype=np.intp).reshape(-1, height).T
        codes += np.cumsum([0, *map(len, distinct)]).repeat(columns_each)[: codes.shape[1]]
        kind, point, comma = map(np.concatenate, readings)
        rows = np.arange(1, height + 1, dtype=np.int32)
        page = cls(name, rows, kind[codes], codes, pa.concat_arrays(distinct), kind, point, comma)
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
        return self.kinds >= NUMBER

    @cached_property
    def words(self) -> Mask:
        return (self.kinds == WORD) | (self.kinds == SERIAL)

    @cached_property
    def numeric(self) -> Mask:
        """The columns that hold more numbers than words."""
        return np.asarray(self.numbers[:SAMPLE].sum(axis=0) > self.words[:SAMPLE].sum(axis=0))

    @cached_property
    def is_apart(self) -> Mask:
        """The rows that have an empty one, or one that was left out, just above them."""
        return np.append(False, np.diff(self.rows) > 1)

    def text(self, codes: Positions) -> NDArray[Any]:
        return np.asarray(self.texts.take(codes.ravel()), dtype=object).reshape(codes.shape)

    def values(self, codes: Positions) -> Floats:
        """The finite numbers among these, with NaN for the rest."""
        values = self.point[codes]
        unread = np.isnan(values)
        values[unread] = self.comma[codes[unread]]
        values[np.isinf(values)] = np.nan
        return values

    def line(self, at: int | np.intp) -> list[str]:
        return self.text(self.codes[at]).tolist()

    def place(self, at: int | np.intp) -> str:
        return f"row {self.rows[at]} of {self.name}"


def in_threads[T, R](work: Callable[[T], R], parts: Iterable[T], height: int) -> list[R]:
    """Arrow and NumPy release the GIL, so the parts of a long sheet can share the cores."""
    if height < _LONG:
        return list(map(work, parts))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, parts))


def column_letters(position: int) -> str:
    """A for 0, Z for 25, AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)


def _coded(piece: Any, sheet: Sheet) -> tuple[Any, ...]:
    """Each cell's position among the distinct texts of some columns, and what those texts say."""
    # Looking for repeats in a long column of names would take longer than all the rest.
    if sheet.height > _LONG and len(piece[: 10 * SAMPLE].unique()) > 9 * SAMPLE:
        return np.arange(len(piece)), *cell_texts.read(piece.combine_chunks(), not sheet.separator)
    coded = piece.dictionary_encode().combine_chunks()
    texts, kind, point, comma = cell_texts.read(coded.dictionary, not sheet.separator)
    positions = np.asarray(coded.indices)
    if texts != coded.dictionary:  # A label with a stray space is the same label.
        first_alike = np.where(kind < NUMBER, pc.index_in(texts, texts), np.arange(len(texts)))
        positions = first_alike[positions]
    return positions, texts, kind, point, comma
