"""An Estimate's numbers as a paper gives them: to the precision that their interval supports."""

import math

import pandas as pd

from priorwise.results.estimate import COLUMNS, Estimate

_UNITS = {"proportion": "%", "points": " percentage points"}
_MOST_EXTRA_DIGITS = 2


def unit_of(estimate: Estimate) -> str:
    """What follows a number."""
    return _UNITS.get(estimate.scale, f" {estimate.unit}".rstrip())


def rounded(estimate: Estimate) -> pd.DataFrame:
    """The table that prints, with each row to two figures of its interval's width."""
    table, summary = estimate.formatted(), estimate.summary()[COLUMNS]
    if estimate.scale in _UNITS:
        summary = 100 * summary
    edges = [0.0, 100.0] if estimate.scale == "proportion" else [estimate.no_effect or 0.0]
    cells = table[COLUMNS].to_numpy(dtype=object, copy=True)
    for text, row in zip(cells, summary.to_numpy(), strict=True):
        decimals = _decimals(row[2:].tolist(), edges)
        for at, (column, value) in enumerate(zip(COLUMNS, row, strict=True)):
            is_whole = estimate.scale == "count" and column not in ("mean", "sd")
            if math.isfinite(value):
                text[at] = _written(value, 0 if is_whole else decimals)
    return table.assign(**dict(zip(COLUMNS, cells.T, strict=True)))


def in_words(row: pd.Series, unit: str) -> str:
    """A row of `rounded`, such as "6.4 days (5.6 to 7.3)"."""
    median, lower, upper = row[["median", "lower", "upper"]]
    endless = ("inf", "never")
    if lower == upper == "-":
        return "the data do not determine this"
    if lower in endless:
        return "very probably never reached"
    if lower == "-inf" and upper in endless:
        return "the data set no limit to this"
    if upper in endless:
        span = f"at least {lower}{unit}, with no upper limit"
    elif lower == "-inf":
        span = f"at most {upper}{unit}, with no lower limit"
    elif median == "-":
        span = f"between {lower} and {upper}{unit}"
    else:
        span = f"{lower} to {upper}"
    if median == "-":
        return f"the data give only bounds: {span}"
    if median in endless:
        return f"more likely than not never reached; {span}"
    return f"{median}{unit} ({span})"


def _decimals(median_and_ends: list[float], edges: list[float]) -> int:
    """More digits are kept where a value would be rounded to 0%, 100% or no effect."""
    finite = [value for value in median_and_ends if math.isfinite(value)]
    size = max(finite, default=0) - min(finite, default=0) or max(map(abs, finite), default=0)
    if not size:
        return 0
    usual = decimals = 1 - math.floor(math.log10(size))
    while decimals < usual + _MOST_EXTRA_DIGITS and any(
        value not in edges and round(value, decimals) in edges for value in finite
    ):
        decimals += 1
    return max(decimals, 0)


def _written(value: float, decimals: int) -> str:
    if decimals > 10 or abs(value) >= 1e12:
        return f"{value:.3g}"
    return f"{round(value, decimals) + 0:,.{decimals}f}"
