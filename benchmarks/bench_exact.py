"""The closed form beside scipy.stats, on simulated lots.

Ours checks the counts and gives a labelled table. The peer takes and gives bare arrays.
"""

import subprocess
import sys
from functools import partial

import numpy as np
from harness import Row, alternate
from scipy import integrate, optimize, stats

import priorwise as pw

COLUMNS = ["mean", "sd", "median", "lower", "upper"]


def lots(count, fewest, most):
    """Every count is equally likely, which gives the fewest repeats."""
    random = np.random.default_rng(1)
    trials = random.integers(fewest, most + 1, count)
    return random.integers(0, trials + 1), trials


def exact(successes, trials, alpha=1.0, beta=1.0):
    return pw.exact(pw.Proportion(successes, trials, prior=pw.Beta(alpha, beta)))


def our_summary(*data):
    return exact(*data).summary()


def scipy_summary(successes, trials, alpha=1.0, beta=1.0):
    a, b = alpha + successes, beta + trials - successes
    mean, variance = stats.beta.stats(a, b)
    return [mean, np.sqrt(variance), *(stats.beta.ppf(q, a, b) for q in (0.5, 0.025, 0.975))]


def our_hdi(*data):
    return exact(*data).summary(interval="hdi")


def scipy_hdi(successes, trials):
    def limits(below, a, b):
        return stats.beta.ppf([below, below + 0.95], a, b)

    def shortest(a, b):
        below = optimize.fminbound(lambda t: np.ptp(limits(t, a, b)), 0, 0.05, xtol=1e-9)
        return limits(below, a, b)

    return np.transpose(list(map(shortest, successes + 1, trials - successes + 1, strict=True)))


def scipy_predictive(successes, trials):
    a, b = successes + 1, trials - successes + 1
    return [stats.betabinom.ppf(q, 100, a, b) for q in (0.5, 0.025, 0.975)]


def scipy_pairs(successes, trials):
    def beats(a, b, c, d):
        def integrand(p):
            return stats.beta.pdf(p, a, b) * stats.beta.cdf(p, c, d)

        return integrate.quad(integrand, *stats.beta.ppf([1e-12, 1 - 1e-12], a, b))[0]

    a, b = successes + 1, trials - successes + 1
    first, second = np.triu_indices(len(a), 1)
    return list(map(beats, a[first], b[first], a[second], b[second], strict=True))


def compare(work, ours, theirs, data, columns=None, *, goal=None, rounds=3, atol=0):
    answer = ours(*data) if columns is None else ours(*data)[columns].T
    np.testing.assert_allclose(np.ravel(answer), np.ravel(theirs(*data)), rtol=1e-8, atol=atol)
    times = alternate(partial(ours, *data), partial(theirs, *data), rounds=rounds)
    return Row(work, times[0], "scipy.stats", times[1], goal)


def in_new_process(code):
    return partial(subprocess.run, [sys.executable, "-c", code], check=True)


def run():
    summary = partial(compare, ours=our_summary, theirs=scipy_summary, columns=COLUMNS)
    yield summary("summary of a million lots of 25 to 400", data=lots(10**6, 25, 400), goal=10)
    yield summary("summary of 100,000 such lots", data=lots(10**5, 25, 400))
    yield summary("summary of 1,000 such lots", data=lots(1000, 25, 400), rounds=51)
    yield summary("summary of one lot", data=(7, 10), rounds=201)
    priors = np.random.default_rng(2).uniform(0.5, 5, (2, 10**5))
    yield summary("100,000 lots, each with its own prior", data=(*lots(10**5, 25, 400), *priors))
    yield summary("100,000 lots of 10,000 to 100,000, all distinct", data=lots(10**5, 10**4, 10**5))
    yield summary("100,000 lots of 1 to 10 million, all distinct", data=lots(10**5, 10**6, 10**7))
    yield compare(
        "HDIs of 200 lots (peer: minimising the width)",
        our_hdi,
        scipy_hdi,
        lots(200, 25, 400),
        ["lower", "upper"],
        atol=1e-6,
    )
    yield compare(
        "predicted count in 100 seeds, for 200 lots",
        lambda *data: exact(*data).predict(trials=100).summary(),
        scipy_predictive,
        lots(200, 25, 400),
        ["median", "lower", "upper"],
    )
    yield compare(
        "P(first beats second) for all pairs of 12 lots (peer: quad)",
        lambda *data: exact(*data).pairs().above(0),
        scipy_pairs,
        lots(12, 25, 400),
        atol=1e-7,
    )

    million, fifty = lots(10**6, 25, 400), exact(*lots(50, 25, 400))
    unmatched = {
        "HDIs of a million lots": partial(our_hdi, *million),
        "the best of a million lots": exact(*million).best,
        "intervals for all 1,225 pairs of 50 lots": fifty.pairs().summary,
        "seeds to test for a margin of 1%": partial(pw.seeds_to_test, margin=0.01, expected=0.9),
    }
    for work, call in unmatched.items():
        yield Row(work, *alternate(call, rounds=1))

    ours, theirs = alternate(
        in_new_process("import priorwise as pw; pw.exact(pw.Proportion(7, 10)).summary()"),
        in_new_process("import pandas, scipy.stats"),
    )
    yield Row("import and one exact answer", ours, "importing pandas and scipy.stats", theirs, 1)
