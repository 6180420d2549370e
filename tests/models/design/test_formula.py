import contextlib

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorwise as pw
from priorwise.models.design.formula import parse
from priorwise.models.design.matrix import Design

LETTERS = pd.DataFrame(np.random.default_rng(1).uniform(1, 2, (300, 6)), columns=list("abcdef"))
AWKWARD = [
    "Seed lot",
    "Température (°C)",
    "NaCl, mM",
    "GA3+KNO3",
    "light:dark",
    "% RH",
    "2,4-D",
    "a~b",
    "C",
    "log",
    "v1",
    "class",
    "品种",
    "__import__('os')",
]


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("quote", ["", "`"])
def test_any_column_name_works_in_a_formula(name, quote):
    data = pd.DataFrame({name: [1, 2, 1, 2], "x": [0, 0, 1, 1]})
    written = f"{quote}{name}{quote}"
    assert Design(data, f"x*{written}").coefficients == ["Intercept", "x", name, f"x:{name}"]
    assert Design(data, f"C( {written} ) + x").coefficients == ["Intercept", f"{name}[2]", "x"]
    assert Design(data, f"log({written})").coefficients == ["Intercept", f"log({name})"]


def test_a_square_root_can_be_taken():
    design = Design(pd.DataFrame({"x": [0, 4, 9]}), "sqrt(x)")
    np.testing.assert_array_equal(design.rows(pd.DataFrame({"x": [16.0]})), [[1, 4]])


def test_case_and_decomposed_accents_find_the_column():
    data = pd.DataFrame({"Variété": [1], "temp": [1], "temp 2": [1]})
    assert parse("~ varie\u0301te\u0301 + TEMP 2 + temp", data).names == [
        "Variété",
        "temp 2",
        "temp",
    ]


@pytest.mark.parametrize(
    "text",
    ["a*b", "a + b:c", "(a+b+c)**2", "a*b*c - a:b:c", "poly(a, 2)*b", "a + I(a**2)", "log10(a)"],
)
def test_the_matrix_is_formulaics_own(text):
    design = Design(LETTERS, text.replace("**", "^"))
    expected = formulaic.model_matrix(text, LETTERS)
    np.testing.assert_allclose(design.matrix[design.cell], expected, atol=1e-12)


@pytest.mark.parametrize(
    "template",
    [
        "open({path!r}, 'w')",
        "I(open({path!r}, 'w'))",
        "{{open({path!r}, 'w')}}",
        "`open({path!r}, 'w')`",
        "a.to_csv({path!r})",
        "C(a, open({path!r}, 'w'))",
    ],
)
def test_a_formula_runs_no_code(template, tmp_path):
    with pytest.raises(pw.InputError):
        Design(LETTERS, template.format(path=str(tmp_path / "made")))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "a**999999999",
        "(a+b)**(99)",
        "(a+b)**9**9**9",
        "((((((a+b)**9)**9)**9)**9)**9)**9",
        "I(a**9**9**9)",
        ":".join(["(a+b+c)"] * 13),
        "*".join("abcdef" * 5),
        "(" * 1500 + "a" + ")" * 1500,
        "-" * 3000 + "a",
        "a+" * 3000 + "a",
        "poly(a, 999999999)",
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_that_would_explode_is_refused(text):
    with pytest.raises(pw.InputError):
        parse(text, LETTERS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ a", "only what follows"),
        ("a + (1|b)", "groups="),
        ("a + bb", "Did you mean 'b'"),
        ("exp(a)", r"exp\(\) is not allowed"),
        ("a +", "cannot be read"),
        ("`a`1", "cannot be read"),
        (None, "short text"),
    ],
)
def test_a_slip_is_explained(text, message):
    with pytest.raises(pw.InputError, match=message):
        parse(text, LETTERS)


@given(
    st.lists(st.sampled_from([*"ab+-*:()`,^ 012", "C(", "I(", "log(", "poly(", "C(a)"]), max_size=9)
)
def test_any_text_gives_a_full_rank_design_or_an_input_error(parts):
    with contextlib.suppress(pw.InputError):
        matrix = Design(LETTERS.round(1), "".join(parts)).matrix
        assert np.linalg.matrix_rank(matrix) == matrix.shape[1]
