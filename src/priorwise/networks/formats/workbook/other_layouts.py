"""Typed tables with one probability to a row, or with their states down the side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorwise.core import cells
from priorwise.core.errors import InputError
from priorwise.networks.formats.workbook.blocks import PROBABILITY, Rearranged, TypedTable
from priorwise.networks.formats.workbook.rows import Line, readings

# A cell, by its line and its column.
Cell = tuple[Line, int]


def widened(block: TypedTable, names: set[str]) -> TypedTable:
    """A table with one probability to a row, in the usual layout. `names` may be its node's."""
    header, (*labels, last) = block.header, block.header.filled
    heading = cells.folded(header.values[last]).partition("(")[0].strip(" .%")
    if len(labels) < 2 or len(block.rows) < 2 or heading == "utility":
        return block
    keys = _repeated_down(block.rows, labels)

    def rows_by_others(own: int) -> dict[tuple[str, ...], list[int]]:
        groups: dict[tuple[str, ...], list[int]] = {}
        for at, key in enumerate(keys):
            groups.setdefault((*key[:own], *key[own + 1 :]), []).append(at)
        return groups

    def adds_up(own: int) -> bool:
        groups = rows_by_others(own).values()
        return all(len(g) > 1 and _add_up([(block.rows[at], last) for at in g]) for g in groups)

    places = range(len(labels))
    named = [at for at in places if cells.folded(header.values[labels[at]]) in names]
    proved = [at for at in places if adds_up(at)]
    if not proved and (heading not in PROBABILITY or len(rows_by_others(places[-1])) == len(keys)):
        return block
    own = (named or proved or places)[-1]
    parents, column = [each for each in labels if each != labels[own]], labels[own]
    states: dict[str, Cell] = {}
    for key, line in zip(keys, block.rows, strict=True):
        states.setdefault(key[own], (line, column))
    rows = []
    for group in rows_by_others(own).values():
        first, found = block.rows[group[0]], {keys[at][own]: block.rows[at] for at in group}
        if not len(group) == len(found) == len(states):
            raise InputError(
                f"{first.place()}: these parents' states need one row for each state of "
                f"{header.text(column)}, with 0 where it is zero."
            )
        written = [(_last_filled(block.rows, group[0], each), each) for each in parents]
        rows.append(_line([*written, *((found[state], last) for state in states)]))
    top = _line([*((header, each) for each in parents), *states.values()])
    return TypedTable(block.titles, top, rows, header.text(column))


def turned(block: TypedTable, states: Mapping[str, set[str]]) -> TypedTable:
    """A table with its parents along the top, in the usual layout. `states` is by node."""
    header, side = block.header, block.header.filled[0]

    def is_of_a_parent(line: Line) -> bool:
        return len(line.filled) > 1 and cells.folded(line.values[side]) in states

    titles, lines = list(block.titles), [header, *block.rows]
    if isinstance(header, Rearranged) or len(lines) < 3 or not is_of_a_parent(header):
        return block
    while titles and titles[-1].row + 1 == lines[0].row and is_of_a_parent(titles[-1]):
        lines.insert(0, titles.pop())

    def lists_its_states(line: Line) -> bool:
        given = {cells.folded(line.values[at]) for at in line.filled[1:]}
        return is_of_a_parent(line) and given <= states[cells.folded(line.values[side])]

    count = len(lines) - len(block.rows)
    while count < len(lines) and lists_its_states(lines[count]):
        count += 1
    columns = range(side, max(line.filled[-1] for line in lines) + 1)
    entries = [[(line, column) for column in columns[1:]] for line in lines[count:]]
    # Where both rows and columns add up, the parent's own states show which way the table lies.
    down = all(map(_add_up, zip(*entries, strict=True))) and not all(map(_add_up, entries))
    own = {cells.folded(line.values[side]) for line in lines[count:]} - {""}
    is_foreign = not own <= states[cells.folded(header.values[side])]
    if len(entries) < 2 or not (is_foreign and (down or lists_its_states(header))):
        return block
    top, *rows = (_line([(line, column) for line in lines]) for column in columns)
    return TypedTable(titles, top, rows, block.name)


def _line(chosen: Sequence[Cell]) -> Line:
    values: list[Any] = [line.values[column] for line, column in chosen]
    filled = [at for at, (line, column) in enumerate(chosen) if column in line.filled]
    first = chosen[0][0]
    places = [line.place(column) for line, column in chosen]
    return Rearranged(first.sheet, first.row, values, filled or [0], places)


def _add_up(chosen: Sequence[Cell]) -> bool:
    numbers = [min(readings(line.values[column]), default=np.nan) for line, column in chosen]
    return bool(np.isclose(sum(numbers), [1, 100], rtol=0.02).any())


def _last_filled(lines: list[Line], at: int, column: int) -> Line:
    """The line that gives this cell, since one left empty repeats the one above it."""
    while at and column not in lines[at].filled:
        at -= 1
    return lines[at]


def _repeated_down(lines: list[Line], columns: list[int]) -> list[tuple[str, ...]]:
    keys = [("",) * len(columns)]
    for line in lines:
        pairs = zip(columns, keys[-1], strict=True)
        keys.append(tuple(cells.folded(line.values[at]) or above for at, above in pairs))
    return keys[1:]
