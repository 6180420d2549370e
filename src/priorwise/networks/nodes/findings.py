"""Findings as people give them, turned into what the kernel takes."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core import cells
from priorwise.core.arrays import Floats
from priorwise.core.errors import ImpossibleEvidence, InputError, listed, unknown
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.numeric import as_number, bins
from priorwise.networks.nodes.table import Table
from priorwise.networks.nodes.titled import probabilities
from priorwise.results.labels import Titles, titled

Given = Mapping[str, Any] | None

_TRUTHS = {True: ("true", "yes", "1"), False: ("false", "no", "0")}


class Finding(NamedTuple):
    """What is known of a node that has `size` states.

    `encoded` is the form that the kernel takes: the number of a state if that state is certain, and
    otherwise a likelihood.
    """

    encoded: int | Floats
    size: int

    @property
    def is_certain(self) -> bool:
        return isinstance(self.encoded, int)

    @property
    def state(self) -> int:
        """The number of the state, for a finding that is certain."""
        return int(self.encoded)

    @property
    def weights(self) -> Floats:
        """The likelihood of each state."""
        if isinstance(self.encoded, int):
            return 1.0 * (np.arange(self.size) == self.encoded)
        return self.encoded

    @property
    def is_event(self) -> bool:
        """Whether it only rules states in or out, and favours none of those that are left."""
        return self.is_certain or bool(np.isin(self.encoded, (0, 1)).all())

    def in_words(self, states: Sequence[str]) -> str:
        """A state, "low or high", or "likelihood 1 : 0.25"."""
        if self.is_event:
            return " or ".join(compress(states, self.weights))
        return "likelihood " + " : ".join(f"{weight:.3g}" for weight in self.weights)


Findings = Mapping[str, Finding]


def encoded(findings: Findings) -> dict[str, Any]:
    """The findings as the kernel takes them."""
    return {name: finding.encoded for name, finding in findings.items()}


def certain(findings: Findings) -> list[str]:
    """The nodes whose state is known."""
    return [name for name, finding in findings.items() if finding.is_certain]


class StateReader:
    """Reads the findings for one node."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._exact = {str(state): position for position, state in enumerate(table.states)}

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.table.states, name=self.table.name)

    @cached_property
    def titles(self) -> Titles:
        return self.table.titles

    @cached_property
    def shown(self) -> list[str]:
        """Each state as it is printed."""
        states = pd.Index(self.table.states, name=self.table.name, dtype=object)
        return [str(state) for state in titled(states, self.titles)]

    def series(self, values: Floats) -> pd.Series:
        # A view, so that renaming one answer's index leaves the next answer's alone.
        return probabilities(values, self.index.view(), self.titles)

    @cached_property
    def _names(self) -> tuple[cells.Names, cells.Names]:
        return cells.Names(self.table.states), cells.Names(self.table.state_titles or ())

    def _spelt(self, label: object) -> list[int]:
        """The states with this name or, failing that, with this title."""
        names, titles = self._names
        return names.find(label) or titles.find(label)

    @cached_property
    def numbered(self) -> dict[float, list[int]]:
        """The states whose names are numbers."""
        found: dict[float, list[int]] = {}
        for position, state in enumerate(self.table.states):
            number = float(state) if isinstance(state, bool) else as_number(state)
            if number is not None:
                found.setdefault(number, []).append(position)
        return found

    def named(self, value: Any) -> list[int]:
        """The states that `value` names, give or take its spelling."""
        if isinstance(value, str) and value.strip() in self._exact:
            return [self._exact.get(value, self._exact[value.strip()])]
        if isinstance(value, bool | np.bool_):
            spelt = map(self._spelt, _TRUTHS[bool(value)])
            return next(filter(None, spelt), [])
        number = as_number(value)
        if number is not None:
            return self.numbered.get(number, [])
        return self._spelt(value)

    def state(self, value: Any, *, measured: bool = True) -> int:
        """The one state that `value` names or, as a measurement, falls in."""
        table = self.table
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str) and value in self._exact:
            return self._exact[value]
        found = self.named(value)
        number = as_number(value) if measured else None
        if number is not None and not (found and isinstance(value, str)):
            found = sorted({*found, *self._holding(number)})
        if len(found) == 1:
            return found[0]
        if found:
            states = " or ".join(repr(str(table.states[position])) for position in found)
            raise InputError(f"{table.name}: {value!r} could mean {states}. Give one, as text.")
        if number is not None and table.edges:
            raise InputError(
                f"{table.name}: {value!r} is outside its bins, which run from "
                f"{min(table.edges):g} to {max(table.edges):g}."
            )
        # Netica's files number states from #0.
        if re.fullmatch(r"#\d{1,9}", str(value)) and int(value[1:]) < len(table.states):
            return int(value[1:])
        raise unknown("state", value, table.states, place=table.name)

    def finding(self, value: Any) -> Finding | None:
        """`value` as a finding, or None for a gap. A likelihood is scaled to a largest of 1."""
        if isinstance(value, str):
            return self.at_state(self.state(value))
        if isinstance(value, Mapping | pd.Series):
            return self._likelihood(value)
        if isinstance(value, list | tuple | Set | range | pd.Index) or np.ndim(value):
            return self._possible(list(value))
        if pd.isna(value):
            if value is None and self.named("None"):
                raise InputError(
                    f"{self.table.name}: None could be its state or a gap. Write 'None' in "
                    "quotes for the state, or leave the node out."
                )
            return None
        return self.at_state(self.state(value))

    def at_state(self, state: int) -> Finding:
        """The finding that the node is certainly in the state with this number."""
        return Finding(int(state), len(self.table.states))

    def _holding(self, number: float) -> list[int]:
        if self.table.edges:
            return [int(n) for n in bins(self.table.edges, np.array([number])) if n >= 0]
        values = enumerate(self.table.values or ())
        return [n for n, value in values if math.isclose(value, number, rel_tol=1e-7)]

    def _possible(self, states: list[Any]) -> Finding:
        advice = "A list holds possible states. Give a likelihood as {state: weight}."
        if len(states) == len(self.table.states) > 1 and all(isinstance(s, Real) for s in states):
            raise InputError(
                f"{self.table.name}: [{listed(states)}] could be states, or a weight for each "
                f"state. {advice}"
            )
        try:
            chosen = {self.state(state, measured=False) for state in states}
        except InputError as error:
            raise InputError(f"{error} {advice}") from None
        weights = np.zeros(len(self.table.states))
        weights[list(chosen)] = 1
        return self._scaled(weights)

    def _likelihood(self, given: Mapping[Any, Any] | pd.Series) -> Finding:
        name, states = self.table.name, self.table.states
        by_state = {self.state(state, measured=False): weight for state, weight in given.items()}
        if not len(by_state) == len(given) == len(states):
            raise InputError(
                f"{name}: a likelihood needs one weight for each of {listed(states)}. "
                "Give 0 for a state that is ruled out."
            )
        weights = rows.floats([by_state[n] for n in range(len(states))], f"{name}: a likelihood")
        if weights.ndim > 1 or not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError(f"{name}: the likelihood {dict(given)} needs numbers of 0 or more.")
        return self._scaled(weights)

    def _scaled(self, weights: Floats) -> Finding:
        if not weights.any():
            raise ImpossibleEvidence(f"{self.table.name}: the finding rules out every state.")
        if np.count_nonzero(weights) == 1:
            return self.at_state(int(weights.argmax()))
        return Finding(weights / weights.max(), len(weights))


