"""Credible intervals for a network's answers, from draws of its tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import flag, fraction, generator, whole
from priorwise.networks.analyses.scenarios import BASELINE
from priorwise.networks.analyses.scenarios import scenarios as point_answers
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes.findings import Finding, Given
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.posterior.augmentation import CHAINS
from priorwise.networks.posterior.dirichlet import Experience, Worth
from priorwise.networks.posterior.table_draws import Answer, TableDraws, answers_from
from priorwise.networks.queries import beliefs as queries
from priorwise.results.draws import Draws

MOST_RHAT = 1.01
LEAST_ESS = 400
MOST_VALUES = 100_000_000
_DOUBLINGS = 3

Question = tuple[Network, Mapping[str, Finding]]


def estimate(
    net: Network,
    target: str,
    *,
    given: Given = None,
    scenarios: Mapping[Any, Given] | None = None,
    intervene: bool = False,
    experience: Experience = None,
    draws: int | None = None,
    seed: int | None = None,
    posterior: Any = None,
) -> Draws:
    """The probability of each state of `target`, with the uncertainty that the tables have.

    `scenarios` and `intervene` are as for `pw.scenarios`, and every scenario uses the same draws.
    `experience` is as for `pw.learn`. `posterior` is what PyMC sampled from `net.to_pymc()`, to be
    used in place of our own draws.

    >>> import priorwise as pw
    >>> size = pw.examples.demography_network().estimate("S", experience=50, seed=1)
    >>> size.summary()["mean"].round(1).tolist()
    [0.7, 0.3]
    """
    labels = as_network(net).labels
    target = labels.name(target)
    questions = _questions(net, target, given, scenarios, flag(intervene, "intervene"))
    needs = {key: _needed(*question, [target], net) for key, question in questions.items()}

    def answer(tables: Mapping[str, Floats], size: int) -> Floats:
        parts = [
            kernel.posterior(
                asked, [target], findings, tables={n: tables[n] for n in needs[key] if n in tables}
            )
            for key, (asked, findings) in questions.items()
        ]
        return np.hstack([np.broadcast_to(part, (size, part.shape[1])) for part in parts])

    index = labels.nodes[target].index.view()
    if scenarios is not None:
        keys = pd.Index(list(questions), tupleize_cols=False)
        names = ["scenario", "state" if target == "scenario" else target]
        index = pd.MultiIndex.from_product([keys, index], names=names)
    needed = [name for name in net.tables if any(name in need for need in needs.values())]
    if posterior is None:
        values, doubt = _sampled(Worth(net, experience), needed, answer, len(index), draws, seed)
    elif experience is not None or draws is not None:
        raise InputError("posterior= has been drawn already. Leave out experience= and draws=.")
    else:
        values = answers_from(posterior, net, needed, answer)
        doubt = _unmixed(values)
    asked = {target, *(name for _, findings in questions.values() for name in findings)}
    doubts = [doubt, _arbitrary(net, asked)]
    notes = dict.fromkeys(range(len(index)), note) if (note := _warned(doubts)) else {}
    findings = labels.describe_all(labels.findings(given))
    name = f"P({target} | {findings})" if findings else f"P({target})"
    return Draws(name=name, labels=index, scale="proportion", notes=notes, draws=values)


def belief_intervals(
    net: Network,
    *,
    given: Given = None,
    level: float = 0.95,
    seed: int | None = None,
    experience: Experience = None,
    draws: int | None = None,
) -> dict[str, pd.DataFrame]:
    """For each node, the `lower` and `upper` ends of each state's equal-tailed interval."""
    nodes, findings = as_network(net).labels.nodes, net.labels.findings(given)
    level, names = fraction(level, "level"), list(net.beliefs(given))

    def answer(tables: Mapping[str, Floats], size: int) -> Floats:
        beliefs = kernel.marginals(net, names, findings, tables=tables)
        return np.hstack([np.broadcast_to(beliefs[n], (size, len(nodes[n].index))) for n in names])

    ends = np.cumsum([len(nodes[name].index) for name in names])
    needed = _needed(net, findings, names, net)
    values, doubt = _sampled(Worth(net, experience), needed, answer, ends[-1], draws, seed)
    _warned([doubt, _arbitrary(net, set(names))])
    table = Draws(name="", labels=pd.RangeIndex(ends[-1]), draws=values).summary(level)
    parts = np.split(table[["lower", "upper"]].to_numpy(), ends[:-1])
    return {
        name: pd.DataFrame(part, nodes[name].index.view(), ["lower", "upper"])
        for name, part in zip(names, parts, strict=True)
    }


