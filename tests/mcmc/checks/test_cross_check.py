from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import priorwise as pw
from priorwise.mcmc.checks.integration import integrated


def test_the_worked_example(lot_fit):
    check = pw.cross_check(lot_fit)
    assert check.passed
    expected = [9 / 14, stats.beta(9, 5).std(), 0.385738, 0.861421, 7099 / 8192]
    assert check.table["exact"].to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_wrong_draws_fail(lot, altered, seed):
    fit, sd = pw.sample(lot, seed=seed), stats.beta(9, 5).std()
    wrong = [
        replace(pw.sample(pw.Proportion(7, 10), seed=seed), model=lot),
        altered(fit, "posterior", "p", lambda p: p + sd / 4),
        altered(fit, "posterior", "p", lambda p: p - sd / 4),
        altered(fit, "posterior", "p", lambda p: 9 / 14 + 0.85 * (p - 9 / 14)),
        altered(fit, "posterior", "p", lambda p: 9 / 14),
        altered(fit, "posterior", "p", lambda p: np.nan),
    ]
    for check in map(pw.cross_check, wrong):
        assert not check.passed
        assert check.messages


def test_too_few_draws_cannot_pass(lot):
    with pytest.warns(pw.ReliabilityWarning):
        fit = pw.sample(lot, draws=10, seed=1)
    assert "too few" in " ".join(pw.cross_check(fit).messages)


def test_one_wrong_lot_among_many_is_named(altered):
    lots = pw.Proportion(pd.Series(range(5, 35), [f"L{n}" for n in range(30)]), 40)
    fit = pw.sample(lots, seed=1)
    assert pw.cross_check(fit).passed
    wrong = altered(fit, "posterior", "p", lambda p: p + 0.02 * (np.arange(30) == 17)[None, None])
    assert "L17" in pw.cross_check(wrong).messages[0]


def test_integration_matches_the_closed_form():
    points = integrated(pw.Proportion([0, 7, 480], [10, 10, 500]), ["p"])["p"][0]
    truth = stats.beta([1, 8, 481], [11, 4, 21])
    assert np.abs((points.mean(axis=0) - truth.mean()) / truth.std()).max() < 0.003
    assert truth.cdf(np.quantile(points, 0.975, axis=0)) == pytest.approx(0.975, abs=0.001)


def test_a_small_trial_is_integrated(altered):
    data = pd.DataFrame({"up": [12, 20, 15, 9]})
    fit = pw.sample(pw.Trial(data, successes="up", trials=25), seed=1)
    check = pw.cross_check(fit)
    assert check.passed

    logit, sd = np.meshgrid(np.linspace(-5, 5, 400), np.linspace(0.001, 1.2, 400))
    p = special.expit(logit)
    dishes = stats.betabinom(25, 1 / (16 * sd**2 * (1 - p)), 1 / (16 * sd**2 * p))
    weights = np.prod([dishes.pmf(up) for up in data["up"]], axis=0)
    weights *= stats.norm.pdf(logit, 0, 3) * stats.norm.pdf(sd, 0, fit.model.prior.dish_sd)
    mean = np.average(p, weights=weights)
    assert check.table["independent"].iloc[0] == pytest.approx(mean, abs=5e-4)
    wrong = altered(fit, "posterior", "germination_coefficients", lambda logit: logit + 0.1)
    assert not pw.cross_check(wrong).passed


@pytest.mark.parametrize(("up", "sown"), [([24, 24, 25, 25], 25), ([44, 45, 46, 47], 50)])
def test_a_peak_where_dishes_do_not_vary_is_integrated(up, sown):
    trial = pw.Trial(pd.DataFrame({"up": up}), successes="up", trials=sown)
    assert pw.cross_check(pw.sample(trial, seed=1)).passed


@pytest.mark.parametrize("seed", range(3))
def test_a_short_run_that_misses_a_long_tail_passes(altered, seed):
    """One draw in 360 is above a half, so a thousand effective draws have none 6% of the time."""
    trial = pw.Trial(pd.DataFrame({"up": [7, 1, 6, 2]}), successes="up", trials=25)
    fit = pw.sample(trial, seed=seed)
    unlucky = altered(fit, "posterior", "germination_coefficients", lambda at: at.clip(max=-0.4))
    assert pw.cross_check(unlucky).passed


def test_no_independent_answer_is_no_pass(trial_fit):
    check = pw.cross_check(trial_fit)
    assert (check.outcome, bool(check)) == ("not made", False)
    assert "FAILED" not in repr(check)
    assert "no independent answer" in check.messages[0]
