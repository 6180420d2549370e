"""The linear predictor that the builders share: a design, and partially pooled groups."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from priorwise.core.arrays import Floats, Positions
from priorwise.models.backend import Tensor, pm
from priorwise.models.design.matrix import Design, Effect
from priorwise.models.parts.transforms import NonCentred, Whitened
from priorwise.models.parts.varying import Groupings, laid_out
from priorwise.models.protocol import Posterior


class Predictor:
    """`centre` plus the design's effects, plus one normal effect for each of a row's groups.

    The prior is set on the cells and not on the coefficients: their predictors have the SD
    `spread` on average, and are independent where the formula lets each have its own. So it does
    not depend on the reference level or on a covariate's units. This is Zellner's g-prior over
    the distinct rows. With groups it is on the cells' average over the groups at hand, since
    otherwise a prior that is off centre would be taken for a shift that all groups share.

    Each group also has its own version of the `varying` effects. That is normal about a trend on
    the group's level, as in Finlay and Wilkinson (1963), since lots that start alike and age at
    their own rates are higher on average just where they are flatter.
    """

    def __init__(
        self,
        name: str,
        design: Design,
        *,
        centre: float,
        spread: float,
        groups: Groupings | None = None,
        group_scale: float | Mapping[Any, float] = 1.0,
        varying: Sequence[tuple[Any, Effect]] = (),
        varying_scale: float = 1.0,
    ) -> None:
        self.name, self.design = name, design
        self.centre, self.spread = centre, spread
        self.varying_scale = varying_scale
        # Saved fits hold the groupings in this order: the one with the fewest groups first.
        self.groups = dict(sorted((groups or {}).items(), key=lambda g: len(g[1].categories)))
        self.group_scales = np.array(
            [
                group_scale[n] if isinstance(group_scale, Mapping) else group_scale
                for n in self.groups
            ]
        )
        sizes = [len(levels.categories) for levels in self.groups.values()]
        self.first_group = dict(zip(self.groups, np.cumsum([0, *sizes]), strict=False))
        self.grouping_of = np.repeat(np.arange(len(sizes)), sizes)
        in_order = [pair for grouping in self.groups for pair in varying if pair[0] == grouping]
        self.varying = laid_out(design, self.groups, in_order)

        bulk = design.bulk_matrix
        self._norms = np.linalg.norm(bulk, axis=0)
        self.orthogonal, self._triangle = np.linalg.qr(bulk / self._norms)
        self.stretch = np.sqrt(bulk.shape[0] / bulk.shape[1])

    @property
    def reported(self) -> list[str]:
        parts = ["coefficients"]
        if self.groups:
            parts += ["group_sd", "group_effects"]
        if self.varying:
            parts += ["varying_sd", "varying_trends", "varying_effects"]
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
        if self.varying:
            coords["varying"] = [each.name for each in self.varying]
            coords["contrast"] = [
                f"{each.name} {axis + 1}" for each in self.varying for axis in range(each.width)
            ]
            coords["group_contrast"] = [
                f"{each.grouping}[{level}]: {each.effect.name} {axis + 1}"
                for each in self.varying
                for level in self.groups[each.grouping].categories
                for axis in range(each.width)
            ]
        return {self.variable(name): labels for name, labels in coords.items()}

    def declare(self, rows: Positions, apart: Any = None) -> tuple[Tensor, Tensor]:
        """Add the priors to the model in context.

        Returns the predictor for these rows of the data, each of which stands for a treatment. It
        lacks the grouping that is set `apart`, whose effect on every row of the data comes second.
        """
        name, axes = self.variable, self.plain_axes
        mean, of_apart = axes.to_coefficients @ axes.centre, None
        parts: list[Tensor] = []
        if self.groups:
            scales = self.group_scales
            # One number prints as itself in PyMC's form of the model.
            scale = scales if np.ptp(scales) else scales[0]
            sd = pm.HalfNormal(name("group_sd"), scale, dims=name("grouping"))
            effects = pm.Normal(
                name("group_effects"),
                0,
                sd[self.grouping_of],
                dims=name("group"),
                default_transform=NonCentred(),
            )
            of_rows = {n: effects[self.first_group[n] + of] for n, of in self.own_groups.items()}
            of_apart = of_rows.pop(apart, None)
            parts += of_rows.values()
            mean = mean - (axes.to_coefficients @ self.averaging(axes, self.levels)) @ effects
        if self.varying:
            own = self._declare_varying(effects)
            parts.append(self.contrasts.apply(own))
            mean = mean - (axes.to_coefficients @ self.averaging(axes, self.contrasts)) @ own
        coefficients = pm.MvNormal(
            name("coefficients"),
            mean,
            self.spread**2 * axes.to_coefficients @ axes.to_coefficients.T,
            dims=name("term"),
            default_transform=Whitened(axes.to_coefficients),
        )
        matrix = self.design.matrix[self.design.cell[rows]]
        design = pm.Data(name("design"), matrix, dims=("treatment", name("term")))
        return sum((part[rows] for part in parts), design @ coefficients), of_apart

    def _declare_varying(self, group_effects: Tensor) -> Tensor:
        name, of = self.variable, self.varying_positions
        sd = pm.HalfNormal(name("varying_sd"), self.varying_scale, dims=name("varying"))
        trends = pm.Normal(name("varying_trends"), 0, 1, dims=name("contrast"))
        return pm.Normal(
            name("varying_effects"),
            trends[of["trend"]] * group_effects[of["group"]],
            sd[of["sd"]],
            dims=name("group_contrast"),
            default_transform=NonCentred(),
        )

    @cached_property
    def levels(self) -> Loadings:
        """From the groups' effects to the rows of the data."""
        positions = [self.first_group[name] + codes for name, codes in self.own_groups.items()]
        shape = len(self.design.frame), len(positions)
        return Loadings(np.column_stack(positions), np.ones(shape), len(self.grouping_of))

    @cached_property
    def contrasts(self) -> Loadings:
        """From the groups' own versions of the effects to the rows of the data."""
        design = self.design
        positions = [each.positions(self.own_groups[each.grouping]) for each in self.varying]
        weights = np.hstack([design.matrix @ each.effect.to_axes for each in self.varying])
        return Loadings(np.hstack(positions), weights[design.cell], self.varying[-1].values.stop)

    @cached_property
    def varying_positions(self) -> dict[str, Positions]:
        """For each value of the varying effects, which "sd", "trend" and "group" are its own."""
        parts: dict[str, list[Positions]] = {"sd": [], "trend": [], "group": []}
        for at, each in enumerate(self.varying):
            group, axis = np.divmod(np.arange(each.values.stop - each.values.start), each.width)
            parts["sd"].append(np.full(len(group), at))
            parts["trend"].append(each.trends.start + axis)
            parts["group"].append(self.first_group[each.grouping] + group)
        return {name: np.concatenate(positions) for name, positions in parts.items()}

    @cached_property
    def own_groups(self) -> dict[Any, Positions]:
        """The number of each row's group, in each grouping."""
        return {name: levels.codes.astype(np.intp) for name, levels in self.groups.items()}

    def at(self, draws: Posterior, matrix: Floats, groups: Mapping[Any, Positions]) -> Floats:
        """The predictor for these rows of the design, in the groups with these numbers.

        A grouping that is left out adds nothing, and neither does the number -1.
        """
        values = draws[self.variable("coefficients")] @ matrix.T
        for name, codes in groups.items():
            effects = draws[self.variable("group_effects")][..., self.first_group[name] + codes]
            values += effects * (codes >= 0)
        for each in (each for each in self.varying if each.grouping in groups):
            codes = groups[each.grouping]
            weights = matrix @ each.effect.to_axes * (codes >= 0)[:, None]
            for positions, weight in zip(each.positions(codes).T, weights.T, strict=True):
                values += draws[self.variable("varying_effects")][..., positions] * weight
        return values

    def fitted(self, draws: Posterior, *, ignoring: Any = None) -> Floats:
        """The predictor for the rows of the data."""
        groups = {name: codes for name, codes in self.own_groups.items() if name != ignoring}
        return self.at(draws, self.design.matrix[self.design.cell], groups)

    def sd_between(self, draws: Posterior, name: Any) -> Floats:
        """The SD between the levels of a grouping's groups."""
        return draws[self.variable("group_sd")][..., list(self.groups).index(name)]

    def variance_between(self, draws: Posterior, name: Any, matrix: Floats) -> Floats:
        """The variance between a grouping's groups, at these rows of the design."""
        variance = (self.sd_between(draws, name)[..., None] * self._gain(draws, name, matrix)) ** 2
        for at, each in enumerate(self.varying):
            if each.grouping == name:
                squares = ((matrix @ each.effect.to_axes) ** 2).sum(axis=1)
                variance = variance + draws[self.variable("varying_sd")][..., [at]] ** 2 * squares
        return variance

    def new_groups(
        self, draws: Posterior, name: Any, count: int, rng: np.random.Generator
    ) -> Callable[[Floats, Positions], Floats]:
        """Draw `count` groups. Returns what they add, given rows of the design and their groups."""
        between = self.sd_between(draws, name)
        levels = between[..., None] * rng.standard_normal((*between.shape, count))
        own = []
        for at, each in enumerate(self.varying):
            if each.grouping == name:
                sd = draws[self.variable("varying_sd")][..., at, None]
                for axis in each.effect.to_axes.T:
                    own.append((axis, sd * rng.standard_normal(levels.shape)))

        def added(matrix: Floats, which: Positions) -> Floats:
            of_effects = sum(values[..., which] * (matrix @ axis) for axis, values in own)
            return levels[..., which] * self._gain(draws, name, matrix) + of_effects

        return added

    def _gain(self, draws: Posterior, name: Any, matrix: Floats) -> Any:
        """How much of a group's level shows at these rows, given the trends on it."""
        return 1 + sum(
            draws[self.variable("varying_trends")][..., each.trends]
            @ (matrix @ each.effect.to_axes).T
            for each in self.varying
            if each.grouping == name
        )

    def prior_variance(self, matrix: Floats) -> Floats:
        """The prior variance of the design's part of the predictor, for these rows."""
        return self.spread**2 * ((matrix @ self.plain_axes.to_coefficients) ** 2).sum(axis=1)

    def log_prior(self, draws: Posterior) -> Floats:
        """The log prior of the coefficients, up to a constant."""
        axes, name = self.plain_axes, self.variable
        position = draws[name("coefficients")] @ np.linalg.inv(axes.to_coefficients).T
        if self.groups:
            position += draws[name("group_effects")] @ self.averaging(axes, self.levels).T
        if self.varying:
            position += draws[name("varying_effects")] @ self.averaging(axes, self.contrasts).T
        return -0.5 * (((position - axes.centre) / self.spread) ** 2).sum(axis=-1)

    def axes(self, rotation: Floats) -> PriorAxes:
        """The prior's independent axes. Any `rotation` of them states the same prior."""
        unscaled = self.stretch * solve_triangular(self._triangle, rotation)
        to_coefficients = unscaled / self._norms[:, None]
        centre = (self.orthogonal @ rotation).sum(axis=0) * self.centre / self.stretch
        return PriorAxes(self.design.matrix @ to_coefficients, to_coefficients, centre)

    def averaging(self, axes: PriorAxes, loadings: Loadings) -> Floats:
        """From the groups' values to the part of them that the design could also express."""
        rows = axes.basis[self.design.cell]
        return np.linalg.solve(rows.T @ rows, rows.T @ loadings.matrix)

    @cached_property
    def plain_axes(self) -> PriorAxes:
        return self.axes(np.eye(self.design.matrix.shape[1]))


class PriorAxes(NamedTuple):
    """Axes along which the prior is Normal(`centre`, spread), independently.

    `basis` and `to_coefficients` take a position on them to the cells' predictors and to the
    coefficients.
    """

    basis: Floats
    to_coefficients: Floats
    centre: Floats


class Loadings(NamedTuple):
    """Each row of the data takes a weighted sum of the values at its `positions`, out of `size`."""

    positions: Positions
    weights: Floats
    size: int

    def apply(self, values: Tensor) -> Tensor:
        return (values[self.positions] * self.weights).sum(axis=1)

    @property
    def matrix(self) -> Any:
        rows = np.arange(self.positions.size) // self.positions.shape[1]
        entries = self.weights.ravel(), (rows, self.positions.ravel())
        return sparse.csc_array(entries, shape=(len(self.positions), self.size))
