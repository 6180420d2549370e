from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import priorwise as pw
from priorwise.networks.posterior import table_draws
from priorwise.networks.posterior.estimate import belief_intervals

PAIR = pw.Network([pw.Table("A", [0, 1]), pw.Table("B", [0, 1], parents="A")])
SEEN = {"A": [0, 0, 1, 1, None, None, 1], "B": [0, 1, 0, 1, 0, 1, None]}


def by_quadrature(weights):
    """The mean and SD of P(A = 1) after SEEN, on a grid over the three probabilities."""
    a, b0, b1 = np.meshgrid(*[(np.arange(100) + 0.5) / 100] * 3, indexing="ij", sparse=True)
    b = (1 - a) * b0 + a * b1
    chances = [(1 - a) * (1 - b0), (1 - a) * b0, a * (1 - b1), a * b1, 1 - b, b, a]
    logs = sum(weight * np.log(chance) for weight, chance in zip(weights, chances, strict=True))
    density = np.exp(logs - logs.max())
    mean = (density * a).sum() / density.sum()
    return mean, np.sqrt((density * (a - mean) ** 2).sum() / density.sum())


def test_a_row_is_the_beta_of_a_seed_lot():
    learnt = pw.learn(PAIR, {"A": [1] * 7 + [0] * 3}, prior=2)
    estimate = learnt.estimate("A", draws=40_000, seed=1)
    assert estimate.draws.shape == (4, 10_000, 2)
    assert stats.kstest(estimate.draws[..., 1].ravel(), stats.beta(9, 5).cdf).pvalue > 0.01
    np.testing.assert_array_equal(estimate.draws, learnt.estimate("A", draws=40_000, seed=1).draws)


@pytest.mark.parametrize("weights", [[5, 1, 2, 6, 8, 22, 3], [5.5, 1, 2, 6, 0.4, 22.7, 3]])
def test_with_gaps_the_draws_match_quadrature(weights):
    found = pw.learn(PAIR, SEEN, weights=weights, prior=1).estimate("A", seed=1).summary().loc[1]
    mean, sd = by_quadrature(weights)
    # Four standard errors at the 400 effective draws that estimate guarantees.
    assert found["mean"] == pytest.approx(mean, abs=4 * sd / 400**0.5)
    assert found["sd"] == pytest.approx(sd, rel=4 / 800**0.5)


def test_scenarios_share_their_draws(species):
    scenarios = {"open": {"B": "b0"}, "the same": {"B": "b0"}, "cut off": {"B": "b1"}}
    estimate = species.estimate("C", scenarios=scenarios, experience=30, seed=1)
    assert estimate.labels.unique("scenario").tolist() == ["baseline", *scenarios]
    change = estimate.contrast({"scenario": "open"}).summary()
    assert change.loc[("the same", "c0"), "sd"] == 0
    # Given a root, the answer is linear in each table, so its mean is the plain query.
    plain = pw.scenarios(species, "C", scenarios)["probability"]["c0"]
    expected = plain["cut off"] - plain["open"]
    assert change.loc[("cut off", "c0"), "mean"] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_an_intervention_says_nothing_of_the_causes(species, gaps):
    learnt = pw.learn(species, pw.simulate(species, 80, gaps=gaps, seed=1), experience=5)
    done = learnt.estimate("D", scenarios={"made": {"S": "s1"}}, intervene=True, seed=1)
    np.testing.assert_allclose(done.contrast({"scenario": "baseline"}).draws, 0, atol=1e-12)
    made = learnt.intervene({"G": "g2"}).estimate("C", seed=1)
    seen = learnt.estimate("C", given={"G": "g2"}, seed=1)
    np.testing.assert_allclose(
        made.summary()[["mean", "sd"]], seen.summary()[["mean", "sd"]], atol=0.015
    )


def test_an_edited_table_is_taken_as_it_now_is(species):
    learnt = pw.learn(species, pw.simulate(species, 50, gaps=0.2, seed=1), experience=5)
    edited = replace(
        learnt, tables={**learnt.tables, "D": learnt.tables["D"].replace(experience=1e8)}
    )
    assert edited.estimate("D", seed=1).summary()["sd"].max() < 1e-4


