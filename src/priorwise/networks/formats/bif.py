"""Reading the Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it."""

import functools
import math
import re

import numpy as np
from lark import Token, Tree

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import (
    Axes,
    Contents,
    Draft,
    Place,
    chosen_title,
    numbers,
    ordered_rows,
)
from priorwise.networks.formats.syntax import parse
from priorwise.sheets.text import C_COMMENT, without_comments

# The specification allows only words as states, but real files have <5, 12+ and (0_5]. So a list
# of states is one token, as is a run of rows, which also keeps large files quick.
_GRAMMAR = r"""
start: (network | variable | probability)*
network: "network" NAME? "{" PROPERTY* "}"
variable: "variable" NAME "{" (PROPERTY | type)* "}"
type: "type" "discrete" "[" COUNT "]" STATES ";"
probability: "probability" FAMILY "{" (PROPERTY | ROWS | TABLE | DEFAULT)* "}"
NAME: /"[^"\n]*"|[^\s{}";][^\n{}";]*/
COUNT: /[0-9]{1,9}/
STATES: /\{(?:"[^"\n]*+"|[^{}";]++)*+\}/
FAMILY: /\((?:"[^"\n]*+"|[^{}";]++)*+/
ROWS: /(?:\((?:"[^"\n]*+"|[^{}";]++)*+;\s*+)++/
TABLE: /table\b[^{};]*+;/
DEFAULT: /default\b[^{};]*+;/
PROPERTY: /property\b(?:"[^"]*+"|[^";]++)*+;/
%ignore /\s+/
"""

# A # that opens a line or follows a statement is a comment in files edited by hand.
_COMMENT = rf"{C_COMMENT}|(?:^|(?<=[;}}]))[ \t]*+#[^\n]*+"
_KEPT = r'"[^"\n]*+"?|property[ \t](?:"[^"\n]*+"|[^";{}\n])*+'
_ROW = re.compile(r'\(((?:"[^"]*+"|[^";]++)*+);')
_POSITION = re.compile(r'property\s+"?position\s*=\s*\(([^,()]*),([^,()]*)\)')
_OBSERVED = re.compile(r'property\s+"?observed[\s=]+([^";]*)')


def read(text: str) -> Contents:
    if text.lstrip().startswith("<"):
        raise InputError("this is XML, perhaps XMLBIF. Save the network as plain BIF or as .xdsl.")
    if any(mark in text for mark in ("//", "/*", "#")):
        text = without_comments(text, _COMMENT, kept=_KEPT)
    tree = parse(text, _GRAMMAR)
    contents = Contents()
    for block in tree.children:
        if block.data == "variable":
            contents.drafts.append(_variable(block, contents))
        elif block.data == "network":
            for token in block.children:
                if token.type == "NAME":
                    contents.title = chosen_title(_name(token))
                else:
                    contents.paragraphs.append(_name(token[len("property") : -1]))
    named = {draft.name: draft for draft in contents.drafts}
    for block in tree.children:
        if block.data == "probability":
            _probability(block.children, named)
    for draft in named.values():
        if draft.entries is None:
            contents.refuse(draft.name, "no probability block. The file may have been cut short.")
    return contents


def _name(text: str) -> str:
    return text.strip().strip('"')


def _labels(text: str, count: int | None = None) -> list[str]:
    """The names in a list. They may hold spaces where commas separate them."""
    if '"' not in text:
        labels = [label.strip() for label in text.split(",")]
        if len(labels) == count:
            return labels
    return [_name(label) for label in re.findall(r'"[^"]*"|[^\s,"]+', text)]


def _variable(block: Tree, contents: Contents) -> Draft:
    name, *parts = block.children
    assert isinstance(name, Token)
    draft = Draft(_name(name), f"line {name.line}")
    for part in parts:
        if isinstance(part, Tree):
            count, states = map(str, part.children)
            draft.states = _labels(states[1:-1], int(count))
            if len(draft.states) != int(count):
                raise InputError(
                    f"{draft.place}: {draft.name} is said to have {count} states, "
                    f"but lists {len(draft.states)}."
                )
        elif position := _POSITION.match(part):
            draft.about["position"] = numbers(position.groups(), draft.place)
        elif observed := _OBSERVED.match(part):
            contents.findings[draft.name] = observed[1].strip()
    if not draft.states:
        raise InputError(f"{draft.place}: {draft.name} has no states.")
    return draft


