"""Does the model reproduce the data?"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import generator, whole
from priorwise.mcmc.batches import in_batches
from priorwise.mcmc.fit import Fit, posterior, randomness, require_fit
from priorwise.mcmc.stated import as_model, as_stated
from priorwise.models.custom.variables import NO_MODEL, Variables
from priorwise.models.protocol import Model, Replicates, Statistic
from priorwise.results.check import Check
from priorwise.results.draws import Draws
from priorwise.results.estimate import Scale

# The chance of a false alarm for a whole fit is at most this.
ALPHA = 0.05
REPLICATES = 2000
MAX_PRIOR_VALUES = 100_000_000
_NAME = "Posterior predictive check"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PredictiveCheck(Check):
    """`replicated` has a column for each row of `table`. `scales` is by statistic."""

    replicated: Floats = field(default_factory=lambda: np.empty((0, 0)))
    scales: dict[str, Scale] = field(default_factory=dict)


def ppc(fit: Fit, *, seed: int | None = None) -> PredictiveCheck:
    """Compare the data with repeats of the experiment that are simulated from the fit.

    The table gives each statistic's observed value and the middle 95% of the repeats. `p` is how
    often a repeat is as extreme in any of the treatments, so that having many raises no alarm.
    """
    require_fit(fit, "ppc")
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
    chains, length = next(iter(draws.values())).shape[:2]
    # Evenly spaced draws, used more than once if there are few.
    spaced = np.linspace(0, length - 1, math.ceil(REPLICATES / chains)).round().astype(int)
    try:
        statistics = model.statistics(draws)
    except NotImplementedError:
        reason = "An observed variable cannot be simulated. Give its CustomDist random= or dist=."
        return PredictiveCheck.not_made(_NAME, reason)
    measured = [[statistic.measure(observed[None])] for statistic in statistics]
    for batch in in_batches({name: of[:, spaced] for name, of in draws.items()}, len(observed)):
        repeats = model.replicate(batch, rng).reshape(-1, len(observed))
        for parts, statistic in zip(measured, statistics, strict=True):
            parts.append(statistic.measure(repeats))

    stacked = [np.concatenate(values) for values in measured]
    tables, messages = {}, []
    for statistic, values in zip(statistics, stacked, strict=True):
        lower, median, upper = np.quantile(
            values[1:], [0.025, 0.5, 0.975], 0, method="inverted_cdf"
        )
        p = _adjusted_p(values, statistic.only_if_high)
        columns = {"observed": values[0], "median": median, "lower": lower, "upper": upper, "p": p}
        table = pd.DataFrame({**columns, "passed": p > ALPHA / len(statistics)}, statistic.labels)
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


def prior_predictive(model: Any, *, draws: int = 1000, seed: int | None = None) -> Draws:
    """What the priors alone predict for the model's own lots, dishes, intervals or observations."""
    from priorwise.models.backend import draw_prior, working

    model = as_stated(as_model(model))
    if not (isinstance(model, Model) and isinstance(model, Replicates)):
        raise InputError(
            "prior_predictive takes a Proportion, Trial, TimeCourse or PyMC model, and was given a "
            f"{type(model).__name__}. For a Fit, give fit.model."
        )
    rng, labels = generator(seed), model.observations().index
    if not 0 < whole(draws, "draws", least=2) * len(labels) <= MAX_PRIOR_VALUES:
        raise InputError(
            f"{draws:,} draws of {len(labels):,} observations must make from 1 to "
            f"{MAX_PRIOR_VALUES:,} values. Give an observed variable, or fewer draws=."
        )
    with working():
        graph = model.to_pymc()
    is_custom = isinstance(model, Variables)
    if is_custom and graph.potentials:
        raise InputError(
            "PyMC ignores a Potential in draws from the prior, so they would be wrong."
        )
    try:
        prior = draw_prior(graph, [variable.name for variable in graph.free_RVs], int(draws), rng)
        values = np.hstack([model.replicate(part, rng) for part in in_batches(prior, len(labels))])
    except NotImplementedError as error:
        raise InputError(f"This model cannot be simulated from its priors: {error}.") from None
    name = "observations under the prior" if is_custom else "counts under the prior"
    scale: Scale = "number" if values.dtype.kind == "f" else "count"
    return Draws(name=name, labels=labels, scale=scale, draws=values.astype(float))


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


def _message(statistic: Statistic, failed: pd.DataFrame) -> str:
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
