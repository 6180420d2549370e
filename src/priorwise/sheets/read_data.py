"""Reading a table from a CSV, TSV or Excel file as people save them."""

import codecs
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, columns, options, origin
from priorwise.core.errors import InputError, listed, unknown, warn
from priorwise.sheets import column_types
from priorwise.sheets.cell_codes import CodedSheet, column_letters, in_threads
from priorwise.sheets.cell_texts import is_among
from priorwise.sheets.data_rows import data_rows
from priorwise.sheets.grids import Sheet, read_sheets
from priorwise.sheets.header import find_header, header_names


def read_data(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    skip_rows: int | Iterable[int] | None = None,
    keep_rows: int | Iterable[int] | None = None,
    labels: str | Sequence[str] | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """The table in a CSV, TSV or Excel file, with columns of numbers, dates or labels.

    Titles, empty rows and stray spaces are passed over. Totals and footnotes are left out with a
    warning. Whatever could be read in two ways is refused, and the options settle it:

    - `sheet`: the sheet's name, where a workbook holds several tables.
    - `header_row`: the row of column names, numbered as in the sheet.
    - `skip_rows`: the rows to leave out, numbered likewise; `[]` keeps even totals and notes.
    - `keep_rows`: rows that are data, however they look.
    - `labels`: columns to keep exactly as typed, as categories.
    - `decimal`: "." or ",", for numbers such as 1,234.
    - `separator`, `encoding`: those of a text file, such as " " and "cp1251".
    """
    _check_options(decimal, separator, encoding)
    place, source = _choose(read_sheets(path, separator=separator, encoding=encoding), sheet, path)
    page = CodedSheet.of(source, place)
    skipped, kept = _row_numbers(skip_rows, "skip_rows"), _row_numbers(keep_rows, "keep_rows")
    if both := sorted({*skipped} & {*kept}):
        raise InputError(f"Row {both[0]} is in both skip_rows and keep_rows.")
    page = page.without(np.isin(page.rows, skipped))
    if len(page.rows) < 2:
        raise InputError(f"{place} has no rows of data below a row of column names.")

    at = find_header(page) if header_row is None else _position(page, header_row)
    names, body = header_names(page, at), _without_dittos(page.take(slice(at + 1, None)))
    if len(body.rows):
        keeps_all = skip_rows is not None and not skipped
        body = data_rows(page.take([at]), body, None if keeps_all else kept)
    if not len(body.rows):
        raise InputError(f"{place} has no rows of data below its header, row {page.rows[at]}.")
    if page.rows[at] <= len(source.widths):
        _check_widths(body, source.widths[page.rows[at] - 1], source)

    table = _table(body, names, labels, decimal, source.separator)
    origin.mark(table, body.rows, file=place)
    return table


def _check_options(decimal: str | None, separator: str | None, encoding: str | None) -> None:
    if decimal is not None:
        options.one_of(decimal, "decimal mark", [".", ","])
    if separator is not None:
        options.one_of(separator, "separator", [",", ";", "\t", "|", " ", ":"])
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError, TypeError:
        raise InputError(f"encoding is {encoding!r}. Give a name such as 'cp1251'.") from None


def _choose(
    sheets: dict[str, Sheet], wanted: str | None, path: str | os.PathLike[str]
) -> tuple[str, Sheet]:
    """The sheet to read, and what messages should call it."""
    file = Path(path).name
    if wanted is not None:
        names = [name for name in sheets if name == wanted]
        names = names or [name for name in sheets if cells.folded(name) == cells.folded(wanted)]
        if not names:
            raise unknown("sheet", wanted, sheets, place=file)
    elif len(sheets) == 1:
        names = list(sheets)
    else:
        names = [name for name, sheet in sheets.items() if not _only_notes(sheet)]
        if len(names) != 1:
            raise InputError(
                f"{file} has several sheets: {listed(map(repr, sheets), most=12)}. Say which to "
                f"read, as in sheet={(names or list(sheets))[0]!r}. To use several, read each "
                "and join them with pandas.concat."
            )
        notes = listed(repr(name) for name in sheets if name != names[0])
        warn(f"{file}: left out {notes} as notes. Say sheet={names[0]!r} to confirm.")
    return file if len(sheets) == 1 else f"{file} ({names[0]})", sheets[names[0]]


def _only_notes(sheet: Sheet) -> bool:
    """Whether a sheet is lines of text, perhaps each with a heading, as in "Author | Smith"."""
    if sheet.height > 100:
        return False
    rows = [[cell for cell in row if cell != ""] for row in sheet.rows()]
    numbers = sum(isinstance(cell, float | int) for row in rows for cell in row)
    return max(map(len, rows)) <= 2 and numbers < 2


def _position(page: CodedSheet, header_row: int) -> int:
    found = np.flatnonzero(page.rows == options.whole(header_row, "header_row", least=1))
    if not len(found):
        raise InputError(f"header_row is {header_row}, but that row of {page.name} is empty.")
    return int(found[0])


def _row_numbers(given: int | Iterable[int] | None, option: str) -> list[int]:
    rows = given if isinstance(given, Iterable) else [] if given is None else [given]
    return [options.whole(row, option, least=1) for row in rows]


def _without_dittos(body: CodedSheet) -> CodedSheet:
    """A ditto mark stands for the cell above it."""
    is_ditto = is_among(body.texts, cells.DITTO_MARKS)
    if not is_ditto.any():
        return body
    rows = np.where(is_ditto[body.codes], 0, np.arange(len(body.rows))[:, None])
    above = np.maximum.accumulate(rows), np.arange(rows.shape[1])
    return replace(body, codes=body.codes[above], kinds=body.kinds[above])


def _check_widths(body: CodedSheet, header_width: int, source: Sheet) -> None:
    """A row longer than the header has had its cells pushed under the wrong names."""
    too_long = body.filled[:, header_width:].any(axis=1)
    if too_long.any():
        at = too_long.argmax()
        raise InputError(
            f"{body.place(at)} has more cells than the header's {header_width}, "
            f"when split at {source.separator!r}. Put quotation marks round any cell that holds "
            "that mark, and give every column a name; or say header_row= or separator=."
        )


def _table(
    body: CodedSheet, names: list[str], labels: Any, decimal: str | None, separator: str | None
) -> pd.DataFrame:
    filled = np.asarray(body.filled.any(axis=0))
    kept = {
        at: name or f"column {column_letters(at)}"
        for at, name in enumerate(names)
        if name or filled[at]
    }
    empty = pd.DataFrame(columns=list(kept.values()))
    as_typed = {columns.find(empty, name) for name in options.as_list(labels)}

    def column(at: int) -> Any:
        if kept[at] in as_typed:
            return column_types.as_labels(body, at).astype("category")
        return column_types.as_column(body, at, kept[at], decimal, separator)

    table = pd.DataFrame(dict(enumerate(in_threads(column, kept, len(body.rows)))), copy=False)
    return table.set_axis(empty.columns, axis=1)
