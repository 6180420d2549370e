"""Three teaching networks.

The numbers are from M. Fumagalli's course "Bayesian methods in ecology and evolution".
"""

from typing import Any

from priorwise.networks.network import Network
from priorwise.networks.nodes.table import Table


def demography_network() -> Network:
    """Demographic rate (D) and the population size (S) that depends on it."""
    return Network(_rate_and_size(), title="Demography")


def naive_bayes_network() -> Network:
    """Demographic rate (D), with population size (S) and genetic diversity (G) as its signs."""
    diversity = _diversity({"d0": [0.20, 0.34, 0.46], "d1": [0.74, 0.17, 0.09]}, ["D"])
    return Network([*_rate_and_size(), diversity], title="Naive Bayes")


def species_network() -> Network:
    """Demographic rate (D), size (S), barriers (B), diversity (G) and conservation status (C)."""
    barriers = Table(
        "B",
        ["b0", "b1"],
        [0.6, 0.4],
        title="Geographical barriers",
        state_titles=["absent", "present"],
    )
    rows = {
        ("d0", "b0"): [0.3, 0.4, 0.3],
        ("d0", "b1"): [0.05, 0.25, 0.7],
        ("d1", "b0"): [0.9, 0.08, 0.02],
        ("d1", "b1"): [0.5, 0.3, 0.2],
    }
    status = Table(
        "C",
        ["c0", "c1"],
        {"g1": [0.1, 0.9], "g2": [0.4, 0.6], "g3": [0.99, 0.01]},
        parents="G",
        title="Conservation status",
        state_titles=["threatened", "least concern"],
    )
    tables = [*_rate_and_size(), barriers, _diversity(rows, ["D", "B"]), status]
    return Network(tables, title="Species")


def _rate_and_size() -> list[Table]:
    levels = ["low", "high"]
    return [
        Table("D", ["d0", "d1"], [0.7, 0.3], title="Demographic rate", state_titles=levels),
        Table(
            "S",
            ["s0", "s1"],
            {"d0": [0.95, 0.05], "d1": [0.2, 0.8]},
            parents="D",
            title="Population size",
            state_titles=levels,
        ),
    ]


def _diversity(rows: dict[Any, list[float]], parents: list[str]) -> Table:
    return Table(
        "G",
        ["g1", "g2", "g3"],
        rows,
        parents=parents,
        title="Genetic diversity",
        state_titles=["high", "medium", "low"],
    )
