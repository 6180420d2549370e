"""The nodes that a reader finds, and their assembly into a Network."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, unknown
from priorwise.networks.network import Network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.memory import known_at
from priorwise.networks.nodes.numeric import bin_name
from priorwise.networks.nodes.rows import State
from priorwise.networks.nodes.table import MAX_PARENTS, Kind, Table

Axes = tuple[tuple[State, ...], ...]
# Where a row is in the file, given its number.
Place = Callable[[int], str]

MAX_ENTRIES = 50_000_000
MAX_NAMED = 100
_PLACEHOLDER = re.compile(r"(?i)(network|net|sub|untitled|unnamed|unknown)[ _-]?\d*")


@dataclass
class Draft:
    """A node as a file gives it. Nothing about it has been checked against its parents.

    `entries` run with the node's own state fastest and its first parent slowest. Where they depend
    on the parents' states, they are a function of those. `about` goes to Table as it is.
    """

    name: str
    place: str
    states: Sequence[State] = ()
    parents: Sequence[str] = ()
    kind: Kind = "chance"
    entries: Floats | Callable[[Axes], Floats | None] | None = None
    experience: Floats | None = None
    judgement: dict[str, Any] | None = None
    about: dict[str, Any] = field(default_factory=dict)


class Unsupported(InputError):
    """A node that cannot be read. The text says what it is and what to do."""


@dataclass
class Contents:
    """All that a reader takes from a file, and what it has to report."""

    title: str = ""
    paragraphs: list[str] = field(default_factory=list)
    findings: dict[str, Any] = field(default_factory=dict)
    drafts: list[Draft] = field(default_factory=list)
    refusals: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    training: Any = None
    # Whether the format's decisions know only their parents.
    forgets: bool = False

    def refuse(self, name: str, reason: object) -> None:
        self.refusals.setdefault(str(reason), []).append(name)

    def note(self, name: str, remark: str) -> None:
        self.notes.setdefault(remark, []).append(name)

    def network(self) -> Network:
        """The network whole, or an error that names every node that cannot be read."""
        if self.refusals:
            raise InputError(
                " ".join(
                    f"Cannot read {listed(names, most=MAX_NAMED)}: {reason}"
                    for reason, names in self.refusals.items()
                )
            )
        if not self.drafts:
            raise InputError("the file holds no nodes.")
        named: dict[str, Draft] = {}
        for draft in self.drafts:
            if named.setdefault(draft.name, draft) is not draft:
                raise InputError(f"{draft.place}: there is already a node called {draft.name}.")
        axes = {draft.name: _axes(draft, named) for draft in self.drafts}
        sizes = {
            name: math.prod(map(len, axes[name])) * max(len(draft.states), 1)
            for name, draft in named.items()
        }
        if sum(sizes.values()) > MAX_ENTRIES:
            raise InputError(
                f"the tables need more than the limit of {MAX_ENTRIES:,} entries. The largest is "
                f"that of {max(sizes, key=sizes.__getitem__)}: give it fewer parents or states."
            )
        tables = {draft.name: _table(draft, axes[draft.name]) for draft in self.drafts}
        return Network(
            _forgetting(tables) if self.forgets else tables,
            title=self.title,
            description="\n\n".join(filter(None, self.paragraphs)),
            findings={
                name: _as_states(value, named.get(name)) for name, value in self.findings.items()
            },
            training=self.training,
        )


def _as_states(finding: Any, draft: Draft | None) -> Any:
    """A stored list holds states. As text, it cannot be mistaken for a weight for each state."""
    is_full = isinstance(finding, list) and draft and len(finding) == len(draft.states)
    return [str(state) for state in finding] if is_full else finding


def _forgetting(tables: dict[str, Table]) -> dict[str, Table]:
    """The decisions marked as knowing only their parents, unless that makes no difference."""
    decisions = {name: set(t.parents) for name, t in tables.items() if t.kind == "decision"}
    remembered = all(parents == set(known_at(tables, name)) for name, parents in decisions.items())
    in_order = all(
        first in decisions[second]
        or second in decisions[first]
        or decisions[first] == decisions[second]
        for first, second in itertools.combinations(decisions, 2)
    )
    if remembered and in_order:
        return tables
    return tables | {name: tables[name].replace(forgets=True) for name in decisions}


def _axes(draft: Draft, named: dict[str, Draft]) -> Axes:
    if len(draft.parents) > MAX_PARENTS:
        raise InputError(f"{draft.place}: {draft.name} has more than {MAX_PARENTS} parents.")
    for parent in draft.parents:
        if parent not in named:
            raise unknown(f"parent of {draft.name}", parent, named, place=draft.place)
        if not named[parent].states:
            raise InputError(f"{draft.place}: {parent}, a parent of {draft.name}, has no states.")
    return tuple(tuple(named[parent].states) for parent in draft.parents)


def _table(draft: Draft, axes: Axes) -> Table:
    def shaped(array: Floats | None, what: str, shape: tuple[int, ...]) -> Floats | None:
        if array is not None and array.size != math.prod(shape):
            sizes = " x ".join(map(str, shape))
            raise InputError(
                f"{draft.name} has {array.size:,} {what} and needs {math.prod(shape):,}"
                + (f" ({sizes})." if len(shape) > 1 else ".")
            )
        return None if array is None else array.reshape(shape)

    shape = tuple(map(len, axes))
    what = "utilities" if draft.kind == "utility" else "probabilities"
    own = (len(draft.states),) if draft.states else ()
    entries = draft.entries(axes) if callable(draft.entries) else draft.entries
    experience = draft.experience
    try:
        if experience is not None:
            # One number stands for every row.
            wanted = shape if experience.size > 1 else ()
            experience = shaped(experience, "experience counts", wanted)
        given: dict[str, Any] = {what: shaped(entries, what, shape + own), "experience": experience}
        if draft.judgement is not None:
            given["judgement"] = _judgement(draft.judgement, shape + own)
        return Table(
            draft.name,
            draft.states,
            parents=draft.parents,
            kind=draft.kind,
            parent_states=axes,
            **given | draft.about,
        )
    except InputError as error:
        raise InputError(f"{draft.place}: {error}") from None


def _judgement(record: dict[str, Any], shape: tuple[int, ...]) -> Judgement:
    try:
        return Judgement.from_dict(record, shape)
    except (TypeError, ValueError, LookupError) as error:
        raise InputError(f"the judgement cannot be used: {error}.") from None


def numbers(words: Sequence[str], place: str) -> Floats:
    """`words` as floats, or an error that names the first that is not one."""
    try:
        return np.array(list(map(float, words)))
    except ValueError as error:
        raise InputError(f"{place}: {str(error).partition(': ')[2][:60]} is no number.") from None


def ordered_rows(
    draft: Draft,
    axes: Axes,
    given: Sequence[Sequence[int]],
    entries: Floats,
    place: Place,
    *,
    default: Floats | None = None,
) -> Floats:
    """The table, from rows in any order. `given` has each parent's state in each row."""
    shape = tuple(map(len, axes))
    targets = np.zeros(len(entries), dtype=np.intp)
    for size, states in zip(shape, given, strict=False):
        targets = targets * size + np.array(states)

    def describe(target: Any) -> str:
        states = [axis[at] for axis, at in zip(axes, np.unravel_index(target, shape), strict=True)]
        return f"the row for {rows.describe(draft.parents, states)}" if shape else "the row"

    counts = np.bincount(targets, minlength=math.prod(shape))
    if counts.max() > 1:
        second = int(np.flatnonzero(targets == counts.argmax())[1])
        raise InputError(f"{place(second)}: {draft.name} has {describe(counts.argmax())} twice.")
    if default is None and not counts.all():
        raise InputError(f"{draft.place}: {draft.name} lacks {describe(counts.argmin())}.")
    table = np.full((len(counts), entries.shape[1]), np.nan if default is None else default)
    table[targets] = entries
    return table


