"""Does the model reproduce the data?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Floats
from priorwise.core.errors import listed
from priorwise.mcmc.batches import in_batches
from priorwise.mcmc.fit import Fit, fingerprint, posterior, randomness
from priorwise.mcmc.stated import as_stated
from priorwise.models.custom.variables import NO_MODEL, Variables
from priorwise.models.protocol import Discrepancy, Posterior, Replicates, Statistic
from priorwise.results.check import Check
from priorwise.results.estimate import Scale
from priorwise.results.verbs import ppc

# The chance of a false alarm for a whole fit is at most this.
ALPHA = 0.02
# The fit has followed a Statistic's real value, so it raises far fewer alarms than it may.
# A Discrepancy uses its part of ALPHA more fully, and so gets this many times as much.
_WEIGHT_OF_A_DISCREPANCY = 8
REPLICATES = 2000
_NAME = "Posterior predictive check"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PredictiveCheck(Check):
    """`replicated` has a column for each row of `table`. `scales` is by statistic."""

    replicated: Floats = field(default_factory=lambda: np.empty((0, 0)))
    scales: dict[str, Scale] = field(default_factory=dict)


# The check that `sample` made is kept, with a hash that shows if the draws have changed.
_KEPT: WeakKeyDictionary[Fit, tuple[bytes, PredictiveCheck]] = WeakKeyDictionary()


@ppc.register
def _(fit: Fit, *, seed: int | None = None) -> PredictiveCheck:
    if seed is not None:
        return _check(fit, seed)
    digest = fingerprint(fit)
    if fit not in _KEPT or _KEPT[fit][0] != digest:
        _KEPT[fit] = digest, _check(fit, None)
    kept = _KEPT[fit][1]
    return replace(kept, table=kept.table.copy())


def _check(fit: Fit, seed: int | None) -> PredictiveCheck:
    model, rng, draws = as_stated(fit.model), randomness(fit, seed), posterior(fit)
    if not isinstance(model, Replicates):
        reason = NO_MODEL if isinstance(model, Variables) else "This model cannot be simulated."
        return PredictiveCheck.not_made(_NAME, reason)
    observed = model.observations().iloc[:, 0].to_numpy()
    if not len(observed):
        return PredictiveCheck.not_made(_NAME, "This model has no observed variable to simulate.")
    if isinstance(model, Variables):
        draws = {name: draws[name] for name in model.free}
    if not all(np.isfinite(values).all() for values in draws.values()):
        message = "Some draws are not numbers, so nothing can be simulated. See diagnose."
        return PredictiveCheck.not_made(_NAME, message)
    try:
        statistics = model.statistics(draws)
        stacked = _measured(model, statistics, draws, observed, rng)
    except NotImplementedError:
        reason = "An observed variable cannot be simulated. Give its CustomDist random= or dist=."
        return PredictiveCheck.not_made(_NAME, reason)
    except ValueError as error:
        # `sample` makes this check, and must not lose a fit because the user's model has a fault.
        if not isinstance(model, Variables):
            raise
        reason = f"The model cannot be simulated ({str(error).splitlines()[0]})."
        return PredictiveCheck.not_made(_NAME, reason)

    tables, messages = {}, []
    weights = [_WEIGHT_OF_A_DISCREPANCY if isinstance(s, Discrepancy) else 1 for s in statistics]
    for statistic, values, weight in zip(statistics, stacked, weights, strict=True):
        lower, median, upper = np.quantile(
            values[1:], [0.025, 0.5, 0.975], 0, method="inverted_cdf"
        )
        p = _adjusted_p(values, statistic.only_if_high)
        columns = {"observed": values[0], "median": median, "lower": lower, "upper": upper, "p": p}
        passed = p > ALPHA * weight / sum(weights)
        table = pd.DataFrame({**columns, "passed": passed}, statistic.labels)
        tables[statistic.name] = table
        if not table["passed"].all():
            messages.append(_message(statistic, table[~table["passed"]]))
    return PredictiveCheck(
        _NAME,
        not messages,
        pd.concat(tables, names=["statistic", "of"]),
        tuple(messages),
        replicated=np.hstack(stacked)[1:],
        scales={statistic.name: statistic.scale for statistic in statistics},
    )


def _measured(
    model: Replicates,
    statistics: Sequence[Statistic | Discrepancy],
    draws: Posterior,
    observed: NDArray[Any],
    rng: np.random.Generator,
) -> list[Floats]:
    """For each statistic, a row for the real data and then one for each repeat."""
    chains, length = next(iter(draws.values())).shape[:2]
    # Evenly spaced draws, used more than once if there are few.
    spaced = np.linspace(0, length - 1, math.ceil(REPLICATES / chains)).round().astype(int)
    pairs: list[list[tuple[Floats, Floats]]] = [[] for _ in statistics]
    for batch in in_batches({name: of[:, spaced] for name, of in draws.items()}, len(observed)):
        repeats = model.replicate(batch, rng).reshape(-1, len(observed))
        for parts, each in zip(pairs, statistics, strict=True):
            if isinstance(each, Discrepancy):
                parts.append(each.measure(batch, repeats, rng))
            else:
                parts.append((each.measure(observed[None]), each.measure(repeats)))
    stacked = []
    for parts in pairs:
        real, repeated = (np.concatenate(side) for side in zip(*parts, strict=True))
        # A discrepancy has a value for each draw, and their median is set among the repeats.
        stacked.append(np.vstack([np.median(real, axis=0), repeated]))
    return stacked


def _adjusted_p(values: Floats, only_if_high: bool) -> Floats:
    """Westfall and Young's minimum p. The first row is observed, and the rest are repeats."""
    size = len(values)
    # Sums taken in another order can differ in the last digit, and must still tie.
    values = values.round(10)
    tails = np.empty(values.shape)
    for column, of in enumerate(values.T):
        _, rank, ties = np.unique(of, return_inverse=True, return_counts=True)
        at_most = np.cumsum(ties)
        at_least = size - at_most + ties
        tails[:, column] = (at_least if only_if_high else np.minimum(at_most, at_least))[rank]
    # With many treatments, most repeats are the most extreme in one of them. Distance from the
    # mean breaks those ties.
    distance = np.abs(values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)
    scores = tails + 1 / (2 + distance)
    return np.searchsorted(np.sort(scores.min(axis=1)), scores[0], side="right") / size


def _message(statistic: Statistic | Discrepancy, failed: pd.DataFrame) -> str:
    style = "{:.1%}" if statistic.scale == "proportion" else "{:.3g}"
    cases = (
        f"{'' if label == 'all' else label + ': '}observed {style.format(row.observed)}, "
        f"expected {style.format(row.lower)} to {style.format(row.upper)}"
        for label, row in zip(failed.index, failed.itertuples(), strict=True)
    )
    return (
        f"The model does not reproduce the {statistic.name} "
        f"({listed(cases, most=4, between='; ')}). {statistic.advice}"
    )
