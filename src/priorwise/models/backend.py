"""PyMC and PyTensor, and what every builder needs of them."""

import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Counts
from priorwise.core.errors import InputError

try:
    import pytensor

    # PyTensor 2 would find out only at its first compile, and deep in a traceback.
    Path(pytensor.config.base_compiledir).mkdir(parents=True, exist_ok=True)
except (OSError, ValueError) as error:
    raise InputError(
        f"PyTensor cannot start: {error}\nIt keeps compiled models under your home folder. If "
        "that cannot be written to, set the environment variable PYTENSOR_FLAGS to "
        "base_compiledir=FOLDER before you start Python."
    ) from error

import pymc as pm
import pytensor.tensor as pt

Tensor = Any

# This mode runs a graph through NumPy. It compiles nothing, and is fast on many draws at once.
INTERPRETED = pytensor.compile.Mode(linker="py", optimizer=None)
# The same for PyMC's verbs, which need a few rewrites.
UNCOMPILED = pytensor.compile.Mode(linker="py", optimizer="fast_compile")

# PyTensor's graph tools and functions keep state, so one thread uses them at a time.
LOCK = threading.RLock()


def containers(inputs: Mapping[str, NDArray[Any]]) -> dict[str, Tensor]:
    """A pm.Data for each input, so that one compiled graph serves data of any value and size.

    Give counts as floats, since PyMC wraps integers to 32 bits.
    """
    return {name: pm.Data(name, values) for name, values in inputs.items()}


def count_data(name: str, counts: Counts, dims: str) -> Tensor:
    """A pm.Data of whole numbers. PyMC wraps integers to 32 bits, so larger ones go as floats."""
    if counts.max() < 2**31:
        return pm.Data(name, counts, dims=dims)
    return pm.Data(name, counts.astype(float), dims=dims).astype("int64")


def draw_prior(
    model: "pm.Model", names: list[str], draws: int, rng: np.random.Generator
) -> dict[str, NDArray[Any]]:
    """Draws of these variables from the prior, as one chain."""
    with LOCK:
        values = pm.draw([model[name] for name in names], draws, rng, mode=UNCOMPILED)
    return {name: drawn[None] for name, drawn in zip(names, values, strict=True)}


def evaluate(graph: Callable[..., Any], *arrays: Any) -> Any:
    """What a function of tensors gives for these arrays, which broadcast as in NumPy."""
    values = [np.asarray(array, dtype=float) for array in arrays]
    shapes = tuple(tuple(1 if size == 1 else None for size in value.shape) for value in values)
    with LOCK, np.errstate(all="ignore"):
        return _interpreter(graph, shapes)(*values)


@lru_cache(maxsize=256)
def _interpreter(graph: Callable[..., Any], shapes: tuple[tuple[int | None, ...], ...]) -> Any:
    arguments = [pt.tensor(dtype="float64", shape=shape) for shape in shapes]
    return pytensor.function(
        arguments, graph(*arguments), mode=INTERPRETED, on_unused_input="ignore"
    )
