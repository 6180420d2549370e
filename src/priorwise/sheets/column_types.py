"""Deciding whether a column holds numbers, dates or labels."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from priorwise.core import cells
from priorwise.core.arrays import Floats, Positions
from priorwise.core.errors import InputError
from priorwise.sheets import dates
from priorwise.sheets.cell_codes import CodedSheet, distinct_codes


def decimal_mark(page: CodedSheet, separator: str | None) -> str | None:
    """The decimal mark that the sheet's columns of numbers show, or None if they leave it open.

    "" means that nothing shows it, but that the file is of a kind in which 1.234 has a point.
    """
    numeric = distinct_codes(page.codes[:, ~page.words.any(axis=0)])
    numeric = numeric[page.is_number[numeric] & page.typed[numeric]]
    points, commas = np.isnan(page.comma[numeric]).any(), np.isnan(page.point[numeric]).any()
    if points != commas:
        return "." if points else ","
    # Where commas separate cells, a quoted "1,234" still has two readings but 1.234 has one.
    return None if commas or separator == ";" else ""


def as_labels(page: CodedSheet, at: int) -> pd.Series:
    codes = page.codes[:, at]
    labels = page.text.array.take(pa.array(codes, mask=page.is_blank[codes])).to_pandas()
    return labels if page.filled[:, at].any() else pd.Series(np.full(len(codes), np.nan))


def as_column(page: CodedSheet, at: int, name: str, mark: str | None) -> Any:
    """Numbers if every cell is a number or a gap, dates likewise, and otherwise labels."""
    codes = page.codes[:, at]
    used = distinct_codes(codes)
    given = used[~page.is_gap[used]]
    if not len(given):
        return as_labels(page, at)
    if page.is_number[given].all():
        values = _numbers(page, given, at, name, mark)
        if values is not None:
            whole = len(given) == len(used) and (np.abs(values[given]) < 2**53).all()
            whole = whole and (values[given] % 1 == 0).all()
            return values[codes].astype(np.int64 if whole else float)
    elif all(dates.looks_like_date(page.text[code], full_year=True) for code in given):
        texts = page.text[used]
        day_first = dates.day_comes_first(texts)
        if day_first is None:
            day_first = dates.day_comes_first(page.text[np.flatnonzero(~page.is_number)])
        moments = pd.DatetimeIndex([dates.parse(text, day_first) for text in texts])
        alike = len({dates.needs_order(text) for text in page.text[given]}) == 1
        if alike and moments.notna().sum() == len(given):
            return moments[np.searchsorted(used, codes)]
    else:
        _refuse_labels_made_dates(page, at, given, name)
    return as_labels(page, at)


def _numbers(
    page: CodedSheet, given: Positions, at: int, name: str, mark: str | None
) -> Floats | None:
    """The value of each code, or None if reading them as numbers would spoil labels."""
    typed = given[page.typed[given]]
    if page.text.matching(cells.CODE, typed).any() or _numbered_twice(page, typed):
        return None
    point, comma = page.point[given], page.comma[given]
    if np.isnan(point).any():
        return None if np.isnan(comma).any() else page.comma
    if np.isnan(comma).any() or (point == comma).all():
        return page.point
    if mark == ",":
        return page.comma
    if mark == "." or (mark == "" and not page.text.matching(".*,.*", typed).any()):
        return page.point
    row = np.isin(page.codes[:, at], given[point != comma]).argmax()
    code = page.codes[row, at]
    raise InputError(
        f"{page.place(row)}: {name} is {page.text[code]!r}, which could be "
        f"{page.point[code]:g} or {page.comma[code]:g}. Say decimal='.' or decimal=','."
    )


def _numbered_twice(page: CodedSheet, codes: Positions) -> bool:
    """Whether there are two labels like 1.1 and 1.10, which are one number."""
    padded = page.text[codes[page.text.matching(r"\d+\.[1-9]\d*0", codes)]]
    shortened = {text.rstrip("0") for text in padded}
    return bool(shortened) and not shortened.isdisjoint(page.text[codes])


def _refuse_labels_made_dates(page: CodedSheet, at: int, given: Positions, name: str) -> None:
    """A spreadsheet turns the label 15/5 into a date, and leaves 25/15 beside it as it was."""
    numerals = given[~page.text.is_word[given]]
    numerals = numerals[page.text.matching(r"\d+([-/.,]\d+)?", numerals)]
    if not len(numerals):
        return
    texts = page.text[given]
    is_date = page.text.matching(r"\d{4}-\d\d-\d\d|\d\d?[-.] ?\pL{3}|\pL{3}-\d\d", given)
    is_date[is_date] = [len(text) == 10 or dates.names_a_month(text) for text in texts[is_date]]
    if is_date.any():
        row = np.isin(page.codes[:, at], given[is_date]).argmax()
        raise InputError(
            f"{page.place(row)}: {name} is the date {page.line(row)[at]!r}, but other rows have "
            f"{page.text[numerals[0]]!r}. If a spreadsheet made it from a label such as 15/5, "
            f"format the column as text and type it again. To keep it, say labels=[{name!r}]."
        )
