"""Writing a workbook: a sheet for each node's table, and three sheets for all the rest."""

import io
import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from priorwise.core import cells
from priorwise.core.errors import InputError
from priorwise.networks.formats import native
from priorwise.networks.formats.exports import NOT_XML, Losses
from priorwise.networks.formats.workbook.read import EXPERIENCE, NODES, STATES, VERSION
from priorwise.networks.network import Network
from priorwise.networks.nodes.table import Table
from priorwise.sheets.grids import MAX_CELLS, Grid

_CAPTIONS = {
    "chance": "The probability of each state of {}. Each row must sum to 1.",
    "decision": "The decision {}. Leave the table empty to keep it open.",
    "utility": "The utility {}.",
}
# Excel's limits.
_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS, _MAX_IN_NAME = 1_048_576, 16_384, 32_767, 31


def write(net: Network, losses: Losses) -> bytes:
    from openpyxl import Workbook  # Slow to import, and reading does not need it.
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    _check(net)
    book, bold = Workbook(write_only=True), Font(bold=True)

    def cell(sheet: Any, value: Any, heading: bool) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            value = "" if math.isnan(value) else str(value)
        if isinstance(value, float) and float(f"{value:.16g}") != value:
            # Left to itself, openpyxl would drop the seventeenth digit.
            made = WriteOnlyCell(sheet, repr(value))
            made.data_type = "n"
            return made
        if not isinstance(value, str) and not heading:
            return value
        text = isinstance(value, str)
        if text:
            # This is how the file format spells a control character, and its own escape.
            value = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value)
            value = NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            if len(value) > _MAX_CHARACTERS:
                losses.setdefault("Very long text was cut short in", []).append(sheet.title)
        made = WriteOnlyCell(sheet, None if value == "" else value)
        if text and value:
            made.data_type = "s"
            if value[0] in "=+-@":
                made.quotePrefix = True
        if heading:
            made.font = bold
        return made

    for name, headings, grid in _sheets(net):
        sheet = book.create_sheet(name)
        for column, value in enumerate(grid[max(headings)], start=1):
            sheet.column_dimensions[get_column_letter(column)].width = min(
                max(len(str(value)) + 3, 16), 40
            )
        sheet.freeze_panes = f"A{max(headings) + 2}"
        for number, row in enumerate(grid):
            sheet.append([cell(sheet, value, number in headings) for value in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _check(net: Network) -> None:
    total = 0
    for table in net.tables.values():
        rows = math.prod(map(len, table.parent_states or ())) + 4
        columns = len(table.parents) + len(table.states) + 2
        total += rows * columns
        if rows > _MAX_ROWS or columns > _MAX_COLUMNS or total > MAX_CELLS:
            raise InputError(f"The table of {table.name} is too large for a workbook. Use .json.")
        for label in map(str, [table.name, *table.states]):
            if not cells.tidy(label) or re.search("[\ud800-\udfff]", label):
                raise InputError(f"A workbook cannot show the name {label!a}. Use .json.")


def _sheets(net: Network) -> Iterator[tuple[str, tuple[int, ...], Grid]]:
    """Each sheet's name, its rows of headings and its cells."""
    about: Grid = [
        ["version", VERSION],
        ["title", net.title],
        ["description", net.description],
    ]
    yield "Network", (0,), [[native.FORMAT, ""], *about]
    names, taken = {}, {"network", "nodes", "states", "history"}
    nodes: Grid = [NODES]
    states: Grid = [STATES]
    for name, table in net.tables.items():
        stem = re.sub(r"[^\w -]", "_", name).strip()
        options = (
            f"{stem[: _MAX_IN_NAME - len(end)]}{end}"
            for end in itertools.chain([""], (f" {number}" for number in itertools.count(2)))
        )
        names[name] = next(option for option in options if option.casefold() not in taken)
        taken.add(names[name].casefold())
        finding = json.dumps(native.plain(net.findings[name])) if name in net.findings else ""
        x, y = table.position or ("", "")
        nodes.append([name, names[name], table.kind, table.title, table.description, x, y, finding])
        edges = table.edges or ()
        details = [table.state_titles or (), table.values or (), edges[:-1], edges[1:]]
        if any(details):
            states += [[name, *row] for row in itertools.zip_longest(table.states, *details)]
    yield "Nodes", (0,), nodes
    yield "States", (0,), states
    for name, table in net.tables.items():
        yield names[name], (2, 3), _grid(table)


def _grid(table: Table) -> Grid:
    """The node's name stands over its first state, which tells its states from its parents."""
    own = list(table.states or ["utility"])
    keys = list(itertools.product(*table.parent_states or ()))
    entries = np.full(len(own), np.nan) if table.entries is None else table.entries
    entries = np.broadcast_to(entries.reshape(-1, len(own)), (len(keys), len(own)))
    over = [*[""] * len(table.parents), table.name]
    if table.experience is not None:
        over += [*[""] * (len(own) - 1), EXPERIENCE]
        entries = np.column_stack([entries, table.experience.ravel()])
    return [
        [_CAPTIONS[table.kind].format(table.title or table.name)],
        [],
        over,
        [*table.parents, *own],
        *([*key, *row] for key, row in zip(keys, entries.tolist(), strict=True)),
    ]
