"""Effects and slopes that differ between groups, wherever the design can show it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Mask, Positions, distinct
from priorwise.core.errors import InputError
from priorwise.models.design.aliasing import independent
from priorwise.models.design.matrix import MAX_ENTRIES, Design, Effect

Groupings = Mapping[Any, pd.Categorical]

MAX_VALUES = 50_000


class Varying(NamedTuple):
    """One effect of the formula, of which each group in `grouping` has its own version.

    A group has a value on each of the effect's axes. `values` and `trends` say where these values,
    and the axes, lie among those of all the effects that vary.
    """

    grouping: Any
    effect: Effect
    values: slice
    trends: slice

    @property
    def name(self) -> str:
        return f"{self.grouping}: {self.effect.name}"

    @property
    def width(self) -> int:
        return self.effect.to_axes.shape[1]

    def positions(self, codes: Positions) -> Positions:
        """Where these groups' values lie, with the axes (group, axis of the effect)."""
        return self.values.start + self.width * codes[:, None] + np.arange(self.width)


def can_vary(
    design: Design, groupings: Groupings, dishes_vary: bool, known: Mask | None = None
) -> list[tuple[Any, Effect]]:
    """Each grouping with each effect that the data could show to differ between its groups.

    At least two groups must show the effect, apart from simpler ones. And it must be more than the
    variation between dishes, or between a finer grouping's groups, under another name. So a block
    with one dish of each treatment has no effect of its own. Only the `known` rows of data count.
    """
    found, effects = [], design.effects(known) if groupings else []
    for name, groups in groupings.items():
        units = [other.codes for other in groupings.values() if _is_finer(other, groups)]
        units += [np.arange(len(groups))] if dishes_vary else []
        kept: list[Effect] = []
        shown = _shown(design, groups, kept)
        for effect in effects:
            with_it = _shown(design, groups, [*kept, effect])
            if (with_it > shown).sum() > 1 and not any(
                _stands_for(design, groups, [*kept, effect], codes) for codes in units
            ):
                kept.append(effect)
                shown = with_it
        found += [(name, effect) for effect in kept]
    return found


def laid_out(
    design: Design, groupings: Groupings, pairs: list[tuple[Any, Effect]]
) -> list[Varying]:
    """The pairs of `can_vary`, with their values end to end."""
    varying, values, trends = [], 0, 0
    for name, effect in pairs:
        width = effect.to_axes.shape[1]
        size = width * len(groupings[name].categories)
        spans = slice(values, values + size), slice(trends, trends + width)
        varying.append(Varying(name, effect, *spans))
        values, trends = values + size, trends + width
    entries = max(values * len(design.coefficients), trends * len(design.frame))
    if values > MAX_VALUES or entries > MAX_ENTRIES:
        raise InputError(
            f"Giving each group its own effects takes {values:,} values and {entries:,} entries, "
            f"above the limit of {MAX_VALUES:,} values or {MAX_ENTRIES:,} entries. Simplify the "
            "formula, or give effects_vary=False."
        )
    return varying


def _shown(design: Design, groups: pd.Categorical, effects: list[Effect]) -> Positions:
    """How many values each group's cells can determine, of its level and these effects."""
    axes: Floats = np.column_stack(
        [np.ones(len(design.cells)), *(design.matrix @ each.to_axes for each in effects)]
    )
    # A contrast that is zero but for rounding must not count as a column.
    axes[np.abs(axes) < 1e-9] = 0
    rows = distinct([groups.codes, design.cell], len(groups), sort=True)[0]
    firsts = np.flatnonzero(np.diff(groups.codes[rows])) + 1
    cells = [tuple(each) for each in np.split(design.cell[rows], firsts)]
    ranks = {each: independent(axes[list(each)]).sum() for each in set(cells)}
    return np.array([ranks[each] for each in cells])


def _stands_for(
    design: Design, groups: pd.Categorical, effects: list[Effect], units: Positions
) -> bool:
    """Whether the last of `effects` would give each of the `units` a value of its own."""
    count = units.max() + 1

    def is_constant(effect: Effect) -> bool:
        keys = [units, *(design.frame[name] for name in effect.variables)]
        return len(distinct(keys, len(units))[0]) == count

    if not is_constant(effects[-1]):
        return False
    return bool(_shown(design, groups, list(filter(is_constant, effects))).sum() >= count)


def _is_finer(fine: pd.Categorical, coarse: pd.Categorical) -> bool:
    pairs = len(distinct([fine.codes, coarse.codes], len(fine))[0])
    return pairs == len(fine.categories) > len(coarse.categories)
