"""Finding totals and means: labels pick out the rows to try, and their numbers decide.

Rows that are labelled alike, as subtotals are, pool their evidence.
"""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import numpy as np

from priorwise.core.arrays import Mask, Positions
from priorwise.sheets.cell_codes import SAMPLE, CodedSheet, in_threads
from priorwise.sheets.cell_texts import SERIAL, WORD, is_among, lengths, matching
from priorwise.sheets.sums import Sums

# These are in bits of evidence. A word such as Total is not enough even to suspect a row, since
# shade can be total.
_PROVED, _SUSPECT, _FOR_THE_WORD = 17, 14, 15
_FOR_ODD_LABELS = np.array([0, 9, 19])  # For none in a row, one, and more.
_FOR_A_CHOICE_OF_BLOCKS, _MOST_AGAINST_A_ROW = 2, 12
_ROWS_JUDGED = 20
_WORD = (
    r"(?i:(sub-?)?total[se]?|sum|somme|summe|gesamt|suma|soma|"
    r"means?|average|avg|moyenne|mittel(wert)?|m[eé]dia|promedio)\.?:?"
)
_STATISTIC = r"(?i:%|n|median|s\.?[de]|sem|std?\.? ?(dev|err)\w*|cv|m(in|ax)(imum)?)\W*"


def find_summaries(body: CodedSheet, kept: Mask) -> tuple[Mask, Mask]:
    """The rows that are proved to be summaries, and those that only look like them."""
    if not body.numbers.any():
        return kept & False, kept & False
    has_word, is_word, is_statistic = _with_words(body, np.flatnonzero(body.text_kinds == WORD))
    # An SD or a count of dishes goes with the total or the mean just above it.
    follows = _run_below(has_word, is_statistic) & ~kept
    marks = np.vstack([has_word, _odd_labels(body)]) & ~kept
    # Whatever its numbers, a word such as Total is a question where it breaks a column's pattern.
    proved, suspect = kept & False, is_word & marks[1:].any(axis=0)
    # Once subtotals are out, a total of the whole sheet can be tried.
    while (left := ~proved & ~follows).sum() > 2:
        at, rest = np.flatnonzero(left), body.without(~left)
        sums, marked = Sums(rest), marks.take(at, axis=1)
        groups = (alike & ~kept[left] for alike in [*marked, *_like_the_ends(rest)])
        tried = [np.flatnonzero(alike) for alike in groups if alike.any()]
        scores = in_threads(partial(_score, sums=sums, marks=marked), tried, len(at))
        score, rows = max(zip(scores, tried, strict=True), key=itemgetter(0), default=(0, at[:0]))
        suspect[at[rows]] |= score >= _SUSPECT
        suspect[at[_odd_ending(rest, sums, marked[1:])]] = True
        if score < _PROVED or not (fits := sums.evidence(rows, len(rows))[1] > 0.5).any():
            break
        proved[at[rows[fits]]] = True
    proved |= follows & _run_below(proved, is_statistic)
    for odd in marks[1:] if proved.any() else ():
        suspect |= _odd_sequels(odd & proved, odd & ~proved)
    return proved, suspect & ~proved & ~kept


def _odd_ending(body: CodedSheet, sums: Sums, odd: Mask) -> Positions:
    """The last rows, if no other is odd in their column and there is one more sign of a summary.

    That is a second odd label, or numbers that fit, however easily they might by chance.
    """
    last = len(body.rows) - 1
    endings = [rows for rows in map(np.flatnonzero, odd[odd[:, -1]]) if rows[0] + len(rows) > last]
    is_twice_odd = sum(len(rows) == 1 for rows in endings) > 1
    values = body.values(body.codes[-SAMPLE:])
    if ((values[-1] % 1 > 0) & ~(values[:-1] % 1 > 0).any(axis=0)).any():
        endings.append(np.array([last]))  # A fraction below whole numbers is odd too.
    # Where all rows hold the same numbers, these say nothing about a mean.
    varies = (np.abs(values - values[-1]) > 0).any()
    for rows in endings:
        if is_twice_odd or (varies and sums.evidence(rows, 1)[0][0] >= 0):
            return rows
    return np.arange(0)


