"""The columns that a formula uses, each as a factor or as a number."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, columns
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.models.design.formula import Parsed

LOGS = {"log", "log10"}


def read_variables(data: pd.DataFrame, parsed: Parsed) -> pd.DataFrame:
    """Factors as categoricals and covariates as floats, with the rows numbered from 0."""
    values = {name: _variable(data, name, parsed) for name in parsed.names}
    return pd.DataFrame(values, index=pd.RangeIndex(len(data)))


def factors_and_covariates(frame: pd.DataFrame) -> tuple[list[Any], list[Any]]:
    """The names of the categorical columns, and of the others."""
    factors = [name for name in frame if isinstance(frame[name].dtype, pd.CategoricalDtype)]
    return factors, [name for name in frame if name not in factors]


def describe_columns(frame: pd.DataFrame) -> list[str]:
    """How each column was taken."""
    factors, _ = factors_and_covariates(frame)
    return [
        f"{name} is a factor with {len(values.cat.categories)} levels: "
        f"{listed(values.cat.categories)}."
        if name in factors
        else f"{name} is a number, from {values.min():g} to {values.max():g} "
        f"(C({name}) would make it a factor)."
        for name, values in frame.items()
    ]


def outside_domain(values: Floats, functions: set[str], control: bool) -> Iterator[tuple[Any, str]]:
    """The values that these functions cannot take, and why. A log takes a `control` of 0."""
    if functions & LOGS:
        yield (values < 0 if control else values <= 0), "has no log"
    if "sqrt" in functions:
        yield values < 0, "has no square root"


def _variable(data: pd.DataFrame, name: Hashable, parsed: Parsed) -> Any:
    values = columns.column(data, name)
    is_number = pd.api.types.is_numeric_dtype(values) and values.dtype.kind != "b"
    functions = parsed.transformed.get(name, set())
    if name in parsed.declared_factors and functions:
        raise InputError(f"The formula takes {name} both as a factor and as a number.")
    if name in parsed.declared_factors or not (is_number or functions):
        levels = columns.factor(values)
        if name not in parsed.declared_factors:
            _refuse_slips(values, levels)
        if len(levels.categories) < 2:
            raise InputError(
                f"{name} is {levels[0]!s} in every row, so its effect cannot be estimated. "
                "Leave it out of the formula."
            )
        return levels
    numbers = columns.numbers(values)
    columns.refuse(values, np.abs(numbers) > 1e30, "is too large", "Change its unit.")
    for wrong, problem in outside_domain(numbers, functions, control=bool((numbers > 0).any())):
        columns.refuse(values, wrong, problem, "Use the number as it is, or C() for a factor.")
    return numbers


def _refuse_slips(values: pd.Series, levels: pd.Categorical) -> None:
    """Refuse a rare word among numbers, such as "1O" for 10. A replicated "control" is a level."""
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype.kind == "b":
        return
    uses = np.bincount(levels.codes)
    as_numbers = [[cells.number(label, mark) for mark in ".,"] for label in levels.categories]
    is_word = np.isnan(as_numbers).all(axis=1)
    if uses[is_word].sum() < uses[~is_word].sum():
        is_rare = uses <= max(1, np.median(uses[~is_word]) / 2)
        advice = f"Correct it. If the column is meant as a factor, write C({values.name})."
        slips = (is_word & is_rare)[levels.codes]
        columns.refuse(values, slips, "is not a number like the others", advice)
