import re
from pathlib import Path

import pytest

NAMES = sorted(path.name for path in (Path(__file__).parents[2] / "recipes").glob("*.py"))


@pytest.mark.usefixtures("no_c_compiler")
@pytest.mark.parametrize("name", NAMES)
def test_it_prints_and_draws(recipe, name, tmp_path):
    assert re.search(r"\d", recipe(name).printed)
    assert list((tmp_path / "figures").glob("*.png"))
