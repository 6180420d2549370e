import numpy as np
import pandas as pd
import pytest

import priorwise as pw


@pytest.fixture
def heath():
    rain = pw.Table("Rain", ["dry", "damp", "wet"], [0.5, 0.3, 0.2], edges=[0, 2, 5, 9], title="mm")
    cover = pw.Table("Cover", ["low", "high"], [[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]], parents="Rain")
    net = pw.Network([rain, cover], title="Heath", description="Notes", findings={"Rain": "damp"})
    return pw.learn(net, pw.simulate(net, 80, gaps=0.3, seed=1), experience=0)


def test_renaming_keeps_the_findings_the_cases_and_the_intervals(heath):
    new = heath.rename({"Rain": "Cover", "Cover": "Rain"}).rename_states("Cover", {"damp": "moist"})
    assert (new.title, new.description, new.findings) == ("Heath", "Notes", {"Cover": "moist"})
    np.testing.assert_array_equal(
        new.estimate("Rain", {"Cover": "moist"}, seed=1).draws,
        heath.estimate("Cover", {"Rain": "damp"}, seed=1).draws,
    )
    with pytest.raises(pw.InputError, match="Two tables are called"):
        heath.rename({"Rain": "Cover"})


def test_a_replaced_table_keeps_all_else_but_its_counts(heath):
    new = heath.replace(pw.Table("Rain", ["dry", "damp", "wet"], [0.1, 0.1, 0.8]))
    assert (new.title, new.findings, new.training) == (heath.title, heath.findings, heath.training)
    assert (new.tables["Rain"].title, new.tables["Rain"].edges) == ("mm", (0, 2, 5, 9))
    assert new.tables["Rain"].experience is None
    assert heath.tables["Rain"].replace(probabilities=[0.1, 0.1, 0.8]).experience is None
    with pytest.raises(pw.InputError, match="add_node"):
        heath.replace(pw.Table("Rian", ["a"], [1]))


@pytest.mark.parametrize("seed", range(20))
def test_numbers_follow_their_labels(random_network, seed):
    made = random_network(seed)
    net, order = made.net, made.rng.permutation
    shuffled = net.replace(
        *(t.replace(parents=order(t.parents), states=order(t.states)) for t in net.tables.values())
    )
    expected = net.query(made.names)
    np.testing.assert_allclose(shuffled.query(made.names)[expected.index], expected, atol=1e-12)
    assert shuffled.moments("N1")["mean"] == pytest.approx(net.moments("N1")["mean"])
    states = net.tables["N0"].states
    swapped = net.rename_states("N0", dict(zip(states, states[::-1], strict=True)))
    np.testing.assert_allclose(swapped.query(made.names).to_numpy(), made.joint().ravel())


def test_a_change_of_labels_that_could_scramble_is_refused(heath):
    with pytest.raises(pw.InputError, match="rename_states"):
        heath.tables["Cover"].replace(states=["high", "higher"])
    with pytest.raises(pw.InputError, match="must stay in order"):
        heath.tables["Rain"].replace(states=["damp", "dry", "wet"])
    with pytest.raises(pw.InputError, match="add_arc"):
        heath.tables["Cover"].replace(parents=["Soil", "Rain"])


def test_labelled_rows_in_a_list_are_read_by_label():
    row = pd.Series({"high": 0.9, "low": 0.1})
    table = pw.Table("Y", ["low", "high"], [[row, dict(row)]], parents=["A", "B"])
    assert table.probabilities.tolist() == [[[0.1, 0.9], [0.1, 0.9]]]


@pytest.mark.parametrize("seed", range(25))
def test_merging_states_keeps_the_joint_of_each_family(random_network, seed):
    made = random_network(seed, most_states=4)
    for name, size in zip(made.names, made.sizes, strict=True):
        if size < 3:
            continue
        merged = made.net.merge_states(name, {"both": ["s0", "s2"]})
        into = np.eye(size - 1)[[0, 1, 0, *range(2, size - 1)]]
        assert merged.moments(name)["mean"] == pytest.approx(made.net.moments(name)["mean"])
        children = [child for child in made.names if name in merged.tables[child].parents]
        for child in children[:1]:
            family = [*(p for p in merged.tables[child].parents if p != name), child, name]
            expected = made.margin(made.joint(), family) @ into
            np.testing.assert_allclose(merged.query(family), expected.ravel(), atol=1e-12)


def test_merged_bins_join_and_take_their_finding(heath):
    merged = heath.merge_states("Rain", {"some": ["damp", "wet"]})
    assert (merged.tables["Rain"].edges, merged.findings) == ((0, 2, 9), {"Rain": "some"})
    with pytest.raises(pw.InputError, match="not next to each other"):
        heath.merge_states("Rain", {"ends": ["dry", "wet"]})