class Labels:
    """Finds a network's nodes by name or title, and reads findings for them."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = tables
        self.nodes = {name: StateReader(table) for name, table in tables.items() if table.states}

    def name(self, label: Any, *, utility: bool = False) -> str:
        """The name of the node with this name or title. It has states, unless `utility`."""
        name = str(label)
        if name not in self._tables:
            titled = [table.name for table in self._tables.values() if table.title == name != ""]
            if len(titled) > 1:
                raise InputError(f"{label!r} is the title of {listed(titled)}. Give one's name.")
            if not titled:
                titles = [table.title for table in self._tables.values() if table.title]
                raise unknown("node", label, dict.fromkeys([*self._tables, *titles]))
            name = titled[0]
        if name not in self.nodes and not utility:
            raise InputError(f"{name} is a utility node, with no states. See pw.expected_utility.")
        return name

    def names(self, labels: Any, *, utility: bool = False) -> list[str]:
        """The names of one node or of several distinct ones."""
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            return [self.name(labels, utility=utility)]
        names = [self.name(label, utility=utility) for label in labels]
        if len(set(names)) < len(names):
            raise InputError(f"A node is named twice in {listed(names)}.")
        return names

    def column(self, heading: object) -> str | None:
        """The node that a column's heading names, give or take letter case and spaces."""
        name = str(heading)
        if name in self.nodes:
            return name
        names, titles = self._headings
        found = names.find(heading) or titles.find(heading)
        if not found:
            return None
        nodes = list(self.nodes)
        if len(found) > 1:
            choices = listed(nodes[position] for position in found)
            raise InputError(f"The column {heading!r} could be any of {choices}. Rename it.")
        return nodes[found[0]]

    @cached_property
    def _headings(self) -> tuple[cells.Names, cells.Names]:
        titles = (node.table.title for node in self.nodes.values())
        return cells.Names(self.nodes), cells.Names(titles)

    def findings(self, given: Given) -> dict[str, Finding]:
        """`given` by node name, without its gaps."""
        if given is None:
            return {}
        if not isinstance(given, dict | Mapping | pd.Series):
            raise InputError(f"The findings are {given!r}. Give a mapping, as {{node: state}}.")
        found = {}
        for label, value in given.items():
            name = label if label in self.nodes else self.name(label)
            if name in found:
                raise InputError(f"{name} is given twice, by its name and by its title.")
            finding = self.nodes[name].finding(value)
            if finding is not None:
                found[name] = finding
        return found

    def describe(self, name: str, finding: Finding) -> str:
        """A finding in words, with the states' own names and their titles."""
        return finding.in_words(self.nodes[name].shown)

    def describe_all(self, findings: Findings) -> str:
        return listed(f"{name} = {self.describe(name, found)}" for name, found in findings.items())

    def impossible(self, findings: Findings) -> ImpossibleEvidence:
        return ImpossibleEvidence(
            f"The findings have probability 0 in this network: {self.describe_all(findings)}. "
            "Check them, and the zeros in the tables."
        )
