"""Filling a table from an expert's few judgements, or from a rule."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import flag, positive, real
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.table import Table

MAX_ROWS = 1_000_000


def elicit(
    net: Network,
    node: str,
    *,
    worst: Any,
    best: Any,
    weights: Mapping[str, Any] | None = None,
    ordered: bool = True,
    experience: float | None = None,
) -> Network:
    """A network in which `node`'s table runs from its `worst` row to its `best`.

    `weights` says how much each parent matters; by default they matter equally. A parent's first
    state is its worst and its last its best, or the other way round if its weight is negative. In
    place of a weight, give {state: points}. A row's points add up to its place between the two.

    If the node's states are `ordered`, and both rows have one peak, the peak slides through the
    states in between. Otherwise a row is a plain mixture. `experience` is the number of cases that
    each of the two rows is worth.

    >>> net = Network.from_arcs([("Rain", "Cover")], states={"Rain": [0, 1, 2], "Cover": [0, 1]})
    >>> net = elicit(net, "Cover", worst=[0.9, 0.1], best=[0.3, 0.7])
    >>> net.tables["Cover"].probabilities.round(2).tolist()
    [[0.9, 0.1], [0.6, 0.4], [0.3, 0.7]]
    """
    table = _table(net, node)
    if table.kind != "chance" or not table.parents:
        raise InputError(f"{table.name} is not a chance node with parents. Use pw.tabulate.")
    worst = _row(net, table, worst, f"{table.name}, worst row")
    best = _row(net, table, best, f"{table.name}, best row")
    places = _places(net, table, weights)
    distinct, row = np.unique(places, return_inverse=True)
    slides = flag(ordered, "ordered") and len(worst) > 2 and all(map(_has_one_peak, (worst, best)))
    between = _moved if slides else _mixed
    probabilities = between(worst, best, distinct[:, None])[row.ravel()].reshape(table.shape)
    probabilities[places == 0], probabilities[places == 1] = worst, best
    # Two ends that are the same are one judgement.
    sources = np.zeros_like(places) if np.array_equal(worst, best) else places
    return _filled(net, table, probabilities, Judgement.of(sources), experience)


def tabulate(
    net: Network,
    node: str,
    rule: Callable[[dict[str, Any]], Any],
    *,
    experience: float | None = None,
) -> Network:
    """A network in which each row of `node`'s table is `rule({parent: state})`.

    The rule gives a state, which is then certain, or a row of probabilities. For a utility node it
    gives a number. `experience` is the number of cases that each different row is worth.

    >>> net = Network.from_arcs([("Rain", "Cover")], states={"Rain": [0, 1], "Cover": ["a", "b"]})
    >>> net = tabulate(net, "Cover", lambda row: "b" if row["Rain"] else [0.8, 0.2])
    >>> net.tables["Cover"].probabilities.tolist()
    [[0.8, 0.2], [0.0, 1.0]]
    """
    table = _table(net, node)
    if not callable(rule):
        raise InputError(
            f"rule is a {type(rule).__name__}. Give a function of the parents' states."
        )
    entries: list[Any] = []
    for states in itertools.product(*table.parent_states or ()):
        place = f"{table.name}, row {rows.describe(table.parents, states) or '(its only one)'}"
        try:
            given = rule(dict(zip(table.parents, states, strict=True)))
        except Exception as error:
            error.add_note(f"The rule was filling in {place}.")
            raise
        entries.append(_row(net, table, given, place) if table.states else real(given, place))
    array = np.reshape(entries, table.shape)
    if not table.states:
        return net.replace(table.replace(utilities=array))
    return _filled(net, table, array, Judgement.of_equal_rows(array), experience)


def _table(net: Network, node: str) -> Table:
    table = as_network(net).tables[net.labels.name(node, utility=True)]
    count = math.prod(table.shape[: len(table.parents)])
    if count > MAX_ROWS:
        raise InputError(f"{table.name} has {count:,} rows, and the limit is {MAX_ROWS:,}.")
    return table


def _filled(
    net: Network, table: Table, probabilities: Floats, judgement: Judgement, experience: Any
) -> Network:
    cases = None if experience is None else positive(experience, "experience")
    filled = table.replace(probabilities=probabilities, judgement=judgement, experience=cases)
    return net.replace(filled)


def _row(net: Network, table: Table, given: Any, place: str) -> Floats:
    """A row of probabilities, from one or from a state."""
    if not isinstance(given, Mapping | pd.Series) and not np.ndim(given):
        reader = net.labels.nodes[table.name]
        if given is None:
            raise InputError(f"{place}: found None. Give a state, or a row of probabilities.")
        try:
            return reader.at_state(reader.state(given)).weights
        except InputError as error:
            raise InputError(f"{place}: {str(error).removeprefix(table.name + ': ')}") from None
    row = rows.floats(rows.in_order(place, table.states, given), place)
    if row.shape != (len(table.states),):
        raise InputError(f"{place}: give a probability for each of {listed(table.states)}.")
    return rows.normalised(row, lambda _: place)


def _places(net: Network, table: Table, weights: Any) -> Floats:
    """Each row's total points, scaled so that the worst row is at 0 and the best at 1."""
    weights = dict.fromkeys(table.parents, 1) if weights is None else weights
    if not isinstance(weights, Mapping):
        raise InputError(f"weights is a {type(weights).__name__}. Give {{parent: weight}}.")
    weights = {net.labels.name(parent): weight for parent, weight in weights.items()}
    if weights.keys() != set(table.parents):
        raise InputError(
            f"{table.name}: weights= names {listed(weights)}, but its parents are "
            f"{listed(table.parents)}. Give each a weight, which may be 0."
        )
    points = []
    for parent in table.parents:
        states, place = net.tables[parent].states, f"{table.name}: the weight of {parent}"
        own = rows.floats(rows.in_order(place, states, weights[parent]), place)
        if own.shape not in ((), (len(states),)) or not np.isfinite(own).all():
            raise InputError(f"{place} must be one number, or one for each of {listed(states)}.")
        points.append(own if own.ndim else own * np.linspace(0, 1, len(states)))
    total = np.asarray(sum(np.ix_(*points)))
    if not np.ptp(total):
        raise InputError(f"{table.name}: with these weights no row is better than another.")
    return ((total - total.min()) / np.ptp(total)).round(12)


