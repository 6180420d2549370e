"""All the data here are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import priorwise as pw
from priorwise.models.trial import crossing
from priorwise.results.bounded import Bounded


def fitted(formula, x, logits, **options):
    """`logits` has each lot's true value at each x, where there are three dishes of 50."""
    rows = [(lot, *at) for lot, of in logits.items() for at in zip(x, of, strict=True)] * 3
    data = pd.DataFrame(rows, columns=["lot", "x", "logit"])
    data["up"] = np.random.default_rng(1).binomial(50, special.expit(data["logit"]))
    trial = pw.Trial(data, successes="up", trials=50, formula=formula, **options)
    return pw.sample(trial, seed=1, progress=False)


@pytest.fixture(scope="module")
def stored():
    years = np.arange(6.0)
    logits = {"ageing": 3 - years, "flat": 2.5 + 0 * years, "poor": -1 - years / 2}
    return fitted("lot * x", years, logits)


def test_a_crossing_is_the_curves_root_in_every_draw(stored):
    found = stored.estimate("crossing", at={"lot": "ageing"})
    terms = stored.estimate("coefficients")
    intercept, slope = (terms.select(name).draws for name in ("Intercept", "x"))
    ceiling = stored.estimate("ceiling", at={"lot": "ageing"}).draws
    root = (special.logit(0.5 / ceiling) - intercept) / slope
    # Under a ceiling the curve bends a little between the points that are searched.
    np.testing.assert_allclose(found.draws, root, atol=0.01 * root.std())


def test_a_slope_of_unknown_sign_gives_only_a_bound(stored):
    with pytest.warns(pw.ReliabilityWarning, match="lot flat; lot poor: the data do not show"):
        life = stored.estimate("crossing")
    flat = life.summary().loc["flat"]
    assert flat[["mean", "sd", "median"]].isna().all()
    assert flat["upper"] == np.inf
    with pytest.warns(pw.ReliabilityWarning, match="outside the data"):
        then = stored.estimate(at={"lot": "flat", "x": flat["lower"]})
    assert then.below(0.5) == pytest.approx(0.025, abs=0.001)
    assert np.isnan(life.contrast("ageing").summary().loc["flat", "median"])
    assert life.above(5)["flat"] > 0.99
    assert life.best()["flat"] > 0.99
    assert life.summary().loc["ageing", "median"] == pytest.approx(3, abs=0.2)


def test_a_decline_that_is_only_likely_has_no_median():
    slopes = np.random.default_rng(1).normal(-0.1, 0.1, (4, 1000, 1))
    observed = np.arange(6.0)
    points = crossing.grid(observed, positive=False)
    found = crossing.locate(
        points, 2 + slopes * points, observed, direction=None, name="years", positive=False
    )
    life = Bounded.between(
        found.low[..., None], found.high[..., None], name="", labels=pd.Index([1])
    )
    expected = [[np.nan, 2 / (0.1 + 1.96 * 0.1), np.inf]]
    np.testing.assert_allclose(life.summary()[["median", "lower", "upper"]], expected, rtol=0.03)


def test_a_lot_that_starts_below_the_level_has_crossed_already(stored):
    with pytest.warns(pw.ReliabilityWarning, match="falls through"):
        life = stored.estimate("crossing", at={"lot": "poor"})
    assert life.below(0) == 1


def test_a_flat_line_at_the_level_has_no_bound(stored):
    share = stored.estimate(at={"lot": "flat"}).summary()["median"].item()
    with pytest.warns(pw.ReliabilityWarning, match="no estimate"):
        table = stored.estimate("crossing", share=share, at={"lot": "flat"}).summary()
    np.testing.assert_array_equal(table[["median", "lower", "upper"]], [[np.nan, -np.inf, np.inf]])


def test_the_axis_cannot_also_be_fixed(stored):
    with pytest.raises(pw.InputError, match="runs along x"):
        stored.estimate("crossing", at={"x": 1})


def test_a_log_axis_is_exact_beyond_the_data():
    dose = np.array([1, 10, 100, 1000])
    fit = fitted("log(x)", dose, {"a": 2 - 0.6 * np.log(dose)}, ceiling=False)
    with pytest.warns(pw.ReliabilityWarning, match="outside the data"):
        found = fit.estimate("crossing", share=0.01)
    intercept, slope = np.moveaxis(fit.estimate("coefficients").draws, -1, 0)
    expected = np.exp((special.logit(0.01) - intercept) / slope)
    np.testing.assert_allclose(found.draws[..., 0], expected, rtol=1e-6)
    with pytest.raises(pw.InputError, match="x is 0, which has no log"):
        fit.estimate(at={"x": 0})


# By chance these counts have a p of about 0.018 in ppc, which is on its limit.
@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_a_hump_needs_a_direction():
    temp = np.arange(5.0, 40, 5)
    fit = fitted("poly(x, 2)", temp, {"a": 2 - 0.02 * (temp - 20) ** 2})
    with pytest.raises(pw.InputError, match="twice"):
        fit.estimate("crossing")
    for direction, truth in {"rising": 10, "falling": 30}.items():
        found = fit.estimate("crossing", direction=direction).summary()
        assert found["median"].item() == pytest.approx(truth, abs=3 * found["sd"].item())
    with pytest.warns(pw.ReliabilityWarning, match="no estimate"):
        assert fit.estimate("crossing", share=0.99, direction="rising").below(35) == 0
