"""Repeats of a time course, and what `ppc` and `compare` measure in them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import kl_div

from priorwise.core.arrays import Counts, Floats, Positions, distinct_rows
from priorwise.models.backend import evaluate
from priorwise.models.checks import lack_of_fit, statistics
from priorwise.models.parts import intervals
from priorwise.models.parts.final_counts import Spread
from priorwise.models.parts.quadrature import log_average
from priorwise.models.protocol import Discrepancy, Posterior, Statistic
from priorwise.models.time_course.setup import Setup

# The usual least for a test of fit. Sparser intervals add more noise than evidence.
_SEEDS_IN_A_RUN = 5


def replicate(course: Setup, draws: Posterior, rng: np.random.Generator) -> Counts:
    """Each interval's count in new dishes, which have speeds of their own."""
    maximum, log_t50, slope = course.fitted(draws)
    if course.dishes:
        log_t50 += course.speed_sd(draws) * rng.standard_normal(log_t50.shape)
    return intervals.simulate(
        rng, course.intervals, course.curve, [log_t50, slope], maximum, course.spread(draws)
    )


def log_likelihood_of_dishes(course: Setup, draws: Posterior) -> Floats:
    """The log probability of each dish's counts as a new dish's, whose speed is not known."""
    maximum, log_t50, slope = course.fitted(draws)
    spread = course.spread(draws)

    def given_speed(effect: Any) -> Floats:
        return intervals.log_likelihood_of_dishes(
            course.intervals, course.curve, [log_t50 + effect, slope], maximum, spread
        )

    if not course.dishes:
        return given_speed(0.0)
    # A dish's counts locate its log t50 to about this, and its drawn effect is near their peak.
    resolution = 2 / slope / np.sqrt(1 + course.intervals.germinated)
    near = draws["log_t50_group_effects"]
    return log_average(given_speed, course.speed_sd(draws), near, resolution)


def log_likelihood_of_seeds(course: Setup, draws: Posterior) -> tuple[Floats, Counts]:
    """A seed is left out of a dish whose own speed stays known."""
    maximum, _, slope = course.fitted(draws)
    parameters = [course.log_t50.fitted(draws), slope]
    spread = course.spread(draws)
    return intervals.log_likelihood_of_seeds(
        course.intervals, course.curve, parameters, maximum, spread
    )


def features(course: Setup, draws: Posterior) -> list[Statistic | Discrepancy]:
    """Each treatment's final germination and curve, and how dishes vary about the formulas."""
    data, trials = course.intervals, course.intervals.sown
    names, treatment = statistics.treatments(course.frame)
    replicates = distinct_rows(course.frame)[1]
    of_dish = statistics.totals(data.dish)
    some = {name: values[:, :50] for name, values in draws.items()}
    fitted = _by_last_count(course, some)[0].mean(axis=(0, 1))

    def speed_spread(counts: NDArray[Any]) -> Floats:
        """The share of the variance in log time, within treatments, that lies between dishes."""
        seeds, sums = of_dish(counts), of_dish(counts * data.log_middle)
        pool = statistics.totals(replicates)
        within = (sums**2 / np.maximum(seeds, 1)).sum(axis=1)
        pooled = (pool(sums) ** 2 / np.maximum(pool(seeds), 1)).sum(axis=1)
        return ((within - pooled) / (counts @ data.log_middle**2 - pooled + 1e-3))[:, None]

    advice = "Try an interaction, or C() in place of a straight line."
    final = statistics.germination(names, treatment, trials, advice)
    spread = statistics.spread(replicates, trials, fitted, course.dishes is not None)
    found: list[Statistic | Discrepancy] = [
        final._replace(measure=lambda counts: final.measure(of_dish(counts))),
        _gap_from_the_curve(course, some, names, treatment),
    ]
    if len(replicates) > replicates.max() + 1:
        found += [
            spread._replace(measure=lambda counts: spread.measure(of_dish(counts))),
            spread._replace(name="spread in speed between dishes", measure=speed_spread),
        ]
    if course.dishes and len(names) < len(treatment):
        patterns = {"treatments": lack_of_fit.by_cell(treatment)}
        of_maximum, of_timing = (len(each.coefficients) < len(names) for each in course.designs)
        if of_maximum:
            model = partial(_by_last_count, course)
            counts = data.germinated, trials
            found.append(lack_of_fit.of_counts(patterns, *counts, model, advice, of_dish))
        if of_timing:
            name = "distance from the formula for timing"
            found.append(lack_of_fit.of_effects(name, patterns, "log_t50_group_effects", advice))
    return found


def _with_own_speeds(course: Setup, draws: Posterior) -> tuple[Floats, Floats]:
    """`intervals.progress` for the dishes at hand, with the axes (draw, interval)."""
    parameters = [course.log_t50.fitted(draws), np.exp(course.log_slope.fitted(draws))]
    flat = [each.reshape(-1, each.shape[-1]) for each in parameters]
    return intervals.progress(course.intervals, course.curve, flat)


def _by_last_count(course: Setup, draws: Posterior) -> tuple[Floats, Spread | None]:
    """The share of each dish's seeds that is expected by its last count, and the spread in it."""
    maximum, log_t50, slope = course.fitted(draws)
    data = course.intervals
    up = np.where(data.timed, evaluate(course.curve, data.last_time, log_t50, slope)[0], 1.0)
    return maximum * up, course.spread(draws)


def _gap_from_the_curve(
    course: Setup, some: Posterior, names: list[str], treatment: Positions
) -> Discrepancy:
    """The deviance of each treatment's pooled counts, given its dishes' totals and speeds."""
    data = course.intervals

    def expected(at_start: Floats, at_end: Floats) -> Floats:
        by_last = np.maximum(at_end[:, data.last_interval], 1e-300)
        return (data.germinated / by_last)[:, data.dish] * (at_end - at_start)

    key = pd.DataFrame({"treatment": treatment[data.dish], "start": data.start, "end": data.end})
    spans, span = distinct_rows(key)
    usual = statistics.totals(span)(expected(*_with_own_speeds(course, some)).mean(axis=0))
    run = _runs(usual, spans["treatment"].to_numpy())
    pooled = statistics.totals(run[span])
    of_treatment = statistics.totals(spans["treatment"].groupby(run).first().to_numpy())

    def measure(
        draws: Posterior, repeats: NDArray[Any], rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        progress = _with_own_speeds(course, draws)
        fitted = np.maximum(pooled(expected(*progress)), 1e-12)

        def deviance(counts: NDArray[Any]) -> Floats:
            values = 2 * of_treatment(kl_div(pooled(counts), fitted))
            return np.column_stack([values, values.sum(axis=1)]) if len(names) > 1 else values

        again = intervals.over_intervals(rng, data, *progress, data.germinated)
        return deviance(data.count[None]), deviance(again)

    labels = [*names, "all together"] if len(names) > 1 else names
    advice = "Try another curve=. Two flushes, a sudden start or a missed count fit none."
    return Discrepancy("gap from the curve", labels, measure, advice)


def _runs(expected: Floats, treatment: Positions) -> Positions:
    """Join a treatment's neighbouring intervals until each run expects enough seeds."""
    run, number, total = np.empty(len(expected), dtype=np.intp), -1, 0.0
    to_come = pd.Series(expected[::-1]).groupby(treatment[::-1]).cumsum().to_numpy()[::-1]
    is_first = np.diff(treatment, prepend=-1) != 0
    for at, seeds in enumerate(expected):
        if is_first[at] or min(total, to_come[at]) >= _SEEDS_IN_A_RUN:
            number, total = number + 1, 0.0
        run[at], total = number, total + seeds
    return run
