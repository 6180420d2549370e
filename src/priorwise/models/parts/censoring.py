"""Seeds that were taken out of a dish before its last count, and had not germinated by then."""

import numpy as np

from priorwise.models.backend import Tensor, pt
from priorwise.models.parts.final_counts import Shapes, clamped

_STEPS, _STEP = np.linspace(-4, 4, 41, retstep=True)


def log_probability(
    shapes: Shapes | None,
    removed: Tensor,
    done: Tensor,
    germinated: Tensor,
    kept: Tensor,
    mean: Tensor,
    dish_sd: Tensor = None,
) -> Tensor:
    """The log probability that the removed seeds had not germinated, given the `kept` ones.

    `removed` and `done` have a last axis of removals. `done` is the share of the dish's germination
    that had happened by each. In a dish whose own germination is p, each such seed has the
    probability 1 - p * done, and this is averaged over what the other seeds say of p.
    """
    if shapes is None:
        return (removed * pt.log1p(-clamped(mean)[..., None] * done)).sum(axis=-1)
    alpha, beta = shapes(mean, dish_sd)
    alpha, beta = alpha + germinated, beta + kept - germinated
    # The trapezium rule on logit(p), stretched by sinh so that it reaches the Beta's long tails.
    failures = beta + (removed * done).sum(axis=-1)
    width = pt.sqrt(1 / alpha + 1 / failures)
    logits = pt.log(alpha / failures)[..., None] + width[..., None] * np.sinh(_STEPS)
    logs = -alpha[..., None] * pt.softplus(-logits) - beta[..., None] * pt.softplus(logits)
    up = clamped(pt.sigmoid(logits))[..., None] * done[..., None, :]
    logs += (removed[..., None, :] * pt.log1p(-up)).sum(axis=-1) + np.log(_STEP * np.cosh(_STEPS))
    log_beta = pt.gammaln(alpha) + pt.gammaln(beta) - pt.gammaln(alpha + beta)
    top = logs[..., len(_STEPS) // 2]
    integral = top + pt.log(width * pt.exp(logs - top[..., None]).sum(axis=-1))
    return (integral - log_beta) * pt.gt(removed.sum(axis=-1), 0)
