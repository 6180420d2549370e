"""The cells of a CSV, TSV or Excel file, before anything is made of them."""

import csv
import io
import os
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import python_calamine as calamine

from priorwise.core.errors import InputError
from priorwise.sheets.text import MAX_BYTES, decode, read_bytes

Grid = list[list[Any]]

MAX_CELLS = 20_000_000
MAX_XML_BYTES = 5 * MAX_BYTES

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Sheet(NamedTuple):
    """Rows as the file has them, perhaps of unequal length. A workbook has no separator."""

    rows: Grid
    separator: str | None


def read_grids(path: str | os.PathLike[str]) -> dict[str, Grid]:
    """Each sheet that holds anything, as rows of equal length. `grid[0][0]` is the cell A1.

    An empty cell is "". A text file is one sheet of strings, named after the file. A workbook's
    cells may also be floats, ints, bools, dates and times; an error is its text, such as "#REF!".
    """
    return {name: padded(sheet.rows) for name, sheet in read_sheets(path).items()}


def padded(rows: Grid) -> Grid:
    width = max(map(len, rows))
    return [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]


def read_sheets(
    path: str | os.PathLike[str], *, separator: str | None = None, encoding: str | None = None
) -> dict[str, Sheet]:
    """Each sheet that holds anything."""
    content = read_bytes(path)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        sheets = _workbook(content, path)
    else:
        sheets = {Path(path).stem: _text(decode(content, path, encoding=encoding), separator, path)}
    filled = {
        name: sheet
        for name, sheet in sheets.items()
        if any(str(cell).strip() for row in sheet.rows for cell in row)
    }
    if not filled:
        raise InputError(f"{path} is empty.")
    return filled


def _text(text: str, separator: str | None, path: object) -> Sheet:
    # Excel takes a first line such as "sep=;" as an instruction, and does not show it as a row.
    if declared := re.match(r'"?sep=([^\w"\r\n ])"?[,;\t]*(\r\n?|\n)', text, re.IGNORECASE):
        text, separator = text[declared.end() :], separator or declared[1]
    separator = separator or _separator(text)
    # Being strict stops a quote that is never closed from swallowing the rows below it.
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: Grid = []
    width = 1
    try:
        for row in reader:
            rows.append(row)
            width = max(width, len(row))
            _check_size(len(rows) * width, path)
    except csv.Error as error:
        raise InputError(
            f'{path}, row {len(rows) + 1}: a quotation mark (") is not closed at the end of its '
            f"cell, or the cell is far too long ({error}). Mend or remove the mark."
        ) from None
    return Sheet(rows, separator)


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
                sheets[about.name] = Sheet(_cells(sheet, merges), None)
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
