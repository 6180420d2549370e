import numpy as np
import pandas as pd
import pytest

import priorwise as pw
from priorwise.results.draws import Draws

LABELS = pd.MultiIndex.from_product(
    [["O75", "O73"], ["bean", "pea"]], names=["genotype", "extract"]
)
MEANS = np.array([0.4, 0.7, 0.5, 0.25])


def estimate(**fields):
    draws = MEANS + np.array([-0.1, 0, 0.1])[None, :, None]
    usual = {"name": "germination", "labels": LABELS, "scale": "proportion", "draws": draws}
    return Draws(**{**usual, **fields})


def means(result):
    return result.summary()["mean"].to_dict()


def test_the_summary_has_fixed_columns_and_the_labels():
    for interval in ("eti", "hdi"):
        summary = estimate().summary(0.8, interval=interval)
        assert list(summary) == ["mean", "sd", "median", "lower", "upper", "level"]
        assert summary.index.equals(LABELS)
        assert set(summary["level"]) == {0.8}


def test_one_quantity_gives_a_float_and_several_a_series():
    assert estimate().above(0.45).to_dict() == dict(zip(LABELS, [1 / 3, 1, 2 / 3, 0], strict=True))
    one = estimate().select(("O73", "bean")).below(0.45)
    assert (type(one), one) == (float, 1 / 3)


def test_a_contrast_is_within_each_other_label():
    contrast = estimate().contrast({"extract": "bean"})
    assert means(contrast) == pytest.approx({("O75", "pea"): 0.3, ("O73", "pea"): -0.25})
    assert contrast.scale == "points"
    assert means(contrast.contrast({"genotype": "O75"})) == pytest.approx({("O73", "pea"): -0.55})


def test_pairs_are_first_minus_second():
    expected = {("O75", "bean", "pea"): -0.3, ("O73", "bean", "pea"): 0.25}
    assert means(estimate().pairs(by="genotype")) == pytest.approx(expected)
    assert means(estimate().pairs())["O75 pea", "O73 pea"] == pytest.approx(0.45)


def test_the_best_overall_and_within_groups():
    assert estimate().best().tolist() == [0, 1, 0, 0]
    assert estimate().best(by="extract").tolist() == [0, 1, 1, 0]
    assert estimate().best(by="genotype", lowest=True).tolist() == [1, 0, 0, 1]


def test_a_caution_follows_its_row():
    cautious = estimate(notes={2: "the prior decides this."})
    assert cautious.select({"genotype": "O73"}).notes == {0: "the prior decides this."}
    assert not cautious.select({"genotype": "O75"}).notes
    inherited = cautious.contrast({"extract": "bean"})
    assert list(inherited.notes) == [1]
    assert "genotype O73, extract bean: the prior decides this." in repr(inherited)


def test_proportions_print_in_percent_and_labels_stay_text():
    assert "O75 bean 40.0 10.0 40.0 30.0 50.0" in " ".join(repr(estimate()).split())
    page = estimate(name="<i>", labels=pd.Index(["<b>", "x", "y", "z"]))._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: estimate().summary(95), "give 0.95"),
        (lambda: estimate().summary(interval="hpd"), "unknown interval"),
        (lambda: estimate().above(85), "give 0.85"),
        (lambda: estimate().below("half"), "threshold is 'half'"),
        (lambda: estimate().pairs(kind="odds"), "unknown kind"),
        (lambda: estimate().best(by="species"), "unknown label name"),
        (lambda: estimate(scale="number").pairs(kind="odds_ratio"), "needs proportions"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(pw.InputError, match=message):
        call()
