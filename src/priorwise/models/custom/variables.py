"""A model that is known only by its variables, which may have any shape."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.display import Displayed, View
from priorwise.core.errors import InputError
from priorwise.core.options import one_of
from priorwise.models.protocol import Posterior
from priorwise.results.draws import Draws

# A derived variable with more values than this is usually one for each observation, and does not
# sum up a fit.
MAX_SUMMARISED = 100

NO_MODEL = (
    "This fit was loaded from a file that holds its draws and no model. "
    "Give the PyMC model too, as in pw.load_fit(path, model=model)."
)


class Variables(Displayed):
    """`dims` has the dimensions of every variable, and `coords` the labels of those with any."""

    def __init__(
        self,
        dims: Mapping[str, Sequence[str]],
        coords: Mapping[str, Any],
        free: Sequence[str],
        description: Sequence[str],
    ) -> None:
        self.dims, self.labels, self.free = dims, coords, list(free)
        self._description = list(description)

    @property
    def reported(self) -> list[str]:
        return list(self.dims)

    def to_pymc(self) -> Any:
        raise InputError(NO_MODEL)

    def describe(self) -> list[str]:
        return self._description

    def estimate(
        self, draws: Posterior, rng: np.random.Generator, /, *, quantity: str | None = None
    ) -> Draws:
        if quantity is not None:
            return self._variable(one_of(quantity, "variable", self.dims), draws)
        parts = self.answers(draws, rng)
        if len(parts) == 1:
            return parts[0]
        names = [name for part in parts for name in entry_names(part.name, part.labels)]
        values = np.concatenate([part.draws for part in parts], axis=-1)
        return Draws(name="parameters", labels=pd.Index(names), draws=values)

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        return [
            self._variable(name, draws)
            for name in self.dims
            if name in draws
            and draws[name].size
            and (name in self.free or draws[name][0, 0].size <= MAX_SUMMARISED)
        ]

    def view(self) -> View:
        return View("PyMC model", None, self.describe())

    def _variable(self, name: str, draws: Posterior) -> Draws:
        values = draws[name]
        labels = entry_labels(self.dims[name], values.shape[2:], self.labels)
        flat = values.reshape(*values.shape[:2], -1).astype(float, copy=False)
        return Draws(name=name, labels=labels, draws=flat)


def entry_labels(dims: Sequence[Any], shape: Sequence[int], coords: Mapping[Any, Any]) -> pd.Index:
    """A label for each entry of a variable, in the order in which NumPy flattens it."""
    if not shape:
        return pd.Index(["all"])
    axes = [
        pd.Index(coords[dim] if dim in coords else range(size), name=dim)
        for dim, size in zip(dims, shape, strict=True)
    ]
    return axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)


def entry_names(name: str, labels: pd.Index) -> list[str]:
    """Such as "mu", "effect[a]" or "effect[a, x]"."""
    if len(labels) == 1:
        return [name]
    rows = labels if isinstance(labels, pd.MultiIndex) else ((label,) for label in labels)
    return [f"{name}[{', '.join(map(str, row))}]" for row in rows]


def dims_and_coords(
    graph: Any, variables: Iterable[Any]
) -> tuple[dict[str, list[str]], dict[str, NDArray[Any]]]:
    """The dimensions of these variables of a PyMC model, and their labels as a file can hold them.

    An axis with no name is named as ArviZ names it.
    """
    dims = {}
    for variable in variables:
        named = list(graph.named_vars_to_dims.get(variable.name) or ())
        named += [None] * (variable.ndim - len(named))
        dims[variable.name] = [
            f"{variable.name}_dim_{axis}" if dim is None or dim in named[:axis] else dim
            for axis, dim in enumerate(named)
        ]
    return dims, {dim: _storable(of) for dim, of in graph.coords.items() if of is not None}


def _storable(labels: Sequence[Any]) -> NDArray[Any]:
    values = np.asarray(pd.Index(list(labels), tupleize_cols=False))
    return values if values.dtype.kind in "biufM" else np.array(list(map(str, values)), object)
