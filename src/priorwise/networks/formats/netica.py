"""Reading Netica's text format, DNET-1."""

import codecs
import dataclasses
import functools
import re

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import (
    Contents,
    Draft,
    Unsupported,
    chosen_title,
    deterministic,
    numbers,
    own_title,
    state_names,
)
from priorwise.networks.formats.syntax import Block, Field, parse_blocks
from priorwise.networks.nodes.numeric import as_number, bins
from priorwise.networks.nodes.table import Kind
from priorwise.sheets.text import C_COMMENT

# A few characters can declare any number of states.
MAX_STATES = 1_000_000

_KINDS: dict[str, Kind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}
_BLANKS = ("@undef", "@imposs", "*")
_ESCAPE = re.compile(r"\\(\n(?:\t+| *)|[0-9A-F]{2}|.)")
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "b": "\b", "a": "\a"}

_EQUATION = "an equation with no table. In Netica choose Table > Equation to Table, and save again."
_CONTINUOUS = "continuous, with no bins. In Netica discretise the node and build its table."
_DYNAMIC = "time-delay links. In Netica choose Network > Expand Time, and save the expanded net."
_DISCONNECTED = "a link from a constant or from no node. In Netica reconnect or delete the link."
_NO_TABLE = "These nodes have no table, and were given equal probabilities as in Netica"
_EVEN = "Rows marked undefined or impossible were given equal probabilities in"


def read(text: str) -> Contents:
    file = parse_blocks(text, C_COMMENT)
    nets = [block for block in file.blocks if block.heading[0] == "bnet"]
    if len(nets) != 1:
        raise InputError(f"expected one bnet block, as Netica writes, and found {len(nets)}.")
    classes: dict[str, Block] = {}
    nodes: list[Block] = []
    for block in [*file.blocks, *nets[0].blocks]:
        if block.heading[0] == "define":
            classes[block.heading[-1]] = _inherited(block, classes)
        elif block.heading[0] in ("node", "param") and len(block.heading) == 2:
            nodes.append(_inherited(block, classes))
        elif block.fields.keys() & {"kind", "parents", "probs", "states"}:
            raise InputError(f"line {block.line}: expected 'node' and a name before this block.")
    net = _inherited(nets[0], classes)
    contents = Contents(
        chosen_title(_text(net, "title") or net.heading[-1]), [_text(net, "comment")]
    )
    outside = {
        node.heading[1]
        for node in nodes
        if node.heading[0] == "param" or node.word("kind") in ("CONSTANT", "ASSUME", "DISCONNECTED")
    }
    if sum(np.nansum(abs(_numbers(node, "numstates"))) for node in nodes) > MAX_STATES:
        raise InputError(f"the nodes declare more than the limit of {MAX_STATES:,} states.")
    for node in nodes:
        if node.heading[1] in outside:
            contents.paragraphs.append(_remark(node))
            continue
        try:
            if outside.intersection(node.words("parents")):
                raise Unsupported(_DISCONNECTED)
            contents.drafts.append(_node(node, contents))
        except Unsupported as reason:
            contents.refuse(node.heading[1], reason)
    _fill_inputs(contents)
    return contents


def _fill_inputs(contents: Contents) -> None:
    """Netica's models often leave an input without a table, and Netica takes it as uniform."""
    if any(draft.entries is not None for draft in contents.drafts):
        for draft in contents.drafts:
            if draft.kind == "chance" and draft.entries is None and not draft.parents:
                draft.entries = np.full(len(draft.states), 1 / len(draft.states))
                contents.note(draft.name, _NO_TABLE)


def _inherited(block: Block, classes: dict[str, Block]) -> Block:
    """`block` with the fields of the classes in its brackets, where it has none of its own."""
    fields: dict[str, list[Field]] = {}
    for name in block.arguments.replace(",", " ").split():
        if name not in classes:
            raise unknown("class", name, classes, place=f"line {block.line}")
        for key, given in classes[name].fields.items():
            rival = fields.setdefault(key, given)
            if key not in block.fields and rival[0].words() != given[0].words():
                raise InputError(
                    f"line {block.line}: {block.heading[-1]} inherits two values of {key}. "
                    "Give it its own."
                )
    return dataclasses.replace(block, fields=fields | block.fields)


