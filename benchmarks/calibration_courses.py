"""Simulated time courses, counted daily. Dishes vary by 0.25 logits, and by 7% in speed."""

import numpy as np
import pandas as pd
from calibration_simulation import (
    DAYS,
    Experiment,
    average,
    course,
    difference,
    dish_shares,
    estimate,
    layout,
    loglogistic,
    new_seeds,
    scores,
)
from scipy import optimize, stats
from scipy.special import expit, ndtr

import priorwise as pw

DISH_SD = 0.25
SPEED_SD = 0.07


def one_curve(rng, curve, maximum, times, /, *, days=DAYS, seeds=25, **options):
    """Four dishes. `curve` takes times to the share that is up, and `times` names percentiles."""
    speeds = rng.lognormal(0, SPEED_SD, (4, 1))
    shares = dish_shares(rng, np.full(4, maximum), DISH_SD)
    model = course(rng, layout(dish=4), seeds, shares, curve(days / speeds), days, **options)
    questions = {"maximum": estimate(maximum, "maximum")}
    for name in times:
        share = float(name[1:]) / 100
        time = optimize.brentq(lambda at, share=share: curve(at) - share, 1e-3, 1e3)
        questions[name] = estimate(time, name)
    return Experiment(model, questions)


def finished(rng):
    return one_curve(rng, stats.fisk(6, scale=5).cdf, 0.8, ["t50", "t90"])


def stopped(rng, done):
    """The last count is when this share of the germination has happened."""
    t50 = 14 / stats.fisk(5).ppf(done)
    return one_curve(rng, stats.fisk(5, scale=t50).cdf, 0.8, ["t50"])


def weibull(rng):
    curve = stats.weibull_min(3.5, scale=7).cdf
    return one_curve(rng, curve, 0.6, ["t10", "t50"], seeds=50, curve="weibull")


def two_flushes(rng):
    """Half of the seeds come near day 4, and 35% near day 18."""

    def curve(time):
        return (
            0.5 * stats.fisk.cdf(time, 6, scale=4) + 0.35 * stats.fisk.cdf(time, 10, scale=18)
        ) / 0.85

    return one_curve(rng, curve, 0.85, ["t50"], days=np.arange(2, 29, 2))


def lag(rng, **options):
    """Nothing comes for five days, and then a steady share of the rest each day."""
    curve = stats.expon(5, 3).cdf
    return one_curve(rng, curve, 0.85, ["t50", "t90"], days=np.arange(1, 29), seeds=50, **options)


def wrong_timing(rng):
    """The rate rises with temperature and then collapses, which no parabola follows."""
    temp, t50, days = np.arange(5, 36, 5), np.array([12, 6, 4, 3, 2.4, 2, 5]), np.arange(1, 29)
    curves = loglogistic(np.repeat(t50, 3) * rng.lognormal(0, SPEED_SD, 21), 6, days)
    shares = dish_shares(rng, np.full(21, 0.9), DISH_SD)
    sheet = layout(temp=temp, dish=3)
    model = course(rng, sheet, 50, shares, curves, days, formula="poly(temp, 2)")
    return Experiment(model, {"t50": estimate(t50, "t50", at={"temp": temp})})


def salt_series(rng):
    """Salt slows a log-normal curve and lowers its maximum, in a lot that is 92% viable."""
    salt, days = np.arange(0, 251, 50), np.arange(1, 22)
    t50, maximum = 3 * np.exp(salt / 300), 0.92 * expit((190 - salt) / 30)
    own = np.repeat(t50, 3) * rng.lognormal(0, SPEED_SD, 18)
    curves = ndtr(np.log(days / own[:, None]) / 0.3)
    shares = dish_shares(rng, np.repeat(maximum, 3), DISH_SD)
    sheet = layout(salt=salt, dish=3)
    return Experiment(
        course(rng, sheet, 50, shares, curves, days, formula="salt", curve="lognormal"),
        {
            "maximum": estimate(maximum, "maximum", at={"salt": salt}),
            "t50": estimate(t50, "t50", at={"salt": salt}),
        },
    )


