"""The linear predictor that the builders share: a design, and partially pooled groups."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from priorwise.core.arrays import Floats, Positions
from priorwise.models.backend import Tensor, pm
from priorwise.models.design.matrix import Design
from priorwise.models.parts.transforms import NonCentred, Whitened
from priorwise.models.protocol import Posterior


class Predictor:
    """`centre` plus the design's effects, plus one normal effect for each of a row's groups.

    The prior is set on the cells and not on the coefficients: their predictors have the SD
    `spread` on average, and are independent where the formula lets each have its own. So it does
    not depend on the reference level or on a covariate's units. This is Zellner's g-prior over
    the distinct rows. With groups it is on the cells' average over the groups at hand, since
    otherwise a prior that is off centre would be taken for a shift that all groups share.
    """

    def __init__(
        self,
        name: str,
        design: Design,
        *,
        centre: float,
        spread: float,
        groups: Mapping[Any, pd.Categorical] | None = None,
        group_scale: float = 1.0,
    ) -> None:
        self.name, self.design = name, design
        self.centre, self.spread, self.group_scale = centre, spread, group_scale
        # Saved fits hold the groupings in this order: the one with the fewest groups first.
        self.groups = dict(sorted((groups or {}).items(), key=lambda g: len(g[1].categories)))
        sizes = [len(levels.categories) for levels in self.groups.values()]
        self.first_group = dict(zip(self.groups, np.cumsum([0, *sizes]), strict=False))
        self.grouping_of = np.repeat(np.arange(len(sizes)), sizes)

        cells, size = design.matrix.shape
        self._norms = np.linalg.norm(design.matrix, axis=0)
        self.orthogonal, self._triangle = np.linalg.qr(design.matrix / self._norms)
        self.stretch = np.sqrt(cells / size)

    @property
    def reported(self) -> list[str]:
        parts = ["coefficients", "group_sd", "group_effects"] if self.groups else ["coefficients"]
        return [self.variable(part) for part in parts]

    def variable(self, part: str) -> str:
        """The name of one of this predictor's variables or dimensions."""
        return f"{self.name}_{part}"

    def coords(self) -> dict[str, list[str]]:
        coords = {"term": self.design.coefficients}
        if self.groups:
            coords["grouping"] = [str(name) for name in self.groups]
            coords["group"] = [
                f"{name}[{level}]" for name, of in self.groups.items() for level in of.categories
            ]
        return {self.variable(name): labels for name, labels in coords.items()}

    def declare(self, rows: Positions) -> tuple[Tensor, Tensor]:
        """Add the priors to the model in context.

        Returns the design's part of the predictor for these rows of the data, each of which stands
        for a treatment, and the effect of each group, or None if there are no groups.
        """
        name, axes = self.variable, self._axes
        mean, effects = axes.to_coefficients @ axes.centre, None
        if self.groups:
            sd = pm.HalfNormal(
                name("group_sd"), np.float64(self.group_scale), dims=name("grouping")
            )
            effects = pm.Normal(
                name("group_effects"),
                0,
                sd[self.grouping_of],
                dims=name("group"),
                default_transform=NonCentred(),
            )
            mean = mean - (axes.to_coefficients @ axes.averaging) @ effects
        coefficients = pm.MvNormal(
            name("coefficients"),
            mean,
            self.spread**2 * axes.to_coefficients @ axes.to_coefficients.T,
            dims=name("term"),
            default_transform=Whitened(axes.to_coefficients),
        )
        matrix = self.design.matrix[self.design.cell[rows]]
        design = pm.Data(name("design"), matrix, dims=("treatment", name("term")))
        return design @ coefficients, effects

    def group_of(self, name: Any) -> Positions:
        """The position among all the groups' effects of each row's group in one grouping."""
        return self.first_group[name] + self.groups[name].codes.astype(np.intp)

    def at(self, draws: Posterior, matrix: Floats, groups: Mapping[Any, Any]) -> Floats:
        """The predictor for these rows of the design, in the given groups."""
        values = draws[self.variable("coefficients")] @ matrix.T
        for name, levels in groups.items():
            positions = self.first_group[name] + self.groups[name].categories.get_indexer(levels)
            values += draws[self.variable("group_effects")][..., positions]
        return values

    def fitted(self, draws: Posterior, *, in_groups: bool = True) -> Floats:
        """The predictor for the rows of the data."""
        groups = self.groups if in_groups else {}
        return self.at(draws, self.design.matrix[self.design.cell], groups)

    def sd_between(self, draws: Posterior, names: list[Any]) -> Floats:
        """The combined SD of the named groupings."""
        chosen = [list(self.groups).index(name) for name in names]
        return np.linalg.norm(draws[self.variable("group_sd")][..., chosen], axis=-1)

    def prior_variance(self, matrix: Floats) -> Floats:
        """The prior variance of the design's part of the predictor, for these rows."""
        return self.spread**2 * ((matrix @ self._axes.to_coefficients) ** 2).sum(axis=1)

    def log_prior(self, draws: Posterior) -> Floats:
        """The log prior of the coefficients, up to a constant."""
        axes = self._axes
        position = draws[self.variable("coefficients")] @ np.linalg.inv(axes.to_coefficients).T
        if self.groups:
            position += draws[self.variable("group_effects")] @ axes.averaging.T
        return -0.5 * (((position - axes.centre) / self.spread) ** 2).sum(axis=-1)

    def axes(self, rotation: Floats) -> "PriorAxes":
        """The prior's independent axes. Any `rotation` of them states the same prior."""
        cells, size = self.design.matrix.shape
        basis = self.stretch * self.orthogonal @ rotation
        unscaled = self.stretch * solve_triangular(self._triangle, rotation)
        averaging = np.zeros((size, 0))
        if self.groups:
            rows = basis[self.design.cell]
            sums = np.hstack([sum_by(levels, rows) for levels in self.groups.values()])
            averaging = np.linalg.solve(rows.T @ rows, sums)
        centre = basis.sum(axis=0) * self.centre * size / cells
        return PriorAxes(basis, unscaled / self._norms[:, None], centre, averaging)

    @cached_property
    def _axes(self) -> "PriorAxes":
        return self.axes(np.eye(self.design.matrix.shape[1]))


class PriorAxes(NamedTuple):
    """Axes along which the prior is Normal(`centre`, spread), independently.

    `basis` and `to_coefficients` take a position on them to the cells' predictors and to the
    coefficients. `averaging` takes the groups' effects to the part of them that the design could
    also express.
    """

    basis: Floats
    to_coefficients: Floats
    centre: Floats
    averaging: Floats


def sum_by(levels: pd.Categorical, rows: Floats) -> Floats:
    """Each column's total in each level, with the axes (column, level)."""
    return np.array([np.bincount(levels.codes, of, len(levels.categories)) for of in rows.T])
