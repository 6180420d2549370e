"""A formula applied to data: the distinct treatments and their design matrix."""

import math
import re
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, columns
from priorwise.core.arrays import Floats, Mask, distinct_rows
from priorwise.core.errors import InputError, listed
from priorwise.models.design.formula import parse, restored

MAX_COEFFICIENTS = 1000
MAX_ENTRIES = 25_000_000
_TOLERANCE = 1e-9
# formulaic has the others built in.
_FUNCTIONS = {"sqrt": np.sqrt}


class Design:
    """`frame` holds the formula's columns, factors as categoricals and covariates as floats.

    Rows that agree in all of them share a cell. `matrix` has one row per cell, and `cell` gives
    each row's. Cells are sorted, so nothing depends on the order of the rows.
    """

    def __init__(self, data: pd.DataFrame, formula: str) -> None:
        self.formula = formula
        self._parsed = parse(formula, data)
        self.frame = pd.DataFrame(
            {name: self._variable(data, name) for name in self._parsed.names},
            index=pd.RangeIndex(len(data)),
        )
        self.factors, self.covariates = factors_and_covariates(self.frame)
        self.cells, self.cell = distinct_rows(self.frame)
        self._check_size()
        built = self._parsed.formula.get_model_matrix(
            self._coded(self.cells), output="numpy", na_action="ignore", context=_FUNCTIONS
        )
        self._specification = built.model_spec
        self.matrix = np.array(built, dtype=float)
        self.coefficients = [self._readable(name) for name in self._specification.column_names]
        self._check_terms(data)

    def rows(self, frame: pd.DataFrame) -> Floats:
        """The design matrix for other combinations of the same variables."""
        for name, functions in self._parsed.transformed.items():
            for wrong, problem in _outside_domain(frame[name].to_numpy(float), functions):
                if wrong.any():
                    raise InputError(f"{name} is {frame[name][wrong].iloc[0]:g}, which {problem}.")
        built = self._specification.get_model_matrix(self._coded(frame), context=_FUNCTIONS)
        return np.array(built, dtype=float)

    def determined(self, known: Mask, rows: Floats) -> Mask:
        """Which `rows` of a design matrix follow, by the formula, from the `known` rows of data."""
        norms = np.linalg.norm(self.matrix, axis=0)
        return spanned(self.matrix[np.unique(self.cell[known])] / norms, rows / norms)

    def needs_positive(self, name: Hashable) -> bool:
        """Whether the formula takes the log or root of this covariate."""
        return bool(self._parsed.transformed.get(name, set()) & {"log", "log10", "sqrt"})

    def _variable(self, data: pd.DataFrame, name: Hashable) -> Any:
        values = columns.column(data, name)
        is_number = pd.api.types.is_numeric_dtype(values) and values.dtype.kind != "b"
        functions = self._parsed.transformed.get(name, set())
        if name in self._parsed.declared_factors and functions:
            raise InputError(f"The formula takes {name} both as a factor and as a number.")
        if name in self._parsed.declared_factors or not (is_number or functions):
            levels = columns.factor(values)
            if name not in self._parsed.declared_factors:
                _refuse_slips(values, levels)
            if len(levels.categories) < 2:
                raise InputError(
                    f"{name} is {levels[0]!s} in every row, so its effect cannot be estimated. "
                    "Leave it out of the formula."
                )
            return levels
        numbers = columns.numbers(values)
        columns.refuse(values, np.abs(numbers) > 1e30, "is too large", "Change its unit.")
        for wrong, problem in _outside_domain(numbers, functions):
            columns.refuse(values, wrong, problem, "Use the number as it is, or C() for a factor.")
        return numbers

    def _coded(self, frame: pd.DataFrame) -> pd.DataFrame:
        coded: dict[str, Any] = {"rows": np.zeros(len(frame))}
        for position, name in enumerate(self._parsed.names):
            values = frame[name]
            if name in self.factors:
                levels = self.frame[name].cat.categories
                values = pd.Categorical.from_codes(levels.get_indexer(values), range(len(levels)))
            coded[f"v{position}"] = values if name in self.factors else values.to_numpy(float)
        return pd.DataFrame(coded)

    def _readable(self, coded: str) -> str:
        def part(match: re.Match[str]) -> str:
            name = self._parsed.names[int(match[1])]
            level = f"[{self.frame[name].cat.categories[int(match[2])]}]" if match[2] else ""
            return f"{name}{level}"

        return re.sub(r"\bv(\d+)\b(?:\[(?:T\.)?(\d+)\])?", part, coded)

    def _check_size(self) -> None:
        names, total = self._parsed.names, 0
        distinct_values = [self.frame[name].nunique() for name in names]
        for term in self._parsed.formula:
            widths = []
            for factor in term.factors:
                if call := re.fullmatch(r"poly\(v(\d+), ?(\d)\)", factor.expr):
                    widths.append(int(call[2]))
                    found = distinct_values[int(call[1])]
                    if found <= widths[-1]:
                        raise InputError(
                            f"{restored(call[0], names)} needs more than {call[2]} different "
                            f"values, and the data have {found}. Lower the degree."
                        )
                elif factor.expr[0] == "v" and names[int(factor.expr[1:])] in self.factors:
                    widths.append(distinct_values[int(factor.expr[1:])])
            total += math.prod(widths)
            most = min(MAX_COEFFICIENTS, MAX_ENTRIES // len(self.frame))
            if total > most:
                raise InputError(
                    f"With {restored(str(term), names)} the formula has up to {total:,} "
                    f"coefficients, above the limit of {most:,} for {len(self.frame):,} rows. "
                    "Give a column with many levels as groups=, or drop an interaction."
                )

    def _check_terms(self, data: pd.DataFrame) -> None:
        scaled = self.matrix / np.maximum(np.linalg.norm(self.matrix, axis=0), 1e-300)
        new = np.zeros(scaled.shape[1])
        new[: min(scaled.shape)] = np.abs(np.diag(np.linalg.qr(scaled, mode="r")))
        if (new < _TOLERANCE).any():
            raise self._confounded(data, scaled, int(np.argmax(new < _TOLERANCE)))
        if not spanned(scaled.T, np.ones((1, len(scaled))))[0]:
            raise InputError(f"The formula {self.formula!r} needs its intercept. Remove 0 or -1.")

    def _confounded(self, data: pd.DataFrame, scaled: Floats, first: int) -> InputError:
        terms = {
            position: restored(str(term), self._parsed.names)
            for term, positions in self._specification.term_indices.items()
            for position in positions
        }
        coded = next(term for term, at in self._specification.term_indices.items() if first in at)
        used = [self._parsed.names[int(code)] for code in re.findall(r"v(\d+)", str(coded))]
        crossed = [name for name in used if name in self.factors]
        if len(crossed) > 1:
            every = pd.MultiIndex.from_product([self.frame[n].cat.categories for n in crossed])
            absent = every.difference(pd.MultiIndex.from_frame(self.cells[crossed]), sort=False)
            if len(absent):
                return InputError(
                    f"The term {terms[first]} cannot be estimated: no row has "
                    f"{' and '.join(map(str, crossed))} = {listed(absent)}. Drop the interaction "
                    "(use + for *), or join those columns into one column of treatments."
                )
        weights = np.linalg.lstsq(scaled[:, :first], scaled[:, first], rcond=None)[0]
        others = {terms[at]: None for at in np.flatnonzero(np.abs(weights) > 1e-6)}
        rivals = listed(name for name in others if name not in ("1", terms[first]))
        affected = (scaled[:, first] != 0)[self.cell]
        rows = columns.name_rows(data, affected if affected.any() else ~affected)
        return InputError(
            f"{terms[first]} cannot be told apart from {rivals or 'the overall level'}: "
            f"{self.coefficients[first]} ({rows}) never varies on its own. Leave one of them out "
            "of the formula, or if it names dishes, lots or blocks give it as groups=."
        )


def factors_and_covariates(frame: pd.DataFrame) -> tuple[list[Any], list[Any]]:
    """The names of the categorical columns, and of the others."""
    factors = [name for name in frame if isinstance(frame[name].dtype, pd.CategoricalDtype)]
    return factors, [name for name in frame if name not in factors]


def spanned(known: Floats, rows: Floats) -> Mask:
    """Which of `rows` are linear combinations of the `known` rows."""
    if not len(known):
        return np.zeros(len(rows), dtype=bool)
    weights = np.linalg.lstsq(known.T, rows.T, rcond=None)[0]
    return np.linalg.norm(known.T @ weights - rows.T, axis=0) <= 1e-6 * np.linalg.norm(rows, axis=1)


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


def _outside_domain(values: Floats, functions: set[str]) -> Iterator[tuple[Any, str]]:
    if functions & {"log", "log10"}:
        yield values <= 0, "has no log"
    if "sqrt" in functions:
        yield values < 0, "has no square root"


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
