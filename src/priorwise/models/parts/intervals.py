"""Counts between inspections, under any curve of germination against time.

A curve is a function of tensors, `curve(time, *parameters)`. It gives the share of the germinating
seeds that are up by then, and the share still to come: both, so that each tail keeps its digits.
Each parameter has one value for each dish, along its last axis.

A dish's seeds that are up by its last inspection are a final count, as in a trial. Given that
count, they are multinomial over the dish's intervals. Seeds removed part-way are censored.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from priorwise.core.arrays import Counts, Floats, Mask, Positions
from priorwise.models.backend import Tensor, evaluate, pm, pt
from priorwise.models.parts import censoring, final_counts
from priorwise.models.parts.final_counts import Shapes, Spread
from priorwise.scores.scores import Scores

Curve = Callable[..., tuple[Tensor, Tensor]]

# This stands in for a share that has underflowed, so that its log and gradient stay finite.
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Intervals:
    """`dish`, `start`, `end`, `count` and `removed` are by interval; `sown` and `timed`, by dish.

    A dish that is not `timed` follows no curve: all that it germinates comes by its first count.
    """

    dish: Positions
    start: Floats
    end: Floats
    count: Counts
    removed: Counts
    sown: Counts
    timed: Mask

    @classmethod
    def of(cls, scores: Scores) -> Intervals:
        """The intervals of a score sheet, with every dish timed."""
        table = scores.table
        return cls(
            dish=table["dish"].to_numpy(np.intp),
            start=table["start"].to_numpy(float),
            end=table["end"].to_numpy(float),
            count=table["count"].to_numpy(np.int64),
            removed=scores.removed,
            sown=scores.trials,
            timed=np.ones(len(scores.trials), dtype=bool),
        )

    @cached_property
    def first_interval(self) -> Positions:
        """The position of each dish's first interval."""
        return np.flatnonzero(np.diff(self.dish, prepend=-1))

    @cached_property
    def last_interval(self) -> Positions:
        return np.flatnonzero(np.diff(self.dish, append=-1))

    @property
    def first_time(self) -> Floats:
        """The time of each dish's first inspection."""
        return self.end[self.first_interval]

    @property
    def last_time(self) -> Floats:
        return self.end[self.last_interval]

    @cached_property
    def germinated(self) -> Counts:
        """Each dish's count by its last inspection."""
        return np.add.reduceat(self.count, self.first_interval)

    @cached_property
    def censored(self) -> Counts:
        """The seeds removed at the end of each interval that might yet have germinated."""
        return self.removed * ((self.end < self.last_time[self.dish]) & self.timed[self.dish])

    @cached_property
    def kept(self) -> Counts:
        """Each dish's seeds that were followed to the end."""
        return self.sown - np.add.reduceat(self.censored, self.first_interval)

    @cached_property
    def removals(self) -> tuple[Floats, Floats]:
        """The number and the time of the censored seeds, with the axes (dish, removal)."""
        at = np.flatnonzero(self.censored)
        turn = self.running_totals(self.censored > 0)[at] - 1
        times = np.tile(self.last_time[:, None], turn.max(initial=0) + 1)
        numbers = np.zeros(times.shape)
        numbers[self.dish[at], turn], times[self.dish[at], turn] = self.censored[at], self.end[at]
        return numbers, times

    @cached_property
    def exposure(self) -> Floats:
        """The share of the seeds still to germinate that was in the dish during each interval."""
        left = self.sown[self.dish] - self.running_totals(self.count + self.censored)
        logs = np.log(np.maximum(left, 1e-9) / np.maximum(left + self.censored, 1e-9))
        return np.exp(self.running_totals(logs) - logs)

    @property
    def informative(self) -> Mask:
        """The intervals that add to the likelihood of the timing."""
        return (self.count > 0) & self.timed[self.dish]

    @property
    def log_middle(self) -> Floats:
        """The log of each interval's midpoint."""
        return np.log((self.start + self.end) / 2)

    def without(self, dish: int) -> Intervals:
        """The same inspections, with no seeds in one dish."""
        sown = np.where(np.arange(len(self.sown)) == dish, 0, self.sown)
        others = self.dish != dish
        return replace(self, count=self.count * others, removed=self.removed * others, sown=sown)

    def running_totals(self, counts: NDArray[Any]) -> NDArray[Any]:
        """Each dish's total so far, for counts that have the intervals on their last axis."""
        running = np.cumsum(counts, axis=-1)
        earlier_dishes = (running - counts)[..., self.first_interval]
        return running - earlier_dishes[..., self.dish]

    def coords(self) -> dict[str, list[str]]:
        """The dimensions that `observed_rows.observe` needs, besides "dish"."""
        most = np.bincount(self.dish).max()
        numbers = [str(number) for number in range(1, most + 1)]
        return {"inspection": numbers, "found_at": [*numbers, "not germinated"]}

    def inputs(self) -> dict[str, NDArray[Any]]:
        """The data that `observe_sparsely` needs."""
        used, (removed, removed_at) = self.informative, self.removals
        return {
            **({"removed": removed, "removed_at": removed_at} if removed.any() else {}),
            "successes": self.germinated.astype(float),
            "trials": self.kept.astype(float),
            "timed": self.timed.astype(float),
            "last": self.last_time,
            "of_dish": self.dish[used],
            "start": self.start[used],
            "end": self.end[used],
            "count": self.count[used].astype(float),
        }


