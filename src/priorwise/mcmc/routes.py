"""The two routes from a model to draws. The model's type chooses one, and never a failure."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from priorwise.chains import nuts
from priorwise.chains.nuts import Density, Settings, Trace
from priorwise.core.arrays import Floats
from priorwise.mcmc.compiled.density import compiled
from priorwise.models.backend import LOCK, pm, pytensor
from priorwise.models.protocol import Model, Reusable, is_reusable


class Route(Protocol):
    """A point is every free variable, unconstrained, end to end."""

    dims: dict[str, list[str]]
    coords: dict[str, Any]

    def start(self, seed: int) -> Floats:
        """A first point for a chain."""

    def compile(self) -> None:
        """Do the slow work that `draw` needs."""

    def draw(self, settings: Settings, progress: Callable[[int], None]) -> tuple[Trace, Trace]:
        """Every variable's draws, and the sampler's statistics."""

    def density(self) -> Density: ...

    def variables(self, points: Floats, names: list[str]) -> Trace:
        """These variables at points with the axes (chain, draw, coordinate)."""


def route_of(model: Model) -> Route:
    return FastRoute(model) if is_reusable(model) else PlainRoute(model.to_pymc())


class FastRoute:
    """A builder's own `sampler_graph`, compiled once for every model of its structure."""

    def __init__(self, model: Reusable) -> None:
        self._model, self._functions = model, compiled(model)
        self._start = self._functions.starter(model)
        self.dims = self._functions.dims
        self.coords = {dim: np.array(labels, object) for dim, labels in model.coords().items()}

    def start(self, seed: int) -> Floats:
        return self._start(seed)

    def compile(self) -> None:
        self._density = self.density()

    def draw(self, settings: Settings, progress: Callable[[int], None]) -> tuple[Trace, Trace]:
        points, statistics = nuts.run_density(self._density, self.start, settings, progress)
        return self._functions.variables(self._model, points), statistics

    def density(self) -> Density:
        return self._functions.density(self._model)

    def variables(self, points: Floats, names: list[str]) -> Trace:
        values = self._functions.variables(self._model, points)
        return {name: values[name] for name in names}


class PlainRoute:
    """Any PyMC model, compiled by nutpie."""

    def __init__(self, graph: "pm.Model") -> None:
        self._graph = graph
        self.coords = {dim: list(of) for dim, of in graph.coords.items() if of is not None}
        self.dims = {}
        for variable in graph.free_RVs + graph.deterministics:
            named = graph.named_vars_to_dims.get(variable.name) or [None] * variable.ndim
            self.dims[variable.name] = [
                dim or f"{variable.name}_dim_{axis}" for axis, dim in enumerate(named)
            ]

    def start(self, seed: int) -> Floats:
        return np.concatenate([np.ravel(values) for values in self._first_point.values()])

    def compile(self) -> None:
        with _compiling():
            self._compiled = nuts.compile_pymc_model(self._graph)

    def draw(self, settings: Settings, progress: Callable[[int], None]) -> tuple[Trace, Trace]:
        # Only newer versions of nutpie say how far a run of theirs has come.
        draws, statistics = nuts.run(self._compiled, settings, lambda: progress(0))
        leading, shapes = (settings.chains, settings.draws), self._compiled.shapes
        return {
            name: draws[name].reshape(*leading, *shapes[name]) for name in self.dims
        }, statistics

    def density(self) -> Density:
        function = self._of_a_point([self._graph.logp(), self._graph.dlogp()])
        return lambda point: tuple(function(point))

    def variables(self, points: Floats, names: list[str]) -> Trace:
        function = self._of_a_point(
            self._graph.replace_rvs_by_values([self._graph[n] for n in names])
        )
        flat = points.reshape(-1, points.shape[-1])
        by_variable = zip(*map(function, flat), strict=True)
        return {
            name: np.reshape(values, (*points.shape[:2], *np.shape(values[0])))
            for name, values in zip(names, by_variable, strict=True)
        }

    @cached_property
    def _first_point(self) -> dict[str, Floats]:
        with _compiling():
            point = self._graph.initial_point(0)
        return {value.name: point[value.name] for value in self._graph.value_vars}

    def _of_a_point(self, outputs: list[Any]) -> Any:
        with _compiling():
            outputs, point = pm.pytensorf.join_nonshared_inputs(
                self._first_point, outputs, self._graph.value_vars
            )
            return pm.compile([point], outputs, mode="NUMBA", on_unused_input="ignore")


@contextmanager
def _compiling() -> Iterator[None]:
    """PyTensor 2 would spend a minute on C modules that Numba's code never uses."""
    with LOCK, pytensor.config.change_flags(cxx=""), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
        yield
