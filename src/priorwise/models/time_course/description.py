"""A time course's model and priors in words."""

from priorwise.core.errors import listed
from priorwise.models.courses.course import time_in_words
from priorwise.models.design.variables import describe_columns
from priorwise.models.time_course import version_1
from priorwise.models.time_course.setup import Setup


def describe(course: Setup) -> list[str]:
    prior, (of_maximum, of_timing) = course.prior.given(), course.designs
    t50 = time_in_words(float(f"{prior['t50']:.3g}"), course.scores.unit)
    maximum = "maximum between its limits" if course.maximum.is_limited else "maximum"
    lines = [
        f"The counts are multinomial over the intervals between inspections. The curve is "
        f"{course.curve.name}, with logit({maximum}) ~ {of_maximum.formula}, and log "
        f"t50 and log slope ~ {of_timing.formula}.",
        *describe_columns(course.frame),
        *dict.fromkeys([*of_maximum.remarks(), *of_timing.remarks()]),
        f"Each treatment has normal priors: on the logit of its maximum, centred on "
        f"{100 * prior['germination']:g}% with an SD of {prior['germination_sd']:.3g}; on log "
        f"t50, centred on {t50} with an SD of {prior['t50_sd']:.3g}; and on log slope, centred "
        f"on {prior['slope']:.3g} with an SD of {prior['slope_sd']:.3g}.",
        *course.maximum.describe(course.prior),
    ]
    if course.curve.has_lag:
        lines.append("That is a Weibull curve after a lag, whose share of t50 has a flat prior.")
    if course.intervals.censored.any():
        lines.append("Seeds that were removed count only for as long as they were in the dish.")
    for name in course.groups:
        varying = [*course.maximum.predictor.varying, *course.log_t50.varying]
        own = dict.fromkeys(each.effect.name for each in varying if each.grouping == name)
        lines.append(
            f"{name} has {course.frame[name].nunique()} partially pooled groups, each with its own "
            f"maximum, t50 and slope{f', and its own effect of {listed(own)}' if own else ''}."
        )
    if course.groups:
        lines.append(
            f"The priors for the SDs between groups are half-normal, with the scale "
            f"{prior['group_sd']:.3g} for the maximum and {prior['group_t50_sd']:.3g} for timing."
        )
    if course.has_stopping_weight:
        lines.append(version_1.DESCRIPTION)
    if not course.dishes:
        return [*lines, "Dishes are taken not to vary beyond chance."]
    return [
        *lines,
        "Dishes vary in how many seeds germinate (beta-binomial) and in log t50 (normal). The "
        f"priors for those SDs are half-normal with the scales {prior['dish_sd']:.3g} and "
        f"{prior['dish_t50_sd']:.3g}.",
        *course.dishes.describe(),
    ]
