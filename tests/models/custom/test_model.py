"""A PyMC model of the user's own, through every verb."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from pytensor.compile.ops import FromFunctionOp
from scipy import integrate, special, stats

import priorwise as pw

COUNTS = [2, 0, 3, 1, 2]


def poisson(counts=COUNTS):
    with pm.Model() as model:
        rate = pm.Gamma("rate", 1, 1, initval=2.0)
        pm.Deterministic("common", rate > 1.5)
        pm.Poisson("nests", rate, observed=pm.Data("seen", counts))
    return model


def fitted(model):
    return pw.sample(model, seed=1, progress=False)


@pytest.fixture(scope="module")
def nests():
    return fitted(poisson())


@pytest.fixture(scope="module")
def grid():
    """A matrix of means, with labels that a file or a figure could act on, and a simplex."""
    truth = np.arange(6.0).reshape(2, 3)
    with pm.Model(coords={"site": ["<b>", "$x$"], "year": [2020, 2021, 2022]}) as model:
        mean = pm.Normal("mean", 0, 10, dims=("site", "year"))
        pm.Deterministic("change", mean - mean[:, 0][:, None], dims=("site", "year"))
        pm.Normal("height", mean, 1, observed=truth + np.array([-1, 1, 0, 0])[:, None, None])
        pm.Multinomial("kinds", 10, pm.Dirichlet("shares", np.ones(3)), observed=[5, 3, 2])
    return fitted(model)


def test_the_posterior_is_the_conjugate_one(nests):
    gamma = stats.gamma(9, scale=1 / 6)
    assert pw.diagnose(nests).passed
    assert nests.estimate("rate").above(1.5) == pytest.approx(gamma.sf(1.5), abs=0.04)
    assert pw.cross_check(nests, exact={"rate": gamma}).passed
    assert pw.cross_check(nests, exact={"rate": stats.gamma(9, scale=1 / 5)}).outcome == "failed"
    by_integration = pw.cross_check(nests)
    assert by_integration.passed
    assert by_integration.table.loc[("rate", "mean"), "independent"] == pytest.approx(1.5, abs=1e-3)
    assert nests.predict().summary()["mean"].to_numpy() == pytest.approx(1.5, abs=0.1)


def test_integration_serves_a_prior_with_no_closed_form():
    with pm.Model() as model:
        p = pm.Deterministic("p", pm.math.invlogit(pm.Normal("logit_p", 0, 1.5)))
        pm.Binomial("germinated", 10, p, observed=7)
    fit = fitted(model)

    def moment(power):
        def term(z):
            p = special.expit(z)
            return p**power * stats.binom.pmf(7, 10, p) * stats.norm.pdf(z, 0, 1.5)

        return integrate.quad(term, -10, 10)[0]

    check = pw.cross_check(fit)
    assert check.passed
    assert check.table.loc[("p", "mean"), "independent"] == pytest.approx(
        moment(1) / moment(0), abs=3e-4
    )
    assert pw.ppc(fit).passed


def test_variables_of_any_shape(grid):
    means = grid.estimate("mean")
    assert means.labels.names == ["site", "year"]
    assert means.summary()["mean"].to_numpy() == pytest.approx(np.arange(6), abs=0.05)
    assert means.contrast({"site": "<b>"}).summary()["mean"].to_numpy() == pytest.approx(
        3, abs=0.06
    )
    check = pw.diagnose(grid)
    assert check.passed
    assert "mean[$x$, 2021]" in check.table.index
    assert "change[<b>, 2020]" in check.messages[0]
    assert "shares[2]" in repr(grid)
    precision = 4 + 1 / 100
    exact = {
        "mean": stats.norm(np.arange(6).reshape(2, 3) * 4 / precision, precision**-0.5),
        "shares": pw.Beta([6, 4, 3], [7, 9, 10]),
    }
    assert pw.cross_check(grid, exact=exact).passed
    assert pw.cross_check(grid).outcome == "not made"
    assert pw.ppc(grid).passed


def test_it_is_saved_as_draws_and_takes_its_model_back(grid, tmp_path):
    grid.save(tmp_path / "fit.nc")
    loaded = pw.load_fit(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(
        loaded.estimate("mean").summary(), grid.estimate("mean").summary()
    )
    pd.testing.assert_frame_equal(pw.diagnose(loaded).table, pw.diagnose(grid).table)
    assert {pw.ppc(loaded).outcome, pw.cross_check(loaded).outcome} == {"not made"}
    with pytest.raises(pw.InputError, match=r"load_fit\(path, model="):
        pw.compare([loaded, loaded])
    assert "mean" in loaded.to_arviz().posterior
    loaded.save(tmp_path / "again.nc")
    whole = pw.load_fit(tmp_path / "again.nc", model=grid.model.to_pymc())
    pd.testing.assert_frame_equal(pw.ppc(whole).table, pw.ppc(grid).table)
    with pytest.raises(pw.InputError, match="this model has rate"):
        pw.load_fit(tmp_path / "fit.nc", model=poisson())
    for fit, unmade in ((grid, 1), (loaded, 2)):
        page = pw.report(fit, tmp_path / "fit.html").read_text("utf-8")
        assert page.count(">not made<") == unmade
        assert all(
            word not in page for word in ("<b>", "seeds", "A figure is left out", 'id="failed"')
        )


def test_a_file_refuses_a_model_with_other_data(nests, tmp_path):
    nests.save(tmp_path / "fit.nc")
    with pytest.raises(pw.InputError, match="other data"):
        pw.load_fit(tmp_path / "fit.nc", model=poisson([9, 9, 9, 9, 9]))


def test_every_plot(grid, nests):
    assert len(pw.plot(grid).axes) == 3
    assert pw.plot(grid, parameters="shares").get_xlabel() == "shares"
    for kind in ("trace", "rank"):
        assert len(pw.plot(grid, kind=kind).axes) == 12
    for result in (nests, pw.ppc(nests), pw.cross_check(nests), grid.estimate("mean")):
        pw.plot(result).figure.canvas.draw()


def test_changing_the_model_afterwards_leaves_the_fit_alone():
    model = poisson()
    fit = fitted(model)
    pm.set_data({"seen": [40, 50, 60]}, model=model)
    assert pw.ppc(fit).table["observed"].iloc[0] == np.mean(COUNTS)


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_ppc_and_compare_find_overdispersion():
    counts = stats.nbinom(1, 0.15).rvs(60, random_state=1)
    with pm.Model() as wide:
        pm.NegativeBinomial(
            "nests", mu=pm.Gamma("rate", 1, 0.1), alpha=pm.Exponential("k", 0.5), observed=counts
        )
    fits = {"Poisson": fitted(poisson(counts)), "wide": fitted(wide)}
    assert [pw.ppc(fit).outcome for fit in fits.values()] == ["failed", "passed"]
    table = pw.compare(fits)
    assert table.index.tolist() == ["wide", "Poisson"]
    # Without one count, the rest predict it as a negative binomial.
    exact = stats.nbinom.logpmf(counts, 1 + counts.sum() - counts, 60 / 61).sum()
    assert table.loc["Poisson", "elpd"] == pytest.approx(exact, abs=0.7)


def test_prior_predictive():
    counts = pw.prior_predictive(poisson(), draws=4000, seed=1)
    assert counts.below(0.5).to_numpy() == pytest.approx(0.5, abs=0.03)


def test_diagnose_takes_the_draws_of_pm_sample():
    quiet = {
        "chains": 4,
        "random_seed": 1,
        "progressbar": False,
        "compute_convergence_checks": False,
    }
    sampled = pm.sample(model=poisson(), nuts_sampler="nutpie", **quiet)
    assert pw.diagnose(sampled).passed
    assert pw.diagnose(sampled).table.index.tolist() == ["rate", "common"]
    sampled.posterior["rate"].values[0] += 1
    assert "disagree about rate" in pw.diagnose(sampled).messages[0]
    with pm.Model():
        pm.Bernoulli("present", 0.3)
        check = pw.diagnose(pm.sample(cores=1, **quiet))
    assert check.passed
    assert "not from NUTS" in check.messages[0]


def discrete():
    pm.Binomial("caught", pm.Poisson("animals", 20), 0.3, observed=5)


def impossible():
    pm.Binomial("germinated", 10, pm.Beta("p", 1, 1), observed=12)


def no_gradient():
    opaque = FromFunctionOp(np.asarray, [pt.dscalar], [pt.dscalar], None)
    pm.Normal("y", opaque(pm.Normal("x")), observed=1.0)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (discrete, "cannot sample animals, which takes whole numbers"),
        (impossible, "germinated has probability 0"),
        (no_gradient, "needs the gradient"),
        (lambda: pm.Normal("y", observed=1.0), "nothing to estimate"),
        (lambda: pm.Normal("x", dtype="float32"), "single precision"),
    ],
)
def test_a_model_that_nuts_cannot_sample_is_explained(build, message):
    with pm.Model() as model:
        build()
    with pytest.raises(pw.InputError, match=message):
        fitted(model)


@pytest.mark.parametrize(
    ("exact", "message"),
    [
        ({"rat": stats.norm()}, "Did you mean 'rate'"),
        ({"rate": stats.gamma}, "with its parameters"),
        ({"rate": stats.gamma(-1)}, "0 valid sets"),
        ({"rate": stats.gamma([1, 2])}, "2 valid sets"),
        (stats.norm(), "variable: distribution"),
    ],
)
def test_a_bad_closed_form_is_explained(nests, exact, message):
    with pytest.raises(pw.InputError, match=message):
        pw.cross_check(nests, exact=exact)


class Sceptical(pw.Proportion):
    def to_pymc(self):
        with super().to_pymc() as model:
            pm.Binomial("earlier", 50, model["p"], observed=[0], dims="lot")
        return model


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_a_subclass_that_overrides_the_model_gets_its_own_posterior(tmp_path):
    for kind, mean in ((Sceptical, 8 / 62), (pw.Proportion, 8 / 12), (Sceptical, 8 / 62)):
        fit = fitted(kind(7, 10))
        assert fit.estimate().summary()["mean"].item() == pytest.approx(mean, abs=0.01)
    assert pw.cross_check(fit).passed
    assert "value of earlier" in pw.ppc(fit).table.index
    with pytest.raises(pw.InputError, match="no closed form"):
        pw.exact(fit.model)
    fit.save(tmp_path / "fit.nc")
    assert "earlier ~ Binomial" in pw.load_fit(tmp_path / "fit.nc").model.describe()[0]
    assert type(pw.load_fit(tmp_path / "fit.nc", model=Sceptical(7, 10)).model) is Sceptical
