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
# One minus the rest of a row can fall this far below 0 in single precision.
_RESIDUE = 1e-6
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
    if isinstance(given, pd.Series):
        if set(given.index.names) == set(parents) and len(parents) > 1:
            given = given.reorder_levels(list(parents))
        return given.to_dict()
    return _nested_in_order(name, states, given, len(parents)) if states else given


def _nested_in_order(name: str, states: Sequence[State], given: Any, depth: int) -> Any:
    """Nested lists of rows, with each labelled row in the order of `states`."""
    if not isinstance(given, list | tuple):
        return given
    if depth == 1:
        return [in_order(name, states, row) for row in given]
    if any(isinstance(part, pd.DataFrame | Mapping) for part in given):
        raise InputError(
            f"{name}: a list of labelled tables could be read in the wrong order. Give one "
            "DataFrame or mapping, with a row for each combination of the parents' states."
        )
    return [_nested_in_order(name, states, part, depth - 1) for part in given]


def moved(old: Sequence[State], new: Sequence[State]) -> list[int] | None:
    """Where each new label was, if they are the old ones reordered, or renamed in place."""
    was, now = [str(label) for label in old], [str(label) for label in new]
    if sorted(was) == sorted(now):
        return [was.index(label) for label in now]
    in_place = all(label not in was or was.index(label) == at for at, label in enumerate(now))
    return list(range(len(now))) if in_place and len(was) == len(now) else None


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
        refuse((table < -_RESIDUE).any(axis=-1), "include a negative number.")
        table = floats(np.maximum(table, 0), "")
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


def normalised_or_even(weights: Floats) -> Floats:
    """Rows in proportion to `weights`, and equal numbers in a row that has no weight at all."""
    totals = weights.sum(axis=-1, keepdims=True)
    even = np.full(weights.shape, 1 / weights.shape[-1])
    return np.divide(weights, totals, out=even, where=totals > 0)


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
