"""The two routes from a model to draws. The model's type chooses one, and never a failure."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from priorwise.chains import nuts
from priorwise.chains.nuts import Density, Settings, Trace
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.mcmc.compiled.density import compiled
from priorwise.models.backend import UNCOMPILED, compiling, pm, working
from priorwise.models.custom.variables import dims_and_coords
from priorwise.models.protocol import Model, Reusable, is_reusable

# Is told how many draws are done, or None where nutpie does not say.
Progress = Callable[[int | None], None]


class Route(Protocol):
    """A point is every free variable, unconstrained, end to end."""

    dims: dict[str, list[str]]
    coords: dict[str, Any]

    def start(self, seed: int) -> Floats:
        """A first point for a chain."""

    def compile(self) -> None:
        """Do the slow work that `draw` needs."""

    def draw(self, settings: Settings, progress: Progress) -> tuple[Trace, Trace]:
        """Every variable's draws, and the sampler's statistics."""

    def density(self) -> Density: ...

    def variables(self, points: Floats, names: list[str]) -> Trace:
        """These variables at points with the axes (chain, draw, coordinate)."""


def route_of(model: Model) -> Route:
    if is_reusable(model):
        return FastRoute(model)
    with working():
        return PlainRoute(model.to_pymc())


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

    def draw(self, settings: Settings, progress: Progress) -> tuple[Trace, Trace]:
        points, statistics = nuts.run_density(self._density, self.start, settings, progress)
        return self._functions.variables(self._model, points), statistics

    def density(self) -> Density:
        return self._functions.density(self._model)

    def variables(self, points: Floats, names: list[str]) -> Trace:
        values = self._functions.variables(self._model, points)
        return {name: values[name] for name in names}


class PlainRoute:
    """Any PyMC model, compiled by nutpie."""

    def __init__(self, graph: pm.Model) -> None:
        _check_sampleable(graph)
        self._graph = graph
        self.dims, self.coords = dims_and_coords(graph, graph.free_RVs + graph.deterministics)

    def start(self, seed: int) -> Floats:
        return np.concatenate([np.ravel(values) for values in self._first_point.values()])

    def compile(self) -> None:
        with compiling():
            try:
                self._compiled = nuts.compile_pymc_model(self._graph)
            except NotImplementedError, TypeError:
                _check_differentiable(self._graph)
                raise

    def draw(self, settings: Settings, progress: Progress) -> tuple[Trace, Trace]:
        try:
            draws, statistics = nuts.run(self._compiled, settings, lambda: progress(None))
        except InputError as error:
            if not (impossible := self._impossible_at_the_start()):
                raise
            raise InputError(
                f"NUTS cannot start, since {listed(impossible)} has probability 0, or none, at the "
                "first point. Check that the observed values are ones that its distribution can "
                "give, and that the priors keep its parameters in range."
            ) from error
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

    def _impossible_at_the_start(self) -> list[str]:
        terms = self._graph.basic_RVs + self._graph.potentials
        with working(), np.errstate(all="ignore"):
            logp = self._graph.compile_logp(terms, sum=False, mode=UNCOMPILED)
            pairs = zip(terms, logp(self._first_point), strict=True)
        return [term.name for term, values in pairs if not np.isfinite(values).all()]

    @cached_property
    def _first_point(self) -> dict[str, Floats]:
        with compiling():
            point = self._graph.initial_point(0)
        return {value.name: point[value.name] for value in self._graph.value_vars}

    def _of_a_point(self, outputs: list[Any]) -> Any:
        with compiling():
            outputs, point = pm.pytensorf.join_nonshared_inputs(
                self._first_point, outputs, self._graph.value_vars
            )
            return pm.compile([point], outputs, mode="NUMBA", on_unused_input="ignore")


def _check_sampleable(graph: pm.Model) -> None:
    if not graph.free_RVs:
        raise InputError("This model has nothing to estimate: every variable is observed.")
    if discrete := [rv.name for rv in graph.free_RVs if not rv.dtype.startswith("float")]:
        raise InputError(
            f"NUTS cannot sample {listed(discrete)}, which takes whole numbers. A gap in observed "
            "counts makes such a variable too. Sum it out, as pm.Mixture does, or use pm.sample, "
            "whose draws pw.diagnose accepts."
        )
    if single := [rv.name for rv in graph.free_RVs if rv.dtype != "float64"]:
        raise InputError(
            f"{listed(single)} is in single precision, and NUTS needs double. Set "
            "pytensor.config.floatX = 'float64', and then build the model again."
        )
    if slashed := [name for name in [*graph.named_vars, *graph.coords] if "/" in name]:
        raise InputError(f"A fit cannot hold a name with a slash: {listed(slashed)}. Rename it.")


def _check_differentiable(graph: pm.Model) -> None:
    try:
        graph.dlogp()
    except (NotImplementedError, TypeError) as error:
        raise InputError(
            "NUTS needs the gradient of the log density, and part of this model has none "
            f"({str(error).strip().splitlines()[0]:.200}). Write that part with pm.math, "
            "or use pm.sample, whose draws pw.diagnose accepts."
        ) from error
