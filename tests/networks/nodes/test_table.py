import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import priorwise as pw

RATE = pw.Table("D", ["d0", "d1"], [0.7, 0.3])
ROWS = {"d0": [0.95, 0.05], "d1": [0.2, 0.8]}


def root(row):
    return pw.Table("A", range(len(row)), row)


@pytest.mark.parametrize(
    "row", [[0.33] * 3, [0.17] * 6, [0.143] * 7, [0.333, 0.666], np.float32([0.1, 0.2, 0.7])]
)
def test_rounding_is_normalised(row):
    assert_allclose(root(row).probabilities, np.array(row, float) / sum(map(float, row)))


@pytest.mark.parametrize(
    "row", [[0.5, 0.49], [0.7, 0.309], [0.99, 0, 0], [0.3] * 3, [0.05] * 19, [0, 0], [0.99]]
)
def test_more_than_rounding_is_refused(row):
    with pytest.raises(pw.InputError, match=r"A: the probabilities .* more than rounding"):
        root(row)


@given(st.lists(st.floats(0.001, 1), min_size=1, max_size=60))
def test_normalising_twice_changes_nothing(weights):
    once = root((np.array(weights) / sum(weights)).round(5))
    assert root(once.probabilities.tolist()) == once


@pytest.mark.parametrize(
    "rows",
    [
        dict(reversed(ROWS.items())),
        {"d0": {"s1": 0.05, "s0": 0.95}, "d1": [0.2, 0.8]},
        pd.DataFrame({"s1": [0.8, 0.05], "s0": [0.2, 0.95]}, ["d1", "d0"]),
        np.array(list(ROWS.values())),
    ],
)
def test_rows_follow_their_labels_in_any_order(rows):
    net = pw.Network([pw.Table("S", ["s0", "s1"], rows, parents="D"), RATE])
    assert net.tables["S"].probabilities.tolist() == list(ROWS.values())


def test_experience_moves_with_its_row():
    rows = dict(reversed(ROWS.items()))
    size = pw.Table("S", ["s0", "s1"], rows, parents="D", experience=[1, 50])
    assert pw.Network([RATE, size]).tables["S"].experience.tolist() == [50, 1]


def test_equality_follows_the_rows_labels():
    def size(rows):
        return pw.Table("S", ["s0", "s1"], rows, parents="D")

    assert size(ROWS) == size(dict(reversed(ROWS.items())))
    assert size(ROWS) != size(dict(zip(["d1", "d0"], ROWS.values(), strict=True)))


def test_a_frame_gives_the_table_back(species):
    table = species.tables["G"]
    assert table.to_frame().loc[("d1", "b0"), "g2"] == 0.08
    assert table.replace(probabilities=table.to_frame().swaplevel().iloc[::-1]) == table
    assert RATE.replace(probabilities=RATE.to_frame()) == RATE


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probabilities": {"d0": [0.9, 0.1]}}, "S: the row for D = d1 is missing"),
        ({"probabilities": {**ROWS, "d2": [1, 0]}}, "S: unknown state of D 'd2'"),
        ({"probabilities": {**ROWS, "d1": [0.2, 0.7]}}, "S, row D = d1: .* sum to 0.9"),
        ({"probabilities": {**ROWS, "d1": [20, 80]}}, "not percentages"),
        ({"probabilities": {**ROWS, "d1": [-0.2, 1.2]}}, "row D = d1: .* negative"),
        ({"probabilities": {**ROWS, "d1": [None, 1]}}, "row D = d1: .* missing"),
        ({"probabilities": {**ROWS, "d1": ["a", 1]}}, "row D = d1: the entries must be numbers"),
        ({"probabilities": {**ROWS, "d1": [1]}}, "Give 2 numbers"),
        ({"probabilities": {("d0", "x"): [1, 0]}}, "one state for each parent"),
        ({"probabilities": [0.5, 0.5]}, "one axis for each of: D, its 2 states"),
        ({"probabilities": [[0.5, 0.5]] * 3}, r"its parents \(D\) have"),
        ({"parents": None}, "need parents="),
        ({"parents": "d"}, "S: unknown parent 'd'. Did you mean 'D'"),
        ({"parents": ["D", "D"]}, "in its parents twice"),
        ({"states": ["s0", "s0"]}, "in its states twice"),
        ({"states": "ab"}, "Give a list"),
        ({"states": ["s0", None]}, "cannot be a name"),
        ({"states": []}, "no states"),
        ({"name": " "}, "cannot name a node"),
        ({"name": "D"}, "Two tables are called 'D'"),
        ({"edges": [0, 2, 1]}, "out of order"),
        ({"edges": [0, 2]}, "Give 3 numbers"),
        ({"experience": -1}, "not negative"),
        ({"experience": [1, 2, 3]}, "one for each row"),
        ({"kind": "decison"}, "Did you mean 'decision'"),
        ({"kind": "utility"}, "utilities= and no states"),
        ({"state_titles": ["low"]}, "1 state titles"),
    ],
)
def test_bad_input_is_named(changes, message):
    arguments = {"name": "S", "states": ["s0", "s1"], "probabilities": ROWS, "parents": "D"}
    with pytest.raises(pw.InputError, match=message):
        pw.Network([RATE, pw.Table(**arguments | changes)])


def test_a_missing_combination_is_named():
    rows = {("a", "x"): [1], ("a", "y"): [1], ("b", "x"): [1]}
    with pytest.raises(pw.InputError, match="the row for P = b, Q = y is missing"):
        pw.Table("R", ["only"], rows, parents=["P", "Q"])


def test_a_table_cannot_be_changed():
    row = np.array([0.5, 0.5])
    table = root(row)
    row[0] = 1
    for copy in (table, pickle.loads(pickle.dumps(table))):
        assert copy.probabilities[0] == 0.5
        with pytest.raises(ValueError, match="read-only"):
            copy.probabilities[0] = 1
    with pytest.raises(AttributeError):
        table.name = "B"


def test_printing(species):
    assert repr(species.tables["G"]).startswith("P(G | D, B): Genetic diversity")
    assert "g2 (medium)" in repr(species.tables["G"])
    assert "<b>" not in pw.Table("<b>", ["<b>"], [1])._repr_html_()
    assert "no table" in repr(pw.Table("A", ["a"]))


@pytest.mark.filterwarnings("error")
def test_huge_entries_are_refused_without_overflow():
    with pytest.raises(pw.InputError, match="far above 1"):
        pw.Table("A", ["a", "b"], [1e308, 1e308])
