"""Finding the table in a sheet: its header, and the rows around it that are not data."""

import re

import numpy as np

from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.core.errors import InputError
from priorwise.sheets.cell_codes import CodedSheet

MAX_ROWS_ABOVE = 200

_UNIT = re.compile(
    r"[-\N{EN DASH}%#]?|[(\[].*[)\]]|[°º] ?[CF]|n|no\.?|seeds|counts?|number|d|days?|h|hours?|"
    r"weeks?|months?|years?|ppm|bar|[kM]Pa|[mµμck]?(m|M|g|l|L|mol|S)(/\w+)?|dS/m"
)
_SUMMARY = re.compile(r"(?i)(.{1,60} )?((sub-?)?total[se]?|sum|means?|average|avg)\.?:?( .*)?")
_STATISTIC = re.compile(r"(?i)(n|median|s\.?[de]|sem|std?\.? ?(dev|err)\w*|cv|m(in|ax)(imum)?)\W*")
_NOTE = re.compile(r"([*#†‡`]|//|notes?\b|n\.?b\b|source\b).*|\S+( \S+){3,}", re.IGNORECASE)
# A stricter form, which leaves alone site names such as "#3", "Source 2" and "Upper Long Marsh".
_PLAIN_NOTE = re.compile(
    r"(?i)([*†‡`]|#\s+\D|//|(notes?|n\.?b\.?|source)\s*(:|$)).*|\S+( \S+){3,}\.|\S+( \S+){7,}"
)


