"""What many cells' texts say, worked out in bulk. The texts are an array of Arrow's strings."""

import string
from collections.abc import Collection
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from priorwise.core import cells
from priorwise.core.arrays import Floats, Mask, Positions

# The kinds of text. A gap is a missing value that was written out, such as NA. A serial is a word
# that ends in a digit, such as P12. A number is certain if it can be read in no other way.
BLANK, GAP, WORD, SERIAL, NUMBER, CERTAIN_NUMBER = range(6)
Kinds = NDArray[np.int8]
# This goes before the text of a number that a workbook stores, which is certain.
_STORED = "\1"


def as_text(cell: Any) -> str:
    """A workbook's cell."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float | int):
        # A spreadsheet shows 15 digits, so 0.1 + 0.2 is the same dose as a typed 0.3.
        return _STORED + (str(int(cell)) if float(cell).is_integer() else f"{cell:.15g}")
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def read(texts: Any, is_workbook: bool) -> tuple[Any, Kinds, Floats, Floats]:
    """Each text tidied, its kind, and its number with a decimal point and with a decimal comma."""
    untidied, texts = texts, _tidied(texts)
    is_digits = np.asarray(pc.ascii_is_decimal(texts))
    digits, length = texts.filter(is_digits), lengths(texts)
    point, comma = _numbers(texts, left_aside=is_digits)
    point[is_digits] = comma[is_digits] = digits.cast("f8")
    kind = np.full(len(texts), WORD, np.int8)
    kind[lengths(pc.ascii_rtrim(texts, string.digits)) < length] = SERIAL
    kind[~(np.isnan(point) & np.isnan(comma))] = NUMBER
    # A leading zero or a sixteenth digit makes a code of a whole number.
    is_code = lengths(digits) > np.where(pc.starts_with(digits, "0"), np.int8(1), np.int8(15))
    kind[is_digits] = np.where(is_code, np.int8(NUMBER), np.int8(CERTAIN_NUMBER))
    if is_workbook:
        is_stored = np.asarray(pc.starts_with(untidied, _STORED)) & ~np.isnan(point)
        kind[is_stored], comma[is_stored] = CERTAIN_NUMBER, point[is_stored]
    kind[is_among(texts, cells.GAPS)] = GAP
    kind[length == 0] = BLANK
    return texts, kind, point, comma


def lengths(texts: Any) -> Positions:
    """In bytes."""
    return np.asarray(pc.binary_length(texts))


def matching(texts: Any, pattern: str) -> Mask:
    """Which match the whole of an RE2 pattern."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def is_among(texts: Any, words: Collection[str]) -> Mask:
    """Which are among these words, in any letter case."""
    # Most texts differ from them even in length, which is quicker to compare.
    found = lengths(texts) <= max(len(word.encode()) for word in words)
    found[found] = pc.is_in(pc.utf8_lower(texts.filter(found)), pa.array(words))
    return found


def _tidied(texts: Any) -> Any:
    """As `cells.tidy`. Only unusual texts go through it one by one."""
    texts = pc.ascii_trim(texts, " " + _STORED)
    untidy = pc.or_(pc.invert(pc.ascii_is_printable(texts)), pc.match_substring(texts, "  "))
    tidied = pa.array(map(cells.tidy, texts.filter(untidy).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, untidy, tidied) if len(tidied) else texts


def _numbers(texts: Any, left_aside: Mask) -> Floats:
    """As `cells.number` with each decimal mark. Only unusual numbers go through it one by one."""
    both = np.full((2, len(texts)), np.nan)
    first = pc.ascii_lower(pc.utf8_slice_codeunits(texts, 0, 1))
    # Only inf starts with a letter.
    is_word = pc.and_(pc.utf8_is_alpha(first), pc.not_equal(first, "i"))
    at = np.flatnonzero(~(left_aside | np.asarray(is_word)))
    texts = texts.take(at)
    # Without its sign and digits, a plain number is its decimal mark or nothing.
    unsigned = pc.ascii_ltrim(texts, "-")
    marks, length = pc.ascii_trim(unsigned, string.digits), lengths(unsigned)
    is_whole, has_point, has_comma = (np.asarray(pc.equal(marks, mark)) for mark in ("", ".", ","))
    has_digits, signs = length > lengths(marks), lengths(texts) - length
    is_plain = (is_whole | has_point | has_comma) & has_digits & (signs < 2)
    plain = pc.if_else(is_plain, texts, None)
    plain = pc.replace_substring(plain, ",", ".") if has_comma.any() else plain
    value = np.asarray(plain.cast("f8"))
    # Before three digits, the mark may be one between thousands.
    is_grouped = ~is_whole & (length < 8)
    is_grouped[is_grouped] = matching(unsigned.filter(is_grouped), r"[1-9]\d?\d?[.,]\d{3}")
    grouped = np.rint(1000 * np.where(is_grouped, value, np.nan))
    others = texts.filter(~is_plain).to_pylist()
    for values, mark, has_the_other in zip(both, ".,", (has_comma, has_point), strict=True):
        values[at] = np.where(has_the_other, grouped, value)
        values[at[~is_plain]] = [cells.number(text, mark) for text in others]
    return both
