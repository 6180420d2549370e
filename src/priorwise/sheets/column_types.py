"""Deciding whether a column holds numbers, dates or labels."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from priorwise.core import cells
from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.core.errors import InputError
from priorwise.sheets import dates
from priorwise.sheets.cell_codes import CodedSheet
from priorwise.sheets.cell_texts import NUMBER, matching


def as_labels(page: CodedSheet, at: int) -> pd.Series:
    filled = page.filled[:, at]
    codes = pa.array(page.codes[:, at], mask=None if filled.all() else ~filled)
    labels = page.texts.take(codes).to_pandas()
    return labels if filled.any() else pd.Series(np.full(len(filled), np.nan))


def as_column(
    page: CodedSheet, at: int, name: str, decimal: str | None, separator: str | None
) -> Any:
    """Numbers if every cell is a number or a gap, dates likewise, and otherwise labels."""
    codes, words, numbers = page.codes[:, at], page.words[:, at], page.numbers[:, at]
    if words.any():
        given = _distinct(codes, words | numbers)
        texts = page.texts.take(given)
        if all(dates.looks_like_date(text.as_py(), full_year=True) for text in texts):
            return _dates(page, at, given)
        _refuse_labels_made_dates(page, at, given, texts, name)
    elif numbers.any():
        given = _distinct(codes, numbers)
        if (values := _numbers(page, given, at, name, decimal, separator)) is not None:
            found = values[given]
            is_whole = numbers.all() and (found.clip(1 - 2**53, 2**53 - 1).round() == found).all()
            return values[codes].astype(np.int64 if is_whole else float, copy=False)
    return as_labels(page, at)


def _distinct(codes: Positions, where: Mask) -> Positions:
    """As `np.unique(codes[where])`, without sorting."""
    is_used = np.zeros(codes.max(initial=0) + 1, dtype=bool)
    is_used[codes if where.all() and codes.ndim == 1 else codes[where]] = True
    return np.flatnonzero(is_used)


def _dates(page: CodedSheet, at: int, given: Positions) -> Any:
    """Dates, if all are written alike and the sheet shows whether the day is first, else labels."""
    texts = page.text(given)
    day_first = dates.day_comes_first(texts)
    needs_order = {dates.needs_order(text) for text in texts}
    if day_first is None and any(needs_order):
        day_first = dates.day_comes_first(page.texts.to_pylist())
    moments = pd.DatetimeIndex([dates.parse(text, day_first) for text in texts])
    if len(needs_order) > 1 or moments.hasnans:
        return as_labels(page, at)
    return moments.take(pd.Index(given).get_indexer(page.codes[:, at]), fill_value=pd.NaT)


def _numbers(
    page: CodedSheet, given: Positions, at: int, name: str, mark: str | None, separator: str | None
) -> Floats | None:
    """The value of each code, or None if reading them as numbers would spoil labels."""
    uncertain = page.texts.take(given[page.text_kinds[given] == NUMBER])
    if not len(uncertain):
        return page.point
    # The labels 1.1 and 1.10 would become one number.
    padded = uncertain.filter(pc.ends_with(uncertain, "0"))
    shortened = pc.ascii_rtrim(padded.filter(matching(padded, r"\d+\.[1-9]\d*0")), "0")
    has_codes = matching(uncertain.filter(pc.ascii_is_alnum(uncertain)), cells.CODE).any()
    if has_codes or np.any(pc.is_in(uncertain, shortened)):
        return None
    point, comma = page.point[given], page.comma[given]
    if np.isnan(point).any():
        return None if np.isnan(comma).any() else page.comma
    if np.isnan(comma).any() or (point == comma).all():
        return page.point
    # Where commas separate cells, a quoted "1,234" still has two readings but 1.234 has one.
    usual = None if separator == ";" or matching(uncertain, ".*,.*").any() else "."
    if mark := mark or _decimal_mark(page, usual):
        return page.point if mark == "." else page.comma
    row = np.isin(page.codes[:, at], given[point != comma]).argmax()
    code = page.codes[row, at]
    raise InputError(
        f"{page.place(row)}: {name} is {page.line(row)[at]!r}, which could be "
        f"{page.point[code]:g} or {page.comma[code]:g}. Say decimal='.' or decimal=','."
    )


def _decimal_mark(page: CodedSheet, usual: str | None) -> str | None:
    """The one that the columns of numbers show, None if they show both, and else the `usual`."""
    codes = _distinct(page.codes, page.numbers & ~page.words.any(axis=0))
    codes = codes[page.text_kinds[codes] == NUMBER]
    points, commas = np.isnan(page.comma[codes]).any(), np.isnan(page.point[codes]).any()
    return None if points and commas else "." if points else "," if commas else usual


def _refuse_labels_made_dates(
    page: CodedSheet, at: int, given: Positions, texts: Any, name: str
) -> None:
    """A spreadsheet turns the label 15/5 into a date, and leaves 25/15 beside it as it was."""
    numerals = texts.filter(pc.less(texts, ":"))  # Digits sort before the colon.
    numerals = numerals.filter(matching(numerals, r"\d+([-/.,]\d+)?"))
    if not len(numerals):
        return
    for code in given[matching(texts, r"\d{4}-\d\d-\d\d|\d\d?[-.] ?\pL{3}|\pL{3}-\d\d")]:
        text = page.texts[code].as_py()
        if len(text) == 10 or dates.names_a_month(text):
            raise InputError(
                f"{page.place((page.codes[:, at] == code).argmax())}: {name} is the date {text!r}, "
                f"but other rows have {numerals[0].as_py()!r}. If a spreadsheet made it from a "
                "label such as 15/5, format the column as text and type it again. To keep it, say "
                f"labels=[{name!r}]."
            )