def _remark(node: Block) -> str:
    """The words of a title, a note or a constant, which are not variables of the network."""
    label = _text(node, "title")
    if value := node.word("value") or node.word("evidence"):
        label = f"{label or node.heading[1]} = {value}"
    return "\n".join(filter(None, [label, _text(node, "comment")]))


def _node(node: Block, contents: Contents) -> Draft:
    name, place = node.heading[1], f"line {node.line}"
    kind = node.word("kind") or "NATURE"
    if kind not in _KINDS:
        raise unknown(f"kind of node for {name}", kind, _KINDS, place=place)
    if any(delay.strip('"') not in ("", "0") for delay in node.words("delays")):
        raise Unsupported(_DYNAMIC)
    draft = Draft(name, place, parents=_slots(node, "parents"), kind=_KINDS[kind])
    if "" in draft.parents:
        raise Unsupported(_DISCONNECTED)
    draft.about = {
        "title": own_title(_text(node, "title"), name),
        "description": _text(node, "comment"),
    }
    for visual in node.blocks:
        if visual.heading[0] == "visual" and visual.field("center"):
            draft.about.setdefault("position", _numbers(visual, "center"))
    has_equation = bool(_text(node, "equation").strip())
    if kind == "UTILITY":
        if node.words("probs"):
            raise Unsupported("a utility with probabilities. In Netica make it deterministic.")
        draft.entries = _defined(_numbers(node, "functable"))
    else:
        _states(node, draft, has_equation)
        _finding(node, draft, contents)
    # A decision's table is the policy that Netica last worked out, and no part of the model.
    if kind == "NATURE":
        _add_table(node, draft, contents)
        draft.experience = _defined(_numbers(node, "numcases"))
    if draft.entries is None and has_equation and kind != "DECISION":
        raise Unsupported(_EQUATION)
    return draft


def _states(node: Block, draft: Draft, has_equation: bool) -> None:
    names, titles = _slots(node, "states"), _slots(node, "statetitles")
    levels = _numbers(node, "levels").tolist()
    discrete = node.word("discrete") or ("TRUE" if len(levels) != len(names) + 1 else "FALSE")
    if discrete not in ("TRUE", "FALSE"):
        raise InputError(f"{draft.place}: discrete is {discrete!r}. Expected TRUE or FALSE.")
    if discrete == "FALSE" and len(levels) < 2:
        raise Unsupported(_EQUATION if has_equation else _CONTINUOUS)
    numeric = {"values" if discrete == "TRUE" else "edges": levels} if levels else {}
    stated = _numbers(node, "numstates").sum()
    from_levels = len(levels) if discrete == "TRUE" else len(levels) - 1
    count = len(names) or from_levels or stated or len(titles)
    if not 1 <= count <= MAX_STATES or len(titles) > count:
        raise InputError(
            f"{draft.place}: {draft.name} has {count:g} states and {len(titles)} state titles. "
            "It needs at least one state, and no more titles than states."
        )
    count = int(count)
    titles += [""] * (count - len(titles))
    draft.states = state_names(count, names, [title.strip() for title in titles], **numeric)
    if len(set(draft.states)) < count:
        draft.states = state_names(count, names, **numeric)
    if any(
        title.strip() not in ("", state) for title, state in zip(titles, draft.states, strict=True)
    ):
        draft.about["state_titles"] = titles
    draft.about |= numeric


