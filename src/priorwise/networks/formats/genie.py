"""Reading GeNIe's XDSL."""

import functools
import re
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, unknown
from priorwise.networks.formats.drafts import (
    Axes,
    Contents,
    Draft,
    Unsupported,
    chosen_title,
    deterministic,
    numbers,
    own_title,
    state_names,
)
from priorwise.networks.nodes import rows

_PARTS = {
    "cpt": {"probabilities"},
    "deterministic": {"resultingstates"},
    "noisymax": {"strengths", "parameters"},
    "decision": set(),
    "utility": {"utilities"},
}
_COMMON_PARTS = {"state", "parents", "intervals", "property", "documentation", "obscost"}
_SUBMODEL_GAP = 120

_EQUATION = "an equation with no table. In GeNIe discretise the network, and save it again."
_DYNAMIC = "part of a dynamic network. In GeNIe unroll the network, and save the result."
_OTHER = "a node of type {}. In GeNIe change its type to Chance - General, and save again."
_EXPRESSION = (
    "utilities combined by an expression that is not a weighted sum. In GeNIe use weights, or one "
    "utility node."
)
_AGRUM = (
    "written by pyAgrum, which orders the rows of several parents otherwise than GeNIe does. "
    "In pyAgrum save the network as .bif or .net."
)
_WEIGHTED = "Utilities were multiplied by their weights, to stand in place of the totals"


def read(text: str) -> Contents:
    try:
        root = ElementTree.fromstring(text.lstrip(), forbid_dtd=True)
    except ParseError as error:
        raise InputError(f"the XML is damaged or cut short ({error}).") from None
    except DefusedXmlException:
        raise InputError("the XML has a DOCTYPE, which GeNIe never writes. Remove it.") from None
    if root.tag != "smile":
        raise InputError(f"the XML starts with <{root.tag}>, where GeNIe's has <smile>.")
    contents, totals = Contents(), []
    for element in root.iterfind("nodes/*"):
        try:
            if element.get("dynamic", "normal") != "normal":
                raise Unsupported(_DYNAMIC)
            if element.tag in ("mau", "maux"):
                totals.append(element)
            else:
                contents.drafts.append(_node(element, contents))
        except Unsupported as reason:
            contents.refuse(element.get("id", ""), reason)
    refused = {name for names in contents.refusals.values() for name in names}
    for name in dict.fromkeys(element.get("id", "") for element in root.iterfind("dynamic/*")):
        if name not in refused:
            contents.refuse(name, _DYNAMIC)
    if any(genie.get("app", "").startswith("aGrUM") for genie in root.iter("genie")):
        for draft in contents.drafts:
            if len(draft.parents) > 1:
                contents.refuse(draft.name, _AGRUM)
    if not contents.refusals:
        _apply_weights(totals, contents)
    _add_drawing(root, contents)
    _add_case(root.findall("cases/case"), contents)
    return contents


def _node(element: Element, contents: Contents) -> Draft:
    name = element.get("id", "")
    if element.tag not in _PARTS:
        raise Unsupported(_EQUATION if element.tag == "equation" else _OTHER.format(element.tag))
    draft = Draft(name, f"<{element.tag} id={name!r}>", parents=_words(element, "parents"))
    for part in {child.tag for child in element} - _PARTS[element.tag] - _COMMON_PARTS:
        contents.note(name, f"The element <{part}> is not known, and was not read in")
    if element.tag == "utility":
        draft.kind, draft.entries = "utility", _numbers(element, "utilities")
        return draft
    edges = _numbers(element, "intervals")
    if edges is not None:
        draft.about["edges"] = edges.tolist()
    labels = [state.get("id", "") for state in element.iterfind("state")]
    draft.states = state_names(len(labels), labels, edges=draft.about.get("edges"))
    if not labels:
        raise InputError(f"{draft.place}: {name} has no states.")
    if element.tag == "decision":
        draft.kind = "decision"
    elif element.tag == "cpt":
        draft.entries = _numbers(element, "probabilities")
    elif element.tag == "noisymax":
        draft.entries = functools.partial(_noisy_max, element, draft)
    elif results := _words(element, "resultingstates"):
        index = {state: position for position, state in enumerate(draft.states)}
        if strays := set(results) - index.keys():
            raise unknown("resulting state", min(strays), index, place=draft.place)
        draft.entries = functools.partial(deterministic, draft, [index[state] for state in results])
    return draft


