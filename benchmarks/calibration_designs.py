"""How default settings behave on experiments that are simulated from outside the models."""

import time
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import calibration_courses as courses
import calibration_thresholds as thresholds
import calibration_trials as trials
import numpy as np
import pandas as pd

import priorwise as pw

MIN_COVERAGE = 0.92
MAX_SILENT_MISSES = 0.08
MAX_NEEDLESS_CAUTIONS = 0.05
MAX_FAILED_RUNS = 0.02
MAX_FALSE_ALARMS = 0.02
MIN_CAUGHT = 0.8


class Design(NamedTuple):
    """`kind` says which goals apply.

    The model can express the truth of a "sound" or a "thin" design, but the data of a thin one
    deserve cautions. It cannot express an "outside" or a "misfit" one, and `ppc` should catch a
    misfit.
    """

    simulate: Callable
    kind: Literal["sound", "thin", "outside", "misfit"] = "sound"


_DOSES = [0, 1, 3, 10, 30, 100, 300, 1000]
DESIGNS = {
    "four dishes, 50%, SD 0": Design(partial(trials.four_dishes, truth=0.5, sd=0)),
    "four dishes, 50%, SD 1": Design(partial(trials.four_dishes, truth=0.5, sd=1), "thin"),
    "four dishes, 98%, SD 0.5": Design(partial(trials.four_dishes, truth=0.98, sd=0.5)),
    "twelve treatments": Design(trials.twelve_treatments),
    "one patchy treatment": Design(trials.one_patchy),
    "species respond differently": Design(trials.species_respond),
    "species respond alike": Design(partial(trials.species_respond, effect_sd=0)),
    "split plot": Design(trials.split_plot),
    "blocks with no plot effect": Design(partial(trials.split_plot, plot_sd=0)),
    "storage, 80% viable": Design(partial(trials.storage, viable=0.8)),
    "storage, all viable": Design(partial(trials.storage, viable=1.0)),
    "lots age at their own rates": Design(trials.lots_age, "thin"),
    "no trend": Design(trials.no_trend),
    "log dose with a control": Design(
        partial(trials.dose_series, formula="log(dose)", doses=_DOSES)
    ),
    "the same doses, with no log": Design(
        partial(trials.dose_series, formula="dose", doses=_DOSES), "outside"
    ),
    "winner of thirty": Design(trials.winner, "outside"),
    "shared effects that should vary": Design(
        partial(trials.species_respond, effects_vary=False), "misfit"
    ),
    "finished course": Design(courses.finished),
    "course stopped half way": Design(partial(courses.stopped, done=0.5), "thin"),
    "two flushes": Design(courses.two_flushes, "misfit"),
    "lag": Design(courses.lag, "misfit"),
    "wrong timing formula": Design(courses.wrong_timing, "misfit"),
    # The defaults were settled before these were first run.
    "control mortality": Design(trials.control_mortality),
    "factorial plus control": Design(trials.factorial_plus_control),
    "nested trays": Design(trials.nested_trays),
    "varieties in salt": Design(trials.varieties_in_salt),
    "lopsided optimum": Design(trials.lopsided_optimum, "outside"),
    "Weibull course": Design(courses.weibull),
    "salt series over time": Design(courses.salt_series),
    "course stopped at 80%": Design(partial(courses.stopped, done=0.8), "thin"),
    "dark dishes": Design(courses.dark_dishes),
    "a lag, with its curve": Design(partial(courses.lag, curve="lagged")),
    "mouldy seeds removed": Design(courses.mouldy_seeds),
    "accessions over time": Design(courses.accessions),
    "dead or dormant": Design(trials.dead_or_dormant),
    "bell-shaped optimum": Design(trials.optimum, "outside"),
    "threshold: hydrotime": Design(thresholds.hydrotime),
    "threshold: a dormant lot": Design(partial(thresholds.hydrotime, base=-0.05), "thin"),
    "threshold: thermal time": Design(thresholds.thermal_time),
    "threshold: hydrothermal time": Design(thresholds.hydrothermal_time),
    "threshold: toxic salt": Design(thresholds.toxic_salt, "misfit"),
}


def one_set(name, seed):
    """A row for each answer of one simulated experiment."""
    rng = np.random.default_rng(seed)
    model, questions = DESIGNS[name].simulate(rng)
    began = time.perf_counter()
    fit = pw.sample(model, seed=int(rng.integers(2**31)), progress=False)
    run = {"seconds": time.perf_counter() - began, "set": seed[-1]}
    run |= {"failed": not pw.diagnose(fit), "alarm": not pw.ppc(fit)}
    answers = {name: (each.ask(fit), each.truth) for name, each in questions.items()}
    tables = []
    for question, (answer, truth) in answers.items():
        summary = answer.summary()
        lower, upper = summary["lower"].to_numpy(), summary["upper"].to_numpy()
        columns = {
            "question": question,
            "covered": (lower <= truth) & (truth <= upper),
            "given": summary["median"].notna().to_numpy(),
            "noted": [at in answer.notes for at in range(len(answer))],
            "width": (upper - lower) * (100 if answer.scale in ("proportion", "points") else 1),
        }
        tables.append(pd.DataFrame(columns | run))
    return pd.concat(tables)


def lines(name, answers):
    """The figures for one design, each line with whether it meets its goals."""
    kind = DESIGNS[name].kind
    answers["cautioned"] = answers[["noted", "alarm", "failed"]].any(axis=1)
    answers["silent"] = ~answers["covered"] & ~answers["cautioned"]
    sets = answers.groupby("set")[["failed", "alarm", "cautioned", "seconds"]].max()
    rate = sets.mean()
    met = rate["failed"] < MAX_FAILED_RUNS
    if kind in ("sound", "thin"):
        met &= rate["alarm"] <= MAX_FALSE_ALARMS
    if kind == "sound":
        met &= rate["cautioned"] <= MAX_NEEDLESS_CAUTIONS
    if kind == "misfit":
        met &= rate["alarm"] >= MIN_CAUGHT
    seconds = sets["seconds"].median()
    yield (
        f"{name} ({kind}): {len(sets)} sets, failed runs {rate['failed']:.1%}, ppc fails "
        f"{rate['alarm']:.1%}, any caution {rate['cautioned']:.1%}, {seconds:.1f} s",
        met,
    )
    for question, rows in answers.groupby("question", sort=False):
        given = rows[rows["given"]]
        covered, silent = rows["covered"].mean(), rows["silent"].mean()
        line = f"  {question}: covered {covered:.1%}, missed in silence {silent:.1%}"
        line += f", median width {given['width'].median():.3g}"
        if len(given) < len(rows):
            line += f", given for {len(given) / len(rows):.0%}"
            line += f", of which {given['covered'].mean():.1%} covered"
        met = covered >= MIN_COVERAGE if kind in ("sound", "thin") else silent <= MAX_SILENT_MISSES
        yield line, met
