"""Finding, grouping and pairing the labels of an Estimate."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Mask, Positions
from priorwise.core.errors import InputError, listed, unknown

MAX_PAIRS = 20_000

# For the name of a label, the title of each of its values that has one.
Titles = Mapping[Any, Mapping[Any, str]]


def describe(labels: pd.Index, position: int) -> str:
    """One label in words, such as "genotype O75, extract bean"."""
    values = labels[position] if isinstance(labels, pd.MultiIndex) else (labels[position],)
    named = zip(labels.names, values, strict=True)
    return ", ".join(f"{value}" if name is None else f"{name} {value}" for name, value in named)


def is_bare(labels: pd.Index) -> bool:
    """Whether there is one quantity, and its label is a placeholder that says nothing."""
    return len(labels) == 1 and labels.names == [None] and labels[0] in ("all", 0)


def titled(labels: pd.Index, titles: Titles) -> pd.Index:
    """Labels to print, with each title beside its value, as in "c0 (threatened)"."""
    if titles.keys().isdisjoint(labels.names):
        return labels
    levels = []
    for position, name in enumerate(labels.names):
        own, values = titles.get(name, {}), labels.get_level_values(position)
        shown = [f"{value} ({own[value]})" if value in own else value for value in values]
        levels.append(pd.Index(shown, name=name, dtype=object, tupleize_cols=False))
    return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]


def as_index(frame: pd.DataFrame, otherwise: str) -> pd.Index:
    """The rows of `frame` as labels, or the one label `otherwise` if it has no columns."""
    if frame.shape[1] == 0:
        return pd.Index([otherwise])
    return pd.Index(frame.iloc[:, 0]) if frame.shape[1] == 1 else pd.MultiIndex.from_frame(frame)


def as_mapping(labels: pd.Index, wanted: Mapping[str, Any] | Hashable) -> Mapping[Any, Any]:
    """`wanted` as {name: level}. A bare label stands for a whole row's label."""
    if isinstance(wanted, Mapping):
        return wanted
    if len(set(labels.names)) < labels.nlevels:
        raise InputError("These labels have levels with no name, or the same name. Name each.")
    values = wanted if isinstance(wanted, tuple) else (wanted,)
    if len(values) != labels.nlevels:
        raise InputError(
            f"Say which of {listed(labels.names)} has the level {wanted!r}, "
            f"as in {{{labels.names[-1]!r}: {wanted!r}}}."
        )
    return dict(zip(labels.names, values, strict=True))


def matching(labels: pd.Index, levels: Mapping[Any, Any]) -> Mask:
    """Which labels have all of these levels. A list allows any of its levels."""
    chosen = np.ones(len(labels), dtype=bool)
    for name, value in levels.items():
        column = levels_at(labels, name)
        wanted = value if isinstance(value, list) else [value]
        for level in wanted:
            if not column.isin([level]).any():
                raise unknown(name or "label", level, column.unique().tolist())
        chosen &= column.isin(wanted)
    if not chosen.any():
        raise InputError(f"No row has the labels {dict(levels)} together.")
    return chosen


def groups(labels: pd.Index, names: list[Any]) -> list[Positions]:
    """The positions that share each combination of the named labels."""
    if not names:
        return [np.arange(len(labels))]
    codes, _ = pd.MultiIndex.from_arrays([levels_at(labels, name) for name in names]).factorize()
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def against(labels: pd.Index, levels: Mapping[Any, Any]) -> tuple[Positions, Positions]:
    """Each row that is not a reference, and the reference that shares its other labels."""
    is_reference = matching(labels, levels)
    reference = np.empty(len(labels), dtype=np.intp)
    for members in groups(labels, [name for name in labels.names if name not in levels]):
        found = members[is_reference[members]]
        if len(found) != 1:
            raise InputError(
                f"{describe(labels, members[0])} has {len(found)} rows with {dict(levels)} to be "
                "compared with, and needs exactly one. Use select() to keep the rows that do."
            )
        reference[members] = found[0]
    first = np.flatnonzero(~is_reference)
    if not len(first):
        raise InputError(f"Every row has {dict(levels)}, so there is nothing to compare with it.")
    return first, reference[first]


def all_pairs(labels: pd.Index, by: list[str]) -> tuple[Positions, Positions, pd.Index]:
    """Each pair once within each level of `by`, labelled (*by, first, second)."""
    blocks = groups(labels, by)
    count = sum(len(members) * (len(members) - 1) // 2 for members in blocks)
    if not 0 < count <= MAX_PAIRS:
        raise InputError(
            f"These labels make {count:,} pairs, and pairs() takes 1 to {MAX_PAIRS:,}. "
            "Use contrast() to compare with one reference, or select() some rows first."
        )
    first, second = np.hstack([block[np.array(np.triu_indices(len(block), 1))] for block in blocks])
    rest = labels.droplevel(by) if 0 < len(by) < labels.nlevels else labels
    if isinstance(rest, pd.MultiIndex):
        rest = pd.Index([" ".join(map(str, label)) for label in rest])
    arrays = [*(levels_at(labels, name)[first] for name in by), rest[first], rest[second]]
    return first, second, pd.MultiIndex.from_arrays(arrays, names=[*by, "first", "second"])


def levels_at(labels: pd.Index, name: Any) -> pd.Index:
    """The part of each label that has this name."""
    if name not in labels.names:
        raise unknown("label name", name, [known for known in labels.names if known is not None])
    return labels.get_level_values(list(labels.names).index(name))
