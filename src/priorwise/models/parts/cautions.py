"""Saying when the prior, and not the data, determines an answer."""

from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.design.targets import Targets
from priorwise.models.parts.predictor import Predictor
from priorwise.models.protocol import Posterior

WEAK = "the prior, more than the data, determines this. It needs more seeds or a wider prior."
_PULLED = "the prior pulls this away from the data. Widen it with prior=, unless you mean it."
# A covariate may lie this share of its range beyond the data, so that year 0 is not called an
# extrapolation from years 1 to 15.
_NEAR = 0.1


def led_by_prior(
    predictor: Predictor, draws: Posterior, where: Targets, values: Floats, negligible: float
) -> dict[int, str]:
    """A note for each label whose `values` owe much to the prior on the predictor.

    Either the data leave over half of the prior's variance, or a weaker prior would move the
    answer by over one posterior SD and by more than is `negligible`. That movement is the
    covariance with the log prior (power-scaling: Kallioinen and others 2023).
    """
    matrix = predictor.design.rows(where.rows)
    coefficients = draws[f"{predictor.name}_coefficients"].reshape(-1, matrix.shape[1])
    covariance = np.atleast_2d(np.cov(coefficients, rowvar=False))
    variance = ((matrix @ covariance) * matrix).sum(axis=1)
    log_prior = predictor.log_prior(draws).ravel()
    flat = values.reshape(len(log_prior), -1)
    sd = flat.std(axis=0)
    movement = np.abs((log_prior - log_prior.mean()) @ flat) / len(flat)
    # At 0% or 100% the predictor stays wide, although the data have settled the answer.
    settled = (sd <= negligible) & where.any_row(variance > 1)
    weak = where.any_row(variance > predictor.prior_variance(matrix) / 2) & ~settled
    return noted(movement > np.maximum(sd, negligible), _PULLED) | noted(weak, WEAK)


def extrapolated(where: Targets, *predictors: Predictor) -> dict[int, str]:
    """A note for each label whose covariates lie well beyond the data."""
    notes: dict[int, str] = {}
    for design in (predictor.design for predictor in predictors):
        for name in design.covariates:
            low, high = design.frame[name].min(), design.frame[name].max()
            margin = _NEAR * (high - low)
            inside = where.rows[name].astype(float).between(low - margin, high + margin)
            span = f"{name} {low:g} to {high:g}"
            note = f"this lies outside the data ({span}), so it rests on the formula."
            notes |= noted(where.any_row(~inside), note)
    return notes


def of_spread(sd: Floats, scale: float | None, between: Any) -> str:
    """A note if the data leave over half of the variance of an SD's half-normal prior."""
    if scale and sd.var() > (1 - 2 / np.pi) * scale**2 / 2:
        return (
            f"the prior, more than the data, determines the SD between {between}. "
            "It needs more of them, or a wider prior."
        )
    return ""


def noted(chosen: Any, note: str) -> dict[int, str]:
    """The same note at each chosen position."""
    return dict.fromkeys(np.flatnonzero(chosen).tolist(), note)
