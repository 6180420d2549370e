"""The calls that a newcomer tries first, against SciPy and NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws

POSTERIOR = pw.exact(pw.Proportion(7, 10, prior=pw.Beta(2, 2)))
LOTS = pw.exact(pw.Proportion(pd.Series([30, 45, 10], ["a", "b", "c"]), 50))


@pytest.mark.parametrize("result", [POSTERIOR, pw.Beta(9, 5)])
def test_a_posterior_and_a_beta_answer_alike(result):
    truth = stats.beta(9, 5)
    lower, upper = result.credible_interval(0.9)
    assert (lower, upper) == pytest.approx(truth.interval(0.9))
    assert result.summary()["sd"].iloc[0] == pytest.approx(truth.std())
    assert result.quantile(0.3) == pytest.approx(truth.ppf(0.3))
    assert result.quantile([0.01, 0.5, 0.8]).tolist() == pytest.approx(truth.ppf([0.01, 0.5, 0.8]))
    assert result.below(0.4) == pytest.approx(truth.cdf(0.4))
    draws = result.sample(2000, seed=1)
    assert stats.kstest(draws, truth.cdf).pvalue > 0.01
    assert draws.equals(result.sample(2000, seed=1))


def test_several_lots_keep_their_labels():
    truth = stats.beta([31, 46, 11], [21, 6, 41])
    assert LOTS.credible_interval().loc["b", "lower"] == pytest.approx(truth.ppf(0.025)[1])
    assert LOTS.quantile(0.9).to_dict() == pytest.approx(
        dict(zip("abc", truth.ppf(0.9), strict=True))
    )
    assert LOTS.sample(4000, seed=1).mean().to_numpy() == pytest.approx(truth.mean(), abs=0.005)


def test_sampled_contrasts_share_their_reference():
    variances = stats.beta([31, 46, 11], [21, 6, 41]).var()
    draws = LOTS.contrast("a").sample(20_000, seed=1)
    assert draws.mean().to_numpy() == pytest.approx([15 / 52, -20 / 52], abs=0.003)
    assert draws.cov().loc["b", "c"] == pytest.approx(variances[0], rel=0.06)


def test_predictions_and_draws_have_quantiles_and_samples():
    new = POSTERIOR.predict(trials=20)
    assert new.quantile([0.1, 0.9]).tolist() == stats.betabinom(20, 9, 5).ppf([0.1, 0.9]).tolist()
    assert new.sample(4000, seed=1).mean() == pytest.approx(20 * 9 / 14, abs=0.2)
    values = np.arange(200.0).reshape(2, 50, 2)
    draws = Draws(name="x", labels=pd.Index(["a", "b"]), draws=values)
    expected = np.quantile(values, 0.77, axis=(0, 1), method="inverted_cdf")
    assert draws.quantile(0.77).tolist() == expected.tolist()
    picked = draws.sample(100, seed=1)
    assert picked["a"].is_unique
    assert (picked["b"] - picked["a"] == 1).all()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: POSTERIOR.quantile(90), "give 0.9"),
        (lambda: POSTERIOR.sample(0), "at least 1"),
        (lambda: POSTERIOR.sample(10**9), "above the limit"),
        (lambda: pw.Proportion(11, 10), "^successes is 11"),
    ],
)
def test_a_wrong_guess_is_explained(ask, message):
    with pytest.raises(pw.InputError, match=message):
        ask()


def test_a_prediction_has_a_prediction_interval():
    fit = pw.sample(pw.Proportion([7, 3], 10), seed=1)
    for new in (POSTERIOR.predict(trials=5), fit.predict(trials=5).contrast(0)):
        assert "95% prediction interval" in repr(new)
        ax = pw.plot(new)
        assert "95% prediction interval" in " ".join(
            [ax.get_title(), *ax.get_legend_handles_labels()[1]]
        )
    assert "95% credible interval" in repr(fit.estimate())


def test_one_lot_is_not_numbered():
    fit = pw.sample(pw.Proportion(7, 10), seed=1)
    for result in (POSTERIOR, POSTERIOR.predict(trials=3), fit, fit.model, pw.ppc(fit)):
        assert "lot" not in repr(result)
        assert not any(line.startswith("0 ") for line in repr(result).splitlines())


def test_rows_that_share_a_caution_print_it_once():
    notes = {0: "count longer.", 1: "sow more.", 2: "count longer."}
    draws = np.random.default_rng(1).normal(size=(1, 9, 3))
    estimate = Draws(name="x", labels=pd.Index(list("abc")), draws=draws, notes=notes)
    assert repr(estimate).splitlines()[-2:] == ["a; c: count longer.", "b: sow more."]
    assert repr(estimate.select(["a", "c"]).contrast("a")).count("count longer") == 1
    with pytest.warns(pw.ReliabilityWarning) as caught:
        estimate.warn_of_notes()
    assert str(caught[0].message).count("count longer") == 1


def test_a_beta_is_drawn_as_its_density():
    ax = pw.plot(pw.Beta(2, 5), title="Mine", xlabel="$p$", ylabel="")
    p, density = ax.lines[0].get_data()
    assert density == pytest.approx(stats.beta(2, 5).pdf(p))
    assert (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()) == ("Mine", r"\$p\$", "")


def test_bounded_rows_sort_by_their_bounds():
    low, high = (np.tile(ends, (1, 9, 1)) for ends in ([0, 5, 9, 12.0], [3, 5, np.inf, 12]))
    labels = pd.Index(["under 3", "5", "over 9", "12"])
    ax = pw.plot(Bounded.between(low, high, name="t50", labels=labels), sort=True)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["12", "over 9", "5", "under 3"]


def test_a_network_prints_titles_and_answers_to_states():
    net = pw.examples.species_network()
    answer = net.query("C")
    assert answer["c0"] == net.probability({"C": "threatened"})
    results = [answer, answer.round(2), net.query(["C", "D"]), net.beliefs(), net, net.tables["C"]]
    results += [net.estimate("C", experience=9, draws=99), pw.most_probable_explanation(net)]
    results += [pw.scenarios(net, "C", {"cut off": {"B": "b1"}}), pw.sensitivity(net, "C")]
    for result in [*results, net.odds("C", "c0", "c1")]:
        assert "c0 (threatened)" in repr(result)
