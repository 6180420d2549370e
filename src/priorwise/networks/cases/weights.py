"""How many cases each row of a table of cases stands for."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, columns
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.core.options import as_list
from priorwise.networks.cases import encoding
from priorwise.networks.nodes.findings import Labels

MAX_WEIGHT = 1e12


def as_frame(cases: Any, labels: Labels | None = None) -> pd.DataFrame:
    """Cases in any form as a DataFrame."""
    loaded = encoding.load(cases, labels)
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
        if cells.folded(name) == "numcases"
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
    columns.refuse(values, numbers > MAX_WEIGHT, f"is above the limit of {MAX_WEIGHT:g}", advice)
    # NumCases is not a finding, even where other weights are used in its place.
    return frame.drop(columns=netica, errors="ignore") if netica else frame, numbers
