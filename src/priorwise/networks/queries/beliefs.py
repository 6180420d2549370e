"""The everyday questions: the probability of an event, one posterior, and every belief."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import one_of
from priorwise.networks.base import NetworkBase
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes import numeric
from priorwise.networks.nodes.findings import Finding, Findings, Given, Labels, certain, encoded
from priorwise.networks.nodes.titled import probabilities
from priorwise.networks.queries import pgmpy_model


def posterior(net: NetworkBase, targets: list[str], findings: Findings) -> Floats:
    """The joint of `targets` for one set of findings, which must be possible."""
    joint = kernel.posterior(net.factors, targets, encoded(findings))[0]
    if math.isnan(joint.item(0)):
        raise net.labels.impossible(findings)
    return joint


def query(net: NetworkBase, target: Any, given: Given, engine: str) -> pd.Series:
    labels = net.labels
    targets, findings = labels.names(target), labels.findings(given)
    if not targets:
        raise InputError("Name at least one node to query.")
    # Our kernel runs first in either case, since pgmpy does not notice impossible findings.
    joint = posterior(net, targets, findings)
    if engine != "priorwise":
        one_of(engine, "engine", ["priorwise", "pgmpy"])
        joint = pgmpy_model.posterior(net, targets, findings)
    if len(targets) == 1:
        return labels.nodes[targets[0]].series(joint)
    index = pd.MultiIndex.from_product([labels.nodes[name].index for name in targets])
    titles = {node: of for name in targets for node, of in labels.nodes[name].titles.items()}
    return probabilities(joint.ravel(), index, titles)


def probability(net: NetworkBase, event: Given, given: Given) -> float:
    wanted, findings = net.labels.findings(event), net.labels.findings(given)
    if event is None or len(wanted) < len(event):
        raise InputError(f"The event {event!r} has a gap. Give a state for each of its nodes.")
    both = dict(findings)
    for name, finding in wanted.items():
        if not finding.is_event:
            raise InputError(f"{name}: a likelihood is not an event. Put it in given=.")
        both[name] = finding
        if name in findings:
            both[name] = Finding(finding.weights * findings[name].weights, finding.size)
    if len(wanted) == 1:
        # A posterior needs fewer tables than the probability of all the findings does.
        ((name, finding),) = wanted.items()
        return float(posterior(net, [name], findings) @ finding.weights)
    log_given = kernel.log_evidence(net.factors, encoded(findings))[0]
    if log_given == -np.inf:
        raise net.labels.impossible(findings)
    return min(math.exp(kernel.log_evidence(net.factors, encoded(both))[0] - log_given), 1.0)


def moments(net: NetworkBase, target: str, given: Given) -> pd.Series:
    name = net.labels.name(target)
    belief = posterior(net, [name], net.labels.findings(given))
    mean, variance = numeric.moments(net.tables[name], belief)
    return pd.Series({"mean": mean, "sd": np.sqrt(variance)}, name=name)


def independent(net: NetworkBase, first: Any, second: Any, given: Any) -> bool:
    labels = net.labels
    findings: Findings = {}
    if isinstance(given, Mapping):
        findings = labels.findings(given)
        given = certain(findings)
    known = set() if given is None else set(labels.names(given))
    these, those = set(labels.names(first)), set(labels.names(second))
    if not these or not those:
        raise InputError("Name a node on each side.")
    if overlap := (these & those) | ((these | those) & known):
        raise InputError(f"{min(overlap)} is named twice. Give different nodes.")
    # They are independent if no finding among `those` would bear on `these`.
    return those.isdisjoint(net.factors.graph.requisite(these, known, [*those, *findings]))


class Beliefs(Displayed, Mapping[str, pd.Series]):
    """Each node's probabilities, as a Series indexed by state."""

    def __init__(self, labels: Labels, arrays: Mapping[str, Floats], findings: Findings) -> None:
        self._labels, self._arrays, self._findings = labels, arrays, findings

    def __getitem__(self, node: str) -> pd.Series:
        try:
            name = node if node in self._arrays else self._labels.name(node)
        except InputError as error:
            raise KeyError(str(error)) from None
        return self._labels.nodes[name].series(self._arrays[name][0].copy())

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def to_frame(self) -> pd.DataFrame:
        """One row for each state of each node. States are text here, or 1 would merge with True."""
        nodes = self._labels.nodes
        pairs = [(name, str(state)) for name in self for state in nodes[name].table.states]
        index = pd.MultiIndex.from_tuples(pairs, names=["node", "state"])
        values = [value for array in self._arrays.values() for value in array[0]]
        return pd.DataFrame({"probability": values}, index)

    def view(self) -> View:
        given = self._labels.describe_all(self._findings)
        table = self.to_frame()
        rows = [(name, state) for name in self for state in self._labels.nodes[name].shown]
        table.index = pd.MultiIndex.from_tuples(rows, names=table.index.names)
        return View(f"Beliefs given {given or 'no findings'}", table)


def beliefs(net: NetworkBase, given: Given, nodes: Any) -> Beliefs:
    labels = net.labels
    names = list(labels.nodes) if nodes is None else labels.names(nodes)
    if not names:
        raise InputError("Name at least one node.")
    findings = labels.findings(given)
    arrays = kernel.marginals(net.factors, names, encoded(findings))
    if math.isnan(arrays[names[0]].item(0)):
        raise labels.impossible(findings)
    return Beliefs(labels, arrays, findings)
