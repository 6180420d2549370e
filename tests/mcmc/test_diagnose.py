from dataclasses import replace

import arviz_stats
import numpy as np
import pytest

import priorwise as pw

RNG = np.random.default_rng(0)


def test_the_table_is_arvizs(trial_fit):
    check, sd = pw.diagnose(trial_fit), trial_fit.idata["posterior"]["dish_sd"]
    row = check.table.loc["dish_sd"]
    assert check.passed
    assert not check.messages
    assert row["r_hat"] == pytest.approx(float(arviz_stats.rhat(sd)))
    assert row["mcse"] == pytest.approx(float(arviz_stats.mcse(sd)))
    assert row["ess_bulk"] == pytest.approx(float(arviz_stats.ess(sd)))
    tail = arviz_stats.ess(sd, method="tail", prob=(0.05, 0.95))
    assert row["ess_tail"] == pytest.approx(float(tail))


@pytest.mark.parametrize(
    ("group", "name", "change", "said"),
    [
        ("posterior", "p", lambda p: p + np.array([0.1, 0, 0, 0])[:, None, None], "disagree"),
        ("posterior", "p", lambda p: np.repeat(p[:, ::25], 25, axis=1), "too few effective"),
        ("posterior", "p", lambda p: 0.5, "stuck"),
        ("posterior", "p", lambda p: np.where(p == p.max(), np.nan, p), "not numbers"),
        ("posterior", "p", lambda p: np.minimum(p, 0.7), "stuck"),
        ("sample_stats", "diverging", lambda d: np.arange(1000) == 3, "4 draws diverged"),
        ("sample_stats", "reached_max_treedepth", lambda d: np.arange(1000) < 50, "tree depth"),
        ("sample_stats", "energy", lambda e: RNG.normal(size=e.shape).cumsum(axis=1), "energy"),
        ("sample_stats", "energy", lambda e: np.nan, "energy"),
    ],
)
def test_each_fault_fails(lot_fit, altered, group, name, change, said):
    broken = altered(lot_fit, group, name, change)
    check = pw.diagnose(broken)
    assert not check.passed
    assert said in " ".join(check.messages)


def test_one_chain_cannot_pass(lot):
    with pytest.warns(pw.ReliabilityWarning, match="two chains"):
        fit = pw.sample(lot, chains=1, seed=1)
    assert "DO NOT TRUST" in repr(fit)


def test_draws_changed_in_place_are_noticed(lot):
    fit = pw.sample(lot, seed=3)
    fit.idata["posterior"]["p"].values[0] += 0.2
    assert not pw.diagnose(fit).passed


def test_the_advice_suits_the_model_and_the_run(lot_fit, trial_fit, altered):
    def advice(fit, **settings):
        broken = altered(fit, "sample_stats", "diverging", lambda d: np.arange(d.shape[1]) == 3)
        return " ".join(pw.diagnose(replace(broken, settings=fit.settings | settings)).messages)

    assert "piles up at 0%" in advice(lot_fit)
    assert "simpler formula" in advice(trial_fit)
    assert "target_accept=0.99" in advice(trial_fit, target_accept=0.8)
    assert "target_accept" not in advice(trial_fit, target_accept=0.99)
    assert "leave out tune=20" in advice(trial_fit, tune=20)
    of_pymc = altered(lot_fit, "sample_stats", "diverging", lambda d: True).idata
    assert "non-centred" in " ".join(pw.diagnose(of_pymc).messages)
