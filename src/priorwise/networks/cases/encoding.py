"""Matching a table of cases to a network's nodes, and turning its cells into the kernel's codes."""

import difflib
import os
import re
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core import cells, origin
from priorwise.core.arrays import Positions
from priorwise.core.columns import as_pandas, name_rows
from priorwise.core.errors import InputError, listed, unknown, warn
from priorwise.networks.cases.case_files import read_cases
from priorwise.networks.nodes.findings import Finding, Labels, StateReader
from priorwise.networks.nodes.numeric import bins, is_numeric

type Cases = pd.DataFrame | Mapping[Any, Any] | str | os.PathLike[str]

GAP = -1
# State names that pandas.read_csv turns into missing values.
_LOST_BY_PANDAS = frozenset(["None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"])
_CHUNK = 2**18
_NEAR = 0.8


class LoadedCases(NamedTuple):
    """Cases as (heading, values) pairs. `frame` holds the labels and the origin of their rows."""

    frame: pd.DataFrame
    columns: list[tuple[Hashable, Any]]

    def name_rows(self, positions: Any) -> str:
        chosen = np.zeros(len(self.frame), dtype=bool)
        chosen[positions] = True
        return name_rows(self.frame, chosen)


def load(cases: Cases | LoadedCases, labels: Labels | None = None) -> LoadedCases:
    """A DataFrame, a file, or a mapping of arrays of one shape (flattened) and single values."""
    if isinstance(cases, LoadedCases):
        return cases
    if isinstance(cases, str | os.PathLike):
        cases = _read(cases, labels)
    if isinstance(cases := as_pandas(cases), pd.DataFrame):
        return LoadedCases(cases, [(name, column.array) for name, column in cases.items()])
    if not isinstance(cases, Mapping):
        raise InputError(
            f"cases is a {type(cases).__name__}. Give a DataFrame, a mapping of arrays, or a path."
        )
    indexes = [values.index for values in cases.values() if isinstance(values, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise InputError("The Series have different indexes. Join them in a DataFrame first.")
    arrays = {name: _array(values) for name, values in cases.items()}
    shapes = {name: array.shape for name, array in arrays.items() if array.shape}
    if len(set(shapes.values())) > 1:
        found = listed(f"{name} {shape}" for name, shape in shapes.items())
        raise InputError(f"The arrays differ in shape: {found}.")
    count = max((array.size for array in arrays.values() if array.shape), default=1)
    return LoadedCases(
        pd.DataFrame(index=indexes[0] if indexes else pd.RangeIndex(count)),
        [
            (name, array.ravel() if array.shape else np.broadcast_to(array, count))
            for name, array in arrays.items()
        ],
    )


def _read(path: str | os.PathLike[str], labels: Labels | None) -> pd.DataFrame:
    frame = read_cases(path)
    if labels is None or ".cas" in Path(str(path).lower()).suffixes:
        return frame
    # Among numbers, NA is read as a gap and 1.10 as 1.1. A node with such states needs the text.
    as_typed = []
    for heading, values in frame.items():
        name = labels.column(heading)
        if name and pd.api.types.is_numeric_dtype(values):
            node = labels.nodes[name]
            share_a_number = any(len(states) > 1 for states in node.numbered.values())
            if share_a_number or not _LOST_BY_PANDAS.isdisjoint(node.table.states):
                as_typed.append(heading)
    return read_cases(path, labels=as_typed) if as_typed else frame


def _array(values: Any) -> Any:
    if isinstance(values, pd.Series | pd.Index):
        return values.array
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return values
    # Left to itself, NumPy would turn a list of text and numbers into text alone.
    return np.array(values, object) if isinstance(values, list | tuple) else np.asanyarray(values)


def encode(
    labels: Labels,
    cases: Cases | LoadedCases,
    *,
    ignore: Collection[Hashable] = (),
    target: str = "",
    unseen_as_gaps: bool = False,
) -> tuple[pd.Index, dict[str, NDArray[Any]]]:
    """The rows' labels, and each matched node's findings as the kernel takes them.

    Those are state numbers with -1 for a gap or, where a cell holds several states, likelihoods
    with axes (cases, states). The columns in `ignore` and that of `target` are not read.
    With `unseen_as_gaps`, a whole number that a node of numbered states lacks is a gap.
    """
    cases = load(cases, labels)
    headings = [heading for heading, _ in cases.columns]
    for heading in ignore:
        if heading not in headings:
            raise unknown("column", heading, headings, place="ignore")
    matched: dict[str, tuple[Hashable, Any]] = {}
    others = []
    for heading, values in cases.columns:
        if heading in ignore:
            continue
        name = labels.column(heading)
        if name is None:
            others.append((heading, values))
        elif name in matched:
            raise InputError(f"The columns {matched[name][0]!r} and {heading!r} are both {name}.")
        else:
            matched[name] = (heading, values)
    matched.pop(target, None)
    if others:
        _check_near_misses(labels, others, {*matched, target}, cases)
    findings = {}
    for name, (heading, values) in matched.items():
        node = labels.nodes[name]
        if ".cas" in Path(str(origin.origin_of(cases.frame)).lower()).suffixes:
            values = _with_state_numbers(node, values)
        if unseen_as_gaps:
            values = _without_unseen_numbers(node, heading, values, cases)
        findings[name] = _encode(node, heading, values, cases)
        # Our own readers keep None and NA among labels.
        if origin.KEY not in cases.frame.attrs or values.dtype.kind == "f":
            _check_lost_states(node, heading, values, findings[name])
    return cases.frame.index, findings


def _with_state_numbers(node: StateReader, values: Any) -> Any:
    """In Netica's files, a whole number is a state's position, if the node has no numbers."""
    if node.numbered or is_numeric(node.table):
        return values
    numbers = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float, na_value=np.nan)
    chosen = np.isin(numbers, range(len(node.table.states)))
    if not chosen.any():
        return values
    values = np.array(values, dtype=object)
    values[chosen] = np.array(node.table.states, dtype=object)[numbers[chosen].astype(int)]
    return values


def _without_unseen_numbers(
    node: StateReader, heading: Hashable, values: Any, cases: LoadedCases
) -> Any:
    if node.table.edges or node.table.values or len(node.numbered) < len(node.table.states):
        return values
    if isinstance(values, pd.Categorical) and all(map(node.named, values.categories)):
        return values
    column = pd.Series(values)
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    unseen = (numbers == np.floor(numbers)) & ~np.isin(numbers, list(node.numbered))
    if not unseen.any():
        return values
    warn(
        f"The column {heading!r} has {listed(f'{n:g}' for n in np.unique(numbers[unseen]))}, which "
        f"the network never learnt from, in {cases.name_rows(unseen)}. That was taken as a gap. If "
        "these are counts or measurements, cut them into bins= when you build the network."
    )
    return np.where(unseen, np.nan, column.to_numpy(dtype=object))


def _check_near_misses(
    labels: Labels, others: list[tuple[Hashable, Any]], taken: set[str], cases: LoadedCases
) -> None:
    """Refuse a column that looks meant for a node, and warn of one with only a similar name."""
    spellings = {
        cells.words(label): name
        for name, node in labels.nodes.items()
        for label in (node.table.title, name)
        if label and name not in taken
    }
    if not spellings:
        return
    for heading, values in others:
        text = cells.words(heading)
        # A heading may add a unit or a suffix, as "Slope (degrees)" does.
        parts = [text, re.split(r"\s*[(\[.,]", text)[0], text.rpartition(" ")[0]]
        near = [part for part in parts if part in spellings and len(part) > 2]
        near += difflib.get_close_matches(text, spellings, n=1, cutoff=_NEAR)
        if not near:
            continue
        name = spellings[near[0]]
        message = (
            f"The column {heading!r} is not a node, but is close to {name!r}. "
            f"Rename it to use it, or leave it out with ignore=[{heading!r}]."
        )
        try:
            _encode(labels.nodes[name], heading, values[:1000], cases)
        except InputError:
            warn(f"{message} It was not used.")
        else:
            raise InputError(message)


def _encode(node: StateReader, heading: Hashable, values: Any, cases: LoadedCases) -> NDArray[Any]:
    size = len(node.table.states)
    codes = np.empty(len(values), dtype=np.min_scalar_type(-size - 1))
    likelihoods = []
    for start in range(0, len(values), _CHUNK):
        part = slice(start, start + _CHUNK)
        positions, distinct = _distinct_cells(node, values[part])
        found: list[Finding | None] = []
        for value in distinct:
            try:
                found.append(_read_cell(node, value))
            except InputError as error:
                row = cases.name_rows(start + np.argmax(positions == len(found)))
                column = "" if heading == node.table.name else f"{heading!r}, for "
                raise InputError(f"{row}, column {column}{error}") from None
        lookup = [each.state if each and each.is_certain else GAP for each in found]
        np.array([*lookup, GAP], dtype=codes.dtype).take(positions, out=codes[part], mode="wrap")
        uncertain = {
            n: each.weights for n, each in enumerate(found) if each and not each.is_certain
        }
        if uncertain:
            rows = np.flatnonzero(np.isin(positions, list(uncertain)))
            which = np.searchsorted(list(uncertain), positions[rows])
            likelihoods.append((start + rows, np.array(list(uncertain.values()))[which]))
    if not likelihoods:
        return codes
    result = ((codes[:, None] == np.arange(size)) | (codes[:, None] == GAP)).astype(float)
    for rows, weights in likelihoods:
        result[rows] = weights
    return result


def _distinct_cells(node: StateReader, values: Any) -> tuple[Positions, list[Any]]:
    """Each cell's position among the distinct values (-1 for a gap), and those values."""
    if isinstance(values, pd.Categorical):
        used = np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)
        pairs = zip(values.categories.tolist(), used[1:], strict=True)
        return values.codes, [value if count else np.nan for value, count in pairs]
    if np.ma.isMaskedArray(values):
        positions, present = np.full(len(values), GAP), ~np.ma.getmaskarray(values)
        positions[present], distinct = _distinct_cells(node, values.data[present])
        return positions, distinct
    if isinstance(values, pd.arrays.NumpyExtensionArray):
        values = np.asarray(values)
    if not node.table.edges or values.dtype.kind not in "iufOUT":
        return _factorised(values)
    parsed = pd.to_numeric(pd.Series(values), errors="coerce")
    numbers, edges = parsed.to_numpy(dtype=float, na_value=np.nan), node.table.edges
    if values.dtype in (np.float32, pd.Float32Dtype()):
        # 0.7 in single precision lies just below the edge 0.7 in double.
        edges = tuple(np.array(edges, np.float32).tolist())
    positions = bins(edges, numbers)
    # Measurements are binned together. Text, and any out of range or naming a state, go one by one.
    odd = ((positions < 0) & ~pd.isna(values)) | np.isin(numbers, list(node.numbered))
    more, rest = _factorised(values[odd])
    positions[odd] = len(node.table.states) + more
    return positions, [*map(str, node.table.states), *rest]


