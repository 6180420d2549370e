"""The coordinates in which NUTS sees a predictor. They change its speed, and not the posterior."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from priorwise.core.arrays import Floats, Positions
from priorwise.models.backend import Tensor, pm, pt
from priorwise.models.parts.predictor import Loadings, Predictor
from priorwise.models.parts.transforms import standard_deviation

# Rotating a grouping costs the square of its size. A larger one is only stretched.
_MAX_ROTATED = 200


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
        # Rough fits use the cells as the prior sees them, so that a far dose cannot lever them.
        self._bulk = predictor.stretch * orthogonal @ rotation
        self._precision = from_data + predictor.spread**-2
        self._guess = self._axes.centre + self._rough_fit(guess - predictor.centre)

    @property
    def basis(self) -> Floats:
        """From a position to each cell's predictor."""
        return self._axes.basis

    @property
    def structure(self) -> tuple[bool, ...]:
        stretched = map(self._is_stretched, ("group", "varying"))
        return bool(self.predictor.groups), bool(self.predictor.varying), *stretched

    def coords(self) -> dict[str, list[str]]:
        axes = [str(axis) for axis in range(len(self._guess))]
        return {**self.predictor.coords(), self.predictor.variable("axis"): axes}

    def inputs(self, rows: Any = slice(None)) -> dict[str, NDArray[Any]]:
        """The data of `declare`, which then returns the predictor of these `rows`."""
        inputs = {
            "basis": self._axes.basis,
            "cell": self._cell[rows],
            "centre": self._axes.centre,
            "guess": self._guess,
            "spread": np.array(self.predictor.spread),
            "to_coefficients": self._axes.to_coefficients,
            **self._group_inputs,
        }
        for name in inputs:
            if name.endswith(("_positions", "_weights")):
                inputs[name] = inputs[name][rows].ravel()
        return {self.predictor.variable(name): values for name, values in inputs.items()}

    def axis_weights(self) -> Floats:
        """How much of each coordinate belongs to each row that has information."""
        squares = self._bulk[self._cell].T ** 2
        return squares * (self._information > 0) / squares.sum(axis=1, keepdims=True)

    def declare(
        self,
        containers: Mapping[str, Tensor],
        *,
        dilution: Tensor = 1,
        unit: Tensor = 1,
        position: Tensor | None = None,
    ) -> Tensor:
        """Add the priors to the model in context, and return each row's predictor.

        `dilution` is the factor by which variation between dishes lessens the information.
        `unit` is each coordinate's step, for a precision that depends on other parameters.
        A caller that has its own coordinates gives the `position` on `basis` that they lead to.
        """
        name = self.predictor.variable
        data = {key.removeprefix(name("")): value for key, value in containers.items()}
        pooled = {}
        if self.predictor.groups:
            pooled["group"] = self._pooled(data, "group", ("grouping", "group"), dilution)
        if self.predictor.varying:
            trends = pm.Normal(name("varying_trends"), 0, 1, dims=name("contrast"))
            mean = trends[data["trend_of"]] * pooled["group"][data["group_of"]]
            dims = "varying", "group_contrast"
            pooled["varying"] = self._pooled(data, "varying", dims, dilution, mean)
        of_groups, absorbed, centre = 0, 0, data["centre"]
        for kind, effects in pooled.items():
            terms = effects[data[f"{kind}_positions"]] * data[f"{kind}_weights"]
            of_groups += terms.reshape((data["cell"].shape[0], -1)).sum(axis=1)
            absorbed += data[f"{kind}_overlap"] @ effects
            centre = centre + data[f"{kind}_drift"] @ effects
        # The data determine the design's effects only together with the groups' share of them, so
        # a position is that sum.
        if position is None:
            offset, spread = (centre - data["guess"]) / unit, data["spread"] / unit
            position = data["guess"] + unit * pm.Normal(
                name("raw"), offset, spread, dims=name("axis")
            )
        else:
            pm.Potential(name("prior"), pm.Normal.logp(position, centre, data["spread"]))
        position = position - absorbed
        coefficients = data["to_coefficients"] @ position
        pm.Deterministic(name("coefficients"), coefficients, dims=name("term"))
        return (data["basis"] @ position)[data["cell"]] + of_groups

    def start(self, rng: np.random.Generator, jitter: float, steps: Any = 0) -> dict[str, Floats]:
        """A chain's first point: about `steps` from each row's guess."""
        predictor, name = self.predictor, self.predictor.variable
        noise = rng.uniform(-jitter, jitter, len(self._guess))
        start = {name("raw"): self._rough_fit(steps) + noise}
        # From an SD near zero, warm-up in a large trial spends minutes climbing away.
        for kind, scale, count in (
            ("group", predictor.group_scales, len(predictor.groups)),
            ("varying", predictor.varying_scale, len(predictor.varying)),
        ):
            if count:
                start[name(f"{kind}_sd")] = scale * rng.uniform(0.5, 1, count)
        return start

    def _pooled(
        self,
        data: Mapping[str, Tensor],
        kind: str,
        dims: tuple[str, str],
        dilution: Tensor,
        mean: Tensor | None = None,
    ) -> Tensor:
        """Normal(mean, sd) effects: non-centred where the data say little, and centred where much.

        This is the partial non-centring of Papaspiliopoulos, Roberts and Sköld (2007).
        """
        name, rotation = self.predictor.variable, data[f"{kind}_rotation"]

        def rotated(values: Tensor, by: Tensor) -> Tensor:
            return pt.concatenate([by @ values[: by.shape[0]], values[by.shape[0] :]])

        sds = standard_deviation(name(f"{kind}_sd"), data[f"{kind}_scale"], dims=name(dims[0]))
        sd, information = sds[data[f"{kind}_sd_of"]], data[f"{kind}_information"] / dilution
        width = pt.sqrt(1 + sd**2 * information)
        centre, shift = 0, 0
        if mean is not None:
            mean = rotated(mean, rotation.T)
            centre, shift = mean * sd * information / width, mean / width**2
        if self._is_stretched(kind):
            raw = pm.Flat(name(f"{kind}_raw"), dims=name(dims[1]))
            variance = sds[data[f"{kind}_stretch_of"]] ** 2 / dilution
            alone, left = (1 + variance * data[f"{kind}_stretch_{n}"] for n in ("alone", "left"))
            along = (pt.sqrt(alone / left) - 1) * (data[f"{kind}_stretch_from"] @ (raw / width))
            raw = raw + width * (along @ data[f"{kind}_stretch_to"])
            prior = pm.Normal.logp(raw, centre, width).sum() + pt.log(alone / left).sum() / 2
            pm.Potential(name(f"{kind}_prior"), prior)
        else:
            raw = pm.Normal(name(f"{kind}_raw"), centre, width, dims=name(dims[1]))
        effects = rotated(shift + raw * sd / width, rotation)
        pm.Deterministic(name(f"{kind}_effects"), effects, dims=name(dims[1]))
        return effects

    def _is_stretched(self, kind: str) -> bool:
        return f"{kind}_stretch_of" in self._group_inputs

    def _rough_fit(self, values: Floats) -> Floats:
        """The position that fits one value for each row, by weighted least squares."""
        totals = np.bincount(self._cell, self._information * values, len(self._bulk))
        return self._bulk.T @ totals / self._precision

    @cached_property
    def _group_inputs(self) -> dict[str, NDArray[Any]]:
        predictor = self.predictor
        inputs: dict[str, NDArray[Any]] = {}
        if predictor.groups:
            parts = self._pooled_inputs(predictor.levels, predictor.grouping_of)
            inputs |= {f"group_{name}": values for name, values in parts.items()}
            inputs["group_scale"] = predictor.group_scales
        if predictor.varying:
            of = predictor.varying_positions
            parts = self._pooled_inputs(predictor.contrasts, of["sd"])
            inputs |= {f"varying_{name}": values for name, values in parts.items()}
            inputs["varying_scale"] = np.full(len(predictor.varying), predictor.varying_scale)
            inputs |= {"trend_of": of["trend"], "group_of": of["group"]}
        return inputs

    def _pooled_inputs(self, loadings: Loadings, sd_of: Positions) -> dict[str, NDArray[Any]]:
        """What the data say of each effect, once the design has taken what it can."""
        matrix, rows = loadings.matrix, self._axes.basis[self._cell]
        weighted = rows * self._information[:, None]
        shared = weighted.T @ matrix
        precision = weighted.T @ rows + np.eye(rows.shape[1]) / self.predictor.spread**2
        overlap = np.linalg.solve(precision, shared)
        information = self._information @ matrix.power(2)
        # The smallest groupings come first, so the rotated effects are one leading block.
        ends, rotations = np.cumsum(np.bincount(sd_of)), []
        for at in np.flatnonzero(ends <= _MAX_ROTATED):
            own = np.flatnonzero(sd_of == at)
            block = matrix[:, own]
            alone = (block.T @ block.multiply(self._information[:, None])).toarray()
            information[own], rotation = np.linalg.eigh(alone - shared[:, own].T @ overlap[:, own])
            rotations.append(rotation)
        large = np.flatnonzero(ends > _MAX_ROTATED).tolist()
        parts = [_stretch(information, shared, precision, sd_of, at) for at in large]
        stretches = (
            {f"stretch_{n}": np.concatenate([p[n] for p in parts]) for n in parts[0]}
            if parts
            else {}
        )
        return {
            **stretches,
            "positions": loadings.positions,
            "weights": loadings.weights,
            "sd_of": sd_of,
            "information": np.maximum(information, 0),
            "overlap": overlap,
            "drift": overlap - self.predictor.averaging(self._axes, loadings),
            "rotation": block_diag(*rotations) if rotations else np.eye(1),
        }


def _stretch(
    information: Floats, shared: Floats, precision: Floats, sd_of: Positions, at: int
) -> dict[str, NDArray[Any]]:
    """The few directions in which the design can stand in for a large grouping's effects.

    The data say far less of these than of any one effect, so NUTS would creep along them. `alone`
    is the information that each would have without the design, and `left` what it has with it.
    `from` measures the effects along each direction, and `to` puts that back.
    """
    root = np.sqrt(np.maximum(information, 1e-9))
    whitened = np.linalg.solve(np.linalg.cholesky(precision), shared * (sd_of == at) / root)
    _, taken, directions = np.linalg.svd(whitened, full_matrices=False)
    kept = max(int((taken**2 > 0.5).sum()), 1)
    directions = directions[:kept] * (sd_of == at)
    alone = 1 / np.maximum(((directions / root) ** 2).sum(axis=1), 1e-300)
    return {
        "of": np.full(kept, at),
        "from": directions * root,
        "to": directions / root,
        "alone": alone,
        "left": alone * np.maximum(1 - taken[:kept] ** 2, 0),
    }
