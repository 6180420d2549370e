"""A PyMC model compiled once for every model of the same structure, whatever its data and sizes."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pytensor.graph import clone_replace, vectorize_graph
from pytensor.graph.traversal import ancestors

from priorwise.chains.nuts import Density
from priorwise.core.arrays import Floats
from priorwise.mcmc.compiled import disk_cache
from priorwise.mcmc.compiled.rewrites import quickened, quicker_to_compile, stabilised
from priorwise.models.backend import INTERPRETED, Tensor, compiling, pt, pytensor, working
from priorwise.models.protocol import Reusable

# Users choose the number of groupings, so there is no end to the possible structures.
_MAX_KEPT = 32
_COMPILED: dict[Hashable, Compiled] = {}


def compiled(model: Reusable) -> Compiled:
    """The functions for this kind of model. They hold no data, so they cannot change an answer."""
    with compiling():
        key = type(model), model.structure
        found = _COMPILED.pop(key, None) or Compiled(model)
        _COMPILED[key] = found
        if len(_COMPILED) > _MAX_KEPT:
            del _COMPILED[next(iter(_COMPILED))]
        return found


class Compiled:
    """A point is every free variable, unconstrained, end to end. Data and sizes are arguments."""

    def __init__(self, model: Reusable) -> None:
        self._graph = graph = model.sampler_graph()
        self.free = [variable.name for variable in graph.free_RVs]
        self.dims = {
            variable.name: list(graph.named_vars_to_dims.get(variable.name, ()))
            for variable in graph.free_RVs + graph.deterministics
        }
        shared = {name: graph[name] for name in model.inputs()}
        shared |= {f"length of {name}": length for name, length in graph.dim_lengths.items()}
        self._arguments = {name: variable.type(name) for name, variable in shared.items()}
        self._unshared = {shared[name]: argument for name, argument in self._arguments.items()}

    def starter(self, model: Reusable) -> Callable[[int], Floats]:
        """A function from a seed to a chain's first point."""
        slices = self._slices(model)

        def start(seed: int) -> Floats:
            rng = np.random.default_rng(seed)
            point = rng.uniform(-1, 1, slices[self.free[-1]].stop)
            for name, values in model.start(rng).items():
                point[slices[name]] = values
            return point

        return start

    def density(self, model: Reusable) -> Density:
        """The compiled function with this model's data bound. It is safe to call from threads."""
        ends = np.array([0, *(part.stop for part in self._slices(model).values())])
        with compiling():
            prepare, gradient = self._density
            bound = [np.array(value, order="C") for value in prepare(*self._values(model))]
            density = partial(gradient, *bound, ends)
            density(np.zeros(ends[-1]))  # Numba compiles, or reads its disk cache, on first use.
        return density

    def variables(self, model: Reusable, points: Floats) -> dict[str, Floats]:
        """Every variable's value at points with the axes (chain, draw, coordinate)."""
        flat = points.reshape(-1, points.shape[-1])
        parts = [
            flat[:, part] if self.dims[name] else flat[:, part.start]
            for name, part in self._slices(model).items()
        ]
        with working(), np.errstate(over="ignore"):
            values = self._constrain(*parts, *self._values(model))
        return {
            name: np.array(value, order="C").reshape(*points.shape[:2], *value.shape[1:])
            for name, value in zip(self.dims, values, strict=True)
        }

    def _slices(self, model: Reusable) -> dict[str, slice]:
        """Where each free variable lies in a point."""
        coords = model.coords()
        sizes = [len(coords[self.dims[name][0]]) if self.dims[name] else 1 for name in self.free]
        ends = accumulate(sizes)
        return {
            n: slice(end - size, end) for n, size, end in zip(self.free, sizes, ends, strict=True)
        }

    def _values(self, model: Reusable) -> list[NDArray[Any]]:
        lengths = {f"length of {name}": len(labels) for name, labels in model.coords().items()}
        given = model.inputs() | lengths
        return [np.asarray(given[name], of.dtype) for name, of in self._arguments.items()]

    def _interpreted(self, first: list[Tensor], outputs: list[Tensor]) -> Any:
        arguments = [*first, *self._arguments.values()]
        return pytensor.function(arguments, outputs, mode=INTERPRETED, on_unused_input="ignore")

    @cached_property
    def _density(self) -> tuple[Any, Any]:
        prepare, function = disk_cache.cached(self._graph, self._differentiated)
        # The bare Numba function keeps no state, so chains can share it and run side by side.
        function.vm.jit_fn.targetoptions["nogil"] = True
        return prepare, function.vm.jit_fn

    def _differentiated(self) -> tuple[Any, Any]:
        """A function from the data to arguments, and one from those and a point to the density."""
        graph = self._graph
        values = [graph.rvs_to_values[variable] for variable in graph.free_RVs]
        logp = quickened(stabilised(graph.logp()), values)
        gradient = pt.concatenate([part.ravel() for part in pt.grad(logp, values)])

        point, ends = pt.dvector("point"), pt.lvector("ends")
        parts = {
            value: point[ends[at] : ends[at + 1]] if value.ndim else point[ends[at]]
            for at, value in enumerate(values)
        }
        outputs = quicker_to_compile([pt.scalar_from_tensor(logp), gradient])
        outputs = clone_replace(outputs, {**parts, **self._unshared})
        # Log-factorials of the counts and logs of the times are the same at every step, and would
        # be a third of the work. So they are worked out once, and passed as arguments.
        fixed = [
            variable
            for variable in ancestors(outputs)
            if variable.owner
            and variable.owner.op in (pt.gammaln, pt.log, pt.maximum)
            and point not in ancestors([variable])
        ]
        stand_ins = [variable.type() for variable in fixed]
        outputs = clone_replace(outputs, dict(zip(fixed, stand_ins, strict=True)))
        needed = set(ancestors(outputs))
        used = [argument for argument in self._arguments.values() if argument in needed]
        fixed = [
            each for each, stand_in in zip(fixed, stand_ins, strict=True) if stand_in in needed
        ]
        stand_ins = [stand_in for stand_in in stand_ins if stand_in in needed]

        # The builders make the shapes agree, and PyTensor's tests of that are half of the graph.
        mode = pytensor.compile.get_mode("NUMBA").including("local_remove_all_assert")
        function = pytensor.function(
            [*used, *stand_ins, ends, point], outputs, mode=mode, on_unused_input="ignore"
        )
        return self._interpreted([], [*used, *fixed]), function

    @cached_property
    def _constrain(self) -> Any:
        graph = self._graph
        outputs = graph.replace_rvs_by_values([graph[name] for name in self.dims])
        values = [graph.rvs_to_values[variable] for variable in graph.free_RVs]
        batches = [pt.tensor(dtype="float64", shape=(None,) * (1 + value.ndim)) for value in values]
        replacements = {**dict(zip(values, batches, strict=True)), **self._unshared}
        return self._interpreted(batches, vectorize_graph(outputs, replacements))
