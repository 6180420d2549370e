"""Deciding whether a column holds numbers, dates or labels."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core import cells
from priorwise.core.arrays import Floats, Positions
from priorwise.core.errors import InputError
from priorwise.sheets import dates
from priorwise.sheets.cell_codes import CodedSheet


def decimal_mark(page: CodedSheet, separator: str | None) -> str | None:
    """The decimal mark that the sheet's columns of numbers show, or None if they leave it open.

    "" means that nothing shows it, but that the file is of a kind in which 1.234 has a point.
    """
    numeric = np.unique(page.codes[:, ~page.words.any(axis=0)])
    numeric = numeric[page.is_number[numeric] & page.typed[numeric]]
    points, commas = np.isnan(page.comma[numeric]).any(), np.isnan(page.point[numeric]).any()
    if points != commas:
        return "." if points else ","
    # Where commas separate cells, a quoted "1,234" still has two readings but 1.234 has one.
    return None if commas or separator == ";" else ""


def as_labels(page: CodedSheet, at: int) -> pd.Series:
    codes = page.codes[:, at]
    return pd.Series(np.where(page.is_blank[codes], np.nan, page.text[codes])).infer_objects()


def as_column(page: CodedSheet, at: int, name: str, mark: str | None) -> Any:
    """Numbers if every cell is a number or a gap, dates likewise, and otherwise labels."""
    codes = page.codes[:, at]
    used = np.unique(codes)
    given = used[~page.is_gap[used]]
    if not len(given):
        return as_labels(page, at)
    if page.is_number[given].all():
        values = _numbers(page, given, at, name, mark)
        if values is not None:
            whole = len(given) == len(used) and (np.abs(values[given]) < 2**53).all()
            whole = whole and (values[given] % 1 == 0).all()
            return values[codes].astype(np.int64 if whole else float)
    elif all(dates.looks_like_date(text, full_year=True) for text in page.text[given]):
        texts = page.text[used]
        day_first = dates.day_comes_first(texts)
        if day_first is None:
            day_first = dates.day_comes_first(page.text[page.typed & ~page.is_number])
        moments = pd.DatetimeIndex([dates.parse(text, day_first) for text in texts])
        alike = len({dates.needs_order(text) for text in page.text[given]}) == 1
        if alike and moments.notna().sum() == len(given):
            return moments[np.searchsorted(used, codes)]
    return as_labels(page, at)


def _numbers(
    page: CodedSheet, given: Positions, at: int, name: str, mark: str | None
) -> Floats | None:
    """The value of each code, or None if reading them as numbers would spoil labels."""
    texts = page.text[given[page.typed[given]]]
    if any(map(cells.is_code, texts)) or _numbered_twice(texts):
        return None
    point, comma = page.point[given], page.comma[given]
    if np.isnan(point).any():
        return None if np.isnan(comma).any() else page.comma
    if np.isnan(comma).any() or (point == comma).all():
        return page.point
    if mark == ",":
        return page.comma
    if mark == "." or (mark == "" and not any("," in text for text in texts)):
        return page.point
    row = np.isin(page.codes[:, at], given[point != comma]).argmax()
    code = page.codes[row, at]
    raise InputError(
        f"row {page.rows[row]} of {page.name}: {name} is {page.text[code]!r}, which could be "
        f"{page.point[code]:g} or {page.comma[code]:g}. Say decimal='.' or decimal=','."
    )


def _numbered_twice(texts: NDArray[np.object_]) -> bool:
    """Whether there are two labels like 1.1 and 1.10, which are one number."""
    known = set(texts)
    padded = (text for text in texts if text.endswith("0"))
    return any(
        re.fullmatch(r"\d+\.[1-9]\d*", text) and text.rstrip("0") in known for text in padded
    )
