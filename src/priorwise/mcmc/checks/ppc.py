"""Does the model reproduce the data?"""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import generator, whole
from priorwise.mcmc.fit import Fit, able_to, in_batches, posterior, randomness, require_fit
from priorwise.models.protocol import Model, Replicates, Statistic
from priorwise.results.check import Check
from priorwise.results.draws import Draws
from priorwise.results.estimate import Scale

# The chance of a false alarm for a whole fit is at most this.
ALPHA = 0.05
REPLICATES = 2000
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
    model, rng, draws = able_to(fit, Replicates, "ppc"), randomness(fit, seed), posterior(fit)
    if not all(np.isfinite(values).all() for values in draws.values()):
        message = "Some draws are not numbers, so nothing can be simulated. See diagnose."
        return PredictiveCheck.not_made(_NAME, message)
    observed = model.observations().iloc[:, 0].to_numpy()
    chains, length = next(iter(draws.values())).shape[:2]
    # Evenly spaced draws, used more than once if there are few.
    spaced = np.linspace(0, length - 1, math.ceil(REPLICATES / chains)).round().astype(int)
    statistics = model.statistics(draws)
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


def prior_predictive(model: Model, *, draws: int = 1000, seed: int | None = None) -> Draws:
    """The counts that the priors alone predict for the model's own lots, dishes or intervals."""
    from priorwise.models.backend import draw_prior

    if not (isinstance(model, Model) and isinstance(model, Replicates)):
        raise InputError(
            "prior_predictive takes a Proportion, Trial or TimeCourse, and was given a "
            f"{type(model).__name__}. For a Fit, give fit.model."
        )
    rng, labels = generator(seed), model.observations().index
    prior = draw_prior(model.to_pymc(), model.reported, whole(draws, "draws", least=2), rng)
    counts = np.hstack([model.replicate(batch, rng) for batch in in_batches(prior, len(labels))])
    return Draws(
        name="counts under the prior", labels=labels, scale="count", draws=counts.astype(float)
    )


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
