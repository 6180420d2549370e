"""Ratios with a proportion that cannot be told from 0%, which the data only bound."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Positions

NOTE = (
    "one side cannot be told from 0% or 100%, so the data only bound this ratio. "
    "Report the bound, or the difference."
)
# When no seed germinates, the interval spans about a hundredfold, and the prior alone sets its
# lower end. When one seed does, it spans under fiftyfold.
_FOLD = 50


def open_ends(
    summary: pd.DataFrame, first: Positions, second: Positions, *, odds: bool
) -> dict[int, tuple[bool, bool]]:
    """For each ratio that is only bounded: whether it lacks a lower limit, and an upper one."""
    lower, upper = summary["lower"].to_numpy(), summary["upper"].to_numpy()
    may_be_none = upper > _FOLD * lower
    may_be_all = odds & (1 - lower > _FOLD * (1 - upper))
    below, above = may_be_none[first] | may_be_all[second], may_be_none[second] | may_be_all[first]
    return {at: (bool(below[at]), bool(above[at])) for at in np.flatnonzero(below | above).tolist()}


def bounds_only(
    summary: dict[str, Floats], ends: Mapping[int, tuple[bool, bool]]
) -> dict[str, Floats]:
    """A summary without the figures that the prior alone would set."""
    table = {name: np.array(values, dtype=float) for name, values in summary.items()}
    positions, (below, above) = np.array(list(ends)), np.array(list(ends.values())).T
    for name in ("mean", "sd", "median"):
        table[name][positions] = np.nan
    table["lower"][positions[below]], table["upper"][positions[above]] = 0, np.inf
    return table
