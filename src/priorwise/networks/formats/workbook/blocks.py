"""Finding the tables in a sheet that was typed by hand, and the lines that head them."""

import math
from dataclasses import dataclass, field, replace

from priorwise.core import cells
from priorwise.core.errors import InputError
from priorwise.networks.formats.workbook.rows import Line, readings

PROBABILITY = {"p", "prob", "probability", "probabilities", "prior", "belief", "percent", ""}


@dataclass
class TypedTable:
    """A header, the rows below it and the titles above it. `name` is one given in the header."""

    titles: list[Line]
    header: Line
    rows: list[Line] = field(default_factory=list)
    name: str = ""


def blocks_of(lines: list[Line]) -> tuple[list[TypedTable], list[Line]]:
    """The tables of a sheet, and the lines of text after the last."""
    blocks: list[TypedTable] = []
    titles: list[Line] = []
    block: TypedTable | None = None
    for index, line in enumerate(lines):
        below = lines[index + 1] if index + 1 < len(lines) else None
        if block and not block.rows and _completes(block.header, line):
            _join(block, line)
        elif block and block.rows and line.values == block.header.values and not line.has_numbers:
            continue
        elif block and (line.has_numbers or _is_unfinished(block, line, below)):
            if not block.rows:
                blocks.append(block)
                titles = []
            block.rows.append(line)
        else:
            if block and not block.rows:
                titles.append(block.header)
            lone_number = below is not None and below.has_numbers and below.filled == line.filled
            if len(line.filled) > 1 or (lone_number and not line.has_numbers):
                block = TypedTable(titles, line)
            else:
                block = None
                titles.append(line)
    if block and not block.rows:
        titles.append(block.header)
    return [_transposed(block) for block in blocks], titles


def _completes(upper: Line, lower: Line) -> bool:
    """Whether `lower` holds the states, below a header that ends with the node's name."""
    last = upper.filled[-1]
    return (
        lower.filled[-1] > last
        and last in lower.filled
        and all(lower.values[at] == upper.values[at] for at in lower.filled if at < last)
    )


def _join(block: TypedTable, lower: Line) -> None:
    upper, last = block.header, block.header.filled[-1]
    values = [*upper.values[:last], *lower.values[last:]]
    filled = sorted({*upper.filled, *lower.filled})
    block.name, block.header = upper.text(last), replace(lower, values=values, filled=filled)


def _is_unfinished(block: TypedTable, line: Line, below: Line | None) -> bool:
    """Whether a line with no numbers lies among the rows, so that it is a row too."""
    above = block.rows[-1] if block.rows else block.header
    among = line.row == above.row + 1 and below is not None and below.has_numbers
    if block.rows:
        return among and not readings(above.values[line.filled[0]])
    return among and line.filled[-1] < block.header.filled[-1]


def _transposed(block: TypedTable) -> TypedTable:
    """A table with its states down one column and probabilities beside, turned on its side."""
    header, rows = block.header, block.rows
    if len(header.filled) != 2:
        return block
    left, right = header.filled
    if max(line.filled[-1] for line in rows) != right or rows[0].filled[0] != left:
        return block
    heading = cells.folded(header.values[right]).partition("(")[0].strip(" .%")
    if readings(header.values[right]) and not readings(header.values[left]):
        rows, name = [header, *rows], block.name
    elif heading in PROBABILITY:
        name = header.text(left)
    else:
        return block
    every = list(range(len(rows)))
    for line in rows:
        if line.filled[0] != left or math.isnan(line.number(right, proportion=True)):
            raise InputError(f"{line.place()}: this row needs a state and its probability.")
    states, entries = (
        Rearranged(
            header.sheet,
            rows[0].row,
            [line.values[column] for line in rows],
            every,
            [line.place(column) for line in rows],
        )
        for column in (left, right)
    )
    return TypedTable(block.titles, states, [entries], name)


@dataclass(frozen=True)
class Rearranged(Line):
    """Cells that stand for a row, and know where they really are."""

    places: list[str]

    def place(self, column: int | None = None) -> str:
        return self.places[column or 0]
