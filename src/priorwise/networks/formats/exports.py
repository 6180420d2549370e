"""Writing Hugin's and GeNIe's files, and listing what they cannot hold."""

import graphlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.networks.formats.drafts import flipped
from priorwise.networks.network import Network
from priorwise.networks.nodes.memory import known_at
from priorwise.networks.nodes.table import Table

# What could not be written, and the nodes that it concerns.
Losses = dict[str, list[str]]

NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

_KEYWORDS = {"net", "node", "potential", "discrete", "continuous", "decision", "utility", "class"}
_KEYWORDS |= {"function", "instance", "temporal", "data", "states", "label", "position"}
_SPELT = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus", "%": "_pct"}
_HALF_WIDTH, _HALF_HEIGHT, _STEP = 40, 20, 110


def lose(losses: Losses, what: str, name: str) -> None:
    losses.setdefault(what, []).append(name)


def identifiers(
    labels: Iterable[object],
    reserved: Iterable[str] = (),
    *,
    longest: int = 1000,
    ascii: bool = True,
) -> list[str]:
    """Distinct names of letters, digits and underscores. Those that are so already are kept."""
    texts, barred = [str(label) for label in labels], set(reserved)
    flags = re.ASCII if ascii else re.UNICODE
    usable = rf"[^\W\d_]\w{{0,{longest - 1}}}"
    kept = {text for text in texts if re.fullmatch(usable, text, flags)} - barred
    taken, counts, names = kept | barred, dict[str, int](), []
    for text in texts:
        name = text
        if text not in kept:
            stem = re.sub(r"[<>]=?|[+%]", lambda sign: _SPELT[sign[0]], text)
            letters = unicodedata.normalize("NFKD" if ascii else "NFKC", stem)
            stem = "".join(letter for letter in letters if not unicodedata.combining(letter))
            stem = re.sub(r"[\W_]+", "_", stem, flags=flags).strip("_")
            name = stem = (stem if stem[:1].isalpha() else f"x{stem}")[:longest]
            while name in taken:
                counts[stem] = counts.get(stem, 1) + 1
                ending = f"_{counts[stem]}"
                name = stem[: longest - len(ending)] + ending
            taken.add(name)
        names.append(name)
    return names


def _common(net: Network, losses: Losses, usable: list[str]) -> dict[str, str]:
    """Note what neither format holds, and give each node's name in the file."""
    names = dict(zip(net.tables, usable, strict=True))
    for name, table in net.tables.items():
        if names[name] != name:
            lose(losses, "Nodes were renamed", f"{name!r} as {names[name]}")
        if name in net.findings:
            lose(losses, "Saved findings were left out", name)
        if table.state_titles:
            lose(losses, "State titles were left out", name)
        if table.position and any(value % 1 for value in table.position):
            lose(losses, "Positions were rounded", name)
    return names


def _clean(text: str, losses: Losses, name: str) -> str:
    if NOT_XML.search(text):
        lose(losses, "Control characters became spaces", name)
    return NOT_XML.sub(" ", text)


def _spaced(values: Floats | Sequence[float]) -> str:
    return " ".join(map(repr, np.ravel(values).tolist()))


def hugin(net: Network, losses: Losses) -> bytes:
    names = _common(net, losses, identifiers(net.tables, _KEYWORDS))

    def string(text: str, name: str = "the network") -> str:
        # Not every reader of NET knows an escape for the quotation mark.
        if '"' in text:
            lose(losses, "Double quotation marks became single", name)
        text = _clean(text, losses, name).replace('"', "'").replace("\\", r"\\")
        return '"' + text.replace("\n", r"\n") + '"'

    def block(heading: str, fields: dict[str, str]) -> str:
        lines = "".join(f"    {key} = {value};\n" for key, value in fields.items())
        return f"{heading}\n{{\n{lines}}}\n"

    about = {"label": string(net.title), "HR_Desc": string(net.description)}
    blocks = [block("net", {"node_size": "(80 40)", **about})]
    centres = flipped(places(net).values())
    for (name, table), place in zip(net.tables.items(), centres, strict=True):
        fields = {"label": string(table.title or ("" if names[name] == name else name), name)}
        if place:
            fields["position"] = f"({place[0]} {place[1]})"
        if table.states:
            labels = [string(str(state), name) for state in table.states]
            if len(set(labels)) < len(labels) or not all(label[1:-1].strip() for label in labels):
                raise InputError(f"The states of {name} cannot be told apart in .net. Use .json.")
            fields |= {"states": f"({' '.join(labels)})", **_hugin_numeric(table, losses)}
        if table.description:
            fields["HR_Desc"] = string(table.description, name)
        kind = "node" if table.kind == "chance" else table.kind
        blocks.append(block(f"{kind} {names[name]}", fields))
    for name, table in _with_memory_drawn(net, losses).tables.items():
        if table.missing:
            lose(losses, "Hugin takes a missing table as equal numbers", name)
        parents = "".join(f" {names[parent]}" for parent in table.parents)
        fields = {} if table.entries is None else {"data": nested(table.entries)}
        if table.experience is not None:
            fields["experience"] = nested(np.nan_to_num(table.experience, nan=-1))
        family = f"{names[name]} |{parents}" if parents else names[name]
        blocks.append(block(f"potential ({family})", fields))
    return "\n".join(blocks).encode()


