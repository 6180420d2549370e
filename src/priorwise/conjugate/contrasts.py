"""The difference, ratio or odds ratio between two lots, without simulation."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from priorwise.conjugate.quadrature import BATCH, check_resolved, exceeds
from priorwise.core.arrays import Floats, Positions
from priorwise.core.batches import each_lot
from priorwise.results import beta_functions
from priorwise.results.draws import compared
from priorwise.results.estimate import Estimate, Kind


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(Estimate):
    """Beta(a, b) against an independent Beta(c, d), where `shapes` has the rows a, b, c and d.

    `lots` has the two sides' positions among the lots, since contrasts may share a side.
    Ratios are solved for as logs, and a "gap" is a difference or such a log.
    """

    shapes: Floats
    lots: Positions
    kind: Kind

    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        def limits(*shapes: Floats) -> Floats:
            tail = (1 - level) / 2
            if interval == "eti":
                # Quantiles that are equal but for rounding are put in order.
                found = np.sort(self._quantile([[tail], [0.5], [1 - tail]], *shapes), axis=0)
                return found[[1, 0, 2]]
            return np.vstack([self._quantile(0.5, *shapes), self._shortest(level, *shapes)])

        check_resolved(level, "level")
        mean, variance = _moments(self.shapes, self.kind)
        return mean, np.sqrt(variance), *each_lot(limits, *self.shapes, batch=BATCH)

    def _above(self, threshold: float) -> Floats:
        return self._exceeds(self.shapes, self._gap(threshold))

    def _below(self, threshold: float) -> Floats:
        return self._exceeds(self.shapes[[2, 3, 0, 1]], -self._gap(threshold))

    def _sample(self, draws: int, rng: np.random.Generator) -> Floats:
        _, examples, lot = np.unique(self.lots.ravel(), return_index=True, return_inverse=True)
        a, b = self.shapes[[0, 2]].ravel()[examples], self.shapes[[1, 3]].ravel()[examples]
        first, second = np.split(rng.beta(a, b, (draws, len(a)))[:, lot], 2, axis=1)
        return compared(first, second, self.kind)

    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        shapes, lots = self.shapes[:, positions], self.lots[:, positions]
        return Contrast(shapes=shapes, lots=lots, kind=self.kind, **heading)

    def _gap(self, threshold: float) -> float:
        if self.kind == "difference":
            return threshold
        return np.log(threshold) if threshold > 0 else -np.inf

    def _exceeds(self, shapes: Floats, gap: float) -> Floats:
        return each_lot(partial(exceeds, gap=gap, kind=self.kind), *shapes, batch=BATCH)

    def _quantile(self, probability: Any, *shapes: Floats) -> Floats:
        probability, a, b, c, d = np.broadcast_arrays(probability, *shapes)
        size = probability.shape
        probability, a, b, c, d = map(np.ravel, (probability, a, b, c, d))

        # The gap between the lots' own extreme quantiles brackets the gap's quantile.
        low, high = special.ndtri([probability / 2.5, (1 - probability) / 2.5])
        first = self._on_gap_scale(beta_functions.quantiles(a, b, [low, -high]))
        second = self._on_gap_scale(beta_functions.quantiles(c, d, [-low, high]))
        bracket = first - second
        rounding = 4e-16 * (np.abs(first) + np.abs(second)) + 1e-300

        def miss(gap: Floats, wanted: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
            # Normal scores make the curve nearly straight, so a few steps find the root.
            return (
                special.ndtri(exceeds(c, d, a, b, -gap, self.kind).clip(1e-16, 1 - 1e-16)) - wanted
            )

        bracket += rounding * [[-1], [1]]
        args = (special.ndtri(probability), a, b, c, d)
        root = beta_functions.find_root(miss, tuple(bracket), args, xatol=1e-24, fatol=1e-9)
        # Where a tail is too small to integrate, the bracket's outer end keeps the interval wide.
        gap = np.where(root.success, root.x, np.where(probability < 0.5, *bracket)).reshape(size)
        with np.errstate(over="ignore"):
            return gap.clip(-1, 1) if self.kind == "difference" else np.exp(gap)

    def _on_gap_scale(self, logit: Floats) -> Floats:
        if self.kind == "odds_ratio":
            return logit
        return special.log_expit(logit) if self.kind == "ratio" else special.expit(logit)

    def _shortest(self, level: float, *shapes: Floats) -> Floats:
        from scipy.optimize.elementwise import find_minimum

        def limits(split: Floats, *shapes: Floats) -> Floats:
            below = (1 - level) * special.expit(split)
            return self._quantile(np.array([below, below + level]), *shapes)

        def width(split: Floats, *shapes: Floats) -> Floats:
            return np.diff(limits(split, *shapes).clip(max=1e300), axis=0)[0]

        # A coarse look comes first, since the shortest interval may start at either end.
        splits = np.array([-14.0, -7.0, -3.0, -1.0, 0.0, 1.0, 3.0, 7.0, 14.0])
        best = width(splits[:, None], *shapes).argmin(axis=0)
        bracket = tuple(splits[best.clip(1, len(splits) - 2) + step] for step in (-1, 0, 1))
        found = find_minimum(width, bracket, args=shapes, tolerances={"xatol": 1e-4})
        return limits(np.where(found.success, found.x, splits[best]), *shapes)


def _moments(shapes: Floats, kind: Kind) -> tuple[Floats, Floats]:
    """The mean and variance, which are infinite where a divisor is too likely to be near zero."""
    a, b, c, d = shapes
    if kind == "difference":
        first, second = beta_functions.moments(a, b), beta_functions.moments(c, d)
        return first[0] - second[0], first[1] + second[1]

    def over(top: Floats, bottom: Floats) -> Floats:
        return np.divide(top, bottom, out=np.full(len(top), np.inf), where=bottom > 0)

    # Each is a product of two independent factors. `x` and `y` are their variances / mean^2.
    if kind == "ratio":
        mean = a / (a + b) * over(c + d - 1, c - 1)
        x, y = b / (a * (a + b + 1)), over(d, (c - 2).clip(min=0) * (c + d - 1))
    else:
        mean = over(a, b - 1) * over(d, c - 1)
        x, y = over(a + b - 1, a * (b - 2)), over(c + d - 1, d * (c - 2))
    return mean, mean**2 * (x + y + x * y)
