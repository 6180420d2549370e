"""Trials, score sheets and networks share one rule for names and one list of gaps."""

import unicodedata

import pandas as pd
import pytest

import priorwise as pw
from priorwise.core import cells


def network(parent, states=("very dry", "wet")):
    risk = pw.Table("Risk", ["low", "high"], [[0.1, 0.9], [0.7, 0.3]], parents=parent)
    return pw.Network([pw.Table(parent, states, [0.5, 0.5]), risk])


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Été", unicodedata.normalize("NFD", "Été")),
        ("Soil type", "soil_TYPE"),
        ("SoilType", " soil  type\u200b"),
        ("Plot 1 2", "plot1_2"),
    ],
)
def test_a_name_is_found_in_a_sheet_a_heading_and_a_state(name, typed):
    data = pd.DataFrame({typed: [3, 4]})
    assert pw.Trial(data, successes=name, trials=9).observations()["count"].tolist() == [3, 4]
    assert network(name).predict("Risk", {typed: ["wet"]})["high"].item() == pytest.approx(0.3)
    assert network("X", ["other", name]).query("Risk", {"X": typed})["high"] == pytest.approx(0.3)


def test_the_closest_spelling_wins_and_digits_stay_apart():
    names = cells.Names(["a b", "ab", "plot 12", ""])
    assert [names.find(name) for name in ("A B", "a_b", "plot 1_2", "")] == [[0], [0, 1], [], []]


@pytest.mark.parametrize("gap", sorted(cells.GAPS))
def test_a_gap_is_one_in_a_score_sheet_and_among_cases(gap):
    sheet = pd.DataFrame({"D1": [1], "D2": [gap.upper()], "D3": [2]})
    assert pw.Scores.wide(sheet, counts="new", trials=9).table["end"].tolist() == [1, 3]
    found = network("Soil").predict("Risk", {"Soil": [gap.upper()]})
    assert found["high"].item() == pytest.approx(0.6)
