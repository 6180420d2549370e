"""What a fitted threshold model says of germination under chosen conditions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list, fraction
from priorwise.models.backend import evaluate
from priorwise.models.checks import cautions, variation
from priorwise.models.courses import answers as shared
from priorwise.models.courses.course import time_in_words
from priorwise.models.design.targets import At, By, Targets, check_at, variable
from priorwise.models.parts.quadrature import normal_nodes
from priorwise.models.protocol import Picture, Posterior
from priorwise.models.threshold import constants
from priorwise.models.threshold.parameters import PARAMETERS
from priorwise.models.threshold.setup import Setup
from priorwise.results.bounded import Bounded, Waiting
from priorwise.results.draws import Draws
from priorwise.results.labels import as_index

_HARDLY_ANY = 0.02


class _Curves:
    """The draws for the rows of `where`, with the axes (chain, draw, row)."""

    def __init__(self, model: Setup, draws: Posterior, where: Targets) -> None:
        self._curve, self._where = model.curve, where
        conditions, linear = model.conditions.values(where.rows), model.linear(draws, where.rows)
        self.maximum, self._parameters = model.under(conditions, linear)
        # The curve's rounded corner would let seeds germinate below the base, given for ever.
        self._is_warm = conditions[1] > model.values(linear).get("base_temperature", -np.inf)
        self.in_the_end = model.curve.in_the_end(self._parameters) * self._is_warm
        self._notes = cautions.beyond_the_design(where, model.design)
        self._notes |= cautions.extrapolated(where, model.frame[model.conditions.names], "model")

    def germination(self, time: float, shift: Any) -> Floats:
        log_time, *rest = self._parameters
        return self.maximum * evaluate(self._curve.without_strays, time, log_time + shift, *rest)[0]

    def time_of(self, share: Any) -> Floats:
        return np.where(self._is_warm, self._curve.time_of(share, *self._parameters), np.inf)

    def result(self, name: str, values: Floats, kind: Any = Bounded, **heading: Any) -> Bounded:
        where = self._where
        mean, name = where.mean(values), name + where.caption
        return kind.between(
            mean, mean, name=name, labels=where.labels, notes=self._notes, **heading
        )


def estimate(
    model: Setup,
    draws: Posterior,
    *,
    quantity: str | None = None,
    by: By = None,
    at: At = None,
    time: Any = None,
    share: float | None = None,
) -> Draws:
    """A constant of the model, or one of a TimeCourse's answers under the conditions in `at`."""
    quantity = constants.names(model)[0] if quantity is None else quantity
    others = [*PARAMETERS, "variation"]
    percentile = shared.percentile_asked(quantity, others, time=time, share=share)
    check_at(at)
    named = {variable(model.frame, name) for name in [*as_list(by), *(at or ())]}
    conditions = [name for name in model.conditions.names if name in named]
    if quantity == "variation":
        return _variation(model, draws)
    if quantity in PARAMETERS and not conditions:
        return constants.constant(model, draws, quantity, by, at)
    if quantity in PARAMETERS and quantity != "maximum":
        raise InputError(f"{quantity} is the same at any {listed(conditions)}. Leave that out.")
    where = model.targets(by, at)
    if quantity == "germination":
        return _by_time(model, draws, where, time)
    curves, meaning = _Curves(model, draws, where), shared.MEANINGS.get(quantity, "")
    if quantity == "maximum":
        final = curves.maximum * curves.in_the_end
        return curves.result("maximum", final, scale="proportion", meaning=meaning)

    def of_those_that_germinate(part: float) -> Floats:
        return curves.time_of(np.maximum(part * curves.in_the_end, 1e-12))

    name, kind = quantity, Bounded
    if quantity == "time_to":
        level = fraction(share, "share")
        name, kind = f"time to {100 * level:g}% of all seeds", Waiting
        times = curves.time_of(level / curves.maximum)
    elif quantity == "uniformity":
        with np.errstate(invalid="ignore"):
            times = of_those_that_germinate(0.9) - of_those_that_germinate(0.1)
        name = "uniformity, t90 - t10"
    else:
        times = of_those_that_germinate(percentile or 0.5)
    unit = model.scores.unit
    name += f" ({unit})" if unit else ""
    answer = _noting_late(model, curves.result(name, times, kind, unit=unit, meaning=meaning))
    if quantity != "time_to":
        few = where.any_row(np.median(curves.in_the_end, axis=(0, 1)) < _HARDLY_ANY)
        note = "hardly any seed germinates under these conditions, so this means little."
        answer = replace(answer, notes=dict(answer.notes) | cautions.noted(few, note))
    return shared.rate(answer, where.caption) if quantity == "rate" else answer


