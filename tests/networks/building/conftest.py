import pytest

import priorwise as pw

LEVELS = ["low", "medium", "high"]


@pytest.fixture
def habitat():
    """Makes a node with four parents, and so 81 rows, whose own tables are certain."""

    def make(states=("poor", "fair", "good")):
        parents = [pw.Table(name, LEVELS, [1 / 3] * 3, experience=1e12) for name in "ABCD"]
        return pw.Network([*parents, pw.Table("Habitat", states, parents=list("ABCD"))])

    return make
