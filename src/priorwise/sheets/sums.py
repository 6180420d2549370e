"""The evidence that a row holds the sums or the means of other rows.

Any row may add up by chance, so evidence is in bits: each one halves that chance.
"""

from functools import partial

import numpy as np

from priorwise.core.arrays import Floats, Positions
from priorwise.sheets.cell_codes import SAMPLE, CodedSheet

# A sum is larger than any row of data. Each doubling is worth this much.
_FOR_SIZE = 6
_AGAINST_A_MISFIT = 6


class Sums:
    def __init__(self, body: CodedSheet) -> None:
        self._body, self._columns = body, np.flatnonzero(body.numbers.any(axis=0))
        self._after_empty_rows = np.append(0, np.flatnonzero(body.is_apart))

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

    def _blocks(self, rows: Positions, most: int) -> Floats:
        """The moments of what a row may sum up, with the axes (moment, reading, column, row).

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
        columns = (self._body.values(self._body.codes[: cuts[-1], at]) for at in self._columns)
        pieces = np.stack([_moments(values, cuts[:-1]) for values in columns], axis=1)
        running = np.insert(pieces.cumsum(axis=2), 0, 0, axis=2)
        sums = running[..., at[1]] - running[..., at[0]]
        sums[:, :, -1] -= _moments(self._values(rows), [0]) * is_at_an_end
        return sums.swapaxes(1, 2)


def _moments(values: Floats, starts: Positions | list[int]) -> Floats:
    """The count, the sum and the sum of squares of each stretch, which give its mean and SD.

    `values` is overwritten, to spare a long sheet the copies.
    """
    is_given = ~np.isnan(values)
    values[~is_given] = 0
    add = partial(np.add.reduceat, indices=starts, axis=-1)
    count, total = add(is_given, dtype=np.int32), add(values)
    return np.array([count, total, add(np.square(values, out=values))])
