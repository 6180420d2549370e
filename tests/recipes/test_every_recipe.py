import re
from pathlib import Path

import pytest

NAMES = sorted(path.name for path in (Path(__file__).parents[2] / "recipes").glob("*.py"))
MARKS = dict.fromkeys(["dead_or_dormant.py", "many_lots.py", "storage_life.py"], pytest.mark.trials)
MARKS |= dict.fromkeys(["hydrotime.py", "time_course.py"], pytest.mark.courses)
MARKS["mend_a_chain.py"] = pytest.mark.courses
MARKS["from_arrows_to_decision.py"] = pytest.mark.filterwarnings("ignore:wetland.dne does not hold")


@pytest.mark.usefixtures("no_c_compiler")
@pytest.mark.parametrize("name", [pytest.param(name, marks=MARKS.get(name, ())) for name in NAMES])
def test_it_prints_and_draws(recipe, name, tmp_path):
    assert re.search(r"\d", recipe(name).printed)
    assert list((tmp_path / "figures").glob("*.png"))
