"""A threshold model and its priors in words."""

from priorwise.core.errors import listed
from priorwise.models.design.variables import describe_columns
from priorwise.models.threshold.parameters import PARAMETERS
from priorwise.models.threshold.setup import Setup


def describe(model: Setup) -> list[str]:
    curve, prior = model.curve, model.prior
    lines = [
        f"The counts are multinomial over the intervals between inspections. They follow "
        f"{curve.time_constant.replace('_', ' ')} in {listed(model.conditions.names)}, with "
        f"{curve.distribution.name} thresholds and each parameter ~ {model.design.formula}.",
        *describe_columns(model.design.frame),
        *model.design.remarks(),
    ]
    if curve.in_temperature:
        how = "are modelled" if curve.above_optimum else "are taken not to have been tested"
        lines.append(f"Temperatures above the optimum {how}.")
    priors = (
        f"{name} {prior[name][0]:.3g} ({PARAMETERS[name].scale.prefix.replace('_', ' ')}SD "
        f"{prior[name][1]:.3g})"
        for name in model.predictors
    )
    lines.append(f"The priors are normal, with these medians: {', '.join(priors)}.")
    if not model.dishes:
        return [*lines, "Dishes are taken not to vary beyond chance."]
    return [
        *lines,
        "Dishes vary in how many seeds germinate (beta-binomial) and in log time (normal). The "
        f"priors for those SDs are half-normal with the scales {prior['dish_sd']:.3g} and "
        f"{prior['dish_t50_sd']:.3g}.",
        *model.dishes.describe(),
    ]
