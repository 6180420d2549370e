import numpy as np
import pytest

import priorwise as pw


def expert(chance):
    """A chain of five nodes, each of which needs the one before."""
    tables = [pw.Table("N0", ["yes", "no"], [chance, 1 - chance])]
    for n in range(1, 5):
        rows = [[chance, 1 - chance], [0, 1]]
        tables.append(pw.Table(f"N{n}", ["yes", "no"], rows, parents=f"N{n - 1}"))
    return pw.Network(tables)


def test_rows_are_weighted_means_whatever_their_order():
    turned = expert(0.3)
    turned = turned.replace(turned.tables["N0"].replace(states=["no", "yes"]))
    for weights in ([2, 1], {"b": 1, "a": 2}):
        pooled = pw.pool({"a": expert(0.9), "b": turned}, weights=weights)
        np.testing.assert_allclose(pooled.tables["N1"].probabilities, [[0.7, 0.3], [0, 1]])
        np.testing.assert_allclose(pooled.query("N0"), [0.7, 0.3])


def test_intervals_span_the_experts_own_answers_and_survive_saving(tmp_path):
    pooled = pw.pool([pw.pool([expert(0.5), expert(0.7)]), expert(0.95)], weights=[2, 1])
    pw.write_network(pooled, tmp_path / "pooled.json")
    assert pw.read_network(tmp_path / "pooled.json") == pooled
    with pytest.warns(pw.ReliabilityWarning, match="only how far the experts disagree"):
        found = pooled.estimate("N4", seed=1).summary().iloc[0]
    np.testing.assert_allclose(found[["lower", "upper"]], [0.5**5, 0.95**5], rtol=1e-5)
    wider = pooled.estimate("N4", experience=20, seed=1).summary().iloc[0]
    assert wider["lower"] < 0.5**5 < 0.95**5 < wider["upper"]


def test_cases_bring_the_experts_together():
    pooled, cases = pw.pool([expert(0.1), expert(0.9)]), {"N0": ["yes"] * 30 + ["no"] * 60}
    learnt = pw.learn(pooled, cases, nodes="N0", experience=10)
    opinions = learnt.tables["N0"].judgement.opinions
    np.testing.assert_allclose(opinions[:, 0], [0.31, 0.39])


def test_an_empty_table_is_pooled_from_the_others():
    silent = expert(0.2).replace(pw.Table("N0", ["yes", "no"]))
    assert pw.pool([silent, expert(0.6)]).query("N0")["yes"] == pytest.approx(0.6)


def test_networks_that_differ_are_refused():
    with pytest.raises(pw.InputError, match="Only one of a and b has N4"):
        pw.pool({"a": expert(0.5), "b": expert(0.5).remove_node("N4")})
    with pytest.raises(pw.InputError, match="N2: a has the parents"):
        pw.pool({"a": expert(0.5), "b": expert(0.5).add_arc("N0", "N2")})
