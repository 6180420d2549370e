"""Did the sampler work? The limit on the energy's mixing is from Betancourt (2016)."""

from collections.abc import Iterator
from itertools import compress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from priorwise.chains import convergence
from priorwise.chains.convergence import MAX_RHAT, MIN_ESS
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.mcmc.advice import Advice, advice_for
from priorwise.mcmc.fit import Fit, fingerprint, posterior
from priorwise.models.custom.variables import entry_labels, entry_names
from priorwise.models.protocol import is_reusable
from priorwise.results.check import Check
from priorwise.results.verbs import diagnose

MIN_BFMI = 0.3
MAX_AT_DEPTH = 0.01
# Above this R-hat, a longer run alone seldom brings the chains together.
_FAR_APART = 1.1

# The table that `sample` worked out is kept, with a hash that shows if the draws have changed.
_TABLES: WeakKeyDictionary[Fit, tuple[bytes, pd.DataFrame]] = WeakKeyDictionary()


@diagnose.register
def _(fit: Fit) -> Check:
    names, draws = parameter_draws(fit)
    digest = fingerprint(fit)
    if fit not in _TABLES or _TABLES[fit][0] != digest:
        _TABLES[fit] = digest, _mixing(names, draws, any_kind=not is_reusable(fit.model))
    advice = advice_for(fit.model, fit.settings)
    return _verdict(_TABLES[fit][1], names, fit.idata["sample_stats"], draws.shape[1], advice)


@diagnose.register(object)
def _(sampled: Any) -> Check:
    """The draws that pm.sample returned, in either of ArviZ's containers."""
    posterior: Any = getattr(sampled, "posterior", None)
    if not hasattr(posterior, "data_vars"):
        raise InputError(
            "diagnose takes a Fit, which pw.sample(model) returns, the result of pm.sample, or a "
            f"Network. It was given a {type(sampled).__name__}."
        )
    # PyMC ends the names of its unconstrained variables with two underscores.
    names, draws = _entries(posterior, [n for n in posterior.data_vars if not n.endswith("__")])
    table = _mixing(names, draws, any_kind=True)
    return _verdict(
        table, names, getattr(sampled, "sample_stats", {}), draws.shape[1], advice_for()
    )


def _verdict(
    mixing: pd.DataFrame, names: list[str], statistics: Any, chains: int, advice: Advice
) -> Check:
    from arviz_stats.base import array_stats

    table, notes = mixing.copy(), []
    if "diverging" in statistics:
        table["divergences"] = int(statistics["diverging"].values.sum())
    else:
        notes.append("These draws are not from NUTS, so only R-hat and ESS are checked.")
    for name in {"reached_max_treedepth", "maxdepth_reached"}.intersection(statistics):
        table["at_max_depth"] = statistics[name].values.mean()
    if "energy" in statistics:
        # Where several samplers take turns, each has an energy of its own.
        energy = np.moveaxis(np.atleast_3d(statistics["energy"].values), -1, 0)
        with np.errstate(invalid="ignore", divide="ignore"):
            table["bfmi"] = np.min([array_stats.bfmi(each) for each in energy])
    if len(table) < len(names):
        constant = pd.Index(names).difference(table.index, sort=False)
        notes.append(f"Left out, as the same in every draw: {listed(constant)}.")
    failures = list(_messages(table, chains, advice))
    return Check("Sampler diagnosis", not failures, table, (*failures, *notes))


def needs_only_more_draws(table: pd.DataFrame) -> bool:
    """Whether a diagnosis falls short in a way that a longer run is likely to mend."""
    ess = table[["ess_bulk", "ess_tail"]].to_numpy().min()
    short = ess < MIN_ESS or table["r_hat"].max() > MAX_RHAT
    return bool(short and ess > MIN_ESS / 8 and not table["divergences"].any())


def parameter_draws(fit: Fit) -> tuple[list[str], Floats]:
    """Each parameter's name, and the draws with the axes (parameter, chain, draw)."""
    return _entries(fit.idata["posterior"], list(posterior(fit)))


def _entries(group: Any, variables: list[str]) -> tuple[list[str], Floats]:
    names, arrays = [], []
    coords = {dim: labels.values for dim, labels in group.coords.items()}
    for name in variables:
        variable = group.variables[name].transpose("chain", "draw", ...)
        names += entry_names(name, entry_labels(variable.dims[2:], variable.shape[2:], coords))
        arrays.append(np.moveaxis(variable.values.reshape(*variable.shape[:2], -1), -1, 0))
    return names, np.ascontiguousarray(np.concatenate(arrays), dtype=float)


