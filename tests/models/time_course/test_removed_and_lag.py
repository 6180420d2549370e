"""Seeds removed part-way, and the curve with a lag, against SciPy. Nothing here samples."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import integrate, special, stats

import priorwise as pw
from priorwise.models.backend import UNCOMPILED, evaluate
from priorwise.models.courses.curves import CURVES
from priorwise.models.parts import intervals
from priorwise.models.parts.final_counts import Spread, even_in_logits

DAYS, CURVE = np.array([2, 4, 7, 14]), stats.fisk(4, scale=5)


def course(new, mouldy, sown, **options):
    sheet = pd.DataFrame({"day": DAYS, "new": new, "mouldy": mouldy})
    counts = {"time": "day", "count": "new", "counts": "new", "removed": "mouldy"}
    return pw.TimeCourse(pw.Scores.long(sheet, trials=sown, **counts), **options)


def known(maximum, size=1):
    one = {"maximum": special.logit(maximum), "log_t50": np.log(5), "log_slope": np.log(4)}
    return {f"{name}_coefficients": np.full((1, size, 1), of) for name, of in one.items()}


@pytest.mark.parametrize("dish_sd", [1e-3, 0.1, 0.6])
@pytest.mark.parametrize(
    ("new", "mouldy", "sown"),
    [
        ([1, 6, 8, 2], [0, 5, 0, 0], 25),
        ([0, 2, 1, 0], [30, 10, 4, 0], 50),
        ([0, 0, 1, 0], [3] * 4, 20),
    ],
)
def test_a_removed_seed_counts_only_as_not_up_by_then(new, mouldy, sown, dish_sd):
    up, kept = CURVE.cdf(DAYS), sown - sum(mouldy[:-1])
    mean = 0.8 * up[-1]
    size = 1 / (16 * dish_sd**2 * mean * (1 - mean) + 1e-9)

    def given_its_own(quantile):
        own = stats.beta.ppf(quantile, mean * size, (1 - mean) * size) * up / up[-1]
        chances = np.diff(own, prepend=0, append=1).clip(0)
        others = stats.multinomial.pmf([*new, kept - sum(new)], kept, chances)
        return others * np.prod((1 - own[:-1]) ** mouldy[:-1])

    points = np.geomspace(1e-8, 0.5, 12)
    expected = integrate.quad(given_its_own, 0, 1, epsabs=0, epsrel=1e-6, points=points, limit=200)
    data, parameters = course(new, mouldy, sown).setup.intervals, [np.log([5.0]), np.array([4.0])]
    spread = Spread(np.array([dish_sd]), even_in_logits)
    found = intervals.log_likelihood_of_dishes(
        data, CURVES["loglogistic"], parameters, np.array([0.8]), spread
    )
    assert found[0] == pytest.approx(np.log(expected[0]), abs=1e-4)


def test_removing_seeds_does_not_lower_the_maximum():
    """These are the counts expected at 80%, with a fifth of the seeds taken out on day 2."""
    up = 0.8 * CURVE.cdf(DAYS)
    new = np.diff(up, prepend=0) * 10_000 * np.array([1, *[1 - 0.2 / (1 - up[0])] * 3])
    model = course(new.round(), [2000, 0, 0, 0], 10_000)
    maxima = np.arange(0.6, 0.9, 0.01)
    logs = [model.log_likelihood(known(each))[0].item() for each in maxima]
    assert maxima[np.argmax(logs)] == pytest.approx(0.8)

    draws, stated = known(0.8, 2000), remove_value_transforms(model.to_pymc())
    point = {name: of[0, 0] for name, of in draws.items()}
    logp = stated.compile_logp(stated.observed_RVs, mode=UNCOMPILED)
    assert logp(point) == pytest.approx(max(logs))
    ours = model.replicate(draws, np.random.default_rng(1))[0].mean(axis=0)
    theirs = pm.draw(pm.do(stated, point)["germinated"], 200, 1, mode=UNCOMPILED).mean(axis=0)
    assert ours == pytest.approx(new, rel=0.02)
    assert theirs[0, :-1] == pytest.approx(new, rel=0.02)
    assert pw.TimeCourse.from_record(model.record()).scores == model.scores


@pytest.mark.parametrize("lag", [1e-6, 0.3, 0.7, 0.95])
def test_the_lagged_curve_is_a_shifted_weibull_with_a_rounded_start(lag):
    curve, shares = CURVES["lagged"], np.array([1e-4, 0.2, 0.5, 0.9, 0.99])
    times = curve.time_of(shares, np.log(7), 1.5 / (1 - lag), lag)
    up = evaluate(curve, [0, *times], np.log(7), 1.5 / (1 - lag), lag)[0]
    assert up == pytest.approx([0, *shares], rel=1e-4)
    shifted = stats.weibull_min(1.5, 7 * lag, 7 * (1 - lag) / np.log(2) ** (1 / 1.5))
    assert shifted.cdf(times) == pytest.approx(shares, abs=0.01)
