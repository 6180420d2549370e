"""Verbs that serve fits and networks alike. Each of those packages registers its own."""

from functools import singledispatch
from typing import Any

from priorwise.core.errors import InputError
from priorwise.results.check import Check


@singledispatch
def diagnose(result: object, **options: Any) -> Check:
    """Did the sampler work (for a Fit)? Is every table present and usable (for a Network)?"""
    raise _not_checkable("diagnose", result)


@singledispatch
def cross_check(result: object, **options: Any) -> Check:
    """Compare a Fit or a Network with an answer that was reached independently."""
    raise _not_checkable("cross_check", result)


def _not_checkable(verb: str, result: object) -> InputError:
    return InputError(
        f"{verb} takes a Fit, which pw.sample(model) returns, or a Network. "
        f"It was given a {type(result).__name__}."
    )
