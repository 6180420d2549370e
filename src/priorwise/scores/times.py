"""The times of inspections, from numbers, from labels such as Day03, or from dates."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core import cells, columns, options
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.sheets import dates

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_SPELLINGS = {
    "": "t time x",  # R puts an X before a header that starts with a digit.
    "seconds": "sec second",
    "minutes": "min minute",
    "hours": "h hr hour",
    "days": "d day das dai dap dia día j jour tag dag giorno",
    "weeks": "w wk week",
    "months": "month",
    "years": "yr year",
}
_UNITS = {"": ""} | {
    word + plural: unit
    for unit, words in _SPELLINGS.items()
    for word in words.split()
    for plural in (["", "s"] if len(word) > 1 else [""])
}
_NUMBER = r"\d+(?:[.,]\d+)?"
_LABEL = re.compile(rf"([^\W\d_]*)(?:[ _.]*|(?<=\w)-)({_NUMBER})[ _]*([^\W\d_]*)")
# A spreadsheet stores a date as days since 1900. These numbers are the years 1982 to 2064.
_SERIALS = (30_000, 60_000)

_NAME_THEM = (
    "Mend the header, or name the columns of counts yourself, as in times=['D1', 'D2'] or "
    "times={'first count': 3, 'final count': 10}."
)


class Clock(NamedTuple):
    """How the user said that times are to be read."""

    unit: str | None
    sown_on: Any = None
    day_first: bool | None = None


def labelled_time(label: object) -> tuple[float, str] | None:
    """The time and unit in a label such as 3, D3, Day 03, 36 h or Day3Germ."""
    text = cells.folded(label)
    plain = cells.number(text)
    if 0 <= plain < np.inf and "," not in text:
        return plain, ""
    match = _LABEL.fullmatch(text)
    if match is not None and match[1] in _UNITS and match[3] in _UNITS:
        return float(match[2].replace(",", ".")), _UNITS[match[3]] or _UNITS[match[1]]
    # Among other words, a time is the only number, and has its unit beside it.
    parts = ["", *re.findall(rf"{_NUMBER}|[^\W\d_]+", text), ""]
    numbers = [at for at, part in enumerate(parts) if part[:1].isdecimal()]
    if len(numbers) != 1:
        return None
    before, number, after = parts[numbers[0] - 1 : numbers[0] + 2]
    unit = _UNITS.get(before) or _UNITS.get(after)
    return (float(number.replace(",", ".")), unit) if unit else None


def elapsed(
    values: pd.Series,
    data: pd.DataFrame,
    clock: Clock,
    *,
    open_ended: bool = False,
    before_sowing: bool = False,
) -> tuple[Floats, str]:
    """Each value as a time since sowing, and the unit. `values` has the index of `data`."""
    if pd.api.types.is_timedelta64_dtype(columns.complete(values)):
        times, unit = _in_unit(values, clock)
    elif not pd.api.types.is_numeric_dtype(values) and _holds_dates(values):
        times, unit = _in_unit(_since_sowing(values, data, clock), clock)
    else:
        times, unit = _numbers(values, clock, open_ended)
    early = (times < 0) & (not before_sowing)
    columns.refuse(values, early, "is before sowing", "Count time from sowing.")
    return times, unit


def _numbers(values: pd.Series, clock: Clock, open_ended: bool) -> tuple[Floats, str]:
    words = re.findall(r"[^\W\d_]+", cells.folded(values.name))
    units = {_UNITS.get(word, "") for word in words}
    found = []
    if not pd.api.types.is_numeric_dtype(values):
        codes, labels = pd.factorize(values)
        found = [labelled_time(label) for label in labels]
    if found and all(found):
        times = np.array([time[0] for time in found if time])[codes]
        units |= {time[1] for time in found if time}
    else:
        advice = "Give a time, such as 3 or D3. For headers, say times={'first count': 3, ...}."
        times = columns.numbers(values, infinite=open_ended, advice=advice)
    units = (units | {clock.unit or ""}) - {""}
    if len(units) > 1:
        raise InputError(
            f"{values.name} mixes units: {listed(sorted(units))}. Give every time in one unit. "
            "unit= names the unit of the numbers and does not convert them."
        )
    dated = not units or clock.sown_on is not None
    if dated and _SERIALS[0] < times.min() <= times.max() < _SERIALS[1]:
        raise InputError(
            f"{values.name} holds {times.min():.0f}, which looks like a date that has lost its "
            "format. Format the cells as dates. If these really are times, say unit=."
        )
    if clock.sown_on is not None:
        raise InputError(f"sown_on is given, but {values.name} holds no dates. Leave it out.")
    return times, "".join(units)


def _holds_dates(values: pd.Series) -> bool:
    return any(dates.looks_like_date(dates.as_text(label)) for label in values.unique()[:100])


def sowing_column(data: pd.DataFrame, sown_on: Any) -> pd.Series:
    """The column that `sown_on` names, given that it is not a date."""
    try:
        values = columns.column(data, sown_on)
    except InputError as error:
        raise InputError(
            f"sown_on must be a date, as in '2024-02-01', or a column: {error}"
        ) from None
    return columns.complete(values)


def _since_sowing(values: pd.Series, data: pd.DataFrame, clock: Clock) -> pd.Series:
    if clock.sown_on is None:
        raise InputError(
            f"{values.name} holds dates. Say when the seeds were sown, as in "
            "sown_on='2024-02-01', or name the column that says so."
        )
    if dates.looks_like_date(dates.as_text(clock.sown_on)):
        sown = pd.Series(dates.as_text(clock.sown_on), data.index, name="sown_on")
    else:
        sown = sowing_column(data, clock.sown_on)
    sides = [(side, *pd.factorize(side)) for side in (values, sown)]
    texts = [[dates.as_text(label) for label in labels] for _, _, labels in sides]
    day_first = clock.day_first
    if options.one_of(day_first, "day_first", [True, False, None]) is None:
        day_first = dates.day_comes_first(texts[0] + texts[1])
    moments = []
    for (side, codes, _), text in zip(sides, texts, strict=True):
        unordered = np.array([dates.needs_order(each) for each in text])[codes]
        # A spreadsheet set to another country converts the dates it can, swapping day and month.
        advice = "Check that no day and month were swapped, and write all the dates alike."
        columns.refuse(side, unordered & ~unordered.all(), "is written unlike the rest", advice)
        advice = "Say day_first=True or day_first=False, or write dates as 2024-02-01."
        problem = "could have the day or the month first"
        columns.refuse(side, unordered & (day_first is None), problem, advice)
        parsed = pd.DatetimeIndex([dates.parse(each, day_first) for each in text])[codes]
        columns.refuse(side, parsed.isna(), "is not a date", "Write it as 2024-02-01.")
        moments.append(parsed)
    return pd.Series(moments[0] - moments[1])


def _in_unit(spans: pd.Series, clock: Clock) -> tuple[Floats, str]:
    unit = clock.unit or "days"
    if unit not in _SECONDS:
        raise InputError(f"unit is {unit!r}. With dates, choose from: {listed(_SECONDS)}.")
    return spans.dt.total_seconds().to_numpy(dtype=float) / _SECONDS[unit], unit


def plural_unit(unit: object) -> str | None:
    """The user's `unit=`, with "h" and "day" spelt out."""
    if unit is not None and not isinstance(unit, str):
        raise InputError(f"unit is {unit!r}. Give a word, such as 'days' or 'hours'.")
    return None if unit is None else _UNITS.get(cells.folded(unit)) or unit


