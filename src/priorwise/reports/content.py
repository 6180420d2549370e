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
from priorwise.core.errors import ImpossibleEvidence, InputError, listed
from priorwise.plots import plot
from priorwise.results.check import Check

MOST_ROWS = 500
_DPI = 150
_MOST_PIXELS = 24e6


class Row(NamedTuple):
    labels: list[str]
    cells: list[str]
    caution: str = ""


class Grid(NamedTuple):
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


class Answer(NamedTuple):
    heading: str
    sentences: list[Sentence]


class Verdict(NamedTuple):
    """`passed` is None for a check that could not be made."""

    question: str
    passed: bool | None
    messages: Sequence[str]
    table: Grid | None = None
    image: Image | None = None


@dataclass(frozen=True, kw_only=True)
class Content:
    title: str
    subject: str
    answers: list[Answer]
    reading: str
    tables: list[Grid]
    images: list[Image]
    verdicts: Sequence[Verdict] = ()
    methods: list[str]


@singledispatch
def content(result: object, **options: Any) -> Content:
    """Each module of this package registers the results that it writes up."""
    raise InputError(
        f"There is no report for a {type(result).__name__}. Give an Estimate such as "
        "pw.exact(lot), a Fit such as pw.sample(model), or a Network."
    )


def refuse(options: dict[str, Any], takes: str = "only title=") -> None:
    if options:
        raise InputError(f"This report takes {takes}, not {listed(f'{o}=' for o in options)}.")


def grid(caption: str, table: pd.DataFrame, *, most: int = MOST_ROWS) -> Grid:
    """The first rows of `table`, as text."""
    shown = table.iloc[:most]
    labels = shown.index if isinstance(shown.index, pd.MultiIndex) else ([i] for i in shown.index)
    rows = [
        Row([str(level) for level in label], [_cell(value) for value in values])
        for label, values in zip(labels, shown.itertuples(index=False, name=None), strict=True)
    ]
    headings = ["" if name is None else str(name) for name in [*table.index.names, *table.columns]]
    return Grid(caption, headings, rows, len(table) - len(shown))


def image(caption: str, result: object, **options: Any) -> Image:
    """`plot(result, **options)`, leaving pyplot's figures as they were."""
    before = set(plt.get_fignums())
    try:
        with plt.ioff():
            figure: Any = plot(result, **options).figure
            width, height = figure.get_size_inches()
            dpi = min(_DPI, (_MOST_PIXELS / (width * height)) ** 0.5)
            figure.savefig(png := io.BytesIO(), format="png", dpi=dpi, facecolor="white")
    except ImpossibleEvidence:
        raise
    except InputError as too_large:
        return Image(f"A figure is left out. {too_large}")
    finally:
        for opened in set(plt.get_fignums()) - before:
            plt.close(opened)
    return Image(caption, base64.b64encode(png.getvalue()).decode(), round(100 * width))


def verdict(question: str, check: Check, if_passed: str, figure: Image | None = None) -> Verdict:
    table = None if check.table.empty else grid(check.name, check.table)
    messages = [if_passed] * check.passed + list(check.messages)
    return Verdict(question, check.passed, messages, table, figure)


def software(*packages: str) -> str:
    return ", ".join(f"{name} {version(name)}" for name in packages)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if pd.isna(value):
        return "-"
    return number(value) if isinstance(value, float) else str(value)
