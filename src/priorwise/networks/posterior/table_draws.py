"""Posterior draws of a network's tables, put to a question in pieces that fit in memory."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.networks.base import NetworkBase
from priorwise.networks.posterior.augmentation import CHAINS, Augmentation
from priorwise.networks.posterior.dirichlet import StackedTables, TableExperience, require_known
from priorwise.networks.posterior.pymc_model import HOW_TO_SUPPLY, variable_name
from priorwise.networks.posterior.weighted_chains import WeightedChains, can_fill_in

# From tables with the axes (draw, *parents, state), and the number of draws, to (draw, quantity).
Query = Callable[[Mapping[str, Floats], int], Floats]

_WARMUP = 100
_AT_ONCE = 2**21


class TableDraws:
    """Draws of the `needed` tables. They are `exact`, and independent, unless gaps couple them."""

    def __init__(
        self, experience: TableExperience, needed: list[str], rng: np.random.Generator
    ) -> None:
        training = experience.net.training
        coupled = set() if training is None else set(training.coupled)
        self._rng, self._coupled, counts = rng, [], {}
        for name in needed:
            record = experience.learnt(name)
            if record is None:
                counts[name] = experience.counts(name)
            elif name in coupled:
                self._coupled.append(name)
            else:
                counts[name] = record.prior + training.direct(name)
        require_known(counts, HOW_TO_SUPPLY)
        self._stack = StackedTables(counts) if counts else None
        self._counts = self._stack.join(counts) if self._stack else np.zeros(0)
        self._entries = 1 + len(self._counts)
        self.exact = not self._coupled
        if not self.exact:
            sampler = Augmentation if can_fill_in(training) else WeightedChains
            self._chains = sampler(training, _WARMUP, rng)
            self._entries += sum(training.tables[name].fitted.size for name in coupled)

    def answers(self, answer: Query, steps: int) -> Floats:
        """The answers for the next `steps` draws of each chain, as (chain, draw, quantity)."""
        most = max(_AT_ONCE // (CHAINS * self._entries), 1)
        parts = []
        for start in range(0, steps, most):
            size, tables = CHAINS * min(most, steps - start), {}
            if self._stack:
                tables = self._stack.split(self._stack.draw(self._counts, size, self._rng))
            if not self.exact:
                points = self._chains.advance(size // CHAINS).reshape(size, -1)
                drawn = self._chains.stack.split(points)
                tables |= {name: drawn[name] for name in self._coupled}
            parts.append(answer(tables, size).reshape(CHAINS, size // CHAINS, -1))
        return np.concatenate(parts, axis=1)


def answers_from(sampled: Any, net: NetworkBase, needed: list[str], answer: Query) -> Floats:
    """The answers for PyMC's draws from `net.to_pymc()`, as (chain, draw, quantity)."""
    advice = "Give what pm.sample returned for this network's to_pymc()."
    posterior = getattr(sampled, "posterior", None)
    if posterior is None:
        raise InputError(f"posterior is a {type(sampled).__name__}. {advice}")
    chains, steps = posterior.sizes["chain"], posterior.sizes["draw"]
    tables = {}
    for name in needed:
        table, variable = net.tables[name], variable_name(name)
        shape = table.shape
        if variable not in posterior or posterior[variable].shape != (chains, steps, *shape):
            raise InputError(f"posterior has no draws of the table of {name}. {advice}")
        tables[name] = posterior[variable].values.reshape(-1, *shape)
    return answer(tables, chains * steps).reshape(chains, steps, -1)
