import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from priorwise.results import beta_functions

shapes = st.floats(-1, 7).map(lambda power: 10**power)


@given(shapes, shapes, st.floats(-6, 6))
def test_quantiles_invert_scipys_cdf(a, b, score):
    z = beta_functions.quantiles(np.array([a]), np.array([b]), [[score]]).item()
    # SciPy is asked about whichever of p and 1 - p keeps its digits.
    if z > 0:
        a, b, z, score = b, a, -z, -score
    tail = (special.betainc if score < 0 else special.betaincc)(a, b, special.expit(z))
    assert special.ndtri(tail) == pytest.approx(-abs(score), abs=1e-8 if abs(score) < 2 else 1e-6)


def test_every_route_to_a_quantile_agrees_with_scipy():
    sizes = np.array([0.3, 1, 7.9, 8, 9, 15, 40, 200, 999, 1001, 1e5])
    a, b = (grid.ravel() for grid in np.meshgrid(sizes, sizes))
    expected = stats.beta.ppf([[0.025], [0.975]], a, b)
    error = (beta_functions.equal_tailed(a, b, 0.95) - expected) / stats.beta.std(a, b)
    assert np.abs(error).max() < 1e-8


def test_the_shapes_that_scipy_inverts_wrongly():
    # With so many failures, (a + b) p is Gamma(a).
    limits = beta_functions.equal_tailed(np.array([1000.0]), np.array([1e11]), 0.95)[:, 0]
    assert limits * 1e11 == pytest.approx(stats.gamma.ppf([0.025, 0.975], 1000), rel=1e-7)


def test_mass_too_near_an_end_for_floats_is_kept():
    # Beta(a, 1) has the CDF p^a.
    a, one = np.array([1e-4]), np.array([1.0])
    z = beta_functions.quantiles(a, one, [[0.0]])[0]
    assert z == pytest.approx(np.log(0.5) / a)
    assert beta_functions.cdf(a, one, z) == pytest.approx(0.5)
    assert beta_functions.cdf(one, a, -z) == pytest.approx(0.5)


@given(shapes, shapes, st.floats(0.001, 0.999))
def test_density_is_scipys(a, b, q):
    p = stats.beta.ppf([q], a, b)
    assert beta_functions.density(a, b, p) == pytest.approx(stats.beta.pdf(p, a, b), rel=1e-8)


def test_density_at_and_beyond_the_ends():
    p = np.array([-0.1, 0, 1, 1.1])
    assert beta_functions.density(1.0, 26.0, p).tolist() == [0, 26, 0, 0]
    assert beta_functions.density(3.0, 0.5, p).tolist() == [0, 0, np.inf, 0]
