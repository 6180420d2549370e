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


@lru_cache(maxsize=32)
def graph_of(structure: Structure) -> Graph:
    """One Graph for each structure, so that networks that differ in numbers alone share plans."""
    return Graph(structure)
