"""Learning a network's tables from cases."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.columns import name_rows
from priorwise.core.errors import ImpossibleEvidence, InputError, listed, warn
from priorwise.core.options import as_list, generator, positive, whole
from priorwise.networks.cases import encoding as case_tables
from priorwise.networks.cases.tally import Tally
from priorwise.networks.cases.weights import weighted
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, Nodes, as_network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.posterior import em
from priorwise.networks.posterior.dirichlet import MOST_EXPERIENCE, Experience, Worth, require_known
from priorwise.networks.training import Learnt, Training

MOST_ENTRIES = 20_000_000
LEAST_PRIOR = 1e-12


def learn(
    net: Network,
    cases: case_tables.Cases,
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
    tolerance, most = (
        positive(tolerance, "tolerance"),
        whole(max_iterations, "max_iterations", least=1),
    )
    if not LEAST_PRIOR <= positive(prior, "prior") <= MOST_EXPERIENCE:
        raise InputError(f"prior is {prior}. Give {LEAST_PRIOR:g} to {MOST_EXPERIENCE:g} cases.")
    before = _so_far(net, Worth(net, experience), float(prior))
    frame, amounts = weighted(cases, weights, net.labels, ignore=ignore)
    ignored = as_list(ignore)
    _, findings = case_tables.encode(net.labels, frame, ignore=ignored)
    headings = [heading for heading in frame.columns if heading not in ignored]
    if not findings:
        raise InputError(
            f"No column names a node. The columns are {listed(headings)}, and the nodes are "
            f"{listed(net.labels.nodes)}."
        )
    if not amounts.any():
        raise InputError("There are no cases to learn from: no rows, or none with any weight.")
    tally = Tally(net.factors.graph, findings, amounts)
    _refuse_impossible(net, before, tally, frame)
    training = _counted(before, tally if amounts.all() else tally.take(amounts > 0))
    unused = tuple(str(heading) for heading in headings if net.labels.column(heading) is None)
    training = replace(training, unused_columns=unused)
    if training.coupled:
        climb = em.maximise(training, tolerance, most, rng)
        training = replace(
            _with_tables(training, climb.tables),
            converged=climb.converged,
            iterations=climb.iterations,
            objective=climb.objective,
        )
        if not climb.converged:
            warn(
                f"EM did not converge in {most:,} iterations, so the tables are not final. Raise "
                "max_iterations=, or give more experience= to tables that the cases hardly inform."
            )
    tables = dict(net.tables)
    for name, table in training.tables.items():
        if table.prior is not None:
            worth = training.experience(name)
            tables[name] = tables[name].replace(probabilities=table.fitted, experience=worth)
    return replace(net, tables=tables, training=training)


def _so_far(net: Network, worth: Worth, flat: float) -> Training:
    """The prior, and whatever was learnt before."""
    graph, earlier = net.factors.graph, net.training
    pending = Tally(graph, {}, np.zeros(0))
    if (entries := sum(math.prod(pending.shape(name)) for name in graph.names)) > MOST_ENTRIES:
        raise InputError(
            f"The tables have {entries:,} entries, and the limit is {MOST_ENTRIES:,}. "
            "Give the nodes fewer parents or states."
        )
    if earlier is not None and len(earlier.incomplete):
        if changed := [name for name in earlier.tables if worth.learnt(name) is None]:
            raise InputError(
                f"This network was learnt from cases with gaps, and {listed(changed)} has been "
                "changed or given other experience since. Learn from the first network and all "
                "the cases, or take these tables as a new prior with pw.Network(net.tables)."
            )
        pending = Tally(graph, earlier.incomplete.findings, earlier.incomplete.weights)
    worth.report(graph.names)
    tables = {}
    for name, given in zip(graph.names, net.factors.arrays, strict=True):
        table = net.tables[name]
        states = tuple(map(str, table.states))
        if table.kind == "decision":
            tables[name] = Learnt(states, table.parents, None, None, np.array(given))
        elif (record := worth.learnt(name)) is not None:
            tables[name] = record
        else:
            prior = worth.counts(name, flat)
            tables[name] = Learnt(states, table.parents, prior, np.zeros_like(prior), _means(prior))
    require_known(
        {name: table.prior for name, table in tables.items() if table.prior is not None},
        "Give experience=20 to count each row as 20 cases, or experience=0 to learn from the "
        "cases alone. To leave other tables their own counts, give experience={node: 20}.",
    )
    return Training(tables, pending, 0.0 if earlier is None else earlier.cases)


def _counted(before: Training, tally: Tally) -> Training:
    """`before` with the new cases, and with tables from all that was seen directly."""
    complete = ~tally.incomplete
    tables = {
        name: table
        if table.prior is None
        else table._replace(counts=table.counts + tally.counts(name, complete))
        for name, table in before.tables.items()
    }
    pending = before.incomplete.joined(tally.take(tally.incomplete)).merged()
    after = Training(tables, pending, before.cases + float(tally.weights.sum()))
    learnt = [name for name, table in tables.items() if table.prior is not None]
    return _with_tables(after, {n: _means(tables[n].prior + after.direct(n)) for n in learnt})


def _with_tables(training: Training, fitted: Mapping[str, Floats]) -> Training:
    changed = {name: training.tables[name]._replace(fitted=fitted[name]) for name in fitted}
    return replace(training, tables={**training.tables, **changed})


def _means(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _refuse_impossible(net: Network, before: Training, tally: Tally, frame: pd.DataFrame) -> None:
    """A zero in the prior stays zero, so a case that needs it cannot be learnt from."""
    zeros = [name for name, table in before.tables.items() if not table.fitted.all()]
    if not zeros:
        return
    impossible = (kernel.log_evidence(before, tally.findings) == -np.inf) & (tally.weights > 0)
    if not impossible.any():
        return
    first = tally.take(np.flatnonzero(impossible)[:1])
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
