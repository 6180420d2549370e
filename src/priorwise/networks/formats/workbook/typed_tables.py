"""Reading tables that were typed by hand: which node each is for, and what its columns are."""

import functools
import re
from collections.abc import Iterable, Mapping

from priorwise.core import cells
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import Contents, Draft
from priorwise.networks.formats.workbook.blocks import TypedTable, blocks_of
from priorwise.networks.formats.workbook.other_layouts import turned, widened
from priorwise.networks.formats.workbook.rows import Line, TableRows, readings

_NOT_NAMES = {"", "state", "states", "node", "variable"}
_TOTALS = {"", "total", "sum", "check"}
_NOTES = {"", "note", "notes", "comment", "comments", "source", "reference", "remarks", "reason"}
_DEFAULT_SHEET = re.compile(r"(sheet|tabelle|feuil|hoja|foglio|blad|ark|planilha) ?\d*")
_PREFIX = re.compile(
    r"(?:(?:node|variable|table|cpt)(?: ?\d+)? ?[:.-]|(?:table|cpt) for|table \d+) ?(.+)", re.I
)
_CONDITIONAL = re.compile(r"(?:p|pr) ?\(([^|]+?) ?(?:\|.*)?\)", re.I)
_PASSED_OVER = "No table was found at these cells, and their rows were not read"


def add_tables(sheets: Mapping[str, list[Line]], contents: Contents) -> None:
    """Add a node for each table in `sheets`. Their parents may be nodes that were found earlier."""
    blocks: list[tuple[TypedTable, str]] = []
    for sheet, lines in sheets.items():
        own, after = blocks_of(lines)
        named = len(own) == 1 and not _DEFAULT_SHEET.fullmatch(cells.folded(sheet))
        blocks += [(block, cells.tidy(sheet) if named else "") for block in own]
        text = [line for block in own for line in block.titles] + after
        passed_over = [line for line in text if len(line.filled) > 1]
        if not own and not passed_over:
            passed_over = text[:1]
        for line in passed_over:
            contents.note(line.place(), _PASSED_OVER)
    if not blocks and not contents.drafts:
        raise InputError(
            "no table was found. Each needs the node's name, then a header of its parents and its "
            "states, then rows of probabilities."
        )
    blocks = _upright(blocks, contents)
    names = _names(blocks)
    known = [*(draft.name for draft in contents.drafts), *names]
    spellings = {cells.folded(name): name for name in known} | {name: name for name in known}
    for (block, _), name in zip(blocks, names, strict=True):
        contents.drafts.append(_draft(block, name, spellings))


def _upright(
    blocks: list[tuple[TypedTable, str]], contents: Contents
) -> list[tuple[TypedTable, str]]:
    """Each table with a row for each combination of parents, and a column for each state."""

    def may_be_called(block: TypedTable, sheet: str) -> set[str]:
        titles = [line.text(line.filled[0]) for line in block.titles if len(line.filled) == 1]
        return {cells.folded(_bare(name)) for name in (block.name, sheet, *titles)} - {""}

    blocks = [(widened(block, may_be_called(block, sheet)), sheet) for block, sheet in blocks]
    # Turning one table can show the states that settle another.
    for _ in blocks:
        labels = {cells.folded(d.name): set(map(cells.folded, d.states)) for d in contents.drafts}
        for block, sheet in blocks:
            headings = {cells.folded(block.header.values[at]) for at in block.header.filled}
            labels |= dict.fromkeys(may_be_called(block, sheet), headings)
        before, blocks = blocks, [(turned(block, labels), sheet) for block, sheet in blocks]
        if all(old is new for (old, _), (new, _) in zip(before, blocks, strict=True)):
            break
    return blocks


def _bare(title: str) -> str:
    """The name in a title such as "Table 2: P(Habitat | Rain)"."""
    for pattern in (_PREFIX, _CONDITIONAL):
        if match := pattern.fullmatch(title):
            title = match[1]
    return title.partition(" | ")[0].removesuffix(":").removesuffix("(%)").strip()


def _corner(block: TypedTable) -> str | None:
    """The header's first cell, if it stands over no number in a table of one row."""
    first = block.header.filled[0]
    if len(block.rows) > 1 or readings(block.rows[0].values[first]):
        return None
    return block.header.text(first) if len(block.header.filled) > 2 else None


def _titles(block: TypedTable) -> list[str]:
    """The names that a table's titles could give, from the likeliest."""
    nearest = len(block.titles) - 1
    while nearest > 0 and block.titles[nearest - 1].row + 1 == block.titles[nearest].row:
        nearest -= 1
    names = [_bare(line.text(line.filled[-1])) for line in block.titles]
    # Of a name and a line that describes it, the name is the shorter.
    return sorted(names[nearest:], key=len) + names[:nearest][::-1]