def find_header(page: CodedSheet) -> int:
    """The position of the row of column names, below any title or row of group names."""
    top = page.take(slice(MAX_ROWS_ABOVE))
    filled, numbers, words = top.filled, top.numbers, top.words
    # The later rows show which columns the table has. Short rows may be notes, so they weigh less.
    later = filled[len(filled) // 2 :]
    main = np.average(later, axis=0, weights=later.sum(axis=1) ** 2) > 0.5
    full = int(filled[:, main].sum(axis=1).argmax())
    numeric = numbers[full + 1 :].sum(axis=0) > words[full + 1 :].sum(axis=0)
    first_numbers = full + int(numbers[full:, numeric].any(axis=1).argmax())
    for at in range(1, first_numbers + 1):
        if _heads_days(top, at, main):
            return at

    # The header is the row above the numbers that has the most different names. A title can tie
    # with it, but is set apart by an empty row.
    candidates = list(range(max(full + 1, first_numbers)))
    names = [_different(top, at, main) for at in candidates]
    block = np.cumsum(np.diff(top.rows, prepend=0) > 1)
    recurs = ((top.codes[full + 1 :] == top.codes[full]) & filled[full]).any()
    row_names = full > 0 and filled[full - 1, main][1:].all()
    if not words[full, numeric].any() and (numbers[full].any() or recurs or row_names):
        # The first full row looks like data, as it does where a column has no name.
        near = (block == block[full]) | words[:, numeric].any(axis=1)
        above = [at for at in range(full) if near[at] and names[at] * 2 >= main.sum() > 1]
        candidates = above or [full]
    return max(candidates, key=lambda at: (names[at], block[at], -at))


def _different(page: CodedSheet, at: int, where: Mask) -> int:
    return len(set(page.text[page.codes[at, where]]) - {""})


def _heads_days(page: CodedSheet, at: int, main: Mask) -> bool:
    """Whether a row is a run of rising numbers over columns that no row above has named."""
    where = page.is_number[page.codes[at]] & main
    times = np.fmin(page.point, page.comma)[page.codes[at, where]]
    if len(times) < max(3, main.sum() / 2) or not (times[1:] > times[:-1]).all():
        return False
    return all(_different(page, above, where) * 2 < len(times) for above in range(at))


def header_names(page: CodedSheet, at: int) -> list[str]:
    """The names in a row, with any gap filled from the row just above it."""
    names = page.line(at)
    if at and page.rows[at] - page.rows[at - 1] == 1 and page.filled[at - 1].sum() > 1:
        return [name or above for name, above in zip(names, page.line(at - 1), strict=True)]
    return names


def restated_header(body: CodedSheet, header: list[str]) -> Mask:
    """The rows that give the columns' units, or repeat their names above a further block."""
    found = np.zeros(len(body.rows), dtype=bool)
    numbers, words = body.numbers, body.words
    numeric = numbers.sum(axis=0) > words[1:].sum(axis=0)
    if numeric.any():
        found[0] = body.take(slice(1)).matching(_UNIT).all() and words[0].any()
        for at in np.flatnonzero(words[:, numeric].any(axis=1)):
            found[at] |= body.line(at) == header
    return found


def footnotes(body: CodedSheet, rows_may_be_bare: bool) -> Mask:
    """The last rows, if they are remarks: no numbers, mostly empty or set apart, and in prose.

    With `rows_may_be_bare` a row of data may hold only its name, so more proof is needed.
    """
    found, note = np.zeros(len(body.rows), dtype=bool), _PLAIN_NOTE if rows_may_be_bare else _NOTE
    filled, numbers = body.filled, body.numbers
    width, uses = filled.sum(axis=1).max(), np.bincount(body.codes.ravel())
    for at in range(len(found) - 1, max(len(found) - MAX_ROWS_ABOVE, 0), -1):
        first = filled[at].argmax()
        sparse = filled[at].sum() == 1 < width or (numbers.any() and filled[at].sum() < width)
        if numbers[at].any() or not sparse or uses[body.codes[at, first]] > 1:
            break
        set_apart = body.rows[at] - body.rows[at - 1] > 1 and body.line(at)[first].count(" ") > 1
        prose = [note.fullmatch(body.line(row)[first]) for row in (at, 0)]
        found[at:] |= set_apart or bool(prose[0] and not prose[1])
    return found


def summaries(body: CodedSheet, rows_may_be_bare: bool) -> Mask:
    """The rows of totals and means. A label alone proves nothing: shade can be "Total"."""
    found = np.zeros(len(body.rows), dtype=bool)
    if not body.numbers.any():
        return found
    labelled, values, filled = body.matching(_SUMMARY), _values(body), body.filled
    # A word such as Total that fills most of a column is one of its labels.
    labelled &= labelled.mean(axis=0) <= 0.5
    if rows_may_be_bare:
        labelled &= body.numbers.any(axis=1, keepdims=True)
    suspect = np.asarray(labelled.any(axis=1))
    # SD and max are summaries only in the last rows, with a total or a mean above them.
    closing = suspect.copy()
    closing[-20:] |= body.take(slice(-20, None)).matching(_STATISTIC).any(axis=1)
    closing = np.logical_and.accumulate(closing[::-1])
    last = np.logical_or.accumulate(closing[::-1] & suspect)
    data = np.flatnonzero(~suspect & ~last)
    if not len(data):
        return found
    label = body.codes[np.arange(len(found)), labelled.argmax(axis=1)]
    if suspect.any():
        found[suspect] = _sum_up(values, data, np.flatnonzero(suspect))
        found &= ~np.isin(label, label[suspect & ~found])

    last &= ~(suspect & np.isin(label, label[suspect & ~last]))
    if (found | (~filled & filled[data].all(axis=0)).any(axis=1))[last].any():
        found |= last
    for at in np.flatnonzero(last & suspect & ~found):
        beyond = (values[at] > np.fmax.reduce(values[data])).sum()
        if len(data) > 1 and beyond > 1 and re.search("(?i)total|sum", body.text[label[at]]):
            raise InputError(
                f"row {body.rows[at]} of {body.name} looks like a row of totals, but its numbers "
                f"are not the sums of those above. Check them. To leave the row out, say "
                f"skip_rows=[{body.rows[at]}]; to keep every row, say skip_rows=[]."
            )
    # A site's number may happen to be the sum of those above it.
    numbered = rows_may_be_bare and body.numbers[data[-1], filled.any(axis=0).argmax()]
    alone = numbered and body.numbers[data[-1]].sum() == 1
    found[data[-1]] = not alone and _unlabelled_total(values[data], filled[data])
    return found


def _values(body: CodedSheet) -> Floats:
    """The finite numbers, each column by the decimal mark that reads more of it."""
    point, comma = body.point[body.codes], body.comma[body.codes]
    values = np.where(np.isnan(point).sum(axis=0) <= np.isnan(comma).sum(axis=0), point, comma)
    return np.where(np.isfinite(values), values, np.nan)


def _sum_up(values: Floats, data: Positions, rows: Positions) -> Mask:
    """Whether most of each row's numbers are the sums or means of the block above, or of all."""
    numbers, claimed = values[data], values[rows]
    differs = np.abs(np.diff(numbers, axis=0, append=np.nan)) > 0
    sums, sizes, changes = (
        np.cumsum(np.vstack([np.zeros(numbers.shape[1]), part]), axis=0)
        for part in (np.nan_to_num(numbers), ~np.isnan(numbers), differs)
    )
    # A row's block is the last unbroken run of data above it.
    run, stop = data - np.arange(len(data)), np.searchsorted(data, rows)
    last = np.maximum(stop - 1, 0)
    found = np.zeros(len(rows), dtype=bool)
    for start in (np.searchsorted(run, run[last]), np.zeros_like(stop)):
        total = sums[stop] - sums[start]
        mean = total / np.maximum(sizes[stop] - sizes[start], 1)
        is_sum, is_mean = np.isclose(claimed, total), np.isclose(claimed, mean, 0.005, 0.05)
        # Every row equals the mean of a constant column, so such a column is no evidence.
        is_evidence = (is_sum & ~is_mean) | (is_mean & (changes[last] > changes[start]))
        most = (is_sum | is_mean).sum(axis=1) * 2 > (~np.isnan(claimed)).sum(axis=1)
        found |= most & is_evidence.any(axis=1)
    return found


def _unlabelled_total(values: Floats, filled: Mask) -> bool:
    """Whether the last row is the sum of the rest, with no label or one in another language."""
    given = ~np.isnan(values[-1])
    row, above = values[-1, given], values[:-1, given]
    if len(above) < 3 or not np.allclose(row, np.nansum(above, axis=0)):
        return False
    incomplete = (~filled[-1] & filled[:-1].all(axis=0)).any()
    return bool((row > np.fmax.reduce(above)).sum() >= (1 if incomplete else 2))
