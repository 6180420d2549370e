"""The value of information: the most that it is worth paying to see a node before deciding."""

import pandas as pd

from priorwise.core.display import View, number
from priorwise.core.errors import InputError, listed
from priorwise.networks.analyses import policies
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes.findings import Findings, Given, certain

# A gain below this share of the utilities' range is rounding error.
_ROUNDING = 1e-12


class Information(Analysis):
    """One row for each node that can be seen before the decision, the most valuable first."""

    def view(self) -> View:
        title = f"Value of seeing each node before deciding {self.target}"
        return View(title, pd.DataFrame(self), self.remarks)


def value_of_information(
    net: Network, decision: str | None = None, given: Given = None, *, nodes: Nodes | None = None
) -> Information:
    """How much better `decision` would be made, on average, if one more node were seen first.

    `value` is that gain, in the units of the utilities: a survey that costs more is not worth
    making. `expected_utility` is the total with it. A node that the decision itself affects cannot
    be seen first, and is left out. For a survey that can err, add a node for its result.

    `given` holds what is known already, and `nodes` chooses those to weigh; by default all.
    """
    findings, graph = as_network(net).labels.findings(given), net.factors.graph
    name, known = policies.open_decision(net, decision, findings)
    chance = [n for n in graph.names if net.tables[n].kind == "chance"]
    candidates = chance if nodes is None else net.labels.names(nodes)
    affected = {name}
    for node in (graph.names[at] for at in graph.parents_first):
        if not affected.isdisjoint(net.tables[node].parents):
            affected.add(node)
    later = [node for node in candidates if node in affected]
    if nodes is not None and later:
        raise InputError(f"{listed(later)} depends on {name}, so it cannot be seen before it.")
    now, values = _best(net, findings), {}
    scale = sum(abs(table.filled).max() for table in policies.utility_tables(net))
    for node in candidates:
        if node in known[name] or node in certain(findings):
            values[node] = 0.0
        elif node not in affected:
            gain = _best(net.add_arc(node, name), findings) - now
            values[node] = gain if gain > _ROUNDING * scale else 0.0
    ranked = pd.Series(values, dtype=float).sort_values(ascending=False, kind="stable")
    result = Information({"value": ranked, "expected_utility": ranked + now})
    result.index.name = "node"
    remarks = [f"Deciding without more information has an expected utility of {number(now)}."]
    if later:
        remarks.append(f"Left out, since they follow from the decision: {listed(later)}.")
    return result.about(net, name, pd.Series(dtype=float), remarks=remarks)


def _best(net: Network, findings: Findings) -> float:
    solved = policies.solve(net, policies.information(net, findings), findings)[0]
    return policies.total_utility(solved, findings)
