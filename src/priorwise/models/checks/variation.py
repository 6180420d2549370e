"""The SDs between dishes and groups, each with a note if the data do not determine it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.models.parts.dishes import DishVariation
from priorwise.models.parts.predictor import Predictor
from priorwise.models.protocol import Posterior
from priorwise.results.draws import Draws


class Variation(NamedTuple):
    sd: Floats
    note: str


def between_groups(predictor: Predictor, draws: Posterior) -> dict[str, Variation]:
    """For each grouping's levels, and then for each effect that varies between its groups.

    That of an effect is how far a group's treatments typically stray from its level and the
    average effect. For two treatments it is half the SD of their difference.
    """
    found = {}
    for name, scale in zip(predictor.groups, predictor.group_scales, strict=True):
        sd = predictor.sd_between(draws, name)
        found[name] = Variation(sd, _note(sd, scale, "groups"))
    for at, each in enumerate(predictor.varying):
        sd = draws[predictor.variable("varying_sd")][..., at]
        trend = (draws[predictor.variable("varying_trends")][..., each.trends] ** 2).mean(axis=-1)
        whole = np.sqrt(sd**2 + trend * found[each.grouping].sd ** 2)
        found[each.name] = Variation(whole, _note(sd, predictor.varying_scale, "groups"))
    return found


def between_dishes(
    dishes: DishVariation, draws: Posterior, replicates: str = "dishes"
) -> Variation:
    """As a proportion, at 50% germination."""
    sd = dishes.typical(draws)
    return Variation(sd / np.sqrt(1 + 4 * sd**2), _note(sd, dishes.scale, replicates))


def as_estimate(found: dict[str, Variation], units: list[str]) -> Draws:
    if not found:
        raise InputError("This model has neither variation between replicates nor groups.")
    return Draws(
        name=f"SD ({'; '.join(units)})",
        labels=pd.Index(list(found), name="between"),
        draws=np.stack([each.sd for each in found.values()], axis=-1),
        notes={at: each.note for at, each in enumerate(found.values()) if each.note},
    )


def _note(sd: Floats, scale: float, between: str) -> str:
    """A note if the data leave over half of the variance of an SD's half-normal prior."""
    if sd.var() > (1 - 2 / np.pi) * scale**2 / 2:
        return (
            f"the prior, more than the data, determines the SD between {between}. "
            "It needs more of them, or a wider prior."
        )
    return ""
