"""The expected utility of each option, by backward induction over the decisions.

Whoever decides knows the findings, the decision's parents, and every earlier decision with what was
known at it (the no-forgetting rule of Howard and Matheson 1981). Utility nodes add up.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError, listed
from priorwise.networks.elimination.factors import refuse_missing
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes.findings import Findings, Given, certain
from priorwise.networks.nodes.rows import State
from priorwise.networks.nodes.table import Table
from priorwise.networks.queries import beliefs as queries


@dataclass(frozen=True, eq=False, repr=False)
class Utilities(Displayed):
    """`options` is the expected utility of settling on each option now.

    `policy` has a row for each situation that can be known when the decision is made, with its
    chance, each option's expected utility and the best option. `value` is the expected utility of
    following that policy. Other open decisions are always made for the best.
    """

    options: pd.Series
    policy: pd.DataFrame
    value: float

    @property
    def best(self) -> State:
        """The best option to settle on now."""
        return self.options.index.tolist()[int(self.options.argmax())]

    def view(self) -> View:
        title = f"Expected utility of each option for {self.options.index.name}"
        if len(self.policy) == 1:
            return View(title, self.options.to_frame(), [f"Best: {self.best}."])
        now = ", ".join(f"{option} {number(value)}" for option, value in self.options.items())
        notes = [
            f"Taking the best option in each situation: {number(self.value)}.",
            f"Settling on one option now: {now}.",
        ]
        return View(f"{title}, by what is known then", self.policy, notes)


def expected_utility(net: Network, decision: str | None = None, given: Given = None) -> Utilities:
    """The expected utility of each option of `decision`, by default the first not in `given`."""
    labels = as_network(net).labels
    findings = labels.findings(given)
    utilities = [table for table in net.tables.values() if table.kind == "utility"]
    if not utilities:
        raise InputError("The network has no utility node. To compare beliefs, use pw.scenarios.")
    refuse_missing([table.name for table in utilities if table.missing])
    known = _information(net, findings)
    if not known:
        raise InputError("No decision is open. Leave the one to be weighed out of given=.")
    name = next(iter(known)) if decision is None else labels.name(decision)
    if name not in known:
        raise InputError(f"{name} is not an open decision. Choose from: {listed(known)}.")
    solved, of_options = _solve(net, known, findings)
    value = _total(solved, findings)
    index, situation = labels.nodes[name].index.view(), list(solved.tables[name].parents)
    others = {other: known_at for other, known_at in known.items() if other != name}
    options = []
    for option in range(len(index)):
        settled = {**findings, name: labels.nodes[name].at_state(option)}
        options.append(_total(_solve(net, others, settled)[0], settled))

    rows = solved.tables[name].to_frame()
    policy = pd.DataFrame(of_options[name].reshape(rows.shape), rows.index, index)
    chance = queries.posterior(solved, situation, findings).ravel()
    policy.insert(0, "(chance)", chance)
    policy["(best)"] = index[rows.to_numpy().argmax(axis=1)]
    return Utilities(pd.Series(options, index, name="expected utility"), policy[chance > 0], value)


def _information(net: Network, findings: Findings) -> dict[str, list[str]]:
    """Each open decision in order, with the nodes known when it is made."""
    graph = net.factors.graph
    names = graph.names
    decisions = [n for n in graph.parents_first if net.tables[names[n]].kind == "decision"]
    observed = {graph.number[name] for name in certain(findings)}
    made = observed.intersection(decisions)
    open_ = [node for node in decisions if node not in made]
    for name in findings:
        if graph.number[name] not in made:
            causes = graph.ancestry([graph.number[name]], made)
            if undecided := [names[node] for node in open_ if node in causes]:
                raise InputError(
                    f"The finding for {name} depends on {listed(undecided)}, which is not yet "
                    "decided. Give one option for that decision too, or leave the finding out."
                )
    before = {node: graph.ancestry([node]).intersection(decisions) for node in open_}
    known_at = {
        node: {p for d in before[node] for p in graph.parents[d]} - observed - set(decisions)
        for node in open_
    }
    for first, second in itertools.combinations(open_, 2):
        if first not in before[second] and known_at[first] != known_at[second]:
            raise InputError(
                f"The network does not say whether {names[first]} or {names[second]} is decided "
                "first, and they rest on different information. Link the earlier to the later."
            )
    return {
        names[node]: [names[other] for other in [*open_[:position], *sorted(known_at[node])]]
        for position, node in enumerate(open_)
    }


def _solve(
    net: Network, known: Mapping[str, list[str]], findings: Findings
) -> tuple[Network, dict[str, Floats]]:
    """The network with each best policy as a table, and the options' utility in each situation."""
    net = Network(
        table.replace(parents=(), probabilities=None, experience=None)
        if table.kind == "decision"
        else table
        for table in net.tables.values()
    )
    of_options = {}
    for name in reversed(list(known)):
        situation = _relevant(net, name, known[name], findings)
        of_options[name] = _expected_utilities(net, [*situation, name], findings)
        states = net.tables[name].states
        best = np.eye(len(states))[of_options[name].argmax(axis=-1)]
        net = Network({**net.tables, name: Table(name, states, best, parents=situation)})
    return net, of_options


def _relevant(net: Network, decision: str, known: list[str], findings: Findings) -> list[str]:
    """Those of `known` that are not d-separated from the utilities by the rest."""
    observed = certain(findings)
    outcomes = {parent for table in _utilities(net) for parent in table.parents}
    relevant = set(outcomes)
    for name in net.factors.graph.requisite(outcomes, [decision, *known, *observed], findings):
        relevant.update([name, *net.tables[name].parents])
    return [name for name in known if name in relevant and name not in observed]


def _expected_utilities(net: Network, nodes: list[str], findings: Findings) -> Floats:
    """The expected total utility for each combination of the states of `nodes`."""
    total = np.zeros(())
    for table in _utilities(net):
        every = list(dict.fromkeys([*nodes, *table.parents]))
        joint = queries.posterior(net, every, findings)
        axes = [every.index(parent) for parent in table.parents]
        operands: list[Any] = [joint, range(len(every)), table.utilities, axes, range(len(nodes))]
        weighted = np.einsum(*operands)
        chance = joint.sum(axis=tuple(range(len(nodes), len(every))))
        total = total + weighted / np.where(chance > 0, chance, 1)
    return total


def _total(net: Network, findings: Findings) -> float:
    return float(_expected_utilities(net, [], findings))


def _utilities(net: Network) -> list[Table]:
    return [table for table in net.tables.values() if table.kind == "utility"]
