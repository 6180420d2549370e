import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priorwise.results.bounded import Bounded, Waiting
from priorwise.results.draws import Draws

STEPS = np.arange(1.0, 201)


def between(kind=Bounded, scale="number", **bounds):
    low, high = (
        np.stack([np.broadcast_to(pair[side], 200) for pair in bounds.values()], -1)[None] * 1.0
        for side in (0, 1)
    )
    return kind.between(low, high, name="t", labels=pd.Index(list(bounds), name="lot"), scale=scale)


def test_bounds_give_an_interval_and_only_the_probabilities_they_settle():
    times = between(known=(STEPS, STEPS), early=(0, 3), late=(STEPS, np.inf), none=(np.nan,) * 2)
    expected = [[100, 5, 195], [np.nan, 0, 3], [np.nan, 5, np.inf], [np.nan] * 3]
    np.testing.assert_array_equal(times.summary()[["median", "lower", "upper"]], expected)
    assert times.summary()["mean"].notna().tolist() == [True, False, False, False]
    np.testing.assert_array_equal(times.above(100), [0.5, 0, np.nan, np.nan])
    np.testing.assert_array_equal(times.below(3), [0.01, 1, 0, np.nan])
    assert np.isnan(times.select("early").below(2))


def test_a_count_may_equal_its_bound():
    assert np.isnan(between(scale="count", dish=(0, 3)).below(3))


def test_contrasts_are_bounded_by_the_extremes():
    times = between(known=(8, 8), early=(0, 2), late=(16, np.inf), none=(np.nan,) * 2)
    ends = ["lower", "upper"]
    np.testing.assert_array_equal(
        times.contrast("known").summary()[ends], [[-8, -6], [8, np.inf], [np.nan] * 2]
    )
    np.testing.assert_array_equal(
        times.contrast("known", kind="ratio").summary()[ends],
        [[0, 0.25], [2, np.inf], [np.nan] * 2],
    )
    np.testing.assert_array_equal(times.contrast("known").above(0), [0, 1, np.nan])


def test_a_ratio_of_bounds_that_may_be_negative_is_unbounded():
    ratio = between(a=(-1, 1), b=(2, 3)).contrast("a", kind="ratio").summary()
    assert ratio[["lower", "upper"]].values.tolist() == [[-np.inf, np.inf]]


def test_one_draw_of_never_against_never_leaves_the_rest_usable():
    sooner = np.where(STEPS == 200, np.inf, STEPS)
    lead = between(Waiting, a=(sooner, sooner), b=(sooner + 2, sooner + 2)).contrast("a")
    assert lead.above(0) == 0.995
    assert lead.summary()[["median", "lower", "upper"]].values.tolist() == [[2, 2, 2]]


def test_best_leaves_out_what_is_missing_and_withholds_what_is_open():
    times = between(known=(8, 8), early=(0, 2), also=(0, 3), none=(np.nan,) * 2)
    np.testing.assert_array_equal(times.best(), [1, 0, 0, np.nan])
    np.testing.assert_array_equal(times.best(lowest=True), [0, np.nan, np.nan, np.nan])


@given(st.integers(0, 999), st.integers(1, 5), st.booleans())
def test_best_of_exact_draws_shares_ties_as_draws_do(seed, size, lowest):
    values = np.random.default_rng(seed).choice([0, 1, 2, np.inf], (2, 30, size))
    heading = {"name": "n", "labels": pd.RangeIndex(size)}
    np.testing.assert_allclose(
        Bounded.between(values, values, **heading).best(lowest=lowest),
        Draws(draws=values, **heading).best(lowest=lowest),
    )


def test_never_is_printed_with_its_probability():
    seldom, mostly = np.where(STEPS > 20, np.inf, STEPS), np.where(STEPS > 199, np.inf, STEPS)
    waits = between(Waiting, a=(seldom, seldom), b=(mostly, mostly), c=(np.inf,) * 2, d=(9, np.inf))
    assert [" ".join(line.split()) for line in str(waits).splitlines()[3:]] == [
        "a - - never 5 never 0.100",
        "b - - 100 5 195 0.995",
        "c never - never never never 0.000",
        "d - - - 9 never -",
    ]
    assert waits.select("a").reached == pytest.approx(0.1)


def test_one_infinite_draw_leaves_a_median_and_no_mean():
    values = np.where(STEPS == 1, -np.inf, STEPS)
    assert between(a=(values, values)).formatted().loc["a", ["mean", "median"]].tolist() == [
        "-",
        "100",
    ]
