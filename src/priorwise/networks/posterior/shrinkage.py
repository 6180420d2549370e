"""Rows that vary about a centre, with the centre and the strength of its pull both learnt.

    centre ~ Dirichlet(1/2, ..., 1/2), which is Jeffreys' prior
    strength / (strength + states) ~ Uniform(0, 1)
    each row ~ Dirichlet(strength * centre)

The strength is summed over a grid. At each strength the centre is found by Newton's method, and its
posterior is taken as the Dirichlet with that peak and curvature (Laplace's method).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from priorwise.core.arrays import Floats
from priorwise.networks.posterior.stacked import StackedTables

CENTRE_PRIOR = 0.5
# The strength for each state of the node. At 1 it is that of one prior case of each state.
_GRID = 2.0 ** np.arange(-9, 12)[:, None]
_NEWTON_STEPS = 6


class Shrinkage(NamedTuple):
    """The posterior of one table's prior. Each array has a first axis for the grid.

    At each of `strengths`, which has the probability `chances`, the centre is Dirichlet(`centres`).
    """

    strengths: Floats
    chances: Floats
    centres: Floats

    def prior(self, counts: Floats) -> Floats:
        """The prior counts that, added to `counts`, give each row its posterior mean."""
        totals = counts.sum(axis=-1)
        sizes, row = np.unique(totals, return_inverse=True)
        weight = self.chances / (self.strengths + np.where(sizes > 0, sizes, 1)[:, None])
        means = self.centres / self.centres.sum(axis=1, keepdims=True)
        priors = (weight * self.strengths) @ means / weight.sum(axis=1, keepdims=True)
        if not sizes[0]:
            # An empty row is at the centre, and as uncertain as one case would show it to be.
            priors[0] = priors[0].sum() * (self.chances @ means)
        return priors[row.ravel()].reshape(counts.shape)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Draws of strength * centre, with the axes (draw, state)."""
        chosen = rng.choice(len(self.chances), size, p=self.chances)
        centres = np.maximum(rng.standard_gamma(self.centres[chosen]), np.finfo(float).tiny)
        return self.strengths[chosen, None] * centres / centres.sum(axis=1, keepdims=True)


def shrinkage(counts: Mapping[str, Floats], loose: Mapping[str, Floats]) -> dict[str, Shrinkage]:
    """The posterior for each table, all worked out side by side.

    `loose` counts each state in the cases whose row is unknown, which inform the centre alone.
    """
    if not counts:
        return {}
    states = StackedTables(loose)
    across, known = states.across_rows, CENTRE_PRIOR + states.join(loose)
    by_state = [table.reshape(-1, table.shape[-1]).T for table in counts.values()]
    entries = _Counts(by_state)
    totals = _Counts([table.sum(axis=0, keepdims=True) for table in by_state])
    sizes = [len(table) for table in by_state]
    strength = _GRID * np.repeat(sizes, sizes)

    centre = states.normalised(known + entries.summed(_information(strength / 2, entries)))
    for _ in range(_NEWTON_STEPS):
        prior = entries.spread(strength * centre)
        slope = known + entries.summed(prior * (digamma(prior + entries.counts) - digamma(prior)))
        curvature = known + entries.summed(_information(strength * centre, entries))
        # The multiplier keeps the centre's sum at 1.
        multiplier = across(slope * centre / curvature) / across(centre**2 / curvature)
        step = np.clip((slope - multiplier * centre) / curvature, -2, 2)
        centre = states.normalised(centre * np.exp(step))

    peak = across(entries.log_rising(strength * centre) + known * np.log(centre))
    width = -(across(np.log(curvature)) + np.log(across(centre**2 / curvature))) / 2
    starts = [part.start for part in states.parts.values()]
    logs = (peak + width)[:, starts] - totals.log_rising(_GRID * sizes)
    logs += np.log(_GRID / (1 + _GRID) ** 2)
    chances = np.exp(logs - logs.max(axis=0))
    chances /= chances.sum(axis=0)
    centres = states.split(centre * across(curvature))
    return {
        name: Shrinkage(_GRID[:, 0] * size, chances[:, at], centres[name])
        for at, (name, size) in enumerate(zip(counts, sizes, strict=True))
    }


class _Counts:
    """The lines of some matrices, end to end and without their zeros, which add nothing."""

    def __init__(self, matrices: list[Floats]) -> None:
        kept = [matrix > 0 for matrix in matrices]
        for mask in kept:
            # `reduceat` needs an entry in every line.
            mask[:, 0] = True
        self.counts = np.concatenate([m[mask] for m, mask in zip(matrices, kept, strict=True)])
        self._lengths = np.concatenate([mask.sum(axis=1) for mask in kept])
        self._starts = np.cumsum(self._lengths) - self._lengths

    def spread(self, by_line: Floats) -> Floats:
        return by_line.repeat(self._lengths, axis=-1)

    def summed(self, by_entry: Floats) -> Floats:
        return np.add.reduceat(by_entry, self._starts, axis=-1)

    def log_rising(self, by_line: Floats) -> Floats:
        """Each line's sum of log Γ(a + count) - log Γ(a)."""
        prior = self.spread(by_line)
        return self.summed(gammaln(prior + self.counts) - gammaln(prior))


def _information(prior: Floats, entries: _Counts) -> Floats:
    """The sum of (a / (a + i))² for i below each count, with an integral for all but i = 0."""
    a, later = entries.spread(prior), np.maximum(entries.counts - 1, 0)
    return np.minimum(entries.counts, 1) + a**2 * later / ((a + 0.5) * (a + 0.5 + later))
