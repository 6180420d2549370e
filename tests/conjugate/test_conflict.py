"""A prior that the count contradicts."""

import numpy as np
import pytest
from scipy import stats

import priorwise as pw
from priorwise.models.proportion import conflicts


def test_a_conflict_reaches_the_answer_its_prediction_and_its_report(tmp_path):
    with pytest.warns(pw.ReliabilityWarning, match="conflicts with the prior"):
        posterior = pw.exact(pw.Proportion(4, 20, prior=pw.Beta.from_interval(0.85, 0.95)))
    assert "conflicts" in str(posterior)
    assert "conflicts" in str(posterior.predict(trials=100))
    assert "conflicts" in pw.report(posterior, tmp_path / "lot.html").read_text("utf-8")


@pytest.mark.parametrize(("first", "second"), [((380, 400), (10, 50)), ((10, 50), (3800, 4000))])
def test_a_further_count_can_conflict_with_an_earlier_one(first, second):
    earlier = pw.exact(pw.Proportion(*first))
    assert not earlier.update(*first).notes
    with pytest.warns(pw.ReliabilityWarning, match="earlier counts"):
        earlier.update(*second)


@pytest.mark.parametrize("shapes", [(1, 1), (0.5, 0.5), (2, 2)])
def test_a_weak_prior_conflicts_with_nothing(shapes):
    assert not pw.exact(pw.Proportion([0, 10**6], 10**6, prior=pw.Beta(*shapes))).notes


@pytest.mark.parametrize("shapes", [(3, 3), (9, 1), (120, 14), (0.5, 50), (1e4, 1e3)])
@pytest.mark.parametrize("trials", [10, 50, 400])
def test_conflicts_are_the_far_tails_of_the_priors_prediction(shapes, trials):
    counts, prediction = np.arange(trials + 1), stats.betabinom(trials, *shapes)
    noted = np.isin(counts, list(conflicts(pw.Beta(*shapes), counts, np.full(trials + 1, trials))))
    assert prediction.pmf(counts[noted]).sum() < 0.02
    assert noted[np.minimum(prediction.cdf(counts), prediction.sf(counts - 1)) < 2e-4].all()
