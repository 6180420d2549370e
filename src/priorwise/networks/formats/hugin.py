"""Reading Hugin's NET language."""

import re

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import (
    Contents,
    Draft,
    Unsupported,
    chosen_title,
    flipped,
    numbers,
    own_title,
    state_names,
)
from priorwise.networks.formats.syntax import Block, parse_blocks
from priorwise.networks.nodes.rows import ALWAYS_ROUNDING
from priorwise.networks.nodes.table import Kind

_KINDS: dict[str, Kind] = {"node": "chance", "decision": "decision", "utility": "utility"}
_REASONS = {
    "continuous": "continuous. In Hugin replace it with an interval node, and generate its table.",
    "function": "a function node. In Hugin delete it, or replace it with a chance node.",
    "instance": "an instance of another class. In Hugin save the compiled network as .net.",
    "temporal": "part of a dynamic network. In Hugin save the unrolled network as .net.",
}
_EXPRESSION = "an expression with no table. In Hugin generate the table, and save again."
_WEIGHTS = "Rows were read as weights and scaled to sum to 1, as Hugin does, in"


def read(text: str) -> Contents:
    blocks = parse_blocks(text, r"%[^\n]*+").blocks
    classes = [block for block in blocks if block.heading[0] == "class"]
    if len(classes) > 1:
        names = ", ".join(block.heading[-1] for block in classes[:20])
        raise InputError(
            f"the file holds several classes ({names}). In Hugin save the compiled network as .net."
        )
    contents, potentials = Contents(), []
    for block in [*blocks, *(classes[0].blocks if classes else ())]:
        heading = [word for word in block.heading if word != "discrete"] or [""]
        node_heading_length = 3 if block.heading[0] == "discrete" else 2
        if heading == ["net"] or heading[0] == "class":
            name = heading[-1] if classes else ""
            contents.title = _text(block, "label") or chosen_title(_text(block, "name") or name)
            contents.paragraphs.append(_text(block, "HR_Desc"))
        elif heading == ["potential"]:
            potentials.append(block)
        elif heading[0] in _KINDS and len(block.heading) == node_heading_length:
            contents.drafts.append(_node(block, _KINDS[heading[0]]))
        elif heading[0] in _REASONS and len(heading) > 1:
            name = heading[1].partition(":")[0] if heading[0] == "instance" else heading[-1]
            contents.refuse(name, _REASONS[heading[0]])
        else:
            raise InputError(f"line {block.line}: did not expect {' '.join(heading)[:60]!r}.")
    if contents.refusals:
        return contents
    positions = flipped(draft.about["position"] for draft in contents.drafts)
    for draft, position in zip(contents.drafts, positions, strict=True):
        draft.about["position"] = position
    _add_potentials(potentials, contents)
    contents.forgets = True
    return contents


def _node(block: Block, kind: Kind) -> Draft:
    draft = Draft(block.heading[-1], f"line {block.line}", kind=kind)
    position = _numbers(block, "position")
    if position is not None and (len(position) != 2 or not np.isfinite(position).all()):
        raise InputError(f"{draft.place}: the position of {draft.name} needs two numbers.")
    draft.about = {
        "title": own_title(_text(block, "label"), draft.name),
        "description": _text(block, "HR_Desc"),
        "position": None if position is None else position.tolist(),
    }
    if kind == "utility":
        return draft
    labels = [_string(word) for word in block.words("states")]
    subtype, values = block.word("subtype") or "label", _numbers(block, "state_values")
    if subtype not in ("label", "boolean", "number", "interval"):
        raise InputError(f"{draft.place}: {draft.name} has the unknown subtype {subtype!r}.")
    if values is None and subtype == "number":
        values = numbers(labels, f"{draft.place}, the numbered states of {draft.name}")
    numeric = {}
    if values is not None and subtype in ("number", "interval"):
        numeric = {"values" if subtype == "number" else "edges": values.tolist()}
    booleans = ["false", "true"] if subtype == "boolean" else []
    draft.states = state_names(len(labels), labels, booleans, **numeric)
    draft.about |= numeric
    if not labels:
        raise InputError(f"{draft.place}: {draft.name} has no states.")
    return draft


def _add_potentials(potentials: list[Block], contents: Contents) -> None:
    named = {draft.name: draft for draft in contents.drafts}
    waiting = dict(named)
    for block in potentials:
        child, _, parents = block.arguments.partition("|")
        name, place = child.strip(), f"line {block.line}"
        if name not in named:
            raise unknown("node", name, named, place=place)
        if waiting.pop(name, None) is None:
            raise InputError(f"{place}: {name} already has a potential.")
        draft = named[name]
        draft.place, draft.parents = place, parents.replace(",", " ").split()
        try:
            draft.entries = _entries(block, draft, contents)
        except Unsupported as reason:
            contents.refuse(name, reason)
        # Hugin turns learning off for a row with a count that is not positive.
        counts = _numbers(block, "experience")
        if counts is not None and (counts >= 0).any():
            draft.experience = np.where(counts < 0, np.nan, counts)
    for name in waiting:
        contents.refuse(name, "no potential. The file may have been cut short.")


def _entries(block: Block, draft: Draft, contents: Contents) -> Floats | None:
    data = _numbers(block, "data")
    # Until Hugin has generated a table from its expressions, the table is all ones or all zeros.
    placeholder = 0 if draft.kind == "utility" else 1
    untouched = data is None or (data == placeholder).all()
    if untouched and block.words("model_data"):
        raise Unsupported(_EXPRESSION)
    if data is None or draft.kind == "utility" or data.size % len(draft.states):
        return data
    table = data.reshape(-1, len(draft.states))
    even = (table == table[:, :1]).all(axis=1)
    if draft.kind == "decision" and even.all():
        return None
    # Hugin normalises any row. One that is far from 1 may yet be a slip, so it is reported.
    totals = table.sum(axis=1)
    weights = (abs(totals - 1) > ALWAYS_ROUNDING) & (totals > 0) & (totals < np.inf)
    table[weights] /= totals[weights, None]
    if (weights & ~even).any():
        contents.note(draft.name, _WEIGHTS)
    return table


def _numbers(block: Block, name: str) -> Floats | None:
    field = block.field(name)
    words = field.words() if field else []
    return numbers(words, f"line {field.line}, {name}") if field and words else None


def _text(block: Block, name: str) -> str:
    return "".join(map(_string, block.words(name)))


def _string(word: str) -> str:
    if not word.startswith('"'):
        return word
    escapes = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[0]), word[1:-1])
