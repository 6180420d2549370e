"""A small trial beside Bambi, and the calls on a fit that have no peer."""

import logging
import tempfile
import warnings
from pathlib import Path

import bambi
import matplotlib.pyplot as plt
import numpy as np
from harness import Row, alternate, seconds
from sampling_work import RUN

import priorwise as pw

COUNTS = {"successes": "germinated", "trials": "sown"}


def with_bambi(formula, data, sampler):
    model = bambi.Model(f"p(germinated, sown) ~ {formula}", data, family="beta_binomial")
    return model, model.fit(**RUN, inference_method=sampler, random_seed=1, progressbar=False)


def orobanche():
    import arviz

    data, found = pw.examples.orobanche(), {}
    cells = data.drop_duplicates(["genotype", "extract"]).sort_values(["genotype", "extract"])

    def ours():
        trial = pw.Trial(data, **COUNTS, formula="genotype * extract")
        fit = pw.sample(trial, **RUN, seed=1, progress=False)
        pw.diagnose(fit), pw.ppc(fit)
        found["ours"] = fit.estimate().summary()["mean"].to_numpy()

    def theirs(sampler):
        model, trace = with_bambi("genotype * extract", data, sampler)
        arviz.summary(trace)
        model.predict(trace, kind="response", inplace=False)
        means = model.predict(trace, data=cells, inplace=False)
        group = means["predictions"] if "predictions" in means else means["posterior"]
        found["theirs"] = group["mu"].mean(["chain", "draw"]).values

    calls = ours, lambda: theirs("pymc"), lambda: theirs("nutpie")
    alternate(*calls, rounds=1)
    mine, *others = alternate(*calls, rounds=2)
    # The default priors differ, which moves the means by about 0.01.
    np.testing.assert_allclose(found["ours"], found["theirs"], atol=0.025)
    yield Row("Orobanche: fit, diagnose, ppc and table", mine, "Bambi", min(others), 2)


def calls_on(name, fit, by):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "fit.nc"
        calls = {
            "summary of all pairs": lambda: fit.estimate(by=by).pairs().summary(),
            "ppc": lambda: pw.ppc(fit, seed=1),
            "plot, saved": lambda: pw.plot(fit, by=by).figure.savefig(Path(folder) / "fit.png"),
            "save": lambda: fit.save(saved),
            "load_fit": lambda: pw.load_fit(saved),
            "report": lambda: pw.report(fit, Path(folder) / "fit.html"),
        }
        for what, call in calls.items():
            yield Row(f"{what}: {name}", min(seconds(call) for _ in range(2)))
    plt.close("all")


def run():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    plt.switch_backend("agg")
    yield from orobanche()
    trial = pw.Trial(pw.examples.orobanche(), **COUNTS, formula="genotype * extract")
    yield from calls_on("Orobanche", pw.sample(trial, seed=1), by=["genotype", "extract"])
