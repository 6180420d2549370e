"""Links between germination and the linear predictor."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from priorwise.models.backend import Tensor, pt
from priorwise.models.design.matrix import Design
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.priors import Priors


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


def normal_nodes(count: int) -> list[tuple[float, float]]:
    """Gauss-Hermite points and weights, for averaging over a standard normal effect."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return list(zip(nodes, weights / weights.sum(), strict=True))


def germination_predictor(
    name: str,
    design: Design,
    link: Link,
    prior: Priors,
    successes: NDArray[np.int64],
    trials: NDArray[np.int64],
    groups: Mapping[Any, pd.Categorical] | None = None,
) -> Predictor:
    """The predictor of the share that germinates."""
    share = (successes + 0.5) / (trials + 1)
    return Predictor(
        name,
        design,
        centre=float(link.forward(prior.germination)),
        spread=prior.given()["germination_sd"],
        guess=link.forward(share),
        information=trials * share * (1 - share) / link.unit**2,
        groups=groups,
        group_scale=prior.group_sd or 1.0,
    )
