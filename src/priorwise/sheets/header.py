"""Finding the row of column names, below any title. A row that may be data is never taken."""

import numpy as np

from priorwise.core import cells
from priorwise.core.arrays import Mask
from priorwise.core.errors import InputError, warn
from priorwise.sheets.cell_codes import SAMPLE, CodedSheet


def find_header(page: CodedSheet) -> int:
    """Its position. Words over columns of numbers prove a header, and failing that it is first."""
    top = page.take(slice(SAMPLE))
    # The later rows show which columns the table has. Short rows may be notes, so they weigh less.
    later = top.filled[len(top.rows) // 2 :]
    main = np.average(later, axis=0, weights=later.sum(axis=1) ** 2) > 0.5
    filled = top.filled[:, main].sum(axis=1)
    full = int(filled.argmax())
    numeric = top.take(slice(max(full + 1, len(top.rows) // 2), None)).numeric
    first_numbers = full + int(top.numbers[full:, numeric].any(axis=1).argmax())

    block = np.cumsum(top.is_apart)
    is_alone = (top.filled.sum(axis=1) == 1) & (top.filled.argmax(axis=1) <= main.argmax())
    is_set_off = (block < block[full]) & (
        (filled * 2 <= main.sum()) | (top.filled.sum(axis=1) == 1)
    )
    is_title = (is_alone | is_set_off) & (np.arange(len(block)) < full)
    rows = np.flatnonzero(~is_title[: first_numbers + 1]).tolist()

    def merit(at: int) -> tuple[int, ...]:
        names = top.words[at] & numeric
        return _different(top, at, names), _different(top, at, main), block[at], -at

    named = [at for at in rows if top.words[at, numeric].any()]
    at = max(named, key=merit) if named else rows[0]
    at = _completed(top, at, main, numeric)
    if at not in named and _recurs(top, at) and (at > 0 or top.numbers[at].any()):
        raise InputError(
            f"{top.place(at)} is where the header should be, but its labels recur below it, like "
            f"data. Name every column in a row above it, or say header_row={top.rows[at]}."
        )
    for above in rows:
        if above < at and _different(top, above, main) == main.sum() > 1:
            warn(
                f"{top.place(above)} was taken for a title. Say header_row={top.rows[at]} to "
                f"confirm, or header_row={top.rows[above]} if it is the header."
            )
    return at


def header_names(page: CodedSheet, at: int) -> list[str]:
    """The names in a row, with any gap filled from the row just above it."""
    names = page.line(at)
    if at and not page.is_apart[at] and page.filled[at - 1].sum() > 1:
        return [name or above for name, above in zip(names, page.line(at - 1), strict=True)]
    return names


def _completed(top: CodedSheet, at: int, main: Mask, numeric: Mask) -> int:
    """A lower row that gives the names which this one lacks, or else this one."""
    names = top.line(at)
    unnamed = main & np.array([not name or names.count(name) > 1 for name in names])
    # R and pandas leave a first column of row names without a heading.
    if not unnamed[main.argmax() + 1 :].any():
        return at
    lower = at + 1 + np.flatnonzero(top.filled[at + 1 :, unnamed].all(axis=1))
    if not len(lower) or _different(top, lower[0], unnamed) < unnamed.sum():
        return at
    below = int(lower[0])
    # Numbers head columns only as a run of times.
    times = top.values(top.codes[below, unnamed & top.numbers[below]])
    if _recurs(top, below) or len(times) == unnamed.sum() == 1 or (np.diff(times) <= 0).any():
        return at
    rest = top.take(slice(below + 1, None))
    repeats_upper = [
        cells.folded(name) in ("", cells.folded(upper))
        for name, upper in zip(top.line(below), names, strict=True)
    ]
    # A lone word above labels that all recur is a name, if two columns agree on that.
    all_recur = [(np.unique(codes, return_counts=True)[1] > 1).all() for codes in rest.codes.T]
    if len(rest.rows) and (
        top.words[below, numeric].any()
        or (np.array(repeats_upper) & rest.filled.all(axis=0)).any()
        or (all_recur & top.words[below]).sum() > 1
    ):
        return below
    raise InputError(
        f"{top.place(at)} does not name every column, and row {top.rows[below]} could be either "
        f"the header or data. Say header_row={top.rows[at]} or header_row={top.rows[below]}."
    )


def _different(page: CodedSheet, at: int, where: Mask) -> int:
    return len(set(page.text(page.codes[at, where])) - {""})


def _recurs(page: CodedSheet, at: int) -> bool:
    """Whether a word of this row is also in a later one that may not be another block's header."""
    same = page.codes[at + 1 :] == page.codes[at]
    opens_block = same.all(axis=1) | page.is_apart[at + 1 :]
    return bool(same[~opens_block][:, page.words[at]].any())