def dark_dishes(rng):
    """Four dishes in the light, and four in the dark that are counted once, on the last day."""
    sheet, maximum = layout(light=["dark", "light"], dish=4), np.array([0.5, 0.85])
    curves = loglogistic(np.repeat([7, 4], 4) * rng.lognormal(0, SPEED_SD, 8), 6)
    new = new_seeds(rng, 25, dish_shares(rng, np.repeat(maximum, 4), DISH_SD), curves).astype(float)
    new[:4, -1], new[:4, :-1] = new[:4].sum(axis=1), np.nan
    final = maximum * loglogistic([7, 4], 6)[:, -1]
    return Experiment(
        pw.TimeCourse(scores(new, sheet, 25), formula="light"),
        {
            "final germination": estimate(final, "germination", time=14),
            "t50 in the light": estimate(4, "t50", at={"light": "light"}),
        },
    )


def mouldy_seeds(rng):
    """At each of the first five counts, a tenth of the seeds that are left is taken out."""
    curve, rows = stats.fisk(5, scale=5), []
    for dish, share in enumerate(dish_shares(rng, np.full(4, 0.8), DISH_SD)):
        times = curve.rvs(50, rng) * rng.lognormal(0, SPEED_SD)
        times[rng.random(50) > share] = np.inf
        for day in DAYS:
            up, out = times <= day, rng.random(len(times)) < 0.1 * (day <= 5)
            rows.append([dish, day, up.sum(), (out & ~up).sum()])
            times = times[~up & ~out]
    sheet = pd.DataFrame(rows, columns=["dish", "day", "new", "out"])
    counts = {"time": "day", "count": "new", "counts": "new", "removed": "out", "dish": "dish"}
    model = pw.TimeCourse(pw.Scores.long(sheet, trials=50, **counts))
    return Experiment(model, {"maximum": estimate(0.8, "maximum"), "t50": estimate(5, "t50")})


def accessions(rng):
    """Eight accessions, each with its own response to chilling, in two dishes of 25."""
    sheet, sides = layout(accession=8, chill=["no", "yes"], dish=2), np.array([-0.5, 0.5])
    logits = rng.normal(0.5, 0.8, (8, 1)) + rng.normal(0.8, 0.5, (8, 1)) * sides
    t50 = np.exp(rng.normal(np.log(6), 0.3, (8, 1)) + rng.normal(-0.3, 0.15, (8, 1)) * sides)
    own, days = np.repeat(t50.ravel(), 2) * rng.lognormal(0, SPEED_SD, 32), np.arange(2, 29, 2)
    curves = loglogistic(own, np.repeat(rng.lognormal(np.log(6), 0.25, 8), 4), days)
    shares = expit(rng.normal(np.repeat(logits.ravel(), 2), DISH_SD))
    overall = average(0.5 + 0.8 * sides, np.sqrt(0.8**2 + 0.5**2 / 4 + DISH_SD**2))
    each = {"by": ["accession", "chill"]}
    return Experiment(
        course(rng, sheet, 25, shares, curves, days, formula="chill", groups="accession"),
        {
            "average effect on the maximum": difference(overall[1] - overall[0], "no", "maximum"),
            "effect on t50": difference(np.diff(6 * np.exp(-0.3 * sides)), "no", "t50"),
            "each maximum": estimate(average(logits, DISH_SD).ravel(), "maximum", **each),
            "each t50": estimate(t50.ravel(), "t50", **each),
        },
    )


def two_speeds(rng):
    """A sheet with a t50 of 5 days in one treatment and 7.5 in the other, in four dishes each."""
    sheet, days = layout(treatment=["A", "B"], dish=4), np.arange(1, 22)
    curves = loglogistic(np.repeat([5, 7.5], 4) * rng.lognormal(0, SPEED_SD, 8), 6, days)
    new = new_seeds(rng, 25, dish_shares(rng, np.full(8, 0.8), DISH_SD), curves)
    return scores(new, sheet, 25, days)
