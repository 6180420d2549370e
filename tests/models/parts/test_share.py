"""Ceilings and floors. The counts are the expectations of known curves, give or take two."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import priorwise as pw
from priorwise.mcmc.fit import posterior


def sheet(x, shares, **columns):
    rows = pd.DataFrame({"x": x, "share": shares, **columns}).loc[np.repeat(range(len(x)), 3)]
    scatter = np.tile([-2, 0, 2], len(x)) * rows["share"].between(0.05, 0.95)
    return rows.assign(up=(100 * rows["share"]).round() + scatter).reset_index(drop=True)


def trial(data, formula="x", **options):
    return pw.Trial(data, successes="up", trials=100, formula=formula, **options)


def fitted(*arguments, **options):
    return pw.sample(trial(*arguments, **options), seed=1, progress=False)


def assert_holds(estimate, truth, width):
    table = estimate.summary()
    assert (np.abs(table["median"] - truth) < table["sd"]).all(), table
    assert (table["upper"] - table["lower"] < width).all(), table


YEARS = np.arange(0.0, 21, 2)
STORED = sheet(YEARS, 0.8 * special.ndtr(3 - YEARS / 4))
DOSES = np.array([0, 1, 3, 10, 30, 100, 300, 1000.0])


def test_dead_seeds_do_not_bend_the_curve(tmp_path):
    fit = fitted(STORED, link="probit")
    assert_holds(fit.estimate("crossing"), 4 * (3 - special.ndtri(0.5 / 0.8)), 1.2)
    assert_holds(fit.estimate("ceiling"), 0.8, 0.1)
    assert_holds(fit.estimate("coefficients"), [3, -0.25], 1.2)
    fit.save(tmp_path / "fit.nc")
    assert str(pw.load_fit(tmp_path / "fit.nc").estimate("crossing")) == str(
        fit.estimate("crossing")
    )
    with pytest.raises(pw.InputError, match="no estimated floor"):
        fit.estimate("floor")


def test_limits_can_be_fixed():
    model = trial(STORED, ceiling=0.8, floor=0.1)
    draws = {"germination_coefficients": np.array([[[2.0, -0.3]]])}
    expected = 0.1 + 0.7 * special.expit(2 - 0.3 * STORED["x"])
    np.testing.assert_allclose(model.setup.germination.fitted(draws)[0, 0], expected)
    assert "The ceiling is fixed at 80%" in str(model)


@pytest.mark.parametrize("slope", [1, 4])
def test_a_control_is_the_limit_of_a_log_dose_curve(slope):
    fit = fitted(sheet(DOSES, 0.8 / (1 + (DOSES / 6) ** slope)), "log(x)")
    assert_holds(fit.estimate("crossing", share=0.4), 6, 3)
    control, ceiling = fit.estimate(at={"x": 0}).draws, fit.estimate("ceiling").draws
    np.testing.assert_allclose(control, ceiling, atol=1e-4)
    assert pw.plot(fit).get_xlabel() == "x"


@pytest.mark.slow
def test_a_response_that_rises_from_its_control_gets_a_floor():
    fit = fitted(sheet(DOSES, 0.1 + 0.85 * DOSES**2 / (400 + DOSES**2)), "log10(x)")
    assert_holds(fit.estimate("floor"), 0.1, 0.08)
    assert_holds(fit.estimate("crossing", share=0.525), 20, 7)


def test_far_doses_do_not_tighten_the_prior():
    fit = fitted(sheet(DOSES, 0.9 * special.expit(3 - DOSES / 5)))
    with pytest.warns(pw.ReliabilityWarning, match="Nothing was tested between x 10 and 30"):
        assert_holds(fit.estimate("crossing", share=0.45), 15, 6)


def test_a_flat_series_gives_what_weighting_the_prior_gives():
    data = sheet(np.arange(5.0), np.full(5, 0.6))
    fit = fitted(data, dish_variation=False)
    rng, x = np.random.default_rng(0), np.arange(5.0)
    level, slope = rng.normal(0, 6 / np.sqrt(2), (2, 2_000_000, 1))
    ceiling = special.expit(rng.normal(special.logit(0.95), 2, level.shape))
    shares = ceiling * special.expit(level + slope * (x - x.mean()) / x.std())
    weights = special.softmax((180 * np.log(shares) + 120 * np.log1p(-shares)).sum(axis=1))
    found = fit.estimate(at={"x": x}).summary()["mean"]
    np.testing.assert_allclose(found, weights @ shares, atol=0.004)
    mean = fit.estimate("ceiling").summary()["mean"].item()
    assert mean == pytest.approx((weights @ ceiling).item(), abs=0.025)


@pytest.mark.slow
def test_lots_age_at_their_own_rates_under_their_own_ceilings():
    days, lot = np.tile([0, 2, 10, 15, 30.0], 6), np.repeat(range(6), 5)
    viable, sigma = np.array([0.98, 0.75, 0.95, 0.9, 0.95, 0.87]), np.array([3, 4, 5, 7, 9, 1e3])
    data = sheet(days, viable[lot] * special.ndtr(2.5 - days / sigma[lot]), lot=lot)[1::3]
    fit = fitted(data, groups="lot", link="probit")
    with pytest.warns(pw.ReliabilityWarning, match="lot 5"):
        p50 = fit.estimate("crossing", by="lot").summary()
    truth = sigma * (2.5 - special.ndtri(0.5 / viable))
    np.testing.assert_allclose(p50["median"][:5], truth[:5], rtol=0.06)
    assert p50["lower"][5] > 30
    assert fit.estimate(at={"x": 0}).summary()["mean"].item() == pytest.approx(0.895, abs=0.04)
    assert posterior(fit)["ceiling_group_effects"].shape[-1] == 6


@pytest.mark.parametrize(
    ("change", "options", "ceiling", "own"),
    [
        (0.5, {"formula": "lot * x"}, True, ["lot"]),
        (0.5, {"formula": "lot + x"}, True, []),
        (4, {"formula": "lot + x"}, True, ["lot"]),
        (0.5, {"groups": "lot"}, False, []),
        (2, {"groups": "lot"}, True, []),
        (4, {"groups": "lot"}, True, ["lot"]),
        (4, {"formula": "lot * C(x)"}, False, ["lot", "x"]),
    ],
)
def test_ceilings_are_as_many_as_the_curve_can_show(change, options, ceiling, own):
    x = np.tile(np.linspace(0, 1, 5), 3)
    data = sheet(x, special.expit(1.5 - change * x), lot=np.repeat(list("abc"), 5))
    limits = trial(data, **options).setup.germination.limits
    assert limits.ceiling is ceiling
    assert not ceiling or limits.limits_vary_with == own


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ceiling": 80}, "ceiling"),
        ({"floor": "yes"}, "floor"),
        ({"ceiling": 0.3, "floor": 0.5}, "not below the ceiling"),
        ({"ceiling": True, "formula": "C(x)"}, "only from a curve"),
        ({"ceiling": False, "prior": pw.Priors(ceiling=0.9)}, "no ceiling"),
    ],
)
def test_bad_limits_are_explained(options, message):
    with pytest.raises(pw.InputError, match=message):
        trial(STORED, **options)
