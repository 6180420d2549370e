"""Models with many groups, beside R's glmmTMB and the other ways to run NUTS from Python.

glmmTMB and Bambi get their nearest model: a beta-binomial with one dispersion for all dishes. Rows
for glmmTMB need Rscript, and are skipped without it. A peer that samples is given two minutes.
"""

import importlib.util
import logging
import multiprocessing
import shutil
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from harness import SHARED, Row, seconds
from scipy.special import expit

import priorwise as pw

COUNTS = {"successes": "germinated", "trials": "sown"}
SYLVAN = "scarified + stratified + alternating + tmean"
PATIENCE = 120


def simulated_lots(count):
    rng, lot = np.random.default_rng(count), np.arange(count).repeat(4)
    logits = 1 + rng.normal(0, 1, count)[lot] + rng.normal(0, 0.3, len(lot))
    germinated = rng.binomial(50, expit(logits))
    return pd.DataFrame({"lot": [f"L{n}" for n in lot], "sown": 50, "germinated": germinated})


def simulated_courses(count=20):
    rng, rows = np.random.default_rng(1), []
    for species in range(count):
        maximum, t50 = expit(rng.normal(1, 0.7)), rng.lognormal(2, 0.3)
        for _ in range(4):
            times = t50 * np.exp(rng.normal(0, 0.05) + rng.logistic(0, 0.15, 25))
            times = times[rng.random(25) < maximum]
            counts = np.histogram(times, np.arange(0, 29, 2))[0]
            rows.append(
                {"species": f"S{species}", **{f"D{2 * n + 2}": c for n, c in enumerate(counts)}}
            )
    return pw.Scores.wide(pd.DataFrame(rows), counts="new", trials=25)


def works():
    """Each work's name, data, model, formula in R, and the goal beside glmmTMB."""
    lots = simulated_lots(700)
    yield "700 simulated lots", lots, pw.Trial(lots, **COUNTS, groups="lot"), "(1|lot)", 1 / 3
    if SHARED.is_dir():
        data = pd.read_csv(SHARED / "germination" / "alpine_cues_wide.csv")
        data["germinated"] = data.filter(regex=r"^D\d").sum(axis=1).astype(int)
        data["sown"] = (data["sown"] - data["cold_strat"].fillna(0)).astype(int)
        data = data[data["sown"] > 0].assign(cell=lambda d: d["species"] + d["treatment"])
        trial = pw.Trial(data, **COUNTS, formula="treatment", groups="species")
        yield "alpine_cues", data, trial, "treatment + (1|species) + (1|cell)", 1 / 5
        data = pd.read_csv(SHARED / "germination" / "sylvan.csv")
        plain = {"effects_vary": False, "ceiling": False}
        trial = pw.Trial(data, **COUNTS, formula=SYLVAN, groups="species", **plain)
        yield "sylvan", data, trial, f"{SYLVAN} + (1|species)", 1
    course = pw.TimeCourse(simulated_courses(), groups="species")
    yield "20 simulated species over time", None, course, None, None


def least_ess(posterior, names):
    values = (np.moveaxis(posterior[name].values, (0, 1), (-2, -1)) for name in names)
    return min(np.min(array_stats.ess(each)) for each in values)


def ours(model):
    pw.sample(model, chains=1, tune=10, draws=4, target_accept=0.8, progress=False)
    began = time.perf_counter()
    fit = pw.sample(model, seed=1, progress=False)
    return time.perf_counter() - began, pw.diagnose(fit).table["ess_bulk"].min()


def peer(work, sampler, **run):
    """The time and the least ESS, under that peer's defaults but for four chains on two cores."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    _, data, model, formula, _ = next(each for each in works() if each[0] == work)
    run |= {"chains": 4, "cores": 2, "random_seed": 1, "progressbar": False}
    if sampler == "Bambi":
        import bambi

        stated = bambi.Model(f"p(germinated, sown) ~ {formula}", data, family="beta_binomial")
        began = time.perf_counter()
        posterior = stated.fit(inference_method="nutpie", **run).posterior
        return time.perf_counter() - began, least_ess(posterior, posterior.data_vars)
    import pymc as pm

    with model.to_pymc():
        began = time.perf_counter()
        posterior = pm.sample(
            nuts_sampler=sampler, compute_convergence_checks=False, **run
        ).posterior
    return time.perf_counter() - began, least_ess(posterior, model.reported)


def within_patience(work, sampler):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            # A short run fills the peer's caches.
            pool.apply_async(peer, (work, sampler), {"tune": 10, "draws": 4}).get(PATIENCE)
            return pool.apply_async(peer, (work, sampler)).get(PATIENCE)
        except multiprocessing.TimeoutError:
            return None


def in_r(data, formula):
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder) / "data.csv")
        command = ["Rscript", Path(__file__).with_name("glmmtmb.R"), Path(folder) / "data.csv"]
        return float(subprocess.run([*command, formula], capture_output=True, check=True).stdout)


def peak_memory(work, call):
    tracemalloc.start()
    taken, peak = seconds(call), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Row(work, taken, note=f"peak {peak / 1e6:,.0f} MB")


def sylvan_with_every_default():
    data = pd.read_csv(SHARED / "germination" / "sylvan.csv")
    taken, ess = ours(pw.Trial(data, **COUNTS, formula=SYLVAN, groups="species"))
    return Row("sylvan, with effects that vary and a ceiling", taken, note=f"ESS {ess:,.0f}")


def growth():
    models = [pw.Trial(simulated_lots(count), **COUNTS, groups="lot") for count in (250, 2500)]
    (few, _), (many, ess) = map(ours, models)
    yield Row("2,500 lots", many, "250 lots", few, 1 / 12, f"ESS {ess:,.0f}")
    data = simulated_lots(200).assign(days=lambda d: np.arange(len(d)) % 4)
    lots = pw.sample(pw.Trial(data, **COUNTS, groups="lot"), seed=1).estimate(by="lot")
    yield peak_memory("all pairs of 200 lots, summarised", lambda: lots.pairs().summary())
    curve = pw.sample(pw.Trial(data, **COUNTS, formula="days", ceiling=False), seed=1)
    at = {"days": np.linspace(0, 3, 50_000)}
    yield peak_memory(
        "a curve at 50,000 points, summarised", lambda: curve.estimate(at=at).summary()
    )


def run():
    warnings.simplefilter("ignore")
    for work, data, model, formula, goal in works():
        mine, ess = ours(model)
        if formula and shutil.which("Rscript"):
            # A run that falls short of 1,000 effective draws is charged for the rest.
            charged, note = mine * max(1, 1e3 / ess), f"{mine:.1f} s for {ess:,.0f}"
            theirs = in_r(data, formula)
            yield Row(f"fit and checks: {work}", charged, "glmmTMB", theirs, goal, note)
        samplers = ["nutpie", *(["Bambi"] if formula else [])]
        samplers += ["numpyro"] if importlib.util.find_spec("numpyro") else []
        for sampler in samplers:
            found, note = within_patience(work, sampler), f"ours {mine:.1f} s for {ess:,.0f}"
            each = found and 1e3 * found[0] / found[1]
            note += f"; {found[0]:.0f} s for {found[1]:,.0f}" if found else "; it did not finish"
            row = f"1,000 effective draws: {work}"
            yield Row(row, 1e3 * mine / ess, sampler, each, 10 if found else None, note)
    if SHARED.is_dir():
        yield sylvan_with_every_default()
    yield from growth()
