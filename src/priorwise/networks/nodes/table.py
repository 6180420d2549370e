"""One node of a network: its states, its parents and its conditional probabilities."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError, listed, unknown
from priorwise.core.options import as_list, check_options, flag, one_of
from priorwise.networks.nodes import arguments, rows
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.rows import State
from priorwise.results.labels import Titles, titled

Kind = Literal["chance", "decision", "utility"]

MAX_PARENTS = 30
_UNCOUNTED: dict[str, Any] = {"experience": None, "judgement": None}


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Table(Displayed):
    """The probabilities of a node's states, for each combination of its parents' states.

    `probabilities` is one row, a mapping from the parents' states (a tuple, if there are several
    parents) to rows, or an array with axes (*parents, state). A chance node may have None: its
    table is still to be filled in. A decision with None is open, and counts as uniform. A utility
    node has no states, and has `utilities` with axes (*parents) or as a mapping.

    A numeric node has bin `edges` (one more than its states), or one of `values` for each state.
    `experience` is the number of cases that the rows are worth: one number, or an array with axes
    (*parents) and NaN where it is unknown. `position` is (x, y), with y growing down the page.
    A decision that `forgets` knows only its parents, and not what earlier decisions knew.

    A Network fills in `parent_states`, which labels the parents' axes. `elicit`, `tabulate` and
    `pool` fill in `judgement`, which says what the rows have in common.

    `states` lists the node's states, and its `kind` is "chance", "decision" or "utility". `title`,
    `description` and `state_titles` are for reading and drawing.

    >>> Table("S", ["s0", "s1"], {"d0": [0.95, 0.05], "d1": [0.2, 0.8]}, parents="D").parents
    ('D',)
    """

    name: str
    states: tuple[State, ...]
    probabilities: Floats | None
    parents: tuple[str, ...]
    kind: Kind
    utilities: Floats | None
    title: str
    description: str
    state_titles: tuple[str, ...] | None
    position: tuple[float, float] | None
    edges: tuple[float, ...] | None
    values: tuple[float, ...] | None
    experience: Floats | None
    forgets: bool
    judgement: Judgement | None
    parent_states: tuple[tuple[State, ...], ...] | None

    def __init__(
        self,
        name: str,
        states: Iterable[State] = (),
        probabilities: Any = None,
        *,
        parents: str | Iterable[str] | None = None,
        kind: Kind = "chance",
        utilities: Any = None,
        title: str = "",
        description: str = "",
        state_titles: Iterable[str] | None = None,
        position: Sequence[float] | None = None,
        edges: Sequence[float] | None = None,
        values: Sequence[float] | None = None,
        experience: Any = None,
        forgets: bool = False,
        judgement: Judgement | None = None,
        parent_states: Iterable[Iterable[State]] | None = None,
    ) -> None:
        if not isinstance(name, str | int | np.integer) or not str(name).strip():
            raise InputError(f"{name!r} cannot name a node. Give text.")
        name = str(name)
        states = arguments.unique_labels(name, "states", states)
        parents = tuple(map(str, arguments.unique_labels(name, "parents", as_list(parents))))
        if len(parents) > MAX_PARENTS:
            raise InputError(f"{name} has {len(parents)} parents. The limit is {MAX_PARENTS}.")
        if one_of(kind, f"kind of node for {name}", ["chance", "decision", "utility"]) == "utility":
            if states or probabilities is not None:
                raise InputError(f"{name} is a utility node. Give it utilities= and no states.")
        elif utilities is not None:
            raise InputError(f"{name} has utilities, so it needs kind='utility' and no states.")
        elif not states:
            raise InputError(f"{name} has no states.")
        if flag(forgets, "forgets") and kind != "decision":
            raise InputError(f"{name}: forgets= is for a decision.")
        if not isinstance(judgement, Judgement | None):
            raise InputError(f"{name}: leave out judgement=, which pw.elicit fills in.")
        if parent_states is not None:
            axes = parent_states if isinstance(parent_states, Iterable) else [parent_states]
            parent_states = tuple(
                arguments.unique_labels(name, "parent_states", axis) for axis in axes
            )
        vars(self).update(
            name=name,
            states=states,
            parents=parents,
            kind=kind,
            title=str(title or ""),
            description=str(description or ""),
            state_titles=arguments.checked_titles(name, state_titles, len(states)),
            position=arguments.numbers(name, "position", position, 2),
            edges=arguments.checked_edges(name, edges, len(states)),
            values=arguments.numbers(name, "values", values, len(states)),
            forgets=bool(forgets),
            judgement=judgement,
            parent_states=parent_states,
            probabilities=None,
            utilities=None,
        )
        self._take_entries(utilities if kind == "utility" else probabilities)
        self._take_experience(experience)

    @property
    def entries(self) -> Floats | None:
        """The probabilities, or the utilities of a utility node."""
        return self.utilities if self.kind == "utility" else self.probabilities

    @property
    def filled(self) -> Floats:
        """`entries`, for a table that is known to have them."""
        if self.entries is None:
            raise InputError(f"{self.name} has no table.")
        return self.entries

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `entries`, whether or not they are filled in. It needs `parent_states`."""
        own = (len(self.states),) if self.states else ()
        return (*map(len, self.parent_states or ()), *own)

    @property
    def missing(self) -> bool:
        """Whether the node needs a table and has none."""
        return self.entries is None and self.kind != "decision"

    def replace(self, **changes: Any) -> Table:
        """A copy with some of the constructor's arguments changed.

        Numbers follow their labels when `parents` or `states` are put in another order. New
        probabilities are not those that were counted, so they have no experience unless given it.
        """
        check_options(changes.keys() - {"name"}, Table, "replace")
        table = self
        if "probabilities" in changes or "utilities" in changes:
            table = replace(self, probabilities=None, utilities=None, **_UNCOUNTED)
        if changes.get("kind", self.kind) != "decision":
            changes.setdefault("forgets", False)
        if "parents" in changes:
            parents = tuple(map(str, as_list(changes.pop("parents"))))
            table = replace(table, parents=parents, **_with_parents(table, parents))
        if "states" in changes:
            changes["states"] = states = arguments.unique_labels(
                self.name, "states", changes["states"]
            )
            changes = _with_states(table, states, changes) | changes
        return replace(table, **changes)

    def rows_changed(self, change: Callable[[Floats], Floats]) -> dict[str, Any]:
        """Each field that has the parents' axes first, after a change to those axes."""
        arrays = {f: getattr(self, f) for f in ("probabilities", "utilities", "experience")}
        changed = {f: rows.floats(change(a), "") for f, a in arrays.items() if a is not None}
        return changed | {"judgement": self.judgement and self.judgement.with_rows(change)}

    def to_frame(self) -> pd.DataFrame:
        """One row for each combination of the parents' states, and one column for each state."""
        columns = pd.Index(self.states or ["utility"], name=self.name)
        if self.entries is None:
            return pd.DataFrame(columns=columns, dtype=float)
        index = pd.Index([""])
        if self.parents:
            axes = self.parent_states or [range(size) for size in self._row_shape() or ()]
            index = pd.MultiIndex.from_product([list(axis) for axis in axes], names=self.parents)
            index = index if len(self.parents) > 1 else index.get_level_values(0)
        return pd.DataFrame(self.entries.reshape(-1, len(columns)), index, columns, copy=True)

    def aligned(self, parent_states: tuple[tuple[State, ...], ...]) -> Table:
        """This table with its rows in the order of the parents' own states."""
        shape, found = tuple(map(len, parent_states)), self._row_shape()
        changes: dict[str, Any] = {"parent_states": parent_states}
        if self.parent_states is None or self.entries is None:
            if found is not None and found != shape:
                raise InputError(
                    f"{self.name}: the table has {found} rows, but its parents "
                    f"({listed(self.parents)}) have {shape} states."
                )
            if self.experience is not None:
                changes["experience"] = self._for_each_row(self.experience, shape)
        elif self.parent_states != parent_states:
            pairs = zip(self.parents, self.parent_states, parent_states, strict=True)
            order = np.ix_(*(self._order(*pair) for pair in pairs))
            changes |= self.rows_changed(lambda array: array[order])
        copy = object.__new__(Table)
        vars(copy).update(vars(self), **changes)
        return copy

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table) or self.parents != other.parents:
            return False
        try:
            aligned = other.aligned(self.parent_states) if self.parent_states else other
        except InputError:
            return False
        return self._key() == aligned._key()

    def __hash__(self) -> int:
        return hash((self.name, self.states, self.parents))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays are writeable again.
        for field, value in state.items():
            vars(self)[field] = rows.floats(value, "") if isinstance(value, np.ndarray) else value

    def _key(self) -> tuple[Any, ...]:
        parts = (getattr(self, f.name) for f in fields(self) if f.name != "parent_states")
        return tuple(
            np.nan_to_num(part, nan=-1).tolist() if isinstance(part, np.ndarray) else part
            for part in parts
        )

    def _row_shape(self) -> tuple[int, ...] | None:
        return None if self.entries is None else self.entries.shape[: len(self.parents)]

    def _order(self, parent: str, found: Sequence[State], wanted: Sequence[State]) -> list[int]:
        position = {str(state): index for index, state in enumerate(found)}
        if extra := position.keys() - set(map(str, wanted)):
            raise unknown(f"state of {parent}", min(extra), wanted, place=self.name)
        if absent := set(map(str, wanted)) - position.keys():
            raise InputError(f"{self.name}: the row for {parent} = {min(absent)} is missing.")
        return [position[str(state)] for state in wanted]

    def _place(self, row: tuple[int, ...]) -> str:
        if not row:
            return self.name
        states: list[object] = [f"state number {index + 1}" for index in row]
        if self.parent_states:
            states = [axis[index] for axis, index in zip(self.parent_states, row, strict=True)]
        return f"{self.name}, row {rows.describe(self.parents, states)}"

    def _take_entries(self, given: Any) -> None:
        if given is None:
            return
        field = "utilities" if self.kind == "utility" else "probabilities"
        row = (len(self.states),) if self.states else ()
        given = rows.keyed(self.name, self.states, self.parents, given)
        if isinstance(given, Mapping):
            given, vars(self)["parent_states"] = rows.from_mapping(
                self.name, self.parents, given, self.states
            )
        array = rows.floats(given, f"{self.name}: the {field}")
        found = array.shape[: len(self.parents)]
        expected = found if self.parent_states is None else tuple(map(len, self.parent_states))
        if array.shape != expected + row or len(found) != len(self.parents) or not array.size:
            axes = [*self.parents, *(f"its {size} states" for size in row)]
            raise InputError(
                f"{self.name}: the {field} have shape {array.shape}. "
                f"They need one axis for each of: {listed(axes) or 'nothing (one number)'}."
            )
        if self.states:
            array = rows.normalised(array, self._place)
        elif not np.isfinite(array).all():
            place = self._place(tuple(np.argwhere(~np.isfinite(array))[0]))
            raise InputError(f"{place}: the utility is missing or infinite.")
        vars(self)[field] = array

    def _take_experience(self, given: Any) -> None:
        if given is not None:
            given = rows.floats(given, f"{self.name}: the experience counts")
            if (given < 0).any() or np.isinf(given).any():
                raise InputError(f"{self.name}: experience must be finite and not negative.")
            shape = self._row_shape()
            if shape is not None:
                given = self._for_each_row(given, shape)
        vars(self)["experience"] = given

    def _for_each_row(self, experience: Floats, shape: tuple[int, ...]) -> Floats:
        if experience.shape not in ((), shape):
            raise InputError(
                f"{self.name}: experience has shape {experience.shape}. "
                f"Give one number, or one for each row, in shape {shape}."
            )
        return rows.floats(np.broadcast_to(experience, shape), "")

    def view(self) -> View:
        family = f"{self.name} | {', '.join(self.parents)}" if self.parents else self.name
        heading = {"chance": "P", "decision": "Decision", "utility": "Utility"}[self.kind]
        title = f"{heading}({family})" + (f": {self.title}" if self.title else "")
        if self.entries is None:
            note = "It has no table." if self.missing else "The decision is open."
            return View(title, None, [f"States: {listed(self.states) or 'none'}. {note}"])
        frame = self.to_frame()
        return View(title, frame.set_axis(titled(frame.columns, self.titles), axis=1))

    @property
    def titles(self) -> Titles:
        """The titles that say more than their states do, under the node's name."""
        pairs = zip(self.states, self.state_titles or (), strict=False)
        own = {state: title for state, title in pairs if title.strip() not in ("", str(state))}
        return {self.name: own} if own else {}


