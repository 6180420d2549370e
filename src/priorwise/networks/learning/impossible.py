"""Cases that a zero in a table rules out, and which table it is."""

import numpy as np
import pandas as pd

from priorwise.core.columns import name_rows
from priorwise.core.errors import ImpossibleEvidence, listed, warn
from priorwise.networks.cases.counting import WeightedCases
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes import rows
from priorwise.networks.training import Training


def impossible_cases(
    before: Training, observed: WeightedCases, frame: pd.DataFrame, skip: bool
) -> dict[int, str]:
    """The position and name of each such case, if they are to be skipped. Otherwise an error.

    A zero in the prior stays zero, so a case that needs it cannot be learnt from.
    """
    zeros = [name for name, table in before.tables.items() if not table.fitted.all()]
    if not zeros:
        return {}
    counted = observed.weights > 0
    impossible = counted & (kernel.log_evidence(before.factors, observed.findings) == -np.inf)
    if not impossible.any():
        return {}
    positions = np.flatnonzero(impossible)
    message = (
        f"{len(positions):,} of {len(frame):,} cases cannot happen in this network "
        f"({name_rows(frame, impossible)}): in the first, "
        f"{_cause(before, observed.take(positions[:1]), zeros)}."
    )
    if not skip or len(positions) == counted.sum():
        other = "" if skip else " To learn from the others, give skip_impossible=True."
        raise ImpossibleEvidence(
            f"{message} Correct the cases or, if it can happen, replace the zero with a small "
            f"number.{other}"
        )
    warn(f"{message} They were set aside, and net.training.set_aside has their labels.")
    return {int(position): str(frame.index[position]) for position in positions}


def _cause(before: Training, case: WeightedCases, zeros: list[str]) -> str:
    """Some tables whose zeros are enough to rule the case out, and each of which is needed."""
    graph, relaxed = case.graph, {}
    # Children go first, so that of two tables that rule it out, the nearer to the cause is kept.
    for node in reversed(graph.parents_first):
        name = graph.names[node]
        if name in zeros:
            shape = case.shape(name)
            relaxed[name] = np.full(shape, 1 / shape[-1])
            if kernel.log_evidence(before.factors, case.findings, tables=relaxed)[0] > -np.inf:
                del relaxed[name]
    blamed = [name for name in zeros if name not in relaxed]

    def recorded(names: list[str]) -> str:
        known = [name for name in dict.fromkeys(names) if case.codes[name][0] >= 0]
        return rows.describe(known, [before.tables[n].states[case.codes[n][0]] for n in known])

    *parents, name = case.family(blamed[0])
    if len(blamed) == 1 and recorded([name]):
        given = f" given {recorded(parents)}" if recorded(parents) else ""
        return f"{recorded([name])} has probability 0{given}"
    findings = recorded([member for name in blamed for member in case.family(name)])
    return f"zeros in the tables of {listed(blamed)} rule out {findings or 'its findings'}"
