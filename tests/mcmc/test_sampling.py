import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import arviz_stats
import numpy as np
import pytest
import xarray as xr

import priorwise as pw
from priorwise.chains import nuts
from priorwise.core import progress


def draws(fit):
    return fit.estimate().draws


def test_a_seed_repeats_whatever_was_fitted_in_between(lot, lot_fit):
    pw.sample(pw.Proportion([1, 2, 3], 30), seed=5)
    assert np.array_equal(draws(pw.sample(lot, seed=1)), draws(lot_fit))
    assert not np.array_equal(draws(pw.sample(lot, seed=2)), draws(lot_fit))


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")
def test_a_fit_without_a_seed_records_one(lot):
    fit = pw.sample(lot, draws=50)
    assert np.array_equal(draws(pw.sample(lot, draws=50, seed=fit.settings["seed"])), draws(fit))


def test_a_first_fit_in_a_new_process_gives_the_same_draws(lot_fit):
    code = (
        "import priorwise as pw\n"
        "fit = pw.sample(pw.Proportion(7, 10, prior=pw.Beta(2, 2)), seed=1, progress=False)\n"
        "print(repr(float(fit.estimate().draws.sum())))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert float(done.stdout) == draws(lot_fit).sum()
    assert "BLAS" not in done.stderr


def test_the_number_of_cores_changes_no_draw(trial, trial_fit, monkeypatch):
    for threshold in (0, np.inf):
        monkeypatch.setattr(nuts, "_WORTH_THREADS", threshold)
        assert np.array_equal(draws(pw.sample(trial, seed=1)), draws(trial_fit))


def test_threads_do_not_see_each_others_data():
    lots = [pw.Proportion([successes] * (1 + successes % 3), 20) for successes in range(4, 10)]
    alone = [draws(pw.sample(lot, seed=1)) for lot in lots]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda lot: draws(pw.sample(lot, seed=1)), lots))
    assert all(map(np.array_equal, alone, together, strict=True))


def test_other_data_priors_and_sizes_compile_nothing(lot_fit, trial_fit, monkeypatch):
    def refuse(*arguments, **options):
        raise AssertionError("the model was built again")

    monkeypatch.setattr(pw.Proportion, "sampler_graph", refuse)
    monkeypatch.setattr(pw.Trial, "sampler_graph", refuse)
    assert pw.cross_check(pw.sample(pw.Proportion([3, 40], [9, 41], prior=pw.Beta(3, 1)), seed=1))
    fewer = pw.examples.orobanche().iloc[:15]
    trial = pw.Trial(fewer, successes="germinated", trials="sown", formula="extract")
    means = pw.sample(trial, seed=1).estimate().summary()["mean"]
    assert means.to_numpy() == pytest.approx([125 / 346, 201 / 295], abs=0.03)


@pytest.mark.parametrize(
    ("successes", "trials", "shape"),
    [
        (0, 10, 1),
        (10, 10, 1),
        (0, 0, 1),
        (7 * 10**8, 10**9, 1),
        (0, 10**9, 1),
        (10**9, 10**9, 1),
        (5 * 10**9, 7 * 10**9, 1),  # Past 32 bits.
        (7, 10, 0.5),
        (0, 10, 0.5),
        (10, 10, 0.5),
        (0, 0, 0.5),
        (10**9, 10**9, 0.5),
        (7, 10, 3e5),  # Too large for float32 constants.
    ],
)
def test_edge_cases_pass_both_checks(successes, trials, shape):
    fit = pw.sample(pw.Proportion(successes, trials, prior=pw.Beta(shape, shape)), seed=1)
    assert pw.diagnose(fit).passed
    assert pw.cross_check(fit).passed


def test_a_run_that_does_not_mix_is_warned_of():
    with pytest.warns(pw.ReliabilityWarning, match="do not trust"):
        fit = pw.sample(pw.Proportion(10, 10, prior=pw.Beta(0.01, 0.01)), seed=1, progress=False)
    assert not pw.diagnose(fit).passed


def test_settings_that_the_user_gives_are_kept():
    steep = pw.Proportion(0, 10**9)
    assert max(pw.sample(steep, seed=seed).settings["target_accept"] for seed in range(8)) > 0.8
    with pytest.warns(pw.ReliabilityWarning, match="diverged"):
        fit = pw.sample(steep, seed=1, target_accept=0.5, draws=500)
    assert (fit.settings["target_accept"], draws(fit).shape) == (0.5, (4, 500, 1))


@pytest.mark.parametrize(
    "options",
    [
        {"tune": 0},
        {"seed": -1},
        {"seed": 2**64},
        {"seed": 1.5},
        {"draws": 0},
        {"chains": 0},
        {"target_accept": 1},
        {"progress": "no"},
        {"draws": 10**9},
    ],
    ids=str,
)
def test_bad_settings_are_named(lot, options):
    with pytest.raises(pw.InputError, match=next(iter(options))):
        pw.sample(lot, **options)


def test_only_a_model_is_sampled(lot):
    with pytest.raises(pw.InputError, match="takes a Proportion"):
        pw.sample(pw.exact(lot))


def test_ctrl_c_raises_and_stops_the_chains(lot, lot_fit):
    # A shell makes its background jobs ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        pw.sample(lot, draws=3_000_000, seed=1, progress=False)
    busy = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - busy < 0.1
    assert np.array_equal(draws(pw.sample(lot, seed=1)), draws(lot_fit))


def test_only_a_long_run_shows_progress(lot, lot_fit, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 60)
    pw.sample(lot, seed=1)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    pw.sample(lot, seed=1, draws=30_000)
    assert "100%" in capsys.readouterr().err
    pw.sample(lot, seed=1, draws=30_000, progress=False)
    assert capsys.readouterr() == ("", "")


def test_a_slow_compile_is_announced(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.compiling(True):
        time.sleep(0.3)
    assert "Compiling" in capsys.readouterr().err


def test_the_draws_are_a_data_tree(trial_fit):
    assert isinstance(trial_fit.idata, xr.DataTree)
    assert "dish_sd" in arviz_stats.summary(trial_fit.idata).index
