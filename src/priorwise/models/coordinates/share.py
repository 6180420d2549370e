"""The coordinates in which NUTS sees a Share. They change its speed, and not the posterior.

Where a limit is estimated, a low ceiling over a steep curve fits much as a high one over a shallow
curve does, and the posterior is a thin, bent ridge. What the data do fix is the germination itself.
So NUTS moves in the germination at a few cells, the anchors, and in the limits. The curve follows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, special

from priorwise.core.arrays import Counts, Floats, Positions, distinct
from priorwise.models.backend import Tensor, pm, pt
from priorwise.models.coordinates.predictor import Coordinates
from priorwise.models.coordinates.rough_fit import RoughFit
from priorwise.models.parts.final_counts import clamped
from priorwise.models.parts.links import logistic
from priorwise.models.parts.share import Share

_OUTWARD = {"ceiling": 1, "floor": -1}


class ShareCoordinates:
    """`all` has the Coordinates of each of the share's predictors."""

    def __init__(self, share: Share, successes: Counts, trials: Counts) -> None:
        self._share, link, cell = share, share.link, share.predictor.design.cell
        self._rough = RoughFit(share, successes, trials) if share.of_limits else None
        floor, ceiling = share.ends([of[cell] for of in self._rough.parts] if self._rough else [0])

        half_a_seed = 0.5 / (trials + 1)
        observed = successes / (trials + 1) + half_a_seed
        if "ceiling" in share.of_limits:
            # A group that stays level may be at a ceiling of its own, and then shows no curve.
            for codes in share.of_limits["ceiling"].own_groups.values():
                best = pd.Series(observed).groupby(codes).transform("max").to_numpy()
                ceiling = np.minimum(ceiling, np.maximum(best, floor + 0.01))
        span = ceiling - floor
        along = np.clip((observed - floor) / span, half_a_seed, 1 - half_a_seed)
        of_share = trials / (observed * (1 - observed))
        steepness = span * along * (1 - along) / link.unit
        self.all = [Coordinates(share.predictor, link.forward(along), of_share * steepness**2)]
        for name, predictor in share.of_limits.items():
            level, near = (ceiling, along > 0.8) if name == "ceiling" else (floor, along < 0.2)
            information = trials * level * (1 - level) * near
            self.all.append(Coordinates(predictor, np.zeros(len(trials)), information))

    @property
    def structure(self) -> tuple[Any, ...]:
        share = self._share
        kinds = tuple((each.predictor.name, each.structure) for each in self.all)
        return share.link.name, share.is_limited, kinds

    def inputs(self, rows: Any = slice(None)) -> dict[str, NDArray[Any]]:
        inputs = {"limits": np.array([self._share.limits.lowest, self._share.limits.highest])}
        for each in self.all:
            inputs |= each.inputs(rows)
        return inputs | (self._anchor_inputs(self._rough) if self._rough else {})

    def coords(self) -> dict[str, list[str]]:
        return {name: labels for each in self.all for name, labels in each.coords().items()}

    def declare(self, data: Mapping[str, Tensor], dilution: Tensor = 1) -> Tensor:
        """Add the priors to the model in context, and return each row's share."""
        fixed = data["limits"][0], data["limits"][1]
        positions = self._from_anchors(data, fixed) if self._rough else [None]
        parts = [
            link.inverse(each.declare(data, dilution=dilution, position=position))
            for each, link, position in zip(self.all, self._share.links, positions, strict=True)
        ]
        return self._share.combine(parts, fixed)

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        start: dict[str, Floats] = {}
        for each, link in zip(self.all, self._share.links, strict=True):
            start |= each.start(rng, link.unit)
            if self._rough:
                name = each.predictor.variable("raw")
                start[name] = rng.uniform(-1, 1, len(start[name])) + (each is not self.all[0])
        return start

    def _from_anchors(self, data: Mapping[str, Tensor], fixed: Any) -> list[Tensor]:
        """Each predictor's position, from free coordinates. A Potential holds the Jacobian."""
        share, name = self._share, self._share.predictor.variable
        positions, at_anchors, log_jacobian = [], [], 0
        for limit in share.of_limits:
            # A limit is often just beyond the data's extreme, but may be far beyond it. So its
            # steps grow from the size of that extreme's error to one logit.
            raw, error = pm.Flat(f"{limit}_raw", dims=f"{limit}_axis"), data[f"{limit}_error"]
            beyond = error * raw + pt.softplus(raw + pt.log(error))
            logits = data[f"{limit}_extreme"] + _OUTWARD[limit] * beyond
            positions.append(data[f"{limit}_from_anchors"] @ logits)
            at_anchors.append(logistic(data[f"{limit}_at_anchors"] @ positions[-1]))
            log_jacobian += pt.log(error + logistic(raw + pt.log(error))).sum()
        floor, ceiling = (clamped(end) for end in share.ends([None, *at_anchors], fixed))

        # `along` is log(germination - floor) - log(ceiling - germination).
        raw = pm.Flat(name("raw"), dims=name("axis"))
        logits = data["anchor_logits"] + data["anchor_steps"] @ raw
        above, rate_above = _log_gap(logits - pm.math.logit(floor), data["anchor_errors"])
        below, rate_below = _log_gap(pm.math.logit(ceiling) - logits, data["anchor_errors"])
        along = logits + pt.log1p(-floor) - pt.log(ceiling) + above - below
        pm.Potential("anchors", log_jacobian + pt.log1p(rate_above + rate_below).sum())
        return [data[name("from_anchors")] @ along, *positions]

    def _anchor_inputs(self, rough: RoughFit) -> dict[str, NDArray[Any]]:
        curve, *limits = self.all
        anchors = most_informative(curve.predictor.orthogonal, rough.weights)
        errors = np.clip(np.linalg.norm(rough.errors, axis=1), 1e-3, 1)
        covariance = rough.errors[anchors] @ rough.errors[anchors].T
        # Anchors on a plateau all equal the ceiling, but their coordinates must be free to differ.
        covariance += np.diag(0.1 * errors[anchors] ** 2)
        inputs = {
            "anchor_logits": special.logit(rough.shares[anchors]),
            "anchor_errors": errors[anchors],
            "anchor_steps": np.linalg.cholesky(covariance),
            curve.predictor.variable("from_anchors"): (
                np.linalg.inv(curve.basis[anchors]) * self._share.link.unit
            ),
        }
        lowest, highest = self._share.limits.lowest, self._share.limits.highest
        for each in limits:
            name, matrix = each.predictor.name, each.predictor.design.matrix
            top = highest if name == "ceiling" else self._share.ends(rough.parts)[1]
            shares = np.clip((rough.shares - lowest) / (top - lowest), 0.005, 0.995)
            # The cell in which each treatment comes nearest to this limit.
            order = np.argsort(-_OUTWARD[name] * shares)
            nearest = order[distinct(matrix[order].T, len(order))[0]]
            own = nearest[most_informative(each.basis[nearest], errors[nearest] ** -2)]
            inputs |= {
                f"{name}_extreme": special.logit(shares[own]),
                f"{name}_error": errors[own],
                f"{name}_from_anchors": np.linalg.inv(each.basis[own]),
                f"{name}_at_anchors": each.basis[anchors],
            }
        return inputs


def _log_gap(distance: Tensor, width: Tensor) -> tuple[Tensor, Tensor]:
    """log(1 - exp(-distance)) and its derivative, carried on as a line from about `width` down.

    So an anchor's coordinate may pass a limit, which takes the curve far out on its plateau.
    """
    # Beyond this the line is exact, and softplus would underflow.
    scaled = distance / width
    clipped = pt.maximum(scaled, -30)
    positive = width * pt.softplus(clipped)
    gap = -pt.expm1(-positive)
    return pt.log(gap) + scaled - clipped, logistic(clipped) * pt.exp(-positive) / gap


def most_informative(basis: Floats, weights: Floats) -> Positions:
    """As many rows as there are columns, chosen to determine them best."""
    weighted = np.sqrt(weights + 1e-9 * (1 + weights.max()))[:, None] * basis
    return linalg.qr(np.linalg.qr(weighted)[0].T, mode="r", pivoting=True)[1][: basis.shape[1]]
