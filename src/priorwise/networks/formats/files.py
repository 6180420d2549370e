"""Opening and saving a network, in the format that the file's name gives."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from priorwise.core.errors import InputError, listed, warn
from priorwise.core.files import atomic_path
from priorwise.core.options import flag
from priorwise.networks.cases.encoding import Cases
from priorwise.networks.cases.weights import as_frame
from priorwise.networks.formats import bif, exports, genie, hugin, native, netica, netica_export
from priorwise.networks.formats.drafts import MAX_NAMED, Contents
from priorwise.networks.formats.exports import Losses
from priorwise.networks.formats.workbook import read as workbook_reader
from priorwise.networks.formats.workbook import write as workbook_writer
from priorwise.networks.network import Network, as_network
from priorwise.sheets.grids import read_grids
from priorwise.sheets.text import read_bytes, read_text

_READERS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Contents]]] = {
    ".dne": (read_text, netica.read),
    ".dnet": (read_text, netica.read),
    ".xdsl": (read_text, genie.read),
    ".net": (read_text, hugin.read),
    ".oobn": (read_text, hugin.read),
    ".bif": (read_text, bif.read),
    ".json": (read_text, native.read),
    **dict.fromkeys(
        [".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"], (read_grids, workbook_reader.read)
    ),
}
_WRITERS: dict[str, Callable[[Network, Losses], bytes]] = {
    ".json": lambda net, _: native.write(net),
    ".xlsx": workbook_writer.write,
    ".net": exports.hugin,
    ".xdsl": exports.genie,
    ".dne": netica_export.network,
}
_UNRELATED = "What rows have in common was left out, so intervals from the file can be too narrow"


def read_network(path: str | os.PathLike[str]) -> Network:
    """The network in a Netica, GeNIe, Hugin, BIF or JSON file, or in a spreadsheet of tables.

    The file's ending gives its format: .dne, .xdsl, .net, .bif, .json, .xlsx or .csv, perhaps with
    .gz after it. The model opens whole, or an InputError names what stands in the way. Findings
    saved in the file are in `net.findings`, and none is applied unasked.
    """
    suffix = Path(_name(path).removesuffix(".gz")).suffix
    if suffix == ".neta" or (suffix == ".dne" and b"[NETA" in read_bytes(path)[:40]):
        raise InputError(
            f"{path} is in Netica's binary format, .neta, which only Netica reads. "
            "In Netica choose File > Save As, and save it as .dne."
        )
    if suffix not in _READERS:
        raise InputError(f"Cannot tell the format of {path}. Its name must end in {_or(_READERS)}.")
    load, read = _READERS[suffix]
    content = load(path)
    try:
        contents = read(content)
        net = contents.network()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for table in net.tables.values():
        if table.missing:
            contents.note(table.name, "These nodes have no table")
    if contents.notes:
        warn(f"{path}: {_sentences(contents.notes)}")
    return net


def write_network(net: Network, path: str | os.PathLike[str], *, cases: bool = False) -> None:
    """Save a network as .json, .xlsx, Netica's .dne, Hugin's .net or GeNIe's .xdsl.

    A warning lists whatever the format cannot hold. JSON holds everything, but the incomplete cases
    that a network learnt from are raw records, so it holds those only with `cases=True`.
    """
    net, suffix = as_network(net), Path(_name(path)).suffix
    if suffix not in _WRITERS:
        raise InputError(f"Cannot write {path}. Its name must end in {_or(_WRITERS)}.")
    if flag(cases, "cases") and suffix != ".json":
        raise InputError("Only .json holds cases. Write them beside it with pw.write_cases.")
    losses: Losses = {}
    advice = "JSON holds everything."
    if net.training is not None and len(net.training.incomplete) and not cases:
        losses["The cases kept for further learning were left out"] = []
        advice = "JSON with cases=True holds everything, and shares those cases."
        net = replace(net, training=net.training.without_cases())
    if suffix != ".json":
        _note_our_own(net, suffix, losses)
    _save(_WRITERS[suffix](net, losses), path)
    if losses:
        warn(f"{path} does not hold the whole network. {_sentences(losses)} {advice}")


def write_cases(cases: Cases, path: str | os.PathLike[str]) -> None:
    """Save a table of cases as Netica's .cas, with the names that a .dne file gives their nodes."""
    if Path(_name(path)).suffix != ".cas":
        raise InputError(f"Cannot write {path}. Its name must end in .cas.")
    frame, losses = as_frame(cases), Losses()
    if frame.empty:
        raise InputError("There are no cases to write.")
    _save(netica_export.cases(frame, losses), path)
    if losses:
        warn(f"{path}: {_sentences(losses)}")


def _note_our_own(net: Network, suffix: str, losses: Losses) -> None:
    """Note what only our own JSON holds."""
    for name, table in net.tables.items():
        related = table.judgement and table.judgement.is_shared
        if related and table.experience is not None and suffix != ".xdsl":
            exports.lose(losses, _UNRELATED, name)
        if table.judgement and table.judgement.opinions is not None:
            exports.lose(losses, "Each expert's own table was left out", name)
        if table.forgets and suffix != ".net":
            exports.lose(losses, "These decisions will remember what earlier ones knew", name)


def _save(content: bytes, path: str | os.PathLike[str]) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content)


def _name(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is a {type(path).__name__}. Give the name of a file.")
    return Path(path).name.lower()


def _or(suffixes: dict[str, Any]) -> str:
    *others, last = suffixes
    return f"{', '.join(others)} or {last}"


def _sentences(remarks: dict[str, list[str]]) -> str:
    return " ".join(
        f"{remark}: {listed(dict.fromkeys(names), most=MAX_NAMED)}." if names else f"{remark}."
        for remark, names in remarks.items()
    )
