"""Threshold models of real series, beside the same models written by hand in PyMC."""

import multiprocessing
import os
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np
import pandas as pd
import pymc as pm
from bench_sampling import check_equal
from harness import SHARED, Row, seconds
from sampling_work import RUN, mean_and_ess

import priorwise as pw

CONDITIONS = {"water": "psi", "temperature": "temp"}


def ours(data):
    named = {option: column for option, column in CONDITIONS.items() if column in data}
    counts = {"start": "start", "end": "end", "count": "count", "dish": ["dish", *named.values()]}
    model = pw.Threshold(pw.Scores.intervals(data, **counts), **named)
    return pw.sample(model, seed=1, progress=False)


def ramp(x, width):
    return (x + pm.math.sqrt(x**2 + width**2)) / 2


def by_hand(data, prior, starts):
    """It starts near our answer, since from the prior some chains never find the mode."""
    keys = [column for column in CONDITIONS.values() if column in data]
    table = data.pivot_table("count", [*keys, "dish"], "end")
    counts, times = table.to_numpy(int), table.columns.to_numpy()[:-1]
    dishes = table.index.to_frame(index=False)
    with pm.Model() as model:
        of = {}
        for name, (median, sd) in ((n, p) for n, p in prior.items() if not n.startswith("dish")):
            if name == "maximum":
                of[name] = pm.math.sigmoid(pm.Normal(name, np.log(median / (1 - median)), sd))
            elif name.endswith(("temperature", "potential")):
                of[name] = pm.Normal(name, median, sd, initval=starts[name])
            else:
                of[name] = pm.LogNormal(name, np.log(median), sd, initval=starts[name])
        pm.Deterministic("constants", pm.math.stack(list(of.values())))
        shift = pm.HalfNormal("shift_sd", 0.15) * pm.Normal("shift", 0, 1, shape=len(counts))
        z = _thresholds(of, dishes, times / pm.math.exp(shift)[:, None])
        up = 0.999 * pm.math.invprobit(z) + 0.001 * times / (times + times[-1] / 4)

        treatment, germinated = dishes.groupby(keys).ngroup().to_numpy(), counts[:, :-1].sum(axis=1)
        extra = pm.HalfStudentT("extra_dish_sd", 4, 0.05, shape=len(set(treatment)))
        variance = pm.HalfNormal("dish_sd", 0.25) ** 2 + extra[treatment] ** 2
        mean = of["maximum"] * up[:, -1]
        size = 1 / (16 * variance * mean * (1 - mean) + 1e-9)
        shapes = {"alpha": mean * size, "beta": (1 - mean) * size}
        pm.BetaBinomial("how_many", n=counts.sum(axis=1), **shapes, observed=germinated)
        shares = pm.math.concatenate([up[:, :1], up[:, 1:] - up[:, :-1]], axis=1) / up[:, -1:]
        pm.Potential("when", counts[:, :-1] * pm.math.log(shares))
    return model


def _thresholds(of, dishes, times):
    if "temp" in dishes:
        temp = dishes[["temp"]].to_numpy()
        degrees = ramp(temp - of["base_temperature"], 0.1)
    if "psi" not in dishes:
        below = pm.math.log(times * degrees / of["thermal_time"]) / of["thermal_time_sd"]
        wait = of["thermal_time"] * of["thermal_time_ratio"] / times
        above = (of["ceiling_temperature"] - temp - wait) / of["ceiling_temperature_sd"]
        return pm.math.minimum(below, above)
    margin = dishes[["psi"]].to_numpy() - of["base_water_potential"]
    if "temp" not in dishes:
        return (margin - of["hydrotime"] / times) / of["base_water_potential_sd"]
    margin -= of["water_potential_rise"] * ramp(temp - of["optimum_temperature"], 0.5)
    return (margin - of["hydrothermal_time"] / degrees / times) / of["base_water_potential_sd"]


def with_pymc(data, prior, starts, **run):
    with by_hand(data, prior, starts):
        return pm.sample(**RUN | run, nuts_sampler="nutpie", random_seed=1, progressbar=False)


def timed(fit, *arguments):
    warnings.simplefilter("ignore")
    return seconds(lambda: fit(*arguments))


def with_empty_caches(fit, *arguments):
    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.dict(os.environ, PYTENSOR_FLAGS=f"base_compiledir={empty}"),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(timed, fit, *arguments).result()


def run():
    warnings.simplefilter("ignore")
    for name in ("rape", "barley", "hordeum") if SHARED.is_dir() else ():
        data = pd.read_csv(SHARED / "germination" / f"{name}.csv")
        ours(data)  # Fills the caches.
        began = time.perf_counter()
        fit = ours(data)
        mine = time.perf_counter() - began
        constants = [each for each in fit.model.prior if not each.startswith("dish")]
        draws = {each: fit.estimate(each).draws for each in constants}
        stated = data, dict(fit.model.prior), {name: np.median(of) for name, of in draws.items()}
        with_pymc(*stated, tune=10, draws=4)  # Fills the peer's caches.
        began = time.perf_counter()
        trace = with_pymc(*stated)
        theirs = time.perf_counter() - began

        found = mean_and_ess(np.dstack(list(draws.values())))
        peer = mean_and_ess(trace.posterior["constants"].values)
        check_equal(found, peer)
        note = (
            f"{mine:.3g} s for an ESS of {found['ess']:,.0f}, against {theirs:.3g} s for "
            f"{peer['ess']:,.0f} with {int(trace.sample_stats['diverging'].sum())} divergences"
        )
        times = 1000 * mine / found["ess"], "PyMC with nutpie", 1000 * theirs / peer["ess"]
        yield Row(f"1,000 effective draws: {name}", *times, 5, note)
        if name == "rape":
            mine, theirs = with_empty_caches(ours, data), with_empty_caches(with_pymc, *stated)
            yield Row(f"first fit with empty caches: {name}", mine, "PyMC with nutpie", theirs, 1)
