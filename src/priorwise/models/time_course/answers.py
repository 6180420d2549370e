"""The quantities that a fitted TimeCourse can be asked for, or why the data cannot give them."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction
from priorwise.models.checks import cautions, variation
from priorwise.models.courses import answers as shared
from priorwise.models.design.targets import At, By, Targets, continuous, unnamed_groups
from priorwise.models.parts.at_rows import NewGroups, new_groups
from priorwise.models.parts.predictor import Predictor
from priorwise.models.parts.quadrature import normal_nodes
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.time_course import bounds
from priorwise.models.time_course.fitted import FittedCurves
from priorwise.models.time_course.setup import DISH, Setup
from priorwise.results.bounded import Bounded, Waiting
from priorwise.results.draws import Draws


def estimate(
    course: Setup,
    draws: Posterior,
    rng: np.random.Generator,
    quantity: str,
    *,
    by: By = None,
    at: At = None,
    time: Any = None,
    share: float | None = None,
    of: str | None = None,
) -> Draws:
    """Times describe a dish, and a group, of average speed. Shares are averages over them."""
    if quantity in ("coefficients", "variation"):
        if any(option is not None for option in (by, at, time, share, of)):
            raise InputError(f"{quantity!r} takes no options.")
        return (_coefficients if quantity == "coefficients" else _variation)(course, draws)
    if of is not None and quantity != "new_group":
        raise InputError("Only 'new_group' takes of=.")
    where, new = course.targets(by, at), None
    if quantity == "new_group":
        quantity, where = of or "maximum", _in_a_new_group(course, where)
        new = new_groups(course.frame, course.groups, where.rows, rng)
    others = ["slope"] if new else ["slope", "new_group", "coefficients", "variation"]
    percentile = shared.percentile_asked(quantity, others, time=time, share=share)
    if quantity == "germination":
        return _by_time(course, draws, where, time, new)
    rows = FittedCurves(course, draws, where.rows, new)
    # A new group is uncertain however good the data are, so the notes are those of the average.
    usual = FittedCurves(course, draws, where.rows) if new else rows
    unit = f" ({course.scores.unit})" if course.scores.unit else ""
    meaning = shared.MEANINGS.get(quantity, "")
    of_time: dict[str, Any] = {"unit": course.scores.unit, "meaning": meaning}

    def led_by_prior(predictor: Predictor, values: Floats, negligible: float) -> dict[int, str]:
        notes = cautions.led_by_prior(predictor, draws, where, where.mean(values), negligible)
        return cautions.beyond_the_design(where, predictor.design) | notes

    if quantity == "maximum":
        prior_notes = cautions.beyond_the_design(where, course.designs[0])
        prior_notes |= cautions.of_share(course.maximum, draws, where, where.mean(usual.maximum))
        return _result(
            "maximum", where, bounds.maximum(rows), prior_notes, scale="proportion", meaning=meaning
        )
    prior_notes = led_by_prior(course.log_t50, usual.log_t50, 0.02)
    if quantity == "time_to":
        level = fraction(share, "share")
        name = f"time to {100 * level:g}% of all seeds{unit}"
        # Where the share is never reached, or the timing is not used, its prior plays no part.
        matters = where.any_row(rows.timed & (rows.maximum > level).any(axis=(0, 1)))
        prior_notes = {at: note for at, note in prior_notes.items() if matters[at]}
        return _result(
            name, where, bounds.time_to(rows, level), prior_notes, kind=Waiting, **of_time
        )
    if percentile or quantity == "rate":
        answer = bounds.percentile(rows, percentile or 0.5)
        times = _result(f"{quantity}{unit}", where, answer, prior_notes, **of_time)
        return times if percentile else shared.rate(times, where.caption)
    prior_notes = led_by_prior(course.log_slope, np.log(usual.slope), 0.05)
    if quantity == "slope":
        return _result("slope", where, bounds.slope(rows), prior_notes)
    return _result(
        f"uniformity, t90 - t10{unit}", where, bounds.uniformity(rows), prior_notes, **of_time
    )


def new_dish(course: Setup, draws: Posterior, rng: np.random.Generator, **options: Any) -> Draws:
    """The count in a new dish: in the named groups, or else in new ones."""

    def germination(where: Targets, when: float) -> Bounded:
        new = new_groups(course.frame, course.groups, where.rows, rng)
        rows = FittedCurves(course, draws, where.rows, new)
        shift = course.speed_sd(draws) * rng.standard_normal(rows.slope.shape)
        answer = bounds.germination(rows, when, rows.progress(when, shift))
        return _result("", where, answer, cautions.beyond_the_design(where, *course.designs))

    return shared.new_dish(course, draws, rng, germination, **options)


def headlines(course: Setup, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
    covariates = continuous(course.frame, course.designs)
    ends = {name: np.percentile(course.frame[name], [0, 50, 100]) for name in covariates[:1]}
    return [estimate(course, draws, rng, n, at=ends) for n in ("maximum", "t50", "uniformity")]


def picture(course: Setup, draws: Posterior, *, by: By = None) -> Picture:
    return shared.picture(course, draws, partial(_by_time, course), by)


def _by_time(
    course: Setup, draws: Posterior, where: Targets, time: Any, new: NewGroups | None = None
) -> Draws:
    rows, matrix = FittedCurves(course, draws, where.rows, new), course.designs[1].rows(where.rows)
    unnamed = [] if new else [name for name in course.groups if name not in where.rows]
    in_t50, in_slope = (
        sum(predictor.variance_between(draws, name, matrix) for name in unnamed)
        for predictor in (course.log_t50, course.log_slope)
    )
    sd, slope_sd = np.sqrt(course.speed_sd(draws) ** 2 + in_t50), np.sqrt(in_slope)
    # A curve that is steep beside the spread between dishes needs more points to average it.
    steepness = (np.median(rows.slope * sd, axis=(0, 1)) * rows.timed).max()
    count = int(np.clip(5 * steepness**2, 9, 61)) if sd.any() else 1
    nodes = list(product(normal_nodes(count), normal_nodes(3 if unnamed else 1)))
    outside = cautions.beyond_the_design(where, *course.designs)

    def germination(when: float) -> Bounded:
        progress: Any = sum(
            weight * other_weight * rows.progress(when, sd * node, np.exp(slope_sd * other))
            for (node, weight), (other, other_weight) in nodes
        )
        return _result("", where, bounds.germination(rows, when, progress), outside)

    return shared.by_time(where, time, germination)


def _in_a_new_group(course: Setup, where: Targets) -> Targets:
    new = unnamed_groups(course.frame, course.groups, where)
    over = f", averaged over {listed(where.averaged)}" if where.averaged else ""
    return replace(where, caption=f" of a new {listed(new)}{where.held}{over}")


def _on_their_scales(course: Setup) -> dict[str, Predictor]:
    maximum = course.maximum.predictor
    return {"logit maximum": maximum, "log t50": course.log_t50, "log slope": course.log_slope}


def _coefficients(course: Setup, draws: Posterior) -> Draws:
    predictors = _on_their_scales(course)
    terms = [(name, term) for name, of in predictors.items() for term in of.design.coefficients]
    values = [draws[each.variable("coefficients")] for each in predictors.values()]
    labels = pd.MultiIndex.from_tuples(terms, names=["of", "term"])
    return Draws(name="coefficients", labels=labels, draws=np.concatenate(values, axis=-1))


def _variation(course: Setup, draws: Posterior) -> Draws:
    found = {
        f"{'dishes' if name == DISH else name}, in {scale}": sd
        for scale, predictor in _on_their_scales(course).items()
        for name, sd in variation.between_groups(predictor, draws).items()
    }
    if course.dishes:
        found["dishes, in germination"] = variation.between_dishes(course.dishes, draws)
    return variation.as_estimate(found, ["germination as a proportion, at 50%"])


def _result(
    name: str,
    where: Targets,
    answer: bounds.Caveated,
    notes: dict[int, str],
    kind: type[Bounded] = Bounded,
    **heading: Any,
) -> Bounded:
    """An Estimate with the notes and bounds of the answer's caveats."""
    values, caveats = answer
    low, high, notes = values, values, dict(notes)
    lead = "in one of the treatments that are averaged, " if where.sizes.max() > 1 else ""
    for flagged, note, limits in caveats:
        notes |= {
            int(where.owner[row]): lead + note(row) for row in np.flatnonzero(flagged).tolist()
        }
        if limits is not None and flagged.any():
            low, high = np.where(flagged, limits[0], low), np.where(flagged, limits[1], high)
    name += where.caption
    low, high = where.mean(low), where.mean(high)
    return kind.between(low, high, name=name, labels=where.labels, notes=notes, **heading)
