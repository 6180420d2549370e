import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw
from priorwise.networks.elimination.factors import MissingTable


def test_a_cycle_is_named():
    tables = [pw.Table(a, ["x"], [[1]], parents=b) for a, b in ["AB", "BC", "CA"]]
    with pytest.raises(pw.InputError, match=r"cycle: (\w -> ){3}\w"):
        pw.Network(tables)


@pytest.mark.parametrize("tables", [[], "model.dne", None, [1]])
def test_only_tables_make_a_network(tables):
    with pytest.raises(pw.InputError, match=r"(?i)table"):
        pw.Network(tables)


def test_value_equality_and_pickling(species):
    training = pw.learn(species, {"D": ["d0"]}, experience=1).training
    net = pw.Network(species.tables, findings={"Population size": "s1"}, training=training)
    copy = pickle.loads(pickle.dumps(net))
    assert copy == net != species == pw.examples.species_network()
    assert hash(copy) == hash(net)
    assert (copy.training, dict(copy.findings)) == (training, {"S": "s1"})
    with pytest.raises(TypeError):
        net.tables["D"] = None


def test_saved_findings_are_checked_but_not_applied(species):
    net = pw.Network(species.tables, findings={"S": "s1"})
    assert net.query("D")["d1"] == pytest.approx(0.3)
    assert net.query("D", net.findings)["d1"] == pytest.approx(0.24 / 0.275)
    assert "S = s1" in repr(net)
    with pytest.raises(pw.InputError, match="unknown state 's9'"):
        pw.Network(species.tables, findings={"S": "s9"})


def test_parameter_counts(species):
    net = pw.examples.naive_bayes_network()
    assert (net.free_parameters, net.joint_entries - 1, species.joint_entries) == (7, 11, 48)


def test_an_intervention_tells_nothing_about_causes(species):
    forced = species.intervene({"G": "g3"})
    assert_allclose(forced.query("D"), [0.7, 0.3])
    assert_allclose(forced.query("C"), [0.99, 0.01])
    assert species.query("D", {"G": "g3"})["d0"] > 0.9
    with pytest.raises(pw.InputError, match="one state"):
        species.intervene({"G": ["g1", "g2"]})


@pytest.mark.parametrize("engine", ["priorwise", "pgmpy"])
def test_a_missing_table_stops_only_the_queries_that_need_it(species, engine):
    net = pw.Network({**species.tables, "B": species.tables["B"].replace(probabilities=None)})
    assert_allclose(net.query("S", engine=engine), [0.725, 0.275])
    assert_allclose(net.query("C", {"B": "b1"}, engine=engine), species.query("C", {"B": "b1"}))
    with pytest.raises(MissingTable, match="no table for B"):
        net.query("C", engine=engine)


def test_an_open_decision_is_uniform(species):
    net = pw.Network({**species.tables, "B": pw.Table("B", ["b0", "b1"], kind="decision")})
    assert net.query("G", {"D": "d0"})["g1"] == pytest.approx((0.3 + 0.05) / 2)


def test_mean_and_sd():
    def moments(**numbers):
        return pw.Network([pw.Table("X", ["a", "b"], [0.25, 0.75], **numbers)]).moments("X")

    # The bins make one uniform distribution from 0 to 4.
    assert_allclose(moments(edges=[0, 1, 4]), [2, 4 / np.sqrt(12)])
    assert_allclose(moments(values=[0, 4]), [3, np.sqrt(3)])
    with pytest.raises(pw.InputError, match="'b' runs to infinity"):
        moments(edges=[0, 1, np.inf])
    with pytest.raises(pw.InputError, match="not numeric"):
        moments()


def test_queries_load_no_heavy_library(species, tmp_path):
    pw.write_network(species, tmp_path / "net.json")
    script = (
        "import sys, priorwise as pw; net = pw.read_network('net.json');"
        "assert pw.diagnose(net); pw.sensitivity(net, 'C'); net.independent('S', 'B');"
        "assert not {'pgmpy', 'networkx', 'matplotlib', 'pymc'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