@pytest.mark.parametrize("experience", [1e-4, 1, 1e12])
def test_structural_zeros_stay_zero_and_tiny_counts_stay_possible(experience):
    rows = [[0.999, 0.001, 0], [0, 0, 1]]
    net = pw.Network(
        [pw.Table("A", [0, 1], [0.5, 0.5]), pw.Table("B", [0, 1, 2], rows, parents="A")]
    )
    draws = net.estimate("B", given={"A": 0}, experience=experience, seed=1).draws
    assert not draws[..., 2].any()
    assert draws[..., 0].mean() == pytest.approx(0.999, abs=0.002)
    assert (
        net.estimate("A", given={"B": 1}, experience=experience, seed=1).draws[..., 0] == 1
    ).all()


def test_a_network_with_no_counts_says_how_to_supply_them(species):
    with pytest.raises(
        pw.InputError, match=r"uncertainty of D, S is unknown.*pw.learn.*experience="
    ):
        species.estimate("S")
    assert (
        species.estimate("S", given={"D": "d1"}, experience={"S": 9}, seed=1).above(0.5)["s1"] > 0.9
    )
    assert species.estimate("S", given={"S": "s1"}).summary()["mean"].tolist() == [0, 1]


def test_chains_that_have_not_mixed_run_on_or_warn():
    learnt = pw.learn(PAIR, SEEN, weights=[1, 1, 1, 1, 12, 18, 1])
    with pytest.warns(pw.ReliabilityWarning, match="have not mixed"):
        short = learnt.estimate("A", draws=200, seed=1)
    assert "have not mixed" in repr(short)
    assert learnt.estimate("A", seed=1).draws.shape[1] > 500


def test_the_states_of_a_hidden_node_are_arbitrary():
    learnt = pw.learn(PAIR, {"B": [0, 1, 1]})
    with pytest.warns(pw.ReliabilityWarning, match="Which state of A is which is arbitrary"):
        learnt.estimate("A", given={"B": 1}, seed=1)
    assert not learnt.estimate("B", seed=1).notes


def test_draws_in_pieces_are_the_same_chains(monkeypatch):
    learnt = pw.learn(PAIR, SEEN, prior=1)
    whole = learnt.estimate("B", seed=1).draws
    monkeypatch.setattr(table_draws, "_AT_ONCE", 2000)
    np.testing.assert_allclose(learnt.estimate("B", seed=1).draws, whole)


def test_belief_intervals_agree_with_estimate(species):
    options = {"given": {"S": "s1"}, "experience": 40, "draws": 20_000, "seed": 1}
    intervals = belief_intervals(species, level=0.8, **options)
    assert list(intervals) == species.nodes
    for name, found in intervals.items():
        expected = species.estimate(name, **options).summary(0.8)[["lower", "upper"]]
        assert found.index.equals(expected.index)
        np.testing.assert_allclose(found, expected, atol=0.005)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 3}, "draws is 3"),
        ({"draws": 10**9}, "pass the limit"),
        ({"scenarios": {"x": {"B": "b9"}}}, "Scenario 'x'.*unknown state"),
        ({"scenarios": []}, "Give the scenarios as"),
        ({"intervene": True}, "applies to scenarios"),
        ({"posterior": 3, "experience": None}, "Give what pm.sample returned"),
        ({"posterior": 3}, "Leave out experience="),
    ],
)
def test_bad_options(species, options, message):
    with pytest.raises(pw.InputError, match=message):
        species.estimate("C", **{"experience": 5, **options})


def test_stated_experience_replaces_a_tables_own():
    net = pw.Network([pw.Table("A", ["y", "n"], [0.5, 0.5], experience=1)])
    spread = net.estimate("A", experience=24, seed=1).summary()["sd"]
    # Beta(12, 12) has an SD of 0.1.
    assert spread.tolist() == pytest.approx([0.1, 0.1], rel=0.05)
