import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

import priorwise as pw
from priorwise.mcmc.fit import posterior
from priorwise.models.registry import restore

PLATES = pw.examples.orobanche()
BOTH = "genotype * extract"


def fitted(data, formula="1", **options):
    options = {"successes": "germinated", "trials": "sown", **options}
    return pw.sample(pw.Trial(data, formula=formula, **options), seed=1, progress=False)


def assert_alike(first, second):
    """To within five Monte Carlo errors of a difference, at an ESS of 1,000."""
    first, second = first.summary(), second.summary()
    gap = np.abs(first["mean"].to_numpy() - second["mean"].to_numpy())
    assert (gap < 5 * np.sqrt(2 / 1000) * first["sd"]).all()
    np.testing.assert_allclose(first["sd"], second["sd"], rtol=0.15)


@pytest.fixture(scope="module")
def plates():
    return pw.sample(
        pw.Trial(PLATES, successes="germinated", trials="sown", formula=BOTH), seed=1, draws=4000
    )


def test_orobanche_matches_the_reference(plates):
    germination = plates.estimate()
    expected = [[0.39, 0.27, 0.50], [0.51, 0.40, 0.62], [0.37, 0.29, 0.47], [0.68, 0.59, 0.77]]
    columns = ["mean", "lower", "upper"]
    np.testing.assert_allclose(germination.summary()[columns], expected, atol=0.02)
    assert pw.diagnose(plates).passed
    assert pw.ppc(plates).passed


def test_the_likelihood_is_scipys(plates):
    draws = {name: values[:1, :5] for name, values in posterior(plates).items()}
    o75, cucumber = PLATES["genotype"] == "O75", PLATES["extract"] == "cucumber"
    matrix = np.array([np.ones(21), o75, cucumber, o75 & cucumber], dtype=float)
    mean = special.expit(draws["germination_coefficients"] @ matrix)
    sd = np.hypot(draws["dish_sd"][..., None], draws["extra_dish_sd"])[..., 2 * o75 + cucumber]
    size = 1 / (16 * sd**2 * mean * (1 - mean))
    expected = stats.betabinom.logpmf(
        PLATES["germinated"], PLATES["sown"], mean * size, (1 - mean) * size
    )
    np.testing.assert_allclose(plates.model.log_likelihood(draws)[0], expected, atol=1e-5)


def test_orobanche_matches_a_grid(plates):
    """Given the SD that all dishes share, the four treatments are independent."""
    logit, sd = np.meshgrid(np.linspace(-3, 3, 601), np.linspace(0.005, 0.395, 40))
    extra = np.linspace(0.01, 0.39, 20)[:, None, None]
    mean = special.expit(logit)
    size = 1 / (16 * (sd**2 + extra**2) * mean * (1 - mean))
    weight, cells = stats.halfnorm.pdf(sd[:, 0], 0, 0.25), []
    for _, cell in PLATES.groupby(["genotype", "extract"]):
        density = stats.norm.pdf(logit, 0, 3) * stats.t.pdf(extra, 4, 0, 0.05)
        for count, seeds in zip(cell["germinated"], cell["sown"], strict=True):
            density *= stats.betabinom.pmf(count, seeds, mean * size, (1 - mean) * size)
        density = density.sum(axis=0)
        weight = weight * density.sum(axis=1)
        cells.append(density / density.sum(axis=1, keepdims=True))
    weight /= weight.sum()
    found = plates.estimate().summary()
    means, squares = ([weight @ cell @ mean[0] ** power for cell in cells] for power in (1, 2))
    np.testing.assert_allclose(found["mean"], means, atol=0.004)
    np.testing.assert_allclose(found["sd"], np.sqrt(squares - np.square(means)), rtol=0.07)

    gain = plates.estimate(at={"genotype": "O75"}).contrast({"extract": "bean"})
    joint = (cells[3].T * weight) @ cells[2]
    for points in (0.17, 0.3, 0.41):
        expected = joint[np.subtract.outer(mean[0], mean[0]) > points].sum()
        assert gain.above(points) == pytest.approx(expected, abs=0.025)


def test_binomial_coefficients_match_statsmodels():
    counts = np.c_[PLATES["germinated"], PLATES["sown"] - PLATES["germinated"]]
    o75, cucumber = PLATES["genotype"] == "O75", PLATES["extract"] == "cucumber"
    matrix = np.array([np.ones(21), o75, cucumber, o75 & cucumber], dtype=float).T
    expected = sm.GLM(counts, matrix, sm.families.Binomial()).fit()
    found = fitted(PLATES, BOTH, dish_variation=False).estimate("coefficients").summary()
    assert found.index[3] == "genotype[O75]:extract[cucumber]"
    np.testing.assert_allclose(found["mean"], expected.params, atol=0.03)
    np.testing.assert_allclose(found["sd"], expected.bse, rtol=0.1)


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_ppc_fails_when_dishes_vary_and_the_model_says_not():
    data = pd.DataFrame({"germinated": [2, 18, 1, 26], "sown": [41, 21, 13, 32]})
    check = pw.ppc(fitted(data, dish_variation=False))
    assert not check.passed
    assert "dish_variation=True" in check.messages[0]


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")
def test_ppc_fails_for_a_straight_line_through_a_hump():
    counts = np.repeat([10, 45, 45, 10], 4) + np.tile([-1, 0, 1, 0], 4)
    data = pd.DataFrame({"temp": np.repeat([10, 20, 30, 40], 4), "germinated": counts, "sown": 50})
    assert "better than with the formula" in " ".join(pw.ppc(fitted(data, "temp")).messages)
    binomial = fitted(data, "temp", dish_variation=False, ceiling=False)
    assert "temp 10" in pw.ppc(binomial).messages[0]
    assert pw.ppc(fitted(data, "poly(temp, 2)")).passed


