"""Fits that a release wrote still open, and give the answers that it gave.

The files in stored/ are short runs, on the Orobanche counts or on simulated data. The release that
wrote them also worked out the answers beside them. Never write either again.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import priorwise as pw

pytestmark = pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")

STORED = Path(__file__).parent / "stored"
RELEASED = json.loads((STORED / "answers-1.json").read_text("utf-8"))
# Only the last digits of a sum may differ between machines.
ROUNDING = 1e-11


@pytest.fixture(scope="module", params=RELEASED)
def kept(request):
    return pw.load_fit(STORED / request.param), RELEASED[request.param]


def test_every_kept_file_has_its_answers():
    assert {path.name for path in STORED.glob("*-1.nc")} == set(RELEASED)


def test_the_model_is_described_as_it_was(kept):
    fit, released = kept
    assert fit.model.describe() == released["description"]


def test_answers_are_as_they_were(kept):
    fit, released = kept
    for answer in released["answers"]:
        estimate = getattr(fit, answer["verb"])(*answer["arguments"], **answer["options"])
        assert [str(label) for label in estimate.labels] == answer["labels"]
        assert sorted(estimate.notes) == answer["noted"]
        for interval in ("eti", "hdi"):
            np.testing.assert_allclose(
                estimate.summary(interval=interval),
                np.array(answer[interval], dtype=float),
                rtol=ROUNDING,
                err_msg=estimate.name,
            )


def test_the_checks_still_run(kept):
    fit, released = kept
    np.testing.assert_allclose(pw.diagnose(fit).table["mean"], released["means"], rtol=ROUNDING)
    assert pw.ppc(fit).passed


def test_it_stays_the_model_that_it_was_when_saved_again(kept, tmp_path):
    fit, released = kept
    fit.save(tmp_path / "again.nc")
    again = pw.load_fit(tmp_path / "again.nc")
    assert again.model.describe() == released["description"]
    assert str(again) == str(fit)


@pytest.mark.parametrize(
    "name",
    [
        "grouped_probit-1.nc",
        pytest.param("time_course-1.nc", marks=pytest.mark.slow),
    ],
)
def test_sampling_it_again_gives_the_same_posterior(name):
    fit = pw.load_fit(STORED / name)
    kept, again = pw.diagnose(fit).table, pw.diagnose(pw.sample(fit.model, seed=1)).table
    z = (kept["mean"] - again["mean"]) / np.hypot(kept["mcse"], again["mcse"])
    assert z.abs().max() < 4.5
    assert bool(fit.model.to_pymc().potentials) == (name == "time_course-1.nc")
