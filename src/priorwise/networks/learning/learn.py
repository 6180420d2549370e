"""Learning a network's tables from cases."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.columns import name_rows
from priorwise.core.errors import ImpossibleEvidence, InputError, listed, warn
from priorwise.core.options import as_list, generator, positive, whole
from priorwise.networks.cases import encoding
from priorwise.networks.cases.counting import WeightedCases
from priorwise.networks.cases.weights import weighted
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes import rows
from priorwise.networks.posterior import em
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
    experience: Experience = None,
    prior: float = 1.0,
    weights: Any = None,
    ignore: Nodes | None = None,
    tolerance: float = 1e-6,
    max_iterations: int = 1000,
    seed: int | None = 0,
) -> Network:
    """A new network whose tables have learnt from `cases`. Its `training` is the report.

    A node with no table starts from `prior` cases of each state in each row. `experience` is the
    number of cases that each row of a table is worth, or {node: cases}. Without it a table starts
    from its own counts. `weights` is a column's name or a number for each row.

    Gaps are filled in by EM, until no probability moves by `tolerance` in an iteration. `seed`
    sets where it starts if a node was never observed.

    >>> import priorwise as pw
    >>> seen = {"D": ["d0", "d1", "d1"], "S": ["s0", "s1", "s0"]}
    >>> learnt = pw.learn(pw.examples.demography_network(), seen, experience=7)
    >>> learnt.query("D").round(2).tolist()
    [0.59, 0.41]
    """
    net, rng = as_network(net), generator(seed)
    tolerance = positive(tolerance, "tolerance")
    max_iterations = whole(max_iterations, "max_iterations", least=1)
    if not MIN_PRIOR <= positive(prior, "prior") <= MAX_EXPERIENCE:
        raise InputError(f"prior is {prior}. Give {MIN_PRIOR:g} to {MAX_EXPERIENCE:g} cases.")
    before = _so_far(net, TableExperience(net, experience), float(prior))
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
    _refuse_impossible(net, before, observed, frame)
    training = _counted(before, observed if case_weights.all() else observed.take(case_weights > 0))
    unused = tuple(str(heading) for heading in headings if net.labels.column(heading) is None)
    training = replace(training, unused_columns=unused)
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
    tables = dict(net.tables)
    for name, table in training.tables.items():
        if table.prior is not None:
            counts = training.experience(name)
            tables[name] = tables[name].replace(probabilities=table.fitted, experience=counts)
    return replace(net, tables=tables, training=training)


def _so_far(net: Network, experience: TableExperience, flat: float) -> Training:
    """The prior, and whatever was learnt before."""
    graph, earlier = net.factors.graph, net.training
    pending = WeightedCases(graph, {}, np.zeros(0))
    entries = sum(math.prod(pending.shape(name)) for name in graph.names)
    if entries > MAX_ENTRIES:
        raise InputError(
            f"The tables have {entries:,} entries, and the limit is {MAX_ENTRIES:,}. "
            "Give the nodes fewer parents or states."
        )
    if earlier is not None and len(earlier.incomplete):
        if changed := [name for name in earlier.tables if experience.learnt(name) is None]:
            raise InputError(
                f"This network was learnt from cases with gaps, and {listed(changed)} has been "
                "changed or given other experience since. Learn from the first network and all "
                "the cases, or take these tables as a new prior with pw.Network(net.tables)."
            )
        pending = WeightedCases(graph, earlier.incomplete.findings, earlier.incomplete.weights)
    experience.warn_of_conflicts(graph.names)
    tables = {}
    for name, given in zip(graph.names, net.factors.arrays, strict=True):
        table = net.tables[name]
        states = tuple(map(str, table.states))
        if table.kind == "decision":
            tables[name] = LearntTable(states, table.parents, None, None, np.array(given))
        elif record := experience.learnt(name):
            tables[name] = record
        else:
            prior = experience.counts(name, flat)
            tables[name] = LearntTable(
                states, table.parents, prior, np.zeros_like(prior), _means(prior)
            )
    require_known(
        {name: table.prior for name, table in tables.items() if table.prior is not None},
        "Give experience=20 to count each row as 20 cases, or experience=0 to learn from the "
        "cases alone. To leave other tables their own counts, give experience={node: 20}.",
    )
    return Training(tables, pending, 0.0 if earlier is None else earlier.cases)


def _counted(before: Training, observed: WeightedCases) -> Training:
    """`before` with the new cases, and with tables from all that was seen directly."""
    complete = ~observed.incomplete
    tables = {
        name: table
        if table.prior is None
        else table._replace(counts=table.counts + observed.counts(name, complete))
        for name, table in before.tables.items()
    }
    pending = before.incomplete.joined(observed.take(observed.incomplete)).merged()
    after = Training(tables, pending, before.cases + float(observed.weights.sum()))
    learnt = [name for name, table in tables.items() if table.prior is not None]
    return _with_tables(after, {n: _means(tables[n].prior + after.direct(n)) for n in learnt})


def _with_tables(training: Training, fitted: Mapping[str, Floats]) -> Training:
    changed = {name: training.tables[name]._replace(fitted=fitted[name]) for name in fitted}
    return replace(training, tables={**training.tables, **changed})


def _means(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _refuse_impossible(
    net: Network, before: Training, observed: WeightedCases, frame: pd.DataFrame
) -> None:
    """A zero in the prior stays zero, so a case that needs it cannot be learnt from."""
    zeros = [name for name, table in before.tables.items() if not table.fitted.all()]
    if not zeros:
        return
    impossible = (kernel.log_evidence(before.factors, observed.findings) == -np.inf) & (
        observed.weights > 0
    )
    if not impossible.any():
        return
    first = observed.take(np.flatnonzero(impossible)[:1])
    cause = f"a zero in the tables of {listed(zeros)} rules the first out"
    for name in zeros:
        if first.counts(name)[before.tables[name].fitted == 0].any():
            *row, state = (net.tables[n].states[first.codes[n][0]] for n in first.family(name))
            given = f" given {rows.describe(net.tables[name].parents, row)}" if row else ""
            cause = f"in the first, {name} = {state} has probability 0{given}"
    raise ImpossibleEvidence(
        f"{impossible.sum():,} of {len(frame):,} cases cannot happen in this network "
        f"({name_rows(frame, impossible)}): {cause}. Correct the cases or, if "
        "it can happen, replace the zero with a small number."
    )
