import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw

ENGINES = ["priorwise", "pgmpy"]


def test_the_worked_examples(species):
    joint = pw.examples.demography_network().query(["D", "S"])
    assert_allclose(joint, [0.665, 0.035, 0.060, 0.240])
    assert joint["d1", "s0"] == pytest.approx(0.06)
    naive = pw.examples.naive_bayes_network()
    assert naive.probability({"D": "d0", "G": "g2", "S": "s0"}) == pytest.approx(0.2261)
    assert naive.probability({"D": "d1"}, {"G": "g2", "S": "s1"}) == pytest.approx(24 / 31)
    assert not naive.independent("S", "G")
    assert naive.independent("S", "G", given=["D"])
    event = {"D": "d1", "B": "b0", "G": "g2", "S": "s1", "C": "c0"}
    assert species.probability(event) == pytest.approx(0.004608)


@pytest.mark.parametrize("engine", ENGINES)
def test_both_engines_agree_with_enumeration(random_network, engine):
    impossible = 0
    for seed in range(150):
        world = random_network(seed, zeros=0.5)
        given, likelihoods = world.findings(0.5)
        targets = world.rng.permutation(world.names)[: 1 + seed % 2].tolist()
        joint = world.joint(likelihoods)
        if joint.any():
            expected = world.margin(joint / joint.sum(), targets).ravel()
            assert_allclose(world.net.query(targets, given, engine=engine), expected, atol=1e-12)
        else:
            impossible += 1
            with pytest.raises(pw.ImpossibleEvidence):
                world.net.query(targets, given, engine=engine)
    assert impossible > 5


def test_beliefs_and_probabilities_agree_with_enumeration(random_network):
    for seed in range(100):
        world = random_network(seed, zeros=0.5)
        given, likelihoods = world.findings()
        event = {name: world.net.tables[name].states[:2] for name in world.names[: 1 + seed % 3]}
        joint = world.joint(likelihoods)
        if not joint.any():
            for call in (world.net.beliefs, lambda given: world.net.probability(event, given)):  # noqa: B023
                with pytest.raises(pw.ImpossibleEvidence):
                    call(given)
            continue
        joint = joint / joint.sum()
        for name, belief in world.net.beliefs(given).items():
            assert_allclose(belief, world.margin(joint, [name]), atol=1e-12)
        expected = joint[(slice(2),) * len(event)].sum()
        assert world.net.probability(event, given) == pytest.approx(expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_impossible_findings_are_caught_in_a_part_that_does_not_bear_on_the_target(species, engine):
    copy = pw.Table("Copy", ["c0", "c1"], np.eye(2), parents="C")
    net = pw.Network([*species.tables.values(), copy])
    with pytest.raises(pw.ImpossibleEvidence, match=r"C = c0 \(threatened\), Copy = c1"):
        net.query("S", {"D": "d0", "C": "c0", "Copy": "c1"}, engine=engine)


def test_pgmpy_is_not_asked_where_it_would_underflow():
    signs = [pw.Table(f"F{n}", ["a", "b"], [[0.1, 0.9]] * 2, parents="C") for n in range(400)]
    net = pw.Network([pw.Table("C", ["x", "y"], [0.8, 0.2]), *signs])
    given = {table.name: "a" for table in signs}
    assert net.query("C", given)["x"] == pytest.approx(0.8)
    with pytest.raises(pw.InputError, match="pgmpy underflows"):
        net.query("C", given, engine="pgmpy")


def test_independence_agrees_with_pgmpy(random_network):
    for seed in range(40):
        world = random_network(seed)
        for first, second in itertools.combinations(world.names, 2):
            rest = [n for n in world.names if n not in (first, second) and world.rng.random() < 0.3]
            connected = world.net.model.is_dconnected(first, second, rest)
            assert world.net.independent(first, second, rest) != connected


def test_an_uncertain_finding_does_not_separate(species):
    assert species.independent("D", "C", {"G": "g1"})
    assert not species.independent("D", "C", {"G": ["g1", "g2"]})
    assert not species.independent("D", "B", {"G": ["g1", "g2"]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: net.independent("D", "typo"), "unknown node 'typo'"),
        (lambda net: net.independent("D", "S", ["D"]), "D is named twice"),
        (lambda net: net.query("Populaton size"), "Did you mean 'Population size'"),
        (lambda net: net.query(["D", "D"]), "named twice"),
        (lambda net: net.query([]), "at least one"),
        (lambda net: net.query("D", ["S"]), "Give a mapping"),
        (lambda net: net.query("D", engine="pgmpi"), "Did you mean 'pgmpy'"),
        (lambda net: net.probability({"D": {"d0": 1, "d1": 2}}), "not an event"),
        (lambda net: net.probability({"D": None}), "has a gap"),
        (lambda net: pw.sensitivity("model.dne", "D"), "Give a Network"),
    ],
)
def test_bad_input_is_named(species, call, message):
    with pytest.raises(pw.InputError, match=message):
        call(species)


def test_changing_an_answer_leaves_the_next_alone(species):
    beliefs = species.beliefs()
    for answer in (species.query("D"), beliefs["D"]):
        answer.index.name = "other"
        answer.iloc[0] = 5
    for answer in (species.query("D"), beliefs["Demographic rate"]):
        assert (answer.index.name, answer["d0"]) == ("D", pytest.approx(0.7))
    assert "typo" not in beliefs
    assert "0.725" in repr(beliefs)


def test_numbers_and_booleans_stay_as_they_are():
    eggs = pw.Table("Eggs", [0, 1], {True: [0.1, 0.9], False: [1, 0]}, parents="Nest")
    net = pw.Network([pw.Table("Nest", [False, True], [0.2, 0.8]), eggs])
    assert net.query("Eggs", {"Nest": True})[1] == pytest.approx(0.9)
    assert net.beliefs().to_frame().index.tolist()[1:3] == [("Nest", "True"), ("Eggs", "0")]