def _with_parents(table: Table, parents: tuple[str, ...]) -> dict[str, Any]:
    if table.entries is None:
        return {"parent_states": None, **_UNCOUNTED}
    order = rows.moved(table.parents, parents)
    if order is None:
        raise InputError(
            f"{table.name}: its table is for the parents {listed(table.parents) or '(none)'}. "
            "Give new probabilities too, or use net.add_arc or net.remove_arc."
        )
    axes = table.parent_states and [table.parent_states[at] for at in order]
    turned = table.rows_changed(lambda array: np.moveaxis(array, order, range(len(order))))
    return turned | {"parent_states": axes}


def _with_states(
    table: Table, states: tuple[State, ...], given: Mapping[str, Any]
) -> dict[str, Any]:
    order = rows.moved(table.states, states)
    if order is None and table.probabilities is not None and "probabilities" not in given:
        raise InputError(
            f"{table.name}: its table is for the states {listed(table.states)}. Give new "
            "probabilities too, or use net.rename_states or net.merge_states."
        )
    if order is None or order == sorted(order):
        return {}
    if table.edges and "edges" not in given and order != sorted(order, reverse=True):
        raise InputError(f"{table.name}: its states are bins, which must stay in order.")
    return {
        "probabilities": None if table.probabilities is None else table.probabilities[..., order],
        "judgement": table.judgement and table.judgement.with_states(lambda p: p[..., order]),
        "state_titles": table.state_titles and [table.state_titles[at] for at in order],
        "values": table.values and [table.values[at] for at in order],
        "edges": table.edges and table.edges[::-1],
    }
