"""Checks on the arguments that users give."""

import inspect
import math
from collections.abc import Callable, Collection, Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from priorwise.core.errors import InputError, unknown


def real(value: Any, name: str) -> float:
    """`value` as a float, which may be infinite but not NaN."""
    if isinstance(value, bool) or not isinstance(value, Real) or value != value:
        raise InputError(f"{name} is {value!r}. Give a number.")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{name} is too large to be used as a number.") from None


def positive(value: Any, name: str) -> float:
    """`value` as a finite float above zero."""
    if not 0 < real(value, name) < math.inf:
        raise InputError(f"{name} is {value}. It must be positive and finite.")
    return float(value)


def fraction(value: Any, name: str) -> float:
    """`value` as a float strictly between 0 and 1."""
    if not 0 < real(value, name) < 1:
        hint = f" For {value:g}%, give {value / 100:g}." if 1 < value < 100 else ""
        raise InputError(f"{name} is {value}. It must lie between 0 and 1.{hint}")
    return float(value)


def whole(value: Any, name: str, *, least: int = 0) -> int:
    """`value` as an int of at least `least`."""
    if not real(value, name).is_integer() or value < least:
        raise InputError(f"{name} is {value}. Give a whole number of at least {least}.")
    return int(value)


def flag(value: Any, name: str) -> bool:
    """`value`, if it is True or False. Text such as "no" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def one_of[T](value: T, name: str, choices: Collection[T]) -> T:
    """`value`, if it is among `choices`."""
    if not isinstance(value, Hashable) or value not in list(choices):
        raise unknown(name, value, choices)
    return value


def as_list(names: str | Iterable[str] | None) -> list[str]:
    """One name, several or none, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def generator(seed: int | None) -> np.random.Generator:
    """A random generator, reproducible unless `seed` is None."""
    return np.random.default_rng(None if seed is None else whole(seed, "seed"))


def check_options(
    given: Collection[str], function: Callable[..., Any], place: str, *, own: Iterable[str] = ()
) -> None:
    """Refuse an option that `function` does not take, or the lack of one that it needs.

    `place` is the call that the user made, and `own` names the options that this call keeps for
    itself. A function that takes **options must check them when it passes them on.
    """
    parameters = inspect.signature(function).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return
    options = {
        each.name: each
        for each in parameters
        if each.kind is each.KEYWORD_ONLY or each.default is not each.empty
    }
    known = dict.fromkeys([*own, *options])
    for name in given:
        if name not in known:
            raise unknown("option", name, known, place=place)
    for name, option in options.items():
        if option.default is option.empty and name not in given:
            raise InputError(f"{place} needs {name}=.")
