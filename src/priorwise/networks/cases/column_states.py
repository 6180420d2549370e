"""Turning a column of a user's table into a node: its states, or its bins."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, columns
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.core.options import whole
from priorwise.networks.nodes import numeric, rows

BINS = 5
MAX_BINS = 1000
# A column with at most this many distinct whole numbers holds codes or counts, and is not binned.
MAX_LEVELS = 10
_ID_HEADING = re.compile(r"(.+[ ._-])?(id|idnum|uuid|barcode)|index|row|record|unnamed: \d+|no\.|#")
# In fewer rows, any measurement may happen to look like a run of serial numbers.
_FEWEST_SERIALS = 10

# The levels of each set of labels, so that like columns have their spelling checked once.
Checked = dict[frozenset[Any], list[Any]]


class Column:
    """`values` has every way of writing a gap made missing, and is numbers if the rest all are.

    `kinds` are its distinct values, and `codes` each row's position among them, or -1 for a gap.
    """

    def __init__(self, values: pd.Series) -> None:
        self._take(values)
        if values.dtype.kind not in "OUT" or isinstance(values.dtype, pd.CategoricalDtype):
            return
        gaps = [kind for kind in self.kinds if cells.is_gap(kind)]
        if gaps:
            self._take(values.mask(values.isin(gaps)))
        if all(isinstance(kind, bool | np.bool_) for kind in self.kinds):
            self._take(self.values.astype("boolean"))
        elif all(map(_is_number, self.kinds)):
            numbers = np.array([*(cells.number(str(kind)) for kind in self.kinds), np.nan])
            self._take(pd.Series(numbers[self.codes], values.index, name=values.name))

    def _take(self, values: pd.Series) -> None:
        try:
            self.codes, kinds = values.array.factorize()
        except TypeError:
            raise InputError(
                f"The column {values.name!r} holds lists. Give one value a cell."
            ) from None
        self.values, self.kinds = values, kinds.tolist()
        self.count = np.count_nonzero(self.codes >= 0)
        self.is_numeric = values.dtype.kind in "iuf"
        self.is_whole = self.is_numeric and _are_whole(np.array(self.kinds, dtype=float))

    def unusable(self) -> str:
        """Why this is not used as a feature unless the user asks for it. Empty if it is usable."""
        kinds, count = len(self.kinds), self.count
        if not count or self.values.dtype.kind in "Mm":
            return "holds dates or times" if count else "is empty"
        if _ID_HEADING.fullmatch(cells.folded(self.values.name)) and kinds > min(
            MAX_LEVELS, count / 2
        ):
            return "is headed like an identifier"
        if self.has_a_label_a_row() or (not self.is_numeric and kinds == count > 3):
            self._refuse_mistyped()
            return "has another label in most rows, like an identifier"
        if self.is_whole and kinds == count >= _FEWEST_SERIALS:
            in_order = abs(np.sign(np.diff(self.kinds)).sum()) == kinds - 1
            if in_order or np.ptp(self.kinds) < 2 * kinds:
                return "numbers the rows, like an identifier"
        return ""

    def has_a_label_a_row(self) -> bool:
        """Whether it holds text that differs in most rows, which cannot be a node's states."""
        if self.is_numeric or len(self.kinds) <= max(MAX_LEVELS, self.count / 2):
            return False
        self._refuse_mistyped()
        return True

    def _refuse_mistyped(self) -> None:
        """Raise the error for a mistyped cell among measurements."""
        if len(self.kinds) > 3 and sum(map(_is_number, self.kinds)) > len(self.kinds) / 2:
            columns.numbers(self.values.dropna())

    def typical_values(self, weights: Floats, edges: list[float] | None) -> Floats | None:
        """The mean of the measurements in each bin, if an open-ended one would have no middle."""
        if edges is None or np.isfinite(edges).all():
            return None
        numbers, shares = np.array(self.kinds, float), np.bincount(self.codes + 1, weights)[1:]
        found, count = numeric.bins(tuple(edges), numbers), len(edges) - 1
        totals, sizes = (np.bincount(found, shares * each, count) for each in (numbers, 1))
        # A bin that holds no measurement takes its middle, or its one finite edge.
        ends = np.clip(edges, *np.extract(np.isfinite(edges), edges)[[0, -1]]) if count > 1 else 0
        middles = np.convolve(np.broadcast_to(ends, count + 1), [0.5, 0.5], "valid")
        return np.divide(totals, sizes, out=middles, where=sizes > 0)

    def levels(self, checked: Checked) -> list[Any]:
        """Its states as a column of labels: its categories in their order, or what it holds."""
        if isinstance(self.values.dtype, pd.CategoricalDtype):
            found = self.values.cat.categories.tolist()
        elif self.values.dtype.kind == "b":
            found = [False, True]
        elif self.is_numeric:
            found = sorted(map(int, self.kinds) if self.is_whole else self.kinds)
        else:
            key = frozenset(self.kinds)
            if key not in checked:
                checked[key] = columns.factor(self.values.dropna()).categories.tolist()
            found = checked[key]
        return [rows.as_state(level) for level in found]

    def states(self, weights: Floats, bins: Any, usual: int, checked: Checked) -> dict[str, Any]:
        """A Table's `states`, and its `edges` if it is binned. `bins` forces a number, or edges."""
        if not self.count or self.values.dtype.kind in "Mmc":
            raise InputError(
                f"The column {self.values.name!r} is empty, or holds dates or times. Give labels "
                "or numbers, such as the day of the year."
            )
        shares = np.bincount(self.codes + 1, weights)[1:]
        few = len(self.kinds) <= min(MAX_LEVELS, max(shares.sum() / 2, 2))
        if bins is None and (not self.is_numeric or (few and self.is_whole)):
            return {"states": self.levels(checked)}
        if not self.is_numeric or not np.isfinite(self.kinds).all():
            # This call raises the error for any cell that is not a finite number.
            columns.numbers(self.values.dropna())
        if isinstance(bins, Iterable) and not isinstance(bins, str):
            edges = rows.floats(list(bins), f"The bin edges of {self.values.name}")
            if edges.ndim != 1 or not len(edges) or not (np.diff(edges) > 0).all():
                raise InputError(
                    f"{self.values.name}: give bin edges in rising order, not {bins!r}."
                )
            # Measurements beyond the edges get an open-ended bin, so that none is left out.
            below = [-np.inf] if len(edges) == 1 or min(self.kinds) < edges[0] else []
            above = [np.inf] if len(edges) == 1 or max(self.kinds) > edges[-1] else []
            edges = np.array([*below, *edges, *above])
        else:
            count = usual if bins is None else number_of_bins(bins)
            edges = np.array([-np.inf, *_cuts(np.array(self.kinds, float), shares, count), np.inf])
        return {
            "states": [numeric.bin_name(*ends) for ends in pairwise(edges)],
            "edges": edges.tolist(),
        }


