import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy

import priorwise as pw


def test_agrees_with_enumeration(random_network):
    for seed in range(80):
        world = random_network(seed)
        target = world.names[seed % len(world.names)]
        table, (given, likelihoods) = world.net.tables[target], world.findings(0.3)
        if not (joint := world.joint(likelihoods)).any():
            continue
        found = pw.sensitivity(world.net, target, given, state=table.states[-1])
        unsure = [
            name for name in world.names if np.count_nonzero(likelihoods.get(name, [1, 1])) > 1
        ]
        assert set(found.index) == set(unsure) - {target}
        assert found["mutual_information"].is_monotonic_decreasing
        for name, row in found.iterrows():
            pair = world.margin(joint / joint.sum(), [name, target])
            chance, prior = pair.sum(axis=1), pair.sum(axis=0)
            information = (entropy(chance) + entropy(prior) - entropy(pair.ravel())) / np.log(2)
            after, values = pair[chance > 0] / chance[chance > 0, None], np.array(table.values)
            left = chance[chance > 0] @ (after @ values**2 - (after @ values) ** 2)
            reduction = prior @ values**2 - (prior @ values) ** 2 - left
            assert_allclose(
                row[["mutual_information", "variance_reduction", "lowest", "highest"]].tolist(),
                [information, reduction, after[:, -1].min(), after[:, -1].max()],
                atol=1e-12,
            )
            if np.ptp(after[:, -1]) > 1e-9:
                best = pair[int(row["highest_at"][1])]
                assert best[-1] / best.sum() == pytest.approx(row["highest"])
            else:
                assert pd.isna(row["highest_at"])


def test_it_is_a_data_frame_that_remembers_its_question(species):
    found = pw.sensitivity(species, "C", {"B": "b0"})
    assert "variance_reduction" not in found
    assert "P(C = c0 (threatened)) after one finding. It is now 0.3834" in repr(found.head(1))
    assert_allclose(
        found["percent"], 100 * found["mutual_information"] / pw.entropy(found.baseline)
    )
    for rows in (found.head(2), found.sort_values("lowest"), pickle.loads(pickle.dumps(found))):
        assert (type(rows), rows.target, rows.state) == (type(found), "C", "c0")
        assert rows.baseline["c0"] == pytest.approx(0.38344)
    assert type(found[["percent"]]) is type(found.describe()) is pd.DataFrame


def test_the_default_state_is_one_that_can_happen():
    risk = pw.Table("Risk", ["none", "low", "high"], [[0, 0.9, 0.1], [0, 0.2, 0.8]], parents="A")
    found = pw.sensitivity(pw.Network([pw.Table("A", ["a", "b"], [0.5, 0.5]), risk]), "Risk")
    assert found.state == "low"
    assert found.loc["A", ["lowest", "highest"]].tolist() == pytest.approx([0.2, 0.9])


def test_an_open_ended_bin_says_why_there_is_no_mean():
    rows = {"probabilities": [[0.7, 0.3], [0.1, 0.9]], "edges": [0, 5, np.inf]}
    birds = pw.Table("Birds", ["few", "many"], parents="Site", **rows)
    net = pw.Network([pw.Table("Site", [0, 1], [0.5, 0.5]), birds])
    found, compared = pw.sensitivity(net, "Birds"), pw.scenarios(net, "Birds", {"a": {"Site": 1}})
    assert np.isnan([found["variance_reduction"].iloc[0], compared["mean"].iloc[0, 0]]).all()
    assert all("runs to infinity" in str(result) for result in (found, compared))