def _probability(tokens: list[Token], named: dict[str, Draft]) -> None:
    place, family = f"line {tokens[0].line}", tokens[0].rstrip()
    child, _, given = family[1:-1].partition("|")
    names = [child.strip(), *filter(None, _labels(given, given.count(",") + 1))]
    if not all(name in named for name in names):
        names = _labels(f"{child} {given}")
    if not names or not family.endswith(")"):
        raise InputError(f"{place}: expected (node | parents), and found {family[:60]!r}.")
    if names[0] not in named:
        raise unknown("variable", names[0], named, place=place)
    draft = named[names[0]]
    if draft.entries is not None:
        raise InputError(f"{place}: {draft.name} already has a probability block.")
    draft.place, draft.parents = place, names[1:]
    statements = [token for token in tokens[1:] if token.type != "PROPERTY"]
    draft.entries = functools.partial(_entries, draft, statements)


def _entries(draft: Draft, statements: list[Token], axes: Axes) -> Floats | None:
    if not statements:
        return None
    count = len(draft.states)
    whole = [token for token in statements if token.type != "ROWS"]
    if len(whole) > 1 or (whole and whole[0].type == "TABLE" and len(statements) > 1):
        raise InputError(f"line {whole[-1].line}: {draft.name} has more than one table.")
    default = None
    for token in whole:
        size = count * (math.prod(map(len, axes)) if token.type == "TABLE" else 1)
        text = token[len(token.type) : -1]
        default = _numbers(draft, [text], size, functools.partial(_place, [token]))[0]
        if token.type == "TABLE":
            # In a table statement, unlike in rows, the node's own state changes slowest.
            return default.reshape(count, -1).T
    runs = [token for token in statements if token.type == "ROWS"]
    rows = [row.rpartition(")") for run in runs for row in _ROW.findall(run)]
    place = functools.partial(_place, runs)
    given = _conditions(draft, [row[0] for row in rows], axes, place)
    entries = _numbers(draft, [row[2] for row in rows], count, place)
    return ordered_rows(draft, axes, given, entries, place, default=default)


def _place(runs: list[Token], row: int) -> str:
    """The line of a row, which is worked out only for a message."""
    starts = [(run, found.start()) for run in runs for found in _ROW.finditer(run)]
    run, start = starts[row] if runs[0].type == "ROWS" else (runs[0], 0)
    return "line " + str((run.line or 1) + run.count("\n", 0, start))


def _conditions(draft: Draft, texts: list[str], axes: Axes, place: Place) -> list[list[int]]:
    """For each parent, its state in each row."""
    rows = [text.split(",") for text in texts]
    for row, text in enumerate(texts):
        if len(rows[row]) == len(axes) and '"' not in text:
            continue
        rows[row] = _labels(text)
        if len(rows[row]) != len(axes):
            raise InputError(
                f"{place(row)}: a row of {draft.name} needs a state for each of its "
                f"{len(axes)} parents in brackets, then numbers and a semicolon."
            )
    columns = []
    for parent, states, labels in zip(draft.parents, axes, zip(*rows, strict=True), strict=False):
        known = {state: index for index, state in enumerate(states)}
        spelt = {label: known.get(label.strip(), -1) for label in set(labels)}
        columns.append(list(map(spelt.__getitem__, labels)))
        if -1 in columns[-1]:
            row = columns[-1].index(-1)
            raise unknown(f"state of {parent}", labels[row].strip(), states, place=place(row))
    return columns


def _numbers(draft: Draft, texts: list[str], count: int, place: Place) -> Floats:
    rows = [text.replace(",", " ").split() for text in texts]
    try:
        return np.array(rows, dtype=float).reshape(len(rows), count)
    except ValueError:
        row = next(row for row, words in enumerate(rows) if not _usable(words, count))
    numbers(rows[row], place(row))
    raise InputError(
        f"{place(row)}: {draft.name} needs {count} numbers here, and has {len(rows[row])}."
    )


def _usable(words: list[str], count: int) -> bool:
    try:
        return len(np.array(words, dtype=float)) == count
    except ValueError:
        return False
