"""The evidence that a row holds the sums or the means of other rows.

Any row may add up by chance, so evidence is in bits: each one halves that chance.
"""

import numpy as np

from priorwise.core.arrays import Floats, Positions
from priorwise.sheets.cell_codes import SAMPLE, CodedSheet

# A sum is larger than any row of data. Each doubling is worth this much.
_FOR_SIZE = 6
_AGAINST_A_MISFIT = 6


class Sums:
    def __init__(self, body: CodedSheet) -> None:
        self._body, self._columns = body, body.numbers.any(axis=0)
        values = body.values(body.codes.T[self._columns])
        is_given = ~np.isnan(values)
        values[~is_given] = 0
        # A block's count, mean and SD follow from the sums of these. Their axes are (column, row).
        self._terms = is_given, values, values**2
        self._after_empty_rows = np.append(0, 1 + np.flatnonzero(np.diff(body.rows) > 1))

    def evidence(self, rows: Positions, most: int) -> tuple[Floats, Floats]:
        """For the first few `rows`: the bits, and the share of its numbers that match."""
        claimed = self._values(rows[:most])
        sample = np.linspace(0, len(self._body.rows) - 1, SAMPLE, dtype=int)
        data = sample[~np.isin(sample, rows, kind="table")]
        low, high = (
            end.reduce(self._values(data), axis=1, keepdims=True, initial=np.nan)
            for end in (np.fmin, np.fmax)
        )
        # A mean is rounded to the digits that it shows.
        step = 10.0 ** -np.sum([np.abs(claimed - claimed.round(n)) > 1e-9 for n in range(6)], 0)
        count, total, squares = self._blocks(rows, most)
        total = np.where(count.max(axis=1, keepdims=True) > 1, total, np.nan)
        with np.errstate(all="ignore"):
            mean = total / count
            is_mean = np.abs(claimed - mean) <= 0.5001 * step
            is_sum, is_near = (np.isclose(claimed, total, rtol, 1e-6) for rtol in (1e-9, 0.1))
            # A dish is likely to be near its block's mean, and may be anywhere in its column.
            for_a_mean = np.log2(1 + np.sqrt(np.abs(squares / count - mean**2)) / step)
            for_a_sum = np.log2(1 + (np.fmax(high, claimed) - np.fmin(low, claimed)) / step)
            for_size = _FOR_SIZE * np.log2(np.where(high > 0, np.fmax(claimed / high, 1), 1))
        choices = [for_a_mean, for_a_sum + for_size, for_size]
        bits = np.select([is_mean, is_sum, is_near], choices, -_AGAINST_A_MISFIT)
        # Zeros match easily, and a running total that has levelled off matches again and again.
        is_telling = (claimed != 0) & (np.diff(claimed, axis=0, prepend=np.nan) != 0)
        given = ~np.isnan(claimed)
        bits = np.where(is_telling, bits, np.minimum(bits, 0)).sum(axis=1, where=given)
        best = bits.argmax(axis=0), np.arange(bits.shape[1])
        return bits[best], (is_mean | is_sum).sum(axis=1)[best] / given.sum(axis=0).clip(1)

    def _values(self, rows: Positions) -> Floats:
        return self._body.values(self._body.codes[rows].T[self._columns])

    def _blocks(self, rows: Positions, most: int) -> list[Floats]:
        """Each term's sum over what a row may sum up, with the axes (reading, column, row).

        It may be the rows above it, those but the first (the last block's mean), those since an
        empty row, or the rows below it. At either end of the sheet it may be all the rows.
        """
        height, opens = len(self._body.rows), np.diff(rows, prepend=-2) > 1
        firsts, ends = rows[opens], rows[np.roll(opens, -1)] + 1
        run = np.cumsum(opens[:most]) - 1
        above, below = np.append(0, ends)[run], np.append(firsts, height)[run + 1]
        first, end = firsts[run], ends[run]
        empty = self._after_empty_rows[np.searchsorted(self._after_empty_rows, first) - 1]
        is_at_an_end = (first == 0) | (end == height)
        starts = [above, above + (above > 0), empty.clip(above, first), end, 0 * run]
        stops = [first, first, first, below, height * is_at_an_end]
        cuts, at = np.unique([starts, stops], return_inverse=True)
        found = []
        for terms in self._terms:
            pieces = np.add.reduceat(terms[:, : cuts[-1]], cuts[:-1], axis=1, dtype=float)
            running = np.insert(pieces.cumsum(axis=1), 0, 0, axis=1)
            sums = running[:, at[1]] - running[:, at[0]]
            sums[:, -1] -= terms[:, rows].sum(axis=1, keepdims=True) * is_at_an_end
            found.append(sums.swapaxes(0, 1))
        return found
