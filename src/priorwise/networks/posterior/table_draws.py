"""Posterior draws of a network's tables, put to a question in pieces that fit in memory."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from priorwise.core import progress as display
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.networks.base import NetworkBase
from priorwise.networks.nodes.rows import normalised_or_even
from priorwise.networks.posterior.augmentation import CHAINS, Augmentation
from priorwise.networks.posterior.dirichlet import MAX_EXPERIENCE, TableExperience, require_known
from priorwise.networks.posterior.pymc_model import HOW_TO_SUPPLY, variable_name
from priorwise.networks.posterior.related_rows import ratio, related_rows
from priorwise.networks.posterior.stacked import StackedTables
from priorwise.networks.posterior.weighted_chains import WeightedChains, can_fill_in

# From tables with the axes (draw, *parents, state), and the number of draws, to (draw, quantity).
Query = Callable[[Mapping[str, Floats], int], Floats]

_AT_ONCE = 2**21


class TableDraws:
    """Draws of the `needed` tables. They are `exact`, and independent, unless gaps couple them."""

    def __init__(
        self, experience: TableExperience, needed: list[str], rng: np.random.Generator
    ) -> None:
        net, training = experience.net, experience.net.training
        coupled = set() if training is None else set(training.coupled)
        self._rng, self._coupled, self._counts = rng, [], {}
        self._related = related_rows(experience, needed)
        for name in needed:
            table = net.tables[name]
            if not experience.learnt(name):
                self._counts[name] = experience.counts(name)
            elif name in coupled:
                self._coupled.append(name)
            else:
                self._counts[name] = table.filled * training.experience(name)[..., None]
        # Where experts do not say what their tables are worth, their disagreement is all we know.
        self.disagreement_only = [
            name
            for name, rows in self._related.items()
            if rows.is_pooled and np.isnan(self._counts.get(name, 0)).any()
        ]
        for name in self.disagreement_only:
            self._counts[name] = net.tables[name].filled * MAX_EXPERIENCE
        require_known(self._counts, HOW_TO_SUPPLY)
        plain = {name: c for name, c in self._counts.items() if name not in self._related}
        self._stack = StackedTables(plain) if plain else None
        self._plain = self._stack.join(plain) if self._stack else np.zeros(0)
        self._entries = 1 + sum(counts.size for counts in self._counts.values())
        self.exact = not self._coupled
        if not self.exact:
            sampler = Augmentation if can_fill_in(training) else WeightedChains
            self._chains = sampler(training, rng)
            self._entries += 2 * sum(training.tables[name].fitted.size for name in coupled)

    def answers(self, answer: Query, steps: int, progress: bool) -> Floats:
        """The answers for the next `steps` draws of each chain, as (chain, draw, quantity)."""
        most = max(_AT_ONCE // (CHAINS * self._entries), 1)
        parts = []
        with display.sampling(CHAINS * steps, "Drawing tables", progress) as report:
            for start in range(0, steps, most):
                size, before = CHAINS * min(most, steps - start), CHAINS * start
                tables = self._draw(size, lambda done, before=before: report(before + done))
                parts.append(answer(tables, size).reshape(CHAINS, size // CHAINS, -1))
                report(before + size)
        return np.concatenate(parts, axis=1)

    def _draw(self, size: int, progress: Callable[..., None]) -> dict[str, Floats]:
        rng, tables = self._rng, {}
        if self._stack:
            tables = self._stack.split(self._stack.draw(self._plain, size, rng))
        counts = dict(self._counts)
        if not self.exact:
            points, filled_in = (
                self._chains.stack.split(each.reshape(size, -1))
                for each in self._chains.advance(size // CHAINS, progress)
            )
            tables |= {name: points[name] for name in self._coupled}
            counts |= {name: filled_in[name] for name in self._coupled}
        # One number picks the expert for every table, so a draw is one expert's whole view.
        expert = rng.random(size) if self._related else np.zeros(0)
        for name, rows in self._related.items():
            moved = rows.moved(counts[name], expert, rng)
            if name in self._coupled and isinstance(self._chains, WeightedChains):
                # These chains fill in no cases to draw from afresh, so their own draws are moved.
                tables[name] = normalised_or_even(tables[name] * ratio(moved, counts[name]))
            else:
                tables[name] = rows.draw(moved, rng)
        return tables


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
