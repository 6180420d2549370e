import numpy as np
import pandas as pd
import pytest

import priorwise as pw
from priorwise.models.design.matrix import Design
from priorwise.models.design.targets import targets

# Lots 1 and 2 are of the variety A, and lot 3 of B. Each was tested in the dark and the light.
FRAME = pd.DataFrame(
    {
        "variety": pd.Categorical(list("AAAABB")),
        "light": pd.Categorical(["no", "yes"] * 3),
        "depth": [0.0, 1, 2, 3, 4, 8],
        "lot": pd.Categorical([1, 1, 2, 2, 3, 3]),
    }
)


def ask(by=None, at=None):
    return targets(FRAME, [Design(FRAME, "variety + light + depth")], by, at, ["lot"])


def test_what_is_not_named_is_averaged_or_held():
    where = ask("light")
    assert where.labels.tolist() == ["no", "yes"]
    assert where.rows["variety"].tolist() == ["A", "B", "A", "B"]
    assert where.caption == " at depth 3, averaged over variety, lot"


def test_a_lot_keeps_its_own_variety():
    assert ask("lot").rows["variety"].tolist() == list("AAAABB")
    assert ask(at={"lot": 3}).labels.tolist() == [("B", "no", 3), ("B", "yes", 3)]
    assert ask("lot", {"variety": "A"}).labels.tolist() == [(1, "A"), (2, "A")]
    with pytest.raises(pw.InputError, match="lot 3 never has that variety"):
        ask(at={"lot": 3, "variety": "A"})


@pytest.mark.parametrize("values", [[1, 2, 1], {1, 2}, range(1, 3), pd.Series([1.0, 2.0])])
def test_values_come_in_any_collection(values):
    assert ask([], {"Depth": values}).labels.tolist() == [1, 2]


def test_averages_hold_across_slices():
    where = ask("light", {"depth": np.arange(101)})
    values = np.random.default_rng(1).random((3, len(where.rows)))
    expected = values.reshape(3, -1, 2).mean(axis=-1)
    np.testing.assert_allclose(where.average(lambda rows: values[:, rows]), expected)


@pytest.mark.parametrize(
    ("by", "at", "message"),
    [
        ("lite", None, "does not use it.*Choose from: variety"),
        (None, {"light": "Yes"}, "No row of the data has this light.*Did you mean 'yes'"),
        (None, {"lot": 4}, "unknown level 4"),
        (None, {"lot": pd.NA}, "unknown level"),
        (None, {"depth": "deep"}, "Give a number"),
        (None, {"depth": [[1], [2, 3]]}, "Give a number"),
        (None, {"depth": np.inf}, "infinite"),
        (None, {"depth": []}, "no value"),
        (None, [0, 10], "Give a dict"),
        (None, {"depth": np.arange(20_000)}, "above the limit"),
    ],
)
def test_bad_questions_are_refused(by, at, message):
    with pytest.raises(pw.InputError, match=message):
        ask(by, at)
