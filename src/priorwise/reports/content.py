"""What a report holds. All of it is plain text, which the template escapes."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from importlib.metadata import version
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pandas as pd

from priorwise.core.display import number
from priorwise.core.errors import ImpossibleEvidence, InputError
from priorwise.plots import plot
from priorwise.results.check import Check, Outcome
from priorwise.results.estimate import Estimate
from priorwise.results.labels import describe, is_bare, titled

MAX_ROWS = 500
MAX_SENTENCES = 9
_NARROW_LETTERS = 42
_DPI = 150
_MAX_PIXELS = 24e6


class Row(NamedTuple):
    labels: list[str]
    cells: list[str]
    starred: bool = False


class TextTable(NamedTuple):
    """A table, and how many of its rows were left out."""

    caption: str
    headings: list[str]
    rows: list[Row]
    left_out: int = 0

    @property
    def is_wide(self) -> bool:
        """Whether its columns would not fit side by side on a telephone."""
        letters = 0
        for column, heading in enumerate(self.headings):
            # Headings and labels wrap between words, and cells do not.
            pieces = heading.split()
            for row in self.rows:
                at = column - len(row.labels)
                pieces += row.labels[column].split() if at < 0 else [row.cells[at]]
            letters += 1 + max(map(len, pieces), default=0)
        return letters > _NARROW_LETTERS


class Image(NamedTuple):
    """A PNG in base 64 and its width on the page, or else a caption that says why there is none."""

    caption: str
    png: str = ""
    width: int = 0


class Sentence(NamedTuple):
    text: str
    caution: str = ""


class Section(NamedTuple):
    """A part of the answer in words."""

    heading: str
    sentences: list[Sentence]
    cautions: Sequence[str] = ()


class Verdict(NamedTuple):
    question: str
    outcome: Outcome
    messages: Sequence[str]
    table: TextTable | None = None
    image: Image | None = None


@dataclass(frozen=True, kw_only=True)
class Content:
    title: str
    subject: str
    design: Sequence[str] = ()
    answers: list[Section]
    reading: str
    tables: list[TextTable]
    images: list[Image]
    overview: Image | None = None
    verdicts: Sequence[Verdict] = ()
    methods: list[str]


@singledispatch
def content(result: object, **options: Any) -> Content:
    """Each module of this package registers the results that it writes up."""
    raise InputError(
        f"There is no report for a {type(result).__name__}. Give an Estimate such as "
        "pw.exact(lot), a Fit such as pw.sample(model), or a Network."
    )


def about(estimate: Estimate, position: int, text: str) -> Sentence:
    """`text` after the label of one quantity, which keeps its own case: pH is not PH."""
    if is_bare(estimate.labels):
        return Sentence(capital(text))
    return Sentence(f"{describe(titled(estimate.labels[[position]], estimate.titles), 0)}: {text}")


def capital(name: str) -> str:
    """A name to start a line with. One that may be a symbol, such as t50 or pH, stays as it is."""
    first = name.split(" ")[0].rstrip(",.")
    return name[0].upper() + name[1:] if first.isalpha() and first.islower() else name


def text_table(caption: str, table: pd.DataFrame, *, most: int = MAX_ROWS) -> TextTable:
    """The first rows of `table`, as text."""
    shown = table.iloc[:most]
    labels = shown.index if isinstance(shown.index, pd.MultiIndex) else ([i] for i in shown.index)
    rows = [
        Row([str(level) for level in label], [_cell(value) for value in values])
        for label, values in zip(labels, shown.itertuples(index=False, name=None), strict=True)
    ]
    headings = ["" if name is None else str(name) for name in [*table.index.names, *table.columns]]
    return TextTable(caption, headings, rows, len(table) - len(shown))


def image(caption: str, result: object, **options: Any) -> Image:
    """`plot(result, **options)`, leaving pyplot's figures as they were."""
    before = set(plt.get_fignums())
    try:
        with plt.ioff():
            figure: Any = plot(result, **options).figure
            width, height = figure.get_size_inches()
            dpi = min(_DPI, (_MAX_PIXELS / (width * height)) ** 0.5)
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=dpi, facecolor="white")
    except ImpossibleEvidence:
        raise
    except InputError as too_large:
        return Image(f"A figure is left out. {too_large}")
    finally:
        for opened in set(plt.get_fignums()) - before:
            plt.close(opened)
    return Image(caption, base64.b64encode(png.getvalue()).decode(), round(100 * width))


def verdict(question: str, check: Check, if_passed: str, figure: Image | None = None) -> Verdict:
    table = None if check.table.empty else text_table(check.name, check.table)
    messages = [if_passed, *check.messages] if check.passed else check.messages
    return Verdict(question, check.outcome, messages, table, figure)


def software(*packages: str) -> str:
    return ", ".join(f"{name} {version(name)}" for name in packages)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if pd.isna(value):
        return "-"
    return number(value) if isinstance(value, float) else str(value)
