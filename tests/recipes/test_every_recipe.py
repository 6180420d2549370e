import re
from pathlib import Path

import pytest

NAMES = sorted(path.name for path in (Path(__file__).parents[2] / "recipes").glob("*.py"))
MARKS = {
    "from_arrows_to_decision.py": pytest.mark.filterwarnings("ignore:wetland.dne does not hold")
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=MARKS.get(name, ())) for name in NAMES])
def test_it_prints_and_draws(recipe, name, tmp_path):
    assert re.search(r"\d", recipe(name).printed)
    assert list((tmp_path / "figures").glob("*.png"))
