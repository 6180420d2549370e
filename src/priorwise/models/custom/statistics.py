"""Features of any observed variable that a predictive check compares."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats
from priorwise.models.protocol import Statistic

_LEVEL = "Check that the priors allow the data, and that no predictor is missing."
_SPREAD = "Try a distribution with another spread or other tails, or look for a mistyped value."
_ZEROS = "Try a zero-inflated or hurdle distribution."
_DISTANCE = "The data vary more than the model allows. Try a wider distribution, or group effects."


def features(observed: Mapping[str, NDArray[Any]], repeats: NDArray[Any]) -> list[Statistic]:
    """The statistics of each variable. `repeats` has the variables' entries end to end."""
    statistics, start = [], 0
    for name, values in observed.items():
        entries = slice(start, start + values.size)
        statistics += _of_variable(name, entries, repeats[:, entries], values.dtype.kind != "f")
        start = entries.stop
    return statistics


def _of_variable(name: str, entries: slice, repeats: NDArray[Any], whole: bool) -> list[Statistic]:
    def statistic(title: str, of: Callable[..., Any], advice: str, **options: Any) -> Statistic:
        def measure(data: NDArray[Any]) -> Floats:
            return of(data[:, entries], axis=1).astype(float)[:, None]

        return Statistic(f"{title} of {name}", ["all"], measure, advice, **options)

    if repeats.shape[1] == 1:
        return [statistic("value", np.mean, _LEVEL, scale="count" if whole else "number")]
    centre, variance = repeats.mean(axis=0), repeats.var(axis=0)
    # As for dishes, adding a quarter stops one odd count among near-certain ones from dominating.
    variance = variance + (0.25 if whole else 1e-300)

    def distance(data: NDArray[Any], axis: int) -> Floats:
        return ((data - centre) ** 2 / variance).mean(axis=axis)

    found = [
        statistic("mean", np.mean, _LEVEL),
        statistic("SD", np.std, _SPREAD),
        statistic("minimum", np.min, _SPREAD),
        statistic("maximum", np.max, _SPREAD),
        statistic("distance from the predictions", distance, _DISTANCE, only_if_high=True),
    ]
    if whole:
        found.append(statistic("share of zeros", _zeros, _ZEROS, scale="proportion"))
    return found


def _zeros(data: NDArray[Any], axis: int) -> Floats:
    return (data == 0).mean(axis=axis)
