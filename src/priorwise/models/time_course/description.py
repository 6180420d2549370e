"""A time course's model and priors in words."""

from priorwise.models.design.variables import describe_columns
from priorwise.models.time_course import version_1
from priorwise.models.time_course.counts import time_in_words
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
