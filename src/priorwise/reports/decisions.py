"""The part of a network's report that says what to do."""

from typing import NamedTuple

import pandas as pd

from priorwise.core.display import number
from priorwise.core.errors import ImpossibleEvidence, InputError, listed
from priorwise.networks.analyses.decision import Utilities, expected_utility, with_best_policies
from priorwise.networks.analyses.information import value_of_information
from priorwise.networks.network import Network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.findings import Given, certain
from priorwise.networks.nodes.wording import node_labels, state_labels
from priorwise.reports import content as parts
from priorwise.reports.content import Section, Sentence, TextTable


class Decided(NamedTuple):
    """`net` makes each decision for the best. It is the network itself if none can be weighed."""

    net: Network
    sections: list[Section]
    tables: list[TextTable]


def write_up(net: Network, given: Given) -> Decided:
    made, graph = certain(net.labels.findings(given)), net.factors.graph
    in_order = [net.tables[graph.names[node]] for node in graph.parents_first]
    names = [
        table.name for table in in_order if table.kind == "decision" and table.name not in made
    ]
    if not names or all(table.states for table in net.tables.values()):
        return Decided(net, [], [])
    try:
        weighed = {name: expected_utility(net, name, given) for name in names}
        information = value_of_information(net, names[0], given)
    except ImpossibleEvidence:
        raise
    except InputError as reason:
        unweighed = Sentence("The options cannot be compared.", str(reason))
        return Decided(net, [Section("The decision", [unweighed])], [])
    labels = node_labels(net.tables.values())
    sentences = [Sentence(f"{labels[n]}: {_best(net, n, found)}") for n, found in weighed.items()]
    tables = []
    for name, found in weighed.items():
        table = found.options.to_frame() if len(found.policy) == 1 else found.policy
        tables.append(
            parts.text_table(f"Expected utility of each option for {labels[name]}", table)
        )
    worth = information["value"][information["value"] > 0]
    if len(worth):
        sentences.append(
            Sentence(
                f"The most valuable thing to find out first is {labels[worth.index[0]]}, which is "
                f"worth up to {number(worth.iloc[0])}, in the units of the utilities."
            )
        )
        caption = f"The most that each node is worth paying to see, before {labels[names[0]]}"
        tables.append(parts.text_table(caption, pd.DataFrame(worth.rename(index=labels))))
    elif len(information):
        sentences.append(Sentence("No one finding could change the best option."))
    return Decided(with_best_policies(net, given), [Section("The decision", sentences)], tables)


def _best(net: Network, name: str, found: Utilities) -> str:
    table, policy = net.tables[name], found.policy["(best)"]
    options = dict(zip(table.states, state_labels(table), strict=True))
    if policy.nunique() > 1:
        keys = [key if isinstance(key, tuple) else (key,) for key in policy.index]
        rules = (
            f"{options[best]} if {rows.describe(list(map(str, policy.index.names)), key)}"
            for key, best in zip(keys, policy, strict=True)
        )
        return (
            f"the best option is {listed(rules, most=4, between='; ')}. "
            f"That has an expected utility of {number(found.value)}."
        )
    ranked = found.options.sort_values(ascending=False, kind="stable")
    others = listed(f"{number(value)} for {options[o]}" for o, value in ranked.iloc[1:].items())
    against = f", against {others}" if others else ""
    return (
        f"the best option is {options[found.best]}, with an expected utility of "
        f"{number(ranked.iloc[0])}{against}."
    )
