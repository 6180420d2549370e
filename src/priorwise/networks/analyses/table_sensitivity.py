"""Sensitivity to the tables: what a change to any one entry would do to an answer or a decision.

When an entry moves, the rest of its row keeps its proportions. The probability of any findings is
then a straight line in that entry (Castillo et al. 1997), and one backward pass gives every slope.
"""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.display import MAX_ROWS, View, number
from priorwise.core.errors import InputError
from priorwise.networks.analyses import policies
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.elimination import kernel
from priorwise.networks.elimination.factors import Factors, refuse_missing
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes.findings import Findings, Given, encoded
from priorwise.networks.nodes.table import Table
from priorwise.networks.posterior.stacked import StackedTables
from priorwise.networks.queries import beliefs as queries

MAX_ENTRIES = 2_000_000
# The kernel gives each slope times its entry, so a zero is raised to this, which changes no answer.
_ALMOST_ZERO = 1e-100
_ROUNDING = 1e-13


class TableSensitivity(Analysis):
    """One row for each entry of each table, the steepest first."""

    def view(self) -> View:
        answer = "the lead of" if "switch_at" in self else "the probability of"
        title = f"Effect of each table entry on {answer} {self.target} = {self.shown_state}"
        remarks = list(self.remarks)
        if len(self) > MAX_ROWS:
            remarks.append(f"The first {MAX_ROWS} of {len(self):,} entries.")
        return View(title, pd.DataFrame(self).head(MAX_ROWS), remarks)


def table_sensitivity(
    net: Network, target: str, given: Given = None, *, state: Any = None
) -> TableSensitivity:
    """How each `entry` of each table, named by its `node`, `row` and `state`, moves an answer.

    For a chance node, `slope` is the change in P(`state`) for a unit change in the entry. `lowest`
    and `highest` are the least and most that the entry alone could make that probability.

    For a decision, `slope` is the change in the best option's lead over the next. `switch_at` is
    the nearest value of the entry at which another option, `switch_to`, becomes the best.

    `given` holds any findings, as {node: state}.
    """
    labels = as_network(net).labels
    target, findings = labels.name(target), labels.findings(given)
    tables = [table for table in net.tables.values() if table.kind == "chance"]
    refuse_missing([table.name for table in tables if table.missing])
    if sum(table.filled.size for table in tables) > MAX_ENTRIES:
        raise InputError(f"The tables have more than the limit of {MAX_ENTRIES:,} entries.")
    if not tables:
        raise InputError("The network has no chance node, and so no probabilities to vary.")
    if net.tables[target].kind == "decision":
        if state is not None:
            raise InputError(f"state= is for a chance node, and {target} is a decision.")
        return _of_decision(net, target, findings, tables)
    baseline = queries.posterior(net, [target], findings)
    focus = int((baseline > 0).argmax()) if state is None else labels.nodes[target].state(state)
    entries, now, evidence = _Entries(net, tables), baseline[focus], encoded(findings)
    log_total, below = entries.slopes(evidence, [target])
    weights = findings[target].weights if target in findings else np.ones(len(baseline))
    joint = evidence | {target: weights * (np.arange(len(baseline)) == focus)}
    above = entries.slopes(joint, [target], log_total)[1]
    slope = _tidied(above - now * below, abs(above) + abs(below))
    # The findings can be impossible at one end, and then the answer is the same all the way.
    ends = [
        now + change * slope / np.maximum(1 + change * below, _ROUNDING)
        for change in (-entries.values, 1 - entries.values)
    ]
    lowest, highest = np.clip(np.sort(ends, axis=0), 0, 1)
    result = _ranked(tables, {"slope": slope, "lowest": lowest, "highest": highest})
    remarks = [f"That probability is now {number(now)}."]
    series = labels.nodes[target].series(baseline)
    return result.about(net, target, series, net.tables[target].states[focus], remarks=remarks)


class _Entries:
    """The probabilities of some tables, end to end."""

    def __init__(self, net: Network, tables: list[Table]) -> None:
        self._net = net
        given = {table.name: table.filled for table in tables}
        self._stack = StackedTables(given)
        self.values = self._stack.join(given)
        self._raised = np.maximum(self.values, _ALMOST_ZERO)
        self._rest = self._rest_of_row(self._raised)

    def slopes(
        self,
        evidence: dict[str, Any],
        below: Iterable[str],
        log_unit: float | None = None,
        extra: Table | None = None,
    ) -> tuple[float, Floats]:
        """log P(evidence), and the slope of P(evidence) in each entry, over exp(`log_unit`).

        The unit is P(evidence) itself by default. Only the tables above the evidence and above the
        nodes `below` take part, with an `extra` one if given.
        """
        whole, stack = self._net.factors, self._stack
        graph = whole.graph
        named = [graph.number[name] for name in [*evidence, *below] if name in graph.number]
        used = [graph.names[node] for node in sorted(graph.ancestry(named))]
        tables = {name: self._net.tables[name] for name in used}
        factors = Factors(tables | {extra.name: extra} if extra else tables)
        with_zeros = {graph.names[node] for node in whole.with_zeros} & stack.parts.keys()
        raised = {n: np.maximum(tables[n].filled, _ALMOST_ZERO) for n in with_zeros & tables.keys()}
        logs, counts = kernel.expected_counts(factors, evidence, tables=raised)
        shares = np.zeros_like(self.values)
        for name in stack.parts.keys() & counts.keys():
            shares[stack.parts[name]] = counts[name].ravel()
        rest = self._rest
        slopes = shares / self._raised - self._rest_of_row(shares) / np.where(rest > 0, rest, 1)
        unit = 1.0 if log_unit is None else np.exp(logs[0] - log_unit)
        return float(logs[0]), np.where(rest > 0, slopes, 0) * unit

    def _rest_of_row(self, values: Floats) -> Floats:
        # Taking an entry near 1 from its row's total would leave only rounding error.
        is_large, across = self.values > 0.5, self._stack.across_rows
        return np.where(is_large, across(values * ~is_large), across(values) - values)


