"""The report of an Estimate, and the write-up of estimates that other reports share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from priorwise.conjugate.exact import Exact
from priorwise.conjugate.predictive import Predictive
from priorwise.core.errors import InputError
from priorwise.models import proportion
from priorwise.reports import comparisons, rounding
from priorwise.reports import content as parts
from priorwise.reports.content import Content, Image, Section, Sentence, TextTable, capital
from priorwise.results.draws import Draws
from priorwise.results.estimate import Estimate

Included = Estimate | Sequence[Estimate]

_READING = {
    "credible": (
        "Each answer is a median, with its 95% credible interval in brackets. Given the data, the "
        "model and the prior, there is a 95% probability that the value lies in that interval."
    ),
    "prediction": (
        "A prediction is a median, with its 95% prediction interval in brackets: what is yet to be "
        "observed will lie in that interval with a probability of at least 95%."
    ),
}


@dataclass
class WriteUp:
    """The words, tables and figures of some estimates, in the order in which they were added."""

    sections: list[Section] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    _readings: dict[str, None] = field(default_factory=dict)
    _cautions: set[str] = field(default_factory=set)

    @property
    def reading(self) -> str:
        return " ".join(filter(None, self._readings))

    def add(self, estimate: Estimate, *, drawn: bool = False) -> None:
        cautions = [note for note in estimate.labelled_notes() if note not in self._cautions]
        self._cautions.update(cautions)
        if estimate.notes and not cautions:
            cautions = ["as above."]
        self.sections.append(Section(capital(estimate.name), _sentences(estimate), cautions))
        self.tables.append(_table(estimate))
        self._readings |= dict.fromkeys([_READING[estimate.interval_kind], estimate.meaning])
        if drawn:
            self.images.append(parts.image(caption(estimate), estimate))

    def compare(self, estimate: Estimate, factors: Sequence[Any]) -> None:
        for difference in comparisons.differences(estimate, factors):
            # Its cautions are those of the two sides, which the page has given.
            self._cautions.update(difference.labelled_notes())
            self.add(difference)

    def judge(self, estimate: Estimate, standard: float | None) -> None:
        if standard is not None:
            section, tables = comparisons.standing(estimate, standard)
            self.sections.append(section)
            self.tables += tables

    def include(self, estimates: Included, standard: float | None = None) -> None:
        """The user's own. Those that are proportions are judged too."""
        for each in estimates if isinstance(estimates, list | tuple) else [estimates]:
            if not isinstance(each, Estimate):
                raise InputError(
                    f"include has a {type(each).__name__}. Give a list of estimates, such as "
                    "[fit.estimate().contrast('control')]."
                )
            self.add(each, drawn=True)
            if each.scale == "proportion":
                self.judge(each, standard)


@parts.content.register
def _(estimate: Estimate, *, standard: float | None = None, include: Included = ()) -> Content:
    written = WriteUp()
    written.add(estimate, drawn=True)
    written.judge(estimate, standard)
    if type(estimate) is Exact and len(estimate) <= parts.MAX_SENTENCES:
        written.compare(estimate, estimate.labels.names)
    written.include(include, standard)
    subject, method = _origin(estimate)
    software = parts.software("priorwise", "numpy", "scipy")
    return Content(
        title=capital(estimate.name),
        subject=subject,
        answers=written.sections,
        reading=written.reading,
        tables=written.tables,
        images=written.images,
        methods=[method, f"Intervals are equal-tailed. Written by {software}."],
    )


def caption(estimate: Estimate) -> str:
    """What `plot` draws for an estimate."""
    name, interval = capital(estimate.name), f"95% {estimate.interval_kind} interval"
    if len(estimate) == 1 and isinstance(estimate, Exact):
        return (
            f"{name}: the prior (dashed), the likelihood (dash-dotted) and the posterior (solid), "
            f"with its {interval} shaded."
        )
    if len(estimate) == 1 and isinstance(estimate, Predictive):
        return f"{name}: the probability of each count, with the {interval} in blue."
    no_effect = "" if estimate.no_effect is None else " The dashed line marks no effect."
    return f"{name}: each point is a median, and each line a {interval}.{no_effect}"


