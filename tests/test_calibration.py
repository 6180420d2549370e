"""A quick, seeded run of benchmarks/calibration.py."""

import importlib
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"
# Short chains are enough for ranks, but not for diagnose.
short_chains = pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")


@pytest.fixture(scope="module")
def calibration():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        return importlib.import_module("calibration")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@short_chains
@pytest.mark.parametrize(
    ("case", "sets"),
    [("proportion", 40), ("plain_trial", 30), ("grouped_trial", 15), ("time_course", 12)],
)
def test_ranks_are_uniform(calibration, rng, case, sets):
    sbc = calibration.sbc
    assert sbc.uniformity(sbc.ranks(getattr(sbc, case), sets, rng)).min() > sbc.ALPHA


@short_chains
def test_a_wrong_likelihood_fails(calibration, rng):
    sbc = calibration.sbc
    assert sbc.uniformity(sbc.ranks(sbc.wrong_likelihood, 30, rng)).min() < sbc.ALPHA


@pytest.mark.parametrize(("bias", "width"), [(0.4, 1), (0, 0.7), (0, 1.5)])
def test_ranks_expose_a_posterior_that_is_shifted_narrow_or_wide(calibration, rng, bias, width):
    truth = rng.standard_normal(300)
    found = pd.DataFrame(
        {"right": stats.norm.cdf(truth), "wrong": stats.norm.cdf(truth, bias, width)}
    )
    p = calibration.sbc.uniformity(found)
    assert p["wrong"] < calibration.sbc.ALPHA < p["right"]


@pytest.mark.parametrize("counts", [(0, 0, 0, 1), (7, 12, 13, 19), (22, 24, 25, 25)])
def test_the_grid_gives_the_interval_of_a_default_fit(calibration, counts):
    model = calibration.defaults.trial(counts, 25)
    ends = calibration.defaults.calibration_grid.intervals([counts], 25, model.prior)[0]
    draws = pw.sample(model, seed=1, progress=False).estimate().draws
    # Four standard errors of a 2.5% tail, from 1,000 effective draws.
    assert [(draws < end).mean() for end in ends] == pytest.approx([0.025, 0.975], abs=0.02)


def test_default_intervals_cover_realistic_designs(calibration, rng):
    defaults, coverage = calibration.defaults, {}
    for seeds in (25, 50):
        for truth in (0.02, 0.2, 0.5):
            covered = defaults.covered_on_grid(rng, 2000, seeds, truth, defaults.DISH_SD)
            coverage[seeds, truth] = covered.mean()
    assert min(coverage.values()) >= calibration.MIN_COVERAGE, coverage


def test_the_command_marks_designs_that_fall_short(calibration, capsys):
    calibration.main(["grid", "--sets", "150"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].startswith("  ok    4 x 25, dish SD 0: 150 sets")
    assert lines[-1].startswith("  SHORT 4 x 50, dish SD 1: 150 sets")


def test_a_networks_90_percent_intervals_cover_the_truth():
    coverage = runpy.run_path(str(BENCHMARKS / "network_coverage.py"))["coverage"]
    assert 0.87 <= coverage(200, 0)[0] <= 0.93
    assert 0.87 <= coverage(70, 0.3, draws=400)[0] <= 0.93
    assert coverage(70, 0.3, naive=True)[0] < 0.87
