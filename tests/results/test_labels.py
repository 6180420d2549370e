from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorwise as pw
from priorwise.results import labels

CELLS = [(genotype, extract) for genotype in ("O75", "O73") for extract in ("bean", "pea", "rye")]
NAMES = ["genotype", "extract"]


def index(cells=CELLS):
    return pd.MultiIndex.from_tuples(cells, names=NAMES)


def test_a_label_in_words():
    assert labels.describe(index(), 4) == "genotype O73, extract pea"
    assert labels.describe(pd.Index(["A", "B"]), 1) == "B"


def test_a_frame_as_labels():
    frame = pd.DataFrame(CELLS, columns=NAMES)
    pd.testing.assert_index_equal(labels.as_index(frame, "all"), index())
    assert labels.as_index(frame[["extract"]], "all").name == "extract"
    assert labels.as_index(frame[[]], "all").tolist() == ["all"]


def test_a_bare_label_must_name_a_whole_row():
    assert labels.as_mapping(index(), ("O73", "pea")) == {"genotype": "O73", "extract": "pea"}
    with pytest.raises(pw.InputError, match="Say which of genotype, extract"):
        labels.as_mapping(index(), "pea")


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ({"extract": "Bean"}, "Did you mean 'bean'"),
        ({"extrakt": "bean"}, "Did you mean 'extract'"),
        ({"genotype": "O73", "extract": "rye"}, "No row has"),
    ],
)
def test_a_label_that_is_not_there_is_named(levels, message):
    with pytest.raises(pw.InputError, match=message):
        labels.matching(index(CELLS[:-1]), levels)


@given(st.permutations(CELLS))
def test_each_row_meets_the_reference_of_its_own_genotype(cells):
    first, second = labels.against(index(cells), {"extract": "bean"})
    found = [(cells[i], cells[j]) for i, j in zip(first, second, strict=True)]
    assert found == [(cell, (cell[0], "bean")) for cell in cells if cell[1] != "bean"]


def test_a_missing_or_lone_reference_is_refused():
    with pytest.raises(pw.InputError, match="genotype O75, extract pea has 0 rows"):
        labels.against(index(CELLS[1:]), {"extract": "bean"})
    with pytest.raises(pw.InputError, match="nothing to compare"):
        labels.against(index(CELLS[::3]), {"extract": "bean"})


@given(st.permutations(CELLS))
def test_pairs_are_every_combination_within_a_group(cells):
    first, second, named = labels.all_pairs(index(cells), ["genotype"])
    expected = {(x[0], x[1], y[1]) for x, y in combinations(cells, 2) if x[0] == y[0]}
    assert (len(named), set(named)) == (6, expected)
    assert list(named) == [(*cells[i], cells[j][1]) for i, j in zip(first, second, strict=True)]


@pytest.mark.parametrize(("rows", "pairs"), [(1, "0"), (10**6, "499,999,500,000")])
def test_no_pairs_or_too_many_are_refused(rows, pairs):
    with pytest.raises(pw.InputError, match=f"make {pairs} pairs"):
        labels.all_pairs(pd.RangeIndex(rows), [])
