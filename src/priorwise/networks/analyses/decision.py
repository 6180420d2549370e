"""The expected utility of each option of a decision."""

from dataclasses import dataclass

import pandas as pd

from priorwise.core.display import Displayed, View, number
from priorwise.networks.analyses import policies
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes.findings import Given
from priorwise.networks.nodes.rows import State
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
    name, known = policies.open_decision(net, decision, findings)
    solved, of_options = policies.solve(net, known, findings)
    value = policies.total_utility(solved, findings)
    index, situation = labels.nodes[name].index.view(), list(solved.tables[name].parents)
    others = {other: known_at for other, known_at in known.items() if other != name}
    options = []
    for option in range(len(index)):
        settled = {**findings, name: labels.nodes[name].at_state(option)}
        options.append(policies.total_utility(policies.solve(net, others, settled)[0], settled))

    rows = solved.tables[name].to_frame()
    policy = pd.DataFrame(of_options[name].reshape(rows.shape), rows.index, index)
    chance = queries.posterior(solved, situation, findings).ravel()
    policy.insert(0, "(chance)", chance)
    policy["(best)"] = index[rows.to_numpy().argmax(axis=1)]
    return Utilities(pd.Series(options, index, name="expected utility"), policy[chance > 0], value)


def with_best_policies(net: Network, given: Given) -> Network:
    """`net`, with each open decision's best policy as its table. It keeps every arc."""
    findings = net.labels.findings(given)
    known = policies.open_decision(net, None, findings)[1]
    solved = policies.solve(net, known, findings)[0]
    for name in known:
        for parent in net.tables[name].parents:
            if parent not in solved.tables[name].parents:
                solved = solved.add_arc(parent, name)
    return net.replace(*(solved.tables[name] for name in known))
