"""Expectation maximisation, with the extrapolation of Varadhan and Roland (2008).

The objective is the log-likelihood plus each prior count times the log of its probability: the
log posterior of the rows' log-odds. With no gaps its maximum is the posterior mean of the tables.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from priorwise.networks.elimination import kernel
from priorwise.networks.nodes.rows import Floats
from priorwise.networks.posterior.dirichlet import Layout
from priorwise.networks.training import Training

# The spread of the noise on each start's logarithms, where a node was never observed.
_JITTERS = (0.3, 1.0, 1.0, 1.0, 1.0)


class Climb(NamedTuple):
    tables: Mapping[str, Floats]
    objective: tuple[float, ...]
    iterations: int
    converged: bool


class Posterior:
    """The log posterior of the coupled tables, which lie end to end."""

    def __init__(self, training: Training) -> None:
        self.training = training
        tables = {name: training.tables[name] for name in training.coupled}
        known = {name: table.prior + table.counts for name, table in tables.items()}
        self.layout = Layout(known)
        self.known = self.layout.join(known)
        self.fitted = self.layout.join({name: table.fitted for name, table in tables.items()})
        self.possible = self.known > 0

    def logs(self, point: Floats) -> Floats:
        return np.log(point, out=np.zeros_like(point), where=point > 0)

    def expect(self, point: Floats) -> tuple[float, Floats]:
        """The objective at `point`, and the known counts plus those expected there."""
        cases = self.training.incomplete
        evidence, counts = kernel.expected_counts(
            self.training, cases.findings, weights=cases.weights, tables=self.layout.split(point)
        )
        objective = (evidence * cases.weights).sum() + (self.known * self.logs(point)).sum()
        return float(objective), self.known + self.layout.join(counts)


def maximise(training: Training, tolerance: float, most: int, rng: np.random.Generator) -> Climb:
    """The best climb from the tables in `training`."""
    posterior = Posterior(training)
    starts = [posterior.fitted]
    if training.hidden:
        # EM cannot part states that start alike, and may find only a local maximum.
        logs = posterior.logs(posterior.fitted)
        noisy = (logs + rng.normal(0, jitter, len(logs)) for jitter in _JITTERS)
        starts = [posterior.layout.from_logs(start, posterior.possible) for start in noisy]
    climbs = [_climb(posterior, start, tolerance, most) for start in starts]
    return max(climbs, key=lambda climb: climb.objective[-1])


def _climb(posterior: Posterior, point: Floats, tolerance: float, most: int) -> Climb:
    layout = posterior.layout
    objective: list[float] = []
    path: list[Floats] = []
    iterations, reach, converged = 0, 4.0, False
    while iterations < most and not converged:
        leaping = len(path) == 2
        start = _leap(posterior, [*path, point], reach) if leaping else point
        value, counts = posterior.expect(start)
        iterations += 1
        path = [] if leaping else [*path, point]
        if leaping and not value >= objective[-1]:
            reach = max(reach / 4, 2.0)
            continue
        reach = min(2 * reach, 1e4) if leaping else reach
        objective.append(value)
        point = layout.normalised(counts)
        converged = bool(np.abs(point - start).max() < tolerance)
    return Climb(layout.split(point), tuple(objective), iterations, converged)


def _leap(posterior: Posterior, path: list[Floats], reach: float) -> Floats:
    """Where three successive points are heading."""
    first, second, third = map(posterior.logs, path)
    step, bend = second - first, third - 2 * second + first
    ratio = (path[-1] * step**2).sum() / max((path[-1] * bend**2).sum(), 1e-300)
    length = np.clip(np.sqrt(ratio), 1, reach)
    logs = first + 2 * length * step + length**2 * bend
    return posterior.layout.from_logs(logs, posterior.possible)
