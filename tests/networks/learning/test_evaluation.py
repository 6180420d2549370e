import numpy as np
import pytest
from sklearn import metrics

import priorwise as pw


def test_scores_match_scikit_learn(species):
    cases, weights = pw.simulate(species, 300, seed=1), np.random.default_rng(1).random(300)
    test, chances = pw.evaluate(species, "G", cases, weights=weights), species.predict("G", cases)
    actual, guess, how = cases["G"], chances.idxmax(axis=1), {"sample_weight": weights}
    assert test.error_rate == pytest.approx(metrics.zero_one_loss(actual, guess, **how))
    assert test.log_loss == pytest.approx(metrics.log_loss(actual, chances, **how))
    assert test.brier == pytest.approx(metrics.brier_score_loss(actual, chances, **how))
    np.testing.assert_allclose(test.confusion, metrics.confusion_matrix(actual, guess, **how))


def test_scores_by_hand():
    net = pw.Network([pw.Table("A", ["x", "y"], [0.75, 0.25]), pw.Table("B", [0, 1], [0.5, 0.5])])
    test = pw.evaluate(net, "A", {"A": ["x", "x", "x", "y", None], "B": 0})
    assert test.spherical == pytest.approx((3 * 0.75 + 0.25) / 4 / 0.625**0.5)
    np.testing.assert_allclose(test.scores()["score"], test.scores()["base rates alone"])
    assert test.confusion.to_numpy().tolist() == [[3, 0], [1, 0]]
    assert "1 of 5 rows have no known A" in repr(test)
    row = test.calibration(state="y").iloc[0]
    assert row[["cases", "predicted", "observed"]].tolist() == [4, 0.25, 0.25]


def test_an_impossible_case_counts_against_the_network():
    net = pw.Network([pw.Table("A", ["x", "y"], [1, 0]), pw.Table("B", [0, 1], [1, 0])])
    with pytest.warns(pw.ReliabilityWarning, match="impossible"):
        test = pw.evaluate(net, "A", {"A": ["x", "x"], "B": [0, 1]})
    assert test.scores()["score"].tolist() == [0.5, np.inf, 1, 0.5]
    assert test.confusion.loc["x", "(impossible)"] == 1


def test_the_true_network_is_calibrated_and_copied_evidence_is_not(species):
    cases = pw.simulate(species, 5000, seed=2)
    true = pw.evaluate(species, "D", cases)
    assert abs(true.overconfidence) < 0.01
    assert "Overconfident" not in repr(true)
    table = true.calibration()
    assert table["predicted"].between(table["lower"], table["upper"]).mean() > 0.7
    copies = cases[["D"]].assign(**{f"copy {n}": cases["G"] for n in range(5)})
    naive = pw.cross_validate(pw.naive_bayes, "D", copies, folds=2, seed=1)
    assert naive.overconfidence > 0.15
    assert "Overconfident" in repr(naive)
