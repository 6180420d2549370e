"""Each sampling job done with priorwise, and written by hand in PyMC and ArviZ.

Both sides use the same priors and 4 chains of 500 + 1,000 draws. As a script, this times one job
in a new process: python sampling_work.py CASE ROUTE, where ROUTE is priorwise, pymc or nutpie.
"""

import json
import logging
import sys
import time
import warnings

import numpy as np
import pandas as pd
from harness import SHARED

RUN = {"chains": 4, "tune": 500, "draws": 1000}


def data_for(case):
    if case == "7 of 10":
        return pd.DataFrame({"germinated": [7], "sown": [10]})
    return pd.read_csv(SHARED / "germination" / f"{case.lower()}.csv")


def our_model(data):
    import priorwise as pw

    if "start" in data:
        dish, formula = ("dish", "species") if "dish" in data else (None, "1")
        scores = pw.Scores.intervals(data, start="start", end="end", count="count", dish=dish)
        return pw.TimeCourse(scores, formula=formula)
    if "extract" in data:
        return pw.Trial(data, successes="germinated", trials="sown", formula="genotype * extract")
    return pw.Proportion(data["germinated"], data["sown"], prior=pw.Beta(2, 2))


def their_model(data):
    """`p` is the germination of each lot or treatment, or the maximum of a time course."""
    import pymc as pm

    with pm.Model() as model:
        if "start" in data:
            _their_time_course(pm, data)
        elif "extract" in data:
            cell = data.groupby(["genotype", "extract"]).ngroup().to_numpy()
            logit = pm.Normal("logit", 0, 3, shape=len(set(cell)))
            p = pm.Deterministic("p", pm.math.sigmoid(logit))
            counts = data["sown"].to_numpy(), data["germinated"].to_numpy()
            _their_counts(pm, p[cell], cell, *counts)
        else:
            p = pm.Beta("p", 2, 2, shape=len(data))
            pm.Binomial("y", n=data["sown"].to_numpy(), p=p, observed=data["germinated"].to_numpy())
    return model


def _their_counts(pm, mean, treatment, sown, germinated):
    extra = pm.HalfStudentT("extra_dish_sd", 4, 0.05, shape=len(set(treatment)))
    variance = pm.HalfNormal("dish_sd", 0.25) ** 2 + extra[treatment] ** 2
    size = 1 / (16 * variance * mean * (1 - mean) + 1e-9)
    pm.BetaBinomial("y", n=sown, alpha=mean * size, beta=(1 - mean) * size, observed=germinated)


def _their_time_course(pm, data):
    data = data if "dish" in data else data.assign(species="", dish=1)
    table = data.pivot_table("count", ["species", "dish"], "end")
    counts, times = table.to_numpy(int), table.columns.to_numpy()[:-1]
    of_dish, kinds = table.index.codes[0], len(table.index.levels[0])
    p = pm.Deterministic("p", pm.math.sigmoid(pm.Normal("logit", 0, 2, shape=kinds)))
    log_t50 = pm.Normal("log_t50", np.log(times[-1] / 4), 1.2, shape=kinds)
    slope = pm.math.exp(pm.Normal("log_slope", np.log(7), 0.75, shape=kinds))
    log_t50, slope, germinated = log_t50[of_dish], slope[of_dish], counts[:, :-1].sum(axis=1)
    if replicated := len(counts) > kinds:
        log_t50 += pm.HalfNormal("shift_sd", 0.15) * pm.Normal("shift", 0, 1, shape=len(counts))
    up = pm.math.sigmoid(slope[:, None] * (np.log(times) - log_t50[:, None]))
    if replicated:
        _their_counts(pm, p[of_dish] * up[:, -1], of_dish, counts.sum(axis=1), germinated)
    else:
        pm.Binomial("y", n=counts.sum(axis=1), p=p[of_dish] * up[:, -1], observed=germinated)
    shares = pm.math.concatenate([up[:, :1], up[:, 1:] - up[:, :-1]], axis=1) + 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    pm.Multinomial("when", n=germinated, p=shares, observed=counts[:, :-1])


def mean_and_ess(draws):
    """The mean and SD of each column of (chain, draw, column) draws, and the least bulk ESS."""
    from arviz_stats.base import array_stats

    ess = array_stats.ess(draws, chain_axis=0, draw_axis=1).min()
    return {"mean": draws.mean((0, 1)).tolist(), "sd": draws.std((0, 1)).tolist(), "ess": ess}


def with_priorwise(data, seed=1, own=False):
    import priorwise as pw

    began = time.perf_counter()
    fit = pw.sample(their_model(data) if own else our_model(data), **RUN, seed=seed, progress=False)
    fitted = time.perf_counter()
    pw.diagnose(fit), pw.ppc(fit), fit.estimate().summary()
    times = {"fit": fitted - began, "analysis": time.perf_counter() - began}
    return {**times, **mean_and_ess(fit.estimate("p" if own else None).draws)}


def with_pymc(data, sampler, seed=1):
    import arviz as az
    import pymc as pm

    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    began = time.perf_counter()
    with their_model(data) as model:
        trace = pm.sample(**RUN, nuts_sampler=sampler, random_seed=seed, progressbar=False)
        fitted = time.perf_counter()
        az.summary(trace)
        observed = [variable.name for variable in model.observed_RVs]
        pm.sample_posterior_predictive(trace, var_names=observed, progressbar=False)
    times = {"fit": fitted - began, "analysis": time.perf_counter() - began}
    return {**times, **mean_and_ess(trace.posterior["p"].values)}


if __name__ == "__main__":
    case, route = sys.argv[1:]
    warnings.simplefilter("ignore")
    # Both sides import these on the way, and the first-fit row sets imports aside.
    for module in ("pymc", "arviz", "numba", "arviz_stats.base") + ("nutpie",) * (route != "pymc"):
        __import__(module)
    if route == "priorwise":
        import priorwise

        priorwise.sample, priorwise.Trial, priorwise.TimeCourse, priorwise.Scores  # noqa: B018
    data = data_for(case)
    print(json.dumps(with_priorwise(data) if route == "priorwise" else with_pymc(data, route)))
