from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import priorwise as pw

INDICES = ["mean_time", "mean_rate", "uncertainty", "synchrony"]


def indices(*rows, times):
    sheet = pd.DataFrame(rows, columns=times)
    return pw.germination_indices(pw.Scores.wide(sheet, counts="new", trials=50))


@given(st.lists(st.integers(0, 12), min_size=4, max_size=4).filter(lambda row: sum(row) > 1))
def test_against_a_list_of_seeds(row):
    times = [1, 2.5, 4, 9]
    seeds = np.repeat(times, row)
    together = np.mean([first == second for first, second in combinations(seeds, 2)])
    spread = entropy(list(Counter(seeds).values()), base=2)
    found = indices([1, 0, 0, 1], row, times=times).iloc[1]
    assert found["germination"] == len(seeds) / 50
    expected = [seeds.mean(), 1 / seeds.mean(), spread, together]
    assert found[INDICES].tolist() == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_nan():
    found = indices([0, 0], [0, 1], times=[2, 4])
    np.testing.assert_array_equal(found[INDICES], [[np.nan] * 4, [4, 0.25, 0, np.nan]])
    assert found["germination"].tolist() == [0, 0.02]


def test_a_sheet_s_column_of_the_same_name_is_kept_apart():
    found = indices([99, 1, 2], times=["germinated", "D1", "D2"])
    assert found.loc[0, ["germinated (sheet)", "germinated"]].tolist() == [99, 3]


def test_only_scores_are_taken():
    with pytest.raises(pw.InputError, match=r"pw.Scores.wide"):
        pw.germination_indices(pd.DataFrame())


def test_values_published_by_germinar(shared):
    data = pw.read_data(shared / "germination/prosopis_wide.csv")
    found = pw.germination_indices(pw.Scores.wide(data, counts="new", trials="seeds"))
    assert found.loc[0, INDICES].tolist() == pytest.approx([1.28, 0.78, 0.95, 0.63], abs=0.005)
    final = pw.read_data(shared / "germination/prosopis_final.csv")
    both = found.merge(final, on=["temp", "nacl", "rep", "germinated"])
    assert len(both) == len(found) == 80


def test_values_published_by_germinationmetrics(shared):
    data = pw.read_data(shared / "germination/gcdata_wide.csv")
    found = pw.germination_indices(pw.Scores.wide(data, counts="new", trials="Total Seeds"))
    assert found["synchrony"][:3].tolist() == pytest.approx([0.2666667, 0.2346109, 0.2242424])
    assert found["uncertainty"][:3].tolist() == pytest.approx([2.062987, 2.321514, 2.462012])
