import arviz_stats
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special, stats

import priorwise as pw

PLATES = pw.examples.orobanche()


def fitted(formula, data=PLATES, **options):
    trial = pw.Trial(data, successes="germinated", trials="sown", formula=formula, **options)
    return pw.sample(trial, seed=1, progress=False)


@pytest.fixture(scope="module")
def fits():
    return {formula: fitted(formula) for formula in ("1", "extract")}


def by_arviz(fit):
    draws = fit.idata["posterior"]
    terms = draws["germination_coefficients"].values
    matrix = np.array([np.ones(21), PLATES["extract"] == "cucumber"])[: terms.shape[-1]]
    mean, variance = special.expit(terms @ matrix), draws["dish_sd"].values[..., None] ** 2
    if "extra_dish_sd" in draws:
        variance = variance + draws["extra_dish_sd"].values[..., matrix[1].astype(int)] ** 2
    size = 1 / (16 * variance * mean * (1 - mean))
    values = stats.betabinom.logpmf(
        PLATES["germinated"], PLATES["sown"], mean * size, (1 - mean) * size
    )
    likelihood = xr.Dataset({"germinated": (("chain", "draw", "dish"), values)})
    tree = xr.DataTree.from_dict({"posterior": draws.dataset, "log_likelihood": likelihood})
    return arviz_stats.loo(tree, pointwise=True)


def test_it_agrees_with_arviz_on_scipys_likelihood(fits):
    table = pw.compare(fits)
    assert table.index.tolist() == ["extract", "1"]
    best, worst = (by_arviz(fits[name]) for name in table.index)
    expected = [[loo.elpd, np.sqrt(21 * loo.elpd_i.values.var(ddof=1))] for loo in (best, worst)]
    np.testing.assert_allclose(table[["elpd", "se"]], expected, atol=0.02)
    lead = (best.elpd_i - worst.elpd_i).values
    expected = [[0, 0], [lead.sum(), np.sqrt(21 * lead.var(ddof=1))]]
    np.testing.assert_allclose(table[["behind", "behind_se"]], expected, atol=0.02)


def test_a_dish_with_no_seeds_adds_nothing(fits):
    data = pd.concat([PLATES, PLATES[:1].assign(germinated=0, sown=0)])
    table = pw.compare([fitted(formula, data) for formula in fits])
    np.testing.assert_allclose(table["elpd"], pw.compare(fits)["elpd"], atol=0.3)


@pytest.mark.parametrize(
    "data",
    [PLATES[1:], PLATES[::-1], PLATES.assign(sown=PLATES["sown"] + 1)],
    ids=["fewer", "reordered", "changed"],
)
def test_other_data_are_refused(fits, data):
    with pytest.raises(pw.InputError, match="different data"):
        pw.compare([fits["1"], fitted("1", data)])


def test_dishes_that_cannot_be_left_out_are_flagged(fits):
    with pytest.warns(pw.ReliabilityWarning, match="In each, .*Pareto k"):
        table = pw.compare({"one": fits["1"], "each": fitted("C(plate)", dish_variation=False)})
    assert table.loc["each", "unreliable"] > 5
    assert table.loc["one", "unreliable"] == 0


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_a_few_such_dishes_are_left_out_by_fitting_again():
    data = pd.DataFrame({"lot": list("aaab"), "germinated": [20, 24, 22, 5], "sown": 50})
    pair = {formula: fitted(formula, data, dish_variation=False) for formula in ("1", "lot")}
    table = pw.compare(pair)
    assert not table["unreliable"].any()

    logit = np.linspace(-15, 15, 3001)
    chances = stats.binom.pmf(data[["germinated"]], 50, special.expit(logit))
    expected = 0
    for dish, rest in enumerate([[1, 2], [0, 2], [0, 1], []]):
        density = stats.norm.pdf(logit, 0, 3) * chances[rest].prod(axis=0)
        expected += np.log(np.average(chances[dish], weights=density))
    assert table.loc["lot", "elpd"] == pytest.approx(expected, abs=0.15)


def test_it_needs_several_fits(fits):
    for wrong in (fits["1"], [fits["1"]], [fits["1"], fits["1"].model], "ab"):
        with pytest.raises(pw.InputError, match="compare"):
            pw.compare(wrong)
