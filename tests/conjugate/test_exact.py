import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import priorwise as pw
from priorwise.conjugate.exact import closed_form


def exact(successes, trials, alpha=1, beta=1):
    return pw.exact(pw.Proportion(successes, trials, prior=pw.Beta(alpha, beta)))


def hdi(posterior, level=0.95):
    return posterior.summary(level, interval="hdi")[["lower", "upper"]].iloc[0].tolist()


WORKED = exact(7, 10, 2, 2)
LOTS = exact(pd.Series([7, 90, 0], pd.Index(["A", "B", "C"], name="lot")), [10, 100, 25])


def test_the_worked_example():
    assert (WORKED.prior, WORKED.posterior, WORKED.mle) == (pw.Beta(2, 2), pw.Beta(9, 5), 0.7)
    summary = WORKED.summary()
    assert list(summary) == ["mean", "sd", "median", "lower", "upper", "level"]
    assert summary["mean"].item() == pytest.approx(9 / 14, rel=1e-15)
    assert summary[["lower", "upper"]].iloc[0].tolist() == pytest.approx(
        [0.385738, 0.861421], abs=5e-7
    )
    assert hdi(WORKED) == pytest.approx([0.401307, 0.873688], abs=5e-7)
    assert WORKED.above(0.5) == pytest.approx(7099 / 8192, rel=1e-14)
    assert WORKED.below(0.5) == pytest.approx(1093 / 8192, rel=1e-14)
    assert WORKED.evidence == pytest.approx(16 / 143, rel=1e-13)


def test_a_lot_against_a_standard():
    assert exact(90, 100).above(0.85) == pytest.approx(0.9072, abs=5e-5)
    assert [WORKED.above(-0.5), WORKED.above(1), WORKED.below(0)] == [1, 0, 0]


@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_it_prints_the_mle_beside_the_mean():
    lines = [line.split() for line in repr(WORKED).splitlines()]
    assert lines[1][:3] == ["observed", "mle", "mean"]
    assert lines[2][:3] == ["7/10", "70.0", "64.3"]
    assert "posterior Beta(9, 5)" in repr(WORKED)
    assert repr(exact(0, 0)).splitlines()[2].split()[:3] == ["0/0", "-", "50.0"]
    assert "The first 40 of 1,000" in repr(exact(np.arange(1000), 1000, np.arange(1, 1001)))


@pytest.mark.parametrize("most", [12, 400, 10**7])
@pytest.mark.parametrize("own_priors", [False, True])
@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_many_lots_match_scipy(most, own_priors):
    random = np.random.default_rng(most)
    trials = random.integers(0, most, 1000)
    successes = random.integers(0, trials + 1)
    alpha, beta = random.uniform(0.5, 3, (2, 1000)) if own_priors else (2, 0.5)
    truth = stats.beta(alpha + successes, beta + trials - successes)
    expected = [truth.mean(), truth.std(), *truth.ppf([[0.5], [0.05], [0.95]])]
    summary = exact(successes, trials, alpha, beta).summary(0.9)
    np.testing.assert_allclose(summary.iloc[:, :5].T, expected, rtol=1e-9)


def test_one_lot_gives_floats_and_several_give_series():
    for answer in (
        lambda post: post.mle,
        lambda post: post.evidence,
        lambda post: post.log_evidence,
        lambda post: post.density(0.8),
        lambda post: post.above(0.8),
    ):
        assert type(answer(exact(90, 100))) is float
        assert answer(LOTS)["B"] == answer(exact(90, 100))


@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_selecting_a_lot_keeps_its_own_prior():
    chosen = exact([1, 2, 3], 10, [10, 20, 30]).select(1)
    assert (chosen.prior, chosen.posterior) == (pw.Beta(20, 1), pw.Beta(22, 9))


def test_the_three_curves_obey_bayes_theorem():
    p = np.linspace(0, 1, 21)
    np.testing.assert_allclose(WORKED.likelihood(p), stats.binom.pmf(7, 10, p))
    np.testing.assert_allclose(WORKED.prior_density(p), 6 * p * (1 - p))
    np.testing.assert_allclose(WORKED.density(p), WORKED.likelihood(p) * 6 * p * (1 - p) * 143 / 16)


def test_density_broadcasts_over_the_lots():
    p = np.random.default_rng(1).random((4, 5, 3))
    np.testing.assert_allclose(LOTS.density(p), stats.beta.pdf(p, [8, 91, 1], [4, 11, 26]))
    for wrong in (np.ones(4), "half"):
        with pytest.raises(pw.InputError, match="last axis"):
            LOTS.density(wrong)


@pytest.mark.parametrize("trials", [0, 10, 10**4, 10**9, 10**12])
def test_the_evidence_keeps_its_digits(trials):
    y = 7 * trials // 10
    by_hand = Fraction(6 * (y + 1) * (trials - y + 1), (trials + 1) * (trials + 2) * (trials + 3))
    assert exact(y, trials, 2, 2).evidence == pytest.approx(float(by_hand), rel=1e-12, abs=0)
    assert exact(0, trials).log_evidence == pytest.approx(-math.log1p(trials), abs=1e-12)