def _mixing(names: list[str], draws: Floats, *, any_kind: bool) -> pd.DataFrame:
    """A model of `any_kind` may have entries that are fixed, or that take only whole numbers."""
    whole = np.zeros(len(names), dtype=bool)
    with np.errstate(invalid="ignore"):
        if any_kind:
            # The diagonal of a correlation matrix is 1 but for rounding.
            fixed = np.ptp(draws, axis=(1, 2)) <= 1e-14 * np.abs(draws[:, 0, 0])
            if not fixed.all():
                names, draws = list(compress(names, ~fixed)), draws[~fixed]
            whole = (draws % 1 == 0).all(axis=(1, 2)) & (np.ptp(draws, axis=(1, 2)) > 0)
        columns = ["mean", "sd", "mcse", "ess_bulk", "ess_tail", "r_hat"]
        table = pd.DataFrame(np.nan, pd.Index(names, name="parameter"), columns)
        table["mean"], table["sd"] = draws.mean(axis=(1, 2)), draws.std(axis=(1, 2), ddof=1)
        # ArviZ gives constant draws a full ESS. Here a chain that never moves leaves NaN.
        moves = (np.ptp(draws, axis=2) > 0).all(axis=1) | whole
    usable = np.isfinite(draws).all(axis=(1, 2)) & moves
    if usable.any():
        table.loc[usable, "mcse"] = convergence.mcse(draws[usable])
        for column, values in convergence.mixing(draws[usable]).items():
            table.loc[usable, column] = values
        # Draws that pile up on one value, such as a p rounded to 1, have lost their tail.
        for end in (draws.min(axis=(1, 2), keepdims=True), draws.max(axis=(1, 2), keepdims=True)):
            table.loc[((draws == end).mean(axis=(1, 2)) > 0.05) & ~whole, "ess_tail"] = np.nan
    return table


def _messages(table: pd.DataFrame, chains: int, advice: Advice) -> Iterator[str]:
    """Each failure, with what to try unless an earlier one has said that."""
    given = set()
    for failure, remedy in _failures(table, chains, advice):
        yield failure if remedy in given else f"{failure} {remedy}"
        given.add(remedy)


def _failures(table: pd.DataFrame, chains: int, advice: Advice) -> Iterator[tuple[str, str]]:
    run, r_hat = table.iloc[0], table["r_hat"].max()
    # Divergences also keep chains apart, so they are the thing to mend.
    to_mix = advice.diverged if run.get("divergences") else advice.apart
    if not r_hat > _FAR_APART:
        to_mix = "Try more draws=."
    stuck = table[["ess_bulk", "ess_tail", "mcse"]].isna().any(axis=1)
    if stuck.any():
        names = listed(table.index[stuck])
        yield f"The draws of {names} are stuck on one value, or not numbers.", advice.stuck
    apart = ~stuck & ~(table["r_hat"] <= MAX_RHAT)
    if chains < 2:
        yield "R-hat needs at least two chains.", "Sample again with chains=4."
    elif apart.any():
        evidence = f"R-hat up to {r_hat:.3f}, above {MAX_RHAT}"
        yield f"The chains disagree about {listed(table.index[apart])} ({evidence}).", to_mix
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1)
    if (ess < MIN_ESS).any():
        names = listed(table.index[ess < MIN_ESS])
        evidence = f"as few as {ess.min():.0f}, under {MIN_ESS}"
        yield f"There are too few effective draws of {names} ({evidence}).", to_mix
    if count := run.get("divergences"):
        failure = f"{count:.0f} draws diverged, so part of the posterior may be missed."
        yield failure, advice.diverged
    if not (share := run.get("at_max_depth", 0)) <= MAX_AT_DEPTH:
        failure = f"{share:.0%} of draws reached the greatest tree depth, so the sampler was slow."
        yield failure, advice.slow
    if not run.get("bfmi", 1) >= MIN_BFMI:
        evidence = f"BFMI {run['bfmi']:.2f}, under {MIN_BFMI}"
        yield f"The energy mixes poorly ({evidence}), so the tails may be missed.", advice.diverged