def _factorised(values: Any) -> tuple[Positions, list[Any]]:
    try:
        positions, found = pd.factorize(values)
    except TypeError:
        # Cells that hold lists or likelihoods cannot be hashed.
        return np.arange(len(values)), list(values)
    return positions, found.tolist()


def _read_cell(node: StateReader, value: Any) -> Finding | None:
    if isinstance(value, str) and not node.named(value):
        text = value.strip()
        if cells.is_gap(text):
            return None
        if text.startswith("{") and text.endswith("}"):
            value = [state.strip() for state in text[1:-1].split(",")]
    return None if value is None else node.finding(value)


def _check_lost_states(
    node: StateReader, heading: Hashable, values: Any, codes: NDArray[Any]
) -> None:
    if _LOST_BY_PANDAS.isdisjoint(node.table.states) or node.table.edges or codes.ndim > 1:
        return
    declared = values.categories if isinstance(values, pd.Categorical) else ()
    for number, state in enumerate(node.table.states):
        lost = state in _LOST_BY_PANDAS and state not in declared and not (codes == number).any()
        if lost and values.dtype.kind in "Of" and pd.isna(values).any():
            warn(
                f"The column {heading!r} has gaps and never the state {state!r}, which "
                "pandas.read_csv turns into a gap. If that happened, give the file's "
                "path instead. If the gaps are real, write them as '*'."
            )
