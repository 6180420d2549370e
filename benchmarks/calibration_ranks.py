"""Simulation-based calibration (Talts and others 2018), under the default priors.

Each case draws parameters from the prior and data from them, and returns the model with the true
value of its variables. If model and sampler are right, each truth has a uniform rank.
"""

import numpy as np
import pandas as pd
from calibration_simulation import DAYS, beta_binomial, layout, loglogistic, scores
from scipy import special, stats

import priorwise as pw

# The chance that a right model fails, over all its quantities.
ALPHA = 0.01
THINNING = 5


def proportion(rng):
    p = rng.uniform(size=1)
    return pw.Proportion(rng.binomial(25, p), 25), {"p": p}


def plain_trial(rng, dish_variation=True):
    """Three treatments, each in four dishes of 50."""
    sheet, cells = layout(treatment=3, dish=4), rng.normal(0, 3, 3)
    dish_sd, truth = _dishes(rng, 3, 4)
    counts = beta_binomial(rng, 50, special.expit(np.repeat(cells, 4)), dish_sd)
    model = _trial(sheet, counts, 50, formula="C(treatment)", dish_variation=dish_variation)
    return model, truth | {"germination_coefficients": _from_first(cells)}


def wrong_likelihood(rng):
    """The same dishes, taken for binomial although they vary."""
    return plain_trial(rng, dish_variation=False)


def grouped_trial(rng):
    """Two treatments in four blocks, with two dishes of 25 for each pair."""
    sheet = layout(treatment=2, block=4, dish=2)
    group_sd, varying_sd, trend = abs(rng.normal(0, 1)), abs(rng.normal(0, 0.5)), rng.normal()
    levels = rng.normal(0, group_sd, 4)
    own = rng.normal(trend * levels, varying_sd)
    of_blocks = levels + np.outer([-1, 1], own)
    # The prior is on each treatment's average over the blocks at hand.
    cells = rng.normal(0, 3, 2) - of_blocks.mean(axis=1)
    dish_sd, truth = _dishes(rng, 2, 8)
    mean = special.expit(np.repeat((cells[:, None] + of_blocks).ravel(), 2))
    counts = beta_binomial(rng, 25, mean, dish_sd)
    model = _trial(sheet, counts, 25, formula="C(treatment)", groups="block")
    # A contrast has no sign of its own, so the model's is taken.
    sign = np.sign(model.design.effects()[0].to_axes[1, 0])
    return model, truth | {
        "germination_coefficients": _from_first(cells),
        "germination_group_sd": [group_sd],
        "germination_group_effects": levels,
        "germination_varying_sd": [varying_sd],
        "germination_varying_trends": [sign * trend],
        "germination_varying_effects": sign * own,
    }


def curve_with_a_ceiling(rng):
    """Two dishes of 50 at each of seven depths."""
    sheet, depth = layout(depth=7, dish=2), np.arange(7)
    # The level and the slope on the standardised depth share the variance of 6² equally.
    level, slope = rng.normal(0, 6 / np.sqrt(2), 2) / [1, depth.std()]
    intercept, ceiling = level - slope * depth.mean(), rng.normal(special.logit(0.95), 2)
    mean = special.expit(ceiling) * special.expit(intercept + slope * np.repeat(depth, 2))
    dish_sd = abs(rng.normal(0, 0.25))
    return _trial(sheet, beta_binomial(rng, 50, mean, dish_sd), 50, formula="depth"), {
        "germination_coefficients": [intercept, slope],
        "ceiling_coefficients": [ceiling],
        "dish_sd": dish_sd,
    }


def time_course(rng):
    """Two treatments, each in three dishes of 25 that are counted daily for 14 days."""
    sheet, shift_sd = layout(treatment=2, dish=3), abs(rng.normal(0, 0.15))
    treatment, shifts = sheet["treatment"], rng.normal(0, shift_sd, 6)
    maximum, log_slope = rng.normal(0, 2, 2), rng.normal(np.log(7), 0.75, 2)
    log_t50 = rng.normal(np.log(14 / 4), 1.2, 2) - shifts.reshape(2, 3).mean(axis=1)
    curves = loglogistic(np.exp(log_t50[treatment] + shifts), np.exp(log_slope[treatment]))
    dish_sd, truth = _dishes(rng, 2, 3)
    germinated = beta_binomial(rng, 25, special.expit(maximum[treatment]) * curves[:, -1], dish_sd)
    new = rng.multinomial(germinated, np.diff(curves, prepend=0) / curves[:, -1:])
    model = pw.TimeCourse(scores(new, sheet, 25), formula="C(treatment)")
    # A treatment with no timing to show gets none. Leaving out sets by their data keeps ranks even.
    if not model.setup.intervals.timed.all():
        return time_course(rng)
    return model, truth | {
        "maximum_coefficients": _from_first(maximum),
        "log_t50_coefficients": _from_first(log_t50),
        "log_t50_group_sd": [shift_sd],
        "log_t50_group_effects": shifts,
        "log_slope_coefficients": _from_first(log_slope),
    }


