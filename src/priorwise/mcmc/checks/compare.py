"""Which model predicts best? Leave-one-out cross-validation by PSIS (Vehtari and others 2017)."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, warn
from priorwise.mcmc.batches import in_batches
from priorwise.mcmc.fit import Fit, able_to, posterior, require_fit
from priorwise.mcmc.sampling import sample
from priorwise.mcmc.stated import as_stated
from priorwise.models.protocol import BySeed, Refitted, Replicates, leaves_out_seeds
from priorwise.results.verbs import diagnose

MAX_PARETO_K = 0.7
MAX_REFITS = 8


class _LeftOut(NamedTuple):
    """Each unit's elpd and Pareto k, and how many such units there are."""

    elpd: Floats
    pareto_k: Floats
    weights: Floats


def compare(fits: Mapping[str, Fit] | Iterable[Fit]) -> pd.DataFrame:
    """Rank fits to the same data, best first, by how well they predict what is left out.

    That is a dish, or an observation of your own PyMC model. A TimeCourse with no replicate dishes
    leaves out a seed. `elpd` is the expected log predictive density. `behind` is the best fit's
    lead, which means little unless it is over 4 and over twice `behind_se`. `unreliable` counts
    what could not be left out accurately. A small experiment with a few such dishes is fitted again
    without each, so that they are not counted.
    """
    if not isinstance(fits, Iterable):
        raise InputError("compare takes several fits, as in {'additive': one, 'full': other}.")
    named: dict[Any, Fit] = dict(fits) if isinstance(fits, Mapping) else dict(enumerate(fits))
    if len(named) < 2:
        raise InputError(f"compare needs at least two fits, and was given {len(named)}.")
    for fit in named.values():
        require_fit(fit, "compare")
    models = {n: able_to(as_stated(fit.model), Replicates, "compare") for n, fit in named.items()}
    (first, data), *others = ((name, model.observations()) for name, model in models.items())
    for name, other in others:
        # A builder also has a column of the seeds sown.
        shared = min(data.shape[1], other.shape[1])
        if not len(data) or not np.array_equal(data.iloc[:, :shared], other.iloc[:, :shared]):
            raise InputError(
                f"The fits {first!r} and {name!r} are to different data, or to rows in another "
                "order, so they cannot be compared. Fit both to the same observations."
            )
    if hidden := [name for name, model in models.items() if getattr(model, "potentials", None)]:
        warn(
            f"{listed(hidden)} has a Potential. If it holds data, this comparison leaves them out."
        )

    by_seed = any(map(leaves_out_seeds, models.values()))
    scored = {name: _leave_one_out(named[name], models[name], by_seed) for name in named}
    if len({len(each.weights) for each in scored.values()}) > 1:
        raise InputError(
            "These models divide the data into different numbers of observations, as a Multinomial "
            "and a Poisson do, so they cannot be compared."
        )
    weights = scored[first].weights
    order = sorted(scored, key=lambda name: -scored[name].elpd @ weights)

    def total(values: Floats) -> tuple[float, float]:
        deviations = values - np.average(values, weights=weights)
        units = weights.sum()
        variance = deviations**2 @ weights * units / max(units - 1, 1)
        return float(values @ weights), float(np.sqrt(variance))

    rows = {
        name: (
            *total(scored[name].elpd),
            *total(scored[order[0]].elpd - scored[name].elpd),
            int(~(scored[name].pareto_k <= MAX_PARETO_K) @ weights),
        )
        for name in order
    }
    columns = ["elpd", "se", "behind", "behind_se", "unreliable"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("fit")
    doubtful = table.index[table["unreliable"] > 0]
    if doubtful.size:
        warn(
            f"In {listed(doubtful)}, some observations sway the fit too much to be left out "
            f"accurately (Pareto k above {MAX_PARETO_K}). Trust only a large difference."
        )
    if failed := [name for name, fit in named.items() if not diagnose(fit).passed]:
        warn(f"diagnose fails for {listed(failed)}, so this comparison cannot be trusted.")
    return table


def _leave_one_out(fit: Fit, model: Replicates, by_seed: bool) -> _LeftOut:
    from arviz_stats.base import array_stats

    of_units = model.log_likelihood
    if by_seed:
        of_units = able_to(fit.model, BySeed, "leaving out seeds").log_likelihood_of_seeds
    width = len(model.observations())
    parts = [of_units(batch) for batch in in_batches(posterior(fit), width)]
    weights = parts[0][1]
    # A dish with no seeds has a constant log-likelihood, on which ArviZ raises.
    values = np.concatenate([part[..., weights > 0] for part, _ in parts], axis=1)
    elpd, pareto_k = values.mean(axis=(0, 1)), np.zeros(values.shape[-1])
    varies = np.ptp(values, axis=(0, 1)) > 1e-6
    if varies.any():
        elpd[varies], pareto_k[varies], _ = array_stats.loo(
            values[..., varies], chain_axis=0, draw_axis=1
        )
    doubtful = np.flatnonzero(~(pareto_k <= MAX_PARETO_K))
    if isinstance(model, Refitted) and not by_seed and len(doubtful) <= MAX_REFITS:
        for unit in doubtful:
            position = np.flatnonzero(weights)[unit]
            if rest := model.without(position):
                refit = sample(rest, seed=fit.settings["seed"], progress=False)
                held_out = model.log_likelihood(posterior(refit))[0][..., position]
                elpd[unit], pareto_k[unit] = logsumexp(held_out) - np.log(held_out.size), 0
    return _LeftOut(elpd, pareto_k, weights[weights > 0].astype(float))