def test_order_names_and_units_change_no_answer():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"lot": np.repeat(list("abc"), 4), "depth": np.tile([0, 2, 5, 9], 3)})
    data = data.assign(sown=8, germinated=rng.binomial(8, special.expit(1.5 - 0.3 * data["depth"])))
    other = data.sample(frac=1, random_state=1).replace({"lot": {"a": "2", "b": "10", "c": "1"}})
    other["depth"] = 1e6 + 1e3 * other["depth"]
    assert_alike(
        fitted(data, "lot + depth").estimate(at={"depth": [0, 9]}),
        fitted(other, "lot + depth").estimate(
            at={"lot": ["2", "10", "1"], "depth": [1e6, 1.009e6]}
        ),
    )


def test_prosopis_matches_the_reference(shared):
    fit = fitted(pw.read_data(shared / "germination/prosopis_final.csv"), "C(temp) * C(nacl)")
    table = fit.estimate().summary().sort_values("mean")
    assert table["median"].iloc[0] < 0.01
    columns = ["mean", "lower", "upper"]
    expected = [[0.003, 0, 0.015], [0.997, 0.985, 1]]
    np.testing.assert_allclose(table[columns].iloc[[0, -1]], expected, atol=0.005)


def test_rat_tumours_match_the_reference(shared):
    data = pw.read_data(shared / "germination/rat_tumours.csv")
    fit = fitted(data, successes="tumours", trials="rats", groups="experiment")
    assert fit.estimate().summary()["mean"].item() == pytest.approx(0.144, abs=0.003)
    each = fit.estimate(by="experiment").summary()
    assert each.loc[71, "mean"] == pytest.approx(0.211, abs=0.01)
    assert fit.estimate("new_group").summary()["sd"].item() > each.loc[1:70, "sd"].median()


def test_seedsurvival_matches_the_reference(shared):
    data = pw.read_data(shared / "germination/seedsurvival.csv")
    data = data.query("crop == 'Soybean' and moisture == 7 and temp == 25")
    # The published line has no ceiling. With one, the published values lie within the intervals.
    usual = fitted(data, "years", link="probit")
    assert 0.1 < usual.estimate("crossing").above(5.61) < 0.9
    assert 0.1 < usual.estimate("coefficients").above(2.374)["Intercept"] < 0.9
    fit = fitted(data, "years", link="probit", ceiling=False)
    assert fit.estimate("crossing").summary()["median"].item() == pytest.approx(5.61, abs=0.05)
    ki, slope = fit.estimate("coefficients").summary()["mean"]
    np.testing.assert_allclose([ki, -1 / slope], [2.374, 2.362], rtol=0.03)
    assert fit.estimate(at={"years": [0, 15]}).notes == {}


def test_dishes_of_any_size_share_one_scale():
    fit = fitted(pd.DataFrame({"germinated": [7, 70], "sown": [10, 100]}))
    picture = fit.model.picture(posterior(fit), np.random.default_rng(1))
    assert picture.observed["share"].tolist() == [0.7, 0.7]


def test_the_printed_model_says_how_each_column_was_taken():
    data = PLATES.assign(temp=[10, 20, 30] * 7)
    text = repr(pw.Trial(data, successes="germinated", trials="sown", formula="C(temp) + plate"))
    assert "temp is a factor with 3 levels: 10, 20, 30" in text
    assert "plate is a number, from 1 to 21" in text


def test_a_stored_formula_is_checked_again(plates, tmp_path):
    record = plates.model.record() | {"formula": f"I(open({str(tmp_path / 'made')!r}, 'w'))"}
    with pytest.raises(pw.InputError):
        restore(record)
    assert not list(tmp_path.iterdir())


def test_a_repeated_index_and_awkward_names_survive_saving(tmp_path):
    data = PLATES.rename(columns={"extract": "Extrait / hôte"}).set_axis([7] * 21)
    fit = fitted(data, "Extrait / hôte + log(plate)")
    fit.save(tmp_path / "fit.nc")
    loaded = pw.load_fit(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.estimate().summary(), fit.estimate().summary())
    assert pw.ppc(loaded).table.equals(pw.ppc(fit).table)
