"""The report of a Network, given some findings."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.errors import ImpossibleEvidence, InputError, ReliabilityWarning, listed
from priorwise.networks.analyses.checks import cross_check, diagnose
from priorwise.networks.analyses.scenarios import scenarios as scenario_table
from priorwise.networks.analyses.sensitivity import sensitivity
from priorwise.networks.network import Network
from priorwise.networks.nodes.findings import Given, certain
from priorwise.networks.nodes.wording import finding_in_words, node_labels, state_labels
from priorwise.networks.posterior.dirichlet import Experience, UnknownUncertainty
from priorwise.networks.posterior.estimate import belief_intervals
from priorwise.plots.lettering import percent
from priorwise.reports import content as parts
from priorwise.reports import decisions
from priorwise.reports.content import Content, Image, Section, Sentence, TextTable, Verdict
from priorwise.reports.estimates import Included, WriteUp

# Past these, pgmpy can take minutes and gigabytes.
MAX_CROSS_CHECKED = {"nodes": 100, "free parameters": 20_000}
MAX_BELIEFS = 3000
_MAX_ANSWERS = 6
_WITH_INTERVALS = (
    "Each probability has its 95% credible interval, from the uncertainty in the tables. The "
    "intervals take the network's arrows as right."
)


@parts.content.register
def _(
    net: Network,
    *,
    given: Given = None,
    target: str | None = None,
    scenarios: Mapping[Any, Given] | None = None,
    intervene: bool = False,
    experience: Experience = None,
    seed: int | None = 0,
    include: Included = (),
) -> Content:
    own = WriteUp()
    own.include(include)
    findings, labels = net.labels.findings(given), node_labels(net.tables.values())
    target = None if target is None else net.labels.name(target)
    if target is None and (scenarios is not None or intervene):
        raise InputError("scenarios= needs target=, the node to compare them on.")
    decided = decisions.write_up(net, given)
    acted = decided.net
    beliefs, gaps = _beliefs(acted, given, target)
    parents = {parent for table in net.tables.values() for parent in table.parents}
    known = set(certain(findings))
    unknown = [name for name in beliefs if name not in known and net.tables[name].kind == "chance"]
    # With no target, the nodes at the ends of the arrows come first.
    asked = [target] if target else sorted(unknown, key=parents.__contains__)[:_MAX_ANSWERS]
    ranges, cautions = _intervals(acted, given, [list(beliefs), asked], experience, seed)
    sentences = [_likeliest(acted, n, labels[n], beliefs[n], ranges.get(n)) for n in asked]
    if not target and len(asked) < len(unknown):
        sentences.append(Sentence(f"The table has {len(unknown) - len(asked):,} more nodes."))
    tables = [_table(net, labels, beliefs, ranges)] if beliefs else []
    images: list[Image] = []
    if target and not gaps and target in unknown and acted is net:
        _add_sensitivity(net, target, given, sentences, tables, images)
    heading = "Beliefs" if acted is net else "Beliefs, if the best option is taken"
    answers = [*decided.sections, Section(heading, sentences + gaps + cautions)]
    if target and scenarios is not None:
        sampling = {"experience": experience, "seed": seed} if ranges else None
        compared = {"scenarios": scenarios, "given": given, "intervene": intervene}
        answers.append(_scenarios(net, target, compared, sampling, tables, images))
    reading = _WITH_INTERVALS if ranges else "These answers take the network's tables as exact."
    size = f"A Bayes network of {len(labels):,} nodes and {net.free_parameters:,} free parameters."
    return Content(
        title=net.title or "Bayes network",
        subject=size,
        answers=[*answers, *own.sections, _findings(net, given)],
        reading=f"{reading} {own.reading}".strip(),
        overview=parts.image("The network, with each node's beliefs as bars.", acted, given=given),
        tables=[*decided.tables, *tables, *own.tables],
        images=[*images, *own.images],
        verdicts=list(_verdicts(net, given, target)),
        methods=list(_methods(acted, bool(ranges))),
    )


def _findings(net: Network, given: Given) -> Section:
    findings, labels = net.labels.findings(given), node_labels(net.tables.values())
    observed = [
        Sentence(f"{labels[n]}: {finding_in_words(net.tables[n], f)}") for n, f in findings.items()
    ]
    if unused := [labels[name] for name in net.findings if name not in findings]:
        observed.append(
            Sentence(f"Findings saved with the network, and not applied: {listed(unused)}.")
        )
    if not findings:
        observed.insert(0, Sentence("None. These are the beliefs before anything is observed."))
    return Section("Findings", observed)


def _intervals(
    net: Network, given: Given, choices: list[list[str]], experience: Experience, seed: int | None
) -> tuple[dict[str, pd.DataFrame], list[Sentence]]:
    """Intervals for the first list of nodes that can have them, and any cautions."""
    for nodes in filter(None, choices):
        with warnings.catch_warnings(record=True) as caught, suppress(UnknownUncertainty):
            warnings.simplefilter("always", ReliabilityWarning)
            found = belief_intervals(
                net, given=given, nodes=nodes, experience=experience, seed=seed
            )
            doubts = [each.message for each in caught if each.category is ReliabilityWarning]
            return found, [Sentence("About the intervals.", str(doubt)) for doubt in doubts]
    return {}, []


def _scenarios(
    net: Network,
    target: str,
    compared: dict[str, Any],
    sampling: dict[str, Any] | None,
    tables: list[TextTable],
    images: list[Image],
) -> Section:
    found = scenario_table(net, target, **compared)
    label, chances = node_labels(net.tables.values())[target], found["probability"]
    ranges = None
    if sampling is not None:
        # The beliefs have the same cautions, and the page gives them there.
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            ranges = net.estimate(target, **compared, **sampling).summary()
    undecided = {n for n, t in net.tables.items() if t.kind == "decision" and t.entries is None}
    undecided -= net.labels.findings(compared["given"]).keys()
    sentences, count = [], chances.shape[1]
    for at, (name, belief) in enumerate(chances.iterrows()):
        own = None if ranges is None else ranges.iloc[at * count : (at + 1) * count]
        is_open = undecided - net.labels.findings(compared["scenarios"].get(name)).keys()
        caution = (
            "a decision is left open here, with its options equally likely." if is_open else ""
        )
        sentences.append(_likeliest(net, target, str(name), belief, own)._replace(caution=caution))
    caption = f"{label} in each scenario"
    states = state_labels(net.tables[target])
    tables.insert(0, parts.text_table(caption, chances.map(percent).set_axis(states, axis=1)))
    images.insert(
        0, parts.image(f"{caption}: each bar is divided by its states' probabilities.", found)
    )
    return Section(caption, sentences)


def _beliefs(
    net: Network, given: Given, target: str | None
) -> tuple[dict[str, pd.Series], list[Sentence]]:
    """Every belief or, if some table is missing or too large, the target's and the reason."""
    try:
        return dict(net.beliefs(given)), []
    except ImpossibleEvidence:
        raise
    except InputError as reason:
        found = {target: net.query(target, given)} if target else {}
        return found, [Sentence("Not every belief can be worked out.", str(reason))]


