"""What each dish's counts can say about when its seeds germinate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.errors import InputError
from priorwise.models.design.matrix import Design, spanned
from priorwise.results.estimate import Floats
from priorwise.scores.scores import Scores

# With fewer seeds than this, all of them coming before the first count may be chance.
_ENOUGH_SEEDS = 5


@dataclass(frozen=True)
class Timing:
    """Arrays by dish, except `dish`, `start`, `end` and `count`, which are by interval.

    A dish is not `timed` if its treatment had no germination, or had it all before the first
    count, and the formula gives that treatment a timing of its own. Any early enough (or late
    enough) curve would fit it, and NUTS diverges against the edge of that region. So such a dish
    counts as finished, its timing is left to the prior, and no answer uses that timing. An empty
    dish whose maximum is shared with others stays timed, since only lateness can explain it.
    """

    dish: NDArray[np.intp]
    start: Floats
    end: Floats
    count: NDArray[np.int64]
    first: Floats
    last: Floats
    germinated: NDArray[np.int64]
    timed: NDArray[np.bool_]
    # The log of each interval's middle.
    log_middle: Floats
    # Of each dish's treatment: the log time at which its curve is best known, and the variance of
    # log time among its seeds, with the blur of the intervals.
    anchor: Floats
    variance: Floats
    # The share of the treatment's germination that had come by the anchor.
    by_anchor: Floats
    # Of each dish's treatment: the span in which all its seeds germinated.
    earliest: Floats
    latest: Floats
    in_one_interval: NDArray[np.bool_]
    # Whether the treatment was counted at only one time, or most of its seeds came at the last.
    no_end_seen: NDArray[np.bool_]


def timing_of(scores: Scores, design: Design, of_maximum: Design) -> Timing:
    """`design` is that of the timing, whose cells are the treatments."""
    dish, count = scores.table["dish"].to_numpy(np.intp), scores.table["count"].to_numpy(np.int64)
    start, end = scores.table["start"].to_numpy(float), scores.table["end"].to_numpy(float)
    openers = np.flatnonzero(np.diff(dish, prepend=-1))
    germinated = np.add.reduceat(count, openers)
    first, last = end[openers], np.maximum.reduceat(end, openers)
    log_middle = np.log((start + end) / 2)
    if first.min() == last.max():
        raise InputError(
            f"Every dish was counted only once, at {clock(last[0], scores.unit)}, which says "
            "nothing about timing. For final counts, use pw.Trial."
        )

    def among_replicates(values: NDArray[Any], how: str) -> NDArray[Any]:
        return pd.Series(values).groupby(design.cell).transform(how).to_numpy()

    def by_treatment(reduce: np.ufunc, values: Floats, empty: float) -> Floats:
        found = np.full(len(design.cells), empty)
        reduce.at(found, design.cell[dish[count > 0]], values[count > 0])
        return found[design.cell]

    seeds = by_treatment(np.add, 1.0 * count, 0.0)
    last_start = by_treatment(np.maximum, start, 0.0)
    # Only a later count, or a dish with no seed left, shows that germination had stopped.
    soonest = among_replicates(first, "min")
    stopped = (first == soonest) & ((last > first) | (germinated == scores.trials))
    early = (last_start == 0) & (seeds >= _ENOUGH_SEEDS) & among_replicates(stopped, "any")
    empty = (seeds == 0) & ~follows(of_maximum, seeds > 0, of_maximum.matrix)[of_maximum.cell]
    last_but_one = among_replicates(np.maximum.reduceat(start, openers), "max")
    mostly_last = by_treatment(np.add, 1.0 * count * (end > last_but_one[dish]), 0.0) > seeds / 2
    revisited = among_replicates(last > first, "any")

    def mean(values: Floats, weights: Floats, otherwise: Floats | float, pull: float) -> Floats:
        total = by_treatment(np.add, weights * values, 0.0) + pull * otherwise
        return total / (by_treatment(np.add, weights, 0.0) + pull)

    middle = mean(log_middle, 1.0 * count, 0.0, 1e-9)
    blur = (2 * (end - start) / (end + start)) ** 2 / 12
    running = np.cumsum(count) - (np.cumsum(germinated) - germinated)[dish]
    straddling = running * (1 - running / np.maximum(germinated, 1)[dish])
    anchor = mean(np.log(end), straddling, middle, 0.1)
    passed = np.clip((np.exp(anchor)[dish] - start) / (end - start), 0, 1)
    return Timing(
        dish=dish,
        start=start,
        end=end,
        count=count,
        first=first,
        last=last,
        germinated=germinated,
        timed=follows(design, ~(early | empty), design.matrix)[design.cell],
        log_middle=log_middle,
        anchor=anchor,
        by_anchor=mean(passed, 1.0 * count, 0.5, 1),
        variance=mean((log_middle - middle[dish]) ** 2 + blur, 1.0 * count, 0.1, 1),
        earliest=by_treatment(np.minimum, start, np.inf),
        latest=by_treatment(np.maximum, end, 0.0),
        in_one_interval=(
            revisited & (seeds > 0) & (last_start < by_treatment(np.minimum, end, np.inf))
        ),
        no_end_seen=(soonest == among_replicates(last, "max")) | (revisited & mostly_last),
    )


def follows(design: Design, known: NDArray[np.bool_], rows: Floats) -> NDArray[np.bool_]:
    """Which `rows` of a design matrix the formula settles, given the `known` dishes."""
    norms = np.linalg.norm(design.matrix, axis=0)
    return spanned(design.matrix[np.unique(design.cell[known])] / norms, rows / norms)


def clock(time: float, unit: str) -> str:
    """A time in words, such as "1 day" or "36 hours"."""
    # A short unit is a symbol, whose s is no plural.
    singular = time == 1 and len(unit) > 3
    return f"{time:g} {unit.removesuffix('s') if singular else unit}".strip()
