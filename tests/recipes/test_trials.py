"""The recipes on a sheet of the user's own, whose counts here are simulated."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

COUNTS = ["--successes", "levées", "--trials", "50"]


@pytest.fixture
def run(recipe, tmp_path):
    sheet = pd.DataFrame({"Seed lot": np.repeat(range(12), 4), "Mois écoulés": [0, 6, 12, 18] * 12})
    sheet["Levées"] = np.random.default_rng(1).binomial(50, ndtr(2 - sheet["Mois écoulés"] / 5))
    sheet.to_csv(tmp_path / "sheet.csv", sep=";", index=False)
    sheet[2::4].to_csv(tmp_path / "lots.csv", index=False)

    def run(name, *arguments):
        printed = recipe(f"{name}.py", *arguments, *COUNTS).printed
        assert (tmp_path / f"figures/{name}.png").exists()
        return printed

    return run


def test_factorial_trial(run):
    printed = run("factorial_trial", "sheet.csv", "--factors", "Mois écoulés", "--control", "0")
    assert "difference from Mois écoulés 0" in printed


def test_many_lots(run):
    printed = run("many_lots", "lots.csv", "--lot", "seed lot")
    assert len(re.findall(r"^\d+ +50 ", printed, re.MULTILINE)) == 12


def test_storage_life(run):
    printed = run("storage_life", "sheet.csv", "--time", "Mois écoulés")
    p50 = re.search(r"at 50% germination.*\n.*\n +(\S+)", printed)
    assert float(p50[1]) == pytest.approx(10, abs=0.5)


@pytest.mark.usefixtures("run")
def test_a_missing_column_is_a_usage_error(recipe):
    done = recipe("storage_life.py", "sheet.csv", *COUNTS, fails=True)
    assert "unknown column 'years'" in done.errors
