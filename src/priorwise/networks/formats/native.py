"""Our own JSON, which holds everything about a network."""

import json
import math
from typing import Any

import numpy as np

from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import Contents, Draft
from priorwise.networks.network import Network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.table import Table
from priorwise.networks.training import Training

FORMAT = "priorwise network"
# Version 2 only adds fields, whose absence means what version 1 meant.
VERSION = 2

_FILE = {
    "format": str,
    "version": object,
    "title": str,
    "description": str,
    "nodes": list,
    "findings": dict,
    "training": dict,
}
_ABOUT: dict[str, type] = {
    "title": str,
    "description": str,
    "state_titles": list,
    "position": list,
    "edges": list,
    "values": list,
    "forgets": bool,
}
_ARRAYS: dict[str, type] = {"probabilities": list, "utilities": list, "experience": list}
_NODE: dict[str, type] = {
    "name": str,
    "kind": str,
    "states": list,
    "parents": list,
    **_ABOUT,
    **_ARRAYS,
    "judgement": dict,
}


def check_version(version: object, latest: int) -> None:
    """Refuse a file from a later release."""
    if isinstance(version, bool) or not isinstance(version, int | float) or not version >= 1:
        raise InputError(f"the format's version is {version!r}. Expected {latest}.")
    if version > latest:
        raise InputError(
            f"the file is in version {version} of the format, and this release reads up to "
            f"version {latest}. Upgrade priorwise."
        )


def write(net: Network) -> bytes:
    nodes = ",\n".join(_object(_node(table), "    ") for table in net.tables.values())
    fields = {
        "format": _json(FORMAT),
        "version": _json(VERSION),
        "title": _json(net.title),
        "description": _json(net.description),
        "nodes": f"[\n{nodes}\n  ]",
        "findings": _json({name: plain(finding) for name, finding in net.findings.items()}),
    }
    if net.training is not None:
        fields["training"] = _json(net.training.to_dict())
    return f"{_object(fields, '')}\n".encode()


def _json(value: Any) -> str:
    return json.dumps(value, allow_nan=False)


def _object(fields: dict[str, str], indent: str) -> str:
    """One field a line, so that a change to a model shows plainly in version control."""
    lines = ",\n".join(f'{indent}  "{key}": {text}' for key, text in fields.items())
    return f"{indent}{{\n{lines}\n{indent}}}"


def _node(table: Table) -> dict[str, str]:
    fields = {}
    for key in _NODE:
        value = getattr(table, key)
        if isinstance(value, np.ndarray):
            value = (
                value.reshape(-1, len(table.states)) if key == "probabilities" else value.ravel()
            )
            fields[key] = _json(np.where(np.isnan(value), np.array(None), value).tolist())
        elif isinstance(value, Judgement):
            fields[key] = _json(value.to_dict())
        elif value:
            fields[key] = _json(plain(value))
    return fields


def plain(value: Any) -> Any:
    """A label, a list of them or a finding in JSON's own types, which lack infinity and keys."""
    if isinstance(value, dict):
        return {"likelihood": [[plain(state), weight] for state, weight in value.items()]}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str | int):
        return value
    try:
        return float(value) if math.isfinite(value) else {"number": str(float(value))}
    except TypeError:
        return None


def restored(value: Any) -> Any:
    """The inverse of `plain`."""
    match value:
        case {"likelihood": list(pairs)} if all(_is_pair(pair) for pair in pairs):
            return {_scalar(state): weight for state, weight in pairs}
        case list():
            return [_scalar(item) for item in value]
    return _scalar(value)


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and isinstance(pair[1], int | float)


def _scalar(value: Any) -> Any:
    match value:
        case {"number": "inf" | "-inf" | "nan" as word}:
            return float(word)
        case list() | dict():
            raise InputError(f"expected a name or a number, and found a {type(value).__name__}.")
    return value


def loads(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_distinct_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: the JSON is damaged ({error.msg}).") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"the JSON cannot be used ({error}).") from None


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def read(text: str) -> Contents:
    file = loads(text)
    if not isinstance(file, dict) or file.get("format") != FORMAT:
        raise InputError(f'this JSON is not a network of ours: it lacks "format": "{FORMAT}".')
    check_version(file.get("version"), VERSION)
    file = _checked(file, _FILE, "the file")
    contents = Contents(file.get("title", ""), [file.get("description", "")])
    contents.findings = {name: restored(value) for name, value in file.get("findings", {}).items()}
    for number, node in enumerate(file.get("nodes", []), start=1):
        contents.drafts.append(_draft(_checked(node, _NODE, f"node {number}"), f"node {number}"))
    if "training" in file:
        contents.training = Training.from_dict(file["training"])
    return contents


def _checked(given: Any, types: dict[str, type], place: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{place} is a {type(given).__name__}. Expected fields in braces.")
    for key, value in given.items():
        if key not in types:
            raise unknown("field", key, types, place=place)
        if not isinstance(value, types[key] | None):
            raise InputError(
                f"{place}: {key} has the type {type(value).__name__}, not {types[key].__name__}."
            )
    return {key: value for key, value in given.items() if value is not None}


def _draft(node: dict[str, Any], place: str) -> Draft:
    kind = node.get("kind", "chance")
    wanted, other = "probabilities", "utilities"
    if kind == "utility":
        wanted, other = other, wanted
    if other in node:
        raise InputError(f"{place}: a {kind} node has {wanted}, not {other}.")
    arrays = {key: rows.floats(node[key], f"{place}: the {key}") for key in node.keys() & _ARRAYS}
    return Draft(
        node.get("name", ""),
        place,
        states=restored(node.get("states", [])),
        parents=[str(parent) for parent in restored(node.get("parents", []))],
        kind=kind,
        entries=arrays.get(wanted),
        experience=arrays.get("experience"),
        judgement=node.get("judgement"),
        about={key: restored(node[key]) for key in node.keys() & _ABOUT},
    )
