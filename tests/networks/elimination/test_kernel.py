import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw
from priorwise.networks.elimination import contraction, covering, kernel, passes, planning

CASES = 7


@pytest.fixture(params=["plain", "logarithms", "matrices", "chunks"])
def _each_route(request, monkeypatch):
    """Sends small networks, which can be enumerated, down the routes that large ones take."""
    if request.param == "logarithms":
        monkeypatch.setattr(passes, "TINY", 0.05)
    elif request.param == "matrices":
        monkeypatch.setattr(contraction, "_SMALL", 0)
        monkeypatch.setattr(contraction.Contraction, "_suits_matrices", lambda self: True)
        monkeypatch.setattr(planning, "_SEARCH_COST", 3)
    elif request.param == "chunks":
        monkeypatch.setattr(passes, "_CHUNK_CASES", 3)
        monkeypatch.setattr(covering, "_WORTH_SPLITTING", 0)
        monkeypatch.setattr(planning, "STEP_COST", -1)
    yield
    for cached in (planning.plan, covering.covering):
        cached.cache_clear()


def batch(world):
    """Findings and tables of every kind, and the enumerated joint of each case."""
    rng, findings, tables = world.rng, {}, {}
    likelihoods = {}
    for name, size in zip(world.names, world.sizes, strict=True):
        lookup, kind = np.vstack([np.eye(size), np.ones(size)]), rng.integers(9)
        if kind == 0:
            findings[name] = int(rng.integers(size))
        elif kind in (1, 2):
            findings[name] = rng.integers(1 - kind, size, CASES).astype(np.int8)
        elif kind in (3, 4):
            findings[name] = likelihoods[name] = rng.random(size if kind == 3 else (CASES, size))
        if kind < 3:
            likelihoods[name] = lookup[findings[name]]
        if (chance := rng.random()) < 0.25:
            draws = np.array([world.table(name) for _ in range(CASES)])
            tables[name] = draws if chance < 0.15 else draws[0]
    drawn = [name for name in tables if tables[name].ndim > len(world.families[name])]
    cases = CASES if drawn or any(weights.ndim > 1 for weights in likelihoods.values()) else 1
    joints = [
        world.joint(
            {name: row[case] if row.ndim > 1 else row for name, row in likelihoods.items()},
            {name: table[case] if name in drawn else table for name, table in tables.items()},
        )
        for case in range(cases)
    ]
    return findings, tables, joints


@pytest.mark.usefixtures("_each_route")
def test_every_pass_agrees_with_enumeration(random_network):
    impossible = 0
    for seed in range(120):
        world = random_network(seed)
        net, names = world.net, world.names
        findings, tables, joints = batch(world)
        totals = np.array([joint.sum() for joint in joints])
        impossible += (totals == 0).sum()
        with np.errstate(all="ignore"):
            logs, posteriors = np.log(totals), [joint / joint.sum() for joint in joints]
            best = np.log([joint.max() for joint in joints])
        assert_allclose(kernel.log_evidence(net.factors, findings, tables=tables), logs, atol=1e-12)

        targets = world.rng.permutation(names)[: 1 + seed % 2].tolist()
        expected = [world.margin(joint, targets) for joint in posteriors]
        assert_allclose(kernel.posterior(net.factors, targets, findings, tables=tables), expected)

        some = names if seed % 2 else targets
        for name, belief in kernel.marginals(net.factors, some, findings, tables=tables).items():
            assert_allclose(belief, [world.margin(joint, [name]) for joint in posteriors])

        weights = world.rng.random(len(joints))
        evidence, counts = kernel.expected_counts(
            net.factors, findings, weights=weights, tables=tables
        )
        assert_allclose(evidence, logs, atol=1e-12)
        pooled = np.tensordot(weights, np.nan_to_num(posteriors), 1)
        for name, family in world.families.items():
            assert_allclose(counts[name], world.margin(pooled, [names[n] for n in family]))

        highest, states = kernel.complete(net.factors, findings, None, tables=tables)
        assert_allclose(highest, best, atol=1e-12)
        drawn = kernel.complete(net.factors, findings, world.rng, tables=tables)[1]
        for case, joint in enumerate(joints):
            top, draw = (tuple(found[name][case] for name in names) for found in (states, drawn))
            if joint.any():
                assert joint[top] == pytest.approx(joint.max())
                assert joint[draw] > 0
            else:
                assert set(top) == set(draw) == {-1}
    assert impossible > 20


