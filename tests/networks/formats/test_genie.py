import itertools
import re

import numpy as np
import pyagrum as gum
import pytest
from pgmpy.readwrite import XDSLReader

import priorwise as pw


def states(*names):
    return "".join(f'<state id="{name}"/>' for name in names)


ROOTS = f"""<cpt id="A">{states("a0", "a1", "a2")}<probabilities>.2 .3 .5</probabilities></cpt>
<cpt id="B">{states("b0", "b1")}<probabilities>.4 .6</probabilities></cpt>"""
UTILITIES = """<utility id="U"><parents>B</parents><utilities>1 2</utilities></utility>
<utility id="V"><parents>B</parents><utilities>10 20</utilities></utility>"""


def xdsl(nodes="", after=""):
    return f'<?xml version="1.0"?>\n<smile id="T"><nodes>{ROOTS}{nodes}</nodes>{after}</smile>'


def noisy_max(strengths, effects):
    return f"""<noisymax id="C">{states("high", "low", "none")}<parents>A B</parents>
    <strengths>{strengths}</strengths>
    <parameters>{" ".join(map(str, np.ravel(effects)))}</parameters></noisymax>"""


@pytest.mark.parametrize("name", ["Birding", "LandUseChange", "NativeFish_V1"])
def test_plain_tables_agree_with_pgmpy(shared, name):
    path = shared / f"networks/xdsl/{name}.xdsl"
    net, model = pw.read_network(path), XDSLReader(path).get_model()
    assert set(net.nodes) == set(model)
    for cpd in model.get_cpds():
        table = net.tables[cpd.variable]
        assert [table.name, *table.parents] == cpd.variables
        np.testing.assert_allclose(np.moveaxis(table.probabilities, -1, 0), cpd.values, atol=1e-6)


@pytest.mark.parametrize("name", ["BuncesFarm", "Proximity", "Umbrella", "Water"])
def test_no_kind_of_node_is_dropped(shared, name):
    path = shared / f"networks/xdsl/{name}.xdsl"
    nodes = re.findall(
        r'<(?:cpt|deterministic|noisymax|decision|utility) id="(\w+)"', path.read_text()
    )
    assert pw.read_network(path).nodes == nodes


def test_every_equation_is_refused_by_name(shared):
    path = shared / "networks/xdsl/GoulburnFish.xdsl"
    names = re.findall(r'<equation id="(\w+)"', path.read_text())
    assert len(names) == 24
    with pytest.raises(pw.InputError, match=f"{', '.join(names)}: an equation"):
        pw.read_network(path)


def test_noisy_max_agrees_with_enumeration_of_its_causes(read):
    none = [0, 0, 1]
    by_state = {"a2": [0.6, 0.3, 0.1], "a0": [0.1, 0.5, 0.4], "a1": none}
    by_state |= {"b1": [0.25, 0.25, 0.5], "b0": none, "leak": [0.01, 0.04, 0.95]}
    net = read(xdsl(noisy_max("2 0 1 1 0", list(by_state.values()))), ".xdsl")
    expected = np.zeros((3, 2, 3))
    for a, b, *effects in itertools.product(range(3), range(2), *[range(3)] * 3):
        causes = zip([f"a{a}", f"b{b}", "leak"], effects, strict=True)
        expected[a, b, min(effects)] += np.prod([by_state[cause][at] for cause, at in causes])
    np.testing.assert_allclose(net.tables["C"].probabilities, expected, atol=1e-15)


def test_deterministic_node(read):
    node = f"""<deterministic id="C">{states("x", "y")}<parents>B A</parents>
        <resultingstates>x x y y y y</resultingstates></deterministic>"""
    table = read(xdsl(node), ".xdsl").tables["C"]
    assert table.probabilities[..., 0].tolist() == [[1, 1, 0], [0, 0, 0]]


