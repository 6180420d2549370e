"""Odds between two states, as the prior odds times one likelihood ratio for each finding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes.findings import Finding, Given
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.queries import beliefs as queries

if TYPE_CHECKING:
    from priorwise.networks.network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Odds(Displayed):
    """`value` is `prior` times every one of `factors`.

    `table` has each finding, its factor, and the odds so far. Where findings depend on each other,
    a factor is conditional on the findings listed before it. `log_value` is the natural logarithm,
    which stays finite where `value` overflows.
    """

    description: str
    prior: float
    log_value: float
    table: pd.DataFrame
    order_matters: bool

    @property
    def value(self) -> float:
        return float(_exp(self.log_value))

    @property
    def factors(self) -> pd.Series:
        """The likelihood ratio of each finding, by node."""
        return self.table["factor"]

    @property
    def probability(self) -> float:
        """The probability of the first state, given that it is one of the two."""
        return float(np.exp(-np.logaddexp(0, -self.log_value)))

    def __float__(self) -> float:
        return self.value

    def _view(self) -> View:
        prior = pd.DataFrame({"finding": "", "factor": "", "odds": self.prior}, ["(prior)"])
        table = pd.concat([prior, self.table]) if len(self.table) else None
        note = "These findings depend on each other, so each factor is given those above it."
        title = f"{self.description}: {number(self.value)} (probability {number(self.probability)})"
        return View(title, table, [note] if self.order_matters else [])


def odds(net: "Network", target: str, state: Any, against: Any, given: Given) -> Odds:
    labels = net.labels
    target, findings = labels.name(target), labels.findings(given)
    pair = np.array([labels.nodes[target].state(value) for value in (state, against)])
    first, second = (net.tables[target].states[position] for position in pair)
    if first == second:
        raise InputError(f"Both states are {first!r}. Give two different states of {target}.")
    queries.posterior(net, [target], findings)
    start = kernel.log_evidence(net, {target: pair})
    groups = _dependent_groups(net, target, findings)
    gains: dict[str, Floats] = {}
    with np.errstate(invalid="ignore"):
        for group in groups:
            steps = _log_likelihoods(net, target, pair, {name: findings[name] for name in group})
            steps = np.diff(steps, axis=0, prepend=start[None])
            gains.update(zip(group, steps, strict=True))
        # Once a state is ruled out, later findings have no ratio, and the state stays ruled out.
        gain = np.array([gains[name] for name in findings]).reshape(-1, 2)
        running = np.cumsum([start, *np.where(np.isnan(gain), -np.inf, gain)], axis=0)
        if np.isinf(running[-1]).all():
            raise InputError(f"{target}: both {first} and {second} have probability 0: no odds.")
        log_odds, log_factors = running[:, 0] - running[:, 1], gain[:, 0] - gain[:, 1]
    table = pd.DataFrame(
        {
            "finding": [labels.describe(name, finding) for name, finding in findings.items()],
            "factor": _exp(log_factors),
            "odds": _exp(log_odds[1:]),
        },
        pd.Index(list(findings), name="node"),
    )
    return Odds(
        f"Odds of {target} = {first} to {second}",
        float(_exp(log_odds[0])),
        float(log_odds[-1]),
        table,
        len(groups) < len(findings),
    )


def _exp(values: Any) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(values)


def _dependent_groups(
    net: "Network", target: str, findings: Mapping[str, Finding]
) -> list[list[str]]:
    """The findings, split into groups that are independent of each other given the target."""
    graph = net.factors.graph
    known = {graph.number[target]}
    among = graph.ancestry(graph.number[name] for name in [target, *findings])
    leaders: dict[int, str] = {}
    groups: dict[str, list[str]] = {}
    for name in findings:
        node = graph.number[name]
        if name != target and node not in leaders:
            leaders.update(dict.fromkeys(graph.linked([node], among, known) - known, name))
        groups.setdefault(leaders.get(node, name), []).append(name)
    return list(groups.values())


def _log_likelihoods(
    net: "Network", target: str, pair: Any, findings: Mapping[str, Finding]
) -> Floats:
    """log P(each state of the pair, the first n findings), with axes (n, state)."""
    if isinstance(own := findings.get(target), int | np.ndarray):
        weights = own[pair] if isinstance(own, np.ndarray) else 1.0 * (pair == own)
        with np.errstate(divide="ignore"):
            return (kernel.log_evidence(net, {target: pair}) + np.log(weights))[None]
    reach = np.arange(len(findings)).repeat(2)
    batch = {target: np.tile(pair, len(findings))}
    for position, (name, finding) in enumerate(findings.items()):
        if isinstance(finding, np.ndarray):
            batch[name] = np.where((reach >= position)[:, None], finding, 1.0)
        else:
            batch[name] = np.where(reach >= position, finding, -1).astype(np.int32)
    return kernel.log_evidence(net, batch).reshape(-1, 2)
