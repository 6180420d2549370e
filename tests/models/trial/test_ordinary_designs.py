"""Designs that are not a full factorial of even dishes. The counts are made up."""

import numpy as np
import pandas as pd
import pytest

import priorwise as pw


def sheet(cells, *columns):
    rows = [(*cell, up + scatter) for cell, up in cells.items() for scatter in (-2, -1, 1, 2)]
    return pd.DataFrame(rows, columns=[*columns, "up"])


def fitted(data, formula, trials=50):
    model = pw.Trial(data, successes="up", trials=trials, formula=formula)
    return pw.sample(model, seed=1, progress=False)


def test_a_factorial_plus_a_control():
    cells = {("A", 10): 15, ("A", 20): 25, ("B", 10): 20, ("B", 20): 35, ("none", 0): 10}
    fit = fitted(sheet(cells, "product", "dose"), "product * C(dose)")
    table = fit.estimate().summary()
    assert table.index.tolist() == list(cells)
    np.testing.assert_allclose(table["mean"], np.divide(list(cells.values()), 50), atol=0.01)
    with pytest.warns(pw.ReliabilityWarning, match="only over the dose that it was tested with"):
        products = fit.estimate(by="product").summary()["mean"]
    np.testing.assert_allclose(products, [0.4, 0.55, 0.2], atol=0.01)
    with pytest.warns(pw.ReliabilityWarning):
        new = fit.predict(trials=100, by="product").summary()["mean"]
    np.testing.assert_allclose(new, [40, 55, 20], atol=1.5)
    with pytest.raises(pw.InputError, match="No row of the data has product none, dose 20"):
        fit.estimate(at={"product": "none", "dose": 20})


def test_dose_curves_plus_a_control():
    doses = [1, 3, 10, 30]
    cells = {("A", x): up for x, up in zip(doses, [40, 30, 10, 3], strict=True)}
    cells |= {("B", x): up for x, up in zip(doses, [44, 41, 30, 10], strict=True)}
    fit = fitted(sheet(cells | {("none", 0): 45}, "product", "dose"), "product * log(dose)")
    crossing = fit.estimate("crossing").summary()["median"]
    assert crossing.to_dict() == pytest.approx({"A": 4, "B": 13}, rel=0.15)
    assert "none" in str(fit)
    assert len(pw.plot(fit).collections) == 3


def test_an_untested_cell_is_noted_if_the_formula_can_give_it():
    data = sheet({("a", "x"): 10, ("a", "y"): 25, ("b", "x"): 25}, "lot", "soak")
    additive = fitted(data, "lot + soak")
    assert not additive.estimate().notes
    with pytest.warns(pw.ReliabilityWarning, match="effects add up"):
        untested = additive.estimate(at={"lot": "b", "soak": "y"})
    assert untested.summary()["median"].item() == pytest.approx(0.8, abs=0.02)
    with pytest.warns(pw.ReliabilityWarning, match="lot b: some combinations"):
        assert list(additive.estimate(by="lot").notes) == [1]


def test_a_number_with_two_values_is_reported_like_a_factor():
    data = sheet({(0, 0): 3, (0, 1): 4, (1, 0): 30, (1, 1): 34}, "acid", "smoke")
    fit = fitted(data, "acid + smoke")
    assert fit.model.prior.given() == {"germination": 0.5, "germination_sd": 3, "dish_sd": 0.25}
    assert fit.estimate().labels.tolist() == [(0, 0), (0, 1), (1, 0), (1, 1)]
    np.testing.assert_allclose(fit.estimate(by="smoke").summary()["mean"], [0.33, 0.38], atol=0.01)
    assert fit.estimate(at={"acid": 0.5}).summary()["mean"].between(0.2, 0.35).all()
    assert fit.estimate("crossing", of="acid").summary()["median"].between(0.7, 0.95).all()


def test_a_patchy_treatment_leaves_the_others_alone():
    counts = {
        "low": [3, 1, 4, 2, 5, 2, 3, 1, 4, 3, 2, 2],
        "mid": [60, 72, 55, 81, 66, 49, 70, 77, 58, 63, 85, 52],
        "patchy": [0, 0, 0, 0, 1, 72, 80, 66, 91, 75, 84, 70],
    }
    data = pd.DataFrame(counts).melt(var_name="treatment", value_name="up")
    fit = fitted(data, "treatment", trials=200)
    table, own = (
        fit.estimate().summary(),
        data.groupby("treatment")["up"].agg(["mean", "sem"]) / 200,
    )
    assert (np.abs(table["mean"] - own["mean"]) < own["sem"]).all()
    np.testing.assert_allclose(table["sd"], own["sem"], rtol=0.5)
    spread = fit.predict(trials=200).summary()["sd"]
    assert spread["patchy"] > 2 * spread["mid"]


@pytest.mark.parametrize(("step", "is_noted"), [(0, True), (0.03, False)])
def test_the_highest_of_many_is_noted_only_if_they_are_alike(step, is_noted, recwarn):
    treatment = np.repeat(range(24), 4)
    up = np.random.default_rng(1).binomial(50, 0.5 + step * (treatment - 12))
    germination = fitted(pd.DataFrame({"of": treatment, "up": up}), "C(of)").estimate()
    top = germination.summary()["mean"].argmax()
    assert list(germination.notes) == ([top] if is_noted else [])
    assert any("groups=" in str(each.message) for each in recwarn) == is_noted
