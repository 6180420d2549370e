"""The report of a Network, given some findings."""

from collections.abc import Iterator

import pandas as pd

from priorwise.core.errors import ImpossibleEvidence, InputError, listed
from priorwise.networks.analyses.checks import cross_check, diagnose
from priorwise.networks.analyses.sensitivity import sensitivity
from priorwise.networks.network import Network
from priorwise.networks.nodes.findings import Given, certain
from priorwise.networks.nodes.wording import finding_in_words, node_labels, state_labels
from priorwise.plots.lettering import percent
from priorwise.reports import content as parts
from priorwise.reports.content import Content, Image, Section, Sentence, TextTable, Verdict

# Past these, pgmpy can take minutes and gigabytes.
MAX_CROSS_CHECKED = {"nodes": 100, "free parameters": 20_000}
MAX_BELIEFS = 3000
_MAX_ANSWERS = 6


@parts.content.register
def _(net: Network, *, given: Given = None, target: str | None = None) -> Content:
    findings, labels = net.labels.findings(given), node_labels(net.tables.values())
    target = None if target is None else net.labels.name(target)
    observed = [
        Sentence(f"{labels[n]}: {finding_in_words(net.tables[n], f)}") for n, f in findings.items()
    ]
    if unused := [labels[name] for name in net.findings if name not in findings]:
        observed.append(
            Sentence(f"Findings saved with the network, and not applied: {listed(unused)}.")
        )
    if not findings:
        observed.insert(0, Sentence("None. These are the beliefs before anything is observed."))

    beliefs, gaps = _beliefs(net, given, target)
    parents = {parent for table in net.tables.values() for parent in table.parents}
    known = set(certain(findings))
    unknown = [name for name in beliefs if name not in known]
    # With no target, the nodes at the ends of the arrows come first.
    asked = [target] if target else sorted(unknown, key=parents.__contains__)[:_MAX_ANSWERS]
    sentences = [_likeliest(net, name, labels[name], beliefs[name]) for name in asked]
    if not target and len(asked) < len(unknown):
        sentences.append(Sentence(f"The table has {len(unknown) - len(asked):,} more nodes."))
    tables = [_table(net, labels, beliefs)] if beliefs else []
    images = [parts.image("The network, with each node's beliefs as bars.", net, given=given)]
    if target and not gaps and target in unknown:
        _add_sensitivity(net, target, given, sentences, tables, images)
    size = f"A Bayes network of {len(labels):,} nodes and {net.free_parameters:,} free parameters."
    return Content(
        title=net.title or "Bayes network",
        subject=size,
        answers=[Section("Beliefs", sentences + gaps), Section("Findings", observed)],
        reading="These probabilities take the network's tables as exact.",
        tables=tables,
        images=images,
        verdicts=list(_verdicts(net, given, target)),
        methods=list(_methods(net)),
    )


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


def _likeliest(net: Network, name: str, label: str, belief: pd.Series) -> Sentence:
    ranked = sorted(zip(belief, state_labels(net.tables[name]), strict=True), key=lambda p: -p[0])
    chances = listed((f"{state} ({percent(p)})" for p, state in ranked), most=5)
    table = net.tables[name]
    undecided = table.kind == "decision" and table.probabilities is None
    caution = "this is a decision, not a belief." if undecided else ""
    return Sentence(f"{label}: {chances}.", caution)


def _table(net: Network, labels: dict[str, str], beliefs: dict[str, pd.Series]) -> TextTable:
    rows = [
        (labels[name], state, percent(chance))
        for name, belief in beliefs.items()
        for state, chance in zip(state_labels(net.tables[name]), belief, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["node", "state", "probability"])
    return parts.text_table("Beliefs", frame.set_index(["node", "state"]), most=MAX_BELIEFS)


def _add_sensitivity(
    net: Network,
    target: str,
    given: Given,
    sentences: list[Sentence],
    tables: list[TextTable],
    images: list[Image],
) -> None:
    found, labels = sensitivity(net, target, given), node_labels(net.tables.values())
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
    images.append(parts.image(f"{caption}.", found))


def _verdicts(net: Network, given: Given, target: str | None) -> Iterator[Verdict]:
    sound = "Every node has a table, and every state can occur."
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


def _methods(net: Network) -> Iterator[str]:
    if net.description:
        yield net.description
    if net.training is not None:
        title, _, notes = net.training.view()
        yield " ".join([f"{title.rstrip('.')}.", *notes])
    if any(t.kind == "decision" and t.probabilities is None for t in net.tables.values()):
        yield "The options of a decision that is not among the findings are equally likely."
    yield (
        "Beliefs are exact, by variable elimination, and nothing was sampled. "
        f"Written by {parts.software('priorwise', 'numpy', 'pgmpy')}."
    )
