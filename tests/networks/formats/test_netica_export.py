import warnings

import numpy as np
import pandas as pd
import pytest
from lark import Lark

import priorwise as pw

# Far stricter than our reader: plain names of up to 30 characters, and a comma between entries.
STRICT = Lark(
    r"""
    start: block ";"
    block: NAME NAME "{" ((NAME "=" value | block) ";")* "}"
    value: NAME | NUMBER | STRING | "@undef" | INDEX | "(" [value ("," value)*] ")"
    NAME: /[A-Za-z][A-Za-z0-9_]{0,29}\b/
    NUMBER: /-?(\d+(\.\d+)?(e[-+]\d+)?|INFINITY)/
    INDEX: /#\d+/
    STRING: /"([ !#-\[\]-~]|\\[0-9A-F]{2}|\\[n"\\])*"/
    %ignore /\s+|\/\/[^\n]*/
    """,
    parser="lalr",
)


def round_trip(net, folder):
    pw.write_network(net, folder / "net.dne")
    text = (folder / "net.dne").read_text("ascii")
    assert text.startswith("// ~->[DNET-1]->~\n")
    STRICT.parse(text)
    return pw.read_network(folder / "net.dne")


def test_every_real_file_comes_back_equal(shared, tmp_path):
    paths = sorted(shared.glob("networks/*/*.dne"))
    assert len(paths) >= 10
    for path in paths:
        with warnings.catch_warnings(action="ignore"):
            net = pw.read_network(path)
        assert round_trip(net, tmp_path) == net, path.name


def test_titles_bins_counts_decisions_and_findings_are_kept(tmp_path):
    bins = {"edges": [-np.inf, 2.5, np.inf], "position": (9, 9), "experience": 12}
    rows = {"probabilities": [[1e-9, 1 - 1e-9], [0.4, 0.6]], "experience": [3, np.nan]}
    net = pw.Network(
        [
            pw.Table("Rain", ["< 2.5", ">= 2.5"], [0.3, 0.7], title='Дождь "mm"\\AB', **bins),
            pw.Table(
                "Soil", ["wet sand", "argile séchée"], parents="Rain", position=(9, 99), **rows
            ),
            pw.Table("Act", ["go", "wait"], kind="decision", parents="Rain", position=(99, 9)),
            pw.Table("Gain", kind="utility", parents="Act", utilities=[-1.5, 2], position=(99, 99)),
        ],
        title="Heath; }",
        description="Two\nlines // of text",
        findings={"Rain": 1.25, "Soil": {"wet sand": 1, "argile séchée": 0.5}, "Act": "go"},
    )
    assert round_trip(net, tmp_path) == net


def test_cases_keep_their_gaps_and_fit_the_written_network(tmp_path):
    long = "the depth of the water table in spring"
    cases = pd.DataFrame(
        {long: [0.5, np.nan, 7.25, 3], "cover": ["None", "very high", None, "None"], "n": range(4)}
    )
    net = pw.learn(pw.Network.from_arcs([(long, "cover")], cases=cases, bins=2), cases, prior=1)
    with pytest.warns(pw.ReliabilityWarning, match="renamed"):
        read = round_trip(net, tmp_path)
    with pytest.warns(pw.ReliabilityWarning, match="renamed"):
        pw.write_cases(cases, tmp_path / "sites.cas")
    back = pw.read_cases(tmp_path / "sites.cas")
    np.testing.assert_equal(back.to_numpy().tolist(), cases.to_numpy().tolist())
    assert read.tables[back.columns[0]].title == long
    np.testing.assert_allclose(read.predict("cover", back), net.predict("cover", cases))


def test_a_whole_number_in_a_case_file_is_the_position_of_a_state(species, tmp_path):
    (tmp_path / "sites.cas").write_text("IDnum S B\n1 0 b1\n2 1 0\n")
    expected = species.predict("C", {"S": ["s0", "s1"], "B": ["b1", "b0"]})
    np.testing.assert_array_equal(species.predict("C", tmp_path / "sites.cas"), expected)
