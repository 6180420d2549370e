"""Trials with a cut test, and the smaller answers that papers report."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import priorwise as pw

# Made up. Soaking breaks dormancy and brings mould.
CUT = pd.DataFrame(
    {
        "soak": np.repeat(["dry", "wet"], 4),
        "up": [10, 12, 9, 13, 27, 25, 29, 27],
        "empty": [5, 4, 6, 5, 5, 6, 4, 5],
        "mouldy": [0, 1, 0, 0, 15, 16, 14, 15],
    }
)
COUNTS = {"successes": "up", "trials": 50, "nonviable": ["empty", "mouldy"]}
SHARES = {
    "viability": [179 / 200, 120 / 200],
    "germination_of_viable": [44 / 179, 108 / 120],
    "germination": [44 / 200, 108 / 200],
    "dormancy": [135 / 200, 12 / 200],
}


def asked(model, values, quantity, **options):
    """An answer from draws that are given, with a row for each draw."""
    draws = {name: np.array([of], dtype=float) for name, of in values.items()}
    return model.estimate(draws, np.random.default_rng(1), quantity=quantity, **options)


def test_a_cut_test_parts_the_dead_from_the_dormant(tmp_path):
    fit = pw.sample(pw.Trial(CUT, formula="soak", **COUNTS), seed=1)
    fit.save(tmp_path / "fit.nc")
    loaded = pw.load_fit(tmp_path / "fit.nc")
    found = {name: loaded.estimate(name) for name in SHARES}
    for name, shares in SHARES.items():
        assert found[name].summary()["median"].to_numpy() == pytest.approx(shares, abs=0.015)
    parts = found["germination"].draws + found["dormancy"].draws
    assert parts == pytest.approx(found["viability"].draws)
    assert found["viability"].contrast("dry").below(0) > 0.99
    counts = fit.predict(trials=100).summary()["mean"].to_numpy()
    assert counts == pytest.approx([22, 54], abs=1.5)
    assert {"viable", "germinated"} <= set(fit.to_arviz().posterior_predictive.data_vars)
    assert "viability" in pw.report(fit, tmp_path / "fit.html").read_text(encoding="utf-8")


def test_the_two_stages_are_one_trinomial():
    model = pw.Trial(CUT, dish_variation=False, **COUNTS)
    logits = {"viability::mean_coefficients": 0.8, "germination_coefficients": 0.4}
    draws = {name: np.full((1, 1, 1), special.logit(of)) for name, of in logits.items()}
    dead = CUT["empty"] + CUT["mouldy"]
    counts = np.column_stack([CUT["up"], dead, 50 - CUT["up"] - dead])
    expected = stats.multinomial.logpmf(counts, 50, [0.32, 0.2, 0.48])
    assert model.log_likelihood(draws)[0][0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"trials": 46},
            r"up .* is 27, which is more than the number of seeds less empty.*mouldy \(26\)",
        ),
        ({"nonviable": ["empty", "up"]}, "other columns than successes"),
        ({"trials": None, "failures": "empty"}, "unclear whether failures include"),
    ],
)
def test_impossible_cut_tests_are_refused(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.Trial(CUT, **COUNTS | options)


def test_viability_needs_a_cut_test():
    with pytest.raises(pw.InputError, match="nonviable="):
        asked(pw.Trial(CUT, successes="up", trials=50), {}, "dormancy")


STORED = pd.DataFrame({"lot": np.repeat(["a", "b"], 5), "years": [1, 3, 5, 7, 9] * 2, "up": 20})
CURVE = {"successes": "up", "trials": 50, "ceiling": False, "dish_variation": False}


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")
def test_ki_and_sigma_are_each_lots_line_in_probits():
    model = pw.Trial(STORED, formula="lot * years", link="probit", **CURVE)
    assert model.design.coefficients == ["Intercept", "lot[b]", "years", "lot[b]:years"]
    values = {"germination_coefficients": [[2, 0.5, -0.25, 0.15], [2, 0.5, -0.25, 0.35]]}
    assert asked(model, values, "Ki").draws[0, 0] == pytest.approx([2, 2.5])
    sigma = asked(model, values, "sigma")
    assert sigma.draws[0] == pytest.approx(np.array([[4, 10], [4, np.inf]]))
    assert "no upper limit" in sigma.notes[1]
    for formula, link in (("years", "logit"), ("poly(years, 2)", "probit")):
        curved = pw.Trial(STORED, formula=formula, link=link, **CURVE)
        values = {"germination_coefficients": np.ones((2, len(curved.design.coefficients)))}
        with pytest.raises(pw.InputError, match="straight line in probits"):
            asked(curved, values, "Ki")


def test_the_optimum_is_the_parabolas_vertex_or_is_bounded():
    model = pw.Trial(STORED, formula="years + I(years**2)", **CURVE)
    vertices = np.array([3.33, 5.017, 8.2])
    values = {"germination_coefficients": [[-1, 0.2 * at, -0.1] for at in vertices]}
    assert asked(model, values, "optimum").draws.ravel() == pytest.approx(vertices, abs=1e-3)
    values["germination_coefficients"].append([-1, 0.2 * 12, -0.1])
    beyond = asked(model, values, "optimum")
    assert beyond.summary()["upper"].item() == np.inf
    assert "or beyond it" in beyond.notes[0]


@pytest.mark.parametrize(
    ("counts", "is_out"),
    [([97, 75, 93, 91], True), ([92, 88, 90, 86], False), ([100, 100, 100, 99], False)],
)
def test_replicates_of_one_lot_that_differ_too_much_get_a_note(counts, is_out):
    model = pw.Trial(pd.DataFrame({"up": counts}), successes="up", trials=100)
    values = {"germination_coefficients": [[2.0], [2.1]], "dish_sd": [0.1, 0.1]}
    note = asked(model, values, "germination").notes.get(0, "")
    assert ("differ by more than chance" in note) == is_out


def test_armeria_matches_maximum_likelihood(shared):
    data = pw.read_data(shared / "germination" / "alpine_cues_wide.csv")
    data = data[data["species"] == "Armeria cantabrica"].fillna({"cold_strat": 0})
    scores = pw.Scores.wide(data, counts="new", trials="sown", before_start="cold_strat")
    counts = {"successes": "germinated", "trials": "sown", "nonviable": ["empty_seeds", "mouldy"]}
    fit = pw.sample(pw.Trial(scores.final_counts(), formula="treatment", **counts), seed=1)
    for name, reference in {
        "viability": [0.816, 0.790, 0.630, 0.798],
        "germination_of_viable": [0.750, 0.734, 0.032, 0.873],
        "germination": [0.612, 0.580, 0.020, 0.697],
    }.items():
        assert fit.estimate(name).summary()["median"].tolist() == pytest.approx(
            reference, abs=0.015
        )
