"""Which limits a curve has, and which treatments and groups have their own."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from priorwise.core.arrays import Counts, Floats, Positions, distinct_rows
from priorwise.core.errors import InputError
from priorwise.core.options import fraction
from priorwise.models.design.matrix import Design
from priorwise.models.parts.varying import Groupings

# True for a limit that is estimated, False for none, or else its value.
Limit = bool | float

# How far germination must change along a covariate, in logits. The first is as from 80% to 47%,
# and the second as from 90% to 42%. With less, a ceiling cannot be told from the groups' levels,
# and NUTS cannot move between the two.
_FOR_A_CEILING_BESIDE_GROUPS = 1.5
_FOR_CEILINGS_OF_THEIR_OWN = 2.5
_BANDS = 6


class Limits(NamedTuple):
    """`limits_vary_with` names the factors and groupings whose levels have their own."""

    ceiling: Limit
    floor: Limit
    limits_vary_with: list[Any]

    @classmethod
    def of(
        cls,
        design: Design,
        groups: Groupings,
        successes: Counts,
        trials: Counts,
        *,
        ceiling: Any,
        floor: Any,
        limits_vary_with: list[Any] | None = None,
    ) -> Limits:
        """The options, checked. None asks for the default."""
        changes = {n: _change(design.frame[n], successes, trials) for n in design.continuous}
        if ceiling is None:
            least = _FOR_A_CEILING_BESIDE_GROUPS if groups else 0
            ceiling = any(change >= least for change in changes.values())
        if floor is None:
            floor = _rises_from_a_control(design, successes, trials)
        if limits_vary_with is None:
            limits_vary_with = _can_have_their_own(design, groups, changes)
        checked = _checked(ceiling, "ceiling", design), _checked(floor, "floor", design)
        limits = cls(*checked, list(limits_vary_with))
        if limits.lowest >= limits.highest:
            raise InputError(f"floor is {floor!r}, which is not below the ceiling of {ceiling!r}.")
        return limits

    @property
    def by_name(self) -> dict[str, Limit]:
        return {"ceiling": self.ceiling, "floor": self.floor}

    @property
    def lowest(self) -> float:
        return 0.0 if isinstance(self.floor, bool) else self.floor

    @property
    def highest(self) -> float:
        return 1.0 if isinstance(self.ceiling, bool) else self.ceiling

    @property
    def estimated(self) -> list[str]:
        return [name for name, limit in self.by_name.items() if limit is True]

    def default_priors(self) -> dict[str, float]:
        # Most lots have a few dead seeds, and 95% of this prior lies from 27% to 99.9%.
        centres = {"ceiling": 0.95, "floor": 0.05}
        priors: dict[str, float] = {}
        for name in self.estimated:
            priors |= {name: centres[name], f"{name}_sd": 2.0}
        return priors


def _checked(limit: Any, name: str, design: Design) -> Limit:
    if not isinstance(limit, bool | np.bool_):
        if np.ndim(limit) == 0 and limit == {"ceiling": 1, "floor": 0}[name]:
            return False
        return fraction(limit, name)
    if limit and not design.continuous:
        raise InputError(
            f"A {name} can be estimated only from a curve, and the formula has no covariate with "
            f"three values or more. Leave {name}= out, or give it as a proportion."
        )
    return bool(limit)


def _change(values: pd.Series, successes: Counts, trials: Counts) -> float:
    """The range of the logit of all dishes' germination, over bands of a covariate."""
    band = np.unique(values, return_inverse=True)[1] * _BANDS // values.nunique()
    return float(np.ptp(_pooled_logits(pd.factorize(band)[0], successes, trials)[0]))


def _can_have_their_own(design: Design, groups: Groupings, changes: dict[Any, float]) -> list[Any]:
    """The factors and groupings whose levels were each followed along a steep curve.

    Treatments that each have a whole curve of their own always can, if there are no groups.
    """
    treatments = len(design.cells[design.discrete].drop_duplicates())
    if not groups and len(design.coefficients) >= 2 * treatments:
        return design.discrete
    steep = [name for name, change in changes.items() if change >= _FOR_CEILINGS_OF_THEIR_OWN]
    return [
        name
        for name, levels in {**design.frame[design.discrete], **groups}.items()
        if (design.frame[steep].groupby(np.asarray(levels)).nunique().median() >= 3).any()
    ]


def _rises_from_a_control(design: Design, successes: Counts, trials: Counts) -> bool:
    """Whether, under a log, any dose of any treatment does clearly better than its control."""
    logits, variances = _pooled_logits(design.cell, successes, trials)
    cells = pd.DataFrame({"logit": logits, "variance": variances})
    treatment = distinct_rows(design.cells[design.discrete])[1]
    for name in set(design.controlled) & set(design.continuous):
        controls = cells.where(design.cells[name] == 0)
        own = controls.groupby(treatment).transform("mean").fillna(controls.mean())
        if (logits - own["logit"] > 3 * np.sqrt(variances + own["variance"])).any():
            return True
    return False


def _pooled_logits(codes: Positions, successes: Counts, trials: Counts) -> tuple[Floats, Floats]:
    """The logit of the germination under each code, and its variance were dishes all alike."""
    up, sown = np.bincount(codes, successes) + 0.5, np.bincount(codes, trials) + 1
    return special.logit(up / sown), 1 / up + 1 / (sown - up)
