import numpy as np
import pytest
from scipy import stats

import priorwise as pw
from priorwise.mcmc.ppc import _adjusted_p


def test_replicates_come_from_the_posterior_and_not_the_prior(lot_fit):
    check, truth = pw.ppc(lot_fit), stats.betabinom(10, 9, 5)
    assert check.passed
    assert check.replicated.mean() == pytest.approx(truth.mean(), abs=0.2)
    assert check.replicated.std() == pytest.approx(truth.std(), abs=0.15)
    assert check.table.equals(pw.ppc(lot_fit).table)


def test_a_prior_at_odds_with_the_counts_fails_unasked():
    with pytest.warns(pw.ReliabilityWarning, match="The predictive check failed"):
        fit = pw.sample(pw.Proportion(2, 50, prior=pw.Beta(180, 20)), seed=1)
    assert "The predictive check FAILED" in str(fit)
    assert not pw.ppc(fit).passed
    assert "prior" in pw.ppc(fit).messages[0]


def test_the_kept_check_follows_the_draws():
    fit = pw.sample(pw.Proportion(45, 50), seed=1)
    assert "predictive" not in str(fit)
    table = pw.ppc(fit).table
    table["passed"] = False
    assert pw.ppc(fit).table["passed"].all()
    fit.idata["posterior"]["p"].values[:] /= 2
    assert not pw.ppc(fit).passed


def test_a_lot_with_no_seeds_passes():
    assert pw.ppc(pw.sample(pw.Proportion([0, 3], [0, 5]), seed=1)).passed


def test_prior_predictive_is_beta_binomial(lot):
    counts = pw.prior_predictive(lot, draws=3000, seed=1).draws.ravel()
    expected = 3000 * stats.betabinom(10, 2, 2).pmf(range(11))
    assert stats.chisquare(np.bincount(counts.astype(int)), expected).pvalue > 0.001
    assert np.array_equal(pw.prior_predictive(lot, draws=3000, seed=1).draws.ravel(), counts)
    assert pw.prior_predictive(pw.Proportion([1, 2], 5), draws=9).draws.shape == (1, 9, 2)


def test_the_prior_predictive_of_a_trial_follows_its_prior():
    data = pw.examples.orobanche()
    prior = pw.Priors(germination=0.9, germination_sd=0.1, dish_sd=0.01)
    trial = pw.Trial(data, successes="germinated", trials="sown", formula="extract", prior=prior)
    means = pw.prior_predictive(trial, seed=1).summary()["mean"].to_numpy()
    assert means / data["sown"].to_numpy() == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("treatments", [1, 400])
def test_false_alarms_do_not_grow_with_the_treatments(treatments):
    values = np.random.default_rng(1).gamma(3, size=(200, treatments))
    # Each row in turn stands for the data, and the rest for their repeats.
    p = [_adjusted_p(np.roll(values, -row, axis=0), False).min() for row in range(200)]
    assert 0.04 <= np.mean(np.array(p) <= 0.05) <= 0.05
    values[0, 0] = 60
    assert _adjusted_p(values, False)[0] < 0.01


def test_the_checks_need_a_fit(lot, lot_fit):
    for verb in (pw.ppc, pw.diagnose, pw.cross_check):
        with pytest.raises(pw.InputError, match="takes a Fit"):
            verb(lot)
    with pytest.raises(pw.InputError, match=r"fit\.model"):
        pw.prior_predictive(lot_fit)


def test_draws_that_are_not_numbers_fail(lot_fit, altered):
    assert not pw.ppc(altered(lot_fit, "posterior", "p", lambda p: np.nan)).passed


def test_absurdly_many_prior_draws_are_refused():
    with pytest.raises(pw.InputError, match="the limit is 100,000"):
        pw.prior_predictive(pw.Proportion(7, 10), draws=10**7)
