import numpy as np
import pandas as pd
import pytest

import priorwise as pw
from priorwise.models.design.matrix import Design

PLATES = pw.examples.orobanche()


def test_the_order_of_rows_changes_nothing():
    shuffled = PLATES.sample(frac=1, random_state=1)
    first, second = (Design(data, "genotype * extract") for data in (PLATES, shuffled))
    np.testing.assert_array_equal(first.matrix, second.matrix)
    np.testing.assert_array_equal(first.cell[shuffled.index], second.cell)


def test_new_rows_keep_the_fitted_polynomial():
    design = Design(pd.DataFrame({"x": [1, 2, 4, 8, 9]}), "poly(x, 2)")
    np.testing.assert_allclose(design.rows(pd.DataFrame({"x": [4.0]})), design.matrix[[2]])


def test_an_empty_cell_is_left_out():
    data = PLATES.query("not (genotype == 'O73' and extract == 'bean')")
    design = Design(data, "genotype * extract")
    assert np.linalg.matrix_rank(design.matrix) == len(design.coefficients) == 3
    assert design.estimable(PLATES).tolist() == PLATES.index.isin(data.index).tolist()
    assert Design(data, "genotype + extract").estimable(PLATES).all()


def test_terms_that_cannot_be_told_apart_are_named_with_rows():
    data = PLATES.assign(shelf=PLATES["extract"].map({"bean": "low", "cucumber": "top"}))
    with pytest.raises(pw.InputError, match=r"shelf cannot be told apart from extract.*rows 5, 6"):
        Design(data, "genotype + extract + shelf")


@pytest.mark.parametrize("typo", ["1O", "ten", "1..5", "10 C", "l0", "?"])
@pytest.mark.parametrize("others", [[10, 10, 10, 20, 20, 20, 20], [1.5, 2.5, 4, 7, 8, 9, 11]])
def test_one_typo_does_not_turn_a_number_into_a_factor(typo, others):
    with pytest.raises(pw.InputError, match=r"row 7: temp is .*not a number"):
        Design(pd.DataFrame({"temp": [*map(str, others), typo]}), "temp")


def test_labels_among_numbers_are_a_factor_if_replicated_or_declared():
    doses = pd.DataFrame({"dose": ["control", "10", "20"]})
    assert Design(pd.concat([doses] * 3), "dose").factors == ["dose"]
    assert Design(doses, "C(dose)").factors == ["dose"]


@pytest.mark.parametrize(
    ("values", "formula", "message"),
    [
        ([-1, 1, 2], "log(x)", "row 0: x is -1, which has no log"),
        ([0, 0, 0], "log(x)", "is 0, which has no log"),
        ([1, -1, 2], "sqrt(x)", "row 1: x is -1, which has no square root"),
        ([1, np.nan, 2], "x", "row 1: x is missing"),
        (["a", "b", None], "x", "row 2: x is missing"),
        ([1, np.inf, 2], "x", "not finite"),
        ([1, 1e200, 2], "I(x**2)", "too large"),
        ([3, 3, 3], "x", "overall level"),
        (["a", "a"], "x", "in every row"),
        ([1, 2, 2], "poly(x, 2)", "Lower the degree"),
        ([1, 2, 3], "0 + x", "intercept"),
        ([1, 2, 3], "0", "intercept"),
        ([1, 2, 3], "x + C(x) + log(x)", "both as a factor"),
    ],
)
def test_bad_columns_are_refused(values, formula, message):
    with pytest.raises(pw.InputError, match=message):
        Design(pd.DataFrame({"x": values}), formula)


@pytest.mark.parametrize(
    ("lots", "rows", "formula"),
    [(600, 6, "C(lot) * x"), (300, 6, "C(lot) * poly(x, 3)"), (400, 200, "C(lot) + x")],
)
def test_a_large_factor_with_a_covariate_is_refused_before_it_is_built(lots, rows, formula):
    data = pd.DataFrame({"lot": np.repeat(range(lots), rows), "x": np.tile(range(rows), lots)})
    with pytest.raises(pw.InputError, match=r"above the limit.*groups="):
        Design(data, formula)


def test_two_hundred_lots_can_each_have_a_slope():
    data = pd.DataFrame({"lot": np.repeat(range(200), 3), "x": np.tile(range(3), 200)})
    assert Design(data, "C(lot) * x").matrix.shape == (600, 400)