@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_the_log_evidence_outlives_the_evidence():
    conflict = exact(0, 2000, 2000, 1)
    assert conflict.evidence == 0
    assert conflict.log_evidence == pytest.approx(-math.log(math.comb(4000, 2000)), rel=1e-13)


@given(st.floats(0.1, 9), st.floats(0.1, 9), st.sampled_from([0.5, 0.9, 0.99]))
def test_a_peaked_hdi_holds_its_level_between_equal_densities(a, b, level):
    a, b = 10**a, 10**b
    limits = hdi(exact(0, 0, a, b), level)
    assert np.diff(stats.beta.cdf(limits, a, b)) == pytest.approx(level, abs=1e-6)
    # Next to 1, floats are too coarse to compare densities.
    if limits[1] < 1 - 1e-10:
        assert np.divide(*stats.beta.pdf(limits, a, b)) == pytest.approx(1, rel=1e-5)


def test_the_hdi_of_a_density_with_no_peak_inside():
    assert hdi(exact(0, 25)) == [0, pytest.approx(1 - 0.05 ** (1 / 26))]
    assert hdi(exact(25, 25)) == [pytest.approx(0.05 ** (1 / 26)), 1]
    assert hdi(exact(0, 25, 0.5, 0.5)) == [0, pytest.approx(stats.beta.ppf(0.95, 0.5, 25.5))]
    assert hdi(exact(0, 0, 1, 0.5)) == [pytest.approx(1 - 0.95**2), 1]
    assert hdi(exact(0, 0)) == pytest.approx([0.025, 0.975])
    assert hdi(exact(0, 25, 1 + 1e-9)) == pytest.approx(hdi(exact(0, 25)))


@pytest.mark.parametrize("shapes", [(0.3, 0.8), (0.8, 0.3), (0.5, 0.5)])
def test_a_u_shaped_density_warns_and_gives_the_shortest_interval(shapes):
    with pytest.warns(pw.ReliabilityWarning, match="germination: the density is U-shaped"):
        lower, upper = hdi(exact(0, 0, *shapes), 0.8)
    below, truth = np.linspace(0, 0.2, 201), stats.beta(*shapes)
    assert upper - lower == pytest.approx((truth.ppf(below + 0.8) - truth.ppf(below)).min())


def test_updating_is_the_same_as_pooling():
    updated = WORKED.update(8, 10)
    assert (updated.prior, updated.posterior) == (pw.Beta(9, 5), pw.Beta(17, 7))
    pd.testing.assert_frame_equal(updated.summary(), exact(15, 20, 2, 2).summary())
    assert updated.evidence == pytest.approx(stats.betabinom.pmf(8, 10, 9, 5))


@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_updating_matches_a_series_by_label():
    by_label = LOTS.update(pd.Series({"C": 3, "A": 1, "B": 2}), pd.Series({"C": 7, "A": 5, "B": 6}))
    assert by_label.posterior == LOTS.update([1, 2, 3], [5, 6, 7]).posterior
    assert by_label.posterior == pw.Beta([9, 93, 4], [8, 15, 30])


@pytest.mark.parametrize(
    ("successes", "message"),
    [
        (1, "counts for 1 of 3 lots"),
        ([1, 2, 9], "more than trials"),
        ([1, 2, 0.7], "not a whole number"),
        (pd.Series([1, 2, 3], ["A", "B", "D"]), "no counts labelled C"),
        (pd.Series([1, 2, 3], ["A", "B", "B"]), "share a label"),
    ],
)
def test_a_bad_update_is_named(successes, message):
    with pytest.raises(pw.InputError, match=message):
        LOTS.update(successes, 5)


@pytest.mark.parametrize(
    ("successes", "trials"),
    [(0.7, 10), (-1, 10), (np.nan, 10), (None, 10), ("seven", 10), (11, 10)],
)
def test_bad_counts_are_refused(successes, trials):
    with pytest.raises(pw.InputError, match="successes"):
        exact(successes, trials)


def test_only_a_proportion_has_a_closed_form():
    assert closed_form(pw.Proportion(7, 10)).posterior == pw.Beta(8, 4)
    assert closed_form(object()) is None
    with pytest.raises(pw.InputError, match=r"pw\.sample"):
        pw.exact(object())


def test_the_rat_tumour_experiments(shared):
    rats = pd.read_csv(shared / "germination" / "rat_tumours.csv", index_col="experiment")
    posterior = exact(rats["tumours"], rats["rats"])
    assert posterior.summary().loc[71, "mean"] == pytest.approx(5 / 16)
    draws = np.random.default_rng(1).beta(*posterior.shapes, (40_000, 71))
    shares = np.bincount(draws.argmax(axis=1), minlength=71) / 40_000
    np.testing.assert_allclose(posterior.best(), shares, atol=4 * 0.5 / 200)
