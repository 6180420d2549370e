"""The cells of a CSV, TSV or Excel file, before anything is made of them."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import python_calamine as calamine
from pyarrow import csv as arrow_csv

from priorwise.core.errors import InputError
from priorwise.sheets.text import MAX_BYTES, decode, read_bytes

Grid = list[list[Any]]

MAX_CELLS = 20_000_000
MAX_XML_BYTES = 5 * MAX_BYTES
_FIRST_ROWS = 1000

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Sheet(NamedTuple):
    """`cells` has one column after another, each of `height` cells, from A1.

    They are an array of objects from a workbook, and Arrow's strings from a text file. That also
    has a `separator`, and `widths`: how many cells each of its first rows has.
    """

    cells: Any
    height: int
    separator: str | None = None
    widths: tuple[int, ...] = ()

    def rows(self) -> Grid:
        return np.asarray(self.cells, dtype=object).reshape(-1, self.height).T.tolist()


def read_grids(path: str | os.PathLike[str]) -> dict[str, Grid]:
    """Each sheet that holds anything, as rows of equal length. `grid[0][0]` is the cell A1.

    An empty cell is "". A text file is one sheet of strings, named after the file. A workbook's
    cells may also be floats, ints, bools, dates and times; an error is its text, such as "#REF!".
    """
    return {name: sheet.rows() for name, sheet in read_sheets(path).items()}


def read_sheets(
    path: str | os.PathLike[str], *, separator: str | None = None, encoding: str | None = None
) -> dict[str, Sheet]:
    """Each sheet that holds anything."""
    content = read_bytes(path)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        sheets = _workbook(content, path)
    else:
        sheets = {Path(path).stem: _text(content, separator, encoding, path)}
    filled = {
        name: sheet
        for name, sheet in sheets.items()
        if any(str(cell).strip() for cell in sheet.cells)
    }
    if not filled:
        raise InputError(f"{path} is empty.")
    return filled


def _text(content: bytes, separator: str | None, encoding: str | None, path: Any) -> Sheet:
    text = decode(content, path, encoding=encoding)
    # Excel takes a first line such as "sep=;" as an instruction, and does not show it as a row.
    if declared := re.match(r'"?sep=([^\w"\r\n ])"?[,;\t]*(\r\n?|\n)', text, re.IGNORECASE):
        text, separator = text[declared.end() :], separator or declared[1]
    separator = separator or _separator(text)
    # Both readers below take UTF-8, which plain ASCII is already.
    content = content if len(content) == len(text) and content.isascii() else text.encode()
    reader = _rows(content, separator, path)
    rows = list(islice(reader, _FIRST_ROWS))
    lines, width = 1 + text.count("\n", 0, -1), max(map(len, rows), default=0)
    columns = []
    # Arrow is far quicker, but takes a quotation mark after a space for text.
    has_spaces = separator == " " or ('"' in text and ' "' in text)
    if lines > _FIRST_ROWS and not has_spaces and 0 < lines * width <= MAX_CELLS:
        columns = _split_by_arrow(content, separator, lines, width)
    if not columns:
        rows += reader
        columns = [pa.chunked_array([column]) for column in zip_longest(*rows, fillvalue="")]
    cells = pa.chunked_array([part for column in columns for part in column.chunks], pa.string())
    return Sheet(cells, len(cells) // max(len(columns), 1), separator, tuple(map(len, rows)))


def _split_by_arrow(content: bytes, separator: str, lines: int, width: int) -> list[Any]:
    """The columns, or none if a row is too wide or a quotation mark may have joined cells."""
    has_quotes = b'"' in content
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(column_names=list(map(str, range(width)))),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                pad_short_rows=True,
            ),
            arrow_csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    if len(table) != lines or (has_quotes and table.columns[-1][_FIRST_ROWS:].null_count):
        return []
    return [column.fill_null("") for column in table.columns]


def _rows(content: bytes, separator: str, path: object) -> Iterator[list[str]]:
    """The rows one by one, with a check that no stray quotation mark swallows any."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number, width, ends = 1, 1, (separator, "\n")
    has_quotes = b'"' in content
    try:
        for row in reader:
            if has_quotes and any(cell.startswith(ends) and cell.endswith(ends) for cell in row):
                raise csv.Error("it stands alone")
            width = max(width, len(row))
            _check_size(number * width, path)
            yield row
            number += 1
    except csv.Error as error:
        raise InputError(
            f'{path}, row {number}: a quotation mark (") is not closed at the end of its cell '
            f"({error}). Mend or remove it. If it is a ditto mark, write the label out."
        ) from None


def _separator(text: str) -> str:
    sample = "\n".join(line for line in text[:20_000].splitlines()[:60] if line.strip())
    present = [mark for mark in ",;\t|" if mark in sample]
    if len(present) < 2:
        return "".join(present) or ","
    import clevercsv  # Importing it takes longer than reading an ordinary file.

    dialect = clevercsv.Detector().detect(sample, delimiters=present, method="consistency")
    return (dialect and dialect.delimiter) or present[0]


def _workbook(content: bytes, path: object) -> dict[str, Sheet]:
    try:
        if content.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_XML_BYTES:
                    raise InputError(
                        f"{path} expands to more than the limit of {MAX_XML_BYTES // 10**6:,} MB."
                    )
        sheets, cells = {}, 0
        merges = not str(path).lower().endswith(".ods")  # calamine cannot see them there.
        with calamine.load_workbook(io.BytesIO(content)) as book:
            for about in book.sheets_metadata:
                if about.typ != calamine.SheetTypeEnum.WorkSheet:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                cells += (sheet.end[0] + 1) * (sheet.end[1] + 1) if sheet.end else 0
                _check_size(cells, path)
                grid = np.array(_cells(sheet, merges), dtype=object)
                sheets[about.name] = Sheet(grid.ravel(order="F"), len(grid))
        return sheets
    except (calamine.CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(
            f"Cannot read {path} as a workbook ({error}). Open it and save the data again as "
            "xlsx or CSV, with no password."
        ) from None


def _cells(sheet: calamine.CalamineSheet, merges: bool) -> Grid:
    # Errors are kept because a #REF! that became a blank would pass for a skipped inspection.
    grid: Grid = [
        [cell.value if type(cell) is calamine.CellError else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    if not merges:
        return grid
    # A label merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _check_size(cells: int, path: object) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{path} spans more than the limit of {MAX_CELLS:,} cells. "
            "Look for a stray entry far below or to the right of the data."
        )
