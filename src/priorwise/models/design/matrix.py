"""A formula applied to data: the distinct treatments and their design matrix."""

import copy
import math
import re
from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

import formulaic
import numpy as np
import pandas as pd

from priorwise.core import columns
from priorwise.core.arrays import Floats, Mask, distinct_rows
from priorwise.core.errors import InputError, listed
from priorwise.models.design.aliasing import added_by, independent, spanned, unit_columns
from priorwise.models.design.bulk import drawn_in
from priorwise.models.design.formula import parse, restored
from priorwise.models.design.variables import (
    LOGS,
    factors_and_covariates,
    outside_domain,
    read_variables,
)
from priorwise.models.records import VERSION

MAX_COEFFICIENTS = 1000
MAX_ENTRIES = 25_000_000
# Under a log, a dose of 0 stands at this share of the lowest dose, where a curve is at its limit.
_CONTROL = 1e-6
# formulaic has the others built in.
_FUNCTIONS = {"sqrt": np.sqrt}


class Effect(NamedTuple):
    """A main effect or an interaction, apart from the lower ones that it contains.

    `to_axes` takes a row of the design matrix to orthogonal contrasts, whose squares add up to 1
    on average. So they do not depend on the reference level or on a covariate's units.
    """

    variables: list[Hashable]
    to_axes: Floats

    @property
    def name(self) -> str:
        return ":".join(map(str, self.variables))


