"""Averaging over a normal effect, by Gauss-Hermite quadrature."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from priorwise.core.arrays import Floats

_NEWTON_STEPS = 2
_NODES = 9


def normal_nodes(count: int) -> list[tuple[float, float]]:
    """Gauss-Hermite points and weights, for averaging over a standard normal effect."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return list(zip(nodes, weights / weights.sum(), strict=True))


def log_average(
    log_likelihood: Callable[[Floats], Floats], sd: Floats, near: Floats, resolution: Floats
) -> Floats:
    """The log of a likelihood's average over an effect that is Normal(0, sd).

    The likelihood may be far narrower than that, so the nodes are placed around the peak of their
    product (Liu and Pierce 1994). The peak is sought from `near`, in steps of about `resolution`.
    """
    centre, width = near, 1 / np.sqrt(sd**-2 + resolution**-2)
    for _ in range(_NEWTON_STEPS):
        below, at, above = (log_likelihood(centre + side * width) for side in (-1, 0, 1))
        precision = np.maximum(2 * at - below - above, 0) / width**2 + sd**-2
        gradient = (above - below) / (2 * width) - centre / sd**2
        centre = centre + np.clip(gradient / precision, -3 * width, 3 * width)
        width = 1 / np.sqrt(precision)
    terms = []
    for node, weight in normal_nodes(_NODES):
        effect = centre + width * node
        prior_over_nodes = (node**2 - (effect / sd) ** 2) / 2 + np.log(width / sd)
        terms.append(np.log(weight) + prior_over_nodes + log_likelihood(effect))
    return logsumexp(terms, axis=0)
