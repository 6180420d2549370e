"""Trials beside Bambi, growth with the rows, and the calls on a fit that have no peer."""

import logging
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import bambi
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
from arviz_stats.base import array_stats
from harness import SHARED, Row, alternate, seconds
from sampling_work import RUN

import priorwise as pw

COUNTS = {"successes": "germinated", "trials": "sown"}
SYLVAN = "scarified + stratified + alternating + tmean"


def with_bambi(formula, data, sampler):
    model = bambi.Model(f"p(germinated, sown) ~ {formula}", data, family="beta_binomial")
    return model, model.fit(**RUN, inference_method=sampler, random_seed=1, progressbar=False)


def orobanche():
    import arviz

    data, found = pw.examples.orobanche(), {}
    cells = data.drop_duplicates(["genotype", "extract"]).sort_values(["genotype", "extract"])

    def ours():
        trial = pw.Trial(data, **COUNTS, formula="genotype * extract")
        fit = pw.sample(trial, **RUN, seed=1, progress=False)
        pw.diagnose(fit), pw.ppc(fit)
        found["ours"] = fit.estimate().summary()["mean"].to_numpy()

    def theirs(sampler):
        model, trace = with_bambi("genotype * extract", data, sampler)
        arviz.summary(trace)
        model.predict(trace, kind="response", inplace=False)
        means = model.predict(trace, data=cells, inplace=False)
        group = means["predictions"] if "predictions" in means else means["posterior"]
        found["theirs"] = group["mu"].mean(["chain", "draw"]).values

    calls = ours, lambda: theirs("pymc"), lambda: theirs("nutpie")
    alternate(*calls, rounds=1)
    mine, *others = alternate(*calls, rounds=2)
    # The default priors differ, which moves the means by about 0.01.
    np.testing.assert_allclose(found["ours"], found["theirs"], atol=0.025)
    yield Row("Orobanche: fit, diagnose, ppc and table", mine, "Bambi", min(others), 2)


def fit_sylvan(data, **run):
    # Each species has only a level, as in the usual mixed model.
    plain = {"effects_vary": False, "ceiling": False}
    trial = pw.Trial(data, **COUNTS, formula=SYLVAN, groups="species", **plain)
    return pw.sample(trial, **run, seed=1, progress=False)


def sylvan():
    data = pd.read_csv(SHARED / "germination" / "sylvan.csv")
    fit_sylvan(data[:100], chains=1, tune=10, draws=4)
    began = time.perf_counter()
    fit = fit_sylvan(data, **RUN)
    mine = time.perf_counter() - began
    table = pw.diagnose(fit).table
    ours = table.loc[~table.index.str.contains("effects"), "ess_bulk"].min()

    began = time.perf_counter()
    # Bambi's beta-binomial has one concentration for all dishes, and so gives another answer.
    with fit.model.to_pymc():
        trace = pm.sample(**RUN, nuts_sampler="nutpie", random_seed=1, progressbar=False).posterior
    other = time.perf_counter() - began
    names = [name for name in fit.model.reported if "effects" not in name]
    theirs = min(array_stats.ess(trace[n].values, chain_axis=0, draw_axis=1).min() for n in names)
    slope = fit.estimate("coefficients").summary().loc["tmean"]
    peer = trace["germination_coefficients"].sel(germination_term="tmean")
    assert abs(slope["mean"] - float(peer.mean())) < 0.25 * slope["sd"]
    note = f"{mine:.0f} s for an ESS of {ours:,.0f}, against {other:.0f} s for {theirs:,.0f}"
    yield Row(
        "1,000 effective draws: sylvan",
        1e3 * mine / ours,
        "to_pymc() with nutpie",
        1e3 * other / theirs,
        2,
        note,
    )

    for copies in (1, 10):
        more = pd.concat([data.assign(species=data["species"] + str(n)) for n in range(copies)])
        tracemalloc.start()
        began = time.perf_counter()
        short = fit_sylvan(more, chains=2, tune=100, draws=20, target_accept=0.8)
        each, peak = (time.perf_counter() - began) / 240, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        steps = float(short.idata["sample_stats"]["n_steps"].mean())
        note = f"peak {peak / 1e6:.0f} MB, {steps:.0f} gradients a draw"
        yield Row(f"one draw of a short run: {len(more):,} rows", each, note=note)
    yield from calls_on("sylvan", fit, by="stratified")


def calls_on(name, fit, by):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "fit.nc"
        calls = {
            "summary of all pairs": lambda: fit.estimate(by=by).pairs().summary(),
            "ppc": lambda: pw.ppc(fit, seed=1),
            "plot, saved": lambda: pw.plot(fit, by=by).figure.savefig(Path(folder) / "fit.png"),
            "save": lambda: fit.save(saved),
            "load_fit": lambda: pw.load_fit(saved),
            "report": lambda: pw.report(fit, Path(folder) / "fit.html"),
        }
        for what, call in calls.items():
            yield Row(f"{what}: {name}", min(seconds(call) for _ in range(1 + (name != "sylvan"))))
    plt.close("all")


def run():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    plt.switch_backend("agg")
    yield from orobanche()
    trial = pw.Trial(pw.examples.orobanche(), **COUNTS, formula="genotype * extract")
    yield from calls_on("Orobanche", pw.sample(trial, seed=1), by=["genotype", "extract"])
    if SHARED.is_dir():
        yield from sylvan()