def deterministic(draft: Draft, chosen: Sequence[int | None], axes: Axes) -> Floats:
    """The rows of a deterministic node. Where no state is chosen, all are equally likely."""
    needed = math.prod(map(len, axes))
    if len(chosen) != needed:
        raise InputError(
            f"{draft.place}: {draft.name} has {len(chosen):,} resulting states "
            f"and needs {needed:,}."
        )
    index = np.array([-1 if state is None else state for state in chosen])[:, None]
    return np.where(index < 0, 1 / len(draft.states), index == np.arange(len(draft.states)))


def state_names(
    count: int,
    *sources: Sequence[str],
    edges: Sequence[float] | None = None,
    values: Sequence[float] | None = None,
) -> list[str]:
    """Each state's first label in `sources`, else its bin or value, else state0, state1, ..."""
    made = [f"state{index}" for index in range(count)]
    if edges is not None and len(edges) == count + 1:
        made = [bin_name(*sorted(pair)) for pair in itertools.pairwise(edges)]
    elif values is not None and len(values) == count:
        made = [f"{value:.15g}" for value in values]
    usable = [source for source in sources if len(source) == count]
    return [next(filter(str.strip, labels)) for labels in zip(*usable, made, strict=True)]


def own_title(title: str, name: str) -> str:
    """The title, unless it only repeats the name, as other programs have it by default."""
    return "" if title == name else title


def chosen_title(title: str) -> str:
    """A network's title, unless it is one that a program gives by default, such as Network1."""
    return "" if _PLACEHOLDER.fullmatch(title) else title


def flipped(positions: Iterable[Sequence[float] | None]) -> list[tuple[float, float] | None]:
    """The positions upside down within their own bounds, between y going up and y going down."""
    points = list(positions)
    heights = [point[1] for point in points if point is not None] or [0]
    mirror = min(heights) + max(heights)
    return [None if point is None else (point[0], mirror - point[1]) for point in points]
