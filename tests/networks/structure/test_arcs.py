import itertools

import numpy as np
import pytest

import priorwise as pw


def joint(net, names):
    """By multiplying out every table."""
    every = [name for name, table in net.tables.items() if table.states]
    operands = []
    for name in every:
        table = net.tables[name]
        operands += [table.probabilities, [every.index(n) for n in (*table.parents, name)]]
    return np.einsum(*operands, [every.index(name) for name in names])


@pytest.mark.parametrize("seed", range(25))
def test_removing_a_node_keeps_the_joint_of_the_rest(random_network, seed):
    made = random_network(seed)
    for name in made.names:
        rest = [other for other in made.names if other != name]
        found = joint(made.net.remove_node(name), rest)
        np.testing.assert_allclose(found, made.margin(made.joint(), rest), atol=1e-12)


@pytest.mark.parametrize("seed", range(25))
def test_an_idle_arc_changes_nothing_and_can_be_taken_back(random_network, seed):
    made = random_network(seed)
    for parent, child in itertools.combinations(made.names, 2):
        if parent not in made.net.tables[child].parents:
            wider = made.net.add_arc(parent, child)
            np.testing.assert_allclose(joint(wider, made.names), made.joint(), atol=1e-12)
            back = wider.remove_arc(parent, child).tables[child]
            np.testing.assert_allclose(back.probabilities, made.net.tables[child].probabilities)


@pytest.mark.parametrize("seed", range(25))
def test_removing_an_arc_keeps_the_child_with_its_other_parents(random_network, seed):
    made = random_network(seed)
    for child, table in made.net.tables.items():
        for parent in table.parents:
            family = [*(other for other in table.parents if other != parent), child]
            found = joint(made.net.remove_arc(parent, child), family)
            np.testing.assert_allclose(found, made.margin(made.joint(), family), atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_removing_a_node_keeps_each_options_utility(random_network, seed):
    made = random_network(seed)
    first, last = made.names[0], made.names[-1]
    utilities = made.rng.normal(size=(2, made.sizes[0], made.sizes[-1]))
    net = made.net.add_node(
        pw.Table("Act", ["a", "b"], kind="decision"),
        pw.Table("Gain", kind="utility", parents=["Act", first, last], utilities=utilities),
    )
    expected = np.einsum("aij,ij->a", utilities, made.margin(made.joint(), [first, last]))
    for name in made.names:
        np.testing.assert_allclose(pw.expected_utility(net.remove_node(name)).options, expected)


def test_an_idle_arc_neither_adds_cases_nor_splits_a_judgement():
    states = {"A": [0, 1], "B": [0, 1, 2], "Y": ["u", "v"]}
    net = pw.Network.from_arcs([("A", "Y")], states=states).replace(
        pw.Table("A", [0, 1], [0.5, 0.5], experience=1e9),
        pw.Table("B", [0, 1, 2], [1 / 3] * 3, experience=1e9),
    )
    counted = net.replace(pw.Table("Y", ["u", "v"], [[0.2, 0.8]] * 2, parents="A", experience=30))
    wider = counted.add_arc("B", "Y")
    assert wider.tables["Y"].experience.sum() == 60
    assert wider.remove_arc("B", "Y").tables["Y"].experience.tolist() == [30, 30]
    judged = pw.elicit(net, "Y", worst=[0.8, 0.2], best=[0.3, 0.7], experience=10)
    before, after = (
        each.estimate("Y", seed=1).summary()["sd"] for each in (judged, judged.add_arc("B", "Y"))
    )
    np.testing.assert_allclose(after, before, rtol=0.06)


def test_what_cannot_be_kept_is_refused_or_reported(species):
    with pytest.raises(pw.InputError, match="cycle"):
        species.add_arc("C", "D")
    with pytest.raises(pw.InputError, match="no arc from C to D"):
        species.remove_arc("C", "D")
    informed = species.add_node(pw.Table("Act", ["a", "b"], kind="decision", parents="D"))
    with pytest.raises(pw.InputError, match="remove_arc"):
        informed.remove_node("D")
    with pytest.warns(pw.ReliabilityWarning, match="saved finding for D"):
        pw.Network(species.tables, findings={"D": "d0"}).remove_node("D")
