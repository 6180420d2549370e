"""What each treatment's counts can say about when its seeds germinate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.models.design.matrix import Design
from priorwise.models.parts.intervals import Intervals

# With fewer seeds than this, all of them coming before the first count may be chance.
_ENOUGH_SEEDS = 5


@dataclass(frozen=True, eq=False)
class Pooled:
    """The counts pooled by `treatment`, which has a number for each dish. Results are by dish."""

    data: Intervals
    treatment: Positions

    def over_seeds(self, reduce: np.ufunc, values: NDArray[Any], if_none: float) -> Floats:
        """A sum or an extreme of `values`, over the treatment's intervals in which seeds came."""
        came, cell = self.data.count > 0, self.treatment
        result = np.full(cell.max() + 1, if_none)
        reduce.at(result, cell[self.data.dish[came]], values[came])
        return result[cell]

    def over_dishes(self, how: str, values: NDArray[Any]) -> NDArray[Any]:
        """The "min", "max" or "any" of `values` over the treatment's dishes."""
        return pd.Series(values).groupby(self.treatment).transform(how).to_numpy()

    @property
    def seeds(self) -> Floats:
        """How many of the treatment's seeds germinated."""
        return self.over_seeds(np.add, self.data.count, 0.0)

    @property
    def earliest(self) -> Floats:
        """The start of the first interval in which a seed came."""
        return self.over_seeds(np.minimum, self.data.start, np.inf)

    @property
    def latest(self) -> Floats:
        """The end of the last interval in which a seed came."""
        return self.over_seeds(np.maximum, self.data.end, 0.0)

    @property
    def in_one_interval(self) -> Mask:
        """Whether every seed came between the same two inspections."""
        last_start = self.over_seeds(np.maximum, self.data.start, 0.0)
        first_end = self.over_seeds(np.minimum, self.data.end, np.inf)
        return self.revisited & (self.seeds > 0) & (last_start < first_end)

    @property
    def counted_once(self) -> Mask:
        """Whether all of the treatment's dishes were counted once, at the same time."""
        data = self.data
        return self.over_dishes("min", data.first_time) == self.over_dishes("max", data.last_time)

    def timed(self, of_maximum: Design, of_timing: Design) -> Mask:
        """Which dishes follow the curve.

        A dish does not if its treatment had no germination, had it all before the first count or
        was counted only once, and the formula gives that treatment a timing of its own. Any late
        enough (or early enough) curve would fit it, and NUTS diverges against the edge of that
        region. So such a dish counts as finished, its timing is left to the prior, and no answer
        uses that timing. An empty dish whose maximum is shared with others stays timed, since only
        lateness can explain it.
        """
        data, seeds = self.data, self.seeds
        all_in_first = self.over_seeds(np.maximum, data.start, 0.0) == 0
        # Only a later count, or a dish with no seed left, shows that germination had stopped.
        counted_first = data.first_time == self.over_dishes("min", data.first_time)
        finished = (data.last_time > data.first_time) | (data.germinated == data.sown)
        stopped = self.over_dishes("any", counted_first & finished)
        early = all_in_first & (seeds >= _ENOUGH_SEEDS) & stopped
        shares_maximum = of_maximum.determined(seeds > 0, of_maximum.matrix)[of_maximum.cell]
        empty = (seeds == 0) & ~shares_maximum
        once = self.counted_once & (of_timing.version > 1)
        return of_timing.determined(~(early | empty | once), of_timing.matrix)[of_timing.cell]

    @property
    def revisited(self) -> Mask:
        return self.over_dishes("any", self.data.last_time > self.data.first_time)
