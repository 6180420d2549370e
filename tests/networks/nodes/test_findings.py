import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorwise as pw

LEVELS = ["None", "Low", "High"]
BINNED = {"edges": [0, 1, 5, 10]}


def belief(finding, states=LEVELS, **options):
    table = pw.Table("X", states, np.full(len(states), 1 / len(states)), **options)
    return pw.Network([table]).query("X", {"X": finding}).to_numpy()


@pytest.mark.parametrize(
    ("finding", "options", "state"),
    [
        ("None", {}, 0),
        (" low ", {}, 1),
        ("#2", {}, 2),
        ("very wet", {"state_titles": ["dry", "damp", "Very wet"]}, 2),
        (0, BINNED, 0),
        (1, BINNED, 1),
        (np.float32(4.9), BINNED, 1),
        ("7.5", BINNED, 2),
        (10, BINNED, 2),
        (1e9, {"edges": [0, 1, 5, np.inf]}, 2),
        (7, {"edges": [10, 5, 1, 0]}, 0),
        (0, {"edges": [0, 0, 5, 10]}, 0),
        (0.1, {"edges": [0, 0, 5, 10]}, 1),
        (0.25, {"values": [0, 0.25, 1]}, 1),
        (2.0, {"states": ["1", "2", "3"]}, 1),
        ("3", {"states": [1, 2, 3]}, 2),
        (True, {"states": ["No", "Yes"]}, 1),
        ("TRUE", {"states": [False, True]}, 1),
        (1.0, {"states": [False, True]}, 1),
        (False, {"states": [1, 0]}, 1),
        ("aa", {"states": ["AA", "Aa", "aa"]}, 2),
    ],
)
def test_one_state(finding, options, state):
    assert belief(finding, **options)[state] == 1


def test_lists_likelihoods_and_gaps():
    assert_allclose(belief(["Low", "High"]), [0, 0.5, 0.5])
    assert_allclose(belief({"High": 6, "Low": 3, "None": 1}), [0.1, 0.3, 0.6])
    assert_allclose(belief(pd.Series([1e-300, 3e-300, 0], LEVELS)), [0.25, 0.75, 0])
    assert_allclose(belief(np.nan), 1 / 3)


@pytest.mark.parametrize(
    ("finding", "options", "message"),
    [
        ("Hihg", {}, "X: unknown state 'Hihg'. Did you mean 'High'"),
        (1, {}, "unknown state 1"),
        (1, {"states": ["yes", "no"]}, "unknown state 1"),
        (None, {}, "could be its state or a gap"),
        (11, BINNED, "outside its bins, which run from 0 to 10"),
        (1, {"values": [1, 1, 2]}, "could mean 'None' or 'Low'"),
        (1, {"states": ["1", "2", "3"], **BINNED}, "could mean '1' or '2'"),
        ("aA", {"states": ["AA", "Aa", "aa"]}, "could mean"),
        ([0.8, 0.1, 0.1], BINNED, r"likelihood as \{state: weight\}"),
        ({"Low": 0.8}, {}, "one weight for each"),
        (dict.fromkeys(LEVELS, -1), {}, "0 or more"),
        (dict.fromkeys(LEVELS, 0), {}, "rules out every state"),
        ([], {}, "rules out every state"),
        (object(), {}, "unknown state"),
    ],
)
def test_what_is_unclear_is_refused(finding, options, message):
    with pytest.raises(pw.InputError, match=message):
        belief(finding, **options)


def test_titles_stand_for_names(species):
    by_title = species.query("Conservation status", {"Population size": "high"})
    assert by_title.equals(species.query("C", {"S": "s1"}))
    with pytest.raises(pw.InputError, match="given twice"):
        species.query("C", {"S": "s1", "Population size": "s0"})
    twins = pw.Network(table.replace(title="Same") for table in species.tables.values())
    with pytest.raises(pw.InputError, match="title of D, S"):
        twins.query("Same")
