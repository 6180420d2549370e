"""The most probable explanation: the likeliest joint state of the nodes, given findings."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes.findings import Given, encoded
from priorwise.networks.nodes.rows import State
from priorwise.networks.queries import beliefs as queries


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """A state for each node, and the probability of them all together, given the findings."""

    states: dict[str, State]
    log_probability: float
    findings: dict[str, str]
    shown: dict[str, str]

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)

    def view(self) -> View:
        table = pd.DataFrame({"state": pd.Series(self.shown, dtype=object)})
        if not self.findings.keys().isdisjoint(self.states):
            table["finding"] = [self.findings.get(name, "") for name in self.states]
        return View(f"Most probable explanation, of probability {number(self.probability)}", table)


def most_probable_explanation(
    net: Network, given: Given = None, *, nodes: Nodes | None = None
) -> Explanation:
    """The most probable joint state of every node, or of `nodes` with the rest summed out.

    It need not hold each node's own most probable state. In a tie, one of the best is returned.

    `given` holds any findings, as {node: state}.
    """
    labels = as_network(net).labels
    findings = labels.findings(given)
    if nodes is None:
        best, states = kernel.complete(net.factors, encoded(findings), None)
        if best[0] == -np.inf:
            raise labels.impossible(findings)
        chosen = {name: codes[0] for name, codes in states.items()}
        log_probability = best[0] - kernel.log_evidence(net.factors, encoded(findings))[0]
    else:
        names = labels.names(nodes)
        if not names:
            raise InputError("Name at least one node to explain.")
        joint = queries.posterior(net, names, findings)
        chosen = dict(zip(names, np.unravel_index(joint.argmax(), joint.shape), strict=True))
        log_probability = math.log(joint.max())
    return Explanation(
        {name: net.tables[name].states[code] for name, code in chosen.items()},
        min(float(log_probability), 0.0),
        {name: labels.describe(name, finding) for name, finding in findings.items()},
        {name: labels.nodes[name].shown[code] for name, code in chosen.items()},
    )
