"""Every example in the README and the docs runs, and nothing is missing from their lists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = sorted((ROOT / "recipes").glob("*.py"))
MARKS = dict.fromkeys(["trials", "viability"], pytest.mark.trials)
MARKS |= dict.fromkeys(["time-courses", "thresholds"], pytest.mark.courses)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")
@pytest.mark.usefixtures("no_c_compiler")
@pytest.mark.parametrize(
    "page", [pytest.param(p, marks=MARKS.get(p.stem, ()), id=p.name) for p in PAGES if examples(p)]
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert "pw" in names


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