def _odd_sequels(proved: Mask, odd: Mask) -> Mask:
    """The `odd` rows that go with a summary, odd in the same column, as a percentage may.

    They end the sheet, or the column is odd nowhere else: a control would open the first block too.
    Rows that have a summary below them as well are a block of data.
    """
    below = _run_below(proved, odd)
    if (below == odd).all() and (below & ~_run_below(proved[::-1], odd[::-1])[::-1]).any():
        return below
    return below & np.logical_and.accumulate(below[::-1])[::-1]


def _run_below(leaders: Mask, rows: Mask) -> Mask:
    """Those of `rows` that follow one of the `leaders` with no other row between."""
    found = np.zeros_like(rows)
    for at in np.flatnonzero(rows[1:]):
        found[at + 1] = found[at] if rows[at] else leaders[at]
    return found


def _score(rows: Positions, sums: Sums, marks: Mask) -> float:
    """The evidence that `rows` are summaries. `marks` are the word, and each column's oddity."""
    bits, matching_share = sums.evidence(rows, _ROWS_JUDGED)
    judged = rows[:_ROWS_JUDGED]
    # A mark counts where the numbers match, unless it is common among the other rows too.
    is_their_own = marks[:, rows].sum(axis=1) * 2 > np.count_nonzero(marks, axis=1)
    has_word, *odd = marks[:, judged] & (matching_share == 1) & is_their_own[:, None]
    bits += _FOR_ODD_LABELS[np.minimum(sum(odd), 2)] - _FOR_A_CHOICE_OF_BLOCKS
    # Replicates are alike, so of rows side by side only one is evidence.
    best = np.maximum.reduceat(bits, np.flatnonzero(np.diff(judged, prepend=-2) > 1))
    return float(best.clip(-_MOST_AGAINST_A_ROW).sum() + _FOR_THE_WORD * has_word.any())


def _with_words(body: CodedSheet, labels: Positions) -> Iterator[Mask]:
    """The rows with one of these `labels` that holds a word for a total, is one, or is an SD."""
    for pattern in (f"(.* )?{_WORD}( .*)?", f"{_WORD}|%", _STATISTIC):
        found = np.zeros(len(body.rows), dtype=bool)
        if len(such := labels[matching(body.texts.take(labels), pattern)]):
            # A label that fills a block of rows is a treatment's.
            changes = np.diff(body.codes, axis=0, prepend=-1, append=-1) != 0
            found = (np.isin(body.codes, such) & changes[1:] & changes[:-1]).any(axis=1)
        yield found


def _odd_labels(body: CodedSheet) -> Mask:
    """The labels that break the pattern of their column, with the axes (column, row).

    Those are a blank among labels, a word among serial labels such as 1, P1 or a, and a first label
    that stands alone where the others come in blocks. A blank among counts is only a gap.
    """
    is_serial = (body.text_kinds >= SERIAL) | (
        (lengths(body.texts) == 1) & ~is_among(body.texts, ["%"])
    )
    steps = np.diff(body.values(body.codes[:SAMPLE]), axis=0)
    counts_up = (steps == 1).sum(axis=0) * 2 > (steps >= 0).sum(axis=0)
    found: list[Mask] = []
    for at in np.flatnonzero(body.words.any(axis=0) | counts_up):
        codes = body.codes[:, at]
        form = body.filled[:, at].astype(np.int8) + is_serial[codes]
        is_odd = form < np.quantile(form[:SAMPLE], 0.65, method="lower")
        if not found:
            in_a_block = np.isin(codes, codes[1:][codes[1:] == codes[:-1]])
            if in_a_block[:SAMPLE].mean() > 0.4:
                is_odd = np.where(body.words[:, at], ~in_a_block, is_odd)
        found.append(is_odd & body.numbers[:, at:].any(axis=1))
    return np.array(found, dtype=bool).reshape(-1, len(body.rows))


def _like_the_ends(body: CodedSheet) -> Iterator[Mask]:
    """Summaries open or close a sheet. So: its end rows, and the rows that share their labels."""
    yield from (body.rows == body.rows[end] for end in (0, -1))
    for codes, numbers in zip(body.codes.T, body.numbers.T, strict=True):
        for code in {codes[end] for end in (0, -3, -2, -1) if not numbers[end]}:
            alike = codes == code
            # Rows with one label side by side are a treatment, but for a total after subtotals.
            above_the_last = alike[:-1] if (count := np.count_nonzero(alike)) > 2 else alike
            if count > 1 and not (above_the_last[1:] & above_the_last[:-1]).any():
                yield alike