def _add_table(node: Block, draft: Draft, contents: Contents) -> None:
    count, words = len(draft.states), node.words("probs")
    if words and not words[0].startswith("#"):
        table = _numbers(node, "probs")
        rows = table.reshape(-1, len(table) if len(table) % count else count)
        blank = np.asarray(np.isnan(rows).all(axis=1))
        draft.entries = np.where(blank[:, None], 1 / count, rows)
    else:
        words = words or node.words("functable")
        chosen = {word: None if word in _BLANKS else _state(word, draft) for word in set(words)}
        blank = np.array([word in _BLANKS for word in words])
        draft.entries = functools.partial(deterministic, draft, [chosen[word] for word in words])
    if blank.all():
        draft.entries = None
    elif blank.any():
        contents.note(draft.name, _EVEN)


def _state(word: str, draft: Draft) -> int:
    """The state that a name, a #index or a number stands for."""
    word, edges, values = _string(word), draft.about.get("edges"), draft.about.get("values")
    index = re.fullmatch(r"#([0-9]{1,9})" if edges or values else r"#?([0-9]{1,9})", word)
    if index and int(index[1]) < len(draft.states) and word not in draft.states:
        return int(index[1])
    number = as_number(word)
    if number is not None:
        in_bin = int(bins(tuple(edges), np.array([number]))[0]) if edges else -1
        if in_bin >= 0:
            return in_bin
        if values and number in values:
            return values.index(number)
    if word not in draft.states:
        raise unknown(f"state of {draft.name}", word, draft.states, place=draft.place)
    return draft.states.index(word)


def _finding(node: Block, draft: Draft, contents: Contents) -> None:
    evidence = [word for word in node.words("evidence") if word not in _BLANKS]
    value = _defined(_numbers(node, "value"))
    if len(evidence) == 1 or value is not None:
        index = _state(evidence[0] if len(evidence) == 1 else node.word("value"), draft)
        contents.findings[draft.name] = draft.states[index]
        edges = draft.about.get("edges", [])[index : index + 2]
        # A value on an edge could belong to either bin, so there the saved state is kept.
        if value is not None and edges and min(edges) < value[0] < max(edges):
            contents.findings[draft.name] = float(value[0])
    elif evidence or node.words("likelihood"):
        weights = _numbers(node, "evidence" if evidence else "likelihood").tolist()
        if len(weights) != len(draft.states):
            raise InputError(f"{draft.place}: the finding of {draft.name} needs a number a state.")
        contents.findings[draft.name] = dict(zip(draft.states, weights, strict=True))


def _numbers(block: Block, name: str) -> Floats:
    field = block.field(name)
    words = ["nan" if word in _BLANKS else word for word in block.words(name)]
    return numbers(words, f"line {field.line if field else block.line}, {name}")


def _defined(values: Floats) -> Floats | None:
    return None if np.isnan(values).all() else values


def _slots(block: Block, name: str) -> list[str]:
    """A list whose entries may be empty, as in (, , "high")."""
    field, slots = block.field(name), [""]
    if field is None:
        return []
    for token in field.tokens():
        first, *rest = [token] if token.type == "STRING" else token.split(",")
        slots[-1] += _string(first.strip())
        slots += [word.strip() for word in rest]
    return slots if slots[-1] else slots[:-1]


def _text(block: Block, name: str) -> str:
    return "".join(map(_string, block.words(name)))


def _string(word: str) -> str:
    """The text of a quoted string. Netica writes any other byte as two hexadecimal digits."""

    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] == "\n":
            return ""
        return chr(int(code, 16)) if len(code) == 2 else _LETTERS.get(code, code)

    if not word.startswith('"'):
        return word
    text = _ESCAPE.sub(unescape, word[1:-1])
    if word[1:7] in (r"\FF\FE", r"\FE\FF"):
        return codecs.decode(text.encode("latin-1", "replace"), "utf-16", "replace")
    # Windows-1252 differs from the first 256 characters of Unicode only in this range.
    return re.sub(
        "[\x80-\x9f]", lambda byte: bytes([ord(byte[0])]).decode("cp1252", "replace"), text
    )
