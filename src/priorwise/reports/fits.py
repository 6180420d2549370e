"""The report of a Fit."""

from typing import Any

from priorwise.mcmc.checks.ppc import ppc
from priorwise.mcmc.fit import Fit, posterior, randomness
from priorwise.reports import content as parts
from priorwise.reports import estimates
from priorwise.reports.content import Content, Verdict
from priorwise.results.verbs import cross_check, diagnose

_MEANINGS = {
    "maximum": "The maximum is the share of seeds that would germinate in the end.",
    "t50": "t50 is the time by which half of those have germinated.",
    "uniformity": "Uniformity is the time from a tenth to nine tenths of them: less is more even.",
}


@parts.content.register
def _(fit: Fit, **options: Any) -> Content:
    parts.refuse(options)
    answers = fit.model.answers(posterior(fit), randomness(fit))
    run = (
        "The posterior was sampled by NUTS, in {chains} chains of {draws:,} draws after {tune:,} "
        "tuning steps, with a target acceptance of {target_accept:g} and the seed {seed}. "
        "Intervals are equal-tailed."
    )
    versions = ", ".join(f"{name} {number}" for name, number in fit.versions.items())
    seeds = fit.model.observations()["count"].sum()
    meanings = [_MEANINGS.get(answer.name.split()[0].rstrip(",")) for answer in answers]
    return Content(
        title="Germination analysis",
        subject=f"A {type(fit.model).__name__} model. Of the seeds sown, {seeds:,} germinated.",
        answers=[estimates.in_words(answer) for answer in answers],
        reading=" ".join([*filter(None, meanings), estimates.READING]),
        tables=[estimates.table(answer) for answer in answers],
        images=[parts.image("What the model makes of the data.", fit)],
        verdicts=[_sampler(fit), _reproduction(fit), _independent(fit)],
        methods=[
            " ".join(fit.model.describe()),
            run.format(**fit.settings),
            f"Fitted with {versions}.",
        ],
    )


def _sampler(fit: Fit) -> Verdict:
    check = diagnose(fit)
    caption = "The chains, which should overlap and show no drift."
    return parts.verdict(
        "Did the sampler work?",
        check,
        "The chains agree, there are enough effective draws, and none diverged.",
        None if check.passed else parts.image(caption, fit, kind="trace"),
    )


def _reproduction(fit: Fit) -> Verdict:
    check = ppc(fit)
    caption = (
        "The data among simulated repeats of the experiment. Among many treatments a few fall "
        "outside the middle 95% by chance, and the verdict allows for that."
    )
    return parts.verdict(
        "Does the model reproduce the data?",
        check,
        "The data look like repeats of the experiment that were simulated from the model.",
        parts.image(caption, check),
    )


def _independent(fit: Fit) -> Verdict:
    question, check = "Do the draws match an independent answer?", cross_check(fit)
    if check.table.empty:
        return Verdict(question, None, check.messages)
    return parts.verdict(
        question,
        check,
        f"{check.name}: the two agree to within the error of sampling.",
        parts.image("The draws, and the answer that was reached without them.", check),
    )