class Design:
    """`frame` holds the formula's columns, factors as categoricals and covariates as floats.

    Rows that agree in all of them share a cell. `matrix` has one row per cell, and `cell` gives
    each row's. Cells are sorted, so nothing depends on the order of the rows. Where a combination
    of levels has no dish, the columns that only it could determine are left out.

    The `continuous` covariates are those with over two values, which a curve runs through.
    """

    def __init__(self, data: pd.DataFrame, formula: str, version: int = VERSION) -> None:
        self.formula, self.version = formula, version
        self._parsed = parse(formula, data)
        self.frame = read_variables(data, self._parsed)
        self.factors, self.covariates = factors_and_covariates(self.frame)
        self.continuous = [
            name for name in self.covariates if version == 1 or self.frame[name].nunique() > 2
        ]
        self.logged = [name for name, of in self._parsed.transformed.items() if of & LOGS]
        self.controlled = [name for name in self.logged if (self.frame[name] == 0).any()]
        self.cells, self.cell = distinct_rows(self.frame)
        self._check_size()
        self.build(self._parsed.formula)
        self._check_terms(data)

    @property
    def discrete(self) -> list[Any]:
        """The factors, and the numbers that take only two values."""
        return [name for name in self.frame if name not in self.continuous]

    @property
    def is_incomplete(self) -> bool:
        """Whether the formula names combinations that the data say nothing of."""
        return not self._kept.all()

    @cached_property
    def bulk(self) -> pd.DataFrame:
        """The cells as a prior sees them, with each covariate's outlying values drawn in."""
        cells = self.cells.copy()
        if self.version == 1:
            return cells
        for name in self.continuous:
            if name in self.logged:
                cells[name] = np.exp(drawn_in(np.log(self._numbers(cells[name]))))
            else:
                cells[name] = drawn_in(cells[name].to_numpy())
        return cells

    @property
    def bulk_matrix(self) -> Floats:
        return self.matrix if self.bulk.equals(self.cells) else self.rows(self.bulk)

    def remarks(self) -> list[str]:
        """Sentences on what the formula alone does not show."""
        lines = [f"{name} 0 is the limit of the curve." for name in self.controlled]
        if self.is_incomplete:
            lines.append("Combinations that the data say nothing of are left out.")
        return lines

    def spread_of_logs(self) -> float:
        """The greatest SD among the cells of the natural log of a covariate that is under a log."""
        names = [name for name in self.logged if name in self.continuous]
        return max((float(np.log(self._numbers(self.bulk[n])).std()) for n in names), default=0.0)

    def rows(self, frame: pd.DataFrame) -> Floats:
        """The design matrix for other combinations of the same variables."""
        return self._all_columns(frame)[:, self._kept]

    def estimable(self, frame: pd.DataFrame) -> Mask:
        """Which of these combinations follow, by the formula, from those in the data."""
        if not self.is_incomplete:
            return np.ones(len(frame), dtype=bool)
        norms = np.where(self._full.any(axis=0), np.linalg.norm(self._full, axis=0), 1)
        return spanned(self._full / norms, self._all_columns(frame) / norms)

    def determined(self, known: Mask, rows: Floats) -> Mask:
        """Which `rows` of a design matrix follow, by the formula, from the `known` rows of data."""
        norms = np.linalg.norm(self.matrix, axis=0)
        return spanned(self.matrix[np.unique(self.cell[known])] / norms, rows / norms)

    def needs_positive(self, name: Hashable) -> bool:
        """Whether the formula takes the log or root of this covariate."""
        return bool(self._parsed.transformed.get(name, set()) & {*LOGS, "sqrt"})

    def effects(self, known: Mask | None = None) -> list[Effect]:
        """The main effects and interactions, the simplest first, among the `known` rows of data."""
        full = self._all_columns(self.bulk)
        columns_of: dict[frozenset[int], list[int]] = {}
        for term, positions in self._specification.term_indices.items():
            columns_of.setdefault(self._codes(term), []).extend(positions)
        norms, effects = np.linalg.norm(full[:, self._kept], axis=0), []
        if known is not None:
            full = full[np.unique(self.cell[known])]
        for codes in sorted(filter(None, columns_of), key=lambda each: (len(each), sorted(each))):
            lower = [at for other, of in columns_of.items() if other < codes for at in of]
            others = np.column_stack([np.ones(len(full)), full[:, lower]])
            axes = added_by(full[:, columns_of[codes]], others)
            if axes.size:
                axes = axes * np.sqrt(len(full) / axes.shape[1])
                weights = np.linalg.lstsq(full[:, self._kept] / norms, axes, rcond=None)[0]
                names = [self._parsed.names[code] for code in sorted(codes)]
                effects.append(Effect(names, weights / norms[:, None]))
        return effects

    def restricted_to(self, names: list[Any]) -> Design:
        """The same cells, under the formula with all other variables struck out."""
        terms = [
            ":".join(
                factor.expr
                for factor in term.factors
                if all(self._parsed.names[code] in names for code in self._codes(factor))
            )
            for term in self._parsed.formula
        ]
        level = copy.copy(self)
        level.build(formulaic.Formula(" + ".join(["1", *filter(None, terms)])))
        return level

    def build(self, formula: Any) -> None:
        """Make the matrix for a formula over the coded names."""
        built = formula.get_model_matrix(
            self._coded(self.cells), output="numpy", na_action="ignore", context=_FUNCTIONS
        )
        self._specification, self._full = built.model_spec, np.array(built, dtype=float)
        self._kept = independent(self._full)
        self.matrix = self._full[:, self._kept]
        names = np.array(self._specification.column_names)[self._kept]
        self.coefficients = [self._readable(name) for name in names.tolist()]

    def _all_columns(self, frame: pd.DataFrame) -> Floats:
        for name, functions in self._parsed.transformed.items():
            values = frame[name].to_numpy(float)
            for wrong, problem in outside_domain(values, functions, name in self.controlled):
                if wrong.any():
                    raise InputError(f"{name} is {values[wrong][0]:g}, which {problem}.")
        built = self._specification.get_model_matrix(self._coded(frame), context=_FUNCTIONS)
        return np.array(built, dtype=float)

    def _coded(self, frame: pd.DataFrame) -> pd.DataFrame:
        coded: dict[str, Any] = {"rows": np.zeros(len(frame))}
        for position, name in enumerate(self._parsed.names):
            if name in self.factors:
                levels = self.frame[name].cat.categories
                codes = levels.get_indexer(frame[name])
                coded[f"v{position}"] = pd.Categorical.from_codes(codes, range(len(levels)))
            else:
                coded[f"v{position}"] = self._numbers(frame[name])
        return pd.DataFrame(coded)

    def _numbers(self, values: pd.Series) -> Floats:
        numbers = values.to_numpy(float)
        if values.name not in self.controlled:
            return numbers
        doses = self.cells[values.name]
        return np.where(numbers == 0, _CONTROL * doses[doses > 0].min(), numbers)

    @staticmethod
    def _codes(term: Any) -> frozenset[int]:
        """The positions among the formula's names of those in a term."""
        return frozenset(int(code) for code in re.findall(r"v(\d+)", str(term)))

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
        scaled = unit_columns(self._full)
        if self.is_incomplete:
            self._check_main_effects(data, scaled)
        if not spanned(scaled.T, np.ones((1, len(scaled))))[0]:
            raise InputError(f"The formula {self.formula!r} needs its intercept. Remove 0 or -1.")

    def _check_main_effects(self, data: pd.DataFrame, scaled: Floats) -> None:
        """Refuse a variable that adds nothing to the other main effects."""
        main = {t: at for t, at in self._specification.term_indices.items() if len(t.factors) == 1}
        names = {at: restored(str(t), self._parsed.names) for t, of in main.items() for at in of}
        for own in reversed(main.values()):
            others = [at for at in names if at not in own]
            if names[own[0]] == "1" or added_by(scaled[:, own], scaled[:, others]).size:
                continue
            weights = np.linalg.lstsq(scaled[:, others], scaled[:, own[0]], rcond=None)[0]
            used = (names[at] for at in np.array(others, int)[np.abs(weights) > 1e-6])
            rivals = listed(name for name in dict.fromkeys(used) if name != "1")
            affected = (scaled[:, own[0]] != 0)[self.cell]
            rows = columns.name_rows(data, affected if affected.any() else ~affected)
            column = self._readable(self._specification.column_names[own[0]])
            raise InputError(
                f"{names[own[0]]} cannot be told apart from {rivals or 'the overall level'}: "
                f"{column} ({rows}) never varies on its own. Leave one of them out of the formula, "
                "or if it names replicates, lots or blocks give it as groups=."
            )
