"""Run the manual's examples, and rewrite their printed output and their pictures.

python docs/redraw.py                 # every page
python docs/redraw.py docs/trials.md  # some

A `text` block straight after an example holds what it prints, and a picture straight after either
is the figure that it drew last. tests/test_manual.py compares the blocks with a fresh run: exactly,
or closely if the fence says `text sampled`, or in their words alone if it says `text random`.
"""

import contextlib
import io
import re
import sys
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n"
    r"(\n```text(?P<kind>[^\n]*)\n(?P<output>.*?)^```\n)?"
    r"(\n!\[[^\n]*\]\((?P<picture>[^)]+)\))?",
    re.DOTALL | re.MULTILINE,
)


def run(page):
    """Each example of a page, with what it printed. They share their variables."""
    names = {}
    for example in EXAMPLE.finditer(page.read_text("utf-8")):
        plt.close("all")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(example["code"], page.name, "exec"), names)
        yield example, "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())


def redraw(page):
    text, pieces, done = page.read_text("utf-8"), [], 0
    for example, printed in run(page):
        if example["output"] is not None:
            pieces += [text[done : example.start("output")], printed]
            done = example.end("output")
        if example["picture"]:
            plt.gcf().savefig(page.parent / example["picture"], dpi=90, metadata={"Software": None})
    page.write_text("".join([*pieces, text[done:]]), "utf-8")


if __name__ == "__main__":
    plt.switch_backend("agg")
    warnings.simplefilter("ignore")
    pages = [Path(name).resolve() for name in sys.argv[1:]] or PAGES
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for each in pages:
            redraw(each)
            print(f"Redrew {each.name}")
