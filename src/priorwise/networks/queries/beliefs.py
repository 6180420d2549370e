"""The everyday questions: the probability of an event, one posterior, and every belief."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import one_of
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes.findings import Finding, Given, Labels
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.queries import pgmpy_model as reference

if TYPE_CHECKING:
    from priorwise.networks.network import Network


def posterior(net: "Network", targets: list[str], findings: Mapping[str, Finding]) -> Floats:
    """The joint of `targets` for one set of findings, which must be possible."""
    joint = kernel.posterior(net, targets, findings)[0]
    if math.isnan(joint.item(0)):
        raise net.labels.impossible(findings)
    return joint


def query(net: "Network", target: Any, given: Given, engine: str) -> pd.Series:
    labels = net.labels
    targets, findings = labels.names(target), labels.findings(given)
    if not targets:
        raise InputError("Name at least one node to query.")
    # Ours runs first in either case, since pgmpy answers impossible findings with confidence.
    joint = posterior(net, targets, findings)
    if engine != "priorwise":
        one_of(engine, "engine", ["priorwise", "pgmpy"])
        joint = reference.posterior(net, targets, findings)
    if len(targets) == 1:
        return labels.nodes[targets[0]].series(joint)
    index = pd.MultiIndex.from_product([labels.nodes[name].index for name in targets])
    return pd.Series(joint.ravel(), index, name="probability")


def probability(net: "Network", event: Given, given: Given) -> float:
    wanted, findings = net.labels.findings(event), net.labels.findings(given)
    if event is None or len(wanted) < len(event):
        raise InputError(f"The event {event!r} has a gap. Give a state for each of its nodes.")
    both = dict(findings)
    for name, finding in wanted.items():
        states = np.arange(len(net.tables[name].states))
        if isinstance(finding, np.ndarray) and not np.isin(finding, (0, 1)).all():
            raise InputError(f"{name}: a likelihood is not an event. Put it in given=.")
        if name in findings:
            first, second = (
                f if isinstance(f, np.ndarray) else 1.0 * (states == f)
                for f in (finding, findings[name])
            )
            finding = first * second
        both[name] = finding
    if len(wanted) == 1:
        # Pruning then spares the tables that the answer does not need.
        ((name, finding),) = wanted.items()
        belief = posterior(net, [name], findings)
        return float(belief @ finding if isinstance(finding, np.ndarray) else belief[finding])
    below = kernel.log_evidence(net, findings)[0]
    if below == -np.inf:
        raise net.labels.impossible(findings)
    return min(math.exp(kernel.log_evidence(net, both)[0] - below), 1.0)


def independent(net: "Network", first: Any, second: Any, given: Any) -> bool:
    labels, graph = net.labels, net.factors.graph
    soft: list[str] = []
    if isinstance(given, Mapping):
        findings = labels.findings(given)
        soft = [name for name, finding in findings.items() if isinstance(finding, np.ndarray)]
        given = [name for name in findings if name not in soft]
    these, those, known, hinted = (
        {graph.number[name] for name in labels.names(nodes)}
        for nodes in (first, second, () if given is None else given, soft)
    )
    if not these or not those:
        raise InputError("Name a node on each side.")
    if overlap := (these & those) | ((these | those) & known):
        raise InputError(f"{graph.names[min(overlap)]} is named twice. Give different nodes.")
    return not those & graph.linked(these, graph.ancestry(these | those | known | hinted), known)


class Beliefs(Displayed, Mapping[str, pd.Series]):
    """Each node's probabilities, as a Series indexed by state."""

    def __init__(
        self, labels: Labels, arrays: Mapping[str, Floats], findings: Mapping[str, Finding]
    ) -> None:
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

    def _view(self) -> View:
        given = self._labels.describe_all(self._findings)
        return View(f"Beliefs given {given or 'no findings'}", self.to_frame())


def beliefs(net: "Network", given: Given, nodes: Any) -> Beliefs:
    labels = net.labels
    names = list(labels.nodes) if nodes is None else labels.names(nodes)
    if not names:
        raise InputError("Name at least one node.")
    findings = labels.findings(given)
    arrays = kernel.marginals(net, names, findings)
    if math.isnan(arrays[names[0]].item(0)):
        raise labels.impossible(findings)
    return Beliefs(labels, arrays, findings)
