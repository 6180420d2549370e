import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorwise as pw
from priorwise.networks.cases import encoding

RISK = np.array([[0.1, 0.9], [0.5, 0.5], [0.8, 0.2]])


def habitat(states=("None", "Low", "High"), **options):
    """Each state of Hazard gives its row of RISK, and a gap gives their mean."""
    hazard = pw.Table("Hazard", states, [1 / 3] * 3, **options)
    return pw.Network([hazard, pw.Table("Risk", ["yes", "no"], RISK, parents="Hazard")])


def assert_states(predictions, states):
    assert_allclose(predictions, np.vstack([RISK, RISK.mean(axis=0)])[states])


def test_each_row_is_its_own_query_and_keeps_its_place(species):
    cases = pw.simulate(species, 60, gaps=0.3, seed=1).set_axis([f"p{n % 50}" for n in range(60)])
    cases.insert(0, "observer", "AB")
    found = species.predict("G", cases)
    assert found.index.equals(cases.index)
    assert list(found) == ["g1", "g2", "g3"]
    rows = cases[["D", "S", "B", "C"]].iterrows()
    assert_allclose(found, [species.query("G", row) for _, row in rows])


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_cells_as_people_type_them(dtype, monkeypatch):
    monkeypatch.setattr(encoding, "_CHUNK", 3)
    cells = pd.Series(["None", " low", "HIGH ", None, "", "*", "NA", "none"], dtype=dtype)
    assert_states(habitat().predict("Risk", {" hazard": cells}), [0, 1, 2, -1, -1, -1, -1, 0])


@pytest.mark.parametrize(
    "cells",
    [
        [0.5, 0.7, 5, None],
        ["0.5", "Low", 3, "*"],
        np.float32([0.5, 0.7, 5, np.nan]),
        pd.array([0, 1, 5, None], dtype="Int64"),
        pd.Categorical([0.1, 1, 4, None]),
        np.ma.masked_equal([[0, 1], [5, -9999]], -9999),
    ],
)
def test_measurements_are_binned(cells):
    assert_states(habitat(edges=[0, 0.7, 2, 5]).predict("Risk", {"Hazard": cells}), [0, 1, 2, -1])


def test_numbers_and_booleans_as_states():
    assert_states(
        habitat(["3", "1", "2"]).predict("Risk", {"Hazard": [1.0, 3, np.nan]}), [1, 0, -1]
    )
    assert_states(
        habitat(["true", "false", "x"]).predict("Risk", {"Hazard": [False, True]}), [1, 0]
    )


def test_cells_that_hold_several_states():
    cells = ["{Low, High}", ["Low", "High"], {"None": 1, "Low": 1, "High": 0}, "None"]
    found = habitat().predict("Risk", pd.DataFrame({"Hazard": cells}))
    assert_allclose(found["yes"], [0.65, 0.65, 0.3, 0.1])


@pytest.mark.parametrize("suffix", ["csv", "cas"])
@pytest.mark.parametrize("states", [["None", "NA", "High"], ["NA", "1", "2"]])
def test_files_keep_none_and_na_as_states(tmp_path, suffix, states):
    path = tmp_path / f"sites.{suffix}"
    path.write_text("IDnum,Hazard\n" + "".join(f"{n},{s}\n" for n, s in enumerate(["", *states])))
    assert_states(habitat(states).predict("Risk", path), [-1, 0, 1, 2])


def test_states_that_pandas_lost_are_reported():
    cases = pd.read_csv(io.StringIO("Hazard\nNone\nLow\n"))
    with pytest.warns(pw.ReliabilityWarning, match="never the state 'None'"):
        habitat().predict("Risk", cases)


def test_an_unknown_value_is_named_by_column_and_row(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "_CHUNK", 2)
    cases = pd.DataFrame(
        {"Hazard": ["Low", "Low", "High", "Hihg"]}, pd.Index([*"abcd"], name="site")
    )
    with pytest.raises(
        pw.InputError, match=r"site d, column Hazard: .* 'Hihg'. Did you mean 'High'"
    ):
        habitat().predict("Risk", cases)
    cases.to_csv(tmp_path / "sites.csv")
    with pytest.raises(pw.InputError, match=r"row 5 of sites\.csv, column Hazard"):
        habitat().predict("Risk", tmp_path / "sites.csv")
    with pytest.raises(pw.InputError, match=r"row 1, column Hazard: -9999\S* is outside its bins"):
        habitat(edges=[0, 1, 2, 3]).predict("Risk", {"Hazard": np.array([1, -9999.0])})