def _likeliest(
    net: Network, name: str, label: str, belief: pd.Series, ranges: pd.DataFrame | None
) -> Sentence:
    table = net.tables[name]
    figures = [percent(chance) for chance in belief]
    if ranges is not None:
        figures = [f"{p}, {span}" for p, span in zip(figures, _spans(ranges), strict=True)]
    states, ranked = state_labels(table), np.argsort(-belief.to_numpy(), kind="stable")
    chances = listed((f"{states[at]} ({figures[at]})" for at in ranked), most=5)
    undecided = table.kind == "decision" and table.probabilities is None
    caution = "this is a decision, not a belief." if undecided else ""
    return Sentence(f"{label}: {chances}.", caution)


def _spans(ranges: pd.DataFrame) -> list[str]:
    ends = ranges[["lower", "upper"]].to_numpy()
    return [f"{percent(lower)} to {percent(upper)}" for lower, upper in ends]


def _table(
    net: Network,
    labels: dict[str, str],
    beliefs: dict[str, pd.Series],
    ranges: dict[str, pd.DataFrame],
) -> TextTable:
    rows = []
    for name, belief in beliefs.items():
        spans = _spans(ranges[name]) if name in ranges else ["-"] * len(belief)
        states = zip(state_labels(net.tables[name]), belief, spans, strict=True)
        rows += [(labels[name], state, percent(chance), span) for state, chance, span in states]
    frame = pd.DataFrame(rows, columns=["node", "state", "probability", "95% interval"])
    frame = frame if ranges else frame.iloc[:, :-1]
    return parts.text_table("Beliefs", frame.set_index(["node", "state"]), most=MAX_BELIEFS)


