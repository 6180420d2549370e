"""Checking a formula before formulaic sees it, since formulaic evaluates Python."""

import ast
import re
import unicodedata
from collections.abc import Hashable
from typing import NamedTuple

import formulaic
import pandas as pd
from formulaic.errors import FormulaicError

from priorwise.core import columns
from priorwise.core.errors import InputError

MAX_NAMES = 40
MAX_TERMS = 1000

# Columns are renamed v0, v1, ... so that none of the user's text is ever evaluated.
_FUNCTIONS = ("C", "I", "log", "log10", "sqrt", "poly")
_FACTOR = re.compile(
    r"1|v\d+|(C|log|log10|sqrt)\(v\d+\)|poly\(v\d+, ?[1-5]\)|I\(v\d+ ?\*\* ?[2-5]\)"
)
_ALLOWED = (
    "A formula joins column names with + * and : and may use C(x), log(x), log10(x), sqrt(x), "
    "poly(x, 2) and I(x**2). A log takes a control of 0 as it is."
)


class Parsed(NamedTuple):
    """A formula over v0, v1, ..., which stand for `names`."""

    formula: formulaic.Formula
    names: list[Hashable]
    # The columns inside C(), and the columns inside each other function.
    declared_factors: set[Hashable]
    transformed: dict[Hashable, set[str]]


def parse(text: str, data: pd.DataFrame) -> Parsed:
    """Read `text`, in which a column's name may stand as it is or between backticks."""
    if not isinstance(text, str) or len(text) > 100 * MAX_NAMES:
        raise InputError(
            f"formula is {text!r:.60}. Give a short text such as 'genotype * extract'."
        )
    names: list[Hashable] = []
    coded = _coded(unicodedata.normalize("NFC", text).strip().removeprefix("~"), data, names)
    too_long = InputError(
        f"The formula is above the limit of {MAX_NAMES} names, or of {MAX_TERMS:,} terms when "
        "multiplied out. Keep the interactions that you need."
    )
    if coded.count("v") > MAX_NAMES or len(coded) > 20 * MAX_NAMES:
        raise too_long
    unreadable = InputError(f"The formula {text!r} cannot be read. {_ALLOWED}")
    try:
        size = _most_terms(ast.parse(coded.replace(":", "@") or "1", mode="eval").body)
    except SyntaxError, RecursionError:
        raise unreadable from None
    if size > MAX_TERMS:
        raise too_long
    declared = {names[int(code)] for code in re.findall(r"C\( *v(\d+) *\)", coded)}
    try:
        formula = formulaic.Formula(re.sub(r"C\(( *v\d+ *)\)", r"\1", coded) or "1")
        expressions = {factor.expr for term in formula for factor in term.factors}
    except FormulaicError, SyntaxError, ValueError, TypeError, RecursionError:
        raise unreadable from None
    transformed: dict[Hashable, set[str]] = {}
    for expression in expressions:
        if not _FACTOR.fullmatch(expression):
            raise InputError(f"{restored(expression, names)} is not allowed. {_ALLOWED}")
        if call := re.match(r"(\w+)\(v(\d+)", expression):
            transformed.setdefault(names[int(call[2])], set()).add(call[1])
    return Parsed(formula, names, declared, transformed)


def restored(coded: str, names: list[Hashable]) -> str:
    """`coded` with the user's own names."""
    return re.sub(r"\bv(\d+)\b", lambda match: str(names[int(match[1])]), coded)


def _most_terms(node: ast.expr) -> int:
    """A bound on the terms that formulaic would build, since it builds them all before it stops."""
    match node:
        case ast.Name() | ast.Constant() | ast.Call(func=ast.Name()):
            return 1
        case ast.UnaryOp(operand=operand):
            return _most_terms(operand)
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if 1 <= power <= 9:
            return min(_most_terms(left) ** power, MAX_TERMS + 1)
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.MatMult() as sign, right):
            first, second = _most_terms(left), _most_terms(right)
            products = first * second if isinstance(sign, ast.Mult | ast.MatMult) else 0
            return products if isinstance(sign, ast.MatMult) else products + first + second
    raise SyntaxError


def _coded(text: str, data: pd.DataFrame, names: list[Hashable]) -> str:
    columns.check_frame(data)
    if "~" in text and not any("~" in str(name) for name in data.columns):
        raise InputError(f"Give only what follows the ~ in {text!r}. Counts have their own option.")
    # The longest name goes first, so that "temp (C)" is not read as temp and C.
    spellings = {unicodedata.normalize("NFC", str(name)).strip() for name in data.columns}
    known = sorted((name for name in spellings if re.search(r"[^\W\d]", name)), key=len)
    token = re.compile(
        rf"`(?P<quoted>[^`]+)`|(?P<call>(?:{'|'.join(_FUNCTIONS)})\()"
        r"|(?P<syntax>\*\*|[-+*:(),]|\d+\b)|(?P<power>\^)|(?P<space>\s+)"
        r"|(?P<word>\w+(?:[ .]\w+)*)"
    )
    name_here = re.compile(
        rf"(?:{'|'.join(map(re.escape, reversed(known))) or '(?!)'})(?!\w| +\w)", re.IGNORECASE
    )
    parts, at = [], 0
    while at < len(text):
        found, name = token.match(text, at), name_here.match(text, at)
        if name and (not found or found.lastgroup != "call" or name.end() > found.end()):
            found, written = name, name[0]
        elif found:
            written = found["quoted"] or found["word"]
        else:
            hint = " Give blocks or lots as groups=." if text[at] == "|" else ""
            raise InputError(f"The formula {text!r} cannot hold {text[at]!r}.{hint} {_ALLOWED}")
        at = found.end()
        if not written:
            parts.append({"power": "**", "space": " "}.get(found.lastgroup or "", found[0]))
            continue
        if text[at : at + 1] == "(":
            raise InputError(f"{written}() is not allowed. {_ALLOWED}")
        column = columns.find(data, written)
        if column not in names:
            names.append(column)
        parts.append(f" v{names.index(column)} ")
    return "".join(parts).strip()
