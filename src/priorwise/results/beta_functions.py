"""The Beta distribution's functions, accurate from singular shapes to a million million seeds.

They work on z = logit(p), which keeps its digits next to both 0 and 1, and where every Beta
density is smooth with one peak. `a` and `b` are the shapes.
"""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from priorwise.core.arrays import Floats

# Below this logit, p is about to underflow and the CDF is its leading term, p^a / (a B(a, b)).
_UNDERFLOW = -600.0

# From this shape up, the series below is within 1e-8 SD of a 95% limit with no correction.
_SERIES_ALONE = 1000

# The Cornish-Fisher series (Abramowitz and Stegun 26.2.51). Each row is a polynomial in the normal
# score, lowest power first, for the product of standardised cumulants beside it.
_CORNISH_FISHER = np.array(
    [
        np.divide([0, 1, 0, 0, 0, 0], 1),  # 1
        np.divide([-1, 0, 1, 0, 0, 0], 6),  # g1
        np.divide([0, -3, 0, 1, 0, 0], 24),  # g2
        np.divide([0, 5, 0, -2, 0, 0], 36),  # g1^2
        np.divide([3, 0, -6, 0, 1, 0], 120),  # g3
        np.divide([-2, 0, 5, 0, -1, 0], 24),  # g1 g2
        np.divide([17, 0, -53, 0, 12, 0], 324),  # g1^3
        np.divide([0, 15, 0, -10, 0, 1], 720),  # g4
        np.divide([0, -29, 0, 24, 0, -3], 384),  # g2^2
        np.divide([0, -21, 0, 17, 0, -2], 180),  # g1 g3
        np.divide([0, 107, 0, -103, 0, 14], 288),  # g1^2 g2
        np.divide([0, -1511, 0, 1688, 0, -252], 7776),  # g1^4
    ]
)


