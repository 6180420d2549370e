"""The coordinates in which NUTS sees a predictor. They change its speed, and not the posterior."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from priorwise.core.arrays import Counts, Floats
from priorwise.models.backend import Tensor, pm, pt
from priorwise.models.parts.links import Link
from priorwise.models.parts.predictor import Predictor, sum_by
from priorwise.models.parts.transforms import Reflected

# Rotating a grouping costs the square of its size, and matters only when it is small.
_MAX_ROTATED = 400


def standard_deviation(name: str, scale: Tensor, dims: str | None = None) -> Tensor:
    """A half-normal SD, as the sampler sees it."""
    return pm.HalfNormal(name, scale, dims=dims, default_transform=Reflected())


class Coordinates:
    """`guess` and `information` are the rough value and the precision of each row's predictor."""

    def __init__(self, predictor: Predictor, guess: Floats, information: Floats) -> None:
        self.predictor, self._information = predictor, information
        self._cell, orthogonal = predictor.design.cell, predictor.orthogonal
        # The prior is the same in every rotation, so take the one in which the data's information
        # is uncorrelated. A slight tilt keeps cells with equal information on axes of their own.
        cells = len(orthogonal)
        weights = np.bincount(self._cell, information, cells)
        weights = (weights + 1e-3) * np.linspace(1, 1.001, cells)
        from_data, rotation = np.linalg.eigh(
            predictor.stretch**2 * (orthogonal.T * weights) @ orthogonal
        )
        self._axes = predictor.axes(rotation)
        self._precision = from_data + predictor.spread**-2
        self._guess = self._axes.centre + self._rough_fit(guess - predictor.centre)

    @classmethod
    def for_counts(
        cls, predictor: Predictor, link: Link, successes: Counts, trials: Counts
    ) -> "Coordinates":
        """The coordinates of a predictor of the share that germinates."""
        share = (successes + 0.5) / (trials + 1)
        return cls(predictor, link.forward(share), trials * share * (1 - share) / link.unit**2)

    def coords(self) -> dict[str, list[str]]:
        axes = [str(axis) for axis in range(len(self._guess))]
        return {**self.predictor.coords(), self.predictor.variable("axis"): axes}

    def inputs(self) -> dict[str, NDArray[Any]]:
        inputs = {
            "basis": self._axes.basis,
            "cell": self._cell,
            "centre": self._axes.centre,
            "guess": self._guess,
            "spread": np.array(self.predictor.spread),
            "to_coefficients": self._axes.to_coefficients,
            **(self._group_inputs if self.predictor.groups else {}),
        }
        return {self.predictor.variable(name): values for name, values in inputs.items()}

    def axis_weights(self) -> Floats:
        """How much of each coordinate belongs to each row that has information."""
        squares = self._axes.basis[self._cell].T ** 2
        return squares * (self._information > 0) / squares.sum(axis=1, keepdims=True)

    def declare(
        self, containers: Mapping[str, Tensor], *, dilution: Tensor = 1, unit: Tensor = 1
    ) -> Tensor:
        """Add the priors to the model in context, and return each row's predictor.

        `dilution` is the factor by which variation between dishes lessens the information.
        `unit` is each coordinate's step, for a precision that depends on other parameters.
        """
        name = self.predictor.variable
        data = {key.removeprefix(name("")): value for key, value in containers.items()}
        of_groups, absorbed, centre = 0, 0, data["centre"]
        if self.predictor.groups:
            effects = self._group_effects(data, dilution)
            groupings = range(len(self.predictor.groups))
            of_groups = sum(effects[data[f"level_{at}"]] for at in groupings)
            absorbed = data["overlap"] @ effects
            centre = centre + data["drift"] @ effects
        # The data determine the design's effects only together with the groups' share of them, so
        # each raw value is that sum.
        offset, spread = (centre - data["guess"]) / unit, data["spread"] / unit
        raw = pm.Normal(name("raw"), offset, spread, dims=name("axis"))
        position = data["guess"] + unit * raw - absorbed
        coefficients = data["to_coefficients"] @ position
        pm.Deterministic(name("coefficients"), coefficients, dims=name("term"))
        return (data["basis"] @ position)[data["cell"]] + of_groups

    def start(self, rng: np.random.Generator, jitter: float, steps: Any = 0) -> dict[str, Floats]:
        """A chain's first point: about `steps` from each row's guess."""
        noise = rng.uniform(-jitter, jitter, len(self._guess))
        return {self.predictor.variable("raw"): self._rough_fit(steps) + noise}

    def _group_effects(self, data: Mapping[str, Tensor], dilution: Tensor) -> Tensor:
        """Normal(0, sd) effects: non-centred where the data say little, and centred where much.

        This is the partial non-centring of Papaspiliopoulos, Roberts and Sköld (2007).
        """
        name = self.predictor.variable
        sd = standard_deviation(name("group_sd"), data["group_scale"], dims=name("grouping"))
        of_level = sd[data["grouping_of"]]
        width = pt.sqrt(1 + of_level**2 * data["information"] / dilution)
        scaled = pm.Normal(name("group_raw"), 0, width, dims=name("group")) * of_level / width
        rotated = data["rotation"].shape[0]
        effects = pt.concatenate([data["rotation"] @ scaled[:rotated], scaled[rotated:]])
        pm.Deterministic(name("group_effects"), effects, dims=name("group"))
        return effects

    def _rough_fit(self, values: Floats) -> Floats:
        """The position that fits one value for each row, by weighted least squares."""
        totals = np.bincount(self._cell, self._information * values, len(self._axes.basis))
        return self._axes.basis.T @ totals / self._precision

    @cached_property
    def _group_inputs(self) -> dict[str, NDArray[Any]]:
        predictor = self.predictor
        weighted = self._axes.basis[self._cell] * self._information[:, None]
        inputs: dict[str, NDArray[Any]] = {"group_scale": np.array(predictor.group_scale)}
        overlaps, informations, rotations = [], [], []
        for at, (name, levels) in enumerate(predictor.groups.items()):
            size = len(levels.categories)
            inputs[f"level_{at}"] = predictor.group_of(name)
            shared = sum_by(levels, weighted)
            overlap = shared / self._precision[:, None]
            information = np.bincount(levels.codes, self._information, size)
            # The smallest groupings come first, so the rotated effects are one leading block.
            if predictor.first_group[name] + size <= _MAX_ROTATED:
                information, rotation = np.linalg.eigh(np.diag(information) - shared.T @ overlap)
                rotations.append(rotation)
            else:
                information = information - (shared * overlap).sum(axis=0)
            overlaps.append(overlap)
            informations.append(np.maximum(information, 0))
        return {
            **inputs,
            "grouping_of": predictor.grouping_of,
            "information": np.concatenate(informations),
            "overlap": np.hstack(overlaps),
            "drift": np.hstack(overlaps) - self._axes.averaging,
            "rotation": block_diag(*rotations) if rotations else np.eye(1),
        }
