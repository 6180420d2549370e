"""The posterior of a small model by numerical integration, with no use of NUTS or its draws."""

import numpy as np
from scipy import optimize, stats

from priorwise.chains.nuts import Density
from priorwise.core.arrays import Floats
from priorwise.mcmc.routes import route_of
from priorwise.models.protocol import Model, Posterior

MAX_PARAMETERS = 3
_POINTS = 2**17
# The integral must be several times more precise than the draws that it judges.
_MIN_EFFECTIVE = 5000


class CannotIntegrate(Exception):
    """The message says why not."""


def integrated(model: Model, names: list[str]) -> Posterior:
    """Equally weighted points that stand for the posterior of these variables.

    This is quasi-Monte Carlo importance sampling: Sobol' points from a Student's t distribution,
    whose centre and covariance are refined over three smaller rounds.
    """
    route = route_of(model)
    start = route.start(0)
    if len(start) > MAX_PARAMETERS:
        raise CannotIntegrate(
            f"this model has no closed form and {len(start)} free parameters, and numerical "
            f"integration takes at most {MAX_PARAMETERS}."
        )
    density = route.density()
    peak = optimize.minimize(lambda x: tuple(-part for part in density(x)), start, jac=True)
    # At a peak where an SD is zero, rounding can shrink the optimiser's covariance to nothing.
    centre, covariance = peak.x, peak.hess_inv + 1e-3 * np.eye(len(start))
    for count in (2**11, 2**12, 2**13, _POINTS):
        points, weights = _weighted_points(density, centre, covariance, count)
        centre = weights @ points
        # Keeping a little of the last covariance stops a round that was too wide collapsing it.
        covariance = (points - centre).T * weights @ (points - centre) + 0.02 * covariance
    if not 1 / (weights @ weights) >= _MIN_EFFECTIVE:
        raise CannotIntegrate("the posterior is too irregular for the integral to converge.")
    # Evenly spaced picks would fall into step with the order of Sobol' points, so sort those.
    order = np.argsort(points[:, 0])
    chosen = order[np.searchsorted(np.cumsum(weights[order]), (np.arange(_POINTS) + 0.5) / _POINTS)]
    return route.variables(points[None, chosen], names)


def _weighted_points(
    density: Density, centre: Floats, covariance: Floats, count: int
) -> tuple[Floats, Floats]:
    tails = stats.t(3)
    standard = tails.ppf(stats.qmc.Sobol(len(centre), rng=0).random(count) + 2**-31)
    points = centre + standard @ np.linalg.cholesky(covariance).T
    logs = np.array([density(point)[0] for point in points]) - tails.logpdf(standard).sum(axis=1)
    weights = np.exp(np.where(np.isnan(logs), -np.inf, logs - np.nanmax(logs)))
    return points, weights / weights.sum()
