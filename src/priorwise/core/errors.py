"""The errors and the warning that users see, and the wording they share."""

import difflib
import inspect
import warnings
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

PACKAGE = Path(__file__).parent.parent


class InputError(ValueError):
    """The input cannot be used. The message names the place and the value."""


class ImpossibleEvidence(InputError):
    """The findings have probability zero in the network."""


class ReliabilityWarning(UserWarning):
    """An answer should not be trusted as it stands."""


def warn(message: str) -> None:
    """Raise a ReliabilityWarning that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_code.co_filename.startswith(str(PACKAGE)):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ReliabilityWarning, stacklevel=level)


def listed(items: Iterable[object], *, most: int = 8, between: str = ", ") -> str:
    """The first few items, with a count of the rest."""
    remaining = iter(items)
    text = between.join(str(item) for item in islice(remaining, most))
    rest = sum(1 for _ in remaining)
    return f"{text} and {rest:,} more" if rest else text


def unknown(what: str, value: object, choices: Iterable[object], *, place: str = "") -> InputError:
    """The error for a label that is not among `choices`, with the nearest one suggested."""
    known = list(choices)
    by_spelling = {str(choice).casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(str(value).strip().casefold(), by_spelling, n=1)
    hint = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    options = f" Choose from: {listed(known, most=12)}." if known else " There are none."
    prefix = f"{place}: " if place else ""
    return InputError(f"{prefix}unknown {what} {value!r}.{hint}{options}")
