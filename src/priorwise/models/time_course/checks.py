"""Repeats of a time course, and what `ppc` and `compare` measure in them."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.models.backend import evaluate
from priorwise.models.design.matrix import distinct
from priorwise.models.parts import final_counts as germinated
from priorwise.models.parts import statistics
from priorwise.models.parts.links import logistic
from priorwise.models.protocol import Posterior, Statistic
from priorwise.models.time_course.curves import log_time
from priorwise.results.estimate import Floats

if TYPE_CHECKING:
    from priorwise.models.time_course.model import TimeCourse


def replicate(
    course: "TimeCourse", draws: Posterior, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Each interval's count in new dishes, which have speeds of their own."""
    seen = course.timing
    log_t50 = course.log_t50.fitted(draws, in_groups=False)
    if course.dish_variation:
        sd = course.log_t50.sd_between(draws, ["dish"])
        log_t50 += sd[..., None] * rng.standard_normal(log_t50.shape)
    before, up = _progress(course, draws, log_t50)
    final = _maximum(course, draws) * up[..., _closers(course)]
    left = germinated.simulate(rng, course.scores.trials, final, draws.get("dish_sd"))
    # Going back from the last count, each interval takes its share of the seeds that are left.
    with np.errstate(invalid="ignore"):
        chance = np.clip(np.nan_to_num(1 - before / up, nan=1.0), 0, 1)
    counts = np.zeros(up.shape, dtype=np.int64)
    from_last = _closers(course)[seen.dish] - np.arange(len(seen.dish))
    for step in range(from_last.max() + 1):
        at = np.flatnonzero(from_last == step)
        counts[..., at] = rng.binomial(left[..., seen.dish[at]], chance[..., at])
        left[..., seen.dish[at]] -= counts[..., at]
    return counts


def features(course: "TimeCourse", draws: Posterior) -> list[Statistic]:
    """Per treatment, final germination and the curve's fit. Overall, the spread between dishes."""
    seen, trials = course.timing, course.scores.trials
    names, treatment = statistics.treatments(course.frame)
    replicates = distinct(course.frame)[1]
    of_dish = statistics.totals(seen.dish)
    some = {name: values[:, :50] for name, values in draws.items()}
    log_t50 = course.log_t50.fitted(some, in_groups=False)
    up = _progress(course, some, log_t50)[1].mean(axis=(0, 1))
    closers = _closers(course)
    fitted = _maximum(course, some).mean(axis=(0, 1)) * up[closers]

    # One column for each inspection of each treatment, in the order of the treatments.
    inspections, which = distinct(pd.DataFrame({"of": treatment[seen.dish], "end": seen.end}))
    of_inspection = statistics.totals(which)
    firsts = np.flatnonzero(np.diff(inspections["of"], prepend=-1))
    expected = up / np.maximum(up[closers], 1e-300)[seen.dish]

    def widest_gap(counts: NDArray[Any]) -> Floats:
        final = of_dish(counts)
        running = np.cumsum(counts, axis=1) - (np.cumsum(final, axis=1) - final)[:, seen.dish]
        gaps = np.abs(of_inspection(running - final[:, seen.dish] * expected))
        seeds = np.maximum(statistics.totals(treatment)(final), 1)
        return np.maximum.reduceat(gaps, firsts, axis=1) / seeds

    def speed_spread(counts: NDArray[Any]) -> Floats:
        """The share of the variance in log time, within treatments, that lies between dishes."""
        seeds, sums = of_dish(counts), of_dish(counts * seen.log_middle)
        pool = statistics.totals(replicates)
        within = (sums**2 / np.maximum(seeds, 1)).sum(axis=1)
        pooled = (pool(sums) ** 2 / np.maximum(pool(seeds), 1)).sum(axis=1)
        return ((within - pooled) / (counts @ seen.log_middle**2 - pooled + 1e-3))[:, None]

    advice = "Try an interaction, or C() in place of a straight line."
    final = statistics.germination(names, treatment, trials, advice)
    spread = statistics.spread(replicates, trials, fitted, course.dish_variation)
    advice = "Try another curve=. Germination in two flushes, or a missed count, fits none."
    found = [
        final._replace(measure=lambda counts: final.measure(of_dish(counts))),
        Statistic("gap from the curve", names, widest_gap, advice, "points", only_if_high=True),
    ]
    if len(replicates) > replicates.max() + 1:
        found += [
            spread._replace(measure=lambda counts: spread.measure(of_dish(counts))),
            spread._replace(name="spread in speed between dishes", measure=speed_spread),
        ]
    return found


def of_each_seed(course: "TimeCourse", draws: Posterior) -> tuple[Floats, NDArray[np.int64]]:
    """The log probability of one seed's fate given the rest of its dish, and how many share it."""
    seen, trials = course.timing, course.scores.trials
    before, up = _progress(course, draws, course.log_t50.fitted(draws))
    by_last = up[..., _closers(course)]
    final, failed = _maximum(course, draws) * by_last, trials - seen.germinated
    success, failure = final, 1 - final
    if course.dish_variation:
        alpha, beta = evaluate(germinated.beta_shapes, final, draws["dish_sd"][..., None])
        others = alpha + beta + trials - 1
        success, failure = (alpha + seen.germinated - 1) / others, (beta + failed - 1) / others
    fates = np.concatenate([(success / by_last)[..., seen.dish] * (up - before), failure], axis=-1)
    return np.log(np.maximum(fates, 1e-300)), np.concatenate([seen.count, failed])


def _maximum(course: "TimeCourse", draws: Posterior) -> Floats:
    return evaluate(logistic, course.maximum.fitted(draws))


def _closers(course: "TimeCourse") -> NDArray[np.intp]:
    """The position of each dish's last interval."""
    return np.flatnonzero(np.diff(course.timing.dish, append=-1))


def _progress(course: "TimeCourse", draws: Posterior, log_t50: Floats) -> tuple[Floats, Floats]:
    """The share of the germinating seeds that is up at the start and end of each interval."""
    seen = course.timing
    slope = np.exp(course.log_slope.fitted(draws))[..., seen.dish]
    up = evaluate(course.curve, slope * (log_time(seen.end) - log_t50[..., seen.dish]))[0]
    up = np.where(seen.timed[seen.dish], up, 1.0)
    return np.where(seen.start == 0, 0.0, np.roll(up, 1, axis=-1)), up
