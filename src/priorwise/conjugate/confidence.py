"""Confidence intervals for a proportion, to set beside the credible one."""

import numpy as np
from scipy import special

from priorwise.core.arrays import Floats
from priorwise.results import beta_functions


def clopper_pearson(successes: Floats, trials: Floats, level: float) -> Floats:
    """The limits at which a one-sided binomial test just rejects."""
    score = [[special.ndtri((1 - level) / 2)]]

    def lower_logit(hits: Floats, misses: Floats) -> Floats:
        logit = beta_functions.quantiles(np.maximum(hits, 1.0), misses + 1.0, score)[0]
        return np.where(hits == 0, -np.inf, logit)

    failures = trials - successes
    return special.expit([lower_logit(successes, failures), -lower_logit(failures, successes)])


def wilson(successes: Floats, trials: Floats, level: float) -> Floats:
    """The limits at which the score test just rejects."""
    z = -special.ndtri((1 - level) / 2)
    spread = z * np.sqrt(successes / np.maximum(trials, 1) * (trials - successes) + z * z / 4)
    lower, upper = (successes + z * z / 2 + np.array([-spread, spread])) / (trials + z * z)
    return np.array([np.where(successes == 0, 0, lower), np.where(successes == trials, 1, upper)])


METHODS = {"clopper_pearson": clopper_pearson, "wilson": wilson}
