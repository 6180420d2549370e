"""Repeats of a time course, and what `ppc` and `compare` measure in them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Counts, Floats, distinct_rows
from priorwise.models.parts import intervals, statistics
from priorwise.models.parts.quadrature import log_average
from priorwise.models.protocol import Posterior, Statistic
from priorwise.models.time_course.setup import Setup


def replicate(course: Setup, draws: Posterior, rng: np.random.Generator) -> Counts:
    """Each interval's count in new dishes, which have speeds of their own."""
    maximum, log_t50, slope = course.fitted(draws)
    if course.dish_variation:
        log_t50 += course.speed_sd(draws) * rng.standard_normal(log_t50.shape)
    return intervals.simulate(
        rng, course.intervals, course.curve, [log_t50, slope], maximum, draws.get("dish_sd")
    )


def log_likelihood_of_dishes(course: Setup, draws: Posterior) -> Floats:
    """The log probability of each dish's counts as a new dish's, whose speed is not known."""
    maximum, log_t50, slope = course.fitted(draws)
    dish_sd = draws["dish_sd"] if course.dish_variation else None

    def given_speed(effect: Any) -> Floats:
        return intervals.log_likelihood_of_dishes(
            course.intervals, course.curve, [log_t50 + effect, slope], maximum, dish_sd
        )

    if not course.dish_variation:
        return given_speed(0.0)
    # A dish's counts locate its log t50 to about this, and its drawn effect is near their peak.
    resolution = 2 / slope / np.sqrt(1 + course.intervals.germinated)
    near = draws["log_t50_group_effects"]
    return log_average(given_speed, course.speed_sd(draws), near, resolution)


def log_likelihood_of_seeds(course: Setup, draws: Posterior) -> tuple[Floats, Counts]:
    """A seed is left out of a dish whose own speed stays known."""
    maximum, _, slope = course.fitted(draws)
    parameters = [course.log_t50.fitted(draws), slope]
    dish_sd = draws["dish_sd"] if course.dish_variation else None
    return intervals.log_likelihood_of_seeds(
        course.intervals, course.curve, parameters, maximum, dish_sd
    )


def features(course: Setup, draws: Posterior) -> list[Statistic]:
    """Per treatment, final germination and the curve's fit. Overall, the spread between dishes."""
    data, trials = course.intervals, course.scores.trials
    names, treatment = statistics.treatments(course.frame)
    replicates = distinct_rows(course.frame)[1]
    of_dish = statistics.totals(data.dish)
    some = {name: values[:, :50] for name, values in draws.items()}
    maximum, *parameters = course.fitted(some)
    up = intervals.progress(data, course.curve, parameters)[1].mean(axis=(0, 1))
    fitted = maximum.mean(axis=(0, 1)) * up[data.last_interval]

    # One column for each inspection of each treatment, in the order of the treatments.
    inspections, which = distinct_rows(pd.DataFrame({"of": treatment[data.dish], "end": data.end}))
    of_inspection = statistics.totals(which)
    firsts = np.flatnonzero(np.diff(inspections["of"], prepend=-1))
    expected = up / np.maximum(up[data.last_interval], 1e-300)[data.dish]

    def widest_gap(counts: NDArray[Any]) -> Floats:
        final = of_dish(counts)
        running = data.running_totals(counts)
        gaps = np.abs(of_inspection(running - final[:, data.dish] * expected))
        seeds = np.maximum(statistics.totals(treatment)(final), 1)
        return np.maximum.reduceat(gaps, firsts, axis=1) / seeds

    def speed_spread(counts: NDArray[Any]) -> Floats:
        """The share of the variance in log time, within treatments, that lies between dishes."""
        seeds, sums = of_dish(counts), of_dish(counts * data.log_middle)
        pool = statistics.totals(replicates)
        within = (sums**2 / np.maximum(seeds, 1)).sum(axis=1)
        pooled = (pool(sums) ** 2 / np.maximum(pool(seeds), 1)).sum(axis=1)
        return ((within - pooled) / (counts @ data.log_middle**2 - pooled + 1e-3))[:, None]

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
