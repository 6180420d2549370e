"""Three teaching networks, stated in pgmpy, which is imported when one is asked for.

The numbers are from M. Fumagalli's course "Bayesian methods in ecology and evolution".
"""

from typing import Any

from priorwise.networks.network import Network

_TITLES = {
    "D": "Demographic rate",
    "S": "Population size",
    "B": "Geographical barriers",
    "G": "Genetic diversity",
    "C": "Conservation status",
}
# Each node's states, with their titles.
_STATES = {
    "D": {"d0": "low", "d1": "high"},
    "S": {"s0": "low", "s1": "high"},
    "B": {"b0": "absent", "b1": "present"},
    "G": {"g1": "high", "g2": "medium", "g3": "low"},
    "C": {"c0": "threatened", "c1": "least concern"},
}


def demography_network() -> Network:
    """Demographic rate (D) and the population size (S) that depends on it."""
    return _network("Demography", _rate_and_size())


def naive_bayes_network() -> Network:
    """Demographic rate (D), with population size (S) and genetic diversity (G) as its signs."""
    diversity = _cpd("G", ["D"], [[0.20, 0.74], [0.34, 0.17], [0.46, 0.09]])
    return _network("Naive Bayes", [*_rate_and_size(), diversity])


def species_network() -> Network:
    """Demographic rate (D), size (S), barriers (B), diversity (G) and conservation status (C)."""
    barriers = _cpd("B", [], [[0.6], [0.4]])
    diversity = _cpd(
        "G", ["D", "B"], [[0.3, 0.05, 0.9, 0.5], [0.4, 0.25, 0.08, 0.3], [0.3, 0.7, 0.02, 0.2]]
    )
    status = _cpd("C", ["G"], [[0.1, 0.4, 0.99], [0.9, 0.6, 0.01]])
    return _network("Species", [*_rate_and_size(), barriers, diversity, status])


def _rate_and_size() -> list[Any]:
    return [_cpd("D", [], [[0.7], [0.3]]), _cpd("S", ["D"], [[0.95, 0.2], [0.05, 0.8]])]


def _cpd(node: str, parents: list[str], values: list[list[float]]) -> Any:
    """pgmpy takes a row for each state, and a column for each combination of the parents'."""
    from pgmpy.factors.discrete import TabularCPD

    return TabularCPD(
        node,
        len(values),
        values,
        evidence=parents,
        evidence_card=[len(_STATES[parent]) for parent in parents],
        state_names={name: list(_STATES[name]) for name in [node, *parents]},
    )


def _network(title: str, cpds: list[Any]) -> Network:
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    for cpd in cpds:
        model.add_node(cpd.variable)
        model.add_edges_from([(parent, cpd.variable) for parent in cpd.variables[1:]])
    model.add_cpds(*cpds)
    return Network.from_pgmpy(
        model,
        title=title,
        titles={node: _TITLES[node] for node in model.nodes},
        state_titles={node: list(_STATES[node].values()) for node in model.nodes},
    )
