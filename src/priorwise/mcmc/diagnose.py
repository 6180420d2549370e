"""Did the sampler work? The limit on the energy's mixing is from Betancourt (2016)."""

import hashlib
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from priorwise.chains import convergence
from priorwise.chains.convergence import MAX_RHAT, MIN_ESS
from priorwise.core.arrays import Floats
from priorwise.core.errors import listed
from priorwise.mcmc.fit import Fit, posterior
from priorwise.results.check import Check
from priorwise.results.verbs import diagnose

MIN_BFMI = 0.3
MAX_AT_DEPTH = 0.01

# The table that `sample` worked out is kept, with a hash that shows if the draws have changed.
_TABLES: WeakKeyDictionary[Fit, tuple[bytes, pd.DataFrame]] = WeakKeyDictionary()


@diagnose.register
def _(fit: Fit) -> Check:
    from arviz_stats.base import array_stats

    names, draws = parameter_draws(fit)
    digest = hashlib.sha1(draws.data, usedforsecurity=False).digest()
    if fit not in _TABLES or _TABLES[fit][0] != digest:
        _TABLES[fit] = digest, _mixing(names, draws)
    table = _TABLES[fit][1].copy()

    statistics = fit.idata["sample_stats"].variables
    table["divergences"] = int(statistics["diverging"].values.sum())
    table["at_max_depth"] = statistics["reached_max_treedepth"].values.mean()
    with np.errstate(invalid="ignore", divide="ignore"):
        table["bfmi"] = np.min(array_stats.bfmi(statistics["energy"].values))
    messages = tuple(_failures(table, chains=draws.shape[1]))
    return Check("Sampler diagnosis", not messages, table, messages)


def needs_only_more_draws(table: pd.DataFrame) -> bool:
    """Whether a diagnosis falls short in a way that a longer run is likely to mend."""
    ess = table[["ess_bulk", "ess_tail"]].to_numpy().min()
    short = ess < MIN_ESS or table["r_hat"].max() > MAX_RHAT
    return bool(short and ess > MIN_ESS / 8 and not table["divergences"].any())


def parameter_draws(fit: Fit) -> tuple[list[str], Floats]:
    """Each reported parameter's name, and the draws with the axes (parameter, chain, draw)."""
    group, names, arrays = fit.idata["posterior"].variables, [], []
    for name, values in posterior(fit).items():
        dims = group[name].dims[2:]
        labels = group[dims[0]].values if dims else []
        names += [f"{name}[{label}]" for label in labels] if len(labels) > 1 else [name]
        arrays.append(np.moveaxis(values.reshape(*values.shape[:2], -1), -1, 0))
    return names, np.ascontiguousarray(np.concatenate(arrays), dtype=float)


def _mixing(names: list[str], draws: Floats) -> pd.DataFrame:
    table = pd.DataFrame(np.nan, names, ["mean", "sd", "mcse", "ess_bulk", "ess_tail", "r_hat"])
    with np.errstate(invalid="ignore"):
        table["mean"], table["sd"] = draws.mean(axis=(1, 2)), draws.std(axis=(1, 2), ddof=1)
        # ArviZ gives constant draws a full ESS. Here a chain that never moves leaves NaN.
        usable = np.isfinite(draws).all(axis=(1, 2)) & (np.ptp(draws, axis=2) > 0).all(axis=1)
    if usable.any():
        table.loc[usable, "mcse"] = convergence.mcse(draws[usable])
        for column, values in convergence.mixing(draws[usable]).items():
            table.loc[usable, column] = values
        # Draws that pile up on one value, such as a p rounded to 1, have lost their tail.
        for end in (draws.min(axis=(1, 2), keepdims=True), draws.max(axis=(1, 2), keepdims=True)):
            table.loc[(draws == end).mean(axis=(1, 2)) > 0.05, "ess_tail"] = np.nan
    return table.rename_axis("parameter")


def _failures(table: pd.DataFrame, chains: int) -> Iterator[str]:
    run = table.iloc[0]
    stuck = table[["ess_bulk", "ess_tail", "mcse"]].isna().any(axis=1)
    if stuck.any():
        yield (
            f"The draws of {listed(table.index[stuck])} are stuck on one value, or not numbers. "
            "A prior that piles up at 0% or 100% does this: use a milder one."
        )
    apart = ~stuck & ~(table["r_hat"] <= MAX_RHAT)
    if chains < 2:
        yield "R-hat needs at least two chains. Sample again with chains=4."
    elif apart.any():
        yield (
            f"The chains disagree about {listed(table.index[apart])} (R-hat up to "
            f"{table['r_hat'].max():.3f}, above {MAX_RHAT}). Try more draws= and tune=."
        )
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1)
    few = ess < MIN_ESS
    if few.any():
        yield (
            f"There are too few effective draws of {listed(table.index[few])} (as few as "
            f"{ess.min():.0f}, under {MIN_ESS}). Try more draws=."
        )
    if run["divergences"]:
        yield (
            f"{run['divergences']:.0f} draws diverged, so part of the posterior may be missed. "
            "Try target_accept=0.999, a simpler model or a firmer prior."
        )
    if not run["at_max_depth"] <= MAX_AT_DEPTH:
        yield (
            f"{run['at_max_depth']:.0%} of draws reached the greatest tree depth, so the sampler "
            "moved slowly. Try more tune=, or drop terms that the data can hardly tell apart."
        )
    if not run["bfmi"] >= MIN_BFMI:
        yield (
            f"The energy mixes poorly (BFMI {run['bfmi']:.2f}, under {MIN_BFMI}), so the tails "
            "may be missed. Try a firmer prior on the variation."
        )
