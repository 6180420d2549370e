"""Turning the rows of a table, as people write them, into a checked array."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed

State = str | int | float

# A row that misses 1 by less than the first is rescaled, and by more than the second is refused.
ALWAYS_ROUNDING = 0.001
NEVER_ROUNDING = 0.02
# Rows this close to 1 are left alone, so that normalising twice changes nothing.
_EXACT = 1e-13
_SLACK = 1e-9
# Sums and rounding could overflow past this.
_HUGE = 1e100


def label(value: Any, place: str) -> State:
    """A state's name as plain text, a number or a boolean."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, State) or value != value or not str(value).strip():
        raise InputError(f"{place}: {value!r} cannot be a name. Give text or a number.")
    return value


def as_state(value: Any) -> State:
    """Any label as a state: text, a number or a boolean as it is, and anything else as text."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    return value if isinstance(value, State) and value == value else str(value)


def describe(parents: Sequence[str], states: Sequence[object]) -> str:
    """One row in words, such as "D = d0, B = b1"."""
    return ", ".join(f"{parent} = {state}" for parent, state in zip(parents, states, strict=True))


def floats(values: Any, place: str) -> Floats:
    """A read-only copy of `values`."""
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{place} must be numbers, in rows of equal length ({error}).") from None
    array.flags.writeable = False
    return array


def keyed(name: str, states: Sequence[State], parents: Sequence[str], given: Any) -> Any:
    """A table with any pandas labels honoured: as a mapping of rows, or as a root's one row."""
    if isinstance(given, pd.DataFrame):
        if set(given.index.names) == set(parents) and len(parents) > 1:
            given = given.reorder_levels(list(parents))
        if given.index.has_duplicates or (not parents and len(given) != 1):
            raise InputError(f"{name}: a row of the table is given twice.")
        given = {key: row if states else row.squeeze() for key, row in given.iterrows()}
        given = given if parents else given.popitem()[1]
    if not parents:
        return in_order(name, states, given)
    return given.to_dict() if isinstance(given, pd.Series) else given


def in_order(place: str, states: Sequence[State], row: Any) -> Any:
    """A row that is labelled by state, in the order of `states`."""
    if not isinstance(row, Mapping | pd.Series):
        return row
    by_name = {str(state): value for state, value in row.items()}
    if len(row) != len(states) or by_name.keys() != set(map(str, states)):
        raise InputError(
            f"{place}: the entries are labelled {listed(by_name)}, but the states are "
            f"{listed(states)}. Rows that depend on other nodes need parents=."
        )
    return [by_name[str(state)] for state in states]


def from_mapping(
    name: str, parents: Sequence[str], rows: Mapping[Any, Any], own: Sequence[State]
) -> tuple[Floats, tuple[tuple[State, ...], ...]]:
    """Rows keyed by the parents' states, as an array and the states along each of its axes."""
    found, shape = {}, (len(own),) if own else ()
    for key, row in rows.items():
        states = key if isinstance(key, tuple) else (key,)
        if len(states) != len(parents):
            raise InputError(
                f"{name}: the row {key!r} needs one state for each parent ({listed(parents)})."
            )
        place = f"{name}, row {describe(parents, states)}"
        values = floats(in_order(place, own, row), f"{place}: the entries")
        if values.shape != shape:
            wanted = f"{shape[0]} numbers, one for each state" if shape else "one number"
            raise InputError(f"{place}: found {row!r}. Give {wanted}.")
        found[tuple(label(state, place) for state in states)] = values
    if not found:
        raise InputError(f"{name}: the table has no rows.")
    axes = tuple(tuple(dict.fromkeys(axis)) for axis in zip(*found, strict=True))
    if len(found) < math.prod(map(len, axes)):
        absent = next(key for key in itertools.product(*axes) if key not in found)
        raise InputError(f"{name}: the row for {describe(parents, absent)} is missing.")
    array = np.array([found[key] for key in itertools.product(*axes)])
    return array.reshape(*map(len, axes), *shape), axes


def normalised(table: Floats, place: Callable[[tuple[int, ...]], str]) -> Floats:
    """`table` with each row summing to 1, if it misses by rounding alone."""

    def refuse(wrong: Any, problem: str) -> None:
        if wrong.any():
            row = tuple(np.argwhere(wrong)[0])
            entries = listed(f"{value:g}" for value in table[row])
            problem = problem.format(total=sum(table[row].tolist()))
            raise InputError(f"{place(row)}: the probabilities ({entries}) {problem}")

    if not 0 <= table.min() <= table.max() < np.inf:
        refuse(~np.isfinite(table).all(axis=-1), "include one that is missing or infinite.")
        refuse((table < 0).any(axis=-1), "include a negative number.")
    if table.max() > _HUGE:
        refuse((table > _HUGE).any(axis=-1), "include one that is far above 1.")
    totals = table.sum(axis=-1)
    error = np.abs(totals - 1)
    if error.max() <= _EXACT:
        return table
    if error.max() > ALWAYS_ROUNDING:
        refuse(np.abs(totals - 100) <= 2, "sum to {total:g}. Give proportions, not percentages.")
        refuse(error > _rounding(table), "sum to {total:g}, not 1. That is more than rounding.")
    return floats(table / np.where(error > _EXACT, totals, 1.0)[..., None], "")


def _rounding(table: Floats) -> Floats:
    """The most that each row could miss 1 by, had its entries been rounded to the digits shown.

    Each entry moves by less than half its last digit, and zeros are taken as exact. So
    0.33 0.33 0.33 can be rounding, while 0.5 0.49 and 0.7 0.309 cannot.
    """
    digit = np.zeros(table.shape[:-1])
    for decimals in (3, 2):
        fits = (np.abs(table - table.round(decimals)) < 1e-7).all(axis=-1)
        digit = np.where(fits, 10.0**-decimals, digit)
    most = np.count_nonzero(table, axis=-1) * digit / 2 - 1e-6
    return np.clip(most, ALWAYS_ROUNDING, NEVER_ROUNDING) + _SLACK
