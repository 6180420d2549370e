"""The linear predictor that Trial and TimeCourse share: a design, and partially pooled groups."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import block_diag, solve_triangular

from priorwise.models.backend import Tensor, pm, pt, standard_deviation
from priorwise.models.design.matrix import Design
from priorwise.models.protocol import Posterior
from priorwise.results.estimate import Floats

# Rotating a grouping costs the square of its size, and matters only when it is small.
_MOST_ROTATED = 400


class Predictor:
    """`centre` plus the design's effects, plus one normal effect for each of a row's groups.

    The prior is set on the cells and not on the coefficients: their predictors have the SD
    `spread` on average, and are independent where the formula lets each have its own. So it does
    not depend on the reference level or on a covariate's units. This is Zellner's g-prior over
    the distinct rows. With groups it is on the cells' average over the groups at hand, since
    otherwise a prior that is off centre would be taken for a shift that all groups share.

    `guess` and `information` are each row's rough value and precision. They only choose the
    coordinates in which NUTS moves, and change neither the prior nor the posterior.
    """

    def __init__(
        self,
        name: str,
        design: Design,
        *,
        centre: float,
        spread: float,
        guess: Floats,
        information: Floats,
        groups: Mapping[Any, pd.Categorical] | None = None,
        group_scale: float = 1.0,
    ) -> None:
        self.name, self.design, self.spread, self.group_scale = name, design, spread, group_scale
        # Smallest first, since the rotated groupings must lead.
        self.groups = dict(sorted((groups or {}).items(), key=lambda g: len(g[1].categories)))
        sizes = [len(levels.categories) for levels in self.groups.values()]
        self._first = dict(zip(self.groups, np.cumsum([0, *sizes]), strict=False))
        self._information = information

        cells, size = design.matrix.shape
        norms = np.linalg.norm(design.matrix, axis=0)
        orthogonal, triangle = np.linalg.qr(design.matrix / norms)
        stretch = np.sqrt(cells / size)
        # The prior is the same in every rotation, so take the one that decorrelates the data's
        # evidence. The tilt keeps cells with equal evidence on axes of their own.
        weights = np.bincount(design.cell, information, cells)
        weights = (weights + 1e-3) * np.linspace(1, 1.001, cells)
        evidence, rotation = np.linalg.eigh(stretch**2 * (orthogonal.T * weights) @ orthogonal)
        self._basis = stretch * orthogonal @ rotation
        self._to_coefficients = stretch * solve_triangular(triangle, rotation) / norms[:, None]
        self._centre = self._basis.sum(axis=0) * centre * size / cells
        self._precision = evidence + spread**-2
        self._guess = self._centre + self._coordinates(guess - centre)

    @property
    def reported(self) -> list[str]:
        parts = ["coefficients", "group_sd", "group_effects"] if self.groups else ["coefficients"]
        return [self._own(part) for part in parts]

    def coords(self) -> dict[str, list[str]]:
        terms = self.design.coefficients
        coords = {"term": terms, "axis": [str(axis) for axis in range(len(terms))]}
        if self.groups:
            coords["grouping"] = [str(name) for name in self.groups]
            coords["group"] = [
                f"{name}[{level}]" for name, of in self.groups.items() for level in of.categories
            ]
        return {self._own(name): labels for name, labels in coords.items()}

    def inputs(self) -> dict[str, NDArray[Any]]:
        inputs = {
            "basis": self._basis,
            "cell": self.design.cell,
            "centre": self._centre,
            "guess": self._guess,
            "spread": np.array(self.spread),
            "to_coefficients": self._to_coefficients,
            **(self._group_inputs if self.groups else {}),
        }
        return {self._own(name): values for name, values in inputs.items()}

    def axis_weights(self) -> Floats:
        """How much of each coordinate belongs to each row that has information."""
        squares = self._basis[self.design.cell].T ** 2
        return squares * (self._information > 0) / squares.sum(axis=1, keepdims=True)

    def build(
        self, containers: Mapping[str, Tensor], *, dilution: Tensor = 1, unit: Tensor = 1
    ) -> Tensor:
        """Add the priors to the model, and return each row's predictor.

        `dilution` is the factor by which variation between dishes lessens the information.
        `unit` is each coordinate's step, for a precision that depends on other parameters.
        """
        own = self._own
        data = {name.removeprefix(own("")): value for name, value in containers.items()}
        of_groups, absorbed, centre = 0, 0, data["centre"]
        if self.groups:
            sd = standard_deviation(own("group_sd"), data["group_scale"], dims=own("grouping"))
            # Non-centred where the data say little about the groups, and centred where they say
            # much (Papaspiliopoulos, Roberts and Sköld 2007). The effects are N(0, sd) either way.
            of_level = sd[data["grouping_of"]]
            width = pt.sqrt(1 + of_level**2 * data["evidence"] / dilution)
            scaled = pm.Normal(own("group_raw"), 0, width, dims=own("group")) * of_level / width
            rotated = data["rotation"].shape[0]
            effects = pt.concatenate([data["rotation"] @ scaled[:rotated], scaled[rotated:]])
            pm.Deterministic(own("group_effects"), effects, dims=own("group"))
            of_groups = sum(effects[data[f"level_{at}"]] for at in range(len(self.groups)))
            absorbed = data["overlap"] @ effects
            centre = centre + data["drift"] @ effects
        # The raw values carry what the groups share with the design, which the data pin down.
        offset, spread = (centre - data["guess"]) / unit, data["spread"] / unit
        raw = pm.Normal(own("raw"), offset, spread, dims=own("axis"))
        position = data["guess"] + unit * raw - absorbed
        pm.Deterministic(own("coefficients"), data["to_coefficients"] @ position, dims=own("term"))
        return (data["basis"] @ position)[data["cell"]] + of_groups

    def start(self, rng: np.random.Generator, jitter: float, steps: Any = 0) -> dict[str, Floats]:
        """A chain's first point: about `steps` from each row's guess."""
        noise = rng.uniform(-jitter, jitter, len(self._guess))
        return {self._own("raw"): self._coordinates(steps) + noise}

    def at(self, draws: Posterior, matrix: Floats, groups: Mapping[Any, Any]) -> Floats:
        """The predictor for these rows of the design, in the given groups."""
        values = draws[self._own("coefficients")] @ matrix.T
        for name, levels in groups.items():
            positions = self._first[name] + self.groups[name].categories.get_indexer(levels)
            values += draws[self._own("group_effects")][..., positions]
        return values

    def fitted(self, draws: Posterior, *, in_groups: bool = True) -> Floats:
        """The predictor for the rows of the data."""
        return self.at(
            draws, self.design.matrix[self.design.cell], self.groups if in_groups else {}
        )

    def sd_between(self, draws: Posterior, names: list[Any]) -> Floats:
        """The combined SD of the named groupings."""
        chosen = [list(self.groups).index(name) for name in names]
        return np.linalg.norm(draws[self._own("group_sd")][..., chosen], axis=-1)

    def prior_variance(self, matrix: Floats) -> Floats:
        """Of the design's part of the predictor, for these rows."""
        return self.spread**2 * ((matrix @ self._to_coefficients) ** 2).sum(axis=1)

    def log_prior(self, draws: Posterior) -> Floats:
        """Of the coefficients, up to a constant."""
        raw = draws[self._own("coefficients")] @ np.linalg.inv(self._to_coefficients).T
        if self.groups:
            raw += draws[self._own("group_effects")] @ self._averaging.T
        return -0.5 * (((raw - self._centre) / self.spread) ** 2).sum(axis=-1)

    def _coordinates(self, values: Floats) -> Floats:
        """A rough fit to one value for each row, by weighted least squares."""
        totals = np.bincount(self.design.cell, self._information * values, len(self._basis))
        return self._basis.T @ totals / self._precision

    def _own(self, part: str) -> str:
        return f"{self.name}_{part}"

    @cached_property
    def _averaging(self) -> Floats:
        """From the groups' effects to the part of them that the design could also express."""
        rows = self._basis[self.design.cell]
        sums = np.hstack([_sum_by(levels, rows) for levels in self.groups.values()])
        return np.linalg.solve(rows.T @ rows, sums)

    @cached_property
    def _group_inputs(self) -> dict[str, NDArray[Any]]:
        weighted = self._basis[self.design.cell] * self._information[:, None]
        inputs: dict[str, NDArray[Any]] = {"group_scale": np.array(self.group_scale)}
        overlaps, evidences, rotations = [], [], []
        for at, (name, levels) in enumerate(self.groups.items()):
            size = len(levels.categories)
            inputs[f"level_{at}"] = self._first[name] + levels.codes.astype(np.intp)
            shared = _sum_by(levels, weighted)
            overlap = shared / self._precision[:, None]
            evidence = np.bincount(levels.codes, self._information, size)
            if self._first[name] + size <= _MOST_ROTATED:
                evidence, rotation = np.linalg.eigh(np.diag(evidence) - shared.T @ overlap)
                rotations.append(rotation)
            else:
                evidence = evidence - (shared * overlap).sum(axis=0)
            overlaps.append(overlap)
            evidences.append(np.maximum(evidence, 0))
        return {
            **inputs,
            "grouping_of": np.repeat(np.arange(len(evidences)), [len(e) for e in evidences]),
            "evidence": np.concatenate(evidences),
            "overlap": np.hstack(overlaps),
            "drift": np.hstack(overlaps) - self._averaging,
            "rotation": block_diag(*rotations) if rotations else np.eye(1),
        }


def _sum_by(levels: pd.Categorical, rows: Floats) -> Floats:
    """Each column's total in each level, with the axes (column, level)."""
    return np.array([np.bincount(levels.codes, of, len(levels.categories)) for of in rows.T])
