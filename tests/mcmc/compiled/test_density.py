import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import priorwise as pw
from priorwise.mcmc.compiled.density import compiled
from priorwise.mcmc.compiled.log_gamma import log_gamma
from priorwise.models.backend import compiling, pt, pytensor


def test_the_density_and_gradient_stay_exact_where_the_logit_saturates():
    lots = pw.Proportion([10, 0, 7], 10, prior=pw.Beta(0.5, 0.5))
    density, (a, b) = compiled(lots).density(lots), np.array([[10.5, 0.5, 7.5], [0.5, 10.5, 3.5]])
    point = np.array([30.0, -30.0, 0.3])
    value, gradient = density(point)
    kernel = a @ special.log_expit(point) + b @ special.log_expit(-point)
    assert value - density(0 * point)[0] == pytest.approx(kernel - np.log(0.5) * (a + b).sum())
    assert gradient == pytest.approx(a - (a + b) * special.expit(point))
    assert density(np.array([60.0, -60.0, 0]))[1][:2] == pytest.approx([-0.5, 0.5])


def test_log_gamma_and_its_slope_match_scipy():
    x, points = pt.dmatrix(), np.geomspace(1e-30, 1e30, 20_000).reshape(100, -1)
    with compiling():
        outputs = [log_gamma(x), pt.grad(log_gamma(x).sum(), x)]
        function = pytensor.function([x], outputs, mode="NUMBA")
        value, slope = function(points)
        assert np.isnan(function([[0, -1.5, np.inf, np.nan]])[0]).all()
    np.testing.assert_allclose(value, special.gammaln(points), rtol=1e-14, atol=1e-12)
    np.testing.assert_allclose(slope, special.digamma(points), rtol=1e-14, atol=1e-12)


def simulated_blocks(blocks):
    rng = np.random.default_rng(blocks)
    sown = rng.integers(5, 90, 3 * blocks)
    columns = {"variety": rng.choice(list("abc"), 3 * blocks), "block": np.arange(3 * blocks) // 3}
    return pd.DataFrame({**columns, "sown": sown, "up": rng.binomial(sown, 0.7)})


@pytest.mark.parametrize("blocks", [6, 410])
def test_the_samplers_coordinates_leave_the_model_as_stated(blocks):
    """The density, carried to the reported variables, is the one in the docs."""
    data = simulated_blocks(blocks)
    trial = pw.Trial(
        data, successes="up", trials="sown", formula="variety", groups="block", effects_vary=False
    )
    functions = compiled(trial)
    density, variety = functions.density(trial), pd.factorize(data["variety"], sort=True)[0]

    def reported(points):
        found = functions.variables(trial, np.atleast_2d(points)[None])
        return np.hstack(
            [found[name][0].reshape(len(found[name][0]), -1) for name in trial.reported]
        )

    def discrepancy(seed):
        point = functions.starter(trial)(seed)
        coefficients, (sd,), effects, (shared,), extra = np.split(
            reported(point)[0], [3, 4, -4, -3]
        )
        dish = np.hypot(shared, extra)[variety]
        cells = coefficients[0] + np.array([0, *coefficients[1:]])
        of_rows = effects[data["block"]]
        p = special.expit(cells[variety] + of_rows)
        counts = stats.betabinom(data["sown"], 1 / (16 * dish**2 * (1 - p)), 1 / (16 * dish**2 * p))
        averages = cells + pd.Series(of_rows).groupby(variety).mean()
        stated = (
            counts.logpmf(data["up"]).sum()
            + stats.norm.logpdf(averages, 0, 3).sum()
            + stats.norm.logpdf(effects, 0, sd).sum()
            + stats.norm.logpdf([sd, shared], 0, [1, 0.25]).sum()
            + stats.t.logpdf(extra, 4, 0, 0.05).sum()
        )
        steps = 1e-5 * np.eye(len(point))
        jacobian = (reported(point + steps) - reported(point - steps)) / 2e-5
        return density(point)[0] - stated - np.linalg.slogdet(jacobian)[1]

    assert [discrepancy(1), discrepancy(2)] == pytest.approx([discrepancy(0)] * 2, abs=1e-3)
    point = functions.starter(trial)(0)
    numeric = optimize.approx_fprime(point, lambda x: density(x)[0], 1e-7)
    assert density(point)[1] == pytest.approx(numeric, abs=0.02, rel=1e-3)
