"""Taking counts, numbers and labels from users' columns, or saying which row is wrong."""

import re
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core import cells, origin
from priorwise.core.arrays import Counts, Floats, Mask
from priorwise.core.errors import InputError, listed, unknown

# Beyond this, float64 log-densities lose the digits that tell one value of p from the next.
MAX_SEEDS = 10**12
# The index of a number that the user typed, and that is in no table.
NO_ROW = pd.Index([""])

_OUTCOMES = dict.fromkeys(["1", "1.0", "yes", "y", "true"], 1)
_OUTCOMES |= dict.fromkeys(["0", "0.0", "no", "n", "false"], 0)
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_PERCENT = re.compile(r"%|per ?cent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)
# What programs write in place of a label. Case matters: Na is sodium.
_NO_LABEL = re.compile(r"NA|N/A|n/a|NaN|nan|<NA>|#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)")
# A number with a mark or a hedge added, such as "25?" or "ca. 25".
_SPOILT = re.compile(r"(?i)((about|approx|ca?|circa)\W+|[^\w<>≤≥+]*)\d+([.,]\d+)?[^\w+]*|\W+")
# A number among words, such as "25 °C".
_WITH_WORDS = re.compile(r"\D*?(-?\d+(?:\.\d+)?)\D*")


def check_frame(data: object) -> None:
    """Refuse anything but a DataFrame."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"data is a {type(data).__name__}. Give a DataFrame, as pw.read_data(path) returns."
        )


def as_pandas(data: Any) -> Any:
    """A table from polars or Arrow as a pandas DataFrame. Anything else stays as it is."""
    return data.to_pandas() if hasattr(data, "to_pandas") else data


def find(data: pd.DataFrame, name: Hashable) -> Hashable:
    """What `data` calls the column `name`, which may differ in case, spaces or underscores."""
    check_frame(data)
    names = data.columns.tolist()
    found = [known for known in names if isinstance(name, Hashable) and known == name]
    found = found or [names[position] for position in cells.Names(names).find(name)]
    if len(found) > 1:
        raise InputError(f"Several columns are called {name!r}. Give each its own name.")
    if found:
        return found[0]
    source = origin.origin_of(data)
    if source is not None and cells.folded(name) in source.left_out:
        raise InputError(source.left_out[cells.folded(name)])
    raise unknown("column", name, names)


def column(data: pd.DataFrame, name: Hashable) -> pd.Series:
    """The column called `name`, under that spelling."""
    found = find(data, name)
    values = data[found].rename(name)
    # Numbers are held as objects after `.T`, and a database gives Decimals.
    if values.dtype == object and pd.api.types.infer_dtype(values) in _NUMBERS:
        values = pd.to_numeric(values)
    origin.remember(values, data)
    return values


def name_rows(values: pd.Series | pd.DataFrame, chosen: Mask) -> str:
    """The chosen rows in words: "rows 5, 9 of trial.csv" if that is known, else by their index."""
    if place := origin.place(values, chosen):
        return place
    plain = "row" if chosen.sum() == 1 else "rows"
    # For a table from a file, "row 3" would be mistaken for the file's own row 3.
    word = values.index.name or ("index" if origin.KEY in values.attrs else plain)
    return f"{word} {listed(values.index[chosen])}"


def refuse(values: pd.Series, wrong: Any, problem: str, advice: str) -> None:
    """Raise an InputError that names the column, the rows and the first value, if any is wrong."""
    wrong = np.asarray(wrong, dtype=bool)
    if not wrong.any():
        return
    value = values[wrong].iloc[:1].tolist()[0]
    found = "is missing" if pd.isna(value) else f"is {value!r}, which {problem}"
    first = " (the first of these)" if wrong.sum() > 1 and not pd.isna(value) else ""
    place = "" if values.index.equals(NO_ROW) else f"{name_rows(values, wrong)}: "
    raise InputError(f"{place}{values.name}{first} {found}. {advice}")


def complete(values: pd.Series) -> pd.Series:
    """`values`, if none is missing."""
    refuse(values, values.isna(), "", "Fill it in, or remove the row yourself if it is not needed.")
    return values


def numbers(
    values: pd.Series, *, infinite: bool = False, advice: str = "Give a number alone, with no unit."
) -> Floats:
    """`values` as floats, all finite unless `infinite`. `advice` is for a cell with other text."""
    if pd.api.types.is_numeric_dtype(complete(values)):
        result = values.to_numpy(dtype=float)
    else:
        result = _parsed(values, advice)
    refuse(values, np.isinf(result) & (not infinite), "is not finite", "Give a finite number.")
    return result


def _parsed(values: pd.Series, advice: str) -> Floats:
    codes, texts = pd.factorize(complete(tidied(values)))
    point, comma = (np.array([cells.number(text, mark) for text in texts]) for mark in ".,")
    neither = np.isnan(point) & np.isnan(comma)
    refuse(values, neither[codes], "is not a number", advice)
    advice = "Write the column's numbers alike, with no thousands separators."
    has_comma = np.array(["," in text for text in texts], dtype=bool) | np.isnan(point)
    refuse(values, has_comma[codes], "is text, and its separator could mean two things", advice)
    return point[codes]


def outcomes(values: pd.Series) -> Counts:
    """One seed a row, as 1 or 0, from 1/0, yes/no, y/n or true/false in any case."""
    codes, labels = pd.factorize(complete(tidied(values)))
    result = np.array([_OUTCOMES.get(cells.folded(label), -1) for label in labels], np.int64)[codes]
    advice = "With one row for each, give 1/0, yes/no or true/false. For counts, give trials= too."
    refuse(values, result < 0, "is not a yes or a no", advice)
    return result


def counts(values: pd.Series, subjects: str = "seeds") -> Counts:
    """`values` as numbers of `subjects`."""
    given = numbers(values)
    # A count computed as 0.29 * 100 misses 29 by rounding error alone.
    rounded = np.rint(given)
    advice = f"Give the number of {subjects}, not a proportion or a percentage."
    refuse(values, np.abs(given - rounded) > 1e-9, "is not a whole number", advice)
    refuse(values, rounded < 0, "is negative", f"Give the number of {subjects}.")
    refuse(values, rounded > MAX_SEEDS, f"is above the limit of {MAX_SEEDS:,}", "Check it.")
    return rounded.astype(np.int64)


def successes_and_trials(
    successes: pd.Series, trials: pd.Series, subjects: str = "seeds"
) -> tuple[Counts, Counts]:
    """Both columns as counts, with no more successes than trials in any row."""
    germinated, sown = counts(successes, subjects), counts(trials, subjects)
    # Whole percentages look like counts, and would be taken for more seeds than were sown.
    if _PERCENT.search(str(successes.name)):
        advice = f"Give the numbers of {subjects}. If these are such numbers, rename the column."
        refuse(successes, germinated > 0, "is headed as a percentage", advice)
    excess = germinated > sown
    if excess.any():
        problem = f"is more than {trials.name} ({sown[excess][0]})"
        refuse(successes, excess, problem, "Check the counts, and that they are not swapped.")
    return germinated, sown


def factor(values: pd.Series) -> pd.Categorical:
    """`values` as levels, sorted unless they are categorical already.

    Stray spaces are dropped. What may be a slip or may be meant is refused unless the column is
    categorical: Bean and bean (or the genotypes Aa and aa), 0.5 and 0.50, and NA.
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.Categorical(complete(values)).remove_unused_categories()
    if pd.api.types.is_numeric_dtype(values):
        return pd.Categorical(complete(values))
    labels = tidied(values)
    levels = pd.Categorical(complete(labels))
    keep = (
        f"read the file with labels=[{values.name!r}], or make the column categorical "
        "with .astype('category')."
    )
    refuse(
        labels,
        labels.isin([level for level in levels.categories if _NO_LABEL.fullmatch(level)]),
        "marks a missing value",
        f"Fill it in or remove the row. If it really is a label, {keep}",
    )
    _refuse_twins(labels, str.casefold, "differs only by case from", keep)
    _refuse_twins(labels, lambda label: cells.folded(label).rstrip(".,;"), "is nearly", keep)
    # 1.1 and 1.10 are two labels if dishes are numbered 1.1, ... 1.9, 1.10. Otherwise, as with a
    # dose typed as 0.5 and 0.50, they are a slip.
    if not any(
        re.fullmatch(r"\d+\.9", level) and f"{level[:-1]}10" in levels.categories
        for level in levels.categories
    ):
        _refuse_twins(labels, _as_number, "is the same number as", keep)
    _refuse_spoilt_numbers(labels, keep)
    return levels


def tidied(values: pd.Series) -> pd.Series:
    """`values` as text with no stray spaces. What is left empty is missing."""
    mixed = pd.api.types.is_object_dtype(values)
    codes, labels = pd.factorize(values.map(str, na_action="ignore") if mixed else values)
    texts = [cells.tidy(label) or None for label in labels.astype(str)]
    result = pd.Series(np.array([*texts, None], object)[codes], values.index, name=values.name)
    result.attrs = values.attrs
    return result


def _as_number(label: str) -> Hashable:
    value = cells.number(label)
    # Codes such as 1E3 and 10E2, or long barcodes, are equal as floats only by accident.
    return label if np.isnan(value) or (cells.is_code(label) and label[0] != "0") else value


def _refuse_spoilt_numbers(labels: pd.Series, keep: str) -> None:
    """One "ca. 25" or "25 °C" among numbers must not turn a covariate into a factor."""
    uses = labels.value_counts().to_dict()
    not_numbers = [label for label in uses if np.isnan(cells.number(label))]
    if len(not_numbers) == len(uses):
        return
    for label in not_numbers:
        inner = _WITH_WORDS.fullmatch(label)
        if _SPOILT.fullmatch(label) or (inner and uses[label] < uses.get(inner[1], 0)):
            advice = f"Give a number alone. If it really is a label, {keep}"
            refuse(labels, labels == label, "is not a number like the others", advice)


def _refuse_twins(labels: pd.Series, key: Callable[[str], Hashable], how: str, keep: str) -> None:
    commonest: dict[Hashable, str] = {}
    for label in labels.value_counts().index:
        twin = commonest.setdefault(key(label), label)
        if twin != label:
            advice = f"Spell them alike. If they really are different, {keep}"
            refuse(labels, labels == label, f"{how} {twin!r}", advice)
