"""A network's structure with numbered nodes, and which of its tables a question needs."""

import graphlib
from collections.abc import Collection, Iterable
from functools import lru_cache

from priorwise.core.errors import InputError

# The name, parents and number of states of each node.
Structure = tuple[tuple[str, tuple[str, ...], int], ...]


class Graph:
    """Nodes are numbered, since sets of numbers keep their order from one process to the next."""

    def __init__(self, structure: Structure) -> None:
        self.names = [name for name, _, _ in structure]
        self.number = {name: number for number, name in enumerate(self.names)}
        self.sizes = [size for _, _, size in structure]
        self.parents = [tuple(self.number[p] for p in parents) for _, parents, _ in structure]
        self.families = [(*parents, node) for node, parents in enumerate(self.parents)]
        self.children: list[list[int]] = [[] for _ in structure]
        for node, parents in enumerate(self.parents):
            for parent in parents:
                self.children[parent].append(node)
        try:
            sorter = graphlib.TopologicalSorter(dict(enumerate(self.parents)))
            self.parents_first = list(sorter.static_order())
        except graphlib.CycleError as error:
            cycle = " -> ".join(self.names[node] for node in error.args[1])
            raise InputError(f"The network has a cycle: {cycle}. Remove one link.") from None

    def ancestry(self, nodes: Iterable[int], known: Collection[int] = ()) -> set[int]:
        """`nodes` and their ancestors, without passing up into a node whose state is `known`."""
        found = set(nodes)
        waiting = list(found)
        while waiting:
            for parent in self.parents[waiting.pop()]:
                if parent not in found and parent not in known:
                    found.add(parent)
                    waiting.append(parent)
        return found

    def linked(self, nodes: Iterable[int], among: set[int], known: Collection[int]) -> set[int]:
        """The tables `among` those given that are joined to `nodes` through unknown nodes."""
        reached = set(nodes)
        waiting, tables = list(reached), set()
        while waiting:
            node = waiting.pop()
            for table in (node, *self.children[node]):
                if table in among and table not in tables:
                    tables.add(table)
                    for member in self.families[table]:
                        if member not in reached and member not in known:
                            reached.add(member)
                            waiting.append(member)
        return tables

    def requisite(
        self, targets: Iterable[str], known: Iterable[str], uncertain: Iterable[str] = ()
    ) -> list[str]:
        """The nodes whose tables bear on the posterior of `targets` (Shachter 1998).

        `known` nodes have a certain finding, and `uncertain` ones may have any finding.
        """
        wanted, fixed, others = (
            {self.number[name] for name in names} for names in (targets, known, uncertain)
        )
        among = self.ancestry(wanted | fixed | others)
        return [self.names[node] for node in sorted(self.linked(wanted - fixed, among, fixed))]

    def independent_groups(self, names: Collection[str], given: str) -> list[list[str]]:
        """`names`, split into groups that are independent of each other once `given` is known."""
        known = {self.number[given]}
        among = self.ancestry(self.number[name] for name in [given, *names])
        first_in_group: dict[int, str] = {}
        groups: dict[str, list[str]] = {}
        for name in names:
            node = self.number[name]
            if name != given and node not in first_in_group:
                first_in_group |= dict.fromkeys(self.linked([node], among, known) - known, name)
            groups.setdefault(first_in_group.get(node, name), []).append(name)
        return list(groups.values())


@lru_cache(maxsize=32)
def graph_of(structure: Structure) -> Graph:
    """One Graph for each structure, so that networks that differ in numbers alone share plans."""
    return Graph(structure)