@pytest.mark.usefixtures("_each_route")
@pytest.mark.parametrize("batched", [False, True])
def test_draws_follow_the_joint_posterior(random_network, batched, monkeypatch):
    monkeypatch.setattr(passes, "_CHUNK_CASES", 3000)
    count = 20_000
    for seed in range(12):
        world = random_network(seed)
        likelihoods = {name: row / row.max() for name, row in world.findings()[1].items()}
        if not (joint := world.joint(likelihoods)).any():
            continue
        if batched:
            likelihoods = {name: np.tile(row, (count, 1)) for name, row in likelihoods.items()}
        states = kernel.complete(world.net.factors, likelihoods, world.rng, cases=count)[1]
        seen = np.zeros(joint.shape)
        np.add.at(seen, tuple(states[name] for name in world.names), 1)
        expected = count * joint / joint.sum()
        assert (np.abs(seen - expected) <= 5 * np.sqrt(expected) + 2 * (expected > 0)).all()


def sign(name, parent):
    return pw.Table(name, ["a", "b"], [[0.2, 0.8], [0.1, 0.9]], parents=parent)


@pytest.fixture(scope="module")
def star():
    """Finding "a" doubles the odds of x at the first 1,500 children, and halves it at the rest."""
    children = [sign(f"F{n}", "C") for n in range(3000)]
    children[1500:] = [t.replace(probabilities=t.probabilities[::-1]) for t in children[1500:]]
    return pw.Network([pw.Table("C", ["x", "y"], [0.8, 0.2]), *children, sign("open", "C")])


def test_thousands_of_conflicting_findings_do_not_underflow(star):
    given = {f"F{n}": "a" for n in range(3000)}
    assert_allclose(star.query("C", given), [0.8, 0.2], rtol=1e-9)
    assert_allclose(star.beliefs(given)["open"], [0.18, 0.82], rtol=1e-9)
    assert pw.most_probable_explanation(star, given).probability == pytest.approx(0.64)


def test_cases_that_underflow_are_mixed_with_those_that_do_not(star):
    findings = {f"F{n}": np.array([0, -1, 0 if n else -1]) for n in range(3000)}
    assert_allclose(
        kernel.posterior(star.factors, ["C"], findings)[:, 0], [0.8, 0.8, 2 / 3], rtol=1e-9
    )
    evidence, counts = kernel.expected_counts(star.factors, findings)
    assert_allclose(evidence[:2], [1500 * np.log(0.02), 0], atol=1e-8)
    assert counts["C"][0] == pytest.approx(1.6 + 2 / 3)


def test_a_long_chain_of_hidden_copies():
    tables = [pw.Table("H0", ["x", "y"], [0.8, 0.2])]
    for n in range(1, 2001):
        seen = sign(f"F{n}", f"H{n}")
        seen = seen if n <= 1000 else seen.replace(probabilities=seen.probabilities[::-1])
        tables += [pw.Table(f"H{n}", ["x", "y"], np.eye(2), parents=f"H{n - 1}"), seen]
    given = {f"F{n}": "a" for n in range(1, 2001)}
    assert_allclose(pw.Network(tables).query("H0", given), [0.8, 0.2], rtol=1e-9)


def entangled(count):
    """Roots with a child for each pair: findings on the children tie all the roots together."""
    roots = [pw.Table(f"R{n}", ["a", "b"], [0.5, 0.5]) for n in range(count)]
    rows = [[[0.9, 0.1], [0.5, 0.5]], [[0.5, 0.5], [0.1, 0.9]]]
    pairs = itertools.combinations([root.name for root in roots], 2)
    return pw.Network(
        [*roots, *(pw.Table(a + b, ["a", "b"], rows, parents=[a, b]) for a, b in pairs)]
    )


@pytest.mark.parametrize("count", [33, 60])
def test_a_plan_past_the_memory_limit_is_refused_before_it_allocates(count):
    net = entangled(count)
    tracemalloc.start()
    with pytest.raises(pw.InputError, match="memory limit is 4 GiB"):
        net.query("R0", dict.fromkeys(net.nodes[count:], "a"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_beliefs_go_part_by_part_when_the_whole_is_too_entangled():
    beliefs = entangled(42).beliefs({"R0": "a"})
    assert_allclose([beliefs["R0R1"]["a"], beliefs["R1R2"]["a"]], [0.7, 0.5])


def test_threads_that_ask_more_questions_than_are_cached_get_their_own_answers(random_network):
    worlds = [random_network(seed, zeros=0) for seed in range(300)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda world: world.net.query("N1", {"N0": "s0"}), 2 * worlds))
    for world, answer in zip(2 * worlds, answers, strict=True):
        expected = world.margin(world.joint(), ["N0", "N1"])[0]
        assert_allclose(answer, expected / expected.sum())


def test_axes_of_cases_must_agree(species):
    with pytest.raises(pw.InputError, match="differ in length: 2, 3"):
        kernel.log_evidence(species.factors, {"D": np.zeros(2, int), "S": np.zeros(3, int)})


def test_memory_does_not_grow_with_the_cases(star):
    def peak(cases):
        gaps = np.resize(np.array([0, 1, -1], dtype=np.int8), cases)
        findings = {f"F{n}": gaps for n in range(200)}
        tracemalloc.start()
        kernel.posterior(star.factors, ["C"], findings)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(100_000) < 1.5 * peak(10_000)
