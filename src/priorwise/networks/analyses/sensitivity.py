"""Sensitivity to findings: how much a finding at each node could tell about a target."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.display import View, number
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes import numeric
from priorwise.networks.nodes.findings import Findings, Given, certain, encoded
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries import summaries


class Sensitivity(Analysis):
    """One row for each node, the most informative first. `lowest` and `highest` are for `state`."""

    def view(self) -> View:
        note = (
            f"lowest and highest are P({self.target} = {self.shown_state}) after one finding. "
            f"It is now {number(self.baseline[self.baseline.index == self.state].iloc[0])}."
        )
        return View(
            f"Sensitivity of {self.target} to findings", pd.DataFrame(self), [note, *self.remarks]
        )


def sensitivity(
    net: Network, target: str, given: Given = None, *, state: Any = None, nodes: Nodes | None = None
) -> Sensitivity:
    """What a finding at each other node (or each of `nodes`) could tell about `target`.

    The columns are `mutual_information` in bits, and as a `percent` of the target's entropy;
    `variance_reduction`, if the target is numeric; the `lowest` and `highest` probability of
    `state` (by default the first that is possible) that one finding could give; and the findings
    that give those, `lowest_at` and `highest_at` (NaN if none moves it).
    Nodes whose state is already given are left out.

    `given` holds any findings, as {node: state}.
    """
    labels = as_network(net).labels
    target, findings = labels.name(target), labels.findings(given)
    table = net.tables[target]
    left_out = {target, *certain(findings)}
    candidates = labels.nodes if nodes is None else labels.names(nodes)
    names = [name for name in candidates if name not in left_out]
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
        "percent": 100 * information / (summaries.bits(baseline) or np.inf),
    }
    no_mean = numeric.why_no_mean(table, baseline)
    if no_mean:
        columns["variance_reduction"] = np.full(len(names), np.nan)
    elif numeric.is_numeric(table):
        shift = (after - baseline) @ numeric.state_moments(table)[0]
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
    return result.about(
        net,
        target,
        labels.nodes[target].series(baseline),
        table.states[focus],
        remarks=[no_mean] if no_mean else [],
    )


def _joints(
    net: Network, target: str, baseline: Floats, names: list[str], sizes: Any, findings: Findings
) -> Floats:
    """P(state of a node, state of the target | findings), with the nodes' states end to end."""
    if not names:
        return np.empty((0, len(baseline)))
    graph, possible_states = net.factors.graph, np.flatnonzero(baseline)
    known = set(certain(findings))
    connected = set(graph.requisite([target], known, findings)) - known
    for node in graph.parents_first:
        name = graph.names[node]
        if name not in known and not connected.isdisjoint(net.tables[name].parents):
            connected.add(name)
    wanted = [name for name in names if name in connected]
    each_state = {**encoded(findings), target: possible_states}
    beliefs = kernel.marginals(net.factors, wanted, each_state) if wanted else {}
    # Any beliefs will do for a node that is d-separated from the target, since they never change.
    given_target = np.concatenate(
        [
            beliefs[name] if name in beliefs else np.full((len(possible_states), size), 1 / size)
            for name, size in zip(names, sizes.tolist(), strict=True)
        ],
        axis=1,
    ).T
    joint = np.zeros((len(given_target), len(baseline)))
    joint[:, possible_states] = given_target * baseline[possible_states]
    return joint