def hydrotime(rng):
    """Five water potentials, each in two dishes of 25 that are counted daily for 14 days."""
    sheet, shift_sd = layout(psi=np.linspace(0, -1, 5), dish=2), abs(rng.normal(0, 0.15))
    shifts, dish_sd = rng.normal(0, shift_sd, 10), abs(rng.normal(0, 0.25))
    centres = [special.logit(0.8), np.log(0.5 * 14 / 4), -0.8, np.log(0.25)]
    maximum, log_time, base, log_sd = values = rng.normal(centres, [2, 1.5, 1, 0.8])
    z = (sheet[["psi"]].to_numpy() - np.exp(log_time + shifts[:, None]) / DAYS - base) / np.exp(
        log_sd
    )
    curves = 0.999 * special.ndtr(z) + 0.001 * DAYS / (DAYS + 14 / 4)
    germinated = beta_binomial(rng, 25, special.expit(maximum) * curves[:, -1], dish_sd)
    # A series with no germination is refused.
    if not germinated.any():
        return hydrotime(rng)
    new = rng.multinomial(germinated, np.diff(curves, prepend=0) / curves[:, -1:])
    model = pw.Threshold(scores(new, sheet, 25), water="psi")
    truth = dict(zip(model.reported, values[:, None], strict=False))
    return model, truth | {"dish_t50_sd": shift_sd, "dish_effects": shifts, "dish_sd": dish_sd}


CASES = {
    case.__name__: case
    for case in (
        proportion,
        plain_trial,
        grouped_trial,
        curve_with_a_ceiling,
        time_course,
        hydrotime,
        wrong_likelihood,
    )
}


def one_set(name, seed):
    """The truth's rank, spread evenly over 0 to 1, for each quantity."""
    rng = np.random.default_rng(seed)
    model, truth = CASES[name](rng)
    run = {"chains": 2, "draws": 250, "tune": 250, "seed": int(rng.integers(2**31))}
    posterior = pw.sample(model, progress=False, **run).idata["posterior"]
    draws = {name: posterior[name].values[:, ::THINNING] for name in model.reported}
    true = _quantities(model, {name: np.array([[truth[name]]]) for name in draws})
    drawn = _quantities(model, draws)
    below = (drawn < true.iloc[0]).sum()
    return (below + rng.random(len(below))) / (len(drawn) + 1)


def uniformity(found):
    """Each quantity's p-value, with Bonferroni's allowance for all the tests made.

    Kolmogorov and Smirnov's test of the ranks finds a bias. Of their distance from the middle, it
    finds a posterior that is too narrow or too wide.
    """
    p = [stats.kstest(of, "uniform").pvalue for of in (found, (2 * found - 1).abs())]
    return pd.Series(np.minimum(np.min(p, axis=0) * np.size(p), 1), found.columns)


def _quantities(model, draws):
    # The likelihood's rank catches a fit that ignores its data (Modrak and others 2023).
    values, units = model.log_likelihood(draws)
    columns = {"log-likelihood": (values @ units).ravel()}
    for name, of in draws.items():
        for at, column in enumerate(of.reshape(of.shape[0] * of.shape[1], -1).T):
            columns[f"{name}[{at}]"] = column
    return pd.DataFrame(columns)


def _from_first(cells):
    return np.append(cells[0], cells[1:] - cells[0])


def _dishes(rng, treatments, each):
    """Each dish's SD, and the variables behind it."""
    shared, extra = abs(rng.normal(0, 0.25)), 0.05 * abs(rng.standard_t(4, treatments))
    truth = {"dish_sd": shared, "extra_dish_sd": extra}
    return np.repeat(np.hypot(shared, extra), each), truth


def _trial(sheet, counts, seeds, **options):
    return pw.Trial(sheet.assign(up=counts), successes="up", trials=seeds, **options)
