"""A file's bytes and its text, within a limit of size."""

import gzip
import os
import zlib
from pathlib import Path

import charset_normalizer

from priorwise.core.errors import InputError

MOST_BYTES = 200_000_000

# Left to choose among all code pages, the detector reads a lone µ or ° as Chinese.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file, expanded if its name ends in .gz."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is a {type(path).__name__}. Give the name of a file.")
    file = Path(os.path.expanduser(path))
    try:
        with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}, looking from {Path.cwd()}.") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} holds more than the limit of {MOST_BYTES // 10**6} MB.")
    if not content:
        raise InputError(f"{path} is empty.")
    return content


def decode(content: bytes, path: str | os.PathLike[str], *, encoding: str | None = None) -> str:
    """The `content` of the file `path` as text, with its line ends as they are."""
    # Tables and network files look like noise to a detector of prose, so none is too messy.
    matches = charset_normalizer.from_bytes(
        content,
        cp_isolation=[encoding] if encoding else ENCODINGS,
        threshold=1e3,
        preemptive_behaviour=False,
    )
    # Nearly any bytes are valid Windows-1252, whereas valid UTF-8 is no accident.
    match = max(matches, key=lambda match: match.multi_byte_usage, default=None)
    text = "" if match is None else str(match)
    # An export may leave a stray NUL in its text; binary formats are full of them.
    if match is None or text.count("\0") > max(1, len(text) // 100):
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "If it should be, save it again as UTF-8."
        )
    if not text.strip():
        raise InputError(f"{path} is empty.")
    return text


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with every line end as a line feed."""
    return decode(read_bytes(path), path).replace("\r\n", "\n").replace("\r", "\n")
