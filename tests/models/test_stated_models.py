"""`to_pymc()` is the stated model, and the sampler's graph is a second view of it."""

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from pymc.model.transform.conditioning import remove_value_transforms

import priorwise as pw
from priorwise.mcmc.fit import posterior
from priorwise.mcmc.routes import route_of
from priorwise.models.backend import UNCOMPILED
from priorwise.models.parts.intervals import log_likelihood_of_dishes

PLATES = pw.examples.orobanche().assign(block=np.arange(21) % 3, tray=np.arange(21) % 5)
COUNTS = {"successes": "germinated", "trials": "sown"}
# Made up. It has a skipped inspection, an early last count, an empty lot and an early one.
SHEET = pd.DataFrame(
    [
        ["a", 20, 1, 6, 5, 2],
        ["a", 25, 0, None, 14, 3],
        ["b", 30, 0, 2, 9, None],
        ["b", 20, 1, 0, 6, 7],
        ["empty", 20, 0, 0, 0, 0],
        ["early", 20, 15, 0, 0, 0],
    ],
    columns=["lot", "sown", "D2", "D3", "D5", "D9"],
)
pytestmark = pytest.mark.filterwarnings("ignore:The predictive check failed")
SCORES = pw.Scores.wide(SHEET, counts="new", trials="sown")
MODELS = {
    "lots": lambda: pw.Proportion([7, 0], [10, 4], prior=pw.Beta(2, 3)),
    "binomial": lambda: pw.Trial(PLATES, formula="extract", dish_variation=False, **COUNTS),
    "factorial": lambda: pw.Trial(PLATES, formula="genotype * extract", **COUNTS),
    "groups": lambda: pw.Trial(PLATES, formula="extract", groups="block", **COUNTS),
    "course": lambda: pw.TimeCourse(SCORES, formula="lot"),
    "binomial course": lambda: pw.TimeCourse(
        SCORES, formula="lot", curve="weibull", dish_variation=False
    ),
}


# Made up. Deaths rise with the dose from a control, in two lots.
DOSES = pd.DataFrame({"lot": np.repeat(["a", "b"], 10), "dose": np.repeat([0, 1, 3, 9, 27] * 2, 2)})
DOSES["germinated"] = [2, 3, 4, 6, 14, 17, 24, 26, 27, 28, 4, 5, 5, 4, 9, 8, 19, 22, 25, 24]
DOSES["sown"], DOSES["dead"] = 30, [0, 1, 2, 2] * 5
# These are not sampled here, since their densities are all that they add.
DENSITIES = {
    "ceilings by group": lambda: pw.Trial(
        DOSES, formula="log(dose)", groups="lot", link="probit", floor=False, **COUNTS
    ),
    "estimated floor": lambda: pw.Trial(DOSES, formula="lot * log(dose)", **COUNTS),
    "fixed floor": lambda: pw.Trial(DOSES, formula="lot * dose", floor=0.05, **COUNTS),
    "crossed groups": lambda: pw.Trial(
        PLATES, formula="extract", groups=["tray", "block"], link="probit", **COUNTS
    ),
    "viability": lambda: pw.Trial(DOSES, formula="dose", nonviable="dead", **COUNTS),
    "groups over time": lambda: pw.TimeCourse(series(), formula="C(temp)", groups="lot"),
    "lag and removed seeds": lambda: pw.TimeCourse(series(removed={"out": 3}), curve="lagged"),
    "hydrotime": lambda: pw.Threshold(series(), water="psi", distribution="gumbel"),
    "thermal time": lambda: pw.Threshold(series(), temperature="temp", above_optimum=True),
    "hydrothermal time": lambda: pw.Threshold(
        series(), water="psi", temperature="temp", formula="lot", above_optimum=True
    ),
}


def series(**options):
    """Simulated, under no model in particular."""
    levels = {"lot": ["a", "b"], "temp": [10, 20, 30], "psi": [0, -0.3, -0.6]}
    sheet = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    counts = np.random.default_rng(1).poisson(np.outer(1 + sheet["psi"], [1, 5, 4, 2]))
    sheet[["D2", "D3", "D5", "D9"]] = counts
    return pw.Scores.wide(sheet.assign(out=sheet.index % 3), counts="new", trials=30, **options)


def interpreted_density(model):
    """The sampler's log density at a point, with nothing compiled."""
    graph = model.sampler_graph()
    logp, shapes = graph.compile_logp(mode=UNCOMPILED), graph.named_vars_to_dims
    shapes = [[len(graph.coords[dim]) for dim in shapes.get(rv.name, ())] for rv in graph.free_RVs]
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])

    def density(point):
        parts = zip(graph.free_RVs, np.split(point, ends), shapes, strict=False)
        return logp({graph.rvs_to_values[rv].name: of.reshape(shape) for rv, of, shape in parts})

    return density


