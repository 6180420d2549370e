import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw


def by_quadrature(yes, no):
    """Weights on a fine grid of the centre and strength, with each row's Beta at each point."""
    centre, pull = (each.reshape(-1, 1) for each in np.meshgrid(*[np.arange(0.5, 300) / 300] * 2))
    centre = stats.beta(0.5, 0.5).ppf(centre)
    strength = 2 * pull / (1 - pull)
    a, b = strength * centre, strength * (1 - centre)
    weights = stats.betabinom.pmf(yes, yes + no, a, b).prod(axis=1)
    return weights / weights.sum(), stats.beta(a + yes, b + no)


@pytest.mark.parametrize(
    ("yes", "no"),
    [([0, 1, 0, 0, 0, 0], [9, 5, 3, 7, 12, 0]), ([9, 1, 30], [1, 8, 2]), ([4, 5], [6, 5])],
)
def test_rows_match_quadrature_on_the_stated_prior(yes, no):
    yes, no, rows = np.array(yes), np.array(no), list(range(len(yes)))
    net = pw.Network.from_arcs([("X", "Y")], states={"X": rows, "Y": ["yes", "no"]})
    cases = pd.DataFrame({"X": rows * 2, "Y": np.repeat(["yes", "no"], len(rows))})
    learnt = pw.learn(net, cases, weights=np.r_[yes, no])
    weights, betas = by_quadrature(yes, no)
    mean = weights @ betas.mean()
    sd = np.sqrt(weights @ (betas.var() + betas.mean() ** 2) - mean**2)
    np.testing.assert_allclose(learnt.tables["Y"].probabilities[:, 0], mean, atol=0.005)
    scenarios = {row: {"X": row} for row in rows}
    drawn = learnt.estimate("Y", scenarios=scenarios, draws=40_000, seed=1).summary()["sd"]
    np.testing.assert_allclose(drawn.iloc[2::2], sd, rtol=0.05)


@pytest.fixture
def rare():
    rng, levels = np.random.default_rng(5), ["low", "medium", "high"]
    cases = pd.DataFrame({name: rng.choice(levels, 200) for name in "ABCD"})
    cases["Y"] = np.where(np.arange(200) < 14, "yes", "no")
    return pw.Network.from_arcs([(name, "Y") for name in "ABCD"], cases=cases), cases


def test_a_rare_outcome_is_as_sure_as_its_count_however_it_is_kept(rare, tmp_path):
    net, cases = rare
    expected = stats.beta(14.5, 186.5).ppf([0.025, 0.975])
    gappy = cases.assign(A=cases["A"].mask(cases.index % 3 == 0))
    learnt, with_gaps = pw.learn(net, cases), pw.learn(net, gappy)
    with pytest.warns(pw.ReliabilityWarning, match="cases=True"):
        pw.write_network(with_gaps, tmp_path / "net.json")
    saved = pw.read_network(tmp_path / "net.json")
    assert saved.tables == with_gaps.tables
    assert not len(saved.training.incomplete)
    for each in (learnt, with_gaps, saved, pw.Network(learnt.tables), learnt.remove_arc("A", "Y")):
        found = each.estimate("Y", seed=1).summary().loc["yes", ["lower", "upper"]]
        np.testing.assert_allclose(found, expected, atol=0.016)


@pytest.mark.parametrize("gaps", [False, True])
def test_batches_add_up(rare, gaps):
    net, cases = rare
    cases = cases.sample(frac=1, random_state=1).mask(np.eye(200, 5, dtype=bool) & gaps)
    once, twice = pw.learn(net, cases), pw.learn(pw.learn(net, cases[:70]), cases[70:])
    np.testing.assert_allclose(twice.tables["Y"].probabilities, once.tables["Y"].probabilities)
    np.testing.assert_allclose(twice.tables["Y"].experience, once.tables["Y"].experience)


def test_a_stated_prior_is_that_many_cases_of_each_state(rare):
    net, cases = rare
    counts = pd.crosstab([cases[name] for name in "ABCD"], cases["Y"]) + 0.5
    found = pw.learn(net, cases, prior=0.5).tables["Y"].to_frame().loc[counts.index, counts.columns]
    np.testing.assert_allclose(found, counts.div(counts.sum(axis=1), axis=0))