def _of_decision(
    net: Network, name: str, findings: Findings, tables: list[Table]
) -> TableSensitivity:
    _, known = policies.open_decision(net, name, findings)
    others = {other: known_at for other, known_at in known.items() if other != name}
    reader, utilities = net.labels.nodes[name], policies.utility_tables(net)
    if len(reader.index) < 2:
        raise InputError(f"{name} has only one option.")
    values, slopes = [], []
    for option in range(len(reader.index)):
        settled = {**findings, name: reader.at_state(option)}
        solved = policies.solve(net, others, settled)[0]
        values.append(policies.total_utility(solved, settled))
        above, below = _utility_slopes(solved, tables, settled)
        outcomes = [queries.posterior(solved, list(u.parents), settled).ravel() for u in utilities]
        slopes.append(np.concatenate([above, *outcomes]))
    best, second = np.argsort(np.negative(values), kind="stable")[:2]
    lead = values[best] - np.array(values)[:, None]
    gains = _tidied(slopes[best] - np.array(slopes), np.abs(slopes).max(axis=0))
    now = np.concatenate([table.filled.ravel() for table in [*tables, *utilities]])
    is_probability = np.arange(len(now)) < len(below)
    # The findings come before the decision, so their probability is common to all the options.
    changes = np.divide(-lead, gains, out=np.full(gains.shape, np.inf), where=gains != 0)
    changes[:, is_probability] = _within_bounds(changes[:, is_probability], now, below)
    rival = abs(changes).argmin(axis=0)
    change = changes[rival, np.arange(len(now))]
    switches = np.isfinite(change)
    columns = {
        "slope": gains[second] - lead[second] * np.pad(below, (0, len(now) - len(below))),
        "switch_at": np.where(switches, now + change, np.nan),
        "switch_to": np.where(switches, reader.index.to_numpy(dtype=object)[rival], np.nan),
    }
    options = reader.table.states
    remarks = [f"It is {number(lead[second, 0])} ahead of {options[second]}."]
    if known[name]:
        remarks.append("This is for settling on one option now, before its parents are seen.")
    if others:
        remarks.append("The other decisions keep the policies that are best now.")
    result = _ranked([*tables, *utilities], columns)
    series = pd.Series(values, reader.index.view(), name="expected utility")
    return result.about(net, name, series, options[best], remarks=remarks)


def _within_bounds(changes: Floats, now: Floats, below: Floats) -> Floats:
    """Infinity for a change that leaves no probability, or makes the findings impossible."""
    with np.errstate(invalid="ignore"):
        reached = now[: len(below)] + changes
        usable = (reached > _ROUNDING) & (reached < 1 - _ROUNDING) & (1 + changes * below > 1e-9)
    return np.where(usable, changes, np.inf)


def _utility_slopes(net: Network, tables: list[Table], findings: Findings) -> tuple[Floats, Floats]:
    """The slopes of E[utility] P(findings), and of P(findings), each over P(findings)."""
    entries, evidence = _Entries(net, tables), encoded(findings)
    log_total, below = entries.slopes(evidence, [])
    above = np.zeros_like(below)
    for table in policies.utility_tables(net):
        # A utility, scaled from 0 to 1, is the probability of a finding (Cooper 1988).
        utilities = table.filled
        above += utilities.min() * below
        if span := np.ptp(utilities):
            scaled = (utilities - utilities.min()) / span
            rows = np.stack([scaled, 1 - scaled], axis=-1)
            node = Table(table.name, [0, 1], rows, parents=table.parents)
            seen = evidence | {table.name: 0}
            above += span * entries.slopes(seen, table.parents, log_total, node)[1]
    return above, below


def _tidied(slopes: Floats, scale: Floats) -> Floats:
    return np.where(abs(slopes) > _ROUNDING * np.maximum(scale, 1), slopes, 0.0)


def _ranked(tables: list[Table], columns: dict[str, Any]) -> TableSensitivity:
    nodes, rows, states = list[str](), list[str](), list[Any]()
    for table in tables:
        pairs = zip(table.parents, table.parent_states or (), strict=True)
        phrases = [[f"{parent} = {state}" for state in axis] for parent, axis in pairs]
        names, own = list(map(", ".join, itertools.product(*phrases))), table.states or ("",)
        nodes += [table.name] * (len(names) * len(own))
        rows += [name for name in names for _ in own]
        states += own * len(names)
    labels = {"node": nodes, "row": rows, "state": states}
    columns = {
        **{heading: np.array(texts, dtype=object) for heading, texts in labels.items()},
        "entry": np.concatenate([table.filled.ravel() for table in tables]),
        **columns,
    }
    order = np.argsort(-abs(columns["slope"]), kind="stable")
    # An Index keeps labels as they are, where pandas would take time to convert them.
    ranked = {name: pd.Index(each[order], each.dtype, copy=False) for name, each in columns.items()}
    return TableSensitivity(ranked, copy=False)
