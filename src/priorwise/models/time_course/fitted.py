"""A fitted time course at chosen treatments, and how much of each curve the data determine."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorwise.models.backend import evaluate
from priorwise.models.design.matrix import Design, distinct
from priorwise.models.parts.links import logistic
from priorwise.models.protocol import Posterior
from priorwise.models.time_course import curves
from priorwise.models.time_course.counts import clock, follows
from priorwise.results.estimate import Floats

if TYPE_CHECKING:
    from priorwise.models.time_course.model import TimeCourse

# A curve has not levelled off if it is this likely that most of it is still to come.
_CUT_OFF = 0.35
# It is still rising if less than that, yet not unlikely, or if a fifth is typically to come.
_RISING, _NEARLY_DONE = 0.25, 0.8


class Curves:
    """The draws for `rows`, with the axes (chain, draw, row), and flags by row.

    `empty` rows had no germination, `early` ones had it all before the first count, and `cut`
    ones had not levelled off by the last.
    """

    def __init__(self, course: "TimeCourse", draws: Posterior, rows: pd.DataFrame) -> None:
        self._curve, self._unit = course.curve, course.scores.unit
        seen, design = course.timing, course.log_t50.design
        of_maximum = course.maximum.design.rows(as_in(course.maximum.design, rows))
        self.maximum = evaluate(logistic, course.maximum.at(draws, of_maximum, {}))
        rows = as_in(design, rows)
        matrix = design.rows(rows)
        self.log_t50 = course.log_t50.at(draws, matrix, {})
        self.slope = np.exp(course.log_slope.at(draws, matrix, {}))

        # The dishes of the same treatment say when it was inspected; failing that, all dishes do.
        both = distinct(pd.concat([design.frame, rows], ignore_index=True))[1]
        facts = ["first", "last", "germinated", "earliest", "latest", "in_one_interval"]
        facts += ["no_end_seen"]
        dishes = pd.DataFrame({name: getattr(seen, name) for name in facts}).astype(float)
        own = dishes.groupby(both[: len(dishes)]).max().reindex(both[len(dishes) :])
        self.first = own["first"].fillna(seen.first.max()).to_numpy()
        self.last = own["last"].fillna(seen.last.max()).to_numpy()
        self.earliest, self.latest = own["earliest"].to_numpy(), own["latest"].to_numpy()
        self.in_one_interval = (own["in_one_interval"] == 1).to_numpy()

        self.timed = follows(design, seen.timed, matrix)
        self.early = ~self.timed & (own["germinated"] > 0).to_numpy()
        self.empty = (~self.timed & ~self.early) | (own["germinated"] == 0).to_numpy()
        self.by_last = np.where(self.timed, self.progress(self.last), 1.0)
        unfinished = np.median(self.by_last, axis=(0, 1)) < _NEARLY_DONE
        # The counts must show the levelling off, so the prior's leaning towards it is taken out.
        weights = curves.stopping_weight(self.by_last) ** -float(course.expects_to_finish)
        mostly_to_come = np.average(self.by_last < 0.5, axis=(0, 1), weights=weights)
        no_end_seen = self.timed & (own["no_end_seen"] == 1).to_numpy()
        self.cut = no_end_seen | (mostly_to_come > _CUT_OFF)
        self.rising = ~self.cut & ((mostly_to_come > _RISING) | unfinished)

    def progress(self, time: Any, shift: Any = 0.0) -> Floats:
        """The share of the germinating seeds that is up by `time`, in a dish `shift` slower."""
        return evaluate(self._curve, self.slope * (curves.log_time(time) - self.log_t50 - shift))[0]

    def time_of(self, share: Any) -> Floats:
        """When that share of the germinating seeds is up."""
        with np.errstate(over="ignore"):
            return np.exp(self.log_t50 + curves.inverse(self._curve, share) / self.slope)

    def clock(self, time: float) -> str:
        return clock(time, self._unit)


def as_in(design: Design, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of one formula, which may take as a number what the other takes as a factor."""
    return rows[design.frame.columns].astype(dict.fromkeys(design.covariates, float))
