"""Every example in the README and the docs prints what its page shows, and no list has a gap."""

import re
from pathlib import Path
from runpy import run_path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
MANUAL = run_path(str(ROOT / "docs" / "redraw.py"))
PAGES = MANUAL["PAGES"]
RECIPES = sorted((ROOT / "recipes").glob("*.py"))
NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*\.?\d*(?:e-?\d+)?")
# Other machines and library versions give other draws. This is a share of a line's largest number.
MONTE_CARLO_ERROR = 0.1


def agrees(shown, printed, kind):
    if not kind:
        return shown == printed
    if NUMBER.sub("#", shown).split() != NUMBER.sub("#", printed).split():
        return False
    for pair in zip(shown.splitlines(), printed.splitlines(), strict=True):
        old, new = ([float(n.replace(",", "")) for n in NUMBER.findall(line)] for line in pair)
        slack = MONTE_CARLO_ERROR * max(map(abs, old), default=0)
        if kind != "random" and old != pytest.approx(new, abs=slack):
            return False
    return True


def test_a_stale_output_is_noticed():
    assert agrees("a 1.00 -2\n", "a  1.1 -2\n", "sampled")
    assert not agrees("a 1.00\n", "a 1.01\n", "")
    assert not agrees("a 1.00\n", "a 1.2\n", "sampled")
    assert not agrees("passed 1\n", "FAILED 1\n", "random")


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")
@pytest.mark.parametrize(
    "page",
    [pytest.param(page, id=page.name) for page in PAGES if "```python" in page.read_text("utf-8")],
)
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    compared = 0
    for example, printed in MANUAL["run"](page):
        if example["output"] is not None:
            assert agrees(example["output"], printed, example["kind"].strip()), printed
            compared += 1
        assert plt.get_fignums() or not example["picture"]
    assert compared


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_recipe():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [path.name for path in PAGES[1:] + RECIPES if path.name not in readme] == []


def test_the_api_page_lists_every_public_name():
    import priorwise

    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in priorwise.__all__ if not re.search(rf"`{name}\b", page)] == []
