"""A file's bytes and its text, within a limit of size, and the text without its comments."""

import gzip
import os
import re
import zlib
from pathlib import Path

import charset_normalizer

from priorwise.core.errors import InputError, warn

MAX_BYTES = 200_000_000

# Left to choose among all code pages, the detector reads a lone µ or ° as Chinese.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_EASTERN = ("cp1250", "cp1251")
# Each of these is another letter in Central Europe. Nearly any Cyrillic text has one of them too.
_AMBIGUOUS_LETTER = re.compile("[ŒœŸ£¥ª¯³¹¼¾¿ÀÃÅÆÈÊÌÏÐÑÒÕØÙÛÞàãåæèêìïðñòõøùûþ]")
_OTHER_ENCODINGS = (
    "save the file again as UTF-8, or give read_data encoding='cp1252' (Western), 'cp1250' "
    "(Central European) or 'cp1251' (Cyrillic)."
)

# These run to the end of the text when they are never closed, so that no search starts over.
STRING = r'"(?:[^"\\]++|\\.)*+"?'
C_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file, expanded if its name ends in .gz."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is a {type(path).__name__}. Give the name of a file.")
    file = Path(os.path.expanduser(path))
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            # Asking for the file's own size first spares a buffer as large as the limit.
            content = stream.read(min(file.stat().st_size, MAX_BYTES))
            content += stream.read(MAX_BYTES + 1 - len(content))
    except FileNotFoundError:
        raise InputError(f"There is no file {path}, looking from {Path.cwd()}.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES // 10**6} MB.")
    if not content:
        raise InputError(f"{path} is empty.")
    return content


def decode(content: bytes, path: str | os.PathLike[str], *, encoding: str | None = None) -> str:
    """The `content` of the file `path` as text, with its line ends as they are."""
    # The detector expects prose and would reject tables as noise, so its threshold is set high.
    matches = charset_normalizer.from_bytes(
        content,
        cp_isolation=[encoding] if encoding else ENCODINGS,
        threshold=1e3,
        preemptive_behaviour=False,
    )
    # Nearly any bytes are valid Windows-1252, so a valid multi-byte reading is preferred.
    match = max(matches, key=lambda match: match.multi_byte_usage, default=None)
    text = "" if match is None else str(match)
    # An export may leave a stray NUL in its text; binary formats are full of them.
    if match is None or text[:100_000].count("\0") > max(1, len(text[:100_000]) // 100):
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            f"If it should be, {_OTHER_ENCODINGS}"
        )
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    if not encoding and match.encoding == "cp1252":
        _show_other_readings(text, path)
    return text


def _show_other_readings(text: str, path: object) -> None:
    """No library can tell French è from Czech č in a table, so the user is shown a label."""
    if found := _AMBIGUOUS_LETTER.search(text):
        before, after = text[: found.start()], text[found.start() :]
        word = re.split(r"[\s,;|]", before[-15:])[-1] + re.split(r"[\s,;|]", after[:15])[0]
        central, cyrillic = (word.encode("cp1252").decode(name, "replace") for name in _EASTERN)
        line = before.count("\n") + 1
        warn(
            f"{path}, line {line}: read {word!r}, as in Western Europe. In Central Europe this is "
            f"{central!r}, and in Cyrillic {cyrillic!r}. To settle it, {_OTHER_ENCODINGS}"
        )


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with every line end as a line feed."""
    return decode(read_bytes(path), path).replace("\r\n", "\n").replace("\r", "\n")


def without_comments(text: str, comment: str, *, kept: str = STRING) -> str:
    """`text` with its comments blanked and its line numbers unchanged."""

    def blank(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        if match[0].startswith("/*") and not match[0].endswith("*/", 2):
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"line {line}: the comment that starts with /* is never closed.")
        return " " + "\n" * match[0].count("\n")

    return re.sub(f"({kept})|{comment}", blank, text, flags=re.DOTALL | re.MULTILINE)
