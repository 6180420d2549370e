"""Reading a table of cases, from Netica's case files among others."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, origin
from priorwise.core.errors import InputError, listed
from priorwise.core.options import check_options
from priorwise.sheets.read_data import read_data
from priorwise.sheets.text import C_COMMENT, read_text, without_comments

_GAPS = ("", "*", "?")
_MARKS = ",;\t"
# A quoted title, and a set or interval of states, may hold spaces and separators.
_GROUP = r'"[^"]*+"|\{[^{}]*+\}|\[[^\[\]]*+\]'
_GROUPED = re.compile(r'["{\[]')
_WORD = re.compile(rf"(?:{_GROUP}|\S)++")
_CELLS = {mark: re.compile(rf"((?:{_GROUP}|[^{mark}])*+){mark}") for mark in _MARKS}


def read_cases(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """The cases in a Netica .cas file, or in any file that `read_data` reads, one to a row.

    In a .cas file only `*`, `?` and an empty cell are gaps, so `None` and `NA` stay states. Other
    files take the `options` of `read_data`.
    """
    check_options(options, read_data, "read_cases")
    name = Path(path).name.lower() if isinstance(path, str | os.PathLike) else ""
    if not name.removesuffix(".gz").endswith(".cas"):
        return read_data(path, **options)
    if options:
        raise InputError(f"{listed(options)} is for spreadsheets and CSV, not for a .cas file.")
    text = read_text(path)
    try:
        lines = without_comments(text, C_COMMENT, kept=r'"[^"\n]*+"?').split("\n")
        table, numbers = _table(lines)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    origin.mark(table, numbers, file=Path(path).name)
    return table


def _table(lines: list[str]) -> tuple[pd.DataFrame, list[int]]:
    numbers = [number for number, line in enumerate(lines, start=1) if line.strip(" ,;\t\x1a")]
    if len(numbers) < 2:
        raise InputError("expected a line of node names, and a line for each case below it.")
    header = lines[numbers[0] - 1]
    mark = next((mark for mark in _MARKS if mark in header), "\t")
    names = _split(header, mark)
    if mark == "\t":
        # Netica divides at any spaces and tabs. Headings hold spaces only if that does not fit.
        words, first = _split(header, None), _split(lines[numbers[1] - 1], mark)
        fits = all(len(_split(lines[number - 1], None)) == len(words) for number in numbers)
        if fits or len(names) == 1 or not all(names) or len(first) != len(names):
            names = words
    names = [cells.tidy(name) for name in names]
    for name, count in Counter(names).items():
        if count > 1 or not name:
            raise InputError(f"line {numbers[0]}: the column {name!r} needs a name of its own.")
    rows = []
    for number in numbers[1:]:
        # Netica lines its columns up with any number of spaces and tabs; a spreadsheet uses one.
        row = _split(lines[number - 1], mark)
        if len(row) != len(names) and mark == "\t":
            row = _split(lines[number - 1], None)
        if len(row) != len(names):
            raise InputError(
                f"line {number} has {len(row)} values, and line {numbers[0]} names {len(names)} "
                "columns. Write * for a gap."
            )
        rows.append(row)
    columns = np.array(rows, dtype=object).T
    return pd.DataFrame(dict(zip(names, map(_column, columns), strict=True))), numbers[1:]


def _split(line: str, mark: str | None) -> list[str]:
    if not _GROUPED.search(line):
        return list(map(str.strip, line.split(mark)))
    found = _CELLS[mark].findall(line + mark) if mark else _WORD.findall(line)
    return [cell.strip().strip('"') for cell in found]


def _column(column: np.ndarray) -> pd.Series:
    codes, found = pd.factorize(column)
    labels = np.array([cells.tidy(label) for label in found], dtype=object)
    gaps = np.isin(labels, _GAPS)
    values = np.array([cells.number(label) for label in labels])
    if np.isnan(values[~gaps]).any() or any(cells.is_code(label) for label in labels):
        return pd.Series(np.where(gaps, np.nan, labels)[codes])
    whole = np.isfinite(values).all() and (np.abs(values) < 2**53).all() and not (values % 1).any()
    return pd.Series(values.astype(np.int64 if whole else float)[codes])
