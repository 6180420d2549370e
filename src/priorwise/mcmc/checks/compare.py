"""Which model predicts best? Leave-one-out cross-validation by PSIS (Vehtari and others 2017)."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, warn
from priorwise.mcmc.fit import Fit, able_to, in_batches, posterior, require_fit
from priorwise.mcmc.sampling import sample
from priorwise.models.protocol import Refitted, Replicates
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

    A Trial leaves out a dish and a TimeCourse a seed. `elpd` is the expected log predictive
    density. `behind` is the best fit's lead, which means little unless it is over 4 and over
    twice `behind_se`. `unreliable` counts what could not be left out accurately. A small Trial
    with a few such dishes is fitted again without each, so that they are not counted.
    """
    if not isinstance(fits, Iterable):
        raise InputError("compare takes several fits, as in {'additive': one, 'full': other}.")
    named = dict(fits) if isinstance(fits, Mapping) else dict(enumerate(fits))
    if len(named) < 2:
        raise InputError(f"compare needs at least two fits, and was given {len(named)}.")
    for fit in named.values():
        require_fit(fit, "compare")
    (first, data), *others = (
        (name, able_to(fit, Replicates, "compare").observations()) for name, fit in named.items()
    )
    for name, other in others:
        if not np.array_equal(data.to_numpy(), other.to_numpy()):
            raise InputError(
                f"The fits {first!r} and {name!r} are to different data, or to rows in another "
                "order, so they cannot be compared. Fit both to the same table."
            )

    scored = {name: _leave_one_out(fit) for name, fit in named.items()}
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


def _leave_one_out(fit: Fit) -> _LeftOut:
    from arviz_stats.base import array_stats

    model = able_to(fit, Replicates, "compare")
    width = len(model.observations())
    parts = [model.log_likelihood(batch) for batch in in_batches(posterior(fit), width)]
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
    if isinstance(model, Refitted) and len(doubtful) <= MAX_REFITS:
        for unit in doubtful:
            position = np.flatnonzero(weights)[unit]
            if rest := model.without(position):
                refit = sample(rest, seed=fit.settings["seed"], progress=False)
                held_out = model.log_likelihood(posterior(refit))[0][..., position]
                elpd[unit], pareto_k[unit] = logsumexp(held_out) - np.log(held_out.size), 0
    return _LeftOut(elpd, pareto_k, weights[weights > 0].astype(float))
