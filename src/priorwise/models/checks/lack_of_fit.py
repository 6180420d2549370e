"""Patterns in the dishes' departures from a model, which would otherwise pass for their variation.

Under the model, dishes depart from it independently. A wrong formula makes replicates depart
together. Each pattern is a sparse matrix with a row for each dish and columns of length 1.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.models.design.matrix import Effect
from priorwise.models.parts import final_counts
from priorwise.models.parts.predictor import Predictor
from priorwise.models.protocol import Discrepancy, Posterior

_AGREE = "Replicates agree with each other better than with the formula."


def by_cell(codes: Positions) -> Any:
    """Dishes with the same code depart together. A dish on its own shows nothing."""
    sizes = np.bincount(codes)[codes]
    weights = (sizes > 1) / np.sqrt(sizes)
    return sparse.csc_array((weights, (np.arange(len(codes)), codes)))


def by_effect(predictor: Predictor, effects: Sequence[tuple[Any, Effect]]) -> Any:
    """Each group departs along these effects, as if it had its own."""
    design, parts = predictor.design, []
    for grouping, effect in effects:
        codes = predictor.own_groups[grouping]
        for axis in (design.matrix @ effect.to_axes)[design.cell].T:
            within = axis - (np.bincount(codes, axis) / np.bincount(codes))[codes]
            lengths = np.sqrt(np.bincount(codes, within**2))[codes]
            weights = np.divide(within, lengths, out=np.zeros(len(codes)), where=lengths > 1e-9)
            parts.append(sparse.csc_array((weights, (np.arange(len(codes)), codes))))
    return sparse.hstack(parts, format="csc")


def of_counts(
    patterns: Mapping[str, Any],
    successes: Counts,
    trials: Counts,
    model: Callable[[Posterior], tuple[Floats, Any]],
    advice: str,
    totals: Callable[[NDArray[Any]], NDArray[Any]] = lambda repeats: repeats,
) -> Discrepancy:
    """For final counts. `model` gives each dish's expected share and its Spread.

    `totals` takes repeats of the experiment to their final counts.
    """

    def measure(
        draws: Posterior, repeats: NDArray[Any], rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        mean, spread = model(draws)
        # Adding a quarter stops one odd seed in a treatment at 0% or 100% from dominating.
        variance = final_counts.variance(trials, mean, spread) + 0.25
        variance, mean = variance.reshape(-1, len(trials)), mean.reshape(-1, len(trials))
        # Replicates that agree better than chance are no evidence against the formula.
        by_chance = (final_counts.variance(trials, mean, None) / variance).sum(axis=1)
        observed, repeated = (
            _share_in(patterns, (counts - trials * mean) / np.sqrt(variance), by_chance)
            for counts in (successes, totals(repeats))
        )
        return observed, repeated

    return Discrepancy("distance from the formula", list(patterns), measure, f"{_AGREE} {advice}")


def of_effects(
    name: str, patterns: Mapping[str, Any], of: Callable[[Posterior], Floats], advice: str
) -> Discrepancy:
    """For each dish's own effect, which `of` gives. They should be independent and normal."""

    def measure(
        draws: Posterior, repeats: NDArray[Any], rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        effects = of(draws).reshape(len(repeats), -1)
        return _share_in(patterns, effects), _share_in(patterns, rng.standard_normal(effects.shape))

    return Discrepancy(name, list(patterns), measure, f"{_AGREE} {advice}")


def _share_in(patterns: Mapping[str, Any], residuals: Floats, at_least: Any = 0.0) -> Floats:
    """The share of the residuals' sum of squares that lies in each pattern."""
    total = np.maximum((residuals**2).sum(axis=1), at_least) + 1e-300
    return np.column_stack([((residuals @ each) ** 2).sum(1) / total for each in patterns.values()])
