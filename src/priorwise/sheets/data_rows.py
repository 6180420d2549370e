"""Which rows below the header are data.

A row is left out only where the sheet proves that it is not data. One that only looks odd is a
question for the user.
"""

import re

import numpy as np

from priorwise.core import cells
from priorwise.core.arrays import Mask
from priorwise.core.errors import InputError, listed, warn
from priorwise.sheets import dates
from priorwise.sheets.cell_codes import CodedSheet
from priorwise.sheets.header import MAX_ROWS_ABOVE, numeric_columns
from priorwise.sheets.summaries import find_summaries

_UNIT = (
    "[-\N{EN DASH}%#]?|"
    r"[(\[].*[)\]]|[°º] ?[CF]|n|no\.?|seeds|counts?|number|d|days?|h|hours?|"
    r"weeks?|months?|years?|ppm|bar|[kM]Pa|[mµμck]?(m|M|g|l|L|mol|S)(/\w+)?|dS/m"
)
# A footnote's mark, or a lead-in such as "Source:". A site may be called "#3".
_MARKED = re.compile(r"([*†‡`]|#\s*\D|//).+|\S+: .+")
_SENTENCE = 5


def data_rows(header: CodedSheet, body: CodedSheet, kept: list[int] | None) -> CodedSheet:
    """`body` without what is not data. The rows in `kept` are data, and with None all may be."""

    def unless_kept(found: Mask) -> Mask:
        return found & ~np.isin(body.rows, kept or [])

    repeats = unless_kept(_repeats_header(header, body))
    left_out: dict[int, str] = {}

    def without(found: Mask) -> CodedSheet:
        for at in np.flatnonzero(found):
            left_out[int(body.rows[at])] = next(filter(None, body.line(at)))[:30]
        return body.take(~found) if found.any() else body

    if repeats.any():
        is_title = np.roll(repeats, -1) & (body.filled.sum(axis=1) == 1) & ~body.numbers.any(axis=1)
        is_title = unless_kept(is_title & (header.filled.sum() > 2) & (kept is not None))[~repeats]
        body = body.take(~repeats)
        body = without(is_title)
    if len(body.rows) > 1:
        body = without(unless_kept(_units(body)))
    if kept is not None and len(body.rows) > 1:
        body = without(unless_kept(_remarks(body)))
        _ask(body, unless_kept(_like_a_header(header, body)), "looks like a second header", kept)
        proved, suspect = find_summaries(body, np.isin(body.rows, kept))
        _ask(body, suspect, "looks like a total or a mean, but its numbers do not prove it", kept)
        body = without(proved)
    if left_out:
        rows = sorted(left_out)
        warn(
            f"{body.name}: left out {listed(f'row {row} ({left_out[row]!r})' for row in rows)} as "
            f"totals, units or remarks. To confirm, say skip_rows=[{listed(rows, most=40)}]. "
            "List any that are data in keep_rows=."
        )
    return body


def _ask(body: CodedSheet, odd: Mask, problem: str, kept: list[int]) -> None:
    if odd.any():
        rows, at = body.rows[odd].tolist(), odd.argmax()
        raise InputError(
            f"{body.place(at)} ({listed(filter(None, body.line(at)), most=4)}) {problem}. To leave "
            f"it out, say skip_rows=[{listed(rows, most=40)}]. If it is data, say "
            f"keep_rows=[{listed(sorted(kept + rows), most=40)}]."
        )


def _same_as(header: CodedSheet, body: CodedSheet) -> Mask:
    """The cells that equal their column's name, in any letter case."""
    same = body.codes == header.codes
    for at in np.flatnonzero(same.sum(axis=1) * 3 >= same.shape[1])[:MAX_ROWS_ABOVE]:
        pairs = zip(body.line(at), header.line(0), strict=True)
        same[at] = [cells.folded(cell) == cells.folded(name) for cell, name in pairs]
    return same


def _repeats_header(header: CodedSheet, body: CodedSheet) -> Mask:
    """A copy of the header is one, unless it could be data: the node Rain may have a state Rain."""
    same = _same_as(header, body)
    copies = np.asarray(same.all(axis=1))
    if not copies.any() or copies.all():
        return np.zeros(len(copies), dtype=bool)
    is_label = same[~copies][:, header.words[0]].any()
    return copies & ~is_label & (body.filled[~copies].any(axis=0) & ~header.numbers[0]).any()


def _like_a_header(header: CodedSheet, body: CodedSheet) -> Mask:
    """A further block's header with other times, or a first row that continues the header."""
    names, found = header.words[0], np.zeros(len(body.rows), dtype=bool)
    numeric, same = numeric_columns(body.take(slice(MAX_ROWS_ABOVE))), _same_as(header, body)
    if same[:, names].any():
        is_apart = np.diff(body.rows, prepend=body.rows[0]) > 1
        is_named = same[:, names & ~numeric].all(axis=1) & same[:, names].any(axis=1)
        has_names = body.words[:, numeric].any(axis=1)
        found = is_named & (is_apart | has_names | bool(header.numbers.any()))
        found &= found.sum() * 2 < len(found)
    found[0] |= _has_words_for_numbers(body) or _counts_the_days(header, body)
    return found


def _has_words_for_numbers(body: CodedSheet) -> bool:
    """Whether the first row has no number, but words over numbers, and no label that recurs."""
    first, rest = body.take([0]), body.take(slice(1, MAX_ROWS_ABOVE))
    over_numbers = first.words[0] & rest.numbers.any(axis=0) & ~rest.words.any(axis=0)
    recurs = (rest.codes == first.codes)[:, first.words[0]].any()
    return bool(over_numbers.any() and not first.numbers.any() and not recurs)


def _counts_the_days(header: CodedSheet, body: CodedSheet) -> bool:
    """Whether the first row's numbers keep step with the dates in the header."""
    days = body.take([0]).values()[0]
    for day_first in (True, False):
        when = [dates.parse(name, day_first) for name in header.line(0)]
        lags = [date.toordinal() - day for date, day in zip(when, days, strict=True) if date]
        if len(lags) > 2 and np.ptp(lags) == 0:
            return True
    return False


def _units(body: CodedSheet) -> Mask:
    is_units = body.text.matching(_UNIT, body.codes[0]).all() and _has_words_for_numbers(body)
    return (np.arange(len(body.rows)) == 0) & is_units


def _remarks(body: CodedSheet) -> Mask:
    """The last rows, if they hold no number, leave cells empty, and are prose."""
    found = np.zeros(len(body.rows), dtype=bool)
    top = body.take(slice(MAX_ROWS_ABOVE))
    width = top.filled.sum(axis=1).max()
    for at in range(len(found) - 1, max(len(found) - MAX_ROWS_ABOVE, 0), -1):
        filled = body.filled[at]
        column = filled.argmax()
        is_sparse = filled.sum() == 1 < width or (top.numbers.any() and filled.sum() < width)
        recurs = (body.codes[:at, column] == body.codes[at, column]).any()
        if body.numbers[at].any() or not is_sparse or recurs:
            break
        text, labels = " ".join(filter(None, body.line(at))), top.text[top.codes[:at, column]]
        labels = labels[top.filled[:at].sum(axis=1) * 2 > width]
        length, longest = len(text.split()), max((len(each.split()) for each in labels), default=0)
        is_apart = body.rows[at] - body.rows[at - 1] > 1
        is_prose = length >= (3 if is_apart else _SENTENCE) and length >= longest + 2 - is_apart
        is_marked = _MARKED.fullmatch(text) and not any(map(_MARKED.fullmatch, labels))
        found[at:] |= is_prose or bool(is_marked)
    return found
