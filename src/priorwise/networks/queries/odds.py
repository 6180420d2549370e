"""Odds between two states, as the prior odds times one likelihood ratio for each finding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError
from priorwise.networks.base import NetworkBase
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes.findings import Finding, Given
from priorwise.networks.queries import beliefs as queries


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

    def view(self) -> View:
        prior = pd.DataFrame({"finding": "", "factor": "", "odds": self.prior}, ["(prior)"])
        table = pd.concat([prior, self.table]) if len(self.table) else None
        note = "These findings depend on each other, so each factor is given those above it."
        title = f"{self.description}: {number(self.value)} (probability {number(self.probability)})"
        return View(title, table, [note] if self.order_matters else [])


def odds(net: NetworkBase, target: str, state: Any, against: Any, given: Given) -> Odds:
    labels = net.labels
    target, findings = labels.name(target), labels.findings(given)
    pair = np.array([labels.nodes[target].state(value) for value in (state, against)])
    first, second = (net.tables[target].states[position] for position in pair)
    if first == second:
        raise InputError(f"Both states are {first!r}. Give two different states of {target}.")
    queries.posterior(net, [target], findings)
    start = kernel.log_evidence(net.factors, {target: pair})
    groups = net.factors.graph.independent_groups(findings, target)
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
        f"Odds of {target} = {' to '.join(labels.nodes[target].shown[at] for at in pair)}",
        float(_exp(log_odds[0])),
        float(log_odds[-1]),
        table,
        len(groups) < len(findings),
    )


def _exp(values: Any) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(values)


def _log_likelihoods(
    net: NetworkBase, target: str, pair: Any, findings: Mapping[str, Finding]
) -> Floats:
    """log P(each state of the pair, the first n findings), with axes (n, state)."""
    if target in findings:
        with np.errstate(divide="ignore"):
            log_weights = np.log(findings[target].weights[pair])
        return (kernel.log_evidence(net.factors, {target: pair}) + log_weights)[None]
    # Two cases, one for each state, hold the first finding. The next two hold the first two.
    last_held = np.arange(len(findings)).repeat(2)
    batch = {target: np.tile(pair, len(findings))}
    for position, (name, finding) in enumerate(findings.items()):
        held = last_held >= position
        if finding.is_certain:
            batch[name] = np.where(held, finding.state, -1).astype(np.int32)
        else:
            batch[name] = np.where(held[:, None], finding.weights, 1.0)
    return kernel.log_evidence(net.factors, batch).reshape(-1, 2)