def _names(blocks: list[tuple[TypedTable, str]]) -> list[str]:
    """Each table's node: the name by which other tables know it, or else the likeliest."""
    headings: dict[str, set[int]] = {}
    for index, (block, _) in enumerate(blocks):
        if len(block.rows) == 1:
            continue
        for column in block.header.filled[:-1]:
            headings.setdefault(cells.folded(block.header.text(column)), set()).add(index)

    def first(names: Iterable[str]) -> str:
        return next((name for name in names if cells.folded(name) not in _NOT_NAMES), "")

    options = [[_bare(block.name), *_titles(block), _corner(block) or ""] for block, _ in blocks]
    cited = [
        first(
            name
            for name in [*options[index], sheet]
            if index not in headings.get(cells.folded(name), {index})
        )
        for index, (_, sheet) in enumerate(blocks)
    ]
    # A node with no children is named by its sheet, if all the others are.
    by_sheet = any(cited) and all(
        cells.folded(name) == cells.folded(sheet)
        for name, (_, sheet) in zip(cited, blocks, strict=True)
        if name
    )
    names = []
    for (block, sheet), name, others in zip(blocks, cited, options, strict=True):
        # Excel cuts a sheet's name at 31 characters.
        whole = [other for other in others if sheet and other.startswith(sheet[:31].ljust(31))]
        names.append(first([name, others[0], *whole, sheet if by_sheet else "", *others, sheet]))
        if not names[-1]:
            raise InputError(
                f"{block.header.place()}: cannot tell which node this table is for. "
                "Write its name on a row of its own above the table."
            )
    return names


def _draft(block: TypedTable, name: str, spellings: Mapping[str, str]) -> Draft:
    header, lines = block.header, block.rows
    corner = _corner(block)
    labelled = corner is not None and cells.folded(corner) in {*_NOT_NAMES, cells.folded(name)}
    start = header.filled[1 if labelled else 0]
    for line in lines:
        if len(lines) > 1 and line.filled[0] < start:
            raise InputError(f"{line.place()} has no heading. Write the parent's name above it.")
    parents = _parents(block, start, name, spellings)
    entries = _without_extras(block, start + len(parents))
    states = [_state(header.text(column), name) for column in entries]
    draft = Draft(name, header.place(), states, parents)
    if [cells.folded(state) for state in states] == ["utility"]:
        draft.kind, draft.states = "utility", []
    draft.entries = functools.partial(
        TableRows(lines, range(start, entries[0]), entries).read, draft
    )
    texts = [" ".join(map(line.text, line.filled)) for line in block.titles]
    draft.about["description"] = "\n".join(text for text in texts if _bare(text) != name)
    return draft


def _parents(block: TypedTable, start: int, name: str, spellings: Mapping[str, str]) -> list[str]:
    """The nodes that head the table's first columns."""
    header, parents = block.header, list[str]()
    for column in range(start, header.filled[-1]):
        numbers, text = _numbers(block, column), header.text(column)
        is_text = not numbers and any(column in line.filled for line in block.rows)
        if len(block.rows) == 1 and not is_text:
            break
        parent = spellings.get(text) or spellings.get(cells.folded(text), name)
        if parent == name:
            # States may be codes such as 0 and 1. Then the rows add up without their column.
            is_coded = any(numbers) and all(number.is_integer() for number in numbers)
            rest = _mean_sum(block, range(column + 1, header.filled[-1] + 1))
            if is_text or not parents or (is_coded and _is_one_or_100(rest, within=0.001)):
                others = sorted(set(spellings.values()) - {name})
                error = unknown(f"parent of {name}", text, others, place=header.place(column))
                raise InputError(f"{error} Every parent needs a table of its own.")
            break
        parents.append(parent)
    return parents


def _numbers(block: TypedTable, column: int) -> list[float]:
    each_cell = (readings(line.values[column]) for line in block.rows)
    return [numbers[0] for numbers in each_cell if numbers]


def _mean_sum(block: TypedTable, columns: Iterable[int]) -> float:
    return sum(sum(_numbers(block, column)) for column in columns) / len(block.rows)


def _is_one_or_100(total: float, *, within: float) -> bool:
    return any(abs(total / whole - 1) < within for whole in (1, 100))


def _without_extras(block: TypedTable, start: int) -> range:
    """The columns of the states, less any of notes or row totals to their right."""
    header = block.header

    def is_extra(column: int) -> bool:
        heading = cells.folded(header.values[column])
        if not _numbers(block, column):
            return heading in _NOTES
        # A state may be called Total too, but then the others do not add up without it.
        sums = (_mean_sum(block, columns) for columns in ([column], range(start, column)))
        within = 0.2 if heading in _TOTALS else 0.001
        return all(_is_one_or_100(total, within=within) for total in sums)

    filled = {column for line in [header, *block.rows] for column in line.filled if column >= start}
    *others, last = sorted(filled)
    while others and is_extra(last):
        last = others.pop()
    if not _numbers(block, last) and any(last in line.filled for line in block.rows):
        raise InputError(
            f"{header.place(last)} heads a column with no numbers. If it is a state, give its "
            "probabilities. If it holds remarks, head it Notes."
        )
    for column in range(start, last + 1):
        if column not in header.filled:
            raise InputError(
                f"{header.place(column)} is empty, and should name a state. "
                "Set tables one below another, with a heading for every column."
            )
    return range(start, last + 1)


def _state(heading: str, node: str) -> str:
    """The state in a heading such as "P(Habitat = good)" or "good (%)"."""
    heading = re.sub(r" ?\(%\)$", "", heading) or heading
    if match := _CONDITIONAL.fullmatch(heading):
        heading = match[1]
    before, sign, after = heading.partition("=")
    return after.strip() if sign and cells.folded(before) == cells.folded(node) else heading
