"""A PyMC model that the user wrote, with what our checks need of it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Counts, Floats
from priorwise.core.errors import InputError, listed
from priorwise.models.backend import at_each_draw, pm, working
from priorwise.models.custom.statistics import features
from priorwise.models.custom.variables import Variables, dims_and_coords, entry_labels, entry_names
from priorwise.models.protocol import Posterior, Statistic
from priorwise.results.draws import Draws


class Custom(Variables):
    """It holds a copy, so that later changes to the user's model or its data leave a fit alone."""

    def __init__(self, graph: pm.Model) -> None:
        self._graph = graph = _copy(graph.root)
        dims, coords = dims_and_coords(graph, graph.free_RVs + graph.deterministics)
        lines = [" ".join(line.split()) for line in graph.str_repr().splitlines()]
        free = [variable.name for variable in graph.free_RVs]
        super().__init__(dims, coords, free, [f"The PyMC model is: {'; '.join(lines)}."])

    @property
    def potentials(self) -> list[str]:
        """The terms of the density that are neither priors nor observations, to PyMC."""
        return [potential.name for potential in self._graph.potentials]

    def to_pymc(self) -> pm.Model:
        """A copy of the model that was fitted."""
        return _copy(self._graph)

    def observations(self) -> pd.DataFrame:
        dims, coords = dims_and_coords(self._graph, self._graph.observed_RVs)
        names = [
            entry
            for name, values in self._observed.items()
            for entry in entry_names(name, entry_labels(dims[name], values.shape, coords))
        ]
        values = [value for each in self._observed.values() for value in each.ravel().tolist()]
        return pd.DataFrame({"value": values}, pd.Index(names, name="observation"))

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> NDArray[Any]:
        graph = self._graph
        given = [draws[name] for name in self.free]
        return _side_by_side(at_each_draw(graph.free_RVs, graph.observed_RVs, given, rng))

    def statistics(self, draws: Posterior) -> list[Statistic]:
        spaced = np.linspace(0, draws[self.free[0]].shape[1] - 1, 100).round().astype(int)
        some = {name: draws[name][:, spaced] for name in self.free}
        repeats = self.replicate(some, np.random.default_rng(0))
        return features(self._observed, repeats.reshape(-1, repeats.shape[-1]))

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        values = _side_by_side(list(self.log_likelihoods(draws).values()))
        return values, np.ones(values.shape[-1], dtype=np.int64)

    def log_likelihoods(self, draws: Posterior) -> dict[str, Floats]:
        """The pointwise log-likelihood of each observed variable."""
        graph = self._untransformed
        with working():
            terms = graph.logp(graph.observed_RVs, sum=False)
        given = [draws[variable.name] for variable in graph.free_RVs]
        values = at_each_draw(graph.value_vars, terms, given)
        return dict(zip((rv.name for rv in graph.observed_RVs), values, strict=True))

    def predict(self, draws: Posterior, rng: np.random.Generator, /) -> Draws:
        if not self._observed:
            raise InputError("This model has no observed variable to predict.")
        name = f"{listed(self._observed)} in a repeat of the study"
        values = self.replicate(draws, rng).astype(float)
        return Draws(name=name, labels=self.observations().index, draws=values)

    @cached_property
    def _observed(self) -> dict[str, NDArray[Any]]:
        with working():
            return {
                rv.name: np.asarray(pm.pytensorf.extract_obs_data(self._graph.rvs_to_values[rv]))
                for rv in self._graph.observed_RVs
            }

    @cached_property
    def _untransformed(self) -> pm.Model:
        graph = self.to_pymc()
        # PyMC cannot transform a model that has starting values, and they play no part here.
        graph.rvs_to_initial_values = dict.fromkeys(graph.rvs_to_initial_values)
        with working():
            return pm.model.transform.conditioning.remove_value_transforms(graph)


def _copy(graph: pm.Model) -> pm.Model:
    """A model with its own data. PyMC's `copy` refuses starting values, so they are set aside."""
    starts = graph.rvs_to_initial_values
    with working():
        try:
            graph.rvs_to_initial_values = dict.fromkeys(starts)
            copy = graph.copy()
        finally:
            graph.rvs_to_initial_values = starts
    copy.rvs_to_initial_values.update({copy[rv.name]: start for rv, start in starts.items()})
    # The copy lists its variables in another order, and answers should keep the user's.
    position = {name: place for place, name in enumerate(graph.named_vars)}
    for variables in (copy.free_RVs, copy.deterministics, copy.observed_RVs):
        variables.sort(key=lambda variable: position[variable.name])
    return copy


def _side_by_side(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return np.concatenate([each.reshape(*each.shape[:2], -1) for each in arrays], axis=-1)
