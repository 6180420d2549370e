"""A naive Bayes classifier from a table of cases."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from priorwise.core import columns
from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import as_list
from priorwise.networks.cases import column_states
from priorwise.networks.cases.encoding import Cases
from priorwise.networks.cases.weights import weighted
from priorwise.networks.learning.learn import learn
from priorwise.networks.network import Network, Nodes
from priorwise.networks.nodes.table import Table


def naive_bayes(
    cases: Cases,
    target: str,
    *,
    features: Nodes | None = None,
    ignore: Nodes | None = None,
    bins: int | Mapping[str, Any] = column_states.BINS,
    prior: float | None = None,
    weights: Any = None,
) -> Network:
    """A learnt network in which `target` is the one parent of every other column.

    A column that looks like an identifier is left out with a warning, unless `features` lists it.
    Measurements are cut into `bins` with about as many cases each, or by {column: number or edges}.
    `prior`, `weights` and `ignore` are as for `learn`.

    >>> seen = {"species": ["a", "a", "b"], "hairy": [True, True, False]}
    >>> net = naive_bayes(seen, "species", prior=1)
    >>> round(net.odds("species", "a", "b", {"hairy": True}).value, 3)
    3.375
    """
    frame, case_weights = weighted(cases, weights, ignore=ignore)
    if not case_weights.all():
        frame, case_weights = frame[case_weights > 0], case_weights[case_weights > 0]
    heading = columns.find(frame, target)
    classes = class_column(frame, heading)
    chosen = _features(frame, heading, features, ignore)
    usual = column_states.BINS if isinstance(bins, Mapping) else column_states.number_of_bins(bins)
    own = {columns.find(frame, k): v for k, v in bins.items()} if isinstance(bins, Mapping) else {}
    checked: column_states.Checked = {}
    tables = [Table(str(heading), column_states.Column(classes).levels(checked))]
    for name, column in chosen.items():
        states = column.states(case_weights, own.get(name), usual, checked)
        tables.append(Table(str(name), parents=str(heading), **states))
    structure = Network(tables, title=f"Naive Bayes classifier of {heading}")
    used = frame[[heading, *chosen]]
    learnt = learn(structure, used, prior=prior, weights=case_weights)
    left_out = tuple(str(name) for name in frame.columns if name != heading and name not in chosen)
    return replace(learnt, training=replace(learnt.training, unused_columns=left_out))


def class_column(frame: pd.DataFrame, heading: Hashable) -> pd.Series:
    """The column of classes, as categories."""
    column = column_states.Column(columns.column(frame, heading))
    values, kinds = column.values, len(column.kinds)
    if kinds < 2:
        raise InputError(f"The column {heading!r} needs at least two classes, and has {kinds}.")
    measured = column.is_numeric and (not column.is_whole or kinds > column.count / 2)
    if (measured and kinds > column_states.MAX_LEVELS) or values.dtype.kind in "Mmc":
        raise InputError(
            f"The column {heading!r} has {kinds:,} different values, so it is not a set of "
            "classes. Cut it into classes first, as pandas.cut does."
        )
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    labels = values if values.dtype.kind in "biuf" else columns.tidied(values)
    return labels.astype(object).astype(pd.CategoricalDtype(column.levels({})))


def _features(
    frame: pd.DataFrame, target: Hashable, features: Nodes | None, ignore: Nodes | None
) -> dict[Hashable, column_states.Column]:
    if frame.columns.has_duplicates:
        columns.find(frame, frame.columns[frame.columns.duplicated()][0])
    headings = set(frame.columns)

    def found(names: Nodes | None) -> list[Hashable]:
        return [name if name in headings else columns.find(frame, name) for name in as_list(names)]

    skipped = {target, *found(ignore)}
    names = list(frame.columns) if features is None else found(features)
    chosen = {name: column_states.Column(frame[name]) for name in names if name not in skipped}
    reasons = {name: chosen[name].unusable() for name in chosen if features is None}
    if left_out := [name for name, reason in reasons.items() if reason]:
        causes = listed((f"{name!r} {reasons[name]}" for name in left_out), between="; ")
        warn(
            f"Left out of the classifier: {causes}. List a column in ignore= to leave it out "
            "quietly, or in features= to use it."
        )
    chosen = {name: column for name, column in chosen.items() if not reasons.get(name)}
    if not chosen:
        raise InputError(f"There is no column to classify {target!r} by.")
    return chosen
