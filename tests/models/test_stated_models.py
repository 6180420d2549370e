"""`to_pymc()` is the stated model, and the sampler's graph is a second view of it."""

import numpy as np
import pandas as pd
import pytest
from pymc.model.transform.conditioning import remove_value_transforms

import priorwise as pw
from priorwise.mcmc.routes import route_of
from priorwise.models.backend import UNCOMPILED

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
SCORES = pw.Scores.wide(SHEET, counts="new", trials="sown")
MODELS = {
    "lots": lambda: pw.Proportion([7, 0], [10, 4], prior=pw.Beta(2, 3)),
    "binomial": lambda: pw.Trial(PLATES, formula="extract", dish_variation=False, **COUNTS),
    "factorial": lambda: pw.Trial(PLATES, formula="genotype * extract", **COUNTS),
    "crossed groups": lambda: pw.Trial(
        PLATES, formula="extract + plate", groups=["tray", "block"], link="probit", **COUNTS
    ),
    "course": lambda: pw.TimeCourse(SCORES, formula="lot"),
    "binomial course": lambda: pw.TimeCourse(
        SCORES, formula="lot", curve="weibull", dish_variation=False
    ),
}


@pytest.mark.parametrize("kind", MODELS)
def test_the_two_densities_differ_by_the_jacobian_alone(kind):
    model = MODELS[kind]()
    route, stated = route_of(model), remove_value_transforms(model.to_pymc())
    assert sorted(variable.name for variable in stated.free_RVs) == sorted(model.reported)
    density, logp = route.density(), stated.compile_logp(mode=UNCOMPILED)

    def flat(points):
        values = route.variables(points[None], model.reported)
        return np.hstack([values[name][0].reshape(len(points), -1) for name in model.reported])

    def discrepancy(seed):
        point = route.start(seed)
        values = route.variables(point[None, None], model.reported)
        steps = 1e-6 * np.eye(len(point))
        jacobian = (flat(point + steps) - flat(point - steps)) / 2e-6
        theirs = logp({name: of[0, 0] for name, of in values.items()})
        return density(point)[0] - theirs - np.linalg.slogdet(jacobian)[1]

    assert [discrepancy(1), discrepancy(2)] == pytest.approx([discrepancy(0)] * 2, abs=1e-5)