def share_between(curve: Curve, start: Tensor, end: Tensor, *parameters: Tensor) -> Tensor:
    """F(end) - F(start), written so that it does not cancel in either tail."""
    up_at_start, left_at_start = curve(start, *parameters)
    up_at_end, left_at_end = curve(end, *parameters)
    return up_at_end * left_at_start - up_at_start * left_at_end


def observe_sparsely(
    data: Mapping[str, Tensor],
    curve: Curve,
    parameters: Sequence[Tensor],
    maximum: Tensor,
    spread: Spread | None,
) -> None:
    """That of `observed_rows.observe` up to a constant, without the empty intervals."""
    by_last = pt.switch(data["timed"], curve(data["last"], *parameters)[0], 1)
    final_counts.observe(data["successes"], data["trials"], maximum * by_last, spread)
    dish = data["of_dish"]
    shares = share_between(curve, data["start"], data["end"], *(each[dish] for each in parameters))
    pm.Potential("when", data["count"] * pt.log(shares / by_last[dish]))
    if "removed" in data:
        by_then = curve(data["removed_at"], *(each[:, None] for each in parameters))[0]
        done = pt.minimum(by_then / (by_last[:, None] + TINY), 1)
        sd, shapes = spread or (None, None)
        counts = data["successes"], data["trials"]
        logs = censoring.log_probability(
            shapes, data["removed"], done, *counts, maximum * by_last, sd
        )
        pm.Potential("censored", logs)


