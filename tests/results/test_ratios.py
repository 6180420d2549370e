import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw

LOTS = pw.exact(pw.Proportion(pd.Series({"none": 0, "one": 1, "half": 50, "all": 100}), 100))


def test_a_ratio_against_none_has_only_a_lower_bound():
    with pytest.warns(pw.ReliabilityWarning, match="only bound this ratio"):
        ratio = LOTS.contrast("none", kind="ratio").select("half")
    row = ratio.summary().iloc[0]
    assert row[["mean", "sd", "median"]].isna().all()
    assert row["upper"] == np.inf
    top, bottom = stats.beta([[51], [1]], [[51], [101]]).rvs((2, 200_000), random_state=1)
    assert row["lower"] == pytest.approx(np.quantile(top / bottom, 0.025), rel=0.02)
    assert ratio.above(1) > 0.999


def test_which_end_is_open_follows_the_side_and_the_kind():
    with pytest.warns(pw.ReliabilityWarning):
        ratio, odds = (LOTS.contrast("half", kind=kind) for kind in ("ratio", "odds_ratio"))
    assert ratio.open_ends == {0: (True, False)}
    assert odds.open_ends == {0: (True, False), 2: (False, True)}
    assert ratio.summary().loc["none", "lower"] == 0
    assert not LOTS.contrast("none").notes


def test_a_trial_tells_no_seed_from_one():
    data = pd.DataFrame({"lot": np.repeat(["half", "none", "two"], 4)})
    data["up"] = [12, 14, 11, 13, 0, 0, 0, 0, 0, 1, 1, 0]
    trial = pw.Trial(data, successes="up", trials=25, formula="lot")
    germination = pw.sample(trial, seed=1, progress=False).estimate()
    with pytest.warns(pw.ReliabilityWarning, match="lot none: one side"):
        assert list(germination.contrast("half", kind="ratio").notes) == [0]
