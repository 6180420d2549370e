"""The report of a Fit."""

from priorwise.core.errors import listed
from priorwise.mcmc.fit import Fit, posterior, randomness
from priorwise.mcmc.stated import as_stated
from priorwise.models.custom.variables import Variables
from priorwise.models.protocol import Drawn, Replicates
from priorwise.reports import content as parts
from priorwise.reports import estimates
from priorwise.reports.content import Content, Verdict
from priorwise.results.verbs import cross_check, diagnose, ppc


@parts.content.register
def _(fit: Fit) -> Content:
    answers = fit.model.answers(posterior(fit), randomness(fit))
    run = (
        "The posterior was sampled by NUTS, in {chains} chains of {draws:,} draws after {tune:,} "
        "tuning steps, with a target acceptance of {target_accept:g} and the seed {seed}. "
        "Intervals are equal-tailed."
    )
    versions = ", ".join(f"{name} {number}" for name, number in fit.versions.items())
    title, subject = _heading(fit)
    meanings = [answer.meaning for answer in answers if answer.meaning]
    caption = "What the model makes of the data."
    if not isinstance(fit.model, Drawn):
        caption = "The posterior of each variable."
    return Content(
        title=title,
        subject=subject,
        answers=[estimates.in_words(answer) for answer in answers],
        reading=" ".join([*meanings, estimates.READING]),
        tables=[estimates.table(answer) for answer in answers],
        images=[parts.image(caption, fit)],
        verdicts=[_sampler(fit), _reproduction(fit), _independent(fit)],
        methods=[
            " ".join(as_stated(fit.model).describe()),
            run.format(**fit.settings),
            f"Fitted with {versions}.",
        ],
    )


def _heading(fit: Fit) -> tuple[str, str]:
    """The page's title, and what was fitted."""
    if not isinstance(fit.model, Variables) and isinstance(fit.model, Replicates):
        kind, seeds = type(fit.model).__name__, fit.model.observations()["count"].sum()
        return "Germination analysis", f"A {kind} model. Of the seeds sown, {seeds:,} germinated."
    subject = f"A PyMC model of {listed(fit.model.reported)}"
    if "observed_data" in fit.idata.children:
        count = fit.idata["observed_data"].sizes["observation"]
        subject += f", fitted to {count:,} {'observation' if count == 1 else 'observations'}"
    return "Bayesian analysis", f"{subject}."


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
    question, check = "Does the model reproduce the data?", ppc(fit)
    if not check.made:
        return Verdict(question, "not made", check.messages)
    caption = (
        "The data among simulated repeats of the experiment. Among many treatments a few fall "
        "outside the middle 95% by chance, and the verdict allows for that."
    )
    return parts.verdict(
        question,
        check,
        "The data look like repeats of the experiment that were simulated from the model.",
        parts.image(caption, check),
    )


def _independent(fit: Fit) -> Verdict:
    question, check = "Do the draws match an independent answer?", cross_check(fit)
    if not check.made:
        return Verdict(question, "not made", check.messages)
    return parts.verdict(
        question,
        check,
        f"{check.name}: the two agree to within the error of sampling.",
        parts.image("The draws, and the answer that was reached without them.", check),
    )
