"""Summaries of predictions: tables with one row for each case and one column for each state."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.networks.base import NetworkBase
from priorwise.networks.nodes import numeric, rows


def most_probable(predictions: pd.DataFrame | pd.Series) -> Any:
    """The most probable state of each case (the first, in a tie), or of one query's answer."""
    chances, states = _chances(predictions)
    codes = np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
    found = pd.Categorical.from_codes(codes, states.to_flat_index().rename(None))
    return _labelled(predictions, found, states.name or "state")


def entropy(predictions: pd.DataFrame | pd.Series) -> Any:
    """The uncertainty of each case, or of one query's answer, in bits."""
    return _labelled(predictions, bits(_chances(predictions)[0]), "entropy")


def expected_value(
    predictions: pd.DataFrame | pd.Series,
    values: NetworkBase | Mapping[Any, float] | Sequence[float],
) -> Any:
    """The mean for each case. `values` is a number for each state, or the Network that has them."""
    chances, states = _chances(predictions)
    if isinstance(values, NetworkBase):
        if states.name is None:
            raise InputError("The predictions do not name their node. Give each state's value.")
        table = values.tables[values.labels.name(states.name)]
        order = [values.labels.nodes[table.name].state(state, measured=False) for state in states]
        numeric.require_finite(table, chances, order)
        numbers = numeric.state_moments(table)[0][order]
    else:
        numbers = rows.floats(rows.in_order("values", list(states), values), "The values")
        if numbers.shape != (len(states),) or not np.isfinite(numbers).all():
            raise InputError(f"Give a finite value for each of the states: {listed(states)}.")
    return _labelled(predictions, chances @ numbers, "expected value")


def bits(chances: Floats) -> Floats:
    """Entropy along the last axis."""
    logs = np.log2(chances, out=np.zeros_like(chances), where=chances > 0)
    return 0.0 - np.einsum("...i,...i->...", chances, logs)


def _chances(predictions: Any) -> tuple[Floats, pd.Index]:
    if not isinstance(predictions, pd.DataFrame | pd.Series):
        raise InputError(f"Found a {type(predictions).__name__}. Give what net.predict returns.")
    try:
        chances = np.atleast_2d(predictions.to_numpy(dtype=float))
    except TypeError, ValueError:
        raise InputError("The predictions hold text. Give the states' columns alone.") from None
    off = np.abs(chances.sum(axis=1) - 1) > rows.NEVER_ROUNDING
    if off.any() or (chances < 0).any() or not chances.shape[1]:
        raise InputError("The predictions do not sum to 1. Give every state's column and no other.")
    return chances, predictions.axes[-1]


def _labelled(predictions: Any, values: Any, name: Any) -> Any:
    if isinstance(predictions, pd.Series):
        return values.tolist()[0]
    return pd.Series(values, predictions.index, name=name, copy=False)
