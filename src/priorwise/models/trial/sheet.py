"""A trial's sheet as one row per dish, whether it came with counts or with a row per seed."""

from numbers import Number
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core import columns
from priorwise.core.arrays import Counts, Positions, distinct_rows
from priorwise.core.errors import InputError, listed
from priorwise.core.options import whole
from priorwise.core.words import Words
from priorwise.models.design.formula import parse
from priorwise.models.design.groups import factors, read_groups
from priorwise.models.design.matrix import Design
from priorwise.models.records import VERSION

MAX_DISHES = 500_000


class FinalCounts(NamedTuple):
    labels: list[str]
    successes: Counts
    trials: Counts
    design: Design
    groups: pd.DataFrame
    words: Words


def read_dishes(
    data: pd.DataFrame,
    successes: str,
    trials: str | int | None,
    formula: str,
    groups: list[str],
    dish: list[str],
    words: Words,
    version: int = VERSION,
) -> FinalCounts:
    """Check every column that the model uses."""
    outcome = columns.column(data, successes)
    if not len(data):
        raise InputError("data has no rows.")
    if len(data) > MAX_DISHES and trials is not None:
        raise _too_many(len(data), words)
    used = parse(formula, data).names
    grouped, explained = read_groups(data, groups, used), columns.find(data, successes)
    if explained in used or explained in grouped:
        raise InputError(f"{explained} is what the model explains, so it cannot also explain it.")
    identity, which = distinct_rows(factors(data, dish))
    if trials is None:
        germinated, sown = _seeds(outcome, which, bool(dish), words)
        design = Design(data, formula)
        first = np.unique(which, return_index=True)[1]
        if len(first) > MAX_DISHES:
            raise _too_many(len(first), words)
        for name, values in [*design.frame.items(), *grouped.items()]:
            column = columns.column(data, name) if name in data else values.set_axis(data.index)
            _check_constant(column, values.to_numpy(), first[which], dish, words)
        data, grouped, which = data.iloc[first], grouped.iloc[first], which[first]
    else:
        if isinstance(trials, str) and columns.find(data, trials) == columns.find(data, successes):
            raise InputError(
                f"successes and trials are both {successes}. Give trials= the whole number of "
                f"{words.subjects}."
            )
        if trials == 1 and not pd.api.types.is_numeric_dtype(outcome):
            outcome = pd.Series(columns.outcomes(outcome), data.index, name=outcome.name)
        germinated, sown = columns.successes_and_trials(
            outcome, _trials(data, trials), words.subjects
        )
        if dish:
            advice = f"Give each {words.replicate} one row, or name more columns in dish=."
            repeated = pd.Series(which).duplicated(keep=False)
            columns.refuse(columns.column(data, dish[0]), repeated, "is used twice", advice)
    if not sown.any():
        raise InputError(f"{trials} is 0 in every row, so there is nothing to fit.")
    names = identity.iloc[which].itertuples(index=False) if dish else ((at,) for at in data.index)
    labels = [" ".join(map(str, name)) for name in names]
    design = Design(data, formula, version)
    return FinalCounts(labels, germinated, sown, design, grouped.reset_index(drop=True), words)


def with_sown(
    data: pd.DataFrame, successes: str, failures: list[str], trials: object, words: Words
) -> tuple[pd.DataFrame, str]:
    """`data` with a column of the seeds sown, from those that did and did not germinate."""
    names = [columns.find(data, name) for name in (successes, *failures)]
    if trials is not None or len(set(names)) < max(len(names), 2):
        raise InputError(
            "failures must name other columns than successes, each once, in place of trials=."
        )
    name = " + ".join(map(str, names))
    sown = sum(columns.counts(columns.column(data, each), words.subjects) for each in names)
    return data.assign(**{name: sown}), name


def viable_seeds(
    data: pd.DataFrame,
    counts: FinalCounts,
    successes: str,
    nonviable: list[str],
    failures: list[str],
) -> Counts:
    """The seeds that germinated, or that a cut or stain test found alive."""
    names, subjects = [columns.find(data, name) for name in nonviable], counts.words.subjects
    if len({*names, columns.find(data, successes)}) <= len(names):
        raise InputError("nonviable must name other columns than successes, each once.")
    if failures and not set(names) <= {columns.find(data, name) for name in failures}:
        raise InputError(
            f"It is unclear whether failures include the nonviable {subjects}. If they do not, "
            "list those columns in failures too. If they do, give the totals as trials= instead."
        )
    if len(data) != len(counts.trials):
        raise InputError("nonviable needs rows of counts, with trials=.")
    dead = sum(columns.counts(columns.column(data, name), subjects) for name in names)
    viable = counts.trials - dead
    if (excess := counts.successes > viable).any():
        problem = (
            f"is more than the number of {subjects} less {listed(names)} ({viable[excess][0]})"
        )
        advice = f"Do not count {subjects} as both {counts.words.outcome} and nonviable."
        columns.refuse(columns.column(data, successes), excess, problem, advice)
    if not viable.any():
        raise InputError(f"No {subjects} were viable. Leave out nonviable= for an upper bound.")
    return viable


def _too_many(dishes: int, words: Words) -> InputError:
    return InputError(
        f"There are {dishes:,} {words.replicates}, above the limit of {MAX_DISHES:,}."
    )


def _trials(data: pd.DataFrame, trials: str | int) -> pd.Series:
    if isinstance(trials, Number):
        return pd.Series(whole(trials, "trials", least=1), data.index, name="trials")
    return columns.column(data, trials)


def _seeds(outcome: pd.Series, dish: Positions, named: bool, words: Words) -> tuple[Counts, Counts]:
    if pd.api.types.is_numeric_dtype(columns.complete(outcome)):
        advice = (
            f"For counts, give the whole number of {words.subjects} as trials=. A percentage or "
            "proportion cannot be analysed without it, since 7 of 10 says less than 70 of 100."
        )
        columns.refuse(outcome, ~outcome.astype(float).isin([0, 1]), "is not 0 or 1", advice)
    germinated = columns.outcomes(outcome)
    if not named:
        raise InputError(
            f"With a row for each of the {words.subjects}, give dish=, the column that says which "
            f"{words.replicate} each was in. If every one was on its own, give trials=1."
        )
    return np.bincount(dish, germinated).astype(np.int64), np.bincount(dish)


def _check_constant(
    column: pd.Series, values: NDArray, first: Positions, dish: list[str], words: Words
) -> None:
    advice = (
        f"If these are different {words.replicates}, give dish={[*dish, column.name]}. If "
        f"{column.name} belongs to each of the {words.subjects}, give trials=1 and "
        f"groups={dish[-1]!r} in place of dish=."
    )
    problem = f"differs from the rest of its {words.replicate}"
    columns.refuse(column, values != values[first], problem, advice)
