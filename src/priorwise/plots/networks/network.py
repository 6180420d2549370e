"""The picture of a network: its graph, with each node's beliefs as bars."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from priorwise.core import options
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.networks.analyses.decision import expected_utility
from priorwise.networks.elimination.kernel import MissingTable, TooLarge
from priorwise.networks.network import Network, Nodes
from priorwise.networks.nodes.findings import Finding, Given, certain
from priorwise.networks.nodes.wording import finding_in_words, node_labels
from priorwise.networks.posterior.estimate import belief_intervals
from priorwise.plots import dispatch
from priorwise.plots.intervals import interval_name
from priorwise.plots.lettering import Ruler
from priorwise.plots.networks import drawing, layers, saved_positions
from priorwise.plots.networks.boxes import FONT_SIZE, NodeDisplay, box

MOST = {"nodes": 300, "links": 1000, "states": 3000}
_PAGE_ASPECT = 1.3


@dispatch.draw.register
def picture(
    net: Network,
    *,
    given: Given = None,
    intervene: Given = None,
    nodes: Nodes | None = None,
    bars: bool = True,
    layout: Literal["saved", "layers"] = "saved",
    intervals: bool = False,
    level: float = 0.95,
    seed: int | None = None,
    experience: Any = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """The graph, with the beliefs that follow from the findings in `given`.

    The nodes in `intervene` are made to take their states. `nodes` chooses which are drawn, and
    changes no belief. `bars=False` draws the structure alone, and `layout="layers"` sets aside any
    saved positions. `intervals` adds credible intervals, from the uncertainty in the tables;
    `experience` is as for `net.estimate`.
    """
    bars, intervals = options.flag(bars, "bars"), options.flag(intervals, "intervals")
    options.one_of(layout, "layout", ["saved", "layers"])
    level = options.fraction(level, "level")
    if intervals and not bars:
        raise InputError("Intervals are drawn on the bars. Leave out bars=False.")
    names = net.nodes if nodes is None else net.labels.names(nodes, utility=True)
    tables, number = [net.tables[name] for name in names], {name: n for n, name in enumerate(names)}
    links = [(number[p], n) for n, table in enumerate(tables) for p in table.parents if p in number]
    states = sum(len(table.states) for table in tables) if bars else 0
    _check_size(nodes=len(names), links=len(links), states=states)

    observed, forced = net.labels.findings(given), net.labels.findings(intervene)
    if both := [name for name in forced if name in observed]:
        raise InputError(f"{listed(both)} is in both given= and intervene=. Leave one out.")
    asked = net.intervene(intervene) if intervene is not None and forced else net
    findings, labels = observed | forced, node_labels(net.tables.values())
    beliefs, utilities = _answers(asked, names, given) if bars else ({}, {})
    sampling = {"level": level, "seed": seed, "experience": experience}
    ranges = _intervals(asked, given=given, **sampling) if intervals else {}
    known = set(certain(findings))
    ruler = Ruler(FONT_SIZE)
    boxes = [
        box(
            NodeDisplay(
                net.tables[name],
                labels[name],
                belief=beliefs.get(name),
                finding=findings.get(name),
                intervened=name in forced,
                interval=None if name in known else ranges.get(name),
                utility=utilities.get(name),
                options=_options(asked, name, given) if bars and name not in findings else None,
            ),
            ruler,
            bars=bars,
        )
        for name in names
    ]

    sizes = np.array([(box.width, box.height) for box in boxes])
    aspect = _PAGE_ASPECT if ax is None else float(np.divide(*drawing.space(ax)))
    if layout == "saved":
        placed = saved_positions.saved([t.position for t in tables], sizes, links, aspect)
    else:
        placed = layers.layered(sizes, links, aspect)
    cut = {link for link in links if names[link[1]] in forced}
    notes = _notes(net, names, findings, forced, bars)
    if cut:
        notes.append("Dotted links are cut by an intervention.")
    if intervals:
        notes.append(f"Whiskers: {interval_name(level, 'eti')}s.")
    if title is None:
        # A user who gives axes is composing a figure, and will add their own title.
        title = net.title if ax is None else ""
    return drawing.draw(ax, boxes, placed, cut=cut, title=title, notes=notes, ruler=ruler)


def _check_size(**counts: int) -> None:
    if not counts["nodes"]:
        raise InputError("Name at least one node to draw.")
    for what, count in counts.items():
        if count > MOST[what]:
            raise InputError(
                f"There are {count:,} {what}, and a picture holds at most {MOST[what]:,}. Choose "
                "some with nodes=[...], such as a target and the first rows of pw.sensitivity."
            )


def _answers(
    net: Network, names: list[str], given: Given
) -> tuple[dict[str, Floats], dict[str, float]]:
    """The beliefs and mean utilities of those nodes that need no missing table."""
    wanted = [name for name in names if net.tables[name].states]
    beliefs, utilities = {}, {}
    if wanted and not net.factors.missing:
        beliefs = {name: p.to_numpy() for name, p in net.beliefs(given, nodes=wanted).items()}
    for name in names:
        table = net.tables[name]
        if table.states and name not in beliefs:
            belief = _joint(net, [name], given)
            if belief is not None:
                beliefs[name] = belief
        elif table.utilities is not None:
            # The joint of many parents can be out of reach while every belief is not.
            with suppress(TooLarge):
                joint = _joint(net, list(table.parents), given) if table.parents else np.ones(1)
                if joint is not None:
                    utilities[name] = float(joint @ table.utilities.ravel())
    return beliefs, utilities


def _options(net: Network, name: str, given: Given) -> Floats | None:
    """Each option's expected utility, for a decision that can be weighed with these findings."""
    if net.tables[name].kind == "decision":
        with suppress(InputError):
            return expected_utility(net, name, given).options.to_numpy()
    return None


def _joint(net: Network, names: list[str], given: Given) -> Floats | None:
    try:
        return net.query(names, given).to_numpy()
    except MissingTable:
        return None


def _intervals(net: Network, **settings: Any) -> dict[str, Floats]:
    found = belief_intervals(net, **settings)
    return {name: ends[["lower", "upper"]].to_numpy() for name, ends in found.items()}


def _notes(
    net: Network,
    names: list[str],
    findings: Mapping[str, Finding],
    forced: Mapping[str, Any],
    bars: bool,
) -> list[str]:
    """Whatever bears on the bars and cannot be seen in the boxes."""
    notes, labels = [], node_labels(net.tables.values())
    if len(names) < len(net.tables):
        notes.append(f"{len(names):,} of {len(net.tables):,} nodes, and the links among them.")
    if hidden := [
        f"{labels[name]} {'set to' if name in forced else '='} "
        + finding_in_words(net.tables[name], finding)
        for name, finding in findings.items()
        if name not in names
    ]:
        notes.append(f"Also given: {listed(hidden, between='; ')}.")
    unused = [labels[name] for name in net.findings if name not in findings]
    if bars and unused:
        notes.append(f"Saved findings not applied: {listed(unused, between='; ')}.")
    undecided = (t for t in net.tables.values() if t.kind == "decision" and t.name not in findings)
    if bars and any(table.probabilities is None for table in undecided):
        notes.append("The beliefs take an open decision's options as equally likely.")
    return notes
