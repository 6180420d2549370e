import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import priorwise as pw

HERE = Path(__file__).parent
NAMES = st.text(min_size=1, max_size=6).filter(str.strip)
STATES = st.one_of(NAMES, st.integers(-9, 9), st.booleans(), st.sampled_from([0.5, 1e-300]))


@st.composite
def networks(draw, states=STATES):
    rng, tables = np.random.default_rng(draw(st.integers(0, 99))), []
    for name in draw(st.lists(NAMES, min_size=1, max_size=3, unique=True)):
        own = draw(st.lists(states, min_size=1, max_size=3, unique_by=(str, lambda state: state)))
        rows = rng.dirichlet(np.ones(len(own)), [len(table.states) for table in tables])
        parents = [table.name for table in tables]
        tables.append(pw.Table(name, own, rows, parents=parents, title=draw(st.text(max_size=4))))
    return pw.Network(tables, title=draw(NAMES), findings={name: str(own[0])})


@pytest.mark.parametrize("suffix", [".json", ".xlsx"])
def test_nothing_is_lost(full, round_trip, suffix):
    assert round_trip(full, suffix) == (full, "")


@pytest.mark.parametrize("suffix", [".json", ".xlsx"])
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(net=networks())
def test_whatever_the_names(round_trip, suffix, net):
    back, said = round_trip(net, suffix)
    assert (back, said) == (net, "")
    assert repr([table.states for table in back.tables.values()]) == repr(
        [table.states for table in net.tables.values()]
    )


@pytest.mark.parametrize("suffix", [".json", ".xlsx", ".net"])
def test_missing_tables_stay_missing(round_trip, suffix):
    tables = [pw.Table("A", ["x", "y"], position=(0, 0))]
    tables += [pw.Table("B", ["u", "v"], parents="A", experience=2, position=(0, 9))]
    net = pw.Network([*tables, pw.Table("U", kind="utility", parents="B", position=(9, 9))])
    back, said = round_trip(net, suffix)
    assert (back, "as equal numbers" in said) == (net, suffix == ".net")


def test_a_stored_list_of_every_state_is_still_states(read):
    node = '{"name": "A", "states": [0, 1], "probabilities": [[0.2, 0.8]]}'
    text = f'{{"format": "priorwise network", "version": 1, "nodes": [{node}], "findings": '
    net = read(text + '{"A": [0, 1]}}', ".json")
    assert net.query("A", net.findings).tolist() == [0.2, 0.8]
    with pytest.raises(pw.InputError, match="could be states, or a weight for each"):
        net.query("A", {"A": [0, 1]})


@pytest.mark.parametrize("suffix", [".json", ".xlsx"])
def test_version_1_still_opens(full, suffix):
    assert pw.read_network(HERE / f"version_1{suffix}") == full


def test_training_cases_are_left_out_unless_asked_for(round_trip):
    net = pw.Network([pw.Table("A", ["x", "y"]), pw.Table("B", ["u", "v"], parents="A")])
    assert round_trip(pw.learn(net, {"A": ["x"], "B": ["u"]}, prior=1), ".xlsx")[1] == ""
    net = pw.learn(net, {"A": ["x", None], "B": ["u", "v"]})
    assert not len(round_trip(net, ".json")[0].training.incomplete)
    for suffix in (".json", ".xlsx", ".net", ".xdsl", ".dne"):
        assert "cases kept for further learning were left out" in round_trip(net, suffix)[1]


def test_the_json_is_strict(full, tmp_path):
    pw.write_network(full, tmp_path / "net.json")
    json.loads((tmp_path / "net.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3, "novel": 1', "version 3 .* Upgrade priorwise"),
        ('"version": 1', '"version": "1"', "version is '1'"),
        ("priorwise network", "other", "not a network of ours"),
        ('"parents"', '"parent"', "node 2: unknown field 'parent'. Did you mean 'parents'"),
        ('"utilities"', '"probabilities"', "a utility node has utilities"),
        ('"kind": "chance"', '"kind": 3', "kind has the type int"),
        ('"kind": "chance"', '"kind": "chance", "kind": "chance"', "'kind' is given twice"),
        ('"kind": "chance",', '"kind": "chance"', "line 10: the JSON is damaged"),
        ('"Heath"', "[" * 100_000, "JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(read, old, new, message):
    with pytest.raises(pw.InputError, match=message):
        read((HERE / "version_1.json").read_text().replace(old, new), ".json")


def test_a_learnt_network_in_version_1_answers_as_it_did():
    net = pw.read_network(HERE / "learnt_version_1.json")
    stored = json.loads((HERE / "learnt_version_1_answers.json").read_text())
    assert len(net.training.incomplete) == stored["incomplete"]
    found = net.estimate("C", {"S": "s1"}, seed=1).summary()[["lower", "upper"]]
    assert found.to_numpy().ravel().tolist() == pytest.approx(stored["interval"], abs=0.03)
    more = pw.learn(net, {"D": ["d0", None], "G": ["g1", "g2"], "C": ["c0", "c1"]})
    assert more.query("C").tolist() == pytest.approx(stored["after_more"], abs=1e-6)
