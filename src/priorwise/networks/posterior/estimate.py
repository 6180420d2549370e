"""Credible intervals for a network's answers, from draws of its tables."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.chains import convergence
from priorwise.chains.convergence import MAX_RHAT, MIN_ESS
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import flag, fraction, generator, whole
from priorwise.networks.base import NetworkBase
from priorwise.networks.elimination import kernel
from priorwise.networks.nodes.findings import Findings, Given, certain, encoded
from priorwise.networks.posterior.augmentation import CHAINS
from priorwise.networks.posterior.dirichlet import Experience, TableExperience
from priorwise.networks.posterior.table_draws import Query, TableDraws, answers_from
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries.questions import BASELINE, baseline, named_scenarios
from priorwise.results.draws import Draws

MAX_VALUES = 100_000_000
# Experts seldom judge more rows of a table than this one by one.
MAX_JUDGEMENTS = 27
_DOUBLINGS = 3


def estimate(
    net: NetworkBase,
    target: str,
    *,
    given: Given = None,
    scenarios: Mapping[Any, Given] | None = None,
    intervene: bool = False,
    experience: Experience = None,
    draws: int | None = None,
    seed: int | None = None,
    posterior: Any = None,
    progress: bool = True,
) -> Draws:
    """The probability of each state of `target`, with the uncertainty that the tables have.

    `scenarios` and `intervene` are as for `pw.scenarios`, and every scenario uses the same draws.
    `experience` is as for `pw.learn`. `posterior` is what PyMC sampled from `net.to_pymc()`, to be
    used in place of our own draws. A long run shows its `progress`.

    >>> import priorwise as pw
    >>> size = pw.examples.demography_network().estimate("S", experience=50, seed=1)
    >>> size.summary()["mean"].round(1).tolist()
    [0.7, 0.3]
    """
    labels = net.labels
    target = labels.name(target)
    intervene = flag(intervene, "intervene")
    if scenarios is not None:
        questions = named_scenarios(net, target, scenarios, given, intervene)
    elif intervene:
        raise InputError("intervene= applies to scenarios=. Or use net.intervene(...).estimate.")
    else:
        questions = {BASELINE: baseline(net, target, given)}
    needs = {
        key: _needed(each.net, each.findings, [target], net) for key, each in questions.items()
    }

    def answer(tables: Mapping[str, Floats], size: int) -> Floats:
        parts = []
        for key, scenario in questions.items():
            drawn = {name: tables[name] for name in needs[key] if name in tables}
            findings = encoded(scenario.findings)
            belief = kernel.posterior(scenario.net.factors, [target], findings, tables=drawn)
            parts.append(np.broadcast_to(belief, (size, belief.shape[1])))
        return np.hstack(parts)

    index = labels.nodes[target].index.view()
    if scenarios is not None:
        keys = pd.Index(list(questions), tupleize_cols=False)
        names = ["scenario", "state" if target == "scenario" else target]
        index = pd.MultiIndex.from_product([keys, index], names=names)
    needed = [name for name in net.tables if any(name in need for need in needs.values())]
    if posterior is None:
        values, doubts = _sampled(
            TableExperience(net, experience),
            needed,
            answer,
            len(index),
            draws,
            seed,
            flag(progress, "progress"),
        )
    elif experience is not None or draws is not None:
        raise InputError("posterior= has been drawn already. Leave out experience= and draws=.")
    else:
        values = answers_from(posterior, net, needed, answer)
        doubts = [_unmixed(values)]
    asked = {target, *(name for each in questions.values() for name in each.findings)}
    note = _warned([*doubts, _arbitrary(net, asked)])
    notes = dict.fromkeys(range(len(index)), note) if note else {}
    findings = labels.describe_all(labels.findings(given))
    name = f"P({target} | {findings})" if findings else f"P({target})"
    heading: dict[str, Any] = {"name": name, "notes": notes, "titles": labels.nodes[target].titles}
    return Draws(labels=index, scale="proportion", draws=values, **heading)


def belief_intervals(
    net: NetworkBase,
    *,
    given: Given = None,
    nodes: list[str] | None = None,
    level: float = 0.95,
    seed: int | None = None,
    experience: Experience = None,
    draws: int | None = None,
) -> dict[str, pd.DataFrame]:
    """For each node, the `lower` and `upper` ends of each state's equal-tailed interval."""
    readers, findings = net.labels.nodes, net.labels.findings(given)
    level, names = fraction(level, "level"), list(queries.beliefs(net, given, nodes))

    def answer(tables: Mapping[str, Floats], size: int) -> Floats:
        beliefs = kernel.marginals(net.factors, names, encoded(findings), tables=tables)
        return np.hstack(
            [np.broadcast_to(beliefs[n], (size, len(readers[n].index))) for n in names]
        )

    ends = np.cumsum([len(readers[name].index) for name in names])
    needed = _needed(net, findings, names, net)
    values, doubts = _sampled(
        TableExperience(net, experience), needed, answer, ends[-1], draws, seed, True
    )
    _warned([*doubts, _arbitrary(net, set(names))])
    table = Draws(name="", labels=pd.RangeIndex(ends[-1]), draws=values).summary(level)
    parts = np.split(table[["lower", "upper"]].to_numpy(), ends[:-1])
    return {
        name: pd.DataFrame(part, readers[name].index.view(), ["lower", "upper"])
        for name, part in zip(names, parts, strict=True)
    }


