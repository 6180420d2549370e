"""Finding totals and means. Rows that are marked alike, as subtotals are, are judged together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from priorwise.core.arrays import Mask, Positions
from priorwise.sheets.cell_codes import CodedSheet, distinct_codes
from priorwise.sheets.header import numeric_columns
from priorwise.sheets.sums import SAMPLE, Sums

# These are in bits of evidence. A word such as Total is not enough even to suspect a row, since
# shade can be total.
_PROVED, _SUSPECT = 17, 14
_FOR_THE_WORD, _FOR_A_MARK = 13, 6
_WORD = (
    r"(?i:(sub-?)?total[se]?|sum|somme|summe|gesamt|suma|soma|"
    r"means?|average|avg|moyenne|mittel(wert)?|m[eé]dia|promedio)\.?:?"
)
_WITH_WORD = f"(.* )?{_WORD}( .*)?"
_STATISTIC = r"(?i:n|median|s\.?[de]|sem|std?\.? ?(dev|err)\w*|cv|m(in|ax)(imum)?)\W*"


class Verdict(NamedTuple):
    bits: float
    proved: Positions
    suspect: Positions


def find_summaries(body: CodedSheet, kept: Mask) -> tuple[Mask, Mask]:
    """The rows that are proved to be summaries, and those that only look like them."""
    proved, suspect = np.zeros((2, len(kept)), dtype=bool)
    # Summaries stand below their rows, or else above them.
    for step in (1, -1) if _may_open_with_one(body, kept) else (1,):
        while body.numbers.any() and (~proved).sum() > 2:
            rows = np.flatnonzero(~proved)[::step]
            which = rows if proved.any() else slice(None, None, step)
            best = _Search(body.take(which), kept[which]).likeliest()
            proved[rows[best.proved]], suspect[rows[best.suspect]] = True, True
            if not len(best.proved):
                break
        if proved.any() or suspect.any():
            # One row below the last subtotal is likelier a mean of means than a block of its own.
            suspect[-1] |= step > 0 and proved[-2] and not kept[-1]
            break
    return proved, suspect & ~proved


def _may_open_with_one(body: CodedSheet, kept: Mask) -> bool:
    """A look at the first rows spares most long sheets a second search."""
    if len(kept) <= SAMPLE:
        return True
    top = body.take(slice(SAMPLE, None, -1))
    values = top.values()
    is_large = (values[-1] > 2 * np.fmax.reduce(values[:-1])).any()
    return bool(is_large or (top.numbers.any() and _Search(top, kept[SAMPLE::-1]).likeliest().bits))


class _Search:
    """For summaries that stand below their rows. Rows that the user has `kept` are data."""

    def __init__(self, body: CodedSheet, kept: Mask) -> None:
        self._body, self._kept = body, kept
        self._sums = Sums(body.values(body.numbers.any(axis=0)))
        # A summary is often marked by a blank, or by a word in a column of numbers.
        top = body.take(slice(SAMPLE))
        self._marks = ~np.where(numeric_columns(top), body.numbers, body.filled)
        # So is one whose label recurs in a column that otherwise names each row afresh.
        for marks, codes in zip(self._marks.T, body.codes.T, strict=True):
            uses = np.unique(codes[:SAMPLE], return_counts=True)[1]
            if (uses > 1).sum() <= 3 < (uses == 1).sum() and not body.is_number[codes[0]]:
                marks |= np.bincount(codes)[codes] > 1
        self._marks &= self._marks[:SAMPLE].mean(axis=0) < 0.6
        self._has_word = self._labelled(_WITH_WORD)
        self._is_word = self._labelled(_WORD)
        self._is_statistic = self._labelled(_STATISTIC)

    def likeliest(self) -> Verdict:
        none = np.zeros(0, dtype=np.intp)
        verdicts = [self._judged(rows) for rows in self._kinds() if len(rows) and rows[0] > 1]
        return max([Verdict(0, none, none), *filter(None, verdicts)], key=lambda each: each.bits)

    def _labelled(self, pattern: str) -> Mask:
        """The rows with such a label. One that fills a block of rows is a treatment's."""
        found, codes = np.zeros(len(self._kept), dtype=bool), self._body.codes
        # One search serves all the patterns in a sheet that has none of them.
        has_any = self._body.text.matching(f"{_WITH_WORD}|{_STATISTIC}").any()
        if has_any and (is_such := self._body.text.matching(pattern)).any():
            changes = np.diff(codes, axis=0, prepend=-1, append=-1) != 0
            found = (is_such[codes] & changes[1:] & changes[:-1]).any(axis=1)
        return found & ~self._kept

    def _kinds(self) -> Iterator[Positions]:
        """Each set of rows that may be summaries."""
        # Any kind that there is has a row at the end, and one that sums up all the rows above it.
        last = np.flatnonzero(~self._is_statistic).max(initial=0)
        top = np.arange(2, min(len(self._kept), SAMPLE))
        first = top[self._sums.evidence(top, top[:0]).bits.argmax()]
        kinds = [np.flatnonzero(each) for each in (self._has_word, *self._marks.T)]
        kinds.append(np.array([last]))
        for seed in {first, last, max(last - 1, 0), max(last - 2, 0)}:
            for rows in self._labelled_like(seed):
                # Rows with one label side by side are a treatment, but for a grand total.
                pairs = rows[1:][np.diff(rows) == 1]
                is_apart = not len(pairs) or (pairs[0] == last and len(rows) > 2)
                if is_apart and len(rows) > 1:
                    kinds.append(rows)
        for rows in {each.tobytes(): each for each in kinds}.values():
            yield rows[~self._kept[rows] & ~self._is_statistic[rows]]

    def _labelled_like(self, seed: int) -> Iterator[Positions]:
        """The rows with the same label, and those that share a word, as "Celkem A" and B do."""
        body = self._body
        for codes in body.codes.T[body.words[seed]]:
            yield np.flatnonzero(codes == codes[seed])
            words = body.text[codes[seed]].split()
            for word in {words[0], words[-1]} if len(words) > 1 else ():
                # A word that the rows above have too marks nothing.
                if not any(word in label.split() for label in body.text[codes[seed - 2 : seed]]):
                    letters = "".join(rf"\x{{{ord(letter):x}}}" for letter in word)
                    used = distinct_codes(codes)
                    has_it = used[body.text.matching(f"(.* )?{letters}( .*)?", used)]
                    yield np.flatnonzero(np.isin(codes, has_it))

    def _judged(self, rows: Positions) -> Verdict | None:
        # Most kinds are data, which their first few rows show quickly.
        if len(rows) > 20 and not self._judged(rows[:20]):
            return None
        bits, fits, near = self._sums.evidence(rows, self._with_statistics(rows))
        marks, has_word = self._marks_in(rows), self._has_word[rows]
        total = bits.sum() + _FOR_A_MARK * marks @ fits
        total += _FOR_THE_WORD * (has_word & near & ((bits > 0) | (marks > 0))).any()
        # Rows that each follow a gap, as where a subtotal has been taken out, are marked by that.
        if len(rows) > 1 and (np.abs(self._body.rows[rows] - self._body.rows[rows - 1]) > 1).all():
            total += _FOR_A_MARK * fits.sum()
        if (self._is_word[rows] & (marks > 0)).all():
            total = max(total, _SUSPECT)
        if total < _SUSPECT:
            return None
        # A blank may be a mere gap in a row of data, but a label that summaries share is not.
        is_gap = (marks > 0) & ~(self._marks[rows] & self._body.words[rows]).any(axis=1) & ~has_word
        proved = self._with_statistics(rows[fits & (total >= _PROVED)])
        return Verdict(total, proved, rows[near | ~is_gap])

    def _marks_in(self, rows: Positions) -> Positions:
        """How many cells, up to two, mark each row as no dish."""
        body = self._body
        # Blanks after a row's last number are only counts that were not made.
        has_more = np.logical_or.accumulate(body.numbers[rows, ::-1], axis=1)[:, ::-1]
        marks = np.minimum((self._marks[rows] & has_more).sum(axis=1), 2)
        # Rows side by side with the same labels are replicates, which share their blanks.
        labels = np.where(body.words[rows], body.codes[rows], -1)
        twins = (np.diff(rows) == 1) & (labels[1:] == labels[:-1]).all(axis=1)
        return np.where(np.append(twins, False) | np.append(False, twins), 0, marks)

    def _with_statistics(self, rows: Positions) -> Positions:
        """An SD or a count of dishes goes with the total or the mean just above it."""
        found = [rows]
        while len(found[-1]):
            below = found[-1][found[-1] < len(self._kept) - 1] + 1
            found.append(below[self._is_statistic[below]])
        return np.unique(np.concatenate(found))
