"""How many seeds to test, and how many to sow."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from priorwise.conjugate.exact import Exact, exact
from priorwise.conjugate.predictive import at_least, binomial_at_least, reaches, seed_count
from priorwise.conjugate.quadrature import BATCH, check_resolved
from priorwise.core.arrays import Counts, Floats
from priorwise.core.batches import each_lot, first_true
from priorwise.core.columns import MAX_SEEDS
from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction, real
from priorwise.models.proportion import FLAT, Proportion
from priorwise.results import beta_functions
from priorwise.results.beta import Beta, one_beta
from priorwise.results.labels import describe

MAX_TESTED = 100_000

Germination = float | Beta | Exact | Proportion
# P(count >= successes), given successes and trials.
Tail = Callable[[Counts, Counts], Floats]


def seeds_to_test(
    *,
    margin: float | None = None,
    standard: float | None = None,
    expected: Germination | None = None,
    assurance: float = 0.8,
    level: float = 0.95,
    prior: Beta = FLAT,
) -> int:
    """The fewest seeds with which a test, and every larger test, is likely to reach its goal.

    The goal is either a `level` interval no wider than twice `margin`, or to end `level` sure
    that germination is above `standard`. It is reached with the probability `assurance` if the lot
    germinates as `expected`: a proportion, a Beta, or an earlier test. A margin with nothing
    expected is met whatever the count. `prior` is the one the result will be analysed with.

    >>> seeds_to_test(margin=0.05), seeds_to_test(standard=0.85, expected=0.92)
    (381, 149)
    """
    assurance, level = fraction(assurance, "assurance"), fraction(level, "level")
    prior = one_beta(prior, "prior")
    tail = None if expected is None else _count_tail(expected)
    if margin is not None and standard is None:
        chance = partial(_chance_precise, tail, prior, fraction(margin, "margin"), level)
        advice = "Give a wider margin."
    elif margin is None and standard is not None and tail is not None:
        chance = partial(_chance_accepted, tail, prior, fraction(standard, "standard"), level)
        advice = (
            "No test can be surer to pass than you are that the lot is above the standard. "
            "Check expected, or lower the standard or the assurance."
        )
    else:
        raise InputError(
            "Give one goal: margin= for precision, as in seeds_to_test(margin=0.05), or standard= "
            "with expected=, as in seeds_to_test(standard=0.85, expected=0.92)."
        )
    needed = _past_last_failure(lambda trials: chance(trials) < assurance)
    if needed > MAX_TESTED:
        raise InputError(
            f"No test of up to {MAX_TESTED:,} seeds keeps an assurance of {assurance:g}: one of "
            f"that size has {chance(np.array([MAX_TESTED]))[0]:.3g}. {advice}"
        )
    return needed


def seeds_to_sow(lot: Germination, *, plants: int, probability: float = 0.95) -> int | pd.Series:
    """The fewest seeds to sow for at least `plants` to germinate, with this `probability`.

    `lot` is a test's result, a Beta, or a proportion that is known for certain. Several lots
    give a Series.

    >>> seeds_to_sow(Proportion(90, 100), plants=100), seeds_to_sow(0.9, plants=100)
    (122, 117)
    """
    plants = seed_count(plants, "plants", least=1)
    probability = fraction(probability, "probability")
    check_resolved(probability, "probability")
    belief = _belief(lot, "lot")

    def fewest(tail: Tail, lots: int) -> Counts:
        def enough(sown: Counts) -> Any:
            return reaches(tail(np.full(lots, plants), sown), probability)

        high = np.full(lots, plants)
        while True:
            too_few = ~enough(high) & (high < MAX_SEEDS)
            if not too_few.any():
                break
            high[too_few] = np.minimum(2 * high[too_few], MAX_SEEDS)
        return first_true(enough, np.maximum(high // 2, plants), high)

    if isinstance(belief, Exact):
        labels = belief.labels
        sown = each_lot(
            lambda a, b: fewest(partial(at_least, a, b), len(a)), *belief.shapes, batch=BATCH
        )
    else:
        labels, sown = pd.Index(["lot"]), fewest(partial(binomial_at_least, belief), 1)
    if hopeless := np.flatnonzero(sown > MAX_SEEDS).tolist():
        raise InputError(
            f"{listed(describe(labels, lot) for lot in hopeless)}: germination may be so low that "
            f"even {MAX_SEEDS:,} seeds would not give {plants:,} plants with the probability "
            f"{probability:g}."
        )
    return int(sown[0]) if len(labels) == 1 else pd.Series(sown, labels, name="seeds to sow")


def _chance_accepted(
    tail: Tail, prior: Beta, standard: float, level: float, trials: Counts
) -> Floats:
    def accepted(count: Counts) -> Any:
        a, b = prior.alpha + count, prior.beta + (trials - count)
        return special.betainc(a, b, standard) <= 1 - level

    return tail(first_true(accepted, 0, trials), trials)


def _chance_precise(
    tail: Tail | None, prior: Beta, margin: float, level: float, trials: Counts
) -> Floats:
    """The chance that the interval is within the margin.

    It is widest at the count that puts the posterior mean at one half, so the counts that fail are
    one run around that.
    """

    def wide(count: Counts) -> Any:
        a, b = prior.alpha + count, prior.beta + (trials - count)
        lower, upper = beta_functions.equal_tailed(a, b, level)
        return upper - lower > 2 * margin

    widest = np.rint((trials + prior.beta - prior.alpha) / 2).clip(0, trials).astype(np.int64)
    at_risk = wide(widest)
    if not at_risk.any() or tail is None:
        return 1.0 - at_risk
    first = first_true(wide, np.where(at_risk, 0, widest + 1), widest)
    beyond = first_true(lambda count: ~wide(count), widest, np.where(at_risk, trials, widest))
    return np.where(at_risk, 1 - tail(first, trials) + tail(beyond, trials), 1.0)


def _past_last_failure(fails: Callable[[Counts], Any]) -> int:
    """The size from which no test fails.

    Counts are whole, so the chance of success is a saw-tooth: one more seed can lower it. Sizes
    a few percent apart find the trend, and then every size is tried until a long run is clear.
    """
    sizes = np.unique(np.geomspace(1, MAX_TESTED + 1, 300).round().astype(np.int64) - 1)
    tried = last = int(sizes[fails(sizes)].max(initial=-1))
    while last < MAX_TESTED:
        horizon = last + last // 2 + 200
        if tried >= horizon:
            break
        sizes = np.arange(tried + 1, min(horizon, tried + 4 * BATCH) + 1)
        tried, last = int(sizes[-1]), int(sizes[fails(sizes)].max(initial=last))
    return last + 1


def _count_tail(expected: Germination) -> Tail:
    belief = _belief(expected, "expected")
    if not isinstance(belief, Exact):
        return partial(binomial_at_least, belief)
    if len(belief) > 1:
        raise InputError(f"expected has {len(belief):,} lots. Give one, with select().")
    return partial(at_least, *belief.shapes)


def _belief(given: Any, name: str) -> float | Exact:
    """What is known of germination: a certain proportion, or a Beta for each lot."""
    if isinstance(given, Beta):
        untested = np.zeros(np.size(given.alpha))
        if given.labels is not None:
            untested = pd.Series(untested, given.labels)
        given = Proportion(untested, untested, prior=given)
    if isinstance(given, Proportion):
        return exact(given)
    if isinstance(given, Real):
        return 1.0 if real(given, name) == 1 else fraction(given, name)
    if not isinstance(given, Exact):
        raise InputError(
            f"{name} is a {type(given).__name__}. Give the result of pw.exact, a pw.Beta, or a "
            "proportion such as 0.9."
        )
    return given
