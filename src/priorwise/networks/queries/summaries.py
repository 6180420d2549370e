"""Summaries of predictions: tables with one row for each case and one column for each state."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError, listed
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.nodes.table import Table

if TYPE_CHECKING:
    from priorwise.networks.network import Network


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
    values: "Network | Mapping[Any, float] | Sequence[float]",
) -> Any:
    """The mean for each case. `values` is a number for each state, or the Network that has them."""
    from priorwise.networks.network import Network

    chances, states = _chances(predictions)
    if isinstance(values, Network):
        if states.name is None:
            raise InputError("The predictions do not name their node. Give each state's value.")
        table = values.tables[values.labels.name(states.name)]
        order = [values.labels.nodes[table.name].state(state, measured=False) for state in states]
        require_finite(table, chances, order)
        numbers = state_moments(table)[0][order]
    else:
        numbers = rows.floats(rows.in_order("values", list(states), values), "The values")
        if numbers.shape != (len(states),) or not np.isfinite(numbers).all():
            raise InputError(f"Give a finite value for each of the states: {listed(states)}.")
    return _labelled(predictions, chances @ numbers, "expected value")


def bits(chances: Floats) -> Floats:
    """Entropy along the last axis."""
    logs = np.log2(chances, out=np.zeros_like(chances), where=chances > 0)
    return 0.0 - np.einsum("...i,...i->...", chances, logs)


def open_ended(table: Table) -> list[int]:
    """The states that have no value, because their bin runs to infinity."""
    if table.values or not table.edges:
        return []
    infinite = np.isinf(table.edges)
    return np.flatnonzero(infinite[1:] | infinite[:-1]).tolist()


def state_moments(table: Table) -> tuple[Floats, Floats]:
    """The mean and variance within each state. A bin is spread evenly; an open-ended one is 0."""
    if table.values:
        return np.array(table.values), np.zeros(len(table.values))
    if table.edges:
        edges = np.where(np.isinf(table.edges), np.nan, table.edges)
        middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        return np.nan_to_num(middles), np.nan_to_num(widths**2 / 12)
    if is_numeric(table):
        return np.array(table.states, dtype=float), np.zeros(len(table.states))
    raise InputError(f"{table.name} is not numeric. Give its Table values= or edges=.")


def is_numeric(table: Table) -> bool:
    numbers = not any(isinstance(state, str | bool) for state in table.states)
    return bool(table.values or table.edges or numbers)


def has_mean(table: Table) -> bool:
    return is_numeric(table) and not open_ended(table)


def require_finite(table: Table, chances: Floats, order: Sequence[int]) -> None:
    """Refuse to average over an open-ended bin that has any probability."""
    for state in set(open_ended(table)) & set(order):
        if (chances[..., order.index(state)] > 0).any():
            raise InputError(
                f"{table.name}: the bin {table.states[state]!r} runs to infinity, so there is no "
                "mean. Give the Table values=, with a typical value for each state."
            )


def moments(table: Table, chances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a numeric node, for probabilities along the last axis."""
    require_finite(table, chances, range(len(table.states)))
    means, variances = state_moments(table)
    mean = chances @ means
    return mean, (chances * (variances + (means - np.expand_dims(mean, -1)) ** 2)).sum(axis=-1)


def _chances(predictions: Any) -> tuple[Floats, pd.Index]:
    if not isinstance(predictions, pd.DataFrame | pd.Series):
        raise InputError(f"Found a {type(predictions).__name__}. Give what net.predict returns.")
    try:
        chances = np.atleast_2d(predictions.to_numpy(dtype=float))
    except (TypeError, ValueError):
        raise InputError("The predictions hold text. Give the states' columns alone.") from None
    off = np.abs(chances.sum(axis=1) - 1) > rows.NEVER_ROUNDING
    if off.any() or (chances < 0).any() or not chances.shape[1]:
        raise InputError("The predictions do not sum to 1. Give every state's column and no other.")
    return chances, predictions.axes[-1]


def _labelled(predictions: Any, values: Any, name: Any) -> Any:
    if isinstance(predictions, pd.Series):
        return values.tolist()[0]
    return pd.Series(values, predictions.index, name=name, copy=False)
