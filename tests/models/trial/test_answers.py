"""All the data here are simulated, apart from the Orobanche plates."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import priorwise as pw
from priorwise.mcmc.fit import posterior


def fitted(data, formula="1", **options):
    trial = pw.Trial(data, successes="germinated", trials="sown", formula=formula, **options)
    return pw.sample(trial, seed=1, progress=False)


@pytest.fixture(scope="module")
def plates():
    return fitted(pw.examples.orobanche(), "genotype * extract")


@pytest.fixture(scope="module")
def lots():
    """24 lots within two varieties, crossed with 8 blocks and with priming."""
    rng = np.random.default_rng(2)
    rows = itertools.product(range(24), range(8), ["no", "yes"])
    data = pd.DataFrame(rows, columns=["lot", "block", "primed"])
    data["variety"] = np.where(data["lot"] < 12, "A", "B")
    of_lot, of_block = stats.zscore(rng.normal(size=24)), 0.3 * stats.zscore(rng.normal(size=8))
    logit = of_lot[data["lot"]] + of_block[data["block"]] + (data["primed"] == "yes")
    data["truth"] = special.expit(logit + 0.5 * (data["variety"] == "B"))
    data = data.assign(sown=25, germinated=rng.binomial(25, data["truth"]))
    return data, fitted(data, "variety + primed", groups=["lot", "block"])


def test_other_factors_are_averaged_with_equal_weight(plates):
    cells = plates.estimate().draws.reshape(4, -1, 2, 2)
    by_extract = plates.estimate(by="extract")
    assert by_extract.name == "germination averaged over genotype"
    gain = by_extract.contrast("bean").draws[..., 0]
    np.testing.assert_allclose(gain, (cells[..., 1] - cells[..., 0]).mean(axis=-1), atol=1e-12)


def test_an_odds_ratio_is_the_coefficient(plates):
    odds = plates.estimate().contrast({"extract": "bean"}, kind="odds_ratio").draws[..., 0]
    np.testing.assert_allclose(np.log(odds), plates.estimate("coefficients").draws[..., 2], 1e-6)


def test_a_new_dish_is_a_mixture_of_beta_binomials(plates):
    mean = plates.estimate(at={"genotype": "O75"}).draws[:, ::4].reshape(-1, 2)
    size = 1 / (4 * posterior(plates)["dish_sd"][:, ::4].reshape(-1, 1) ** 2)
    counts = np.arange(21)
    pmf = stats.betabinom.pmf(counts[:, None, None], 20, mean * size, (1 - mean) * size)
    new = plates.predict(trials=20, by=[], at={"genotype": "O75"})
    assert new.name == "germinated in a new dish of 20, with extract drawn at random"
    found = (new.draws.reshape(-1, 1) <= counts).mean(axis=0)
    np.testing.assert_allclose(found, pmf.mean(axis=(1, 2)).cumsum(), atol=0.03)


def test_nested_and_crossed_groups_recover_the_truth(lots):
    data, fit = lots
    spread = fit.estimate("variation").summary()
    for name, truth in {"lot": 1, "block": 0.3}.items():
        assert spread.loc[name, "lower"] < truth < spread.loc[name, "upper"]
    each = fit.estimate(by="lot").summary()
    errors = (each["mean"] - data.groupby("lot")["truth"].mean()) / each["sd"]
    assert errors.abs().max() < 3
    assert pw.ppc(fit).passed


def test_an_average_over_groups_is_the_mean_of_new_groups(lots):
    _, fit = lots
    new = fit.estimate("new_group")
    assert new.name == "germination of a new lot, block"
    draws = posterior(fit)
    sd = np.linalg.norm(draws["germination_group_sd"], axis=-1).reshape(-1, 1)
    noise = np.random.default_rng(1).standard_normal((len(sd), 200))
    expected = special.expit(draws["germination_coefficients"][..., 0].reshape(-1, 1) + sd * noise)
    np.testing.assert_allclose(fit.estimate().draws[..., 0].mean(), expected.mean(), atol=0.002)
    assert stats.ks_2samp(new.draws[..., 0].ravel(), expected.ravel()).statistic < 0.035


def test_each_variety_gets_a_new_lot_of_its_own(lots):
    _, fit = lots
    new = fit.estimate("new_group")
    within = new.contrast({"primed": "no"}, kind="odds_ratio").draws
    between = new.contrast({"variety": "A"}, kind="odds_ratio").draws
    # The lots were simulated to differ in their level alone.
    assert np.log(within).std() < np.log(between).std() / 4
    assert np.log(between).std() > np.sqrt(2) * 0.9
    with pytest.raises(pw.InputError, match="A new lot has one variety"):
        fit.estimate("new_group", by="primed")


def test_a_dish_of_a_known_lot_is_better_known_than_one_of_a_new_lot(lots):
    _, fit = lots
    known = fit.predict(trials=100, at={"lot": 3, "primed": "no"})
    new = fit.predict(trials=100, at={"variety": "A", "primed": "no"})
    assert known.name == "germinated in a new dish of 100, in a new block"
    assert known.summary()["sd"].item() < 0.6 * new.summary()["sd"].item()


def test_lots_with_one_row_each_are_pooled_as_they_were_tested():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"lot": range(30), "age": np.arange(30) % 6, "sown": 40})
    data["germinated"] = rng.binomial(40, special.expit(rng.normal(2 - 0.5 * data["age"], 0.7)))
    fit = fitted(data.sample(frac=1, random_state=1), "age", groups="lot", ceiling=False)
    draws = {name: of.reshape(-1, *of.shape[2:]) for name, of in posterior(fit).items()}
    mean = special.expit(draws["germination_coefficients"] @ [np.ones(30), data["age"]])
    sd = np.hypot(draws["dish_sd"][:, None], draws["extra_dish_sd"])[:, data["age"]]
    size = 1 / (16 * sd**2 * mean * (1 - mean))
    expected = ((mean * size + data["germinated"].to_numpy()) / (size + 40)).mean(axis=0)
    np.testing.assert_allclose(fit.estimate(by="lot").summary()["mean"], expected, atol=0.005)
    with pytest.raises(pw.InputError, match="tested at one age only"):
        fit.estimate(by="lot", at={"age": 0})


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.estimate("t50"), "unknown quantity"),
        (lambda fit: fit.estimate("crossing"), "formula has none"),
        (lambda fit: fit.estimate("crossing", share=85), "give 0.85"),
        (lambda fit: fit.estimate("new_group"), "groups="),
        (lambda fit: fit.estimate("coefficients", by="extract"), "'by'"),
        (lambda fit: fit.estimate(at={"extract": "pea"}), "unknown level 'pea'"),
        (lambda fit: fit.predict(), "trials"),
        (lambda fit: fit.predict(trials=10**30), "limit"),
    ],
)
def test_bad_questions_are_refused(plates, ask, message):
    with pytest.raises(pw.InputError, match=message):
        ask(plates)
