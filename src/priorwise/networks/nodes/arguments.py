"""Checks on a Table's labels and on the numbers that describe its states."""

from collections import Counter
from collections.abc import Iterable, Set
from typing import Any

import numpy as np

from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.rows import State


def unique_labels(name: str, what: str, labels: Any) -> tuple[State, ...]:
    if isinstance(labels, str | Set) or not isinstance(labels, Iterable):
        raise InputError(f"{name}: {what} is {labels!r}. Give a list.")
    found = tuple(rows.label(label, f"{name}, {what}") for label in labels)
    for counted in (Counter(found), Counter(map(str, found))):
        if len(counted) < len(found):
            raise InputError(f"{name}: {counted.most_common(1)[0][0]!r} is in its {what} twice.")
    return found


def checked_titles(name: str, titles: Iterable[str] | None, count: int) -> tuple[str, ...] | None:
    found = tuple(str(title or "") for title in as_list(titles))
    if titles is not None and len(found) != count:
        raise InputError(f"{name} has {count} states but {len(found)} state titles.")
    return found if any(found) else None


def numbers(name: str, what: str, given: Any, count: int) -> tuple[float, ...] | None:
    if given is None:
        return None
    array = rows.floats(given, f"{name}: the {what}")
    usable = ~np.isnan(array) if what == "edges" else np.isfinite(array)
    if array.shape != (count,) or not usable.all():
        raise InputError(f"{name}: {what} is {array.tolist()}. Give {count} numbers.")
    return tuple(array.tolist())


def checked_edges(name: str, given: Any, states: int) -> tuple[float, ...] | None:
    edges = numbers(name, "edges", given, states + 1)
    if edges is not None and sorted(edges) not in (list(edges), list(edges[::-1])):
        raise InputError(f"{name}: the bin edges ({listed(edges)}) are out of order.")
    return edges
