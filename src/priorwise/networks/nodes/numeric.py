"""Numeric nodes: their bins, the names of those bins, and their mean and variance."""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np

from priorwise.core.arrays import Floats, Positions
from priorwise.core.errors import InputError
from priorwise.networks.nodes.table import Table


def as_number(value: object) -> float | None:
    """`value` as a number, if it is one or spells one."""
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return None
    try:
        number = float(str(value).replace("_", " "))
    except ValueError:
        return None
    return None if math.isnan(number) else number


def bins(edges: tuple[float, ...], numbers: Floats) -> Positions:
    """The bin of each number, or -1 outside them all.

    A bin holds its lower edge, the top bin holds both, and a bin of no width holds its one value.
    """
    rising = np.sort(edges)
    count = len(rising) - 1
    found = np.minimum(np.searchsorted(rising, numbers, side="right") - 1, count - 1)
    for point in np.flatnonzero(rising[1:] == rising[:-1]):
        found[numbers == rising[point]] = point
    found = count - 1 - found if edges[0] > edges[-1] else found
    return np.where((numbers >= rising[0]) & (numbers <= rising[-1]), found, -1)


def bin_name(lower: float, upper: float) -> str:
    """Such as "< 2", "2 to 3" or ">= 3"."""
    low, high = (repr(float(edge)).removesuffix(".0") for edge in (lower, upper))
    if lower == upper:
        return low
    if lower == -math.inf:
        return "any" if upper == math.inf else f"< {high}"
    return f">= {low}" if upper == math.inf else f"{low} to {high}"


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


def why_no_mean(table: Table, chances: Floats) -> str:
    """Why a numeric node has no mean, if an open-ended bin has any probability."""
    for state in open_ended(table):
        if (chances[..., state] > 0).any():
            return (
                f"{table.name}: the bin {table.states[state]!r} runs to infinity, so there is no "
                "mean. Give the Table values=, with a typical value for each state."
            )
    return ""


def require_finite(table: Table, chances: Floats, order: Sequence[int]) -> None:
    """Refuse to average over an open-ended bin that has any probability."""
    possible = np.zeros(len(table.states))
    possible[list(order)] = (chances > 0).reshape(-1, len(order)).any(axis=0)
    if reason := why_no_mean(table, possible):
        raise InputError(reason)


def moments(table: Table, chances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a numeric node, for probabilities along the last axis."""
    require_finite(table, chances, range(len(table.states)))
    means, variances = state_moments(table)
    mean = chances @ means
    return mean, (chances * (variances + (means - np.expand_dims(mean, -1)) ** 2)).sum(axis=-1)
