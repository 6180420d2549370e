import numpy as np
import pyagrum as gum
import pytest

import priorwise as pw

NODES = """
node A { label = "100% \\"A\\""; position = (0 200); states = ("" ""); subtype = boolean; }
discrete node B { states = ("" "top"); subtype = interval; state_values = (0 5 infinity);
    position = (0 50); HR_Desc = "one\\ntwo"; }
"""
ROOT = "potential (A) { data = (0.3 0.7); }"


def net_file(fields="data = ((0.1 0.9) % A=false\n (0.6 0.4));", nodes=NODES):
    return f"net {{ node_size = (80 40); }}{nodes}{ROOT}\npotential (B | A) {{ {fields} }}"


@pytest.mark.parametrize("name", ["chest_clinic", "golf", "LandUseChange"])
def test_beliefs_agree_with_pyagrum(shared, name):
    path = shared / f"networks/net/{name}.net"
    net, theirs = pw.read_network(path), gum.loadBN(str(path))
    engine = gum.LazyPropagation(theirs)
    assert set(net.nodes) == theirs.names()
    for node, belief in net.beliefs().items():
        assert tuple(belief.index) == theirs.variable(node).labels()
        assert belief.tolist() == pytest.approx(engine.posterior(node).tolist(), abs=1e-6)


def test_subtypes_strings_experience_and_positions(read):
    net = read(net_file("data = ((0.1 0.9) (0.6 0.4)); experience = (-1 8);"), ".net")
    a, b = net.tables.values()
    assert (a.states, a.title) == (("false", "true"), '100% "A"')
    assert (b.states, b.edges, b.description) == (("0 to 5", "top"), (0, 5, np.inf), "one\ntwo")
    assert a.position[1] < b.position[1]
    np.testing.assert_array_equal(b.experience, [np.nan, 8])


def test_numbered_node(read):
    nodes = NODES.replace("interval", "number").replace("0 5 infinity", "2 4")
    assert read(net_file(nodes=nodes), ".net").tables["B"].values == (2, 4)


def test_one_class_is_a_network(read):
    body = net_file().partition("}")[2]
    net = read(f"class Heath {{ inputs = (); outputs = (); {body} }} % class Heath", ".oobn")
    assert (net.title, net.tables) == ("Heath", read(net_file(), ".net").tables)


def test_decisions_and_utilities(read):
    net = read(
        net_file()
        + """decision D { states = ("go" "stay"); } utility U { }
        potential (D | B) { data = ((1 1) (1 1)); }
        potential (U | D A) { data = ((1 2) (3 -4)); }""",
        ".net",
    )
    assert (net.tables["D"].kind, net.tables["D"].probabilities) == ("decision", None)
    assert net.tables["U"].utilities.tolist() == [[1, 2], [3, -4]]


def test_whole_numbers_are_weights(read):
    with pytest.warns(pw.ReliabilityWarning, match="weights.*: B"):
        net = read(net_file("data = ((1 1) (30 10));"), ".net")
    assert net.tables["B"].probabilities.tolist() == [[0.5, 0.5], [0.75, 0.25]]


def test_a_generated_table_stands_for_its_expression(read):
    fields = 'model_nodes = (); model_data = (if (A == true, "x", "y")); data = (0 1 1 0);'
    assert read(net_file(fields), ".net").tables["B"].probabilities.tolist() == [[0, 1], [1, 0]]


def test_a_potential_with_no_data_is_reported(read):
    with pytest.warns(pw.ReliabilityWarning, match="no table: B"):
        assert read(net_file(""), ".net").tables["B"].missing


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (net_file("model_data = (Normal (0, 1));"), "Cannot read B: an expression"),
        (net_file("model_data = (A); data = (1 1 1 1);"), "Cannot read B: an expression"),
        (net_file() + "continuous node C {} potential (C) { data = normal (0, 1); }", "C: contin"),
        (net_file() + "function F {}", "Cannot read F: a function"),
        (net_file() + "instance I : Other (x = A; y = z) {}", "Cannot read I: an instance"),
        (net_file() + "temporal T_A { }", "Cannot read T_A: part of a dynamic"),
        ("class One {} class Two {}", r"several classes \(One, Two\)"),
        (net_file().rpartition("\n" + "potential")[0], "Cannot read B: no potential"),
        (net_file() + ROOT, "A already has a potential"),
        (net_file("data = ((0 0) (0.5 0.5));"), "line 6: B, row A = false.*sum to 0"),
        (net_file("data = ((0.5 0.5) (0.5 0.5);"), "line 6: did not expect"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(pw.InputError, match=message):
        read(text, ".net")


@pytest.mark.parametrize("states", ['("" ""); state_values = (2 4)', '("2" "4")'])
def test_a_numbered_node_has_a_mean(read, states):
    nodes = f"node A {{ states = {states}; subtype = number; }}"
    assert read(f"{nodes} {ROOT}", ".net").moments("A")["mean"] == pytest.approx(3.4)


def test_any_row_is_weights_and_single_precision_is_forgiven(read):
    with pytest.warns(pw.ReliabilityWarning, match="read as weights.*B"):
        net = read(net_file("data = ((0.1 1) (1 -1.19209e-07));"), ".net")
    np.testing.assert_allclose(net.tables["B"].probabilities, [[1 / 11, 10 / 11], [1, 0]])
