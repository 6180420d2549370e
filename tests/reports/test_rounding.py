import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priorwise.reports import rounding
from priorwise.results.draws import Draws


def written(lower, median, upper, **heading):
    draws = np.array([lower, median, upper], dtype=float).reshape(1, 3, 1)
    estimate = Draws(name="x", labels=pd.Index(["all"]), draws=draws, **heading)
    return rounding.in_words(rounding.rounded(estimate).iloc[0], rounding.unit_of(estimate))


@pytest.mark.parametrize(
    ("values", "heading", "text"),
    [
        ((5.565, 6.394, 7.292), {"unit": "days"}, "6.4 days (5.6 to 7.3)"),
        ((0.386, 0.650, 0.861), {"scale": "proportion"}, "65% (39 to 86)"),
        ((0.87, 0.97, 0.9991), {"scale": "proportion"}, "97.0% (87.0 to 99.9)"),
        (
            (0.003, 0.12, 0.25),
            {"scale": "points", "no_effect": 0},
            "12.0 percentage points (0.3 to 25.0)",
        ),
        ((-1.082, -1.013, -0.951), {"unit": "MPa"}, "-1.01 MPa (-1.08 to -0.95)"),
        ((1200.4, 1500.5, 1900), {}, "1,500 (1,200 to 1,900)"),
        ((2, 7, 10), {"scale": "count"}, "7 (2 to 10)"),
    ],
)
def test_numbers_have_the_precision_of_their_interval(values, heading, text):
    assert written(*values, **heading) == text


@given(st.floats(-1e4, 1e4), st.floats(1e-5, 1e4))
def test_rounding_moves_no_number_by_over_a_twentieth_of_the_width(lower, width):
    values = [lower, lower + width / 3, lower + width]
    median, low, _, high = written(*values).replace(",", "").replace("(", "").strip(")").split()
    assert [float(low), float(median), float(high)] == pytest.approx(values, abs=0.0501 * width)
