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

MAX_ROWS = 500
_DPI = 150
_MAX_PIXELS = 24e6


class Row(NamedTuple):
    labels: list[str]
    cells: list[str]
    caution: str = ""


class TextTable(NamedTuple):
    """A table, and how many of its rows were left out."""

    caption: str
    headings: list[str]
    rows: list[Row]
    left_out: int = 0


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
