"""How results print, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import pandas as pd

MAX_ROWS = 40


class View(NamedTuple):
    """A result laid out for reading. All of it is plain text, never markup."""

    title: str
    table: pd.DataFrame | None = None
    notes: Sequence[str] = ()


class Displayed(ABC):
    """Gives a result its terminal and notebook forms from one View."""

    @abstractmethod
    def view(self) -> View:
        """The title, table and notes that are printed."""

    def __repr__(self) -> str:
        title, table, notes = self.view()
        body = [] if table is None else [table.to_string(max_rows=MAX_ROWS, float_format=number)]
        return "\n".join([title, *body, *notes])

    def _repr_html_(self) -> str:
        title, table, notes = self.view()
        body = "" if table is None else table.to_html(max_rows=MAX_ROWS, float_format=number)
        lines = "".join(f"<p>{escape(note)}</p>" for note in notes)
        # The classes stop Jupyter from typesetting a label such as $x$.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(title)}</strong></p>{body}{lines}</div>"
        )


def number(value: float) -> str:
    """Four significant figures, without an exponent for ordinary sizes."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
