"""Features of final counts that a predictive check compares."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from priorwise.core.arrays import Counts, Floats, Positions
from priorwise.core.words import SEEDS, Words
from priorwise.models.design.matrix import factors_and_covariates
from priorwise.models.design.treatments import Treatments
from priorwise.models.protocol import Statistic

# A covariate with over twice this many values is checked in this many bands.
_BANDS = 8

TRY_A_RICHER_FORMULA = "Try an interaction, or a curve or C() in place of a straight line."


def totals(codes: Positions) -> Callable[[NDArray[Any]], Floats]:
    """A function that sums the last axis within each code."""
    members = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    return lambda values: values @ members


def treatments(frame: pd.DataFrame) -> tuple[list[str], Positions]:
    """The treatments' names, and each row's treatment."""
    banded = frame.copy()
    for name in factors_and_covariates(frame)[1]:
        if frame[name].nunique() > 2 * _BANDS:
            banded[name] = pd.qcut(frame[name], _BANDS, duplicates="drop")
    found = Treatments.of(banded)
    return found.labels, found.of_row


def germination(
    names: list[str], codes: Positions, trials: Counts, advice: str, words: Words = SEEDS
) -> Statistic:
    """The share of each treatment's seeds that germinated."""
    total = totals(codes)
    sown = np.maximum(total(trials), 1)
    return Statistic(words.share, names, lambda counts: total(counts) / sown, advice, "proportion")


def spread(
    codes: Positions, trials: Counts, fitted: Floats, varies: bool, words: Words = SEEDS
) -> Statistic:
    """Pearson's chi-square per dish: about its replicates' share, or else its fitted value."""
    total = totals(codes)
    sown = np.maximum(total(trials), 1)[codes]
    replicated = np.bincount(codes)[codes] > 1

    def measure(counts: NDArray[Any]) -> Floats:
        share = np.where(replicated, total(counts)[:, codes] / sown, fitted)
        # Adding a quarter stops one odd seed in a treatment at 0% or 100% from dominating.
        variance = trials * share * (1 - share) + 0.25
        return ((counts - trials * share) ** 2 / variance).mean(axis=1, keepdims=True)

    advice = (
        "Look for a mistyped count, or for a block or treatment that the model leaves out."
        if varies
        else f"The {words.replicates} differ by more than chance, so the intervals are too narrow. "
        "Fit again with dish_variation=True."
    )
    name = f"spread between {words.replicates}"
    return Statistic(name, ["all"], measure, advice, only_if_high=True)
