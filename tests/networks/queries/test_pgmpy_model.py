import gzip

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import priorwise as pw


def test_a_round_trip_keeps_parents_in_their_order(random_network):
    for seed in range(10):
        net = random_network(seed).net
        assert net.model.check_model()
        for name, table in pw.Network.from_pgmpy(net.model).tables.items():
            assert table == net.tables[name].replace(values=None)


def test_changing_the_model_changes_no_answer(species):
    species.model.get_cpds("D").values[:] = [0, 1]
    species.model.remove_node("C")
    for engine in ("priorwise", "pgmpy"):
        assert_allclose(species.query("D", engine=engine), [0.7, 0.3])


@pytest.mark.parametrize("row", [[0.5, 0.49], [0.7, 0.309]])
def test_rows_that_pgmpy_lets_through_are_refused(row):
    model = DiscreteBayesianNetwork()
    model.add_node("A")
    with pytest.raises(pw.InputError, match="A has no CPD"):
        pw.Network.from_pgmpy(model)
    model.add_cpds(TabularCPD("A", 2, [[value] for value in row]))
    with pytest.raises(pw.InputError, match="more than rounding"):
        pw.Network.from_pgmpy(model)


def test_alarm_through_pgmpy(shared):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    text = gzip.decompress((shared / "networks/bif/alarm.bif.gz").read_bytes()).decode()
    model, given = BIFReader(string=text).get_model(), {"BP": "LOW", "CVP": "HIGH", "HR": "HIGH"}
    expected = VariableElimination(model).query(["HYPOVOLEMIA"], given, show_progress=False)
    found = pw.Network.from_pgmpy(model).query("HYPOVOLEMIA", given)
    assert_allclose(found, expected.values, atol=1e-7)


def test_a_model_that_pgmpy_fitted_keeps_any_states_and_takes_titles():
    from pgmpy.models import DiscreteBayesianNetwork

    data = pd.DataFrame(
        {
            "depth": pd.cut([1, 2, 3, 4, 6, 7, 8, 9], [0, 5, 10]),
            "day": pd.Categorical(pd.to_datetime(["2024-05-01", "2024-06-01"] * 4)),
            "found": [False, False, False, True, True, True, True, True],
        }
    )
    model = DiscreteBayesianNetwork([("depth", "found"), ("day", "found")])
    model.fit(data)
    net = pw.Network.from_pgmpy(
        model, titles={"found": "Found"}, state_titles={"depth": ["top", "deep"]}
    )
    assert net.query("Found")[True] == pytest.approx(5 / 8)
    for depth in ("top", "(0, 5]", pd.Interval(0, 5)):
        assert net.query("found", {"depth": depth})[True] == pytest.approx(1 / 4)
    assert net.predict("found", data)[True].tolist() == [0, 0.5, 0, 0.5, 1, 1, 1, 1]
    with pytest.raises(pw.InputError, match="titles: unknown node 'Depth'"):
        pw.Network.from_pgmpy(model, titles={"Depth": "Depth"})
