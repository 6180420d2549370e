"""A fitted time course at chosen treatments, and how much of each curve the data determine."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.models.backend import evaluate
from priorwise.models.design.matrix import Design
from priorwise.models.parts.links import logistic
from priorwise.models.protocol import Posterior
from priorwise.models.time_course.counts import time_in_words
from priorwise.models.time_course.curves import stopping_weight
from priorwise.models.time_course.setup import Setup

# P is the probability that under half of the germination had happened by the last count.
_BOUNDS_ONLY_IF_P_ABOVE = 0.35
_CAUTION_IF_P_ABOVE = 0.25
# There is also a caution if the median share that had germinated by then is below this.
_NEARLY_DONE = 0.8


class FittedCurves:
    """The draws for `rows`, with the axes (chain, draw, row), and flags by row.

    `empty` rows had no germination, and `early` ones had it all before the first count. `cut_off`
    ones had not levelled off by the last count, and `rising` ones had not quite done so.
    """

    def __init__(self, course: Setup, draws: Posterior, rows: pd.DataFrame) -> None:
        self._curve, self._unit = course.curve, course.scores.unit
        data, pooled, design = course.intervals, course.pooled, course.log_t50.design
        of_maximum = course.maximum.design.rows(as_in(course.maximum.design, rows))
        self.maximum = evaluate(logistic, course.maximum.at(draws, of_maximum, {}))
        rows = as_in(design, rows)
        matrix = design.rows(rows)
        self.log_t50 = course.log_t50.at(draws, matrix, {})
        self.slope = np.exp(course.log_slope.at(draws, matrix, {}))

        # A row's own dishes say when it was inspected. For a row with none, all the dishes do.
        dishes = pd.DataFrame(
            {
                "first": data.first_time,
                "last": data.last_time,
                "germinated": data.germinated,
                "earliest": pooled.earliest,
                "latest": pooled.latest,
                "in_one_interval": pooled.in_one_interval,
                "no_end_seen": pooled.no_end_seen,
            },
            dtype=float,
        )
        treatment = distinct_rows(pd.concat([design.frame, rows], ignore_index=True))[1]
        own = dishes.groupby(treatment[: len(dishes)]).max().reindex(treatment[len(dishes) :])
        self.first = own["first"].fillna(data.first_time.max()).to_numpy()
        self.last = own["last"].fillna(data.last_time.max()).to_numpy()
        self.earliest, self.latest = own["earliest"].to_numpy(), own["latest"].to_numpy()
        self.in_one_interval = (own["in_one_interval"] == 1).to_numpy()

        self.timed = design.determined(data.timed, matrix)
        self.early = ~self.timed & (own["germinated"] > 0).to_numpy()
        self.empty = (~self.timed & ~self.early) | (own["germinated"] == 0).to_numpy()
        self.by_last = np.where(self.timed, self.progress(self.last), 1.0)
        unfinished = np.median(self.by_last, axis=(0, 1)) < _NEARLY_DONE
        # The counts alone must show the levelling off, so the prior's stopping weight is undone.
        weights = 1 / stopping_weight(self.by_last) if course.expects_to_finish else None
        p = np.average(self.by_last < 0.5, axis=(0, 1), weights=weights)
        no_end_seen = self.timed & (own["no_end_seen"] == 1).to_numpy()
        self.cut_off = no_end_seen | (p > _BOUNDS_ONLY_IF_P_ABOVE)
        self.rising = ~self.cut_off & ((p > _CAUTION_IF_P_ABOVE) | unfinished)

    def progress(self, time: Any, shift: Any = 0.0) -> Floats:
        """The share of the germinating seeds up by `time`, with `shift` added to log t50."""
        return evaluate(self._curve, time, self.log_t50 + shift, self.slope)[0]

    def time_of(self, share: Any) -> Floats:
        """When that share of the germinating seeds is up."""
        return self._curve.time_of(share, self.log_t50, self.slope)

    def in_words(self, time: float) -> str:
        return time_in_words(time, self._unit)


def as_in(design: Design, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of one formula, which may take as a number what the other takes as a factor."""
    return rows[design.frame.columns].astype(dict.fromkeys(design.covariates, float))
