"""A fitted time course at chosen treatments, and how much of each curve the data determine."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.models.backend import evaluate
from priorwise.models.courses.course import time_in_words
from priorwise.models.design.matrix import Design
from priorwise.models.parts.at_rows import NewGroups, linear_at, parts_at
from priorwise.models.protocol import Posterior
from priorwise.models.time_course import version_1
from priorwise.models.time_course.counts import Pooled
from priorwise.models.time_course.setup import DISH, Setup

# There is a caution if the probability that under 80% was done by the last count is above this.
_CAUTION_ABOVE = 0.1
# There are only bounds if the probability that under half was done is above this.
_BOUNDS_ONLY_ABOVE = 0.35


class FittedCurves:
    """The draws for `rows`, with the axes (chain, draw, row), and flags by row.

    Rows that are not `timed` follow no curve. Of those, `empty` rows had no germination, and
    `early` ones had it all by their first count, which for those counted `once` was also the last.
    `cut_off` rows had not levelled off by the last count, and `rising` ones may not have.

    Unless they are `new`, groups that the rows do not name give the maximum their average, and the
    curve their median.
    """

    def __init__(
        self, course: Setup, draws: Posterior, rows: pd.DataFrame, new: NewGroups | None = None
    ) -> None:
        self._curve, self._unit = course.curve, course.scores.unit
        data, design, every = course.intervals, course.log_t50.design, slice(None)
        self.maximum = course.maximum.combine(parts_at(course.maximum, draws, rows, new)(every))
        self.log_t50 = linear_at(course.log_t50, draws, rows, new, ignoring=DISH)(every)
        self.slope = np.exp(linear_at(course.log_slope, draws, rows, new)(every))
        self._lag, matrix = course.lag(draws), design.rows(rows)

        # A row's own dishes say when it was inspected. For a row with none, all the dishes do.
        named = [name for name in course.groups if name in rows and rows[name].notna().all()]
        both = [as_in(design, each).join(each[named]) for each in (course.frame, rows)]
        treatment = distinct_rows(pd.concat(both, ignore_index=True))[1]
        of_dish, of_row = treatment[: len(data.sown)], treatment[len(data.sown) :]
        pooled = Pooled(data, of_dish)

        def greatest(values: Any, otherwise: float = np.nan) -> Floats:
            own = pd.Series(values, dtype=float).groupby(of_dish).max()
            return own.reindex(of_row).fillna(otherwise).to_numpy()

        # Some of a treatment's dishes had been counted by `soonest`, and all of them by `first`.
        self.soonest = greatest(pooled.over_dishes("min", data.first_time), data.first_time.max())
        self.first = greatest(data.first_time, data.first_time.max())
        self.last = greatest(data.last_time, data.last_time.max())
        self.earliest, self.latest = greatest(pooled.earliest), greatest(pooled.latest)
        self.in_one_interval = greatest(pooled.in_one_interval) == 1

        self.timed, germinated = design.determined(data.timed, matrix), greatest(data.germinated)
        self.timed &= greatest(data.timed, otherwise=1) == 1
        self.early = ~self.timed & (germinated > 0)
        self.once = self.early & (greatest(pooled.counted_once) == 1) & (course.version > 1)
        self.empty = (~self.timed & ~self.early) | (germinated == 0)
        self.by_last = np.where(self.timed, self.progress(self.last), 1.0)
        self.cut_off = (self.by_last < 0.5).mean(axis=(0, 1)) > _BOUNDS_ONLY_ABOVE
        self.rising = ~self.cut_off & ((self.by_last < 0.8).mean(axis=(0, 1)) > _CAUTION_ABOVE)
        if course.version == 1:
            unseen = self.timed & (greatest(version_1.no_end_seen(pooled)) == 1)
            self.cut_off, self.rising = version_1.verdicts(
                self.by_last, unseen, course.has_stopping_weight
            )

    def progress(self, time: Any, shift: Any = 0.0, steeper: Any = 1.0) -> Floats:
        """The share of the germinating seeds up by `time`, with `shift` added to log t50."""
        parameters = self.log_t50 + shift, self.slope * steeper, *self._lag
        return evaluate(self._curve, time, *parameters)[0]

    def time_of(self, share: Any) -> Floats:
        """When that share of the germinating seeds is up."""
        return self._curve.time_of(share, self.log_t50, self.slope, *self._lag)

    def in_words(self, time: float) -> str:
        return time_in_words(time, self._unit)


def as_in(design: Design, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of one formula, which may take as a number what the other takes as a factor."""
    return rows[design.frame.columns].astype(dict.fromkeys(design.covariates, float))
