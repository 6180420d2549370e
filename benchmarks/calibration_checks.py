"""Does `cross_check` stay quiet when nothing is wrong, and does `compare` find a real effect?

Each case takes a generator to whether the check was right about one simulated experiment.
"""

import calibration_courses as courses
import calibration_trials as trials
from calibration_simulation import course, layout, loglogistic

import priorwise as pw

GERMINATION = (0.02, 0.2, 0.5, 0.9, 0.98)


def closed_form(rng):
    return _agrees(pw.Proportion(rng.binomial(100, rng.choice(GERMINATION)), 100), rng)


def integral_of_a_trial(rng):
    return _agrees(
        trials.four_dishes(rng, rng.choice(GERMINATION), rng.choice([0, 0.5])).model, rng
    )


def integral_of_a_course(rng):
    return _agrees(course(rng, layout(dish=1), 100, 0.8, loglogistic(5, 6)), rng)


def comparison_of_speeds(rng):
    sheet = courses.two_speeds(rng)
    fits = {each: _sample(pw.TimeCourse(sheet, timing=each), rng) for each in ("1", "treatment")}
    return pw.compare(fits).index[0] == "treatment"


# Each case, with the share of sets in which it should be right and its share of the usual number.
CASES = {
    "closed_form": (closed_form, 0.99, 2),
    "integral_of_a_trial": (integral_of_a_trial, 0.99, 0.2),
    "integral_of_a_course": (integral_of_a_course, 0.99, 0.05),
    "comparison_of_speeds": (comparison_of_speeds, 0.8, 0.1),
}


def _agrees(model, rng):
    return pw.cross_check(_sample(model, rng)).passed


def _sample(model, rng):
    return pw.sample(model, seed=int(rng.integers(2**31)), progress=False)
