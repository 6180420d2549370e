"""Expectation maximisation, with the extrapolation of Varadhan and Roland (2008).

The objective is the log-likelihood plus each prior count times the log of its probability: the
log posterior of the rows' log-odds. With no gaps its maximum is the posterior mean of the tables.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.networks.elimination import kernel
from priorwise.networks.posterior.stacked import StackedTables
from priorwise.networks.training import Training

# The spread of the noise on each start's logarithms, where a node was never observed.
_JITTERS = (0.3, 1.0, 1.0, 1.0, 1.0)


class EMRun(NamedTuple):
    tables: Mapping[str, Floats]
    objective: tuple[float, ...]
    iterations: int
    converged: bool


class LogPosterior:
    """The log posterior of the coupled tables, which lie end to end."""

    def __init__(self, training: Training) -> None:
        self.training = training
        tables = {name: training.tables[name] for name in training.coupled}
        known = {name: table.prior + table.counts for name, table in tables.items()}
        self.stack = StackedTables(known)
        self.known = self.stack.join(known)
        self.fitted = self.stack.join({name: table.fitted for name, table in tables.items()})
        self.possible = self.known > 0

    def logs(self, point: Floats) -> Floats:
        return np.log(point, out=np.zeros_like(point), where=point > 0)

    def expect(self, point: Floats) -> tuple[float, Floats]:
        """The objective at `point`, and the known counts plus those expected there."""
        cases = self.training.incomplete
        evidence, counts = kernel.expected_counts(
            self.training.factors,
            cases.findings,
            weights=cases.weights,
            tables=self.stack.split(point),
        )
        objective = (evidence * cases.weights).sum() + (self.known * self.logs(point)).sum()
        return float(objective), self.known + self.stack.join(counts)


def maximise(
    training: Training, tolerance: float, max_iterations: int, rng: np.random.Generator
) -> EMRun:
    """The best run of EM from the tables in `training`."""
    posterior = LogPosterior(training)
    starts = [posterior.fitted]
    if training.hidden:
        # EM cannot separate states that start alike, and may find only a local maximum.
        logs = posterior.logs(posterior.fitted)
        noisy = (logs + rng.normal(0, jitter, len(logs)) for jitter in _JITTERS)
        starts = [posterior.stack.from_logs(start, posterior.possible) for start in noisy]
    runs = [_run(posterior, start, tolerance, max_iterations) for start in starts]
    return max(runs, key=lambda run: run.objective[-1])


def _run(posterior: LogPosterior, point: Floats, tolerance: float, max_iterations: int) -> EMRun:
    stack = posterior.stack
    objective: list[float] = []
    path: list[Floats] = []
    iterations, max_step, converged = 0, 4.0, False
    while iterations < max_iterations and not converged:
        extrapolating = len(path) == 2
        start = _extrapolated(posterior, [*path, point], max_step) if extrapolating else point
        value, counts = posterior.expect(start)
        iterations += 1
        path = [] if extrapolating else [*path, point]
        if extrapolating and not value >= objective[-1]:
            max_step = max(max_step / 4, 2.0)
            continue
        max_step = min(2 * max_step, 1e4) if extrapolating else max_step
        objective.append(value)
        point = stack.normalised(counts)
        converged = bool(np.abs(point - start).max() < tolerance)
    return EMRun(stack.split(point), tuple(objective), iterations, converged)


def _extrapolated(posterior: LogPosterior, path: list[Floats], max_step: float) -> Floats:
    """Where three successive points are heading."""
    first, second, third = map(posterior.logs, path)
    step, bend = second - first, third - 2 * second + first
    ratio = (path[-1] * step**2).sum() / max((path[-1] * bend**2).sum(), 1e-300)
    length = np.clip(np.sqrt(ratio), 1, max_step)
    logs = first + 2 * length * step + length**2 * bend
    return posterior.stack.from_logs(logs, posterior.possible)
