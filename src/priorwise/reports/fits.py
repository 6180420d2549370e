"""The report of a Fit."""

from priorwise.conjugate.exact import closed_form
from priorwise.core.errors import InputError, listed
from priorwise.mcmc.fit import Fit, posterior, randomness
from priorwise.mcmc.stated import as_stated
from priorwise.models.protocol import Curved, Designed, Drawn, Picture
from priorwise.reports import content as parts
from priorwise.reports.content import Content, Image, Section, Sentence, Verdict, capital
from priorwise.reports.estimates import Included, WriteUp
from priorwise.results.verbs import cross_check, diagnose, ppc


@parts.content.register
def _(fit: Fit, *, standard: float | None = None, include: Included = ()) -> Content:
    model, draws, written = fit.model, posterior(fit), WriteUp()
    study = model.study() if isinstance(model, Designed) else None
    answers = model.answers(draws, randomness(fit))
    judged = next((answer for answer in answers if answer.scale == "proportion"), answers[0])
    for answer in answers:
        written.add(answer)
        if answer is judged:
            written.judge(answer, standard)
        written.compare(answer, study.factors if study else [])
    if isinstance(model, Curved):
        for share in dict.fromkeys([standard or 0.5, 0.5]):
            try:
                for crossing in model.crossings(draws, randomness(fit), share):
                    written.add(crossing)
            except InputError as reason:
                left_out = Sentence(f"This is left out. {reason}")
                written.sections.append(Section(f"Crossing of {share:.0%}", [left_out]))
    written.include(include, standard)
    run = (
        "The posterior was sampled by NUTS, in {chains} chains of {draws:,} draws after {tune:,} "
        "tuning steps, with a target acceptance of {target_accept:g} and the seed {seed}. "
        "Intervals are equal-tailed."
    )
    versions = ", ".join(f"{name} {number}" for name, number in fit.versions.items())
    return Content(
        title=f"Analysis of {study.words.the_share}" if study else "Bayesian analysis",
        subject=study.sample if study else _own_model(fit),
        design=study.design if study else [],
        answers=written.sections,
        reading=written.reading,
        tables=written.tables,
        overview=_figure(fit),
        images=written.images,
        verdicts=[_sampler(fit), _reproduction(fit), _independent(fit)],
        methods=[
            " ".join(as_stated(model).describe()),
            run.format(**fit.settings),
            f"Fitted with {versions}.",
        ],
    )


def _own_model(fit: Fit) -> str:
    subject = f"A PyMC model of {listed(fit.model.reported)}"
    if "observed_data" in fit.idata.children:
        count = fit.idata["observed_data"].sizes["observation"]
        subject += f", fitted to {count:,} {'observation' if count == 1 else 'observations'}"
    return f"{subject}."


def _figure(fit: Fit) -> Image:
    if not isinstance(fit.model, Drawn):
        return parts.image("The draws of each variable, with its 95% credible interval.", fit)
    if (exact := closed_form(fit.model)) is not None and len(exact) == 1:
        caption = f"{capital(exact.name)}: the draws as a histogram, under the exact posterior."
        return parts.image(caption, fit)
    try:
        picture = fit.model.picture(posterior(fit), randomness(fit))
    except InputError as too_large:
        return Image(f"A figure is left out. {too_large}")
    return parts.image(_caption(picture), picture)


def _caption(picture: Picture) -> str:
    names = [name for name in picture.estimate.labels.names if name not in (None, picture.axis)]
    by = f", by {listed(names)}" if names else ""
    name = capital(picture.estimate.name)
    if picture.axis is None:
        return (
            f"{name}{by}. Filled marks are medians, lines are 95% credible intervals, and open "
            "marks are the shares observed."
        )
    data = "Steps are the running totals" if "dish" in picture.observed else "Marks are the shares"
    return (
        f"{name} against {picture.axis}{', on a log scale' if picture.is_logged else ''}{by}. "
        f"Curves are medians and bands are 95% credible intervals, for the average over "
        f"{picture.words.replicates}. {data} of single {picture.words.replicates}."
    )


def _sampler(fit: Fit) -> Verdict:
    check = diagnose(fit)
    caption = (
        "Each chain's draws in order, in a colour of its own. They should overlap and not drift."
    )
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
        "Features of the data (coloured), among the same features of simulated repeats of the "
        "experiment (grey). Among many treatments a few fall outside the middle 95% by chance, and "
        "the verdict allows for that."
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
