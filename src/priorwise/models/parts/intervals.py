"""Counts between inspections, under any curve of germination against time.

A curve is a function of tensors, `curve(time, *parameters)`. It gives the share of the germinating
seeds that are up by then, and the share still to come: both, so that each tail keeps its digits.
Each parameter has one value for each dish, along its last axis.

A dish's seeds that are up by its last inspection are a final count, as in a trial. Given that
count, they are multinomial over the dish's intervals.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from priorwise.core.arrays import Counts, Floats, Mask, Positions
from priorwise.models.backend import Tensor, count_data, evaluate, pm, pt
from priorwise.models.parts import final_counts
from priorwise.models.parts.final_counts import Shapes, Spread
from priorwise.scores.scores import Scores

Curve = Callable[..., tuple[Tensor, Tensor]]

# This stands in for a share that has underflowed, so that its log and gradient stay finite.
_TINY = np.float64(1e-300)


@dataclass(frozen=True, eq=False)
class Intervals:
    """`dish`, `start`, `end` and `count` are by interval, and `sown` and `timed` by dish.

    A dish that is not `timed` follows no curve: all that it germinates comes by its first count.
    """

    dish: Positions
    start: Floats
    end: Floats
    count: Counts
    sown: Counts
    timed: Mask

    @classmethod
    def of(cls, scores: Scores) -> "Intervals":
        """The intervals of a score sheet, with every dish timed."""
        table = scores.table
        return cls(
            dish=table["dish"].to_numpy(np.intp),
            start=table["start"].to_numpy(float),
            end=table["end"].to_numpy(float),
            count=table["count"].to_numpy(np.int64),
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

    @property
    def informative(self) -> Mask:
        """The intervals that add to the likelihood of the timing."""
        return (self.count > 0) & self.timed[self.dish]

    @property
    def log_middle(self) -> Floats:
        """The log of each interval's midpoint."""
        return np.log((self.start + self.end) / 2)

    def without(self, dish: int) -> "Intervals":
        """The same inspections, with no seeds in one dish."""
        sown = np.where(np.arange(len(self.sown)) == dish, 0, self.sown)
        return replace(self, count=np.where(self.dish == dish, 0, self.count), sown=sown)

    def running_totals(self, counts: NDArray[Any]) -> NDArray[Any]:
        """Each dish's total so far, for counts that have the intervals on their last axis."""
        running = np.cumsum(counts, axis=-1)
        earlier_dishes = (running - counts)[..., self.first_interval]
        return running - earlier_dishes[..., self.dish]

    def coords(self) -> dict[str, list[str]]:
        """The dimensions that `observe` needs, besides "dish"."""
        most = np.bincount(self.dish).max()
        numbers = [str(number) for number in range(1, most + 1)]
        return {"inspection": numbers, "found_at": [*numbers, "not germinated"]}

    def inputs(self) -> dict[str, NDArray[Any]]:
        """The data that `observe_sparsely` needs."""
        used = self.informative
        return {
            "successes": self.germinated.astype(float),
            "trials": self.sown.astype(float),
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


def observe(
    data: Intervals,
    curve: Curve,
    parameters: Sequence[Tensor],
    maximum: Tensor,
    spread: Spread | None,
) -> None:
    """Add the counts to the model in context, as one variable with a row for each dish.

    The row has a count for each inspection, and then the seeds that did not germinate. A dish with
    fewer inspections than others repeats its last time, so that nothing can come there.
    """
    column = np.arange(len(data.dish)) - data.first_interval[data.dish]
    times = np.tile(data.last_time[:, None], column.max() + 1)
    times[data.dish, column] = data.end
    counts = np.column_stack([np.zeros(times.shape), data.sown - data.germinated])
    counts[data.dish, column] = data.count

    sown = count_data("sown", data.sown, dims="dish")
    end = pm.Data("time", times, dims=("dish", "inspection"))
    start = pt.concatenate([pt.zeros_like(end[:, :1]), end[:, :-1]], axis=1)
    shares = share_between(curve, start, end, *(each[:, None] for each in parameters))
    shares = pt.switch(data.timed[:, None], shares, pt.eq(start, 0))
    shares = pt.maximum(shares, 0) + _TINY
    by_last = shares.sum(axis=1, keepdims=True)
    mean = final_counts.clamped(maximum[:, None] * by_last)
    chances = pt.concatenate([mean * (shares / by_last) + _TINY, 1 - mean], axis=1)

    observed = {"observed": counts, "dims": ("dish", "found_at")}
    if spread is None:
        pm.Multinomial("germinated", sown, chances, **observed)
        return
    pm.CustomDist(
        "germinated",
        sown,
        chances,
        spread.sd,
        class_name="BetaBinomialMultinomial",
        signature="(),(k),()->(k)",
        dtype="int64",
        logp=partial(_varying_log_probability, spread.shapes),
        random=partial(_varying_counts, spread.shapes),
        **observed,
    )


def _varying_log_probability(
    shapes: Shapes, counts: Tensor, sown: Tensor, chances: Tensor, dish_sd: Tensor
) -> Tensor:
    germinated, mean = counts[..., :-1].sum(axis=-1), chances[..., :-1].sum(axis=-1)
    how_many = final_counts.log_probability_graph(shapes, germinated, sown, mean, dish_sd)
    when = pm.Multinomial.logp(counts[..., :-1], germinated, chances[..., :-1] / mean[..., None])
    return how_many + when


def _varying_counts(
    shapes: Shapes,
    sown: Counts,
    chances: Floats,
    dish_sd: Floats,
    rng: np.random.Generator,
    size: Any = None,
) -> Counts:
    if size is not None:
        chances = np.broadcast_to(chances, (*size, chances.shape[-1]))
    mean = chances[..., :-1].sum(axis=-1)
    germinated = rng.binomial(sown, rng.beta(*evaluate(shapes, mean, dish_sd)))
    when = rng.multinomial(germinated, chances[..., :-1] / mean[..., None])
    return np.concatenate([when, (sown - germinated)[..., None]], axis=-1)


def observe_sparsely(
    data: Mapping[str, Tensor],
    curve: Curve,
    parameters: Sequence[Tensor],
    maximum: Tensor,
    spread: Spread | None,
) -> None:
    """The likelihood of `observe` up to a constant, without the empty intervals, which add none."""
    by_last = pt.switch(data["timed"], curve(data["last"], *parameters)[0], 1)
    final_counts.observe(data["successes"], data["trials"], maximum * by_last, spread)
    dish = data["of_dish"]
    shares = share_between(curve, data["start"], data["end"], *(each[dish] for each in parameters))
    pm.Potential("when", data["count"] * pt.log(shares / by_last[dish]))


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
    mean = maximum * at_end[..., data.last_interval]
    germinated = final_counts.simulate(rng, data.sown, mean, spread)
    return over_intervals(rng, data, at_start, at_end, germinated)


def over_intervals(
    rng: np.random.Generator, data: Intervals, at_start: Floats, at_end: Floats, germinated: Counts
) -> Counts:
    """Each dish's germinated seeds, shared among its intervals at random, as `progress` says."""
    left = np.broadcast_to(germinated, (*at_end.shape[:-1], len(data.sown))).copy()
    # Going back from the last count, each interval takes its share of the seeds that are left.
    with np.errstate(invalid="ignore"):
        chance = np.clip(np.nan_to_num(1 - at_start / at_end, nan=1.0), 0, 1)
    counts = np.zeros(at_end.shape, dtype=np.int64)
    from_last = data.last_interval[data.dish] - np.arange(len(data.dish))
    for step in range(from_last.max() + 1):
        at = np.flatnonzero(from_last == step)
        counts[..., at] = rng.binomial(left[..., data.dish[at]], chance[..., at])
        left[..., data.dish[at]] -= counts[..., at]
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
    how_many = final_counts.log_probability(data.germinated, data.sown, maximum * by_last, spread)
    used = data.informative
    dish = data.dish[used]
    of_intervals = [each[..., dish] for each in parameters]
    shares = evaluate(_between(curve), data.start[used], data.end[used], *of_intervals)
    logs = np.log(np.maximum(shares, _TINY)) - np.log(np.maximum(by_last, _TINY))[..., dish]
    when = np.zeros(how_many.shape)
    firsts = np.flatnonzero(np.diff(dish, prepend=-1))
    when[..., dish[firsts]] = np.add.reduceat(data.count[used] * logs, firsts, axis=-1)
    orders = gammaln(data.germinated + 1) - np.bincount(data.dish, gammaln(data.count + 1))
    return how_many + when + orders


@cache
def _between(curve: Curve) -> Callable[..., Tensor]:
    """`evaluate` keeps its work for each function, so each curve must always get the same one."""
    return partial(share_between, curve)


def log_likelihood_of_seeds(
    data: Intervals,
    curve: Curve,
    parameters: Sequence[Floats],
    maximum: Floats,
    spread: Spread | None,
) -> tuple[Floats, Counts]:
    """The log probability of one seed's fate given the rest of its dish, and how many share it.

    The fates are each interval, and then not germinating in each dish.
    """
    at_start, at_end = progress(data, curve, parameters)
    by_last = at_end[..., data.last_interval]
    mean, failed = maximum * by_last, data.sown - data.germinated
    success, failure = mean, 1 - mean
    if spread is not None:
        alpha, beta = evaluate(spread.shapes, mean, spread.sd)
        others = alpha + beta + data.sown - 1
        success, failure = (alpha + data.germinated - 1) / others, (beta + failed - 1) / others
    in_interval = (success / by_last)[..., data.dish] * (at_end - at_start)
    fates = np.concatenate([in_interval, failure], axis=-1)
    return np.log(np.maximum(fates, _TINY)), np.concatenate([data.count, failed])