def _noisy_max(element: Element, draft: Draft, axes: Axes) -> Floats:
    """The full table of a noisy-MAX node, by the layout in BayesFusion's manual of SMILE.

    Each parent has a row of parameters for each state, in the order of its `strengths`, and the
    leak has the last row. A row is the effect of that cause alone (Diez's parameters). The node's
    first state is its strongest, so it lies at or after a state only if every effect does.
    """
    count, causes = len(draft.states), sum(map(len, axes))
    strengths, parameters = _numbers(element, "strengths"), _numbers(element, "parameters")
    if strengths is None:
        strengths = np.array([rank for axis in axes for rank in range(len(axis))])
    if len(strengths) != causes or parameters is None or len(parameters) != (causes + 1) * count:
        raise InputError(
            f"{draft.place}: {draft.name} needs {causes} strengths "
            f"and {(causes + 1) * count} parameters."
        )
    effects = rows.normalised(parameters.reshape(-1, count), lambda _: draft.place)
    at_or_after = effects[:, ::-1].cumsum(axis=1)[:, ::-1]
    table, start = at_or_after[-1], 0
    for parent, axis in zip(draft.parents, axes, strict=True):
        own = slice(start, start + len(axis))
        start = own.stop
        if sorted(strengths[own]) != list(range(len(axis))) or effects[own][-1, -1] < 1 - 1e-6:
            raise InputError(
                f"{draft.place}: the strengths must rank each state of {parent} once, and the "
                "last must have no effect. In GeNIe change the node's type to Chance - General."
            )
        table = table[..., None, :] * at_or_after[own][np.argsort(strengths[own])]
    return -np.diff(table, append=0) + 0.0


def _apply_weights(totals: list[Element], contents: Contents) -> None:
    """Scale each utility by its weight in the totals, since a Network adds its utilities up."""
    weights: dict[str, float] = {}
    utilities = {draft.name: draft for draft in contents.drafts if draft.kind == "utility"}
    waiting = {element.get("id", "") for element in totals}
    # GeNIe writes a node after its parents, so going backwards meets each total before its parts.
    for element in reversed(totals):
        name, parents = element.get("id", ""), _words(element, "parents")
        waiting.discard(name)
        expression = "".join(_words(element, "expression"))
        given = _linear(expression, parents) if expression else _numbers(element, "weights")
        usable = all(parent in utilities or parent in waiting for parent in parents)
        if given is None or len(given) != len(parents) or not usable:
            contents.refuse(name, _EXPRESSION)
            continue
        for parent, weight in zip(parents, given.tolist(), strict=True):
            weights[parent] = weights.get(parent, 0) + weight * weights.get(name, 1)
        contents.note(name, _WEIGHTED)
    for name, draft in utilities.items():
        if isinstance(draft.entries, np.ndarray):
            draft.entries = draft.entries * weights.get(name, 1)


def _linear(expression: str, parents: list[str]) -> Floats | None:
    """The weights in an expression such as 0.3*Cost-Gain, or None if it is not such a sum."""
    weights = dict.fromkeys(parents, 0.0)
    for term in filter(None, re.split(r"(?=[+-])", expression)):
        found = re.fullmatch(r"([+-]?)(?:(\d+\.?\d*|\.\d+)\*)?(\w+)", term)
        if not found or found[3] not in weights:
            return None
        weights[found[3]] += float(found[1] + (found[2] or "1"))
    return np.array(list(weights.values()))


def _add_drawing(root: Element, contents: Contents) -> None:
    contents.title = chosen_title(root.get("id", ""))
    genie = root.find("extensions/genie")
    if genie is None:
        return
    contents.title = chosen_title(genie.get("name", contents.title))
    contents.paragraphs = [_text(genie, "comment")]
    contents.paragraphs += [_text(box, "caption") for box in genie.iter("textbox")]
    named, bottom = {draft.name: draft for draft in contents.drafts}, None
    # Each submodel is drawn on a sheet of its own, so the sheets are set one below another.
    for sheet in [genie, *genie.iter("submodel")]:
        centres = {}
        for node in sheet.iterfind("node"):
            name = node.get("id", "")
            if name in named:
                named[name].about["title"] = own_title(_text(node, "name"), name)
                named[name].about["description"] = _text(node, "comment")
                box = _numbers(node, "position")
                if box is not None:
                    if len(box) != 4 or not np.isfinite(box).all():
                        raise InputError(f"the position of {name} needs four numbers.")
                    centres[name] = np.floor(box.reshape(2, 2).mean(axis=0)).tolist()
        if centres:
            heights = [y for _, y in centres.values()]
            shift = 0 if bottom is None else bottom + _SUBMODEL_GAP - min(heights)
            bottom = max(heights) + shift
            for name, (x, y) in centres.items():
                named[name].about["position"] = (x, y + shift)


def _add_case(cases: list[Element], contents: Contents) -> None:
    """Take the findings from GeNIe's case manager, if it holds a single case of plain states."""
    for case in cases:
        findings = {item.get("node", ""): item.get("state") for item in case.iterfind("evidence")}
        if len(cases) == 1 and all(findings.values()):
            contents.findings = findings
        else:
            contents.note(case.get("name", ""), "These saved cases were not read")


def _words(element: Element, tag: str) -> list[str]:
    return [word for part in element.iterfind(tag) for word in "".join(part.itertext()).split()]


def _numbers(element: Element, tag: str) -> Floats | None:
    words = _words(element, tag)
    return numbers(words, f"<{tag}> of {element.get('id')}") if words else None


def _text(element: Element, tag: str) -> str:
    escapes = {r"\n": "\n", r"\\": "\\"}
    return re.sub(r"\\[n\\]", lambda match: escapes[match[0]], element.findtext(tag, ""))
