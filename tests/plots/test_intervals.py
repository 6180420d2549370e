from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import priorwise as pw
from priorwise.results.draws import Draws

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def lots(count):
    return pw.exact(pw.Proportion(np.arange(count) % 50, 50))


def estimate(columns, **fields):
    draws = np.transpose(list(columns.values()))[None].astype(float)
    return Draws(**{"name": "t50", "labels": pd.Index(list(columns)), "draws": draws, **fields})


def markers(ax, marker):
    return next(line for line in ax.lines if line.get_marker() == marker).get_xydata().tolist()


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_each_row_is_its_summary_in_order_or_sorted():
    posterior = pw.exact(pw.Proportion(pd.Series({"A": 3, "B": 9, "C": 5}), 10))
    for sort, order in ((False, ["A", "B", "C"]), (True, ["B", "C", "A"])):
        ax, summary = pw.plot(posterior, level=0.8, sort=sort), posterior.summary(0.8).loc[order]
        assert labels(ax) == order
        ends = np.array(ax.collections[0].get_segments())[:, :, 0]
        np.testing.assert_array_equal(ends, summary[["lower", "upper"]])
        assert markers(ax, "o") == [[x, y] for y, x in enumerate(summary["median"])]
        assert ax.get_title() == "Median and 80% credible interval"


@pytest.mark.parametrize(
    ("kind", "no_effect"), [("difference", 0), ("ratio", 1), ("odds_ratio", 1)]
)
def test_a_contrast_shows_where_no_effect_lies(kind, no_effect):
    ax = pw.plot(pw.exact(pw.Proportion([10, 90], 100)).contrast(0, kind=kind))
    assert list(ax.lines[0].get_xdata()) == [no_effect, no_effect]
    assert ax.get_xlim()[0] < no_effect < ax.get_xlim()[1]
    assert ("percentage points" in ax.get_xlabel()) == (kind == "difference")
    assert ax.get_xscale() == ("log" if kind == "odds_ratio" else "linear")


def test_unbounded_and_unknown_quantities_are_shown_as_such():
    rows = {
        "known": [1, 2, 3],
        "at least": [4, np.inf, np.inf],
        "at most": [-np.inf, -np.inf, 2],
        "never": [np.inf] * 3,
        "unknown": [np.nan] * 3,
    }
    ax = pw.plot(estimate(rows, notes={1: "only bounded"}))
    left, right = ax.get_xlim()
    assert (markers(ax, "o"), markers(ax, ">"), markers(ax, "<")) == (
        [[2, 0]],
        [[right, 1]],
        [[left, 2]],
    )
    assert [text.get_text() for text in ax.texts] == ["infinite", "not determined"]
    assert labels(ax)[1] == "at least *"
    assert "caution" in ax.get_title()


@pytest.mark.parametrize("draws", [[np.nan] * 3, [0, 0, 0], [1, 1, 1]])
@pytest.mark.parametrize("scale", ["number", "proportion", "points", "count"])
def test_a_lone_degenerate_row_still_has_an_axis(draws, scale):
    left, right = pw.plot(estimate({"only": draws}, scale=scale)).get_xlim()
    assert left < right


def test_users_text_is_never_typeset():
    ax = pw.plot(estimate({r"$\bad$": [1, 2, 3], "x" * 500: [1, 2, 3]}, name=r"$\worse$"))
    ax.figure.draw_without_rendering()
    assert labels(ax)[0] == r"\$\bad\$"
    assert len(labels(ax)[1]) < 70


def test_hundreds_of_labels_do_not_overlap():
    ax = pw.plot(lots(334))
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) == 334
    assert all(above.y0 >= below.y1 for above, below in pairwise(boxes))


def test_too_many_rows_are_refused():
    with pytest.raises(pw.InputError, match="at most 500"):
        pw.plot(lots(501))
    with pytest.raises(pw.InputError, match="would overlap"):
        pw.plot(lots(200), ax=plt.subplots()[1])


def test_the_line_of_no_effect_follows_the_last_contrast_and_not_the_title():
    labels = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]], names=["lot", "light"])
    values = np.random.default_rng(1).uniform(1, 2, (1, 50, 4))
    plain = Draws(name="sex ratio from counts", labels=labels, unit="days", draws=values)
    ratios = plain.contrast({"light": "x"}, kind="ratio")
    difference = ratios.pairs()
    assert [each.no_effect for each in (plain, ratios, difference)] == [None, 1, 0]
    assert [plain.pairs().unit, ratios.unit, ratios.select({"lot": "a"}).no_effect] == [
        "days",
        "",
        1,
    ]
    assert list(pw.plot(difference).lines[0].get_xdata()) == [0, 0]
    assert all(line.get_linestyle() != "--" for line in pw.plot(plain).lines)
