import pytest

import priorwise as pw


@pytest.fixture
def with_decision(random_network):
    """Makes a random network whose last node depends on a decision, with two utilities."""

    def make(seed):
        made = random_network(seed)
        first, last, rng = made.names[0], made.names[-1], made.rng
        net = made.net.add_node(pw.Table("Act", ["a", "b", "c"], kind="decision"))
        net = net.add_arc("Act", last)
        net = pw.tabulate(net, last, lambda row: rng.dirichlet([1] * made.sizes[-1]))
        net = net.add_node(
            pw.Table("Gain", kind="utility", parents=last),
            pw.Table("Cost", kind="utility", parents=["Act", first]),
        )
        for name in ("Gain", "Cost"):
            net = pw.tabulate(net, name, lambda row: rng.normal())
        return made, net

    return make
