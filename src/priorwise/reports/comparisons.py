"""The differences between treatments, and how each stands against a standard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError
from priorwise.core.options import real
from priorwise.plots.lettering import percent
from priorwise.reports import content as parts
from priorwise.reports.content import Section, Sentence, TextTable
from priorwise.reports.rounding import unit_of
from priorwise.results import labels as labelling
from priorwise.results.estimate import Estimate

# A factor with more levels than this is compared with its first level alone.
MAX_LEVELS_IN_PAIRS = 5
MAX_DIFFERENCES = 200
_SURE = 0.95


def differences(estimate: Estimate, factors: Sequence[Any]) -> Iterator[Estimate]:
    """For each factor, its later levels minus its earlier ones, with the other labels equal."""
    names = list(estimate.labels.names)
    if estimate.labels.has_duplicates or len(set(names)) < len(names):
        return
    for factor in (name for name in names if name in factors):
        others = [name for name in names if name != factor]
        blocks = labelling.groups(estimate.labels, others)
        in_pairs = max(map(len, blocks)) <= MAX_LEVELS_IN_PAIRS
        count = sum(n * (n - 1) // 2 if in_pairs else n - 1 for n in map(len, blocks))
        if not 0 < count <= MAX_DIFFERENCES:
            continue
        pairs = [
            (later, earlier)
            for block in blocks
            for at, earlier in enumerate(block if in_pairs else block[:1])
            for later in block[at + 1 :]
        ]
        first, second = np.transpose(pairs)
        levels = labelling.levels_at(estimate.labels, factor)
        columns: list[Any] = [labelling.levels_at(estimate.labels, name)[first] for name in others]
        columns.append([f"{levels[later]} minus {levels[earlier]}" for later, earlier in pairs])
        labels = pd.MultiIndex.from_arrays(columns, names=[*others, factor])
        found = estimate.gaps(first, second, labels if others else labels.get_level_values(0))
        by = "" if factor is None else f" by {factor}"
        yield replace(found, name=f"differences{by} in {estimate.name}")


def standing(estimate: Estimate, standard: float) -> tuple[Section, list[TextTable]]:
    """Whether each quantity is above or below `standard`."""
    standard = real(standard, "standard")
    is_share = estimate.scale in ("proportion", "points")
    if is_share and abs(standard) > 1:
        raise InputError(f"standard is {standard:g}. For {standard:g}%, give {standard / 100:g}.")
    above, below = (np.atleast_1d(side(standard)) for side in (estimate.above, estimate.below))
    verdicts = np.select([above >= _SURE, below >= _SURE], ["above", "below"], "undecided")
    chances = ["unknown" if np.isnan(chance) else probability(chance) for chance in above]
    written = f"{100 * standard if is_share else standard:g}{unit_of(estimate)}"
    heading = f"{parts.capital(estimate.name)}, against the standard of {written}"
    rule = Sentence(f"Above and below mean a probability of at least {_SURE:.0%}.")
    if len(estimate) > parts.MAX_SENTENCES:
        tally = ", ".join(f"{(verdicts == v).sum():,} {v}" for v in ("above", "below", "undecided"))
        table = pd.DataFrame({"standing": verdicts, "P(above)": chances}, estimate.shown_labels)
        summary = Sentence(f"Of {len(estimate):,}: {tally}.")
        return Section(heading, [summary, rule]), [parts.text_table(heading, table)]
    sentences = [
        parts.about(estimate, at, f"{verdict}. The probability that it is above is {chance}.")
        for at, (verdict, chance) in enumerate(zip(verdicts, chances, strict=True))
    ]
    return Section(heading, [*sentences, rule]), []


def probability(chance: float) -> str:
    """An estimate is never certain, even if every draw agrees."""
    return percent(float(np.clip(chance, 1e-6, 1 - 1e-6)))
