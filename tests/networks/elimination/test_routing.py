import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw
from priorwise.networks.elimination import kernel, planning, routing

ROUTES = {
    "sparse": {"_SPARSE_ENTRY": 0, "_WORTH_SPLITTING": 0, "_FINDING_A_REPEAT": 0},
    "split": {"_SPARSE_ENTRY": 1e9, "_WORTH_SPLITTING": 0, "_FINDING_A_REPEAT": 0},
    "blocks": {"_BLOCK_CELLS": 40},
}


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_agrees_with_enumeration(random_network, monkeypatch, route):
    for name, value in ROUTES[route].items():
        monkeypatch.setattr(routing, name, value)
    for seed in range(60):
        world = random_network(seed)
        target, *others = world.rng.permutation(world.names).tolist()
        sizes = dict(zip(world.names, world.sizes, strict=True))
        others = others[: len(others) - seed % 2] or others
        findings = {n: world.rng.integers(-(seed % 5 > 0), sizes[n], 15) for n in others}
        if len(others) > 2:
            findings[others[0]] = 0
        expected = []
        for case in range(15):
            codes = {name: np.broadcast_to(found, 15)[case] for name, found in findings.items()}
            known = {name: np.eye(sizes[name])[code] for name, code in codes.items() if code >= 0}
            joint = world.margin(world.joint(known), [target])
            expected.append(joint / (joint.sum() or np.nan))
        assert_allclose(routing.posterior(world.net.factors, target, findings, 15), expected)


def test_sparse_cases_that_underflow_are_redone(monkeypatch):
    for name, value in ROUTES["sparse"].items():
        monkeypatch.setattr(routing, name, value)
    signs = [pw.Table(f"F{n}", [0, 1], [[1e-30, 1]] * 2, parents="C") for n in range(20)]
    net = pw.Network([pw.Table("C", ["x", "y"], [0.8, 0.2]), *signs])
    assert_allclose(net.predict("C", {table.name: [0, 1, None] for table in signs})["x"], 0.8)


def test_cases_are_split_when_one_plan_for_all_would_not_fit(monkeypatch):
    rng = np.random.default_rng(1)
    tables = [
        pw.Table(
            f"N{n}", [0, 1], rng.dirichlet([1, 1], [2] * n), parents=[f"N{p}" for p in range(n)]
        )
        for n in range(12)
    ]
    net = pw.Network(tables)
    findings = {f"N{n}": np.where(np.arange(12) == n, -1, n % 2) for n in range(1, 12)}
    expected = kernel.posterior(net.factors, ["N0"], findings)
    monkeypatch.setattr(planning, "MEMORY_LIMIT", 20_000)
    assert_allclose(routing.posterior(net.factors, "N0", findings, 12), expected)


@pytest.mark.parametrize("name", ["water", "munin1"])
def test_large_networks_with_every_column(shared, name):
    net = pw.read_network(shared / f"networks/bif/{name}.bif.gz")
    target = net.nodes[20]
    cases = pw.simulate(net, 30, gaps=0.2, seed=1).drop(columns=target)
    assert_allclose(net.predict(target, cases), [net.query(target, r) for _, r in cases.iterrows()])
