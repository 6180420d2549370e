"""Learning a network's tables from cases."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import as_list, flag, generator, positive, whole
from priorwise.networks.cases import encoding
from priorwise.networks.cases.counting import WeightedCases
from priorwise.networks.cases.weights import weighted
from priorwise.networks.learning.impossible import impossible_cases
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.rows import normalised_or_even
from priorwise.networks.nodes.table import Table
from priorwise.networks.posterior import em
from priorwise.networks.posterior.default_prior import default_priors
from priorwise.networks.posterior.dirichlet import (
    MAX_EXPERIENCE,
    Experience,
    TableExperience,
    require_known,
)
from priorwise.networks.training import LearntTable, Training

MAX_ENTRIES = 20_000_000
MIN_PRIOR = 1e-12


def learn(
    net: Network,
    cases: encoding.Cases,
    *,
    nodes: Nodes | None = None,
    experience: Experience = None,
    prior: float | None = None,
    weights: Any = None,
    ignore: Nodes | None = None,
    skip_impossible: bool = False,
    tolerance: float = 1e-6,
    max_iterations: int = 1000,
    seed: int | None = 0,
) -> Network:
    """A new network whose tables have learnt from `cases`. Its `training` is the report.

    `nodes` chooses the tables to learn; by default all. In a node with no table, rows with few
    cases lean towards the node's other rows, unless `prior` gives each that many cases of each
    state. `experience` is the number of cases that each row of a table is worth, or {node: cases}.
    Without it a table starts from its own counts. `weights` is a column's name or a number for
    each row. `skip_impossible` sets aside, and names, the cases that a zero in a table rules out.

    Gaps are filled in by EM, until no probability moves by `tolerance` in an iteration, or for
    `max_iterations`. `seed` sets where it starts if a node was never observed. `ignore` names
    columns to leave out.

    >>> import priorwise as pw
    >>> seen = {"D": ["d0", "d1", "d1"], "S": ["s0", "s1", "s0"]}
    >>> learnt = pw.learn(pw.examples.demography_network(), seen, experience=7)
    >>> learnt.query("D").round(2).tolist()
    [0.59, 0.41]
    """
    net, rng = as_network(net), generator(seed)
    tolerance = positive(tolerance, "tolerance")
    max_iterations = whole(max_iterations, "max_iterations", least=1)
    if prior is not None and not MIN_PRIOR <= positive(prior, "prior") <= MAX_EXPERIENCE:
        raise InputError(f"prior is {prior}. Give {MIN_PRIOR:g} to {MAX_EXPERIENCE:g} cases.")
    worth = TableExperience(net, experience)
    before = _so_far(net, worth, _chosen(net, nodes), prior)
    frame, case_weights = weighted(cases, weights, net.labels, ignore=ignore)
    ignored = as_list(ignore)
    _, findings = encoding.encode(net.labels, frame, ignore=ignored)
    headings = [heading for heading in frame.columns if heading not in ignored]
    if not findings:
        raise InputError(
            f"No column names a node. The columns are {listed(headings)}, and the nodes are "
            f"{listed(net.labels.nodes)}."
        )
    if not case_weights.any():
        raise InputError("There are no cases to learn from: no rows, or none with any weight.")
    observed = WeightedCases(net.factors.graph, findings, case_weights)
    impossible = impossible_cases(before, observed, frame, flag(skip_impossible, "skip_impossible"))
    usable = case_weights > 0
    usable[list(impossible)] = False
    observed = observed if usable.all() else observed.take(usable)
    training = _counted(_with_stand_ins(net, before, observed), observed)
    unused = tuple(str(heading) for heading in headings if net.labels.column(heading) is None)
    training = replace(training, unused_columns=unused, set_aside=tuple(impossible.values()))
    if training.coupled:
        run = em.maximise(training, tolerance, max_iterations, rng)
        training = replace(
            _with_tables(training, run.tables),
            converged=run.converged,
            iterations=run.iterations,
            objective=run.objective,
        )
        if not run.converged:
            warn(
                f"EM did not converge in {max_iterations:,} iterations, so the tables are not "
                "final. Raise max_iterations=, or give more experience= to tables that the cases "
                "hardly inform."
            )
    learnt = [name for name, table in training.tables.items() if table.is_learning]
    tables = {name: _learnt_table(net.tables[name], training, worth) for name in learnt}
    return replace(net, tables={**net.tables, **tables}, training=training)


def _chosen(net: Network, nodes: Nodes | None) -> list[str]:
    chance = [name for name, table in net.tables.items() if table.kind == "chance"]
    chosen = chance if nodes is None else net.labels.names(nodes)
    if not chosen or set(chosen) - set(chance):
        raise InputError(f"Only chance nodes are learnt. Choose nodes= from: {listed(chance)}.")
    return chosen


def _so_far(
    net: Network, experience: TableExperience, chosen: list[str], flat: float | None
) -> Training:
    """The prior, and whatever was learnt before."""
    graph = net.factors.graph
    entries = sum(math.prod(net.tables[name].shape) for name in graph.names)
    if entries > MAX_ENTRIES:
        raise InputError(
            f"The tables have {entries:,} entries, and the limit is {MAX_ENTRIES:,}. "
            "Give the nodes fewer parents or states."
        )
    earlier = _earlier(net, experience, chosen)
    experience.warn_of_conflicts(chosen)
    tables, learning = {}, set(chosen)
    for name, given in zip(graph.names, net.factors.arrays, strict=True):
        table = net.tables[name]
        states = tuple(map(str, table.states))
        if experience.learnt(name):
            tables[name] = earlier.tables[name]._replace(held=name not in learning)
        elif name in learning:
            prior, unset = experience.counts(name, flat or 1.0), experience.unset(name)
            shrinks = unset if flat is None and unset.size > 1 and unset.any() else None
            counts = np.zeros_like(prior)
            tables[name] = LearntTable(
                states, table.parents, prior, counts, normalised_or_even(prior), shrinks
            )
        else:
            fixed = normalised_or_even(np.ones(table.shape)) if given is None else np.array(given)
            tables[name] = LearntTable(states, table.parents, None, None, fixed)
    require_known(
        {name: tables[name].prior for name in chosen},
        "Give experience=20 to count each row as 20 cases, or experience=0 to learn from the "
        "cases alone. To leave other tables their own counts, give experience={node: 20}.",
    )
    pending = WeightedCases(graph, earlier.incomplete.findings, earlier.incomplete.weights)
    return Training(tables, pending, earlier.cases)


def _earlier(net: Network, experience: TableExperience, chosen: list[str]) -> Training:
    """The record to go on from. Its incomplete cases must suit the tables that learn next."""
    earlier = net.training
    if earlier is None:
        return Training({}, WeightedCases(net.factors.graph, {}, np.zeros(0)), 0.0)
    if not len(earlier.incomplete):
        return earlier
    if {name for name, table in earlier.tables.items() if table.is_learning}.isdisjoint(chosen):
        warn(
            "Other nodes were learnt earlier, from cases with gaps. Their tables stay as they are, "
            "but their intervals will rest only on the cases that recorded all of their parents. "
            "To avoid that, learn all the nodes in one call."
        )
        return earlier.without_cases()
    changed = [
        name
        for name, table in earlier.tables.items()
        if experience.changed(name) or table.is_learning != (name in chosen)
    ]
    if changed:
        raise InputError(
            f"This network was learnt from cases with gaps, and {listed(changed)} has been "
            "changed, given other experience, or moved into or out of nodes= since. Learn from "
            "the first network and all the cases, or take these tables as a new prior with "
            "pw.Network(net.tables)."
        )
    return earlier


def _with_stand_ins(net: Network, before: Training, observed: WeightedCases) -> Training:
    """Filling in gaps needs every table, so one that is missing and not learnt is counted."""
    missing = [n for n, t in before.tables.items() if t.prior is None and net.tables[n].missing]
    return _with_tables(
        before, {name: normalised_or_even(1 + observed.counts(name)) for name in missing}
    )


def _counted(before: Training, observed: WeightedCases) -> Training:
    """`before` with the new cases, and with tables from all that was seen directly."""
    complete = ~observed.incomplete
    learning = {
        name: table._replace(counts=table.counts + observed.counts(name, complete))
        for name, table in before.tables.items()
        if table.is_learning
    }
    pending = before.incomplete.joined(observed.take(observed.incomplete)).merged()
    cases = before.cases + float(observed.weights.sum())
    after = Training({**before.tables, **learning}, pending, cases)
    direct = {name: after.direct(name) for name in learning}
    shrinking = {name: direct[name] for name in learning if learning[name].shrinks is not None}
    for name, found in default_priors(shrinking, {n: after.loose(n) for n in shrinking}).items():
        table = learning[name]
        prior = np.where(table.shrinks[..., None], found.counts, table.prior)
        learning[name] = table._replace(prior=prior)
    fitted = {
        name: normalised_or_even(table.prior + direct[name]) for name, table in learning.items()
    }
    return _with_tables(replace(after, tables={**after.tables, **learning}), fitted)


def _learnt_table(table: Table, training: Training, before: TableExperience) -> Table:
    fitted, experience = training.tables[table.name].fitted, training.experience(table.name)
    judgement = before.judgement(table.name)
    record = training.tables[table.name]
    if record.shrinks is not None and record.shrinks.all():
        # The rows share their centre's error. This keeps that in a table that leaves its record.
        cases = training.direct(table.name).sum() + training.loose(table.name).sum()
        common = max(cases, 1.0) * experience.sum() / record.prior.sum()
        judgement = Judgement(
            np.zeros_like(experience), np.zeros_like(experience), common=float(common)
        )
    elif judgement is not None and table.probabilities is not None:
        was = table.experience if before.learnt(table.name) else None
        was = before.counts(table.name, 0).sum(axis=-1) if was is None else was
        kept = np.minimum(was / experience, 1)
        judgement = judgement.after_learning(table.probabilities, fitted, kept)
    return table.replace(probabilities=fitted, experience=experience, judgement=judgement)


def _with_tables(training: Training, fitted: Mapping[str, Floats]) -> Training:
    changed = {name: training.tables[name]._replace(fitted=fitted[name]) for name in fitted}
    return replace(training, tables={**training.tables, **changed})
