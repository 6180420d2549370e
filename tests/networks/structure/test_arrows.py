import numpy as np
import pandas as pd
import pytest

import priorwise as pw

ARCS = [("rain", "cover"), ("soil", "cover")]


@pytest.fixture
def field():
    rng = np.random.default_rng(1)
    rain = rng.gamma(4, 100, 300).round(1)
    cover = np.where(rng.random(300) < rain / 1000, "high", "low")
    return pd.DataFrame({"Rain": rain, "soil": rng.choice(["sand", "clay"], 300), "cover": cover})


def test_states_are_given_or_found_and_the_network_learns(field):
    states = {"cover": ["low", "high"], "alone": [1, 2]}
    net = pw.Network.from_arcs(ARCS, states=states, cases=field, bins={"rain": 3})
    assert net.tables["cover"].parents == ("rain", "soil")
    assert net.tables["cover"].states == ("low", "high")
    assert set(net.tables["soil"].states) == {"sand", "clay"}
    assert all(table.missing for table in net.tables.values())
    learnt = pw.learn(net, field)
    np.testing.assert_allclose(learnt.query("rain"), 1 / 3, atol=0.01)
    assert learnt.moments("rain")["mean"] == pytest.approx(field["Rain"].mean(), rel=0.001)


@pytest.mark.parametrize(
    ("cuts", "edges"),
    [([300], [-np.inf, 300, np.inf]), ([0, 300], [0, 300, np.inf]), ([0, 9, 9999], [0, 9, 9999])],
)
def test_no_measurement_falls_outside_the_bins(field, cuts, edges):
    net = pw.Network.from_arcs(ARCS, cases=field, bins={"rain": cuts})
    assert list(net.tables["rain"].edges) == edges


@pytest.mark.parametrize("sign", [1, -1])
def test_a_value_that_most_cases_have_takes_one_bin(sign):
    cover = sign * np.r_[np.zeros(850), np.linspace(1, 100, 152)]
    net = pw.Network.from_arcs([("cover", "y")], states={"y": [0, 1]}, cases={"cover": cover})
    counts = np.histogram(cover, net.tables["cover"].edges)[0]
    assert sorted(counts) == [38, 38, 38, 38, 850]


def test_a_graph_from_pgmpy_keeps_its_lone_nodes(field):
    from pgmpy.base import DAG, PDAG

    graph = DAG([("Rain", "cover")])
    graph.add_node("soil")
    assert pw.Network.from_arcs(graph, cases=field).nodes == ["Rain", "cover", "soil"]
    with pytest.raises(pw.InputError, match="no direction"):
        pw.Network.from_arcs(PDAG(undirected_ebunch=[("Rain", "cover")]), cases=field)


def test_a_node_with_no_states_is_named():
    with pytest.warns(pw.ReliabilityWarning, match="Rain got the states 'no' and 'yes'"):
        pw.Network.from_arcs([("Rain", "Cover")], states={"Cover": ["low", "high"]})


@pytest.mark.parametrize(
    ("arcs", "options", "message"),
    [
        (["ab"], {}, "not an arc"),
        ([("rain", "covr")], {}, "covr.*give its states"),
        ([*ARCS, ("cover", "soil")], {}, "cycle"),
        (ARCS, {"bins": {"rian": 3}}, "Did you mean 'rain'"),
    ],
)
def test_bad_arrows_are_refused(field, arcs, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.Network.from_arcs(arcs, cases=field, **options)