def _mixed(worst: Floats, best: Floats, places: Floats) -> Floats:
    return (1 - places) * worst + places * best


def _moved(worst: Floats, best: Floats, places: Floats) -> Floats:
    """Rows with one peak, which slides from that of `worst` to that of `best`.

    A row with one peak is a stack of ever narrower flat layers. Each layer of `worst` slides to the
    layer of `best` at the same depth, so the stack keeps one peak.
    """
    (depths, spans), (other_depths, other_spans) = _layers(worst), _layers(best)
    cuts = np.unique([0, *depths, *other_depths])
    middles = (cuts[1:] + cuts[:-1]) / 2
    starts = spans[np.searchsorted(depths, middles)]
    stops = other_spans[np.searchsorted(other_depths, middles)]
    bounds, cumulative = np.arange(len(worst) + 1), np.zeros(())
    for start, stop, share in zip(starts, stops, np.diff(cuts), strict=True):
        left, right = np.hsplit(_mixed(start, stop, places), 2)
        cumulative = cumulative + share * np.clip((bounds - left) / (right - left), 0, 1)
    return np.diff(cumulative, axis=1)


def _layers(row: Floats) -> tuple[Floats, Floats]:
    """From the peak down: the probability so far, and where each layer starts and ends."""
    heights = np.unique([0, *row])[::-1]
    states = [np.flatnonzero(row >= height) for height in heights[:-1]]
    spans = np.array([(each[0], each[-1] + 1) for each in states], dtype=float)
    depths = np.cumsum(-np.diff(heights) * np.ptp(spans, axis=1))
    return depths / depths[-1], spans


def _has_one_peak(row: Floats) -> bool:
    peak = row.argmax()
    return bool((np.diff(row[: peak + 1]) >= 0).all() and (np.diff(row[peak:]) <= 0).all())
