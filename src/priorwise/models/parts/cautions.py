"""Saying when the prior, and not the data, determines an answer."""

from typing import TYPE_CHECKING, Any

import numpy as np

from priorwise.models.design.matrix import spanned
from priorwise.models.design.targets import Targets
from priorwise.models.parts.predictor import Predictor
from priorwise.models.protocol import Posterior
from priorwise.results.estimate import Floats

if TYPE_CHECKING:
    from priorwise.models.trial.model import Trial

_WEAK = "the prior, more than the data, determines this. It needs more seeds or a wider prior."
_PULLED = "the prior pulls this away from the data. Widen it with prior=, unless you mean it."
# The default prior is worth just under one seed, so this parts two seeds from three.
_FEWEST_SEEDS = 3.4
# As a share of a covariate's range, so that year 0 is no extrapolation from years 1 to 15.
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
    return _noted(movement > np.maximum(sd, negligible), _PULLED) | _noted(weak, _WEAK)


def of_trial(trial: "Trial", draws: Posterior, where: Targets, values: Floats) -> dict[int, str]:
    """The notes for `values`, the average germination at `where`."""
    notes = led_by_prior(trial.predictor, draws, where, values, negligible=0.02)
    # A named group with few seeds leans on the other groups, and not on the prior.
    if not any(name in where.rows for name in trial.groups):
        mean, variance = values.mean(axis=(0, 1)), values.var(axis=(0, 1))
        # A Beta that is worth n seeds has the variance mean (1 - mean) / (n + 1).
        few = variance * (_FEWEST_SEEDS + 1) > mean * (1 - mean)
        notes = _noted(few & (variance > 0.02**2), _WEAK) | notes
    if unreplicated := _unreplicated(trial, where):
        notes = dict.fromkeys(range(len(where.labels)), unreplicated) | notes
    return extrapolated(where, trial.predictor) | notes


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
            notes |= _noted(where.any_row(~inside), note)
    return notes


def of_spread(sd: Floats, scale: float | None, between: Any) -> str:
    """A note if the data leave over half of the variance of an SD's half-normal prior."""
    if scale and sd.var() > (1 - 2 / np.pi) * scale**2 / 2:
        return (
            f"the prior, more than the data, determines the SD between {between}. "
            "It needs more of them, or a wider prior."
        )
    return ""


def _unreplicated(trial: "Trial", where: Targets) -> str:
    design = trial.design
    sown = design.cell[trial.trials > 0]
    spare_dishes = len(sown) - min(len(design.coefficients), len(np.unique(sown)))
    if trial.dish_variation and spare_dishes < 1 and trial.trials.max() > 1:
        return (
            "no treatment has replicate dishes, so the width of this interval comes from the "
            "prior on how dishes vary. For seeds tested singly, give dish_variation=False."
        )
    for name, levels in trial.predictor.groups.items():
        if name not in where.rows and len(levels.categories) <= len(design.coefficients):
            members = np.eye(len(levels.categories))[:, levels.codes]
            if spanned(design.matrix[design.cell].T, members).all():
                return (
                    f"each treatment has only one {name}, so the width of this interval comes "
                    f"from the prior on how they vary. For these ones, give by={name!r}."
                )
    return ""


def _noted(chosen: Any, note: str) -> dict[int, str]:
    return dict.fromkeys(np.flatnonzero(chosen).tolist(), note)
