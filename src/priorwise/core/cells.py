"""What one cell says: a name, a number in either decimal convention, or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable

# How programs write a missing number. A dash is not among them: spreadsheets show zero as one.
GAPS = frozenset({"", "na", "n/a", "n.a.", "nan", "#n/a", "<na>", "null", ".", "?", "*"})
DITTO_MARKS = ('"', "''", '-"-', "-//-", "\N{DITTO MARK}", "”", "“", "„")

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
)
_INFINITY = {"inf": math.inf, "+inf": math.inf, "infinity": math.inf, "∞": math.inf}
_INFINITY |= {f"-{word}": -math.inf for word in ("inf", "infinity", "∞")}
_ASCII = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")
_ASCII |= {0xFEE0 + code: code for code in range(0x21, 0x7F)}  # Full-width forms.
_GROUPING = {".": ", '\N{RIGHT SINGLE QUOTATION MARK}", ",": ". '\N{RIGHT SINGLE QUOTATION MARK}"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{grouping}])\d{{3}}(\2\d{{3}})*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}
# Labels that look like numbers: 007, a well called 1E3, or a barcode too long for a float.
CODE = r"0\d+|\d+[eE]\d+|\d{16,}"


def tidy(text: str) -> str:
    """`text` without stray spaces or invisible characters, its accents in one form."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def folded(name: object) -> str:
    """`name` without its letter case, and with one form for characters that look alike."""
    return unicodedata.normalize("NFKC", tidy(str(name))).casefold()


def words(name: object) -> str:
    """`name` folded, with its underscores as spaces."""
    return " ".join(folded(name).replace("_", " ").split())


def is_gap(cell: object) -> bool:
    """Whether `cell` is one of the ways to write a missing value."""
    return folded(cell) in GAPS


class Names:
    """Finds a name among those given, whatever its letter case, spaces and underscores.

    >>> Names(["dish", "Total Seeds"]).find("total_seeds")
    [1]
    """

    def __init__(self, names: Iterable[object]) -> None:
        self._folded: dict[str, list[int]] = {}
        self._joined: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            if text := folded(name):
                self._folded.setdefault(text, []).append(position)
                self._joined.setdefault(_joined(text), []).append(position)

    def find(self, name: object) -> list[int]:
        """The positions of the closest matches. There are several if `name` is ambiguous."""
        text = folded(name)
        return self._folded.get(text) or self._joined.get(_joined(text), [])


def _joined(text: str) -> str:
    """Without spaces or underscores, except between digits: plot 1_2 is not plot 12."""
    return re.sub(r"(?<!\d) | (?!\d)", "", words(text))


def number(text: str, mark: str = ".") -> float:
    """Tidy `text` as a number with this decimal mark, or NaN if it is not one."""
    text = text.translate(_ASCII)
    if _NUMBER[mark].fullmatch(text):
        return float(text.translate(_PLAIN[mark]))
    return _INFINITY.get(text.lower(), math.nan)


def is_code(text: str) -> bool:
    """Whether `text` would stop being the same label if it were read as a number."""
    return re.fullmatch(CODE, text) is not None
