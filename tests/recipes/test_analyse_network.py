from functools import partial

import pandas as pd
import pytest

import priorwise as pw


@pytest.fixture
def analyse(recipe, tmp_path):
    pw.write_network(pw.examples.naive_bayes_network(), tmp_path / "net.json")
    (tmp_path / "sites.csv").write_text("site;S\nMoor;s1\nFen;\n")
    return partial(recipe, "analyse_network.py", "net.json")


def test_a_file_a_finding_and_cases(analyse, tmp_path):
    options = ["--given", "Genetic diversity=medium", "--cases", "sites.csv", "--output", "out.csv"]
    analyse("D", *options)
    found = pd.read_csv(tmp_path / "out.csv", index_col="site")
    assert found["P(d1)"].to_dict() == pytest.approx({"Moor": 24 / 31, "Fen": 3 / 17})
    assert len(list((tmp_path / "figures").glob("*.png"))) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["D", "--given", "S"], "NAME=STATE, once"),
        (["D", "--given", "S=s9"], "unknown state 's9'"),
        (["D", "--cases", "sites.csv", "--output", "sites.csv"], "name a new file"),
    ],
)
def test_mistakes_get_a_message(analyse, arguments, message):
    assert message in analyse(*arguments, fails=True).errors


def test_users_text_is_no_formula_in_the_output(analyse, tmp_path):
    (tmp_path / "sites.csv").write_text("=site,S,height\n=1+1,s1,-2\n@A1,s0,3\n-B2,,4\n+C3,s1,5\n")
    analyse("D", "--cases", "sites.csv", "--output", "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert found["'=site"].tolist() == ["'=1+1", "'@A1", "'-B2", "'+C3"]
    assert found["height"].tolist() == [-2, 3, 4, 5]
    assert len(list(tmp_path.iterdir())) == 4
