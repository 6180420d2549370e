"""Links between germination and the linear predictor."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from priorwise.models.backend import Tensor, pt


class Link(NamedTuple):
    """`unit` is about one logit on this link's scale, so that priors mean the same under each."""

    name: str
    forward: Callable[[Any], Any]
    inverse: Callable[[Tensor], Tensor]
    unit: float


def logistic(z: Tensor) -> Tensor:
    return pt.sigmoid(z)


def normal_cdf(z: Tensor) -> Tensor:
    return pt.erfc(-z / np.sqrt(2.0)) / 2


LINKS = {
    "logit": Link("logit", special.logit, logistic, 1.0),
    "probit": Link("probit", special.ndtri, normal_cdf, 0.6),
}
