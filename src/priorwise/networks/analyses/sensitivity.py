"""Sensitivity to findings: how much a finding at each node could tell about a target."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.display import View, number
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes.findings import Given
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries import summaries as predictions


class Sensitivity(Analysis):
    """One row for each node, the most informative first. `lowest` and `highest` are for `state`."""

    def _view(self) -> View:
        note = (
            f"lowest and highest are P({self.target} = {self.state}) after one finding. "
            f"It is now {number(self.baseline[self.baseline.index == self.state].iloc[0])}."
        )
        return View(f"Sensitivity of {self.target} to findings", pd.DataFrame(self), [note])


def sensitivity(
    net: Network, target: str, given: Given = None, *, state: Any = None, nodes: Nodes | None = None
) -> Sensitivity:
    """What a finding at each other node (or each of `nodes`) could tell about `target`.

    The columns are `mutual_information` in bits, and as a `percent` of the target's entropy;
    `variance_reduction`, if the target is numeric; the `lowest` and `highest` probability of
    `state` (by default the first that is possible) that one finding could give; and the findings
    that give those, `lowest_at` and `highest_at` (NaN if none moves it).
    Nodes whose state is already given are left out.
    """
    labels = as_network(net).labels
    target, findings = labels.name(target), labels.findings(given)
    table = net.tables[target]
    names = [
        name
        for name in (labels.nodes if nodes is None else labels.names(nodes))
        if name != target and not isinstance(findings.get(name), int)
    ]
    baseline = queries.posterior(net, [target], findings)
    focus = int((baseline > 0).argmax()) if state is None else labels.nodes[target].state(state)
    sizes = np.array([len(net.tables[name].states) for name in names], dtype=np.intp)
    starts = np.cumsum(sizes) - sizes
    # One row for each state of each node: its probability, and the target's beliefs given it.
    joint = _joints(net, target, baseline, names, sizes, findings)
    chance = joint.sum(axis=1)
    possible = chance > 0
    after = joint / np.where(possible, chance, 1)[:, None]

    def averaged(values: Floats) -> Floats:
        return np.add.reduceat(chance * values, starts)

    ratio = np.divide(after, baseline, out=np.ones_like(after), where=after > 0)
    information = averaged((after * np.log2(ratio)).sum(axis=1))
    information[information < 1e-14] = 0
    columns = {
        "mutual_information": information,
        "percent": 100 * information / (predictions.bits(baseline) or np.inf),
    }
    if predictions.has_mean(table):
        shift = (after - baseline) @ predictions.state_moments(table)[0]
        columns["variance_reduction"] = np.where(information > 0, averaged(shift**2), 0)
    owner = np.arange(len(names)).repeat(sizes)
    states = np.array([state for name in names for state in net.tables[name].states], dtype=object)
    ends = {
        end: np.lexsort((sign * after[:, focus], ~possible, owner))[starts]
        for end, sign in (("lowest", 1), ("highest", -1))
    }
    moved = after[ends["highest"], focus] - after[ends["lowest"], focus] > 1e-14
    columns |= {end: after[rows, focus] for end, rows in ends.items()}
    columns |= {f"{end}_at": np.where(moved, states[rows], np.nan) for end, rows in ends.items()}
    order = np.argsort(-information, kind="stable")
    result = Sensitivity(
        {heading: values[order] for heading, values in columns.items()},
        pd.Index(np.array(names, dtype=object)[order], dtype=object, name="node"),
        copy=False,
    )
    return result.about(net, target, labels.nodes[target].series(baseline), table.states[focus])


def _joints(
    net: Network, target: str, baseline: Floats, names: list[str], sizes: Any, findings: Any
) -> Floats:
    """P(state of a node, state of the target | findings), with the nodes' states end to end."""
    if not names:
        return np.empty((0, len(baseline)))
    graph, live = net.factors.graph, np.flatnonzero(baseline)
    known = {graph.number[name] for name, found in findings.items() if isinstance(found, int)}
    among = graph.ancestry(graph.number[name] for name in [target, *findings])
    connected = graph.linked([graph.number[target]], among, known) - known
    for node in graph.parents_first:
        if node not in known and not connected.isdisjoint(graph.parents[node]):
            connected.add(node)
    wanted = [name for name in names if graph.number[name] in connected]
    beliefs = kernel.marginals(net, wanted, {**findings, target: live}) if wanted else {}
    # Any beliefs will do for a node that is d-separated from the target, since they never change.
    given_target = np.concatenate(
        [
            beliefs[name] if name in beliefs else np.full((len(live), size), 1 / size)
            for name, size in zip(names, sizes.tolist(), strict=True)
        ],
        axis=1,
    ).T
    joint = np.zeros((len(given_target), len(baseline)))
    joint[:, live] = given_target * baseline[live]
    return joint
