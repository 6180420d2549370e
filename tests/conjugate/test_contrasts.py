import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import priorwise as pw

KINDS = {
    "difference": lambda x, y: x - y,
    "ratio": lambda x, y: x / y,
    "odds_ratio": lambda x, y: x * (1 - y) / (y * (1 - x)),
}


def between(first, second, kind="difference"):
    prior = pw.Beta(*zip(first, second, strict=True))
    with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
        contrast = pw.exact(pw.Proportion([0, 0], 0, prior=prior)).contrast(1, kind=kind)
    # These tests are of the integrals, so a ratio with 0% keeps all of its figures.
    return replace(contrast, open_ends={})


def row(estimate, *level, **options):
    return estimate.summary(*level, **options).iloc[0]


def test_two_flat_lots_by_hand():
    difference, ratio = between((1, 1), (1, 1)), between((1, 1), (1, 1), "ratio")
    edge = 1 - 0.05**0.5  # The difference is triangular.
    assert row(difference).tolist() == pytest.approx([0, 6**-0.5, 0, -edge, edge, 0.95], abs=1e-8)
    assert row(ratio).tolist() == pytest.approx([np.inf, np.inf, 1, 0.05, 20, 0.95])
    assert [difference.above(t) for t in (-1, -0.5, 0, 0.5, 1)] == pytest.approx(
        [1, 7 / 8, 1 / 2, 1 / 8, 0], abs=1e-9
    )
    assert [ratio.below(t) for t in (-1, 0, 0.5, 4, np.inf)] == pytest.approx(
        [0, 0, 1 / 4, 7 / 8, 1], abs=1e-9
    )
    shortest = row(ratio, interval="hdi")
    assert [shortest["lower"], shortest["upper"]] == pytest.approx([0, 10], abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "shapes",
    [
        ((91, 11), (41, 11)),
        ((0.5, 25.5), (3.5, 7.5)),
        ((25.5, 0.5), (10.5, 0.5)),
        ((8, 4), (7e8, 3e8)),
    ],
)
def test_quantiles_match_scipys_adaptive_integral(shapes, kind):
    (a, b), (c, d) = shapes
    contrast = between(*shapes, kind)

    def below(u, value):
        y = special.betaincinv(c, d, u)
        x = {
            "difference": y + value,
            "ratio": y * value,
            "odds_ratio": y * value / (1 - y + y * value),
        }
        return special.betainc(a, b, np.clip(x[kind], 0, 1))

    for column, wanted in (("lower", 0.05), ("median", 0.5), ("upper", 0.95)):
        value = row(contrast, 0.9)[column]
        found = integrate.quad(below, 0, 1, (value,), epsabs=1e-8, limit=200)[0]
        assert found == pytest.approx(wanted, abs=1e-6)
        assert contrast.above(value) == pytest.approx(1 - wanted, abs=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_moments_and_the_hdi_match_simulation(kind):
    random, size = np.random.default_rng(1), 400_000
    draws = np.sort(KINDS[kind](random.beta(30, 12, size), random.beta(14, 20, size)))
    contrast = between((30, 12), (14, 20), kind)
    found = row(contrast, interval="hdi")
    assert found["mean"] == pytest.approx(draws.mean(), abs=4 * draws.std() / size**0.5)
    assert found["sd"] == pytest.approx(draws.std(), rel=0.01)
    span = int(0.95 * size)
    assert found["upper"] - found["lower"] == pytest.approx(
        (draws[span:] - draws[:-span]).min(), rel=0.01
    )
    assert contrast.below(found["upper"]) - contrast.below(found["lower"]) == pytest.approx(0.95)


def test_a_ratio_of_densities_too_singular_to_simulate():
    # Minus the log of Beta(a, 1) is exponential.
    ratio = between((0.001, 1), (0.003, 1), "ratio")
    assert ratio.above(1e100) == pytest.approx(0.25 * 1e100**-0.003, abs=1e-9)
    assert between((1, 0.001), (1, 0.003)).above(0) == pytest.approx(0.75, abs=1e-9)


def test_a_very_narrow_difference_is_normal():
    found = row(between((7e8, 3e8), (6e8, 4e8)))
    sd = np.sqrt(0.45 / 1e9)
    assert found["upper"] == pytest.approx(stats.norm.ppf(0.975, 0.1, sd), abs=1e-4 * sd)


def test_a_level_beyond_the_integrals_accuracy_is_refused():
    flat = between((1, 1), (1, 1))
    for interval in ("eti", "hdi"):
        assert row(flat, 0.999999, interval=interval)["upper"] == pytest.approx(0.999, abs=1e-5)
    with pytest.raises(pw.InputError, match=r"at most 0\.999999"):
        flat.summary(1 - 1e-12)


def test_labels_direction_and_ranking_agree():
    lots = pw.exact(pw.Proportion(pd.Series({"A": 90, "B": 80}), 100))
    beats = lots.pairs().above(0)
    assert beats > 0.97
    assert lots.contrast("A").below(0) == pytest.approx(beats)
    assert lots.best().to_dict() == pytest.approx({"A": beats, "B": 1 - beats})
    assert lots.best(lowest=True)["B"] == pytest.approx(beats)
    assert lots.pairs().select(("A", "B")).summary()["mean"].item() == pytest.approx(10 / 102)
