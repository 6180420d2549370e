"""The posterior of a small model by numerical integration, with no use of NUTS or its draws."""

import numpy as np
from scipy import optimize, stats

from priorwise.mcmc.compiled.density import Density, compiled
from priorwise.models.protocol import Model, Posterior
from priorwise.results.estimate import Floats

MOST_PARAMETERS = 3
_POINTS = 2**17
# The integral must be several times more precise than the draws that it judges.
_LEAST_EFFECTIVE = 5000


class CannotIntegrate(Exception):
    """The message says why not."""


def integrated(model: Model) -> Posterior:
    """Equally weighted points that stand for the posterior.

    The rule is a Sobol' net, stretched over all of space by heavy tails, and placed by the
    posterior's mean and covariance as coarser nets find them.
    """
    functions = compiled(model)
    start = functions.starter(model)(0)
    if len(start) > MOST_PARAMETERS:
        raise CannotIntegrate(
            f"this model has no closed form and {len(start)} free parameters, and numerical "
            f"integration takes at most {MOST_PARAMETERS}."
        )
    density = functions.density(model)
    peak = optimize.minimize(lambda x: tuple(-part for part in density(x)), start, jac=True)
    # At a peak where an SD is zero, rounding can shrink the optimiser's covariance to nothing.
    centre, covariance = peak.x, peak.hess_inv + 1e-3 * np.eye(len(start))
    for count in (2**11, 2**12, 2**13, _POINTS):
        points, weights = _weighted_net(density, centre, covariance, count)
        centre = weights @ points
        # Keeping a little of the last covariance stops a net that was too wide from collapsing.
        covariance = (points - centre).T * weights @ (points - centre) + 0.02 * covariance
    if not 1 / (weights @ weights) >= _LEAST_EFFECTIVE:
        raise CannotIntegrate("the posterior is too irregular for the integral to converge.")
    chosen = np.searchsorted(np.cumsum(weights), (np.arange(_POINTS) + 0.5) / _POINTS)
    return functions.variables(model, points[None, chosen])


def _weighted_net(
    density: Density, centre: Floats, covariance: Floats, count: int
) -> tuple[Floats, Floats]:
    tails = stats.t(3)
    standard = tails.ppf(stats.qmc.Sobol(len(centre), rng=0).random(count) + 2**-31)
    points = centre + standard @ np.linalg.cholesky(covariance).T
    logs = np.array([density(point)[0] for point in points]) - tails.logpdf(standard).sum(axis=1)
    weights = np.exp(np.where(np.isnan(logs), -np.inf, logs - np.nanmax(logs)))
    return points, weights / weights.sum()