def _with_memory_drawn(net: Network, losses: Losses) -> Network:
    """In Hugin a decision knows only its parents, so all that it remembers needs an arc."""
    for name, table in net.tables.items():
        for parent in known_at(net.tables, name) if table.kind == "decision" else ():
            if parent not in table.parents:
                net = net.add_arc(parent, name)
                lose(losses, "Arcs were added for what a decision remembers", f"{parent} -> {name}")
    return net


def places(net: Network) -> dict[str, tuple[int, int]]:
    """Positions in whole pixels. Nodes with none, which would pile up, go in rows at the foot."""
    tables, depths, taken = _parents_first(net), dict[str, int](), Counter[int]()
    found = {t.name: (round(t.position[0]), round(t.position[1])) for t in tables if t.position}
    top = max((y for _, y in found.values()), default=0)
    for table in tables:
        depth = depths[table.name] = 1 + max((depths[name] for name in table.parents), default=0)
        if table.name not in found:
            taken[depth] += 1
            found[table.name] = (taken[depth] * _STEP, top + depth * _STEP)
    return {name: found[name] for name in net.tables}


def _hugin_numeric(table: Table, losses: Losses) -> dict[str, str]:
    if not all(isinstance(state, str) for state in table.states):
        lose(losses, "States that were numbers became text", table.name)
    fields: dict[str, str] = {}
    for subtype, what, values in [
        ("interval", "Bin edges", table.edges),
        ("number", "State values", table.values),
    ]:
        # Hugin takes one list of numbers for a node, in rising order.
        if values and not fields and list(values) == sorted(values):
            text = _spaced(values).replace("inf", "infinity")
            fields = {"subtype": subtype, "state_values": f"({text})"}
        elif values:
            lose(losses, f"{what} were left out", table.name)
    return fields


def nested(array: Floats, written: Callable[[float], str] = repr, comma: str = "") -> str:
    """The array with a pair of brackets for each axis, and a line for each row."""
    array = np.atleast_1d(array)
    rows = array.reshape(-1, array.shape[-1]).tolist()
    parts = ["(" + f"{comma} ".join(map(written, row)) + ")" for row in rows]
    for size in reversed(array.shape[:-1]):
        groups = (parts[start : start + size] for start in range(0, len(parts), size))
        parts = ["(" + f"{comma}\n        ".join(group) + ")" for group in groups]
    return parts[0]


def genie(net: Network, losses: Losses) -> bytes:
    names, centres = _common(net, losses, identifiers(net.tables, ascii=False)), places(net)

    def words(parent: Element, tag: str, text: str, name: str = "the network") -> None:
        SubElement(parent, tag).text = (
            _clean(text, losses, name).replace("\\", r"\\").replace("\n", r"\n")
        )

    root = Element("smile", version="1.0", id=identifiers([net.title or "Network"])[0])
    nodes = SubElement(root, "nodes")
    title = _clean(net.title, losses, "the network")
    drawing = SubElement(
        SubElement(root, "extensions"), "genie", version="1.0", app="priorwise", name=title
    )
    if net.description:
        words(drawing, "comment", net.description)
    for table in _parents_first(net):
        nodes.append(_genie_node(table, names, losses))
        node = SubElement(drawing, "node", id=names[table.name])
        words(node, "name", table.title or table.name, table.name)
        SubElement(node, "interior", color="e5f6f7")
        SubElement(node, "outline", color="000080")
        SubElement(node, "font", color="000000", name="Arial", size="8")
        x, y = centres[table.name]
        corners = [x - _HALF_WIDTH, y - _HALF_HEIGHT, x + _HALF_WIDTH, y + _HALF_HEIGHT]
        SubElement(node, "position").text = " ".join(map(str, corners))
        if table.description:
            words(node, "comment", table.description, table.name)
    indent(root, "\t")
    return tostring(root, "UTF-8", xml_declaration=True) + b"\n"


def _parents_first(net: Network) -> list[Table]:
    """GeNIe needs a node's parents above it. An order that has them so is kept."""
    order = {name: index for index, name in enumerate(net.tables)}
    parents = {name: table.parents for name, table in net.tables.items()}
    if all(order[parent] < order[name] for name in parents for parent in parents[name]):
        return list(net.tables.values())
    return [net.tables[name] for name in graphlib.TopologicalSorter(parents).static_order()]


def _genie_node(table: Table, names: dict[str, str], losses: Losses) -> Element:
    if len(table.states) == 1:
        raise InputError(
            f"{table.name} has one state, and GeNIe needs two. Take it out with net.remove_node."
        )
    node = Element("cpt" if table.kind == "chance" else table.kind, id=names[table.name])
    for state, label in zip(table.states, identifiers(table.states, ascii=False), strict=True):
        SubElement(node, "state", id=label)
        if label != state:
            lose(losses, "States were renamed", f"{table.name}'s {state!r} as {label}")
    if table.parents:
        SubElement(node, "parents").text = " ".join(names[parent] for parent in table.parents)
    entries = table.entries
    if table.missing:
        entries = np.full(table.shape, 1 / len(table.states) if table.states else 0.0)
        lose(losses, "Missing tables were filled with equal numbers", table.name)
    if entries is not None and table.kind != "decision":
        SubElement(node, "probabilities" if table.states else "utilities").text = _spaced(entries)
    unsupported = {
        "Bin edges": table.edges,
        "State values": table.values,
        "Experience counts": table.experience,
        "Policies": entries if table.kind == "decision" else None,
    }
    for what, value in unsupported.items():
        if value is not None:
            lose(losses, f"{what} were left out", table.name)
    return node