def _add_sensitivity(
    net: Network,
    target: str,
    given: Given,
    sentences: list[Sentence],
    tables: list[TextTable],
    images: list[Image],
) -> None:
    chance = [name for name, table in net.tables.items() if table.kind == "chance"]
    found, labels = sensitivity(net, target, given, nodes=chance), node_labels(net.tables.values())
    if found.empty or not found["percent"].iloc[0] > 0:
        return
    sentences.append(
        Sentence(
            f"The most informative thing to find out next is {labels[found.index[0]]}, which would "
            f"remove {percent(found['percent'].iloc[0] / 100)} of the uncertainty on average."
        )
    )
    table = pd.DataFrame(
        {
            "mutual information (bits)": found["mutual_information"],
            "uncertainty removed": (found["percent"] / 100).map(percent),
        }
    )
    caption = f"What one more finding could tell about {labels[target]}"
    tables.insert(0, parts.text_table(caption, table.rename(index=labels)))
    bars = "each bar runs from the lowest probability that it could give to the highest"
    images.append(parts.image(f"{caption}: {bars}.", found))


def _verdicts(net: Network, given: Given, target: str | None) -> Iterator[Verdict]:
    sound = "Every node has a table."
    yield parts.verdict("Is every table present and usable?", diagnose(net), sound)
    if net.training is not None:
        question = "Did learning converge?"
        advice = "The tables were still changing when learning stopped. Learn them again."
        if net.training.converged:
            yield Verdict(question, "passed", [])
        else:
            yield Verdict(question, "failed", [advice])
    question = "Does a second engine agree?"
    sizes = {"nodes": len(net.tables), "free parameters": net.free_parameters}
    if over := [what for what, most in MAX_CROSS_CHECKED.items() if sizes[what] > most]:
        limit = f"{MAX_CROSS_CHECKED[over[0]]:,} {over[0]}"
        yield Verdict(
            question, "not made", [f"A report compares up to {limit}. Use pw.cross_check."]
        )
        return
    try:
        check = cross_check(net, given=given, nodes=target)
    except InputError as reason:
        yield Verdict(question, "not made", [f"There is no independent answer. {reason}"])
    else:
        yield parts.verdict(question, check, "pgmpy gives the same probabilities.")


def _methods(net: Network, has_intervals: bool) -> Iterator[str]:
    if net.description:
        yield net.description
    if net.training is not None:
        title, _, notes = net.training.view()
        yield " ".join([f"{title.rstrip('.')}.", *notes])
    if any(t.kind == "decision" and t.probabilities is None for t in net.tables.values()):
        yield "The options of a decision that is not among the findings are equally likely."
    sampled = "Intervals come from draws of the tables" if has_intervals else "Nothing was sampled"
    yield (
        f"Beliefs are exact, by variable elimination. {sampled}. "
        f"Written by {parts.software('priorwise', 'numpy', 'pgmpy')}."
    )
