"""Counts between inspections as one observed PyMC variable, with a row for each dish."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from priorwise.core.arrays import Counts, Floats
from priorwise.models.backend import Tensor, count_data, evaluate, pm, pt
from priorwise.models.parts import censoring, final_counts
from priorwise.models.parts.final_counts import Shapes, Spread
from priorwise.models.parts.intervals import TINY, Curve, Intervals, share_between


def observe(
    data: Intervals,
    curve: Curve,
    parameters: Sequence[Tensor],
    maximum: Tensor,
    spread: Spread | None,
) -> None:
    """Add the counts to the model in context, as one variable with a row for each dish.

    The row has a count for each inspection, and then the seeds that were not seen to germinate.
    A dish with fewer inspections than others repeats its last time, so that nothing can come there.
    """
    column = np.arange(len(data.dish)) - data.first_interval[data.dish]
    times = np.tile(data.last_time[:, None], column.max() + 1)
    times[data.dish, column] = data.end
    counts = np.column_stack([np.zeros(times.shape), data.sown - data.germinated])
    removed = np.zeros(times.shape, dtype=np.int64)
    counts[data.dish, column], removed[data.dish, column] = data.count, data.censored

    sown = count_data("sown", data.sown, dims="dish")
    end = pm.Data("time", times, dims=("dish", "inspection"))
    start = pt.concatenate([pt.zeros_like(end[:, :1]), end[:, :-1]], axis=1)
    shares = share_between(curve, start, end, *(each[:, None] for each in parameters))
    shares = pt.switch(data.timed[:, None], shares, pt.eq(start, 0))
    shares = pt.maximum(shares, 0) + TINY
    by_last = shares.sum(axis=1, keepdims=True)
    mean = final_counts.clamped(maximum[:, None] * by_last)
    chances = pt.concatenate([mean * (shares / by_last) + TINY, 1 - mean], axis=1)

    observed = {"observed": counts, "dims": ("dish", "found_at")}
    if spread is None and not removed.any():
        pm.Multinomial("germinated", sown, chances, **observed)
        return
    dish_sd, shapes = spread or (0.0, None)
    pm.CustomDist(
        "germinated",
        sown,
        chances,
        dish_sd,
        class_name="BetaBinomialMultinomial" if shapes else "CensoredMultinomial",
        signature="(),(k),()->(k)",
        dtype="int64",
        logp=partial(_log_probability, shapes, removed),
        random=partial(_counts, shapes, removed),
        **observed,
    )


def _log_probability(
    shapes: Shapes | None,
    removed: Counts,
    counts: Tensor,
    sown: Tensor,
    chances: Tensor,
    dish_sd: Tensor,
) -> Tensor:
    germinated, mean = counts[..., :-1].sum(axis=-1), chances[..., :-1].sum(axis=-1)
    kept = sown - removed.sum(axis=-1) if removed.any() else sown
    shares = chances[..., :-1] / mean[..., None]
    how_many = final_counts.log_probability_graph(shapes, germinated, kept, mean, dish_sd)
    logs = how_many + pm.Multinomial.logp(counts[..., :-1], germinated, shares)
    if removed.any():
        done, numbers = pt.minimum(shares.cumsum(axis=-1), 1), pt.as_tensor(1.0 * removed)
        logs += censoring.log_probability(shapes, numbers, done, germinated, kept, mean, dish_sd)
    return logs


def _counts(
    shapes: Shapes | None,
    removed: Counts,
    sown: Counts,
    chances: Floats,
    dish_sd: Floats,
    rng: np.random.Generator,
    size: Any = None,
) -> Counts:
    if size is not None:
        chances = np.broadcast_to(chances, (*size, chances.shape[-1]))
    mean = chances[..., :-1].sum(axis=-1)
    own = rng.beta(*evaluate(shapes, mean, dish_sd)) if shapes else mean
    left, waiting, counts = sown, np.ones(()), []
    for at in range(chances.shape[-1] - 1):
        chance = chances[..., at] * own / mean
        counts.append(rng.binomial(left, np.clip(chance / np.maximum(waiting, TINY), 0, 1)))
        left, waiting = np.maximum(left - counts[-1] - removed[:, at], 0), waiting - chance
    return np.stack([*counts, sown - sum(counts)], axis=-1)
