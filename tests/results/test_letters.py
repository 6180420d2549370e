from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import priorwise as pw
from priorwise.results.draws import Draws
from priorwise.results.letters import compact_letters

PAIRS = list(combinations(range(7), 2))


@given(st.sets(st.sampled_from(PAIRS)))
def test_two_share_a_letter_unless_they_differ(differing):
    letters = compact_letters(7, differing)
    assert all(letters)
    assert {(a, b) for a, b in PAIRS if not set(letters[a]) & set(letters[b])} == differing


def test_the_highest_is_a():
    lots = pw.exact(pw.Proportion(pd.Series([50, 90, 58, 66], list("WXYZ")), 100))
    assert lots.letters().to_dict() == {"W": "c", "X": "a", "Y": "bc", "Z": "b"}
    assert lots.letters(0.5).tolist() == ["d", "a", "c", "b"]


def test_letters_start_afresh_in_each_level_and_skip_what_does_not_exist():
    labels = pd.MultiIndex.from_product([["cold", "warm"], ["A", "B"]], names=["temp", "lot"])
    draws = np.random.default_rng(1).normal([1, 9, np.nan, 20], 1, (2, 500, 4))
    times = Draws(name="t50", labels=labels, draws=draws)
    assert times.letters(by="temp").tolist() == ["b", "a", "", "a"]
