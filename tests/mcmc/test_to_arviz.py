import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

import priorwise as pw

DAYS = np.array([2, 3, 4, 5, 6, 8, 10, 14, 21])
GROUPS = ["posterior", "prior", "posterior_predictive", "prior_predictive", "log_likelihood"]
GROUPS += ["sample_stats", "observed_data", "constant_data"]


def course(dishes, **options):
    """Simulated from a Weibull curve."""
    shares = np.diff([0, *0.8 * stats.weibull_min(3, scale=6).cdf(DAYS), 1])
    counts = np.random.default_rng(4).multinomial(100, shares, dishes)[:, :-1]
    scores = pw.Scores.wide(pd.DataFrame(counts, columns=DAYS), counts="new", trials=100)
    return pw.TimeCourse(scores, **options)


def trial():
    data = pw.examples.orobanche()
    data.loc[len(data)] = [22, "O73", "bean", 0, 0]
    return pw.Trial(data, successes="germinated", trials="sown", formula="extract")


def regression():
    x = np.linspace(0.1, 1, 30)
    with pm.Model(coords={"plot": np.arange(30) + 100}) as model:
        mean = pm.Normal("slope", 0, 5) * pm.Data("x", x, dims="plot")
        y = 2 * x + np.random.default_rng(1).normal(size=30)
        pm.Normal("y", mean, 1, observed=y, dims="plot")
    return model


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (trial, "germination"),
        (lambda: course(12), "t50"),
        (lambda: course(1, curve="weibull"), "maximum"),
        (regression, "slope"),
    ],
    ids=["trial", "dishes", "one dish", "own model"],
)
@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_arviz_summarises_draws_and_cross_validates_it(build, name):
    fit = pw.sample(build(), seed=1, progress=False)
    data = fit.to_arviz()
    assert all(hasattr(data, group) for group in GROUPS)
    assert not any(variable.endswith("_raw") for variable in data.posterior.data_vars)
    means = az.summary(data, var_names=[name], round_to=6)["mean"].to_numpy(float)
    assert means == pytest.approx(fit.estimate(name).summary()["mean"].to_numpy(), rel=1e-4)

    loo, ours = az.loo(data), pw.compare([fit, fit]).iloc[0]
    assert loo.elpd == pytest.approx(ours["elpd"], abs=0.01)

    az.plot_ppc_dist(data, num_samples=5)
    az.plot_prior_posterior(data, var_names=[name])
    az.plot_trace(data, var_names=[name])


def test_one_lot(lot_fit):
    data = lot_fit.to_arviz()
    assert float(data.prior["p"].mean()) == pytest.approx(0.5, abs=0.03)
    expected = stats.binom.logpmf(7, 10, data.posterior["p"])
    np.testing.assert_allclose(data.log_likelihood["germinated"], expected, atol=1e-9)
    data.posterior["p"].values[:] = 0
    assert lot_fit.estimate().draws.min() > 0


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_pymcs_own_loo_sees_the_timing():
    fits = [
        pw.sample(course(12, curve=curve, dish_variation=False), seed=1, progress=False)
        for curve in ("weibull", "loglogistic")
    ]
    totals = [fit.to_arviz().log_likelihood["germinated"].values.sum(-1).mean() for fit in fits]
    table = pw.compare(fits)
    assert table.index[0] == 0
    assert totals[0] - totals[1] == pytest.approx(table["behind"].iloc[1], abs=3)
    assert table["behind"].iloc[1] > 20