def moments(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of p."""
    total = a + b
    mean = a / total
    return mean, mean * (b / total) / (total + 1)


def log_peak(a: Any, b: Any) -> Floats:
    """The log of the density of z at its mode, log(a / b)."""
    spread = np.log(a) + np.log(b / (a + b)) - np.log(2 * np.pi)
    return spread / 2 + _stirling_error(a + b) - _stirling_error(a) - _stirling_error(b)


def log_below_peak(a: Any, b: Any, z: Any) -> Floats:
    """The log of the density of z relative to its peak.

    Written as two deviances, as Loader (2000) does for the binomial, because the textbook
    a log p + b log(1 - p) - log B(a, b) cancels away its digits when the counts are large.
    """
    log_p = special.log_expit(z)
    gain, loss = log_p + np.log1p(b / a), special.log_expit(-z) + np.log1p(a / b)
    return a * (gain - np.expm1(gain)) + b * (loss - np.expm1(loss))


def log_density(a: Any, b: Any, z: Any) -> Floats:
    """The log of the density of p (not of z), at p = expit(z)."""
    return log_peak(a, b) + log_below_peak(a, b, z) - special.log_expit(z) - special.log_expit(-z)


def density(a: Any, b: Any, p: Floats) -> Floats:
    """The density of p, which is zero outside 0 to 1 and may be infinite at either."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        inside = np.exp(log_density(a, b, special.logit(p)))
        at_zero, at_one = b * np.power(0.0, a - 1), a * np.power(0.0, b - 1)
    return np.select([p == 0, p == 1, (p < 0) | (p > 1)], [at_zero, at_one, 0.0], inside)


def log_predictive(a: Any, b: Any, successes: Any, trials: Any) -> Floats:
    """The log of the beta-binomial probability of `successes`.

    It is likelihood x prior / posterior at any p, here the posterior mean, so nothing large
    cancels. The likelihood is a Beta density divided by trials + 1.
    """
    failures = trials - successes
    z = np.log(a + successes) - np.log(b + failures)
    likelihood = log_density(successes + 1.0, failures + 1.0, z) - np.log1p(trials)
    prior = log_peak(a, b) + log_below_peak(a, b, z)
    return np.where(trials == 0, 0.0, likelihood + prior - log_peak(a + successes, b + failures))


def cdf(a: Any, b: Any, z: Floats) -> Floats:
    """P(logit(p) < z)."""
    right = z > 0
    near, far, distance = np.where(right, b, a), np.where(right, a, b), -np.abs(z)
    edge = special.expit(distance)
    mass = special.betainc(near, far, edge)
    underflows = distance < _UNDERFLOW
    if underflows.any():
        mass[underflows] = np.exp(
            near[underflows] * distance[underflows] - _log_scale(near[underflows], far[underflows])
        )
    mass = np.where(right, 1 - mass, mass)
    # The complement keeps its digits, but is five times as slow.
    tiny_tail = right & (mass < 1e-12) & ~underflows
    if tiny_tail.any():
        mass[tiny_tail] = special.betaincc(near[tiny_tail], far[tiny_tail], edge[tiny_tail])
    return mass


def quantiles(a: Floats, b: Floats, scores: Any) -> Floats:
    """The values of z below which lie the probabilities ndtr(scores), as (score, lot).

    `scores` has the shape (scores, 1) or (scores, lots). SciPy's betaincinv serves small shapes
    only: it slows as they grow, and for Beta(1000, 1e9) its answers are wrong.
    """
    z = np.empty((len(scores), len(a)))
    scores = np.broadcast_to(np.asarray(scores, dtype=float), z.shape)
    large = np.minimum(a, b) >= np.maximum(8, (scores**2).max(axis=0))
    for chosen, method in ((large, _by_series), (~large, _by_inversion)):
        if chosen.all():
            return method(a, b, scores)
        if chosen.any():
            z[:, chosen] = method(a[chosen], b[chosen], scores[:, chosen])
    return z


def equal_tailed(a: Floats, b: Floats, level: float) -> Floats:
    """The lower and upper limits of p."""
    score = special.ndtri((1 - level) / 2)
    return special.expit(quantiles(a, b, [[score], [-score]]))


def highest_density(a: Floats, b: Floats, level: float) -> Floats:
    """The limits of the shortest interval. A flat density gets the central one."""

    def limits(split: Floats, a: Floats, b: Floats) -> Floats:
        """The interval that leaves expit(split) of the excluded mass below it."""
        below, above = special.ndtri((1 - level) * special.expit([split, -split]))
        return quantiles(a, b, [below, -above])

    def imbalance(split: Floats, a: Floats, b: Floats) -> Floats:
        return np.subtract(*log_density(a, b, limits(split, a, b)))

    # With no peak inside, the interval starts at the end where the density is higher.
    split = np.select([(a == 1) & (b == 1), a <= b], [0.0, -30.0], 30.0)
    peaked = (a > 1) & (b > 1)
    if peaked.any():
        root = find_root(imbalance, (-30.0, 30.0), (a[peaked], b[peaked]), xatol=1e-10, fatol=1e-10)
        # A root beyond the bracket is a peak that all but touches that end.
        split[peaked] = np.where(root.success, root.x, split[peaked])
    lower, upper = special.expit(limits(split, a, b))
    return np.array([np.where(split == -30, 0.0, lower), np.where(split == 30, 1.0, upper)])


def find_root(function: Any, bracket: Any, args: Any, **tolerances: float) -> Any:
    """SciPy's root finder for arrays, imported on first use since scipy.optimize loads slowly."""
    from scipy.optimize import elementwise

    return elementwise.find_root(function, bracket, args=args, tolerances=tolerances)


def _by_series(a: Floats, b: Floats, scores: Floats) -> Floats:
    """Quantiles from the Cornish-Fisher series, corrected until the exact CDF agrees."""
    mean, variance, k3, k4, k5, k6 = _cumulants(a, b)
    sd = np.sqrt(variance)
    cube = variance * sd
    g1, g2, g3, g4 = k3 / cube, k4 / (cube * sd), k5 / (cube * variance), k6 / (cube * cube)
    g11 = g1 * g1
    terms = [np.ones_like(sd), g1, g2, g11, g3, g1 * g2, g11 * g1]
    terms += [g4, g2 * g2, g1 * g3, g11 * g2, g11 * g11]
    series = sd * np.einsum("tp,tl->pl", _CORNISH_FISHER, terms)
    series[0] += mean
    z = polyval(scores, series, tensor=False)

    lots = np.flatnonzero(np.minimum(a, b) < _SERIES_ALONE)
    a, b, wanted, series, found = (x.take(lots, axis=-1) for x in (a, b, scores, series, z))
    aimed = wanted
    for _ in range(12):
        if not len(lots):
            break
        # Upper tails are mirrored, since only a small probability keeps its digits.
        upper = wanted > 0
        sign = np.where(upper, -1.0, 1.0)
        tail = cdf(np.where(upper, b, a), np.where(upper, a, b), sign * found)
        miss = sign * special.ndtri(tail) - wanted
        aimed = aimed - miss
        z[:, lots] = found = polyval(aimed, series, tensor=False)
        # What is left after a correction is about the square of the miss.
        again = np.flatnonzero((np.abs(miss) > 1e-5).any(axis=0))
        lots, a, b, series = lots[again], a[again], b[again], series[:, again]
        wanted, found, aimed = wanted[:, again], found[:, again], aimed[:, again]
    return z


def _cumulants(a: Floats, b: Floats) -> list[Floats]:
    """The first six cumulants of z, which are differences and sums of polygamma functions.

    Those are taken from their asymptotic series about x - 1/2 (DLMF 5.11.8).
    """
    inverse = 1 / (np.array([a, b]) - 0.5)
    square = inverse * inverse
    digamma = square / 24 - np.log(inverse)
    cumulants, power, factorial = [digamma[0] - digamma[1]], inverse, 1
    for order in range(1, 6):
        size = factorial * power * (1 - order * (order + 1) / 24 * square)
        cumulants.append(size[1] + size[0] if order % 2 else size[1] - size[0])
        power, factorial = power * inverse, factorial * order
    return cumulants


def _by_inversion(a: Floats, b: Floats, scores: Floats) -> Floats:
    """Quantiles from SciPy, which is asked for whichever of p and 1 - p is the smaller."""
    right = special.ndtr(scores) > special.betainc(a, b, 0.5)
    near, far, sign = np.where(right, b, a), np.where(right, a, b), np.where(right, -1, 1)
    scores = sign * scores
    tail, upper, edge = special.ndtr(-np.abs(scores)), scores > 0, np.empty(scores.shape)
    for chosen, inverse in ((~upper, special.betaincinv), (upper, special.betainccinv)):
        edge[chosen] = inverse(near[chosen], far[chosen], tail[chosen])
    z = special.logit(edge)
    underflows = ~(z > _UNDERFLOW)
    if underflows.any():
        z[underflows] = (
            special.log_ndtr(scores[underflows]) + _log_scale(near[underflows], far[underflows])
        ) / near[underflows]
    return sign * z


def _log_scale(a: Floats, b: Floats) -> Floats:
    """log(a B(a, b))."""
    return np.log(a) - log_peak(a, b) - a * np.log1p(b / a) - b * np.log1p(a / b)


def _stirling_error(x: Any) -> Floats:
    """log Gamma(x) less Stirling's formula for it."""
    small, inverse = np.minimum(x, 15.0), 1 / np.maximum(x, 15.0)
    direct = special.gammaln(small) - (small - 0.5) * np.log(small) + small - np.log(2 * np.pi) / 2
    series = polyval(inverse * inverse, [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188])
    return np.where(x < 15, direct, inverse * series)
