"""Named scenarios, each as the network and the findings that answer it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.networks.base import NetworkBase
from priorwise.networks.nodes.findings import Findings, Given
from priorwise.networks.queries.beliefs import posterior

BASELINE = "baseline"


class Scenario(NamedTuple):
    """`net` includes any intervention. `belief` is the target's, with the tables taken as exact."""

    net: NetworkBase
    findings: Findings
    belief: Floats


def baseline(net: NetworkBase, target: str, given: Given) -> Scenario:
    """The scenario that holds `given` alone."""
    findings = net.labels.findings(given)
    return Scenario(net, findings, posterior(net, [target], findings))


def named_scenarios(
    net: NetworkBase, target: str, scenarios: Mapping[Any, Given], given: Given, intervene: bool
) -> dict[Any, Scenario]:
    """The baseline and then each scenario. One that is impossible is refused by name."""
    if not isinstance(scenarios, Mapping) or not scenarios:
        raise InputError("Give the scenarios as {name: {node: state}}.")
    if BASELINE in scenarios and net.labels.findings(scenarios[BASELINE]):
        raise InputError(f"{BASELINE!r} names the first row. Put its findings in given=.")
    named = {BASELINE: baseline(net, target, given)}
    common = named[BASELINE].findings
    for name, settings in scenarios.items():
        try:
            findings = {**common, **net.labels.findings(settings)}
            changed = net.intervene(settings or {}) if intervene else net
            named[name] = Scenario(changed, findings, posterior(changed, [target], findings))
        except InputError as error:
            raise type(error)(f"Scenario {name!r}: {error}") from None
    return named
