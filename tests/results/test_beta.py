import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import priorwise as pw


def test_a_beta_is_a_value():
    assert pw.Beta(9, 5) == pw.Beta(9.0, np.int64(5)) != pw.Beta(5, 9)
    assert pw.Beta([1, 2], 3) == pw.Beta([1, 2], [3, 3]) != pw.Beta(1, 3)
    assert len({pw.Beta(9, 5), pw.Beta(9.0, 5.0), pw.Beta([9, 1], 5)}) == 2
    assert type(pw.Beta(9, 5).alpha) is float


def test_it_prints_as_it_is_typed():
    assert repr(pw.Beta(9, 0.5)) == "Beta(9, 0.5)"
    assert repr(pw.Beta(1e9 + 0.5, 1e9)) == "Beta(1000000000.5, 1000000000)"
    assert repr(pw.Beta(np.arange(1, 101), 2)).startswith("Beta([1, 2, 3, 4, 5 and 95 more], [2")


def test_it_cannot_be_changed_afterwards():
    alpha = np.array([1.0, 2.0])
    prior = pw.Beta(alpha, 1)
    alpha[0] = 50
    assert prior.alpha[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        prior.alpha[0] = 50
    with pytest.raises(dataclasses.FrozenInstanceError):
        prior.beta = 2


def test_a_series_keeps_its_labels():
    assert pw.Beta(pd.Series([1, 2], ["b", "a"]), 1).labels.tolist() == ["b", "a"]
    assert pw.Beta([1, 2], 1).labels is None


@pytest.mark.parametrize(
    ("alpha", "beta", "message"),
    [
        (0, 1, "alpha is 0"),
        (1, -2, "beta is -2"),
        (np.nan, 1, "alpha is nan"),
        (np.inf, 1, "alpha is inf"),
        ("two", 1, "alpha is 'two'"),
        (None, 1, "alpha is None"),
        (1e20, 1, "limit"),
        ([1, 1e20], 1, "row 1: alpha .* limit"),
        ([1, 0], 1, "row 1: alpha is 0, which is not positive"),
        ([1, None], 1, "row 1: alpha is missing"),
        ([], 1, "empty"),
        (np.ones((2, 2)), 1, "one number for each lot"),
        ([[1, 2], [3, 4]], 1, "one number for each lot"),
        ([1, 2], [1, 2, 3], "2 values and beta has 3"),
        (pd.Series([1, 2], ["a", "b"]), pd.Series([1, 2], ["b", "a"]), "different labels"),
    ],
)
def test_bad_shapes_are_named(alpha, beta, message):
    with pytest.raises(pw.InputError, match=message):
        pw.Beta(alpha, beta)


@given(st.floats(1e-6, 0.99), st.floats(1e-3, 0.999), st.floats(0.5, 0.999))
def test_from_interval_has_the_interval_asked_for(lower, share, level):
    upper = lower + share * (1 - lower)
    prior = pw.Beta.from_interval(lower, upper, level)
    tails = stats.beta.cdf([lower, upper], prior.alpha, prior.beta)
    assert tails == pytest.approx([(1 - level) / 2, (1 + level) / 2], abs=1e-8)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ((70, 90), "give 0.7"),
        ((0.9, 0.7), "not below"),
        ((0, 0.5), "lower is 0"),
        ((0.5, 0.5 + 1e-12), "wider"),
    ],
)
def test_from_interval_refuses_what_no_beta_has(limits, message):
    with pytest.raises(pw.InputError, match=message):
        pw.Beta.from_interval(*limits)
