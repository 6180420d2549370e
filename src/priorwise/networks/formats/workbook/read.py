"""Reading a workbook of ours, or any other spreadsheet of tables."""

import re

import numpy as np

from priorwise.core import cells
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats import native
from priorwise.networks.formats.drafts import Axes, Contents, Draft
from priorwise.networks.formats.workbook.rows import Line, TableRows, lines_of
from priorwise.networks.formats.workbook.typed_tables import add_tables
from priorwise.sheets.grids import Grid

VERSION = 1
NODES = ["node", "sheet", "kind", "title", "description", "x", "y", "finding"]
STATES = ["node", "state", "title", "value", "from", "to"]
EXPERIENCE = "experience"


def read(grids: dict[str, Grid]) -> Contents:
    """The nodes of a workbook of ours, and those of any tables typed by hand."""
    sheets = {
        name: lines_of(grid, f"sheet {name!r}, " if len(grids) > 1 else "")
        for name, grid in grids.items()
    }
    sheets, contents = {name: lines for name, lines in sheets.items() if lines}, Contents()
    for name, lines in list(sheets.items()):
        if lines[0].values[lines[0].filled[0]] == native.FORMAT:
            del sheets[name]
            _add_own(lines, sheets, contents)
            break
    add_tables(sheets, contents)
    return contents


def _add_own(about: list[Line], sheets: dict[str, list[Line]], contents: Contents) -> None:
    """Add the nodes that the workbook lists, and take their sheets out of `sheets`."""
    facts = {
        line.text(line.filled[0]): line.label(line.filled[1]) for line in about if line.filled[1:]
    }
    native.check_version(facts.get("version"), VERSION)
    contents.title, contents.paragraphs = (
        str(facts.get("title", "")),
        [str(facts.get("description", ""))],
    )
    named = {}
    for line, at in _records(sheets, "Nodes", NODES):
        name, kind = str(line.label(at["node"])), cells.folded(line.text(at["kind"])) or "chance"
        draft = named[name] = Draft(name, line.place(), kind=kind)  # type: ignore[arg-type]
        draft.about = {key: str(line.label(at[key])) for key in ("title", "description")}
        if {at["x"], at["y"]} & set(line.filled):
            draft.about["position"] = [line.number(at[axis]) for axis in "xy"]
        if text := str(line.label(at["finding"])).strip():
            is_json = text[0] in '"[{' or re.fullmatch(r"-?\d[\d.e+-]*|true|false|null", text)
            contents.findings[name] = native.restored(native.loads(text)) if is_json else text
        contents.drafts.append(draft)
    details = _records(sheets, "States", STATES)
    waiting = dict(named)
    for sheet, lines in list(sheets.items()):
        for index, line in enumerate(lines[:-1]):
            name, others = str(line.values[line.filled[0]]), line.filled[1:]
            if name in waiting and all(line.values[at] == EXPERIENCE for at in others):
                _add_table(waiting.pop(name), line, lines[index + 1], lines[index + 2 :])
                del sheets[sheet]
                break
    if waiting:
        draft = next(iter(waiting.values()))
        raise InputError(f"{draft.place}: no sheet has a table below the name {draft.name!r}.")
    _add_details(details, named)


def _records(
    sheets: dict[str, list[Line]], sheet: str, columns: list[str]
) -> list[tuple[Line, dict[str, int]]]:
    if sheet not in sheets:
        raise InputError(f"the sheet {sheet!r} is missing. Put it back under that name.")
    header, *lines = sheets.pop(sheet)
    at = {cells.folded(header.text(column)): column for column in header.filled}
    for column in columns:
        if column not in at:
            raise InputError(f"{header.place()}: the column {column!r} is missing from this row.")
    return [(line, at) for line in lines]


def _add_table(draft: Draft, over: Line, header: Line, lines: list[Line]) -> None:
    first, *counts = over.filled
    parents = [column for column in header.filled if column < first]
    own = [column for column in header.filled if column >= first and column not in counts]
    for line in lines:
        for column in set(line.filled) - {*header.filled, *counts}:
            if line.has_numbers and not isinstance(line.values[column], str):
                raise InputError(f"{line.place(column)} has no heading. Name its column's state.")
    if not own or (draft.kind == "utility" and len(own) > 1):
        raise InputError(f"{over.place()}: the name must stand over the node's first state.")
    draft.place, draft.parents = header.place(), [str(header.label(at)) for at in parents]
    draft.states = [] if draft.kind == "utility" else [header.label(at) for at in own]
    # Notes may stand to the right of the table or below it.
    lines = [line for line in lines if line.filled[0] <= max(header.filled + counts)]
    while lines and len(lines[-1].filled) == 1 and not lines[-1].has_numbers:
        lines.pop()
    rows = TableRows(lines, parents, own)

    def entries(axes: Axes) -> Floats | None:
        if counts and rows.lines:
            given = np.array([[line.number(counts[0])] for line in rows.lines])
            draft.experience = rows.ordered(draft, axes, given)
        return rows.read(draft, axes)

    draft.entries = entries


def _add_details(records: list[tuple[Line, dict[str, int]]], named: dict[str, Draft]) -> None:
    given: dict[str, dict[str, Line]] = {}
    for line, at in records:
        name, state = str(line.label(at["node"])), str(line.label(at["state"]))
        if name not in named:
            raise unknown("node", name, named, place=line.place(at["node"]))
        states = _texts(named[name])
        if state not in states:
            raise unknown(f"state of {name}", state, states, place=line.place(at["state"]))
        given.setdefault(name, {})[state] = line
    for name, by_state in given.items():
        draft, at = named[name], records[0][1]
        if absent := _texts(draft) - by_state.keys():
            state = min(absent)
            raise InputError(f"the sheet 'States' has no row for the state {state!r} of {name}.")
        lines = [by_state[str(state)] for state in draft.states]
        draft.about["state_titles"] = [str(line.label(at["title"])) for line in lines]
        values, starts, ends = ([line.number(at[key]) for line in lines] for key in STATES[3:])
        if not np.isnan(values).all():
            draft.about["values"] = values
        if not np.isnan([starts, ends]).all():
            draft.about["edges"] = [starts[0], *ends]
            for line, start, end in zip(lines[1:], starts[1:], ends, strict=False):
                if start != end:
                    raise InputError(f"{line.place(at['from'])}: the bin before ends at {end:g}.")


def _texts(draft: Draft) -> set[str]:
    return set(map(str, draft.states))
