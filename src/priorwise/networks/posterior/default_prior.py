"""The default prior for a table: each row leans towards what the node's other rows suggest.

Rows vary about the node's own distribution, as `shrinkage` finds it. With several parents, each
state of each parent also tilts the centre of its rows, by a factor for each of the node's states.
Without that, a sparse table would understate every parent's effect, and be sure of it.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.networks.nodes.rows import normalised_or_even
from priorwise.networks.posterior.shrinkage import CENTRE_PRIOR, Shrinkage, shrinkage

_SWEEPS = 4


class Tilt(NamedTuple):
    """One parent's factors, as `observed` over `expected` counts. Both broadcast to the table."""

    observed: Floats
    expected: Floats

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        return rng.standard_gamma(self.observed, (size, *self.observed.shape)) / self.expected


class DefaultPrior(NamedTuple):
    """`untilted` has each row's mean prior counts before the tilts, and `cases` its weight."""

    rows: Shrinkage
    untilted: Floats
    tilts: list[Tilt]
    cases: Floats

    @property
    def counts(self) -> Floats:
        return self._tilted(self.untilted, [tilt.observed / tilt.expected for tilt in self.tilts])

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Draws of the prior counts, which broadcast to the axes (draw, *parents, state)."""
        drawn = np.expand_dims(self.rows.draw(size, rng), tuple(range(1, self.untilted.ndim)))
        return self._tilted(drawn, [tilt.draw(size, rng) for tilt in self.tilts])

    def _tilted(self, prior: Floats, factors: list[Floats]) -> Floats:
        """`prior` times the factors. They move no row's total, nor the mean over the cases."""
        if not factors or not self.cases.any():
            return prior
        strength, weights = prior.sum(axis=-1, keepdims=True), self.cases.ravel()
        centre, rows = prior / strength, (-1, len(weights), prior.shape[-1])
        tilted = np.maximum(math.prod(factors, start=centre), 1e-100)
        shape, tilted = tilted.shape, tilted.reshape(rows)
        wanted = weights @ np.broadcast_to(centre, shape).reshape(rows)
        for _ in range(_SWEEPS):
            tilted /= (tilted @ np.ones(shape[-1]))[..., None]
            tilted *= (wanted / (weights @ tilted))[:, None]
        return strength * normalised_or_even(tilted.reshape(shape))


def default_priors(
    counts: Mapping[str, Floats], loose: Mapping[str, Floats]
) -> dict[str, DefaultPrior]:
    """The prior of each table, learnt from its `counts`, and from `loose` as for `shrinkage`."""
    found = shrinkage(counts, loose)
    untilted = {name: found[name].prior(table) for name, table in counts.items()}
    # The cases in one row share that row's own quirks, so together they say less about a parent.
    effective = {}
    for name, table in counts.items():
        if table.ndim > 2:
            strength, cases = (each.sum(-1, keepdims=True) for each in (untilted[name], table))
            effective[name] = table * np.minimum((strength + 1) / (strength + cases), 1)
    margins = {
        f"{axis} {name}": _margin(table, axis)
        for name, table in effective.items()
        for axis in range(table.ndim - 1)
    }
    # A parent's states shrink together as rows do, so a parent with no effect adds little noise.
    alike = shrinkage(margins, {key: np.zeros(each.shape[-1]) for key, each in margins.items()})
    tilts = {}
    for name, table in effective.items():
        keys = [f"{axis} {name}" for axis in range(table.ndim - 1)]
        priors = [np.maximum(alike[key].prior(margins[key]), CENTRE_PRIOR) for key in keys]
        tilts[name] = _fitted_tilts(table, untilted[name], priors)
    return {
        name: DefaultPrior(
            found[name],
            untilted[name],
            tilts.get(name, []),
            effective.get(name, table).sum(axis=-1),
        )
        for name, table in counts.items()
    }


def _fitted_tilts(counts: Floats, centre: Floats, priors: list[Floats]) -> list[Tilt]:
    """By iterative proportional fitting, so that related parents do not count one effect twice."""
    cases = counts.sum(axis=-1, keepdims=True)
    observed = [_margin(counts, axis) + prior for axis, prior in enumerate(priors)]
    factors = [np.ones_like(each) for each in observed]
    for _ in range(_SWEEPS):
        for axis, prior in enumerate(priors):
            centre = centre * (cases / np.maximum(centre.sum(axis=-1, keepdims=True), 1e-300))
            centre = centre / factors[axis]
            factors[axis] = observed[axis] / (_margin(centre, axis) + prior)
            centre = centre * factors[axis]
    return [Tilt(each, each / factor) for each, factor in zip(observed, factors, strict=True)]


def _margin(table: Floats, axis: int) -> Floats:
    others = tuple(other for other in range(table.ndim - 1) if other != axis)
    return table.sum(axis=others, keepdims=True)