def time_headers(data: pd.DataFrame, others: Sequence[Hashable]) -> list[Hashable]:
    """The columns of a wide sheet that hold counts, leaving aside the `others`."""
    names = [name for name in data.columns if name not in others]
    chosen = [at for at, name in enumerate(names) if _is_time(name)]
    if not chosen:
        raise InputError(
            f"No column is headed by a time such as 3, D3, Day03, 36 h or 2024-02-01. "
            f"The columns are: {listed(data.columns, most=12)}. {_NAME_THEM}"
        )
    headers = [names[at] for at in chosen]
    words = Counter(_letters(name) for name in headers if labelled_time(name))
    usual = words.most_common(1)[0][0] if words else ""
    # A column called T1 or 2023 beside D1 and D2 may be a covariate, so the user must say.
    for name in headers:
        # pandas calls a second D2 "D2.1".
        if str(name).endswith(".1") and str(name)[:-2] in set(map(str, headers)) - {"0"}:
            raise InputError(f"Two columns seem to be headed {str(name)[:-2]!r}. {_NAME_THEM}")
        is_date = labelled_time(name) is None
        if words and (
            is_date or _UNITS.get(_letters(name), _letters(name)) != _UNITS.get(usual, usual)
        ):
            raise InputError(
                f"The header {name!r} reads as a time, but unlike the others. List the columns of "
                f"germinated seeds: if it is one, times=[{listed(map(repr, headers), most=40)}]. "
                "Columns of seeds that were taken out go in removed=."
            )
    for at, name in enumerate(names):
        beside = at in (chosen[0] - 1, chosen[-1] + 1)
        beside = beside and (_resembles(name, usual) or _is_a_further_count(data, name, headers))
        if (beside or chosen[0] < at < chosen[-1]) and not _is_time(name):
            cell = pd.to_numeric(data.loc[:, data.columns == name].iloc[:, 0], errors="coerce")
            if cell.notna().any():
                raise InputError(
                    f"The column {name!r} lies among the counts, but its header is not a time, "
                    f"so its numbers would be lost. {_NAME_THEM}"
                )
    return headers


