"""The report of an Estimate, and the words and table that a Fit's report shares."""

import numpy as np
import pandas as pd

from priorwise.conjugate.exact import Exact
from priorwise.reports import content as parts
from priorwise.reports.content import Content, Section, Sentence, TextTable
from priorwise.results.draws import Draws
from priorwise.results.estimate import Estimate
from priorwise.results.labels import describe

READING = (
    "Each answer is a median with its 95% credible interval. Given the data, the model and the "
    "prior, there is a 95% probability that the value lies in that interval: "
    "this is what 'very probably' means here."
)
MAX_SENTENCES = 9
_UNITS = {"proportion": "%", "points": " percentage points"}


@parts.content.register
def _(estimate: Estimate) -> Content:
    subject, method = _origin(estimate)
    made = (
        f"Intervals are equal-tailed. Written by {parts.software('priorwise', 'numpy', 'scipy')}."
    )
    return Content(
        title=capital(estimate.name),
        subject=subject,
        answers=[in_words(estimate)],
        reading=READING,
        tables=[table(estimate)],
        images=[parts.image(f"{capital(estimate.name)}, with its uncertainty.", estimate)],
        methods=[method, made],
    )


def in_words(estimate: Estimate) -> Section:
    """A sentence for each quantity or, if there are many, for the highest and the lowest."""
    positions, leads, rest = np.arange(len(estimate)), [""] * len(estimate), []
    if len(estimate) > MAX_SENTENCES:
        medians = pd.Series(estimate.summary()["median"].to_numpy()).dropna()
        positions = np.array([medians.idxmax(), medians.idxmin()] if len(medians) else [], int)
        leads = ["Highest median, ", "Lowest median, "][: len(positions)]
        text = f"The table has {'all' if len(estimate) <= parts.MAX_ROWS else 'the first of the'} "
        text += f"{len(estimate):,} estimates."
        if undetermined := len(estimate) - len(medians):
            text += f" The data give no median for {undetermined:,}, left out of this ranking."
        caution = f"read the note on {len(estimate.notes):,} of them." if estimate.notes else ""
        rest = [Sentence(text, caution)]
    # Rounded along with the table's rows, so that the words and the table agree.
    rounded = np.union1d(np.arange(min(len(estimate), parts.MAX_ROWS)), positions)
    unit = _UNITS.get(estimate.scale, f" {estimate.unit}".rstrip())
    written, sentences = estimate.subset(rounded).formatted(), []
    for position, lead in zip(positions.tolist(), leads, strict=True):
        row = written.iloc[np.searchsorted(rounded, position)]
        alone = len(estimate) == 1 and estimate.labels[0] in ("all", 0)
        label = "" if alone else f"{describe(estimate.labels, position)}: "
        text = lead + label + _value(row, unit)
        # A label keeps its own case: pH is not PH.
        sentences.append(
            Sentence(capital(text) if alone else text, estimate.notes.get(position, ""))
        )
    return Section(capital(estimate.name), sentences + rest)


def table(estimate: Estimate) -> TextTable:
    """The summary as it prints, with each caution under its own row."""
    shown = estimate.subset(np.arange(min(len(estimate), parts.MAX_ROWS)))
    unit = f" ({_UNITS[estimate.scale].strip()})" if estimate.scale in _UNITS else ""
    text = shown.formatted().rename(columns={"lower": "lower 95%", "upper": "upper 95%"})
    plain = parts.text_table(capital(estimate.name) + unit, text)
    rows = [row._replace(caution=shown.notes.get(at, "")) for at, row in enumerate(plain.rows)]
    return plain._replace(rows=rows, left_out=len(estimate) - len(shown))


def capital(name: str) -> str:
    """A name to start a line with. One that may be a symbol, such as t50 or pH, stays as it is."""
    first = name.split(" ")[0].rstrip(",")
    return name[0].upper() + name[1:] if first.isalpha() and first.islower() else name


def _value(row: pd.Series, unit: str) -> str:
    median, lower, upper = row[["median", "lower", "upper"]]
    endless = ("inf", "never")
    if lower == upper == "-":
        return "the data do not determine this."
    if lower in endless:
        return "very probably never reached."
    if upper in endless:
        span = f"at least {lower}{unit}, with no upper limit"
    elif lower == "-inf":
        span = f"at most {upper}{unit}, with no lower limit"
    else:
        span = f"between {lower}{unit if unit == '%' else ''} and {upper}{unit}"
    if median == "-":
        return f"the data give only bounds: {span}."
    if median in endless:
        return f"more likely than not never reached; {span}."
    return f"about {median}{unit}, and very probably {span}."


def _origin(estimate: Estimate) -> tuple[str, str]:
    """What the estimate is of, and how it was reached."""
    if isinstance(estimate, Exact):
        seeds = f"{estimate.successes.sum():,} of {estimate.trials.sum():,} seeds germinated"
        if len(estimate) == 1:
            subject, result = f"{seeds}.", f"The posterior is {estimate.posterior}"
        else:
            subject, result = f"{seeds}, in {len(estimate):,} lots.", "Each posterior is a Beta"
        return subject, (
            f"Each lot's count is binomial, with the prior {estimate.prior} on its germination. "
            f"{result}, in closed form. Nothing was sampled, so there is no sampler to check."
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
