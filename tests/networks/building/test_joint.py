import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorwise as pw


def test_splitting_gives_the_tables_back():
    net = pw.examples.demography_network()
    joint = net.query(["D", "S"])
    for form in (joint, joint.unstack()):
        for name, table in pw.split_joint(form).tables.items():
            assert_allclose(table.probabilities, net.tables[name].probabilities)
    assert_allclose(
        pw.split_joint(joint, order=["S", "D"]).tables["S"].probabilities, [0.725, 0.275]
    )


def test_any_order_keeps_the_joint(random_network):
    for seed in range(15):
        world = random_network(seed)
        split = pw.split_joint(world.net.query(world.names), order=world.names[::-1])
        assert_allclose(split.query(world.names), world.joint().ravel(), atol=1e-14)


def test_bad_joints(species):
    joint = species.query(["D", "S"])
    for bad, message in [
        (joint[:3], "D = d1, S = s1 is missing"),
        (joint / 2, "sum to 0.5"),
        (pd.concat([joint, joint]), "twice"),
        (joint.reset_index(drop=True), "named after the nodes"),
    ]:
        with pytest.raises(pw.InputError, match=message):
            pw.split_joint(bad)
