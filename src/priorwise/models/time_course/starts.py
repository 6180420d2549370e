"""A time course's coordinates and first points for the sampler, from rough fits to its counts."""

from typing import Any

import numpy as np

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.models.coordinates.predictor import Coordinates
from priorwise.models.coordinates.share import ShareCoordinates
from priorwise.models.courses.curves import LOG_OF_ZERO
from priorwise.models.time_course.counts import Pooled
from priorwise.models.time_course.setup import Setup


class Starts:
    """The coordinates of each predictor.

    A treatment's anchor is the log time at which its curve is best known: the inspections at which
    some of its seeds were up and some were still to come.
    """

    def __init__(self, course: Setup) -> None:
        self._course = course
        data, pooled = course.intervals, course.pooled
        counts = data.count.astype(float)

        middle, variance = _log_times(pooled)
        running = data.running_totals(data.count)
        straddling = running * (1 - running / np.maximum(data.germinated, 1)[data.dish])
        anchor = _mean(pooled, np.log(data.end), straddling, middle, 0.1)
        passed = np.clip((np.exp(anchor)[data.dish] - data.start) / (data.end - data.start), 0, 1)
        self._share_by_anchor = _mean(pooled, passed, counts, 0.5, 1)

        # Chains start from shallow curves, under which even the latest seed is possible.
        with np.errstate(divide="ignore"):
            tail = np.maximum(np.log(pooled.latest), LOG_OF_ZERO) - anchor
        log_slope = -np.log(np.maximum(2 * np.sqrt(variance), np.maximum(tail / 2.5, 0.5)))

        seeds = data.germinated * data.timed
        if course.groups:
            variance = _log_times(Pooled(data, distinct_rows(course.frame)[1]))[1]
        self.maximum = ShareCoordinates(course.maximum, data.germinated, data.kept)
        self.log_t50 = Coordinates(course.log_t50, anchor, seeds / variance)
        self.log_slope = Coordinates(course.log_slope, log_slope, seeds.astype(float))
        self.all = self.maximum, self.log_t50, self.log_slope

    def axis_weights(self) -> Floats:
        """How far each dish's slope narrows each coordinate of log t50."""
        # If one interval holds every seed, a steeper curve hardly narrows t50.
        return self.log_t50.axis_weights() * np.where(self._course.pooled.in_one_interval, 0.4, 1)

    def first_point(self, rng: np.random.Generator) -> dict[str, Floats]:
        # Each curve starts through its counts. From far away, a chain can go flat and stay there.
        lead = self._course.curve.z_of(np.clip(self._share_by_anchor, 0.02, 0.98))
        dishes = self._course.dishes
        return (
            (dishes.start(rng) if dishes else {})
            # In logits. No seed comes before so short a lag.
            | ({"lag": rng.uniform(-3, -1, 1)} if self._course.curve.has_lag else {})
            | self.maximum.start(rng)
            | self.log_t50.start(rng, 0.5, -lead)
            | self.log_slope.start(rng, 0.2)
        )


def _mean(pooled: Pooled, values: Floats, weights: Floats, default: Any, pull: float) -> Floats:
    """A weighted mean in each treatment, in which `default` has the weight `pull`."""
    total = pooled.over_seeds(np.add, weights * values, 0.0) + pull * default
    return total / (pooled.over_seeds(np.add, weights, 0.0) + pull)


def _log_times(pooled: Pooled) -> tuple[Floats, Floats]:
    """The mean and the variance of log time, among each treatment's seeds."""
    data, counts = pooled.data, pooled.data.count.astype(float)
    middle = _mean(pooled, data.log_middle, counts, 0.0, 1e-9)
    # A seed's time is spread evenly over its interval, which adds to the variance of log time.
    blur = (2 * (data.end - data.start) / (data.end + data.start)) ** 2 / 12
    squares = (data.log_middle - middle[data.dish]) ** 2 + blur
    return middle, _mean(pooled, squares, counts, 0.1, 1)
