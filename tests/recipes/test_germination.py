import pytest


def test_it_gives_the_worked_example(recipe):
    printed = recipe("germination.py").printed
    assert "Beta(9, 5)" in printed
    assert "0.8666" in printed
    assert printed.count(": passed") == 3


def test_it_takes_a_sheet_of_lots(recipe, shared):
    sheet = shared / "germination" / "rat_tumours.csv"
    options = ["--successes", "tumours", "--trials", "rats", "--lot", "experiment"]
    made = recipe("germination.py", sheet, *options).names
    assert made["post"].summary().loc[71, "mean"] == pytest.approx(5 / 16)
    assert made["agreement"].passed


def test_it_refuses_bad_counts(recipe):
    assert "not a whole number" in recipe("germination.py", "0.7", "10", fails=True).errors