def new_dish(model: Setup, draws: Posterior, rng: np.random.Generator, **options: Any) -> Draws:
    def germination(where: Targets, when: float) -> Bounded:
        curves = _Curves(model, draws, where)
        shift = model.speed_sd(draws) * rng.standard_normal(curves.maximum.shape)
        return curves.result("", curves.germination(when, shift))

    return shared.new_dish(model, draws, rng, germination, **options)


def headlines(model: Setup, draws: Posterior) -> list[Draws]:
    frame, continuous = model.design.frame, model.design.continuous
    ends = {name: np.percentile(frame[name], [0, 50, 100]) for name in continuous[:1]}
    return [constants.constant(model, draws, name, None, ends) for name in constants.names(model)]


def picture(model: Setup, draws: Posterior, *, by: By = None, of: Any = None) -> Picture:
    """The curves over the counts or, along the condition `of`, the rate of germination."""
    if of is None:
        return shared.picture(model, draws, partial(_by_time, model), by)
    frame, axis = model.frame, variable(model.frame, of)
    if axis not in model.conditions.names:
        raise InputError(f"of= must be {listed(model.conditions.names, between=' or ')}.")
    named = list(frame) if by is None else [variable(frame, name) for name in as_list(by)]
    named = [name for name in named if name != axis]
    where = model.targets(named, {axis: np.linspace(frame[axis].min(), frame[axis].max(), 61)})
    curves, unit = _Curves(model, shared.thinned(draws), where), model.scores.unit
    name = "rate, 1 / time to half of all seeds" + (f" in {unit}" if unit else "")
    fitted = curves.result(name, 1 / curves.time_of(0.5 / curves.maximum))
    sown = model.intervals.sown > 0
    labels = as_index(frame.loc[sown, [*named, axis]], "all")
    observed = pd.DataFrame({"share": 1 / _time_to_half(model)[sown]}, labels)
    return Picture(fitted, observed, axis, "MPa" if axis == model.conditions.water else "°C")


def _time_to_half(model: Setup) -> Floats:
    """For each dish, by a straight line between its inspections."""
    data, after = model.intervals, shared.running_shares(model)
    before = np.where(data.start == 0, 0, np.roll(after, 1))
    times, at = np.full(len(data.sown), np.inf), (before < 0.5) & (after >= 0.5)
    along = (0.5 - before[at]) / (after - before)[at]
    times[data.dish[at]] = data.start[at] + along * (data.end - data.start)[at]
    return times


def _by_time(model: Setup, draws: Posterior, where: Targets, time: Any) -> Draws:
    curves, sd = _Curves(model, draws, where), model.speed_sd(draws)
    nodes = normal_nodes(9 if model.dishes else 1)

    def germination(when: float) -> Bounded:
        shares: Any = sum(weight * curves.germination(when, sd * node) for node, weight in nodes)
        return curves.result("", shares)

    return shared.by_time(where, time, germination)


def _noting_late(model: Setup, times: Bounded) -> Bounded:
    last, medians = model.intervals.last_time.max(), np.median(times.draws, axis=(0, 1))
    note = (
        f"this is after the last count ({time_in_words(last, model.scores.unit)}), so it rests on "
        "the model."
    )
    is_late = ~(medians <= last) & ~(np.isinf(medians) & isinstance(times, Waiting))
    return replace(times, notes=cautions.noted(is_late, note) | dict(times.notes))


def _variation(model: Setup, draws: Posterior) -> Draws:
    found = {}
    if model.dishes:
        found["dishes, in log time"] = variation.Variation(draws["dish_t50_sd"], "")
        found["dishes, in germination"] = variation.between_dishes(model.dishes, draws)
    return variation.as_estimate(found, ["germination as a proportion, at 50%"])