def _is_a_further_count(data: pd.DataFrame, name: Hashable, headers: list[Hashable]) -> bool:
    """Whether a column such as "Final count" is more than the total of the dated counts."""
    if not re.fullmatch(r"(first|last|final) count", cells.words(name)):
        return False
    counts = data[headers].apply(pd.to_numeric, errors="coerce")
    own = pd.to_numeric(columns.column(data, name), errors="coerce")
    return not (own.eq(counts.sum(axis=1)).all() or own.eq(counts.max(axis=1)).all())


def _is_time(name: Hashable) -> bool:
    return labelled_time(name) is not None or dates.looks_like_date(dates.as_text(name))


def _letters(name: Hashable) -> str:
    text = cells.folded(name)
    return "" if np.isfinite(cells.number(text)) else "".join(filter(str.isalpha, text))


def _resembles(name: Hashable, usual: str) -> bool:
    """Whether `name` may be a slip for a time whose letters are `usual`: Dya14, D1O, 14*, Dl."""
    text, letters = cells.folded(name), _letters(name)
    if text in cells.GAPS or re.fullmatch(r"column [a-z]+|inf(inity)?|#.+[!?]|\w+\W+\d+", text):
        return True
    if not any(map(str.isdigit, text)):
        return re.fullmatch(rf"{usual}\W*[lio]+", text) is not None
    ours, theirs = Counter(letters), Counter(usual)
    one_slip = max((ours - theirs).total(), (theirs - ours).total()) <= 1
    return one_slip or re.match(rf"{usual}[\W_]*\d", text) is not None


def check_order(headers: Sequence[Hashable], times: Floats, *, chosen: bool) -> None:
    """Refuse a repeated time and, unless the user has `chosen` them, a run like D1, D22, D3."""
    repeated = pd.Index(times).duplicated()
    if repeated.any():
        at = repeated.argmax()
        first = headers[int(np.argmax(times == times[at]))]
        raise InputError(f"{first!r} and {headers[at]!r} are the same time. {_NAME_THEM}")
    steps = np.sign(np.diff(times))
    wrong = np.flatnonzero(steps != (1 if steps.sum() >= 0 else -1))
    if len(wrong) and not chosen:
        first, second = headers[wrong[0]], headers[wrong[0] + 1]
        raise InputError(f"The times {first!r} and {second!r} are out of order. {_NAME_THEM}")
