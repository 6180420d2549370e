"""Fitted time courses, against published values and the truth behind simulated sheets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw

COLUMNS = {"start": "start", "end": "end", "count": "count"}
DAYS = np.array([2, 3, 4, 5, 6, 8, 10, 14, 21])
quietly = pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")


def fitted(scores, **options):
    fit = pw.sample(pw.TimeCourse(scores, **options), seed=1, progress=False)
    assert pw.diagnose(fit).passed
    return fit


def simulated(rng, times, maximum=0.8, sown=50):
    return rng.multinomial(sown, np.diff([0, *maximum * times.cdf(DAYS), 1]))[:-1]


def wide(counts, trials=50, days=DAYS, **columns):
    sheet = pd.DataFrame(counts, columns=[f"D{day}" for day in days]).assign(**columns)
    return pw.Scores.wide(sheet, counts="new", trials=trials)


def assert_recovers(estimate, truth):
    table = estimate.summary()
    assert ((table["mean"] - truth).abs() < 3.5 * table["sd"]).all()
    assert (table["sd"] < 0.1 * np.asarray(truth)).all()


@pytest.fixture(scope="module")
def real(shared):
    return lambda name: pw.read_data(shared / "germination" / f"{name}.csv")


@pytest.fixture(scope="module")
def chickweed(real):
    return fitted(pw.Scores.intervals(real("chickweed"), **COLUMNS, unit="hours"))


@pytest.fixture(scope="module")
def awkward():
    rng = np.random.default_rng(1)
    counts = [simulated(rng, stats.fisk(6, scale=5)) for _ in range(3)]
    counts += [[0] * 9] * 3 + [[n] + [0] * 8 for n in (44, 47, 45)]
    counts += [simulated(rng, stats.fisk(5, scale=32)) for _ in range(3)]
    return fitted(wide(counts, lot=np.repeat(["usual", "dead", "early", "late"], 3)), formula="lot")


def test_chickweed_gives_its_reference_values(chickweed):
    # Means and SDs by NUTS and on a grid, then drc's maximum-likelihood percentiles.
    references = {"maximum": (0.203, 0.029), "t50": (196.06, 2.72), "slope": (19.7, 2.9)}
    for quantity, (mean, sd) in references.items():
        found = chickweed.estimate(quantity).summary().iloc[0]
        assert found["mean"] == pytest.approx(mean, abs=0.15 * sd)
        assert found["sd"] == pytest.approx(sd, rel=0.1)
    for quantity, published in {"t10": 176.4, "t90": 217.9}.items():
        assert np.median(chickweed.estimate(quantity).draws) == pytest.approx(published, rel=0.01)
    assert pw.cross_check(chickweed).passed


def test_hours_and_days_give_the_same_answer(real, chickweed):
    data = real("chickweed")
    data[["start", "end"]] /= 24
    in_days = fitted(pw.Scores.intervals(data, **COLUMNS, unit="days"))
    for quantity, factor in {"maximum": 1, "t50": 24, "uniformity": 24}.items():
        hours, days = (fit.estimate(quantity).draws for fit in (chickweed, in_days))
        assert factor * days.mean() == pytest.approx(hours.mean(), abs=0.1 * hours.std())
        assert factor * days.std() == pytest.approx(hours.std(), rel=0.1)


def test_chickweed_cut_short_gets_only_bounds(real):
    data = real("chickweed").query("end <= 192.5")
    fit = fitted(pw.Scores.intervals(data, **COLUMNS, trials=200, unit="hours"))
    for quantity, in_full in {"maximum": 0.2, "t50": 196}.items():
        with pytest.warns(pw.ReliabilityWarning, match=r"not levelled off .*192\.5 hours"):
            found = fit.estimate(quantity).summary().iloc[0]
        assert found[["mean", "median"]].isna().all()
        assert found["lower"] < in_full < found["upper"]
    by_then = fit.estimate("germination", time=192.5).draws
    assert by_then.mean() == pytest.approx(15 / 200, abs=0.01)


@quietly
def test_verbascum_gives_drctes_values(real):
    scores = pw.Scores.intervals(real("verbascum"), **COLUMNS, dish="dish")
    fit = pw.sample(pw.TimeCourse(scores, formula="species"), seed=1, progress=False)
    maximum, t50 = fit.estimate("maximum"), fit.estimate("t50")
    np.testing.assert_allclose(maximum.summary()["median"][1:], [0.840, 0.970], atol=0.015)
    np.testing.assert_allclose(t50.summary()["median"][1:], [4.03, 3.20], atol=0.05)
    half = fit.estimate("time_to", share=0.5).summary()["median"]
    np.testing.assert_allclose(half, [np.inf, 4.25, 3.22], atol=0.05)
    # A quarter of the first species' seeds came on the last day, so its curve is in doubt.
    assert list(maximum.notes) == list(t50.notes) == [0]
    assert 0.1 < maximum.below(0.357)["arcturus"] < 0.9
    assert 0.1 < t50.below(12.06)["arcturus"] < 0.9
    assert "no independent answer" in pw.cross_check(fit).messages[0]


@quietly
def test_rape_has_treatments_that_finish_early_and_that_never_start(real):
    data = real("rape")
    fit = fitted(pw.Scores.intervals(data, **COLUMNS, dish="dish"), formula="C(psi)")
    seen = data[np.isfinite(data["end"])]
    total = seen.groupby("psi")["count"].sum()
    later = seen[seen["start"] > 0].groupby("psi")["count"].sum()
    t50 = fit.estimate("t50").summary()
    assert t50["upper"].isna().tolist() == (total == 0).tolist()
    assert (t50["upper"] == 3).tolist() == ((total > 0) & (later == 0)).tolist()


@quietly
def test_prosopis_gives_each_treatments_final_count(real):
    data = real("prosopis_wide")
    fit = fitted(pw.Scores.wide(data, counts="new", trials="seeds"), formula="C(temp) * C(nacl)")
    final = data.filter(regex=r"D\d").sum(axis=1).groupby([data["temp"], data["nacl"]]).mean() / 50
    found = fit.estimate("germination", time=10).summary()["median"]
    np.testing.assert_allclose(found, final, atol=0.04)


@quietly
def test_no_chain_starts_into_a_false_mode(real):
    scores = pw.Scores.wide(real("prosopis_wide"), counts="new", trials="seeds")
    model = pw.TimeCourse(scores, formula="C(temp) * C(nacl)")
    fit = pw.sample(model, chains=12, tune=120, draws=10, target_accept=0.8, seed=1, progress=False)
    # Chains in the false mode, where a treatment's curve is flat, lie 55 or more below the rest.
    assert np.ptp(fit.idata["sample_stats"]["lp"].mean("draw").values) < 30


def test_a_steep_course_says_which_interval_holds_it():
    fit = fitted(wide([[0, 0, 49, 0, 0]], days=range(1, 6)))
    with pytest.warns(pw.ReliabilityWarning, match="between 2 and 3 days"):
        t50 = fit.estimate("t50").summary().iloc[0]
    assert 2 < t50["lower"] < t50["upper"] < 3
    assert fit.estimate().above(0.85) > 0.95


def test_a_flush_at_the_last_count_is_cautioned():
    fit = fitted(wide([[0, 0, 0, 2, 28]], days=range(1, 6)))
    with pytest.warns(pw.ReliabilityWarning, match=r"by the last count|at the last count"):
        assert fit.estimate().summary()["upper"].item() > 0.95


def test_an_empty_dish_never_gets_there_and_needs_no_caution():
    fit = fitted(wide([[0] * 9]))
    assert fit.estimate("time_to", share=0.5).reached == 0
    assert fit.estimate().below(0.15) > 0.95
    with pytest.warns(pw.ReliabilityWarning, match="too few were sown"):
        assert np.isnan(fit.estimate("time_to", share=0.02).reached)


@quietly
def test_awkward_treatments_explain_themselves_and_spare_the_others(awkward):
    t50 = awkward.estimate("t50")
    for note in ("dead: no seed germinated", "early: under 2 days", "late: germination had not"):
        assert note in str(t50)
    assert_recovers(t50.select("usual"), 5)
    assert_recovers(awkward.estimate().select(["early", "usual"]), [0.9, 0.8])
    slower = t50.contrast("usual").above(0)
    np.testing.assert_array_equal(slower[["dead", "early", "late"]], [np.nan, 0, 1])
    assert t50.best(lowest=True).dropna().to_dict() == {"early": 1, "late": 0, "usual": 0}
    assert "one of the treatments that are averaged" in str(awkward.estimate("t50", by=[]))
    assert pw.ppc(awkward).passed


@quietly
def test_what_was_not_seen_is_not_predicted(awkward):
    medians = awkward.estimate("germination", time=[1, 21, 40]).summary()["median"]
    assert medians.index[medians.isna()].tolist() == [("early", 1), ("late", 40)]
    new = awkward.predict(trials=50, time=40).summary()
    assert new.index[new["mean"].isna()].tolist() == ["late"]
    reached = awkward.estimate("time_to", share=0.5).reached
    expected = [0, 1, np.nan, 1]
    np.testing.assert_allclose(reached[["dead", "early", "late", "usual"]], expected, atol=0.005)


@quietly
def test_one_empty_and_one_early_dish_among_replicates_leave_no_divergences():
    rng = np.random.default_rng(2)
    counts = [simulated(rng, stats.fisk(6, scale=5)) for _ in range(6)]
    scores = wide([*counts, [0] * 9, [40] + [0] * 8], lot=list("aaabbbab"))
    fit = pw.sample(pw.TimeCourse(scores, formula="lot"), draws=1000, seed=1, progress=False)
    assert not pw.diagnose(fit).table["divergences"].any()
    assert fit.estimate("t50").summary()["mean"].notna().all()


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_a_covariate_and_a_formula_each_recover_the_truth_and_survive_saving(tmp_path):
    rng, salt = np.random.default_rng(3), np.repeat([0, 1, 2, 3], 3)
    maxima = np.array([0.9, 0.6, 0.85, 0.5])
    counts = [simulated(rng, stats.fisk(6, scale=3 * 1.3**s), maxima[s], 100) for s in salt]
    fit = fitted(wide(counts, 100, salt=salt), maximum="C(salt)", timing="salt")
    assert_recovers(fit.estimate("maximum"), maxima)
    assert_recovers(fit.estimate("t50"), 3 * 1.3 ** np.arange(4))
    fit.save(tmp_path / "fit.nc")
    assert str(pw.load_fit(tmp_path / "fit.nc").estimate("t90")) == str(fit.estimate("t90"))

    line = fitted(wide(counts, 100, salt=salt), timing="salt")
    assert_recovers(line.estimate("t50", at={"salt": [0.5, 2.5]}), 3 * 1.3 ** np.array([0.5, 2.5]))
    with pytest.warns(pw.ReliabilityWarning, match=r"outside the data \(salt 0 to 3\)"):
        line.estimate("t50", at={"salt": 4})


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_compare_and_ppc_find_the_curve_that_made_the_data():
    times = stats.weibull_min(3, scale=6)
    scores = wide([simulated(np.random.default_rng(4), times, sown=3000)], 3000)
    fits = {curve: fitted(scores, curve=curve) for curve in ("loglogistic", "lognormal", "weibull")}
    table = pw.compare(fits)
    assert table.index[0] == "weibull"
    assert (table["behind"] > 2 * table["behind_se"]).iloc[1:].all()
    assert_recovers(fits["weibull"].estimate("t90"), times.ppf(0.9))
    assert pw.ppc(fits["weibull"]).passed
    assert "gap from the curve" in " ".join(pw.ppc(fits["lognormal"]).messages)


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_ppc_fails_for_dishes_that_differ_more_than_the_model_allows():
    rng = np.random.default_rng(5)
    truth = [(3, 0.95), (4, 0.4), (5, 0.9), (7, 0.5)]
    counts = [simulated(rng, stats.fisk(6, scale=t50), maximum) for t50, maximum in truth]
    passed = pw.ppc(fitted(wide(counts), dish_variation=False)).table["passed"]
    assert not passed["spread between dishes"].any()
    assert not passed["spread in speed between dishes"].any()
    assert pw.ppc(fitted(wide(counts))).passed


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_ppc_fails_for_a_straight_line_through_maxima_that_dip():
    rng = np.random.default_rng(6)
    counts = [simulated(rng, stats.fisk(6, scale=4), maximum) for maximum in (0.9, 0.3, 0.9)]
    options = {"maximum": "salt", "ceiling": False, "dish_variation": False}
    check = pw.ppc(fitted(wide(counts, salt=[0, 1, 2]), **options))
    assert not check.table["passed"]["germination"].all()


@quietly
def test_dark_dishes_get_a_final_count_and_no_curve():
    rng = np.random.default_rng(7)
    light = [simulated(rng, stats.fisk(6, scale=5)) for _ in range(4)]
    dark = [[None] * 8 + [up] for up in (28, 32, 26, 30)]
    fit = fitted(wide(light + dark, t=["light"] * 4 + ["dark"] * 4), formula="t")
    final = fit.estimate("germination", time=21)
    assert final.summary()["mean"].iloc[0] == pytest.approx(0.58, abs=0.01)
    assert not final.notes
    for answer in (fit.estimate("t50"), fit.estimate("germination", time=7)):
        assert answer.summary()["median"].isna().tolist() == [True, False]
        assert "counted only once" in answer.notes[0]
    assert fit.estimate("germination", time=30).summary()["upper"].iloc[0] == 1
    assert fit.estimate("time_to", share=0.9).summary()["lower"].iloc[0] == 21


def test_one_dish_that_missed_the_early_counts_does_not_move_the_first_count():
    counts = [[0, 9, 20, 8, 2, 1], [1, 8, 22, 7, 1, 0], [None] * 4 + [39, 1]]
    assert not fitted(wide(counts, days=[2, 4, 6, 8, 12, 16])).estimate("t50").notes


@pytest.mark.slow
def test_a_maximum_along_a_covariate_has_a_ceiling():
    rng, salt = np.random.default_rng(8), np.repeat(range(7), 3)
    maxima = 0.9 / (1 + np.exp(2.5 * (salt - 4.5)))
    counts = [simulated(rng, stats.fisk(6, scale=4), maximum, 100) for maximum in maxima]
    assert_recovers(
        fitted(wide(counts, 100, salt=salt), maximum="salt").estimate(at={"salt": 0}), 0.9
    )
