"""Simulated experiments, made with NumPy and SciPy alone so that they also check the models."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

import priorwise as pw

DAYS = np.arange(1, 15)
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


class Question(NamedTuple):
    """`ask` takes a fit to an Estimate, whose true values are `truth`."""

    ask: Callable[[Any], Any]
    truth: Any


class Experiment(NamedTuple):
    model: Any
    questions: dict[str, Question]


def estimate(truth, *quantity, **options):
    return Question(lambda fit: fit.estimate(*quantity, **options), truth)


def difference(truth, reference, *quantity, **options):
    return Question(lambda fit: fit.estimate(*quantity, **options).contrast(reference), truth)


def layout(**levels):
    """A row for each combination. A number stands for that many, counted from 0."""
    values = [range(of) if isinstance(of, int) else of for of in levels.values()]
    return pd.MultiIndex.from_product(values, names=list(levels)).to_frame(index=False)


def average(logits, sd):
    """The mean of a logit-normal share."""
    shares = special.expit(np.asarray(logits, float)[..., None] + sd * _NODES)
    return np.average(shares, axis=-1, weights=_WEIGHTS)


def dish_shares(rng, averages, sd):
    """Logit-normal shares with these averages. The models assume a Beta, which differs."""
    averages = np.clip(averages, 1e-9, 1 - 1e-9)
    distinct, which = np.unique(averages, return_inverse=True)
    centres = [optimize.brentq(lambda at, p=p: average(at, sd) - p, -40, 40) for p in distinct]
    return special.expit(rng.normal(np.array(centres)[which], sd))


def beta_binomial(rng, seeds, mean, dish_sd):
    """Counts from the models' own likelihood."""
    mean = np.clip(mean, 1e-12, 1 - 1e-12)
    alpha, beta = 1 / (16 * dish_sd**2 * (1 - mean)), 1 / (16 * dish_sd**2 * mean)
    return rng.binomial(seeds, rng.beta(alpha, beta))


def loglogistic(t50, slope, days=DAYS):
    """The share of each dish's germinating seeds that is up on each day."""
    return special.expit(np.reshape(slope, (-1, 1)) * np.log(days / np.reshape(t50, (-1, 1))))


def trial(rng, sheet, seeds, shares, **options):
    """A Trial in which each dish has this share of its own."""
    counts = sheet.assign(germinated=rng.binomial(seeds, shares))
    return pw.Trial(counts, successes="germinated", trials=seeds, **options)


def scores(new, sheet, seeds, days=DAYS):
    counts = pd.DataFrame(new, columns=[f"Day{day}" for day in days])
    columns = sheet.drop(columns="dish", errors="ignore")
    return pw.Scores.wide(pd.concat([columns, counts], axis=1), counts="new", trials=seeds)


def new_seeds(rng, seeds, maximum, curves):
    """Each dish's count at each inspection."""
    chances = np.diff(np.reshape(maximum, (-1, 1)) * curves, prepend=0, append=1)
    return rng.multinomial(seeds, np.maximum(chances, 0))[:, :-1]


def course(rng, sheet, seeds, maximum, curves, days=DAYS, **options):
    """A TimeCourse in which each dish has this maximum and this curve of its own."""
    new = new_seeds(rng, seeds, maximum, curves)
    return pw.TimeCourse(scores(new, sheet, seeds, days), **options)
