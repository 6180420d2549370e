"""Features of final counts that a predictive check compares."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from priorwise.models.design.matrix import distinct, factors_and_covariates
from priorwise.models.protocol import Statistic
from priorwise.results import labels as labelling
from priorwise.results.estimate import Floats

# A covariate with more values than this is checked in this many bands.
_BANDS = 8

BEND = "Try an interaction, or a curve or C() in place of a straight line."


def totals(codes: NDArray[np.intp]) -> Callable[[NDArray[Any]], Floats]:
    """A function that sums the last axis within each code."""
    members = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    return lambda values: values @ members


def treatments(frame: pd.DataFrame) -> tuple[list[str], NDArray[np.intp]]:
    """The treatments' names, and each row's treatment."""
    banded = frame.copy()
    for name in factors_and_covariates(frame)[1]:
        if frame[name].nunique() > 2 * _BANDS:
            banded[name] = pd.qcut(frame[name], _BANDS, duplicates="drop")
    cells, codes = distinct(banded)
    labels = labelling.as_index(cells, "all")
    return [labelling.describe(labels, at) for at in range(len(labels))], codes


def germination(
    names: list[str], codes: NDArray[np.intp], trials: NDArray[np.int64], advice: str
) -> Statistic:
    """The share of each treatment's seeds that germinated."""
    total = totals(codes)
    sown = np.maximum(total(trials), 1)
    return Statistic(
        "germination", names, lambda counts: total(counts) / sown, advice, "proportion"
    )


def spread(
    codes: NDArray[np.intp], trials: NDArray[np.int64], fitted: Floats, varies: bool
) -> Statistic:
    """Pearson's chi-square per dish: about its replicates' share, or else its fitted value."""
    total = totals(codes)
    sown = np.maximum(total(trials), 1)[codes]
    replicated = np.bincount(codes)[codes] > 1

    def measure(counts: NDArray[Any]) -> Floats:
        share = np.where(replicated, total(counts)[:, codes] / sown, fitted)
        # The quarter keeps one stray seed at 0% or 100% from swamping the rest.
        variance = trials * share * (1 - share) + 0.25
        return ((counts - trials * share) ** 2 / variance).mean(axis=1, keepdims=True)

    advice = (
        "Look for a mistyped count, or for a block or treatment that the model leaves out."
        if varies
        else "Dishes differ by more than chance, so the intervals are too narrow. "
        "Fit again with dish_variation=True."
    )
    return Statistic("spread between dishes", ["all"], measure, advice, only_if_high=True)


def misfit(
    codes: NDArray[np.intp], trials: NDArray[np.int64], fitted: Floats, within: Statistic
) -> Statistic:
    """How far treatments lie from the formula, against how far replicates lie from each other.

    A wrong formula is otherwise taken for variation between dishes, and passes the other checks.
    """
    total = totals(codes)
    expected, variance = total(trials * fitted), total(trials * fitted * (1 - fitted)) + 0.25

    def measure(counts: NDArray[Any]) -> Floats:
        between = ((total(counts) - expected) ** 2 / variance).mean(axis=1, keepdims=True)
        # Replicates that agree better than chance are no evidence against the formula.
        return between / np.maximum(within.measure(counts), 1)

    advice = f"Replicates agree with each other better than with the formula. {BEND}"
    return Statistic("distance from the formula", ["all"], measure, advice, only_if_high=True)