def test_weighted_totals_are_folded_into_the_utilities(read):
    totals = """<mau id="M"><parents>U V</parents><weights>2 0.5</weights></mau>
        <mau id="N"><parents>M U</parents><weights>3 1</weights></mau>"""
    with pytest.warns(pw.ReliabilityWarning, match="weights.*: N, M"):
        net = read(xdsl(UTILITIES + totals), ".xdsl")
    assert [net.tables[name].utilities.tolist() for name in "UV"] == [[7, 14], [15, 30]]


def test_drawing_submodels_and_a_saved_case(read):
    box = "<position>0 0 100 40</position>"
    after = f"""<cases><case name="c"><evidence node="B" state="b1"/></case></cases>
    <extensions><genie name="Title">
    <node id="A"><name>Été</name>{box}<comment>x\\ny</comment></node>
    <submodel id="S"><node id="B"><name>B</name>{box}</node></submodel></genie></extensions>"""
    net = read(xdsl(after=after).encode("cp1252"), ".xdsl")
    a, b = net.tables.values()
    assert (net.title, a.title, a.description, a.position) == ("Title", "Été", "x\ny", (50, 20))
    assert b.position[1] > 60
    assert dict(net.findings) == {"B": "b1"}


def test_pyagrums_reversed_tables_are_refused(tmp_path):
    gum.saveBN(gum.fastBN("a->c<-b"), str(tmp_path / "theirs.xdsl"))
    with pytest.raises(pw.InputError, match="Cannot read c: written by pyAgrum"):
        pw.read_network(tmp_path / "theirs.xdsl")


def test_an_unknown_element_is_reported(read):
    with pytest.warns(pw.ReliabilityWarning, match="<novel>.*: A"):
        read(xdsl().replace("</cpt>", "<novel/></cpt>", 1), ".xdsl")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xdsl('<noisyadder id="C"/>'), "Cannot read C: a node of type noisyadder"),
        (xdsl().replace('id="B"', 'id="B" dynamic="plate"'), "Cannot read B: part of a dynamic"),
        (xdsl(after='<dynamic><cpt id="A" order="1"/></dynamic>'), "Cannot read A: part of a dyn"),
        (
            xdsl(
                UTILITIES + '<mau id="M"><parents>U V</parents><expression>U*V</expression></mau>'
            ),
            "M: util",
        ),
        (xdsl(noisy_max("0 1 2 0 1", [[0.2, 0.3, 0.5]] * 6)), "last must have no effect"),
        (xdsl(noisy_max("0 1 2", [[0, 0, 1]] * 6)), "needs 5 strengths"),
        (xdsl().replace(".4 .6", ".4"), "B has 1 probabilities and needs 2"),
        (xdsl()[:-20], "cut short.*line 3"),
        ('<!DOCTYPE smile [<!ENTITY a "b">]><smile>&a;</smile>', "DOCTYPE"),
        ("<BIF/>", "<smile>"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(pw.InputError, match=message):
        read(text, ".xdsl")


def test_a_total_may_be_a_weighted_sum_and_strengths_may_be_left_out(read):
    text = """<smile version="1.0" id="n"><nodes>
        <decision id="D"><state id="a"/><state id="b"/></decision>
        <noisymax id="N"><state id="y"/><state id="n"/><parents>D</parents>
            <parameters>0.8 0.2 0 1 0.1 0.9</parameters></noisymax>
        <utility id="U"><parents>D</parents><utilities>1 2</utilities></utility>
        <utility id="V"><parents>D</parents><utilities>5 1</utilities></utility>
        <maux id="T"><parents>U V</parents><expression>0.5*U - V</expression></maux>
    </nodes></smile>"""
    with pytest.warns(pw.ReliabilityWarning, match="multiplied by their weights"):
        net = read(text, ".xdsl")
    assert pw.expected_utility(net).options.tolist() == [-4.5, 0]
    np.testing.assert_allclose(net.tables["N"].probabilities[:, 0], [1 - 0.2 * 0.9, 0.1])
    with pytest.raises(pw.InputError, match=r"Cannot read T: .*not a weighted sum"):
        read(text.replace("0.5*U - V", "U*V"), ".xdsl")
