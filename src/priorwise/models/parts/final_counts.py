"""How many of a dish's seeds germinate, given the average over dishes like it."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from priorwise.core.arrays import Counts, Floats
from priorwise.models.backend import Tensor, evaluate, pm

# Keeps a saturated link from giving exactly 0 or 1, where the gradient is NaN.
_MARGIN = 1e-12

# From the average germination and `dish_sd` to the shapes of the Beta that dishes come from.
Shapes = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def even_in_logits(mean: Tensor, dish_sd: Tensor) -> tuple[Tensor, Tensor]:
    """The SD between dishes is about `dish_sd` at 50%, and about 4 `dish_sd` logits anywhere."""
    mean = clamped(mean)
    return _shapes(mean, 16 * dish_sd**2 * mean * (1 - mean))


def even_in_correlation(mean: Tensor, dish_sd: Tensor) -> tuple[Tensor, Tensor]:
    """Version 1: seeds in one dish are as alike at any germination as at 50%."""
    return _shapes(clamped(mean), 4 * dish_sd**2)


class Spread(NamedTuple):
    """How dishes vary. `sd` is a tensor or an array that broadcasts against their germination."""

    sd: Any
    shapes: Shapes


def observe(
    successes: Tensor, trials: Tensor, mean: Tensor, spread: Spread | None, name: str = "germinated"
) -> Tensor:
    """Add the counts to the model. Each dish's own germination is integrated out."""
    family, parameters = _distribution(trials, mean, spread)
    return family(name, **parameters, observed=successes, dims="dish")


def observe_replicates(
    successes: Tensor, trials: Tensor, mean: Tensor, spread: Spread | None, of_dish: Tensor
) -> Tensor:
    """As `observe`, where `mean` and `spread` have one value for each set of replicate dishes."""
    family, parameters = _distribution(None, mean, spread)
    own = {name: value[of_dish] for name, value in parameters.items() if name != "n"}
    return family("germinated", n=trials, **own, observed=successes, dims="dish")


def log_probability(successes: Any, trials: Any, mean: Floats, spread: Spread | None) -> Floats:
    """The log probability of each count."""
    if spread is None:
        return evaluate(_log_probability(None), successes, trials, mean)
    return evaluate(_log_probability(spread.shapes), successes, trials, mean, spread.sd)


def variance(trials: Any, mean: Floats, spread: Spread | None) -> Floats:
    """The variance of each count."""
    binomial = trials * mean * (1 - mean)
    if spread is None:
        return binomial
    alpha, beta = evaluate(spread.shapes, mean, spread.sd)
    return binomial * (1 + (trials - 1) / (alpha + beta + 1))


def own_germination(
    rng: np.random.Generator,
    mean: Floats,
    spread: Spread | None,
    successes: Any = 0,
    failures: Any = 0,
) -> Floats:
    """A draw of each dish's own germination, given any counts that it has shown."""
    if spread is None:
        return mean
    alpha, beta = evaluate(spread.shapes, mean, spread.sd)
    return rng.beta(alpha + successes, beta + failures)


def simulate(rng: np.random.Generator, trials: Any, mean: Floats, spread: Spread | None) -> Counts:
    """The counts in new dishes."""
    return rng.binomial(trials, np.clip(own_germination(rng, mean, spread), 0, 1))


def clamped(mean: Tensor) -> Tensor:
    """`mean`, kept just inside 0 and 1."""
    return _MARGIN + (1 - 2 * _MARGIN) * mean


def log_probability_graph(
    shapes: Shapes | None, successes: Tensor, trials: Tensor, mean: Tensor, dish_sd: Tensor = None
) -> Tensor:
    """As `log_probability`, for tensors."""
    family, parameters = _distribution(trials, mean, Spread(dish_sd, shapes) if shapes else None)
    return family.logp(successes, **parameters)


@cache
def _log_probability(shapes: Shapes | None) -> Callable[..., Tensor]:
    """`evaluate` keeps its work for each function, so the same `shapes` must get the same one."""
    return partial(log_probability_graph, shapes)


def _shapes(mean: Tensor, dispersion: Tensor) -> tuple[Tensor, Tensor]:
    # The small constant caps the shapes, so that differences of log-gamma keep their precision.
    concentration = 1 / (dispersion + 1e-9)
    return mean * concentration, (1 - mean) * concentration


def _distribution(trials: Tensor, mean: Tensor, spread: Spread | None) -> tuple[Any, dict]:
    if spread is None:
        return pm.Binomial, {"n": trials, "p": clamped(mean)}
    alpha, beta = spread.shapes(mean, spread.sd)
    return pm.BetaBinomial, {"n": trials, "alpha": alpha, "beta": beta}
