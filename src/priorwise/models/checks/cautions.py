"""Saying when the prior, and not the data, determines an answer."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, variances
from priorwise.core.errors import listed
from priorwise.models.design.matrix import Design
from priorwise.models.design.targets import Targets
from priorwise.models.design.treatments import positions_in
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.share import Share
from priorwise.models.protocol import Posterior

WEAK = "the prior, more than the data, determines this. It needs more data or a wider prior."
_PULLED = "the prior pulls this away from the data. Widen it with prior=, unless you mean it."
# A covariate may lie this share of its range beyond the data, so that year 0 is not called an
# extrapolation from years 1 to 15.
_NEAR = 0.1
# An average may hold this share of untested combinations without a note.
_FEW_UNTESTED = 0.2
_NEGLIGIBLE_SHARE = 0.02
# An answer that is worth fewer seeds than this gets a note. The default prior is worth just under
# one seed, so the note falls on two seeds of data and not on three.
_MIN_SEEDS = 3.4


def led_by_prior(
    predictor: Predictor, draws: Posterior, where: Targets, values: Floats, negligible: float
) -> dict[int, str]:
    """A note for each label whose `values` owe much to the prior on the predictor.

    Either the prior pulls them, or the data leave over half of its variance.
    """
    matrix = predictor.design.rows(where.rows)
    coefficients = draws[f"{predictor.name}_coefficients"].reshape(-1, matrix.shape[1])
    covariance = np.atleast_2d(np.cov(coefficients, rowvar=False))
    variance = ((matrix @ covariance) * matrix).sum(axis=1)
    # At 0% or 100% the predictor stays wide, although the data have settled the answer.
    settled = (variances(values) <= negligible**2) & where.any_row(variance > 1)
    weak = where.any_row(variance > predictor.prior_variance(matrix) / 2) & ~settled
    return _pulled(predictor.log_prior(draws), values, negligible) | noted(weak, WEAK)


def of_share(share: Share, draws: Posterior, where: Targets, values: Floats) -> dict[int, str]:
    """As `led_by_prior`, for a Share."""
    if not share.is_limited:
        return led_by_prior(share.predictor, draws, where, values, _NEGLIGIBLE_SHARE)
    # On a plateau the predictor stays wide, so only the answer itself can show weak data.
    log_prior = sum(predictor.log_prior(draws) for predictor in share.predictors)
    return _pulled(log_prior, values, _NEGLIGIBLE_SHARE) | worth_few_seeds(values)


def worth_few_seeds(shares: Floats) -> dict[int, str]:
    """A note for each share that is known no better than from two seeds."""
    mean, variance = shares.mean(axis=(0, 1)), variances(shares)
    # A Beta that is worth n seeds has the variance mean (1 - mean) / (n + 1).
    few = variance * (_MIN_SEEDS + 1) > mean * (1 - mean)
    return noted(few & (variance > _NEGLIGIBLE_SHARE**2), WEAK)


def _pulled(log_prior: Any, values: Floats, negligible: float) -> dict[int, str]:
    """A weaker prior would move these by over one posterior SD, and by more than is `negligible`.

    That movement is the covariance with the log prior (power-scaling: Kallioinen and others 2023).
    """
    flat = values.reshape(log_prior.size, -1)
    movement = np.abs((log_prior - log_prior.mean()).ravel() @ flat) / len(flat)
    return noted(movement > np.maximum(np.sqrt(variances(values)), negligible), _PULLED)


def beyond_the_design(where: Targets, *designs: Design) -> dict[int, str]:
    """A note for each label that asks for what was not tested."""
    notes: dict[int, str] = {}
    for design in designs:
        notes |= _untested(where, design) | extrapolated(where, design.frame[design.covariates])
    return notes


def _untested(where: Targets, design: Design) -> dict[int, str]:
    tested = design.cells[design.discrete].drop_duplicates().astype(object)
    if tested.shape[1] < 2:
        return {}
    rows = where.rows[design.discrete].astype(object)
    is_tested = positions_in(tested, rows) >= 0
    # A number between two tested ones is no untested combination of levels.
    of_levels = rows.isin(tested.to_dict("list")).all(axis=1).to_numpy()
    untested = where.share_of_rows(of_levels & ~is_tested)
    rests = "so this rests on the formula's assumption that effects add up."
    notes = noted(
        untested > _FEW_UNTESTED, f"some combinations in this average were not tested, {rests}"
    )
    notes |= noted(untested == 1, f"this combination was not tested, {rests}")
    own = [name for name in where.averaged if name in design.frame]
    if design.is_incomplete and own:
        fewer = where.sizes < where.combinations
        note = f"this averages only over the {listed(own)} that it was tested with."
        notes |= noted(fewer, note)
    return notes


def extrapolated(where: Targets, tested: pd.DataFrame, basis: str = "formula") -> dict[int, str]:
    """A note for each label that lies beyond the range of one of the `tested` columns."""
    notes: dict[int, str] = {}
    for name, values in tested.items():
        low, high = values.min(), values.max()
        margin = _NEAR * (high - low)
        inside = where.rows[name].astype(float).between(low - margin, high + margin)
        note = (
            f"this lies outside the data ({name} {low:g} to {high:g}), so it rests on the {basis}."
        )
        notes |= noted(where.any_row(~inside), note)
    return notes


def noted(chosen: Any, note: str) -> dict[int, str]:
    """The same note at each chosen position."""
    return dict.fromkeys(np.flatnonzero(chosen).tolist(), note)
