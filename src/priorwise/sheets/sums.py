"""The evidence that a row holds the sums or the means of the rows above it.

Any row may match by chance, so evidence is in bits: each one halves that chance.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, Mask, Positions

# This many rows are enough to show what a column's numbers are like.
SAMPLE = 200
_AGAINST_A_MISFIT = 6
# A sum is also larger than any row of data. Each doubling is worth this much.
_FOR_SIZE = 5


class Evidence(NamedTuple):
    """For each row. It `fits` if most numbers match exactly, and is `near` if half nearly do."""

    bits: Floats
    fits: Mask
    near: Mask


class Sums:
    """`values` has the axes (row, column), with NaN where there is no number."""

    def __init__(self, values: Floats) -> None:
        self._values, given = values, ~np.isnan(values.T)
        # These add up to the sums and the counts. They have the axes (column, row).
        self._terms = np.where(given, values.T, 0), given

    def evidence(self, rows: Positions, not_data: Positions) -> Evidence:
        """For each of `rows`, against the data above it. Both lists are in order."""
        values, claimed = self._values, self._values[rows]
        # A mean is rounded to the digits that it shows.
        step = 10.0 ** -np.sum([np.abs(claimed - claimed.round(n)) > 1e-9 for n in range(6)], 0)
        sample = values[np.setdiff1d(np.arange(max(rows[-1] - SAMPLE, 0), rows[-1]), not_data)]
        highest, lowest = (end.reduce(sample, initial=np.nan) for end in (np.fmax, np.fmin))
        alike = np.column_stack(
            [
                np.searchsorted(column, high, "right") - np.searchsorted(column, low)
                for column, low, high in zip(
                    np.sort(sample.T), (claimed - step / 2).T, (claimed + step / 2).T, strict=True
                )
            ]
        )
        with np.errstate(all="ignore"):
            span = np.fmax(highest, claimed) - np.fmin(lowest, claimed) + step
            for_exactness = -np.log2(np.fmin(np.fmax(alike / len(sample), step / span), 1))
            for_size = _FOR_SIZE * np.log2(np.where(highest > 0, np.fmax(claimed / highest, 1), 1))

        # The axes are now (reading, row, column). Only the first two readings allow a mean.
        total, size = self._blocks(rows, not_data)
        is_mean = np.abs(claimed - total / np.maximum(size, 1)) <= 0.5001 * step
        is_mean[2] = False
        is_exact = ((np.abs(claimed - total) <= 1e-6 * step) | is_mean) & (size > 1)
        is_near = (np.abs(claimed - total) <= 0.1 * np.abs(total)) & (size > 1)
        given = (~np.isnan(claimed)).sum(axis=1)
        misfits = given - (is_exact | is_near).sum(axis=2)
        bits = np.where(is_exact, for_exactness, 0) + np.where(is_near, for_size, 0)
        bits = bits.sum(axis=2) - _AGAINST_A_MISFIT * misfits
        best = bits.argmax(axis=0), np.arange(len(rows))
        fits = is_exact.sum(axis=2)[best] * 2 > given
        return Evidence(bits[best], fits, (misfits[best] * 2 <= given) & (given > 0))

    def _blocks(self, rows: Positions, not_data: Positions) -> tuple[Floats, Floats]:
        """The sums and the counts of numbers, under three readings of what each row sums up.

        They are all of the data above it, the last unbroken run of them, and that run without its
        first row, which may be the mean of the block before.
        """
        run, above = not_data - np.arange(len(not_data)), np.searchsorted(not_data, rows)
        # This many rows that are not data lie above the run.
        earlier = np.searchsorted(run, rows - above)
        start, stop = np.append(0, not_data + 1)[earlier], rows - (above - earlier)
        edges, found = np.stack([stop, start, start + (start > 0)]), []
        for terms in self._terms:
            to_stop, *to_starts = _before(terms, edges)
            found.append(to_stop - np.stack([_before(terms[:, not_data], earlier), *to_starts]))
        return found[0], found[1]


def _before(terms: NDArray[Any], edges: Positions) -> Floats:
    """Each column's sum above each of the rows `edges`, with the columns on the last axis."""
    cuts = np.union1d(0, edges)
    pieces = np.add.reduceat(terms[:, : cuts[-1]], cuts[:-1], axis=1, dtype=float)
    running = np.vstack([np.zeros(len(terms)), pieces.T.cumsum(axis=0)])
    return running[np.searchsorted(cuts, edges)]
