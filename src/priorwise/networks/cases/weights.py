"""How many cases each row of a table of cases stands for."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import columns
from priorwise.core.errors import InputError
from priorwise.core.options import as_list
from priorwise.networks.cases import encoding as case_tables
from priorwise.networks.nodes.findings import Labels, fold
from priorwise.networks.nodes.rows import Floats

MOST_WEIGHT = 1e12


def as_frame(cases: Any, labels: Labels | None = None) -> pd.DataFrame:
    """Cases in any form as a DataFrame."""
    loaded = case_tables.load(cases, labels)
    if len(loaded.frame.columns):
        return loaded.frame
    return pd.DataFrame(dict(loaded.columns), loaded.frame.index)


def weighted(
    cases: Any, weights: Any, labels: Labels | None = None, *, ignore: Any = None
) -> tuple[pd.DataFrame, Floats]:
    """The cases without their column of weights, and the weights.

    `weights` names a column or has a number for each row. Netica's NumCases column is the default,
    unless it is a node or is in `ignore`.
    """
    frame = as_frame(cases, labels)
    netica = [
        name
        for name in frame.columns
        if fold(name) == "numcases"
        and name not in as_list(ignore)
        and not (labels and labels.column(name))
    ]
    if weights is None and not netica:
        return frame, np.ones(len(frame))
    weights = netica[0] if weights is None else weights
    if isinstance(weights, str):
        values = columns.column(frame, weights)
        frame = frame.drop(columns=[columns.find(frame, weights)])
    elif np.asarray(weights, dtype=object).shape != (len(frame),):
        raise InputError(
            f"weights must name a column, or have one number for each of the {len(frame):,} rows."
        )
    elif isinstance(weights, pd.Series) and not weights.index.equals(frame.index):
        raise InputError("weights has another index than the cases. Make it one of their columns.")
    else:
        values = pd.Series(np.asarray(weights), frame.index, name="the weight")
    numbers = columns.numbers(values)
    advice = "Give the number of cases that the row stands for."
    columns.refuse(values, numbers < 0, "is negative", advice)
    columns.refuse(values, numbers > MOST_WEIGHT, f"is above the limit of {MOST_WEIGHT:g}", advice)
    # Where other weights replace it, it is still no feature.
    return frame.drop(columns=netica, errors="ignore") if netica else frame, numbers