def test_an_impossible_row_is_nan_and_the_others_are_answered(species):
    net = pw.Network(
        [*species.tables.values(), pw.Table("K", ["c0", "c1"], np.eye(2), parents="C")]
    )
    cases = pd.DataFrame({"C": ["c0", "c0"], "K": ["c0", "c1"]}, [10, 20])
    with pytest.warns(pw.ReliabilityWarning, match="1 of 2 cases .* row 20"):
        found = net.predict("S", cases, given={"D": "d0"})
    assert_allclose(found, [[0.95, 0.05], [np.nan, np.nan]])
    assert pw.most_probable(found).isna().tolist() == pw.entropy(found).isna().tolist() == [0, 1]


@pytest.mark.parametrize("heading", ["Populaton size", "Population size (class)"])
def test_a_column_that_nearly_names_a_node_is_not_ignored(species, heading):
    with pytest.raises(pw.InputError, match="is close to 'S'"):
        species.predict("C", {heading: ["s0"], "B": ["b0"]})
    with pytest.warns(pw.ReliabilityWarning, match="is close to 'S'"):
        species.predict("C", {heading: [320], "B": ["b0"]})
    found = species.predict("C", {heading: ["s0"], "B": "b0"}, ignore=heading)
    assert_allclose(found.iloc[0], species.query("C", {"B": "b0"}))


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        ({"site": [1]}, {}, "No column gives a finding"),
        ({"S": ["s0"], "population_size": ["s0"]}, {}, "are both S"),
        ({"S": ["s0"], "B": ["b0", "b1"]}, {}, "differ in shape"),
        ({"S": pd.Series(["s0"]), "B": pd.Series(["b0"], [7])}, {}, "different indexes"),
        ({"S": ["None"]}, {}, "unknown state 'None'"),
        ({"S": ["s0"]}, {"given": {"S": "s1"}}, "both a column and in given"),
        ({"S": ["s0"]}, {"ignore": "s_"}, "unknown column"),
        ([["s0"]], {}, "Give a DataFrame"),
    ],
)
def test_bad_cases(species, cases, options, message):
    with pytest.raises(pw.InputError, match=message):
        species.predict("C", cases, **options)


def test_no_rows(species):
    assert species.predict("G", pd.DataFrame({"S": []})).shape == (0, 3)


def test_the_helpers():
    net = habitat(values=[0, 1, 4])
    found = pd.DataFrame([[0.5, 0.25, 0.25], [0, 0, 1]], ["a", "b"], net.query("Hazard").index)
    assert pw.most_probable(found).to_dict() == {"a": "None", "b": "High"}
    assert pw.entropy(found).to_dict() == {"a": 1.5, "b": 0}
    for values in (net, [0, 1, 4], {"High": 4, "None": 0, "Low": 1}):
        assert pw.expected_value(found, values).to_dict() == {"a": 1.25, "b": 4}
    assert pw.expected_value(found.iloc[0, ::-1], net) == 1.25
    assert pw.most_probable(net.query("Risk")) == "no"
    with pytest.raises(pw.InputError, match="do not sum to 1"):
        pw.entropy(found.assign(site=[1, 2]))


def test_memory_does_not_grow_with_the_rows(shared):
    net = pw.read_network(shared / "networks/dne/LandUseChange.dne")
    cases = pw.simulate(net, 100_000, gaps=0.2, seed=1).drop(columns="FinalLULC")
    cases = pd.concat([cases] * 30, ignore_index=True)
    tracemalloc.start()
    found = net.predict("FinalLULC", cases)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - found.to_numpy().nbytes < 200e6
    assert_allclose(found.tail(5), net.predict("FinalLULC", cases.tail(5)))


def test_a_netica_case_file(shared):
    net = pw.read_network(shared / "networks/dne/ChestClinic.dne")
    found = net.predict("Cancer", shared / "networks/cases/ChestClinic.cas")
    cases = pd.read_csv(shared / "networks/cases/ChestClinic.cas", sep=r"\s+", dtype=str)
    rows = cases.drop(columns=["IDnum", "Cancer"]).head(20).iterrows()
    assert_allclose(found.head(20), [net.query("Cancer", row) for _, row in rows])
