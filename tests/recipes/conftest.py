import sys
from pathlib import Path
from runpy import run_path
from typing import NamedTuple

import pytest

RECIPES = Path(__file__).parents[2] / "recipes"


class Run(NamedTuple):
    """`names` holds the recipe's variables."""

    printed: str
    errors: str
    names: dict

    @property
    def lines(self):
        return [" ".join(line.split()) for line in self.printed.splitlines()]


@pytest.fixture
def recipe(tmp_path, monkeypatch, capsys):
    """Runs a recipe in `tmp_path`, as from the command line. It must succeed unless it `fails`."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments, fails=False):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        names, status, message = {}, 0, ""
        try:
            names = run_path(str(RECIPES / name), run_name="__main__")
        except SystemExit as stop:
            status, message = int(bool(stop.code)), stop.code if isinstance(stop.code, str) else ""
        printed, errors = capsys.readouterr()
        assert bool(status) == fails, errors + message
        return Run(printed, errors + message, names)

    return run
