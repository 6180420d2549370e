"""Testing a network with cases: as it stands, or learnt again in each fold."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core import columns
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, ReliabilityWarning, listed, warn
from priorwise.core.options import as_list, check_options, generator, whole
from priorwise.networks.cases import column_states, encoding
from priorwise.networks.cases.counting import single_states
from priorwise.networks.cases.weights import weighted
from priorwise.networks.learning.evaluation import Evaluation
from priorwise.networks.learning.learn import learn
from priorwise.networks.learning.naive_bayes import class_column
from priorwise.networks.network import Network, Nodes, as_network

MAX_CELLS = 50_000_000


def evaluate(
    net: Network,
    target: str,
    cases: encoding.Cases,
    *,
    weights: Any = None,
    ignore: Nodes | None = None,
) -> Evaluation:
    """Predict `target` from each case's other findings, and score that against what it was.

    Cases that the network learnt from flatter it: use others, or `cross_validate`.

    `weights` and `ignore` are as for `learn`.

    >>> import priorwise as pw
    >>> seen = {"D": ["d0", "d1", "d1", "d0"], "S": ["s0", "s1", "s0", "s0"]}
    >>> pw.evaluate(pw.examples.demography_network(), "D", seen).error_rate
    0.25
    """
    target = as_network(net).labels.name(target)
    frame, case_weights = weighted(cases, weights, net.labels, ignore=ignore)
    actual = _actual(net, target, frame)
    scored = actual.notna().to_numpy() & (case_weights > 0)
    notes = _unscored(actual, case_weights)
    predictions = net.predict(target, frame[scored], ignore=ignore)
    return Evaluation(f"Test of {target}", predictions, actual[scored], case_weights[scored], notes)


def cross_validate(
    model: Network | Callable[..., Network],
    target: str,
    cases: encoding.Cases,
    *,
    folds: int = 10,
    groups: str | None = None,
    weights: Any = None,
    seed: int | None = None,
    **options: Any,
) -> Evaluation:
    """Score each case by a network that was learnt without it, or any other case of its fold.

    `model` is a network for `learn`, or a function such as `naive_bayes`, which is called as
    `model(cases, target, **options)` in each fold. Folds share out each state of the target evenly.
    `groups` names a column, such as the site, whose cases must stay in one fold.

    `seed` repeats the dealing of cases into the `folds`, and `weights` is as for `learn`.
    """
    rng, count = generator(seed), whole(folds, "folds", least=2)
    net = _template(model)
    own = ["folds", "groups", "weights", "seed"]
    check_options(options, model if callable(model) else learn, "cross_validate", own=own)
    labels = None if net is None else net.labels
    frame, case_weights = weighted(cases, weights, labels, ignore=options.get("ignore"))
    members = None
    if groups is not None:
        members = columns.factor(columns.column(frame, groups)).codes
        is_node = net is not None and net.labels.column(groups) is not None
        if not is_node and groups not in as_list(options.get("ignore")):
            frame = frame.drop(columns=[columns.find(frame, groups)])
    if net is None:
        # Every fold gets the full list of classes, even one that its own cases lack.
        heading = columns.find(frame, target)
        actual, frame = class_column(frame, heading), frame.copy()
        frame[heading], target = actual, str(heading)
    else:
        actual = _actual(net, net.labels.name(target), frame)
    notes = _unscored(actual, case_weights)
    held = _held_out(actual.cat.codes.to_numpy(), case_weights, members, count, rng)
    scored = held * actual.notna().to_numpy()
    parts = []
    unseen: dict[str, None] = {}
    with _each_warning_once():
        for out, tested in zip(held, scored, strict=True):
            left, test = case_weights - out, frame[tested > 0]
            kept = {} if (case_weights == 1).all() else {"weights": left[left > 0]}
            if callable(model):
                learnt = as_network(model(frame[left > 0], target, **kept, **options))
                test, lost = _with_known_labels(learnt, test, target)
                unseen |= dict.fromkeys(lost)
            else:
                learnt = learn(model, frame[left > 0], **kept, **options)
            ignored = [name for name in as_list(options.get("ignore")) if name in test.columns]
            parts.append(learnt.predict(target, test, ignore=ignored).rename(columns=str))
    if unseen:
        notes += (f"A value that its fold never learnt from was a gap, in {listed(unseen)}.",)
    rows = np.nonzero(scored)[1]
    order = np.argsort(rows, kind="stable")
    states = actual.cat.categories.rename(actual.name)
    filled = [part.reindex(columns=states.map(str), fill_value=0.0) for part in parts]
    predictions = pd.concat(filled).set_axis(states, axis=1).iloc[order]
    title = f"{count}-fold cross-validation of {actual.name}"
    shares = scored[scored > 0][order]
    return Evaluation(title, predictions, actual.iloc[rows[order]], shares, notes)


@contextmanager
def _each_warning_once() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ReliabilityWarning)
        yield
    for category, text in dict.fromkeys((each.category, str(each.message)) for each in caught):
        if category is ReliabilityWarning:
            warn(text)
        else:
            warnings.warn(text, category, stacklevel=4)


def _template(model: Any) -> Network | None:
    if callable(model):
        return None
    if not isinstance(model, Network):
        raise InputError(f"model is a {type(model).__name__}. Give a Network or pw.naive_bayes.")
    if model.training is not None:
        raise InputError(
            "This network has been learnt already, so it may have seen the cases held out. Give "
            "the network that it was learnt from, or pw.naive_bayes itself. If it learnt from "
            "other cases altogether, give pw.Network(net.tables)."
        )
    return model


def _actual(net: Network, target: str, frame: pd.DataFrame) -> pd.Series:
    own = [heading for heading in frame.columns if net.labels.column(heading) == target]
    if not own:
        raise InputError(
            f"No column gives the actual state of {target}. They are {listed(frame.columns)}."
        )
    codes = single_states(encoding.encode(net.labels, frame[own])[1][target])
    states = net.labels.nodes[target].index.rename(None)
    return pd.Series(pd.Categorical.from_codes(codes, states), frame.index, name=target)


def _unscored(actual: pd.Series, case_weights: Floats) -> tuple[str, ...]:
    gaps = actual.isna().to_numpy()
    if not case_weights[~gaps].any():
        raise InputError(f"No case has a known {actual.name}, so there is nothing to score.")
    note = f"{gaps.sum():,} of {len(gaps):,} rows have no known {actual.name}, and are not scored."
    return (note,) if gaps.any() else ()


def _held_out(
    classes: NDArray[Any], case_weights: Floats, members: Any, folds: int, rng: np.random.Generator
) -> Floats:
    """The weight of each row that each fold holds out, with the axes (fold, row)."""
    scored = (classes >= 0) & (case_weights > 0)
    # A row that stands for several whole cases is dealt out as those cases would be.
    counted = members is None and not (case_weights % 1).any()
    units = np.where(counted, case_weights, 1).astype(np.int64) * scored
    available = units.sum() if members is None else len(np.unique(members[scored]))
    if folds > available or folds * len(case_weights) > MAX_CELLS:
        most = min(available, MAX_CELLS // len(case_weights))
        what = "cases with a known target" if members is None else "groups"
        raise InputError(f"folds is {folds:,}, and {available:,} {what} allow at most {most:,}.")
    fold = np.arange(folds)[:, None]
    if members is not None:
        sizes, loads = np.bincount(members, case_weights * scored), np.zeros(folds)
        home = np.empty(len(sizes), dtype=np.intp)
        for group in np.lexsort([rng.random(len(sizes)), -sizes]):
            home[group] = loads.argmin()
            loads[home[group]] += sizes[group]
        return case_weights * (home[members] == fold)
    order = np.lexsort([rng.random(len(classes)), classes])
    ends = np.empty_like(units)
    ends[order] = np.cumsum(units[order])
    dealt = (ends - 1 - fold) // folds - (ends - units - 1 - fold) // folds
    return dealt.astype(float) if counted else dealt * case_weights


def _with_known_labels(
    net: Network, cases: pd.DataFrame, target: str
) -> tuple[pd.DataFrame, list[str]]:
    """The columns that `net` uses, with a gap for a label that it lacks, and where those were."""
    own, lost, target = {}, [], str(net.labels.column(target))
    for heading, values in cases.items():
        name = net.labels.column(heading)
        if name in (None, target):
            continue
        node = net.labels.nodes[str(name)]
        column = column_states.Column(values)
        own[heading] = values = column.values
        kinds = [] if node.table.edges else column.kinds
        if new := [kind for kind in kinds if not node.named(kind)]:
            own[heading] = values.astype(object).mask(values.isin(new), "*")
            lost.append(str(heading))
    return pd.DataFrame(own, cases.index), lost
