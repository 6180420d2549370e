"""A quick, seeded run of benchmarks/calibration.py."""

import importlib
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"
pytestmark = pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")


@pytest.fixture(scope="module")
def calibration():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        return importlib.import_module("calibration")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(
    ("case", "sets"),
    [
        ("proportion", 30),
        ("plain_trial", 16),
        ("grouped_trial", 8),
        ("curve_with_a_ceiling", 10),
        ("time_course", 6),
        ("wrong_likelihood", 20),
    ],
)
def test_ranks_are_uniform_unless_the_likelihood_is_wrong(calibration, capsys, case, sets):
    calibration.main(["ranks", "--only", case, "--sets", str(sets)])
    assert capsys.readouterr().out.startswith(f"ok    {case}")


@pytest.mark.parametrize(("bias", "width"), [(0.4, 1), (0, 0.7), (0, 1.5)])
def test_ranks_expose_a_posterior_that_is_shifted_narrow_or_wide(calibration, rng, bias, width):
    truth = rng.standard_normal(300)
    found = pd.DataFrame(
        {"right": stats.norm.cdf(truth), "wrong": stats.norm.cdf(truth, bias, width)}
    )
    p = calibration.calibration_ranks.uniformity(found)
    assert p["wrong"] < calibration.calibration_ranks.ALPHA < p["right"]


def test_every_design_can_be_built(calibration, rng):
    for design in calibration.calibration_designs.DESIGNS.values():
        model, questions = design.simulate(rng)
        assert questions
        assert model.observations()["count"].sum() > 0


@pytest.mark.parametrize("name", ["two flushes", "lag", "wrong timing formula"])
def test_ppc_catches_a_misfit(calibration, name):
    assert calibration.calibration_designs.one_set(name, (1, 1))["alarm"].all()


def test_compare_finds_a_difference_in_speed(calibration, rng):
    assert calibration.calibration_checks.comparison_of_speeds(rng)


def test_a_design_that_falls_short_is_marked(calibration):
    answers = pd.DataFrame({"set": range(50), "covered": np.arange(50) < 45, "question": "q"})
    answers = answers.assign(given=True, noted=False, alarm=False, failed=False, width=1, seconds=1)
    (_, run_is_sound), (line, met) = calibration.calibration_designs.lines("split plot", answers)
    assert "covered 90.0%, missed in silence 10.0%" in line
    assert (run_is_sound, met) == (True, False)


def test_a_networks_90_percent_intervals_cover_the_truth():
    coverage = runpy.run_path(str(BENCHMARKS / "network_coverage.py"))["coverage"]
    assert 0.87 <= coverage(200, 0)[0] <= 0.93
    assert 0.87 <= coverage(70, 0.3, draws=400)[0] <= 0.93
    assert coverage(70, 0.3, naive=True)[0] < 0.87
