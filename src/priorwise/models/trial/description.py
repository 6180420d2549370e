"""A trial's model and priors in words."""

from priorwise.core.errors import listed
from priorwise.models.design.variables import describe_columns
from priorwise.models.trial.setup import Setup


def describe(trial: Setup) -> list[str]:
    if trial.viability is None:
        return _of_stage(trial)
    shared, subjects = _of_stage(trial), trial.words.subjects
    own = [line for line in _of_stage(trial.viability) if line not in shared]
    return [
        f"Among the viable {subjects}, {trial.words.the_share} is modelled as follows.",
        *shared,
        f"Viability among all the {subjects} has a model of the same form, with values of its own.",
        *(f"For viability: {line}" for line in own),
    ]


def _of_stage(trial: Setup) -> list[str]:
    prior, link, design = trial.prior, trial.link.name, trial.design
    share, dishes = trial.words.share, trial.words.replicates
    family = f"beta-binomial, so that {dishes} vary" if trial.dishes else "binomial"
    what = f"{share} between its limits" if trial.germination.is_limited else share
    lines = [
        f"The counts are {family}, with {link}({what}) ~ {design.formula}.",
        *describe_columns(design.frame),
        *design.remarks(),
        *(_grouping(trial, name) for name in trial.groups),
        f"The prior for each treatment is normal on the {link} scale, centred on "
        f"{100 * (prior.germination or 0):g}% with an SD of {prior.germination_sd:.3g}.",
        *trial.germination.describe(prior),
    ]
    scales = [
        (dishes, prior.dish_sd),
        (listed(trial.predictor.groups), prior.group_sd),
        ("the groups' own effects", prior.effect_sd),
    ]
    lines += [
        f"The prior for the SD between {what} is half-normal with the scale {scale:.3g}."
        for what, scale in scales
        if scale
    ]
    return lines + (trial.dishes.describe(dishes) if trial.dishes else [])


def _grouping(trial: Setup, name: object) -> str:
    how = "normal"
    if name in trial.dish_groups:
        how = f"one row each, so one term with the {trial.words.replicates}"
    own = [each.effect.name for each in trial.predictor.varying if each.grouping == name]
    effects = f", each with its own effect of {listed(own)}" if own else ""
    return f"{name} has {trial.frame[name].nunique()} partially pooled groups ({how}){effects}."
