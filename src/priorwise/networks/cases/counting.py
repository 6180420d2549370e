"""Counting what weighted cases say about each table, and finding the gaps that matter.

A gap with no finding below it sums out of the likelihood, so it is never filled in. Only a gap
above a finding, or a finding of several states, makes a case incomplete.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, Mask, Positions
from priorwise.networks.cases.encoding import GAP
from priorwise.networks.nodes.graph import Graph


def single_states(finding: NDArray[Any]) -> NDArray[Any]:
    """The state of each case, or GAP where the finding allows several."""
    if finding.ndim == 1:
        return finding
    return np.where(np.count_nonzero(finding, axis=1) == 1, finding.argmax(axis=1), GAP)


def likelihoods(finding: NDArray[Any], size: int) -> Floats:
    """A finding of either kind with the axes (cases, states)."""
    return finding if finding.ndim > 1 else np.vstack([np.eye(size), np.ones(size)])[finding]


def flat_positions(codes: Sequence[NDArray[Any]], shape: Sequence[int]) -> Positions:
    """Each case's entry in a flattened table."""
    flat = codes[0].astype(np.intp)
    for states, size in zip(codes[1:], shape[1:], strict=True):
        flat = flat * size + states
    return flat


class WeightedCases:
    """Weighted cases on a graph. `findings` are as the kernel takes them, one for each case."""

    def __init__(self, graph: Graph, findings: Mapping[str, NDArray[Any]], weights: Floats) -> None:
        self.graph, self.findings, self.weights = graph, dict(findings), weights

    def __len__(self) -> int:
        return len(self.weights)

    def finding(self, name: str) -> NDArray[Any]:
        found = self.findings.get(name)
        return np.full(len(self), GAP, np.int8) if found is None else found

    def family(self, name: str) -> list[str]:
        graph = self.graph
        return [graph.names[member] for member in graph.families[graph.number[name]]]

    def shape(self, name: str) -> tuple[int, ...]:
        graph = self.graph
        return tuple(graph.sizes[member] for member in graph.families[graph.number[name]])

    @cached_property
    def codes(self) -> dict[str, NDArray[Any]]:
        return {name: single_states(self.finding(name)) for name in self.graph.names}

    @cached_property
    def informs(self) -> dict[str, Mask]:
        """The cases that inform each table: those with a finding at its node or below."""
        graph = self.graph
        masks: dict[str, Mask] = {}
        for node in reversed(graph.parents_first):
            found = self.finding(graph.names[node])
            mask = found >= 0 if found.ndim == 1 else np.ptp(found, axis=1) > 0
            for child in graph.children[node]:
                mask |= masks[graph.names[child]]
            masks[graph.names[node]] = mask
        return masks

    @cached_property
    def direct(self) -> dict[str, Mask]:
        """The cases that record each node and all of its parents."""
        known = {name: codes >= 0 for name, codes in self.codes.items()}
        return {
            name: np.logical_and.reduce([known[member] for member in self.family(name)])
            for name in known
        }

    @cached_property
    def coupled(self) -> list[str]:
        """The tables that some case informs through a gap. Their posterior is not Dirichlet."""
        return [name for name, mask in self.direct.items() if (self.informs[name] != mask).any()]

    @cached_property
    def incomplete(self) -> Mask:
        mask = np.zeros(len(self), dtype=bool)
        for name in self.coupled:
            mask |= self.informs[name] != self.direct[name]
        return mask

    def counts(self, name: str, among: Mask | bool = True) -> Floats:
        """The weight of the direct cases in each entry of a table."""
        shape, rows = self.shape(name), np.flatnonzero(self.direct[name] & among)
        flat = flat_positions([self.codes[member][rows] for member in self.family(name)], shape)
        return np.bincount(flat, self.weights[rows], math.prod(shape)).reshape(shape).astype(float)

    def reached(self, name: str) -> Mask:
        """The rows of a table that some case informs, given what it records of the parents."""
        mask = np.zeros(self.shape(name)[:-1], dtype=bool)
        codes = np.column_stack([self.codes[member] for member in self.family(name)])
        codes[:, -1] = 0
        for *parents, _ in np.unique(codes[self.informs[name]], axis=0).tolist():
            mask[tuple(slice(None) if state == GAP else state for state in parents)] = True
        return mask

    def take(self, rows: NDArray[Any], weights: Floats | None = None) -> WeightedCases:
        findings = {name: found[rows] for name, found in self.findings.items()}
        return WeightedCases(
            self.graph, findings, self.weights[rows] if weights is None else weights
        )

    def joined(self, other: WeightedCases) -> WeightedCases:
        findings = {}
        for name in self.findings | other.findings:
            parts = [self.finding(name), other.finding(name)]
            if any(part.ndim > 1 for part in parts):
                parts = [likelihoods(part, self.shape(name)[-1]) for part in parts]
            findings[name] = np.concatenate(parts)
        return WeightedCases(self.graph, findings, np.concatenate([self.weights, other.weights]))

    def merged(self) -> WeightedCases:
        """Each distinct case once, in an order that does not depend on the order given."""
        if not len(self):
            return WeightedCases(self.graph, {}, self.weights)
        cells = np.ascontiguousarray(np.column_stack([self.finding(n) for n in self.graph.names]))
        keys = cells.view(f"V{cells[0].nbytes}").ravel()
        _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
        return self.take(first, np.bincount(kinds, self.weights).astype(float))