@pytest.mark.parametrize("kind", MODELS | DENSITIES)
def test_the_two_densities_differ_by_the_jacobian_alone(kind):
    model = (MODELS | DENSITIES)[kind]()
    route, stated = route_of(model), remove_value_transforms(model.to_pymc())
    assert sorted(variable.name for variable in stated.free_RVs) == sorted(model.reported)
    density, logp = interpreted_density(model), stated.compile_logp(mode=UNCOMPILED)

    def flat(points):
        values = route.variables(points[None], model.reported)
        return np.hstack([values[name][0].reshape(len(points), -1) for name in model.reported])

    def discrepancy(seed):
        point = route.start(seed)
        values = route.variables(point[None, None], model.reported)
        steps = 1e-6 * np.eye(len(point))
        jacobian = (flat(point + steps) - flat(point - steps)) / 2e-6
        theirs = logp({name: of[0, 0] for name, of in values.items()})
        return density(point) - theirs - np.linalg.slogdet(jacobian)[1]

    assert [discrepancy(1), discrepancy(2)] == pytest.approx([discrepancy(0)] * 2, abs=1e-5)


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    fit = pw.sample(MODELS[request.param](), seed=1, progress=False)
    return fit, fit.model.to_pymc(), fit.to_arviz()


def test_the_variables_have_the_manuals_names(fitted):
    fit, model, _ = fitted
    names = {
        "Proportion": {"p"},
        "Trial": {"germination"},
        "TimeCourse": {"maximum", "t50", "slope"},
    }
    assert names[type(fit.model).__name__] <= set(model.named_vars)
    assert [variable.name for variable in model.observed_RVs] == ["germinated"]
    assert "germinated ~ " in model.str_repr()
    assert "germinated" in pm.model_to_graphviz(model).source


def test_pymcs_predictions_are_ours(fitted):
    fit, model, data = fitted
    quiet = {"model": model, "random_seed": 1, "compile_kwargs": {"mode": UNCOMPILED}}
    after = pm.sample_posterior_predictive(data, progressbar=False, **quiet).posterior_predictive
    before = pm.sample_prior_predictive(2000, **quiet).prior_predictive
    ours_after = fit.model.replicate(posterior(fit), np.random.default_rng(1))
    for theirs, ours in [
        (after, ours_after),
        (data.posterior_predictive, ours_after),
        (before, pw.prior_predictive(fit.model, draws=2000, seed=2).draws),
    ]:
        counts = theirs["germinated"].values
        total = (counts[..., :-1].sum(axis=-1) if counts.ndim == 4 else counts).sum(axis=-1)
        assert total.mean() == pytest.approx(ours.sum(axis=-1).mean(), abs=0.15 * total.std())
        assert total.std() == pytest.approx(ours.sum(axis=-1).std(), rel=0.15)


def test_pymcs_log_likelihood_is_ours(fitted):
    fit, model, data = fitted
    few = data.isel(draw=slice(20))
    options = {"progressbar": False, "extend_inferencedata": False}
    theirs = pm.compute_log_likelihood(
        few, model=model, compile_kwargs={"mode": UNCOMPILED}, **options
    )
    ours = few.log_likelihood["germinated"].values
    if "log_t50_group_effects" in model.named_vars:
        # PyMC takes each dish's own speed as known, where ours is averaged over.
        draws = {name: values[:, :20] for name, values in posterior(fit).items()}
        setup = fit.model.setup
        maximum, (_, slope) = setup.fitted(draws)
        ours = log_likelihood_of_dishes(
            setup.intervals,
            setup.curve,
            [setup.log_t50.fitted(draws), slope],
            maximum,
            setup.spread(draws),
        )
    np.testing.assert_allclose(theirs["germinated"], ours, atol=1e-5)


@pytest.mark.parametrize(
    "kind", ["factorial", *(pytest.param(n, marks=pytest.mark.slow) for n in ("groups", "course"))]
)
def test_the_plain_route_gives_the_fast_routes_posterior(kind):
    model = MODELS[kind]()
    # With three blocks the effects have long tails, and 1,000 draws leave their SDs 8% out.
    run = {"draws": 4000, "seed": 1, "progress": False}
    fast, plain = (pw.sample(each, **run) for each in (model, model.to_pymc()))
    ours, theirs = pw.diagnose(fast).table, pw.diagnose(plain).table
    theirs = theirs.loc[ours.index]
    z = (ours["mean"] - theirs["mean"]) / np.hypot(ours["mcse"], theirs["mcse"])
    assert z.abs().max() < 4.5
    np.testing.assert_allclose(ours["sd"], theirs["sd"], rtol=0.15)
    name = "germination" if kind != "course" else "t50"
    assert np.isfinite(plain.estimate(name).summary()).all(axis=None)


def test_a_prediction_from_a_saved_fit_comes_from_the_posterior(tmp_path):
    lot = pw.Proportion(45, 50)
    fit = pw.sample(lot, seed=1)
    fit.save(tmp_path / "fit.nc")
    for data in (fit.to_arviz(), az.from_netcdf(tmp_path / "fit.nc")):
        with lot.to_pymc() as model:
            pm.Binomial("new", 100, model["p"], dims="lot")
            new = pm.sample_posterior_predictive(
                data,
                var_names=["new"],
                random_seed=1,
                progressbar=False,
                compile_kwargs={"mode": UNCOMPILED},
            )
        assert float(new.posterior_predictive["new"].mean()) == pytest.approx(
            100 * 46 / 52, abs=0.5
        )
