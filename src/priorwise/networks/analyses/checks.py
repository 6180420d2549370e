"""`diagnose` and `cross_check` for a Network."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError, listed
from priorwise.core.options import generator
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, Nodes
from priorwise.networks.nodes.findings import Finding, Given, encoded
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries import pgmpy_model
from priorwise.results import verbs
from priorwise.results.check import Check

TOLERANCE = 1e-9
# Each of pgmpy's answers takes a query of its own, so only some nodes are compared.
MAX_COMPARED = 40
_SIMULATED_FINDINGS = 5
_UNREACHABLE = "unreachable"


@verbs.diagnose.register
def diagnose(net: Network) -> Check:
    """Does every node have a table, and are the saved findings possible?

    A state that cannot occur is listed, but is no failure: models often have some by design.
    """
    problems = list(_problems(net))
    table = pd.DataFrame([found[:2] for found in problems], columns=["node", "problem"])
    messages = tuple(found[2] for found in problems)
    passed = all(found[1].startswith(_UNREACHABLE) for found in problems)
    return Check("Network diagnosis", passed, table.set_index("node"), messages)


def _problems(net: Network) -> Iterator[tuple[str, str, str]]:
    stand_ins = {}
    for name, table in net.tables.items():
        if table.missing:
            yield name, "no table", f"{name} has no table. Fill it in, or learn it with pw.learn."
            if table.states:
                # A uniform table rules out nothing that the real one could allow.
                stand_ins[name] = np.full(table.shape, 1 / len(table.states))
    graph = net.factors.graph
    doubtful = [graph.names[node] for node in sorted(net.factors.with_zeros)]
    for name, belief in kernel.marginals(net.factors, doubtful, {}, tables=stand_ins).items():
        if never := [net.tables[name].states[n] for n in np.flatnonzero(belief[0] == 0)]:
            yield (
                name,
                f"{_UNREACHABLE}: {listed(never)}",
                f"{name} can never be {listed(never)}, so such a finding would be impossible. "
                "If it can happen, replace a zero in its table or above it with a small number.",
            )
    saved = net.labels.findings(net.findings)
    if kernel.log_evidence(net.factors, encoded(saved), tables=stand_ins)[0] == -np.inf:
        yield listed(saved), "impossible saved findings", str(net.labels.impossible(saved))


@verbs.cross_check.register
def cross_check(net: Network, *, given: Given = None, nodes: Nodes | None = None) -> Check:
    """Compare our `query` and `beliefs` with pgmpy's VariableElimination, node by node.

    Without `given`, it compares with no findings and then with a few from a simulated case.
    """
    labels = net.labels
    every = list(labels.nodes)
    names = _evenly_spaced(every, MAX_COMPARED) if nodes is None else labels.names(nodes)
    if not names:
        raise InputError("Name at least one node to compare.")
    stated = labels.findings(given)
    sets_of_findings = {"given" if stated else "none": stated}
    if given is None:
        sets_of_findings["simulated"] = _simulated_findings(net)
    found = []
    for heading, findings in sets_of_findings.items():
        beliefs = kernel.marginals(net.factors, names, encoded(findings))
        for name in names:
            ours = np.array([queries.posterior(net, [name], findings), beliefs[name][0]])
            theirs = pgmpy_model.posterior(net, [name], findings)
            route, state = np.unravel_index(np.abs(ours - theirs).argmax(), ours.shape)
            label = net.tables[name].states[state]
            found.append((heading, name, label, ours[route, state], theirs[state]))
    table = pd.DataFrame(found, columns=["findings", "node", "state", "priorwise", "pgmpy"])
    table["difference"] = (table["priorwise"] - table["pgmpy"]).abs()
    wrong = table["node"][~(table["difference"] <= TOLERANCE)].unique()
    messages = []
    if len(wrong):
        messages.append(
            f"The engines differ by more than {TOLERANCE:g} for {listed(wrong)}. "
            "Trust neither answer, and please report it with the network."
        )
    if nodes is None and len(names) < len(every):
        messages.append(
            f"Compared {len(names)} of {len(every):,} nodes. Choose others with nodes=."
        )
    table = table.set_index(["findings", "node"])
    return Check("Cross-check with pgmpy", not len(wrong), table, tuple(messages))


def _simulated_findings(net: Network) -> dict[str, Finding]:
    """A few states from one simulated case, taken from the later half of the nodes."""
    graph, case = net.factors.graph, kernel.complete(net.factors, {}, generator(0))[1]
    later = [graph.names[node] for node in graph.parents_first[len(graph.names) // 2 :]]
    chosen = _evenly_spaced(later, _SIMULATED_FINDINGS)
    return {name: net.labels.nodes[name].at_state(case[name][0]) for name in chosen}


def _evenly_spaced(names: list[str], most: int) -> list[str]:
    positions = np.linspace(0, len(names) - 1, min(most, len(names))).round().astype(int)
    return [names[position] for position in positions]
