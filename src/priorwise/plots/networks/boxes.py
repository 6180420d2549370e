"""What one node's box holds, and where. Lengths are points from the box's top left corner."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.display import number
from priorwise.networks.nodes import numeric
from priorwise.networks.nodes.findings import Finding
from priorwise.networks.nodes.table import Kind, Table
from priorwise.networks.nodes.wording import finding_in_words, state_labels
from priorwise.plots.lettering import Ruler, Words, percent, wrapped

Mark = Literal["none", "observed", "uncertain", "set", "missing"]

FONT_SIZE, LINE, BASELINE = 9.0, 12.0, 9.0
PAD, BAR = 5.0, 42.0
_STATES_IN_A_COLUMN = 25


class Bar(NamedTuple):
    """A bar's left end and middle height. An unknown probability or interval is NaN."""

    x: float
    y: float
    probability: float
    lower: float
    upper: float


@dataclass(frozen=True)
class NodeDisplay:
    """What is known of a node. `belief` is None if a table that it needs is missing.

    `options` is the expected utility of each option of a decision that is not yet made.
    """

    table: Table
    label: str
    belief: Floats | None = None
    finding: Finding | None = None
    intervened: bool = False
    interval: Floats | None = None
    utility: float | None = None
    options: Floats | None = None

    @property
    def mark(self) -> Mark:
        if self.intervened:
            return "set"
        if self.finding is None:
            return "missing" if self.table.missing else "none"
        return "observed" if self.finding.is_certain else "uncertain"


@dataclass
class Box:
    """`head` is the height of the band that holds the title."""

    kind: Kind
    mark: Mark
    width: float
    height: float
    head: float
    words: list[Words] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)


def box(node: NodeDisplay, ruler: Ruler, *, bars: bool) -> Box:
    """The title, then a row for each state if `bars`, then notes."""
    title = wrapped(node.label, 22 if bars else 16, 5)
    notes = [line for note in _notes(node, bars) for line in wrapped(note, 26, 4)]
    labels = [wrapped(label, 24, 3) for label in state_labels(node.table)] if bars else []
    columns = math.ceil(len(labels) / _STATES_IN_A_COLUMN)
    figures = ["?"] * len(labels) if node.belief is None else list(map(percent, node.belief))
    known_state = node.finding.state if node.finding and node.finding.is_certain else None
    belief = node.belief
    if node.options is not None and bars:
        figures, known_state = list(map(number, node.options)), int(node.options.argmax())
        belief = None if node.table.probabilities is None else belief
    bold = known_state is not None
    tail = ruler.widest(figures, bold=bold) + BAR + 2 * PAD
    row = PAD + ruler.widest((line for label in labels for line in label), bold=bold) + tail
    width = max(
        columns * (row + PAD),
        ruler.widest(title, bold=True) + 3 * PAD,
        ruler.widest(notes) + 3 * PAD,
    )
    head = LINE * len(title) + PAD
    made = Box(node.table.kind, node.mark, width, head, head)
    made.words += _centred(title, width, PAD / 2, bold=True)

    # Without a gap, it would be unclear where one wrapped label ends and the next begins.
    apart = PAD if any(len(label) > 1 for label in labels) else 0
    states_by_column = np.array_split(range(len(labels)), columns) if labels else []
    for column, states in enumerate(states_by_column):
        left, right, top = width * column / columns, width * (column + 1) / columns, head + PAD / 2
        for state in states:
            chosen = state == known_state
            middle = top + LINE * (len(labels[state]) - 1) / 2
            for line in labels[state]:
                made.words.append(Words(line, left + PAD, top + BASELINE, "left", chosen))
                top += LINE
            start = right - PAD - BAR
            made.words.append(
                Words(figures[state], start - PAD, middle + BASELINE, "right", chosen)
            )
            lower, upper = (np.nan, np.nan) if node.interval is None else node.interval[state]
            probability = np.nan if belief is None else float(belief[state])
            made.bars.append(Bar(start, middle + LINE / 2, probability, lower, upper))
            top += apart
        made.height = max(made.height, top - apart + PAD / 2)
    if notes:
        made.words += _centred(notes, width, made.height + (0 if labels else PAD / 2))
        made.height += LINE * len(notes) + (PAD / 2 if labels else PAD)
    return made


def _centred(lines: list[str], width: float, top: float, *, bold: bool = False) -> list[Words]:
    return [
        Words(line, width / 2, top + LINE * n + BASELINE, "center", bold)
        for n, line in enumerate(lines)
    ]


def _notes(node: NodeDisplay, bars: bool) -> list[str]:
    table, notes = node.table, []
    if node.belief is not None and node.options is None and numeric.is_numeric(table):
        if node.belief[numeric.open_ended(table)].any():
            notes.append("no mean: open-ended bin")
        else:
            mean, variance = numeric.moments(table, node.belief)
            notes.append(f"mean {number(float(mean))}, SD {number(math.sqrt(variance))}")
    if table.kind == "utility":
        notes.append("utility" if node.utility is None else f"mean utility {number(node.utility)}")
    if node.finding is not None:
        verb = "decided" if table.kind == "decision" else "observed"
        verb = "set by intervention" if node.intervened else verb
        notes.append(verb)
        if node.mark == "uncertain" or not bars:
            notes.append(finding_in_words(table, node.finding))
    elif node.options is not None:
        notes.append("expected utility of each option")
    elif table.kind == "decision":
        notes.append("open decision" if table.probabilities is None else "decision, by its table")
    if node.mark != "set" and table.missing:
        notes.append("no table")
    elif bars and node.belief is None and table.states:
        notes.append("needs a missing table")
    return notes