def progress(data: Intervals, curve: Curve, parameters: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The share of the germinating seeds that is up at the start and end of each interval."""
    at_end = evaluate(curve, data.end, *(each[..., data.dish] for each in parameters))[0]
    at_end = np.where(data.timed[data.dish], at_end, 1.0)
    return np.where(data.start == 0, 0.0, np.roll(at_end, 1, axis=-1)), at_end


def simulate(
    rng: np.random.Generator,
    data: Intervals,
    curve: Curve,
    parameters: Sequence[Floats],
    maximum: Floats,
    spread: Spread | None,
) -> Counts:
    """Each interval's count in new dishes."""
    at_start, at_end = progress(data, curve, parameters)
    by_last = at_end[..., data.last_interval]
    own = final_counts.own_germination(rng, maximum * by_last, spread)
    own_maximum = (own / np.maximum(by_last, TINY))[..., data.dish]
    return _in_turn(
        rng, data, own_maximum * at_start, own_maximum * at_end, data.sown, data.censored
    )


def over_intervals(
    rng: np.random.Generator, data: Intervals, at_start: Floats, at_end: Floats, germinated: Counts
) -> Counts:
    """Each dish's germinated seeds, shared among its intervals at random, as `progress` says."""
    by_last = at_end[..., data.last_interval][..., data.dish]
    with np.errstate(invalid="ignore"):
        before, after = np.nan_to_num(at_start / by_last), np.nan_to_num(at_end / by_last, nan=1.0)
    return _in_turn(rng, data, before, after, germinated, np.zeros_like(data.count))


def _in_turn(
    rng: np.random.Generator,
    data: Intervals,
    before: Floats,
    after: Floats,
    seeds: Counts,
    removed: Counts,
) -> Counts:
    """Each interval takes its share of the seeds that are left, given the shares up at its ends."""
    left = np.broadcast_to(seeds, (*after.shape[:-1], len(data.sown))).copy()
    chance = np.clip((after - before) / np.maximum(1 - before, TINY), 0, 1)
    counts = np.zeros(after.shape, dtype=np.int64)
    turn = np.arange(len(data.dish)) - data.first_interval[data.dish]
    for step in range(turn.max() + 1):
        at = np.flatnonzero(turn == step)
        dish = data.dish[at]
        counts[..., at] = rng.binomial(left[..., dish], chance[..., at])
        left[..., dish] = np.maximum(left[..., dish] - counts[..., at] - removed[at], 0)
    return counts


def log_likelihood_of_dishes(
    data: Intervals,
    curve: Curve,
    parameters: Sequence[Floats],
    maximum: Floats,
    spread: Spread | None,
) -> Floats:
    """The log probability of all of each dish's counts."""
    by_last = np.where(data.timed, evaluate(curve, data.last_time, *parameters)[0], 1.0)
    how_many = final_counts.log_probability(data.germinated, data.kept, maximum * by_last, spread)
    if data.censored.any():
        removed, times = data.removals
        by_then = evaluate(curve, times, *(each[..., None] for each in parameters))[0]
        done = np.minimum(by_then / (by_last[..., None] + TINY), 1)
        sd, shapes = spread or (0.0, None)
        counts = data.germinated, data.kept
        how_many += evaluate(_censored(shapes), removed, done, *counts, maximum * by_last, sd)
    used = data.informative
    dish = data.dish[used]
    of_intervals = [each[..., dish] for each in parameters]
    shares = evaluate(_between(curve), data.start[used], data.end[used], *of_intervals)
    logs = np.log(np.maximum(shares, TINY)) - np.log(np.maximum(by_last, TINY))[..., dish]
    when = np.zeros(how_many.shape)
    firsts = np.flatnonzero(np.diff(dish, prepend=-1))
    when[..., dish[firsts]] = np.add.reduceat(data.count[used] * logs, firsts, axis=-1)
    orders = gammaln(data.germinated + 1) - np.bincount(data.dish, gammaln(data.count + 1))
    return how_many + when + orders


@cache
def _between(curve: Curve) -> Callable[..., Tensor]:
    """`evaluate` keeps its work for each function, so each curve must always get the same one."""
    return partial(share_between, curve)


@cache
def _censored(shapes: Shapes | None) -> Callable[..., Tensor]:
    return partial(censoring.log_probability, shapes)


def log_likelihood_of_seeds(
    data: Intervals,
    curve: Curve,
    parameters: Sequence[Floats],
    maximum: Floats,
    spread: Spread | None,
) -> tuple[Floats, Counts]:
    """The log probability of one seed's fate given the rest of its dish, and how many share it.

    The fates are each interval, not germinating in each dish, and then each removal.
    """
    at_start, at_end = progress(data, curve, parameters)
    by_last = at_end[..., data.last_interval]
    mean, failed = maximum * by_last, data.kept - data.germinated
    success, failure = mean, 1 - mean
    if spread is not None:
        alpha, beta = evaluate(spread.shapes, mean, spread.sd)
        others = alpha + beta + data.kept - 1
        success, failure = (alpha + data.germinated - 1) / others, (beta + failed - 1) / others
    in_interval = (success / by_last)[..., data.dish] * (at_end - at_start)
    at = np.flatnonzero(data.censored)
    not_yet = 1 - (success / by_last)[..., data.dish[at]] * at_end[..., at]
    fates = np.concatenate([in_interval, failure, not_yet], axis=-1)
    return np.log(np.maximum(fates, TINY)), np.concatenate([data.count, failed, data.censored[at]])
