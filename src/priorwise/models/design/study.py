"""An experiment's size and layout, in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Counts, distinct_rows
from priorwise.core.errors import listed
from priorwise.core.words import Words
from priorwise.models.design.matrix import Design
from priorwise.models.design.targets import continuous
from priorwise.models.protocol import Study


def study_of(
    frame: pd.DataFrame,
    designs: Sequence[Design],
    groups: Sequence[Any],
    successes: Counts,
    trials: Counts,
    words: Words,
) -> Study:
    """`frame` and the counts have a row for each dish."""
    covariates = continuous(frame, designs)
    factors = [name for name in frame if name not in [*covariates, *groups]]
    replicates = words.replicates if len(trials) > 1 else words.replicate
    sample = f"{words.counted(successes.sum(), trials.sum())}, in {len(trials):,} {replicates}."
    design = [f"{words.subjects} in each {words.replicate}: {_span(trials)}."]
    if factors or covariates:
        sizes = np.bincount(distinct_rows(frame.drop(columns=list(groups)))[1])
        design.append(f"treatments: {len(sizes):,}; {words.replicates} in each: {_span(sizes)}.")
    for name in factors:
        levels = distinct_rows(frame[[name]])[0][name]
        design.append(f"{name}: {listed(levels, most=12)}.")
    for name in covariates:
        values = frame[name]
        design.append(f"{name}: {values.nunique():,} values, {values.min():g} to {values.max():g}.")
    design += [f"{name}: {frame[name].nunique():,} groups." for name in groups]
    return Study(words, sample, design, factors)


def _span(counts: Any) -> str:
    least, most = counts.min(), counts.max()
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"
