import pandas as pd
import pytest

import priorwise as pw

EXPECTED = pd.DataFrame(
    {"IDnum": [1, 2, 3], "Risk": ["None", None, "NA"], "Depth": [1.5, -2e-3, None]}
)


@pytest.fixture
def cases(tmp_path):
    def cases(text, name="sites.cas"):
        (tmp_path / name).write_text(text)
        return pw.read_cases(tmp_path / name)

    return cases


@pytest.mark.parametrize(
    "text",
    [
        "// ~->[CASE-1]->~\n\nIDnum  Risk\t\tDepth\n1 None 1.5 //\n2 * -2e-3\n/* a\nb */ 3 NA ?",
        " IDnum\tRisk\tDepth\n1\tNone\t1.5\n2\t\t-0.002\n3\tNA\t\n",
        'IDnum, Risk, Depth\r\n1, "None", 1.5\r\n2,*,-.002\r\n,,\r\n3,NA,\r\n',
    ],
)
def test_separators_comments_and_gaps(cases, text):
    pd.testing.assert_frame_equal(cases(text).fillna(pd.NA), EXPECTED.fillna(pd.NA))


@pytest.mark.parametrize("mark", [" ", ",", "\t"])
def test_a_set_of_states_and_an_index_reach_predict(cases, mark):
    net = pw.Network(
        [
            pw.Table("A", ["x", "y", "z"], [0.2, 0.3, 0.5]),
            pw.Table("B", ["on", "off"], [[1, 0], [0, 1], [0, 1]], parents="A"),
        ]
    )
    table = cases(f"IDnum{mark}A\n1{mark}{{x, y}}\n2{mark}#0\n3{mark}*\n")
    assert net.predict("B", table)["on"].tolist() == pytest.approx([0.4, 1, 0.2])


def test_netica_samples(shared):
    clinic = pw.read_cases(shared / "networks/cases/ChestClinic.cas")
    assert list(clinic.columns[:2]) == ["IDnum", "VisitAsia"]
    assert set(clinic["TbOrCa"]) == {"true", "false"}
    waves = pw.read_cases(shared / "networks/cases/wavedir.cas")
    assert waves["wavedir"].head(3).tolist() == [285, 339, 323]


def test_other_files_go_to_read_data(cases):
    assert cases("Site;Depth\na;1,5\nb;2,25\n", "sites.csv")["Depth"].tolist() == [1.5, 2.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A B\nx y\n\nx\n", "line 4 has 1 values, and line 1 names 2"),
        ("A A\nx y\n", "'A' needs a name of its own"),
        ("// nothing\nA B\n", "a line for each case"),
    ],
)
def test_refusals(cases, text, message):
    with pytest.raises(pw.InputError, match=message):
        cases(text)


@pytest.mark.parametrize("last", ["3", "#3", "Source 3", "Upper Long Marsh Pond", "Mean Creek"])
def test_a_last_row_with_only_an_id_is_a_case(cases, tmp_path, last):
    net, path = pw.examples.demography_network(), tmp_path / "sites.csv"
    assert len(cases(f"site,D,S\n0,d0,s0\n1,d1,s1\n2,d1,s0\n{last},,\n", path.name)) == 4
    assert net.predict("D", path).iloc[3].tolist() == pytest.approx([0.7, 0.3])
    assert pw.learn(net, path, experience=1).training.cases == 4
    assert "1 of 4 rows have no known D" in repr(pw.evaluate(net, "D", path))


@pytest.mark.parametrize(
    "last", ["Note: wet year", "* estimated", "\nfrom the survey", "Total,,7", ",,7"]
)
def test_plain_notes_and_totals_are_still_left_out(cases, tmp_path, last):
    with pytest.warns(pw.ReliabilityWarning, match="left out row"):
        assert len(cases(f"site,S,n\n1,s0,1\n2,s1,2\n3,s0,4\n{last}\n", "sites.csv")) == 3
    assert len(pw.read_cases(tmp_path / "sites.csv", skip_rows=[])) == 4


def test_a_header_with_both_spaces_and_tabs(cases):
    assert list(cases("A B\tC\nx y\tz\n")) == ["A", "B", "C"]
    assert list(cases("Soil type\tRain\nsandy loam\tlow\nclay\thigh\n")) == ["Soil type", "Rain"]
