"""Fits beside plain PyMC: the first in a process, the very first, and further ones."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sampling_work as work
from harness import SHARED, Row

PEERS = {"pymc": "PyMC's NUTS", "nutpie": "PyMC with nutpie"}
CASES = ["7 of 10", "Orobanche", "chickweed"] if SHARED.is_dir() else ["7 of 10"]


def check_equal(ours, theirs):
    error = np.array(ours["sd"]) * np.sqrt(1 / ours["ess"] + 1 / theirs["ess"])
    if not (np.abs(np.subtract(ours["mean"], theirs["mean"])) < 5 * error).all():
        raise AssertionError(f"The answers differ: {ours} and {theirs}")


def against_the_faster(name, rounds, key, goal):
    """`rounds` holds one {route: result} for each turn."""
    times = {route: statistics.median(turn[route][key] for turn in rounds) for route in rounds[0]}
    peer = min(PEERS, key=times.get)
    for turn in rounds:
        check_equal(turn["priorwise"], turn[peer])
    ess = [statistics.median(turn[side]["ess"] for turn in rounds) for side in ("priorwise", peer)]
    note = "ESS {:,.0f} against {:,.0f}".format(*ess)
    return Row(name, times["priorwise"], PEERS[peer], times[peer], goal, note)


def in_new_processes(case, cold=False):
    results = {}
    for route in ("priorwise", *PEERS):
        with tempfile.TemporaryDirectory() as empty:
            flags = {"PYTENSOR_FLAGS": f"base_compiledir={empty}"} if cold else {}
            command = [sys.executable, Path(work.__file__), case, route]
            began = time.perf_counter()
            done = subprocess.run(command, env=os.environ | flags, capture_output=True, check=True)
            whole = time.perf_counter() - began
        results[route] = {**json.loads(done.stdout.splitlines()[-1]), "script": whole}
    return results


def in_this_process(data, seed):
    ours = work.with_priorwise(data, seed)
    return {"priorwise": ours, **{peer: work.with_pymc(data, peer, seed) for peer in PEERS}}


def simulated_trial(seed, genotypes, replicates):
    rng = np.random.default_rng(seed)
    levels = [[f"G{n}" for n in range(genotypes)], ["bean", "cucumber"], range(replicates)]
    data = pd.MultiIndex.from_product(levels, names=["genotype", "extract", "plate"]).to_frame(
        False
    )
    means = np.repeat(rng.uniform(0.2, 0.8, 2 * genotypes), replicates)
    return data.assign(sown=50, germinated=rng.binomial(50, rng.beta(40 * means, 40 * (1 - means))))


def first_fits():
    for case in CASES:
        in_new_processes(case)  # Fills the disk caches.
        rounds = [in_new_processes(case) for _ in range(2)]
        yield against_the_faster(f"first fit, imports aside: {case}", rounds, "fit", 2)
        yield against_the_faster(f"whole script: {case}", rounds, "script", 2)
    for case in [*CASES, "verbascum"] if SHARED.is_dir() else CASES:
        rounds = [in_new_processes(case, cold=True)]
        yield against_the_faster(f"first fit with empty caches: {case}", rounds, "fit", 1)


def further_fits():
    counts = [pd.DataFrame({"germinated": [y], "sown": [25]}) for y in (7, 21, 12)]
    jobs = {
        "further analysis, new counts: one lot": (counts, 10),
        "further analysis, new counts: 20 dishes": (
            [simulated_trial(s, 2, 5) for s in range(3)],
            10,
        ),
        "further analysis, other sizes: 24 to 48 dishes": (
            [simulated_trial(9, *size) for size in ((2, 5), (3, 4), (6, 4))],
            3,
        ),
    }
    for name, (tables, goal) in jobs.items():
        rounds = [in_this_process(data, seed) for seed, data in enumerate(tables)]
        yield against_the_faster(name, rounds[1:], "analysis", goal)


def time_courses():
    for case in ("chickweed", "verbascum") if SHARED.is_dir() else ():
        rounds = [in_this_process(work.data_for(case), seed) for seed in range(2)][1:]
        for result in rounds[0].values():
            result["per 1,000"] = 1000 * result["fit"] / result["ess"]
        yield against_the_faster(f"1,000 effective draws: {case}", rounds, "per 1,000", 2)


def own_models():
    """The hand-written model on both sides. Our fit includes its checks."""
    for case in CASES[:2]:
        data = work.data_for(case)
        rounds = [
            (work.with_priorwise(data, seed, own=True), work.with_pymc(data, "nutpie", seed))
            for seed in range(4)
        ][1:]
        for key, theirs in (("fit", "its fit alone"), ("analysis", "its fit and checks")):
            ours, peer = (statistics.median(turn[side][key] for turn in rounds) for side in (0, 1))
            yield Row(f"your own model: {case}", ours, PEERS["nutpie"], peer, 1, theirs)
        for turn in rounds:
            check_equal(*turn)


def run():
    warnings.simplefilter("ignore")
    yield from first_fits()
    yield from further_fits()
    yield from time_courses()
    yield from own_models()
