"""Which model predicts best? Leave-one-out cross-validation by PSIS (Vehtari and others 2017)."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from priorwise.core.errors import InputError, listed, warn
from priorwise.mcmc.fit import Fit, in_batches, posterior, require_fit
from priorwise.mcmc.sampling import sample
from priorwise.models.left_out import without
from priorwise.results.estimate import Floats
from priorwise.results.verbs import diagnose

MOST_PARETO_K = 0.7
MOST_REFITS = 8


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
    (first, data), *others = ((name, fit.model.observations()) for name, fit in named.items())
    for name, other in others:
        if not np.array_equal(data.to_numpy(), other.to_numpy()):
            raise InputError(
                f"The fits {first!r} and {name!r} are to different data, or to rows in another "
                "order, so they cannot be compared. Fit both to the same table."
            )

    scored = {name: _leave_one_out(fit) for name, fit in named.items()}
    weights = scored[first][2]
    order = sorted(scored, key=lambda name: -scored[name][0] @ weights)

    def total(values: Floats) -> tuple[float, float]:
        deviations = values - np.average(values, weights=weights)
        units = weights.sum()
        variance = deviations**2 @ weights * units / max(units - 1, 1)
        return float(values @ weights), float(np.sqrt(variance))

    rows = {
        name: (
            *total(scored[name][0]),
            *total(scored[order[0]][0] - scored[name][0]),
            int(~(scored[name][1] <= MOST_PARETO_K) @ weights),
        )
        for name in order
    }
    columns = ["elpd", "se", "behind", "behind_se", "unreliable"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("fit")
    if (doubtful := table.index[table["unreliable"] > 0]).size:
        warn(
            f"In {listed(doubtful)}, some observations sway the fit too much to be left out "
            f"accurately (Pareto k above {MOST_PARETO_K}). Trust only a large difference."
        )
    if failed := [name for name, fit in named.items() if not diagnose(fit).passed]:
        warn(f"diagnose fails for {listed(failed)}, so this comparison cannot be trusted.")
    return table


def _leave_one_out(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """Each unit's elpd and Pareto k, and how many such units there are."""
    from arviz_stats.base import array_stats

    width = len(fit.model.observations())
    parts = [fit.model.log_likelihood(batch) for batch in in_batches(posterior(fit), width)]
    weights = parts[0][1]
    # A dish with no seeds has a constant log-likelihood, on which ArviZ raises.
    values = np.concatenate([part[..., weights > 0] for part, _ in parts], axis=1)
    elpd, pareto_k = values.mean(axis=(0, 1)), np.zeros(values.shape[-1])
    if (varies := np.ptp(values, axis=(0, 1)) > 1e-6).any():
        elpd[varies], pareto_k[varies], _ = array_stats.loo(
            values[..., varies], chain_axis=0, draw_axis=1
        )
    doubtful = np.flatnonzero(~(pareto_k <= MOST_PARETO_K))
    for unit in doubtful if len(doubtful) <= MOST_REFITS else []:
        position = np.flatnonzero(weights)[unit]
        if rest := without(fit.model, position):
            refit = sample(rest, seed=fit.settings["seed"], progress=False)
            unseen = fit.model.log_likelihood(posterior(refit))[0][..., position]
            elpd[unit], pareto_k[unit] = logsumexp(unseen) - np.log(unseen.size), 0
    return elpd, pareto_k, weights[weights > 0].astype(float)