def _sentences(estimate: Estimate) -> list[Sentence]:
    """A sentence for each quantity or, if there are many, for the highest and the lowest."""
    positions, leads, rest = np.arange(len(estimate)), [""] * len(estimate), []
    if len(estimate) > parts.MAX_SENTENCES:
        summary = estimate.summary().reset_index(drop=True)
        medians = summary["median"].dropna()
        positions = np.array([medians.idxmax(), medians.idxmin()] if len(medians) else [], int)
        leads = ["Highest median, ", "Lowest median, "][: len(positions)]
        text = f"The table has {'all' if len(estimate) <= parts.MAX_ROWS else 'the first of the'} "
        text += f"{len(estimate):,} estimates."
        if undetermined := len(estimate) - len(medians):
            text += f" The data give no median for {undetermined:,}, left out of this ranking."
        if (none := estimate.no_effect) is not None:
            clear = (summary["lower"] > none) | (summary["upper"] < none)
            text += f" The intervals of {clear.sum():,} exclude {none:g}."
        rest = [Sentence(text)]
    if not len(positions):
        return rest
    chosen, unit, sentences = estimate.subset(positions), rounding.unit_of(estimate), []
    rows, chances = rounding.rounded(chosen).iterrows(), _chances_of_an_effect(chosen)
    for position, lead, (_, row), chance in zip(positions, leads, rows, chances, strict=True):
        text = f"{rounding.in_words(row, unit)}."
        if chance != "-":
            text += f" The probability that it is above {estimate.no_effect:g} is {chance}."
        sentences.append(Sentence(lead + parts.about(estimate, int(position), text).text))
    return sentences + rest


def _table(estimate: Estimate) -> TextTable:
    """The summary, with a star on each row that has a caution."""
    shown = estimate.subset(np.arange(min(len(estimate), parts.MAX_ROWS)))
    is_share = estimate.scale in ("proportion", "points")
    unit = f" ({rounding.unit_of(estimate).strip()})" if is_share else ""
    text = rounding.rounded(shown).drop(columns="mle", errors="ignore")
    text = text.rename(columns={"lower": "lower 95%", "upper": "upper 95%"})
    if estimate.no_effect is not None:
        text[f"P(> {estimate.no_effect:g})"] = _chances_of_an_effect(shown)
    plain = parts.text_table(capital(estimate.name) + unit, text.set_axis(shown.shown_labels))
    rows = [row._replace(starred=at in shown.notes) for at, row in enumerate(plain.rows)]
    return plain._replace(rows=rows, left_out=len(estimate) - len(shown))


def _chances_of_an_effect(estimate: Estimate) -> list[str]:
    if estimate.no_effect is None:
        return ["-"] * len(estimate)
    chances = np.atleast_1d(estimate.above(estimate.no_effect))
    return ["-" if pd.isna(chance) else comparisons.probability(chance) for chance in chances]


def _origin(estimate: Estimate) -> tuple[str, str]:
    """What the estimate is of, and how it was reached."""
    if isinstance(estimate, Exact):
        words, counts = estimate.words, (estimate.successes, estimate.trials)
        subject = proportion.study_of_lots(words, estimate.labels, *counts).sample
        if type(estimate) is not Exact:
            subject = "The same counts under several priors."
        result = "Each posterior is a Beta"
        if len(estimate) == 1:
            result = f"The posterior is {estimate.posterior}"
        return subject, (
            f"{proportion.in_words(words, estimate.prior)} {result}, in closed "
            "form. Nothing was sampled, so there is no sampler to check."
        )
    if isinstance(estimate, Draws):
        count = estimate.draws[..., 0].size
        return f"Summarised from {count:,} draws.", (
            "An estimate does not carry its model or that model's checks, so none is shown here. "
            "The report of the fit or network that it came from has them."
        )
    return "Worked out from exact posteriors.", (
        "This follows from Beta posteriors, with no sampling. The report of those posteriors "
        "gives their counts and priors."
    )
