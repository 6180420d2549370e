"""Parsing text with lark, and the blocks and fields that Netica's and Hugin's files share."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput

from priorwise.core.errors import InputError
from priorwise.sheets.text import without_comments

_SPACES = str.maketrans(",()", "   ")

# A run is all that lies between brackets, innermost ones included, so a table is a few tokens.
# Outer and inner lists are separate rules because words may follow one and runs the other.
_BLOCKS = r"""
start: _statement*
_statement: field | block | ";"
field: WORD "=" (WORD | STRING | outer | body)* ";"
block: WORD+ [arguments] body
body: "{" _statement* "}"
arguments: "(" (RUN | ";")* ")"
outer: "(" _part* ")"
inner: "(" _part* ")"
_part: RUN | STRING | inner
WORD: /[^\s(){};="]+/
RUN: /(?:[^\s(){};"]|\([^(){};"]*+\))(?:[^(){};"]++|\([^(){};"]*+\))*+/
STRING: /"(?:[^"\\]++|\\.)*+"/s
%ignore /\s+/
"""


@functools.cache
def _parser(grammar: str, builder: type[Transformer] | None) -> Lark:
    return Lark(grammar, parser="lalr", transformer=builder() if builder else None)


def parse(text: str, grammar: str, builder: type[Transformer] | None = None) -> Any:
    """The tree of `text`, or an error that gives the line."""
    try:
        return _parser(grammar, builder).parse(text)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", "") == "$END":
            line = text.rstrip().count("\n") + 1
            raise InputError(
                f"line {line}: the file ends in the middle of a block. It may have been cut short."
            ) from None
        start = error.pos_in_stream or 0
        found = text[start : start + 40].partition("\n")[0].strip()
        raise InputError(
            f"line {error.line}: did not expect {found!r}. Look for a missing or stray bracket, "
            "quotation mark or semicolon there or just above."
        ) from None


@dataclass(frozen=True)
class Field:
    """`name = value;`, where the value is tokens and nested lists of them."""

    name: str
    line: int
    value: list[Any]

    def tokens(self) -> Iterator[Token]:
        """The value's tokens in order, however deep the brackets."""
        waiting = [self.value]
        while waiting:
            part = waiting.pop()
            if isinstance(part, list):
                waiting.extend(reversed(part))
            elif isinstance(part, Token):
                yield part

    def words(self) -> list[str]:
        """The entries, which commas or spaces separate. A string keeps its quotation marks."""
        found: list[str] = []
        for token in self.tokens():
            found += [str(token)] if token.type == "STRING" else token.translate(_SPACES).split()
        return found


@dataclass(frozen=True)
class Block:
    """`heading (arguments) { fields and blocks }`."""

    heading: list[str]
    arguments: str
    line: int
    fields: dict[str, list[Field]]
    blocks: list[Block]

    def field(self, name: str) -> Field | None:
        given = self.fields.get(name, [])
        if len(given) > 1:
            raise InputError(f"line {given[1].line}: {name} is given a second time.")
        return given[0] if given else None

    def words(self, name: str) -> list[str]:
        field = self.field(name)
        return field.words() if field else []

    def word(self, name: str) -> str:
        return " ".join(self.words(name))


class _Blocks(Transformer):
    def start(self, statements: list[Any]) -> Block:
        return self.block([Token("WORD", "", line=1), None, tuple(statements)])

    def field(self, parts: list[Any]) -> Field:
        return Field(str(parts[0]), parts[0].line, parts[1:])

    def block(self, parts: list[Any]) -> Block:
        *heading, arguments, statements = parts
        fields: dict[str, list[Field]] = {}
        for statement in statements:
            if isinstance(statement, Field):
                fields.setdefault(statement.name, []).append(statement)
        blocks = [statement for statement in statements if isinstance(statement, Block)]
        return Block(list(map(str, heading)), arguments or "", heading[0].line, fields, blocks)

    def arguments(self, runs: list[Token]) -> str:
        return " ".join(runs)

    def body(self, statements: list[Any]) -> tuple[Any, ...]:
        return tuple(statements)

    def outer(self, parts: list[Any]) -> list[Any]:
        return parts

    inner = outer


def parse_blocks(text: str, comment: str) -> Block:
    """The whole file as one block."""
    return parse(without_comments(text, comment), _BLOCKS, _Blocks)
