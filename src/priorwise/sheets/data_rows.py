"""Which rows below the header are data.

A row is left out only where the sheet proves that it is not data. One that only looks odd is a
question for the user.
"""

import re

import numpy as np
import pyarrow.compute as pc

from priorwise.core.arrays import Mask
from priorwise.core.errors import InputError, listed, warn
from priorwise.sheets import dates
from priorwise.sheets.cell_codes import SAMPLE, CodedSheet
from priorwise.sheets.cell_texts import matching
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
    is_kept, echoes = np.isin(body.rows, kept or []), _echoes(header, body)
    repeats = _repeats_header(header, body, echoes) & ~is_kept
    notes = _units(body) if kept is None else _units(body) | _titles(body, repeats) | _remarks(body)
    left_out = notes & ~is_kept & ~repeats
    if kept is not None and (left := ~repeats & ~left_out).sum() > 1:
        rest = body.without(~left)
        odd = _like_a_header(header, rest, echoes if left.all() else echoes[left])
        _ask(rest, odd & ~is_kept[left], "looks like a second header", kept)
        left_out[left], odd = find_summaries(rest, is_kept[left])
        _ask(rest, odd, "looks like a total or a mean, but its numbers do not prove it", kept)
    if left_out.any():
        gone = body.take(left_out)
        labels = gone.text(gone.codes[np.arange(len(gone.rows)), gone.filled.argmax(axis=1)])
        rows = (f"row {row} ({label[:30]!r})" for row, label in zip(gone.rows, labels, strict=True))
        warn(
            f"{body.name}: left out {listed(rows)} as totals, units or remarks. To confirm, say "
            f"skip_rows=[{listed(gone.rows, most=40)}]. List any that are data in keep_rows=."
        )
    return body.without(repeats | left_out)


def _ask(body: CodedSheet, odd: Mask, problem: str, kept: list[int]) -> None:
    if odd.any():
        rows, at = body.rows[odd].tolist(), odd.argmax()
        raise InputError(
            f"{body.place(at)} ({listed(filter(None, body.line(at)), most=4)}) {problem}. To leave "
            f"it out, say skip_rows=[{listed(rows, most=40)}]. If it is data, say "
            f"keep_rows=[{listed(sorted(kept + rows), most=40)}]."
        )


def _echoes(header: CodedSheet, body: CodedSheet) -> Mask:
    """The cells that equal their column's name, in any letter case."""
    alike = np.flatnonzero(np.isin(body.text_kinds, header.kinds))
    lower, names = (pc.utf8_lower(body.texts.take(at)) for at in (alike, header.codes[0]))
    name = np.full(len(body.text_kinds), -1, np.min_scalar_type(-len(names)))
    name[alike] = pc.index_in(lower, names).fill_null(-1)
    columns = zip(body.codes.T, header.codes[0], strict=True)
    return np.array([name[codes] == name[heading] for codes, heading in columns]).T


def _repeats_header(header: CodedSheet, body: CodedSheet, echoes: Mask) -> Mask:
    """A copy of the header is one, unless it could be data: the node Rain may have a state Rain."""
    copies = np.asarray(echoes.all(axis=1))
    if not copies.any():
        return copies
    is_label = echoes[~copies][:, header.words[0]].any()
    return copies & ~is_label & (body.filled[~copies].any(axis=0) & ~header.numbers[0]).any()


def _titles(body: CodedSheet, repeats: Mask) -> Mask:
    """A lone cell above a copy of the header is the title of the next block."""
    found = np.append(repeats[1:], False) & (body.filled[repeats].sum() > 2 * repeats.sum())
    found[found] = (body.filled[found].sum(axis=1) == 1) & ~body.numbers[found].any(axis=1)
    return found


def _like_a_header(header: CodedSheet, body: CodedSheet, echoes: Mask) -> Mask:
    """A further block's header with other names or times, or a row that continues the header."""
    names = header.words[0]
    found = np.zeros(len(body.rows), dtype=bool)
    if echoes.any():
        is_named = echoes[:, names & ~body.numeric].all(axis=1) & echoes[:, names].any(axis=1)
        has_names = body.words[:, body.numeric].any(axis=1) | header.numbers.any()
        has_times = echoes[:, header.numbers[0]].all(axis=1) & (header.numbers.sum() > 2)
        found = (is_named & has_names) | (body.is_apart & (is_named | has_times))
        found &= found.sum() * 2 < len(found)
    found[0] |= _has_words_for_numbers(body) or _counts_the_days(header, body)
    return found


def _has_words_for_numbers(body: CodedSheet) -> bool:
    """Whether the first row has no number, but words over numbers, and no label that recurs."""
    first, rest = body.take([0]), body.take(slice(1, SAMPLE))
    over_numbers = first.words[0] & rest.numbers.any(axis=0) & ~rest.words.any(axis=0)
    recurs = (rest.codes == first.codes)[:, first.words[0]].any()
    return bool(over_numbers.any() and not first.numbers.any() and not recurs)


def _counts_the_days(header: CodedSheet, body: CodedSheet) -> bool:
    """Whether the first row's numbers keep step with the dates in the header."""
    days = body.values(body.codes[0])
    for day_first in (True, False):
        when = [dates.parse(name, day_first) for name in header.line(0)]
        lags = [date.toordinal() - day for date, day in zip(when, days, strict=True) if date]
        if len(lags) > 2 and np.ptp(lags) == 0:
            return True
    return False


def _units(body: CodedSheet) -> Mask:
    is_units = matching(body.texts.take(body.codes[0]), _UNIT).all()
    return (body.rows == body.rows[0]) & (is_units and _has_words_for_numbers(body))


def _remarks(body: CodedSheet) -> Mask:
    """The last rows, if they hold no number, leave cells empty, and are prose."""
    found = np.zeros(len(body.rows), dtype=bool)
    top = body.take(slice(SAMPLE))
    width = top.filled.sum(axis=1).max()
    for at in range(len(found) - 1, max(len(found) - SAMPLE, 0), -1):
        filled = body.filled[at]
        column = filled.argmax()
        is_sparse = filled.sum() == 1 < width or (top.numbers.any() and filled.sum() < width)
        if body.numbers[at].any() or not is_sparse:
            break
        if (body.codes[:at, filled] == body.codes[at, filled]).any():  # A label of the data.
            break
        text, labels = " ".join(filter(None, body.line(at))), top.text(top.codes[:at, column])
        labels = labels[top.filled[:at].sum(axis=1) * 2 > width]
        length, longest = len(text.split()), max((len(each.split()) for each in labels), default=0)
        is_apart = body.is_apart[at]
        is_prose = length >= (3 if is_apart else _SENTENCE) and length >= longest + 2 - is_apart
        is_marked = _MARKED.fullmatch(text) and not any(map(_MARKED.fullmatch, labels))
        found[at:] |= is_prose or bool(is_marked)
    return found
