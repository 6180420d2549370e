"""Writing Netica's text formats: a network as .dne, and cases as .cas."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.networks.formats.drafts import state_names
from priorwise.networks.formats.exports import Losses, identifiers, lose, nested, places
from priorwise.networks.network import Network
from priorwise.networks.nodes.table import Table

_LONGEST_NAME = 30
_RESERVED = ("define", "INFINITY")
_KINDS = {"chance": "NATURE", "decision": "DECISION", "utility": "UTILITY"}
_ESCAPES = {ord("\\"): r"\\", ord('"'): r"\"", ord("\n"): r"\n"}


def network(net: Network, losses: Losses) -> bytes:
    names = dict(zip(net.tables, _names(net.tables), strict=True))
    about = {"title": _string(net.title), "comment": _string(net.description)}
    lines = ["// ~->[DNET-1]->~", "", f"bnet {_names([net.title or 'Network'])[0]} {{"]
    lines += ["autoupdate = TRUE;", *_fields(about, "")]
    centres = places(net) if any(table.position for table in net.tables.values()) else {}
    if centres:
        view = {"defdispform": "BELIEFBARS", "nodelabeling": "TITLE"}
        lines += ["", "visual V1 {", *_fields(view, "\t"), "\t};"]
    for name, table in net.tables.items():
        if names[name] != name:
            lose(losses, "Nodes were renamed", f"{name!r} as {names[name]}")
        fields = _node(table, names, losses) | _finding(net, table)
        lines += ["", f"node {names[name]} {{", *_fields(fields, "\t")]
        if centres:
            if table.position not in (None, centres[name]):
                lose(losses, "Positions were rounded", name)
            lines += ["\tvisual V1 {", f"\t\tcenter = {centres[name]};", "\t\t};"]
        lines.append("\t};")
    return "\n".join([*lines, "};", ""]).encode("ascii")


def cases(frame: pd.DataFrame, losses: Losses) -> bytes:
    """A line for each case, with `*` for a gap. Headings are renamed as a network's nodes are."""
    names = _names(frame.columns)
    columns = []
    for name, (heading, values) in zip(names, frame.items(), strict=True):
        if name != str(heading):
            lose(losses, "Columns were renamed", f"{heading!r} as {name}")
        columns.append([_cell(value, heading) for value in values.tolist()])
    lines = map("\t".join, [names, *zip(*columns, strict=True)])
    return "\n".join(["// ~->[CASE-1]->~", "", *lines, ""]).encode()


def _cell(value: Any, heading: object) -> str:
    if isinstance(value, list | tuple | set):
        return "{" + ", ".join(_cell(state, heading) for state in value) + "}"
    if pd.isna(value) or not str(value).strip():
        return "*"
    if isinstance(value, float):
        return _number(value)
    text = str(value)
    if isinstance(value, dict) or re.search(r'["\t\r\n]', text):
        raise InputError(f"The column {heading!r} holds {value!r}, which a .cas file cannot.")
    return text if re.fullmatch(r"[\w.#*?+-]+|\{[\w, ]+\}", text) else f'"{text}"'


def _node(table: Table, names: dict[str, str], losses: Losses) -> dict[str, str]:
    fields = {
        "kind": _KINDS[table.kind],
        "discrete": "FALSE" if table.edges or not table.states else "TRUE",
        "measure": "" if table.states else "RATIO",
        "chance": "CHANCE" if table.kind == "chance" else "DETERMIN",
        **(_states(table, losses) if table.states else {}),
        "parents": _list(names[parent] for parent in table.parents),
    }
    if table.kind == "decision":
        if table.probabilities is not None:
            lose(losses, "Policies were left out", table.name)
    elif table.entries is not None:
        fields["probs" if table.states else "functable"] = _array(table.entries)
    elif not table.parents and table.states:
        lose(losses, "Netica takes a missing table as equal numbers", table.name)
    if table.experience is not None:
        fields["numcases"] = _array(table.experience)
    title = table.title or ("" if names[table.name] == table.name else table.name)
    return fields | {"title": _string(title), "comment": _string(table.description)}


def _states(table: Table, losses: Losses) -> dict[str, str]:
    """A state that cannot be a name in Netica is written as its bin, its value or its title."""
    texts, levels = [str(state) for state in table.states], table.edges or table.values
    if table.edges and table.values:
        lose(losses, "State values were left out", table.name)
    if not all(isinstance(state, str) for state in table.states):
        lose(losses, "States that were numbers became text", table.name)
        if not levels and not any(isinstance(state, str | bool) for state in table.states):
            levels = tuple(map(float, table.states))
    names, titles = _names(texts), table.state_titles
    if names != texts and not titles:
        names = []
        implied = state_names(len(texts), edges=table.edges, values=table.values)
        titles = None if implied == texts else tuple(texts)
    elif names != texts:
        for text, name in zip(texts, names, strict=True):
            if text != name:
                lose(losses, "States were renamed", f"{table.name}'s {text!r} as {name}")
    return {
        "numstates": "" if names or levels else str(len(texts)),
        "states": _list(names) if names else "",
        "statetitles": _list(_string(title) or '""' for title in titles) if titles else "",
        "levels": _list(map(_number, levels)) if levels else "",
    }


def _finding(net: Network, table: Table) -> dict[str, str]:
    if table.name not in net.findings:
        return {}
    saved, reader = net.findings[table.name], net.labels.nodes[table.name]
    finding = reader.finding(saved)
    if finding is None:
        return {}
    if not finding.is_certain:
        return {"likelihood": _list(map(_number, finding.weights))}
    state = str(table.states[finding.state])
    is_named = _names(table.states) == [str(each) for each in table.states]
    is_measured = table.edges and isinstance(saved, int | float) and not reader.named(saved)
    return {
        "evidence": state if is_named else f"#{finding.state}",
        "value": _number(saved) if is_measured else "",
    }


def _names(labels: Iterable[object]) -> list[str]:
    return identifiers(labels, _RESERVED, longest=_LONGEST_NAME)


def _fields(fields: dict[str, str], indent: str) -> Iterator[str]:
    return (f"{indent}{key} = {value};" for key, value in fields.items() if value)


def _list(items: Iterable[str]) -> str:
    return f"({', '.join(items)})"


def _array(values: Floats) -> str:
    return "\n\t\t" + nested(values, _number, ",") if values.ndim else _number(float(values))


def _number(value: float) -> str:
    if np.isfinite(value):
        return repr(float(value)).removesuffix(".0")
    return "@undef" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"


def _string(text: str) -> str:
    """Quoted text. Netica writes text that is not ASCII as the bytes of UTF-16."""
    if not text:
        return ""
    data = text.encode() if text.isascii() else b"\xff\xfe" + text.encode("utf-16-le", "replace")
    plain = (
        _ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else rf"\{byte:02X}") for byte in data
    )
    return f'"{"".join(plain)}"'