def _questions(
    net: Network, target: str, given: Given, scenarios: Any, intervene: bool
) -> dict[Any, Question]:
    common = net.labels.findings(given)
    queries.posterior(net, [target], common)
    questions: dict[Any, Question] = {BASELINE: (net, common)}
    if scenarios is None:
        if intervene:
            raise InputError(
                "intervene= applies to scenarios=. Or use net.intervene(...).estimate."
            )
        return questions
    # This refuses bad or impossible scenarios, by name.
    point_answers(net, target, scenarios, given=given, intervene=intervene)
    for name, settings in scenarios.items():
        changed = net.intervene(settings or {}) if intervene else net
        questions[name] = changed, common | net.labels.findings(settings)
    return questions


def _needed(
    asked: Network, findings: Mapping[str, Finding], targets: list[str], net: Network
) -> list[str]:
    """The chance nodes whose tables in `net` bear on the answer."""
    graph = asked.factors.graph
    known = {graph.number[n] for n, found in findings.items() if not isinstance(found, np.ndarray)}
    wanted = {graph.number[name] for name in targets} - known
    among = graph.ancestry([*wanted, *(graph.number[name] for name in findings)])
    names = [graph.names[node] for node in sorted(graph.linked(wanted, among, known))]
    own = names if asked is net else [n for n in names if asked.tables[n] == net.tables[n]]
    return [name for name in own if net.tables[name].kind == "chance"]


def _sampled(
    worth: Worth, needed: list[str], answer: Answer, width: int, draws: Any, seed: Any
) -> tuple[Floats, str]:
    """Answers with the axes (chain, draw, quantity), and what is wrong with them, if anything."""
    wanted = None if draws is None else whole(draws, "draws", least=4 * CHAINS)
    if (wanted or 4000) * width > MOST_VALUES:
        raise InputError(
            f"{wanted or 4000:,} draws of {width:,} probabilities pass the limit of "
            f"{MOST_VALUES:,} values. Ask for fewer draws=."
        )
    worth.report(needed)
    source = TableDraws(worth, needed, generator(seed))
    values = source.answers(answer, -(-(wanted or (4000 if source.exact else 2000)) // CHAINS))
    if source.exact:
        return values, ""
    for _ in range(_DOUBLINGS if wanted is None else 0):
        if not _unmixed(values):
            return values, ""
        values = np.concatenate([values, source.answers(answer, values.shape[1])], axis=1)
    return values, _unmixed(values)


def _unmixed(values: Floats) -> str:
    from arviz_stats.base import array_stats

    # A probability that the structure fixes varies by rounding alone.
    varies = ~(np.ptp(values, axis=(0, 1)) <= 1e-12 * values.max(axis=(0, 1)))
    if not varies.any():
        return ""
    moving = np.moveaxis(values[..., varies] / values[..., varies].max(axis=(0, 1)), -1, 0)
    rhat = np.max(array_stats.rhat(moving))
    bulk = array_stats.ess(moving, method="bulk")
    ess = np.min([bulk, array_stats.ess(moving, method="tail", prob=(0.05, 0.95))])
    if rhat <= MOST_RHAT and ess >= LEAST_ESS:
        return ""
    return (
        f"The draws have not mixed, so do not trust the intervals.\nR-hat is {rhat:.3f} (the limit "
        f"is {MOST_RHAT}), and {ess:.0f} of {values[..., 0].size:,} draws are effective "
        f"({LEAST_ESS} are needed). Ask for more draws=, or give more experience to the tables "
        "with many gaps."
    )


def _arbitrary(net: Network, asked: set[str]) -> str:
    if net.training is None or not (names := [n for n in net.training.unnamed if n in asked]):
        return ""
    return (
        f"Which state of {listed(names)} is which is arbitrary.\nNo case recorded it, and no prior "
        "tells its states apart. Record it in some cases, or give its children an expert's tables."
    )


def _warned(doubts: list[str]) -> str:
    """Warn in full, and return the first lines as a note for the rows of an Estimate."""
    doubts = [doubt for doubt in doubts if doubt]
    if doubts:
        warn("\n".join(doubts))
    return " ".join(doubt.splitlines()[0] for doubt in doubts)
