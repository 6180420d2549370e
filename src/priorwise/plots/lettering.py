"""Users' labels made fit for a figure: wrapped, measured, and never typeset."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# Hinting makes small type wider than its outlines.
_SLACK = 1.06
_LONGEST_WORD = 36


class Words(NamedTuple):
    """One line of text, placed by its baseline."""

    text: str
    x: float
    y: float
    align: str = "left"
    bold: bool = False


class Ruler:
    """Measures text in points. It adds up letters, which is far quicker than laying out lines."""

    def __init__(self, size: float) -> None:
        self._fonts = [FontProperties(size=size, weight=weight) for weight in ("normal", "bold")]
        self._letters: dict[tuple[str, bool], float] = {}

    def widest(self, lines: Iterable[str], *, bold: bool = False) -> float:
        widths = (sum(self._advance(letter, bold) for letter in line) for line in lines)
        return _SLACK * max(widths, default=0.0)

    def _advance(self, letter: str, bold: bool) -> float:
        if (letter, bold) not in self._letters:
            # A letter's own extent would leave out the space on either side of it.
            around, empty = (
                text_to_path.get_text_width_height_descent(text, self._fonts[bold], False)[0]
                for text in (f"|{letter}|", "||")
            )
            self._letters[letter, bold] = around - empty
        return self._letters[letter, bold]


def wrapped(label: object, width: int, most: int) -> list[str]:
    """At most `most` lines of about `width` letters. A label too long for that loses its middle.

    A word that is wider than the line stays whole, up to _LONGEST_WORD letters.
    """
    text = " ".join("".join(c if c.isprintable() else " " for c in str(label)).split())
    lines = [""]
    words = list(_words(text))
    for word in words:
        if lines[-1] and len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    if len(lines) > most:
        end = words.pop()
        while len(words[-1] + end) < width:
            end = words.pop() + end
        lines[most - 1 :] = [f"…{end}"]
    return [line.strip() for line in lines]


def _words(text: str) -> Iterator[str]:
    """Each with the space or mark that follows it."""
    for word in re.split(r"(?<=[ _/])(?=.)|(?<=[a-z]-)(?=.)", text):
        if len(word) <= _LONGEST_WORD:
            yield word
            continue
        # Names in network files often run their words together, with capitals.
        for part in re.split(r"(?<=[a-z])(?=[A-Z])", word):
            yield from (part[at : at + _LONGEST_WORD] for at in range(0, len(part), _LONGEST_WORD))


def percent(probability: float) -> str:
    """One decimal, which never makes an uncertain state look certain or impossible."""
    if 0 < probability < 0.0005:
        return "<0.1%"
    if 0.9995 <= probability < 1 - 1e-12:
        return ">99.9%"
    # Rounding error would otherwise print two equal beliefs differently.
    tidy = round(float(probability), 12)
    return f"{tidy:.0%}" if tidy in (0, 1) else f"{tidy:.1%}"
