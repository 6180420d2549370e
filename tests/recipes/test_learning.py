from pathlib import Path

import pytest

import priorwise as pw


def test_a_survey_updates_the_species_network(recipe):
    Path("survey.csv").write_text("Geographical barriers;G;C\npresent;low;threatened\nb1;;c0\n")
    assert "Learnt from 2 cases" in " ".join(
        recipe(*["update_species_network.py", "survey.csv", "--save", "net.json"]).lines
    )
    assert pw.read_network("net.json").query("B")["b1"] == pytest.approx(6 / 12)


def test_a_table_classifies_new_cases(recipe):
    rows = "".join(
        f"{n % 4},{'ab'[n % 2]},{n % 2 + n / 100},{'?' if n < 1 else 'x'}\n" for n in range(20)
    )
    Path("old.csv").write_text(f"plot,Kind,mass,coat\n{rows}")
    Path("new.csv").write_text("mass,coat\n1.15,x\n")
    text = " ".join(
        recipe(
            *[
                "classify_table.py",
                "old.csv",
                "--target",
                "kind",
                "--groups",
                "plot",
                "--folds",
                "4",
                "--new",
                "new.csv",
            ]
        ).lines
    )
    assert "4-fold cross-validation of Kind" in text
    assert "Kind probability 0 b" in text
    recipe("classify_table.py", "old.csv", fails=True)