def _needed(
    asked: NetworkBase, findings: Findings, targets: list[str], net: NetworkBase
) -> list[str]:
    """The chance nodes whose tables in `net` bear on the answer."""
    names = asked.factors.graph.requisite(targets, certain(findings), findings)
    own = names if asked is net else [n for n in names if asked.tables[n] == net.tables[n]]
    return [name for name in own if net.tables[name].kind == "chance"]


def _sampled(
    experience: TableExperience,
    needed: list[str],
    answer: Query,
    width: int,
    draws: Any,
    seed: Any,
    progress: bool,
) -> tuple[Floats, list[str]]:
    """Answers with the axes (chain, draw, quantity), and what is wrong with them, if anything."""
    wanted = None if draws is None else whole(draws, "draws", least=4 * CHAINS)
    if (wanted or 4000) * width > MAX_VALUES:
        raise InputError(
            f"{wanted or 4000:,} draws of {width:,} probabilities pass the limit of "
            f"{MAX_VALUES:,} values. Ask for fewer draws=."
        )
    experience.warn_of_conflicts(needed)
    source = TableDraws(experience, needed, generator(seed))
    total = wanted or (4000 if source.exact else 2000)
    values = source.answers(answer, math.ceil(total / CHAINS), progress)
    unmixed = "" if source.exact else _unmixed(values)
    for _ in range(_DOUBLINGS if wanted is None else 0):
        if unmixed:
            values = np.concatenate(
                [values, source.answers(answer, values.shape[1], progress)], axis=1
            )
            unmixed = _unmixed(values)
    return values, [unmixed, _understated(experience, needed, source.disagreement_only)]


def _understated(experience: TableExperience, needed: list[str], pooled: list[str]) -> str:
    """Why intervals from experts' tables may be too narrow, if they may be."""
    if pooled:
        return (
            "The intervals show only how far the experts disagree.\nNothing says how many cases "
            f"their tables for {listed(pooled)} are worth. Give experience= to add each expert's "
            "own uncertainty."
        )
    large = [name for name in needed if experience.separate_judgements(name) > MAX_JUDGEMENTS]
    if not large:
        return ""
    return (
        f"Each different row of {listed(large)} counts as a separate judgement.\nIf a formula "
        "filled them in, the intervals are too narrow: make the table with pw.elicit."
    )


def _unmixed(values: Floats) -> str:
    # A probability that the structure fixes varies by rounding alone.
    varies = ~(np.ptp(values, axis=(0, 1)) <= 1e-12 * values.max(axis=(0, 1)))
    if not varies.any():
        return ""
    mixing = convergence.mixing(np.moveaxis(values[..., varies], -1, 0))
    rhat, ess = np.max(mixing["r_hat"]), np.min([mixing["ess_bulk"], mixing["ess_tail"]])
    if rhat <= MAX_RHAT and ess >= MIN_ESS:
        return ""
    return (
        f"The draws have not mixed, so do not trust the intervals.\nR-hat is {rhat:.3f} (the limit "
        f"is {MAX_RHAT}), and {ess:.0f} of {values[..., 0].size:,} draws are effective "
        f"({MIN_ESS} are needed). Ask for more draws=, or give more experience to the tables "
        "with many gaps."
    )


def _arbitrary(net: NetworkBase, asked: set[str]) -> str:
    names = [name for name in net.training.unnamed if name in asked] if net.training else []
    if not names:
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
