import pandas as pd
import pytest

import priorwise as pw


def test_the_usual_priors_follow_the_models_own():
    means = pw.prior_sensitivity(pw.Proportion(25, 25, prior=pw.Beta(2, 2))).summary()["mean"]
    assert means.index.tolist() == ["Beta(2, 2)", "Beta(0.5, 0.5)", "Beta(1, 1)"]
    assert means.tolist() == pytest.approx([27 / 29, 25.5 / 26, 26 / 27])


def test_every_lot_meets_every_prior():
    lots = pw.Proportion(pd.Series({"A": 7, "B": 1}), [10, 4], prior=pw.Beta([3, 4], 1))
    named = pw.prior_sensitivity(lots, {"flat": pw.Beta(1, 1), "keen": pw.Beta(9, 1)})
    assert named.summary()["mean"].to_dict() == pytest.approx(
        {
            ("A", "flat"): 8 / 12,
            ("A", "keen"): 16 / 20,
            ("B", "flat"): 2 / 6,
            ("B", "keen"): 10 / 14,
        }
    )
    own = pw.prior_sensitivity(lots).select({"prior": "the model's"})
    assert own.posterior == pw.Beta([10, 5], [4, 4])


def test_priors_are_not_contrasted_as_if_they_were_lots():
    answers = pw.prior_sensitivity(pw.Proportion(7, 10))
    for compare in (answers.pairs, answers.best):
        with pytest.raises(pw.InputError, match="same counts"):
            compare()


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ([], "empty"),
        ([pw.Beta(1, 1), (2, 2)], r"priors\[1\] is \(2, 2\)"),
        ({"mine": 3}, r"priors\['mine'\] is 3"),
        ([pw.Beta(1, 1), pw.Beta(1 + 1e-9, 1)], "Name them"),
    ],
)
def test_bad_priors_are_named(priors, message):
    with pytest.raises(pw.InputError, match=message):
        pw.prior_sensitivity(pw.Proportion(7, 10), priors)


def test_it_needs_a_proportion():
    with pytest.raises(pw.InputError, match=r"takes a pw\.Proportion"):
        pw.prior_sensitivity((7, 10))
