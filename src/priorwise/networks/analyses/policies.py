"""The best policy for each open decision.

Whoever decides knows the findings, the decision's parents, and every earlier decision with what was
known at it (the no-forgetting rule of Howard and Matheson 1981). A decision that `forgets` knows
only the findings and its parents (Lauritzen and Nilsson 2001). Utility nodes add up.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, warn
from priorwise.networks.elimination.factors import refuse_missing
from priorwise.networks.network import Network
from priorwise.networks.nodes.findings import Findings, certain
from priorwise.networks.nodes.memory import known_at
from priorwise.networks.nodes.table import Table
from priorwise.networks.queries import beliefs as queries

# Each open decision in order, with the nodes known when it is made.
Known = Mapping[str, list[str]]

MAX_STRATEGIES = 5000


def utility_tables(net: Network) -> list[Table]:
    return [table for table in net.tables.values() if table.kind == "utility"]


def open_decision(net: Network, decision: str | None, findings: Findings) -> tuple[str, Known]:
    """The decision to weigh, by default the first that is open, and what every open one knows."""
    if not utility_tables(net):
        raise InputError("The network has no utility node. To compare beliefs, use pw.scenarios.")
    refuse_missing([table.name for table in utility_tables(net) if table.missing])
    known = information(net, findings)
    if not known:
        raise InputError("No decision is open. Leave the one to be weighed out of given=.")
    name = next(iter(known)) if decision is None else net.labels.name(decision)
    if name not in known:
        raise InputError(f"{name} is not an open decision. Choose from: {listed(known)}.")
    return name, known


def information(net: Network, findings: Findings) -> Known:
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
    seen = {
        names[node]: [
            name for name in known_at(net.tables, names[node]) if graph.number[name] not in observed
        ]
        for node in open_
    }
    if _any_forgets(net, seen):
        return seen
    chance = {name: [n for n in graph.names if n in seen[name] and n not in seen] for name in seen}
    for first, second in itertools.combinations(seen, 2):
        if first not in seen[second] and chance[first] != chance[second]:
            raise InputError(
                f"The network does not say whether {first} or {second} is decided "
                "first, and they rest on different information. Link the earlier to the later."
            )
    return {name: [*list(seen)[:position], *chance[name]] for position, name in enumerate(seen)}


def solve(net: Network, known: Known, findings: Findings) -> tuple[Network, dict[str, Floats]]:
    """The network with each best policy as a table, and the options' utility in each situation."""
    net = Network(
        table.replace(parents=(), probabilities=None) if table.kind == "decision" else table
        for table in net.tables.values()
    )
    if _any_forgets(net, known):
        return _search(net, known, findings)
    of_options = {}
    for name in reversed(list(known)):
        situation = _relevant(net, name, known[name], findings)
        net, of_options[name] = _improved(net, name, situation, findings)
    return net, of_options


def total_utility(net: Network, findings: Findings) -> float:
    return float(_expected_utilities(net, [], findings))


def _any_forgets(net: Network, known: Known) -> bool:
    return any(net.tables[name].forgets for name in known)


def _search(net: Network, known: Known, findings: Findings) -> tuple[Network, dict[str, Floats]]:
    """Decisions that forget cannot be solved from last to first, so their policies are tried."""
    shapes = {name: [len(net.tables[n].states) for n in known[name]] for name in known}
    # One decision's best policy follows from the others', so that with the most need not be tried.
    log_policies = {n: math.prod(shapes[n]) * math.log(len(net.tables[n].states)) for n in known}
    *others, free = sorted(known, key=log_policies.__getitem__)
    if sum(log_policies[name] for name in others) <= math.log(MAX_STRATEGIES):
        policies = [
            itertools.product(range(len(net.tables[name].states)), repeat=math.prod(shapes[name]))
            for name in others
        ]

        def completed(strategy: tuple[Any, ...]) -> Network:
            tried = net
            for name, policy in zip(others, strategy, strict=True):
                tried = _following(tried, name, known[name], np.reshape(policy, shapes[name]))
            return _improved(tried, free, known[free], findings)[0]

        strategies = map(completed, itertools.product(*policies))
        net = max(strategies, key=lambda tried: total_utility(tried, findings))
    else:
        warn(
            f"{listed(known)} have too many policies to try them all. No change to any one of them "
            "does better than this answer, but changing several together might."
        )
        value, before = total_utility(net, findings), -math.inf
        while value > before:
            for name in reversed(list(known)):
                net = _improved(net, name, known[name], findings)[0]
            value, before = total_utility(net, findings), value
    return net, {name: _improved(net, name, known[name], findings)[1] for name in known}


def _improved(
    net: Network, name: str, situation: list[str], findings: Findings
) -> tuple[Network, Floats]:
    """With the best policy for one decision, given the others, and each option's utility."""
    table = net.tables[name]
    if table.probabilities is not None:
        net = Network({**net.tables, name: table.replace(parents=(), probabilities=None)})
    of_options = _expected_utilities(net, [*situation, name], findings)
    return _following(net, name, situation, of_options.argmax(axis=-1)), of_options


def _following(net: Network, name: str, situation: list[str], choices: Any) -> Network:
    table = net.tables[name]
    policy = table.replace(parents=situation, probabilities=np.eye(len(table.states))[choices])
    return Network({**net.tables, name: policy})


def _relevant(net: Network, decision: str, known: list[str], findings: Findings) -> list[str]:
    """Those of `known` that are not d-separated from the utilities by the rest."""
    observed = certain(findings)
    outcomes = {parent for table in utility_tables(net) for parent in table.parents}
    relevant = set(outcomes)
    for name in net.factors.graph.requisite(outcomes, [decision, *known, *observed], findings):
        relevant.update([name, *net.tables[name].parents])
    return [name for name in known if name in relevant and name not in observed]


def _expected_utilities(net: Network, nodes: list[str], findings: Findings) -> Floats:
    """The expected total utility for each combination of the states of `nodes`."""
    total = np.zeros(())
    for table in utility_tables(net):
        every = list(dict.fromkeys([*nodes, *table.parents]))
        joint = queries.posterior(net, every, findings)
        axes = [every.index(parent) for parent in table.parents]
        operands: list[Any] = [joint, range(len(every)), table.utilities, axes, range(len(nodes))]
        weighted = np.einsum(*operands)
        chance = joint.sum(axis=tuple(range(len(nodes), len(every))))
        total = total + weighted / np.where(chance > 0, chance, 1)
    return total
