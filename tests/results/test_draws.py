import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from priorwise.results.draws import Draws

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def estimate(draws, scale="number"):
    draws = np.asarray(draws, dtype=float)
    return Draws(name="x", labels=pd.RangeIndex(draws.shape[-1]), scale=scale, draws=draws)


@given(st.integers(1, 4), st.integers(2, 80), st.sampled_from([0.5, 0.75, 0.875]))
def test_the_summary_is_numpys(chains, length, level):
    draws = np.random.default_rng(length).gamma(2, size=(chains, length, 3))
    flat, tail = draws.reshape(-1, 3), (1 - level) / 2
    quantiles = np.quantile(flat, [0.5, tail, 1 - tail], axis=0, method="inverted_cdf")
    expected = [flat.mean(axis=0), flat.std(axis=0, ddof=1), *quantiles, [level] * 3]
    np.testing.assert_allclose(estimate(draws).summary(level).T, expected)


def test_rounding_in_the_level_moves_no_limit():
    summary = estimate(np.arange(1, 1001).reshape(4, 250, 1)).summary(0.95)
    assert summary[["lower", "median", "upper"]].iloc[0].tolist() == [25, 500, 975]


def test_the_hdi_of_an_exponential_starts_at_zero():
    draws = -np.log((np.arange(10_000) + 0.5) / 10_000).reshape(2, -1, 1)
    limits = estimate(draws).summary(interval="hdi")[["lower", "upper"]].iloc[0].tolist()
    assert limits == pytest.approx([0, -np.log(0.05)], abs=2e-3)


def test_summarising_leaves_the_draws_alone():
    draws = np.array([[[3.0], [1.0], [2.0]]])
    estimate(draws).summary()
    assert draws.ravel().tolist() == [3, 1, 2]


def test_tails_are_strict():
    counts = estimate([[[1], [2], [2], [3]]])
    assert (counts.above(2), counts.below(2)) == (0.25, 0.25)


def test_contrasts_keep_the_draws_paired():
    draws = np.random.default_rng(1).uniform(size=(2, 50, 2))
    x, y = draws[..., 1:], draws[..., :1]
    odds = np.exp(special.logit(x) - special.logit(y))
    for kind, expected in {"difference": x - y, "ratio": x / y, "odds_ratio": odds}.items():
        found = estimate(draws, "proportion").contrast(0, kind=kind)
        np.testing.assert_allclose(found.draws, expected)


def test_ties_share_the_win():
    rivals = estimate([[[1, 1, 0], [0, 2, 1]]])
    assert rivals.best().tolist() == [0.25, 0.75, 0]
    assert rivals.best(lowest=True).tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize("interval", ["eti", "hdi"])
def test_one_nan_draw_spoils_its_own_quantity_alone(interval):
    spoilt = estimate([[[1, 1], [np.nan, 2], [3, 3]]])
    assert spoilt.summary(interval=interval).isna().sum(axis=1).tolist() == [5, 0]
    assert spoilt.above(0).isna().tolist() == [True, False]
    assert spoilt.best().isna().all()


@pytest.mark.parametrize("interval", ["eti", "hdi"])
def test_a_time_never_reached_leaves_the_interval_open(interval):
    summary = estimate([[[1], [2], [3], [np.inf]]]).summary(interval=interval).iloc[0]
    assert summary[["lower", "median", "upper"]].tolist() == [1, 2, np.inf]
