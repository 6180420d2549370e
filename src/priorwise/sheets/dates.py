"""Dates as people type them, never guessing between the day and the month."""

import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np
import pandas as pd
from dateutil import parser

from priorwise.core import cells

_CLOCK = r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?P<year>(19|20)?\d\d)"
_NUMERIC = re.compile(rf"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark){_YEAR}{_CLOCK}", re.I)
_FORMS = (
    re.compile(rf"(?P<year>(19|20)\d\d)[-/.]\d\d?[-/.]\d\d?{_CLOCK}", re.I),
    re.compile(rf"\d\d?[- ]?{_MONTH}[- ,]*{_YEAR}{_CLOCK}", re.I),
    re.compile(rf"{_MONTH} \d\d?,? {_YEAR}{_CLOCK}", re.I),
    _NUMERIC,
)


def as_text(value: object) -> str:
    """A cell or an option as text, with any moment on its own wall clock."""
    if isinstance(value, np.datetime64) or getattr(value, "tzinfo", None):
        value = pd.Timestamp(value).tz_localize(None)
    return cells.tidy(str(value))


def looks_like_date(text: str, *, full_year: bool = False) -> bool:
    """Whether `text` has a day, a month and a year. Without a full year it may be a plot code."""
    matches = (form.fullmatch(text) for form in _FORMS)
    return any(match and (len(match["year"]) == 4 or not full_year) for match in matches)


def names_a_month(text: str) -> bool:
    return re.search(_MONTH, text, re.IGNORECASE) is not None


def needs_order(text: str) -> bool:
    """Whether `text` is written like 01/02/2024, with nothing to mark the month."""
    return _NUMERIC.fullmatch(text) is not None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """The order that these dates prove, or None if they prove neither, or both."""
    matches = [match for match in map(_NUMERIC.fullmatch, texts) if match]
    # Nobody puts the month first between points.
    day_first = any(int(match["a"]) > 12 or match["mark"] == "." for match in matches)
    month_first = any(int(match["b"]) > 12 for match in matches)
    return None if day_first == month_first else day_first


def parse(text: str, day_first: bool | None) -> datetime | None:
    """`text` as a date, or None if it is not one or needs an order that is not given."""
    numeric = _NUMERIC.fullmatch(text)
    if not looks_like_date(text) or (numeric and day_first is None):
        return None
    try:
        # dateutil swaps the day and month of a date that is impossible in the order asked for.
        found = parser.parse(text, dayfirst=bool(numeric and day_first))
    except ValueError, OverflowError:
        return None
    return None if numeric and found.day != int(numeric["a" if day_first else "b"]) else found
