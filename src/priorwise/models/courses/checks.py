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
from priorwise.models.courses.course import Course
from priorwise.models.parts import intervals
from priorwise.models.parts.final_counts import Spread
from priorwise.models.parts.quadrature import log_average
from priorwise.models.protocol import Discrepancy, Posterior, Statistic

# The usual least for a test of fit. Sparser intervals add more noise than evidence.
_SEEDS_IN_A_RUN = 5


def replicate(course: Course, draws: Posterior, rng: np.random.Generator) -> Counts:
    """Each interval's count in new dishes, which have speeds of their own."""
    maximum, parameters = course.fitted(draws)
    parameters = _shifted(parameters, course.speed_sd(draws) * rng.standard_normal(maximum.shape))
    spread = course.spread(draws)
    return intervals.simulate(rng, course.intervals, course.curve, parameters, maximum, spread)


def log_likelihood_of_dishes(course: Course, draws: Posterior) -> Floats:
    """The log probability of each dish's counts as a new dish's, whose speed is not known."""
    data, (maximum, parameters), spread = (
        course.intervals,
        course.fitted(draws),
        course.spread(draws),
    )

    def given_speed(effect: Any) -> Floats:
        own = _shifted(parameters, effect)
        return intervals.log_likelihood_of_dishes(data, course.curve, own, maximum, spread)

    if not course.dishes:
        return given_speed(0.0)
    # A dish's counts locate its speed to about this, and its drawn effect is near their peak.
    resolution = 0.3 / np.sqrt(1 + data.germinated)
    return log_average(given_speed, course.speed_sd(draws), course.dish_effects(draws), resolution)


def log_likelihood_of_seeds(course: Course, draws: Posterior) -> tuple[Floats, Counts]:
    """A seed is left out of a dish whose own speed stays known."""
    maximum, parameters = course.fitted(draws)
    own, spread = _shifted(parameters, course.dish_effects(draws)), course.spread(draws)
    return intervals.log_likelihood_of_seeds(course.intervals, course.curve, own, maximum, spread)


def features(course: Course, draws: Posterior) -> list[Statistic | Discrepancy]:
    """Each treatment's final germination and curve, and how dishes vary about the formulas."""
    data, trials = course.intervals, course.intervals.sown
    names, treatment = statistics.treatments(course.frame.drop(columns=course.groups))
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

    advice = course.if_treatments_misfit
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
    within_groups = {}
    if course.groups and len(names) > 1 and len(replicates) > replicates.max() + 1:
        within_groups["treatments within groups"] = lack_of_fit.by_cell(replicates)
    of_maximum, of_timing = (
        within_groups | {"treatments": lack_of_fit.by_cell(treatment)}
        if len(design.coefficients) < len(names) < len(treatment)
        else within_groups
        for design in course.designs
    )
    if course.dishes and of_maximum:
        model, counts = partial(_by_last_count, course), (data.germinated, trials)
        found.append(lack_of_fit.of_counts(of_maximum, *counts, model, advice, of_dish))
    if course.dishes and of_timing:
        name = "distance from the formula for timing"
        found.append(lack_of_fit.of_effects(name, of_timing, course.dish_effects, advice))
    return found


def _shifted(parameters: list[Floats], effect: Any) -> list[Floats]:
    return [parameters[0] + effect, *parameters[1:]]


def _seen(course: Course, parameters: list[Floats]) -> tuple[Floats, Floats]:
    """`intervals.progress`, less the seeds that were removed before they could germinate."""
    data = course.intervals
    at_start, at_end = intervals.progress(data, course.curve, parameters)
    if not data.censored.any():
        return at_start, at_end
    shares = data.exposure * (at_end - at_start)
    at_end = data.running_totals(shares)
    return np.maximum(at_end - shares, 0), at_end


def _with_own_speeds(course: Course, draws: Posterior) -> tuple[Floats, Floats]:
    """`_seen` for the dishes at hand, with the axes (draw, interval)."""
    parameters = _shifted(course.fitted(draws)[1], course.dish_effects(draws))
    return _seen(course, [each.reshape(-1, each.shape[-1]) for each in parameters])


def _by_last_count(course: Course, draws: Posterior) -> tuple[Floats, Spread | None]:
    """The share of each dish's seeds that is expected by its last count, and the spread in it."""
    data, (maximum, parameters) = course.intervals, course.fitted(draws)
    if data.censored.any():
        up = _seen(course, parameters)[1][..., data.last_interval]
    else:
        up = np.where(data.timed, evaluate(course.curve, data.last_time, *parameters)[0], 1.0)
    return maximum * up, course.spread(draws)


def _gap_from_the_curve(
    course: Course, some: Posterior, names: list[str], treatment: Positions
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
    return Discrepancy("gap from the curve", labels, measure, course.if_curves_misfit)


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