def number_of_bins(bins: Any) -> int:
    if whole(bins, "bins", least=2) > MAX_BINS:
        raise InputError(f"bins is {bins}. The limit is {MAX_BINS:,}.")
    return int(bins)


def _is_number(value: Any) -> bool:
    return not (np.isnan(cells.number(str(value))) or cells.is_code(str(value)))


def _are_whole(numbers: Floats) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers == np.rint(numbers)).all())


def _cuts(kinds: Floats, weights: np.ndarray, count: int) -> list[float]:
    """Round numbers that share the weight about equally, and keep equal values in one bin."""
    order = np.argsort(kinds)
    kinds, after = kinds[order], np.arange(len(kinds) - 1)
    if len(kinds) > count:
        # A value with more than a bin's share, such as 0, fills one bin. The rest share the others.
        heaviest = np.sort(weights)[::-1][: count - 1]
        rests = weights.sum() - np.cumsum([0, *heaviest])
        capped = np.minimum(weights[order], (rests / np.arange(count, 0, -1)).min())
        shares = np.cumsum(capped) / capped.sum()
        after = np.unique([np.abs(shares[:-1] - n / count).argmin() for n in range(1, count)])
    return [_between(kinds[at], kinds[at + 1]) for at in after]


def _between(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of a gap."""
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((r for r in rounded if low < r and abs(r - middle) <= high / 4 - low / 4), high)
