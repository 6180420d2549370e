"""How many of a dish's seeds germinate, given the average over dishes like it."""

from typing import Any

import numpy as np

from priorwise.core.arrays import Counts, Floats
from priorwise.models.backend import Tensor, evaluate, pm

# Keeps a saturated link from giving exactly 0 or 1, where the gradient is NaN.
_MARGIN = np.float64(1e-12)


def beta_shapes(mean: Tensor, dish_sd: Tensor) -> tuple[Tensor, Tensor]:
    """The Beta from which each dish takes its own germination. At 50% its SD is about `dish_sd`."""
    # The small constant caps the shapes, so that differences of log-gamma keep their precision.
    concentration = 1 / (4 * dish_sd**2 + np.float64(1e-9))
    return clamped(mean) * concentration, (1 - clamped(mean)) * concentration


def observe(successes: Tensor, trials: Tensor, mean: Tensor, dish_sd: Tensor | None) -> None:
    """Add the counts to the model. Each dish's own germination is integrated out."""
    family, parameters = _distribution(trials, mean, dish_sd)
    family("germinated", **parameters, observed=successes, dims="dish")


def log_probability(successes: Any, trials: Any, mean: Floats, dish_sd: Floats | None) -> Floats:
    """The log probability of each count. Here and below, `dish_sd` has no axis of dishes."""
    return evaluate(log_probability_graph, successes, trials, mean, *_along_dishes(dish_sd))


def own_germination(
    rng: np.random.Generator,
    mean: Floats,
    dish_sd: Floats | None,
    successes: Any = 0,
    failures: Any = 0,
) -> Floats:
    """A draw of each dish's own germination, given any counts that it has shown."""
    if dish_sd is None:
        return mean
    alpha, beta = evaluate(beta_shapes, mean, *_along_dishes(dish_sd))
    return rng.beta(alpha + successes, beta + failures)


def simulate(rng: np.random.Generator, trials: Any, mean: Floats, dish_sd: Floats | None) -> Counts:
    """The counts in new dishes."""
    return rng.binomial(trials, np.clip(own_germination(rng, mean, dish_sd), 0, 1))


def clamped(mean: Tensor) -> Tensor:
    """`mean`, kept just inside 0 and 1."""
    return _MARGIN + (1 - 2 * _MARGIN) * mean


def _distribution(trials: Tensor, mean: Tensor, dish_sd: Tensor | None) -> tuple[Any, dict]:
    if dish_sd is None:
        return pm.Binomial, {"n": trials, "p": clamped(mean)}
    alpha, beta = beta_shapes(mean, dish_sd)
    return pm.BetaBinomial, {"n": trials, "alpha": alpha, "beta": beta}


def log_probability_graph(
    successes: Tensor, trials: Tensor, mean: Tensor, dish_sd: Tensor | None = None
) -> Tensor:
    """As `log_probability`, for tensors."""
    family, parameters = _distribution(trials, mean, dish_sd)
    return family.logp(successes, **parameters)


def _along_dishes(dish_sd: Floats | None) -> list[Floats]:
    return [] if dish_sd is None else [dish_sd[..., None]]
