"""Turning a call on the kernel into a question to plan and the numbers to run the plan on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.networks.elimination import planning
from priorwise.networks.elimination.passes import Inputs
from priorwise.networks.elimination.planning import (
    LIKELIHOOD,
    LIKELIHOODS,
    STATE,
    STATES,
    Plan,
    Question,
)
from priorwise.networks.nodes.graph import graph_of
from priorwise.networks.nodes.table import Table

Evidence = Mapping[str, Any]
Tables = Mapping[str, Floats] | None


class Factors:
    """A network as the kernel needs it. `arrays` is by node number, and None for no table."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        own = [table for table in tables.values() if table.kind != "utility"]
        self.graph = graph = graph_of(tuple((t.name, t.parents, len(t.states)) for t in own))
        self.arrays = [table.probabilities for table in own]
        for node, table in enumerate(own):
            if table.kind == "decision" and table.probabilities is None:
                shape = [graph.sizes[member] for member in graph.families[node]]
                self.arrays[node] = np.broadcast_to(1 / shape[-1], shape)
        self.missing = {node for node, table in enumerate(own) if table.missing}
        self.with_zeros = frozenset(
            node
            for node, table in enumerate(own)
            if table.probabilities is not None and not table.probabilities.all()
        )


def ask(
    factors: Factors,
    findings: Evidence,
    tables: Tables = None,
    *,
    keep: Sequence[str] = (),
    cover: Sequence[str] = (),
    relative: bool = False,
) -> tuple[Question, Inputs]:
    """A call split into what its plan depends on, and the numbers to run the plan on."""
    graph, arrays, with_zeros = factors.graph, factors.arrays, factors.with_zeros
    number = graph.number
    kinds, values, drawn, lengths = [], {}, [], set()
    for name, finding in findings.items():
        node = number[name]
        if not isinstance(finding, np.ndarray):
            kind = STATE
            if name in keep:
                kind, finding = LIKELIHOOD, 1.0 * (np.arange(graph.sizes[node]) == finding)
        elif finding.dtype.kind == "f" and finding.ndim == 1:
            kind = LIKELIHOOD
        else:
            lengths.add(len(finding))
            if finding.dtype.kind != "f" and finding.max(initial=-1) < 0:
                continue
            no_gaps = finding.dtype.kind != "f" and finding.min() >= 0 and name not in keep
            kind = STATES if no_gaps else LIKELIHOODS
        kinds.append((node, kind))
        values[node] = finding
    if tables:
        arrays, with_zeros = list(arrays), with_zeros | {number[name] for name in tables}
        for name, table in tables.items():
            arrays[number[name]] = table
            if table.ndim > len(graph.families[number[name]]):
                drawn.append(number[name])
                lengths.add(len(table))
    if len(lengths) > 1:
        raise InputError(f"The axes of cases differ in length: {listed(sorted(lengths))}.")
    question = Question(
        graph,
        tuple(sorted(kinds)),
        tuple(sorted(drawn)),
        tuple([number[name] for name in keep]),
        tuple([number[name] for name in cover]),
        with_zeros if relative else None,
    )
    return question, Inputs(arrays, values, lengths.pop() if lengths else 1)


def planned(factors: Factors, question: Question, inputs: Inputs) -> Plan:
    plan = planning.plan(question)
    require_tables(factors, plan, inputs)
    return plan


def require_tables(factors: Factors, plan: Plan, inputs: Inputs) -> None:
    if factors.missing:
        nodes = [source.node for source in plan.sources if inputs.tables[source.node] is None]
        refuse_missing([plan.graph.names[node] for node in nodes])


class MissingTable(InputError):
    """The answer needs a table that has not been filled in."""


def refuse_missing(names: list[str]) -> None:
    if names:
        raise MissingTable(
            f"There is no table for {listed(names)}, and this "
            "answer needs it. Fill it in, or learn it from cases with pw.learn."
        )
