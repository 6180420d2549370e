"""PyMC and PyTensor, and what every builder needs of them."""

import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.core import interrupts
from priorwise.core.arrays import Counts
from priorwise.core.errors import InputError

_MOVE_THE_FOLDER = (
    "It keeps compiled models under your home folder. If that cannot be written to, set the "
    "environment variable PYTENSOR_FLAGS to base_compiledir=FOLDER before you start Python."
)

with interrupts.deferred():
    try:
        import pytensor

        # PyTensor would find out only at its first compile, and deep in a traceback.
        Path(pytensor.config.compiledir).mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(f"PyTensor cannot start: {error}\n{_MOVE_THE_FOLDER}") from error

    import pymc as pm
    import pytensor.tensor as pt

Tensor = Any

# This mode runs a graph through NumPy. It compiles nothing, and is fast on many draws at once.
INTERPRETED = pytensor.compile.Mode(linker="py", optimizer=None)
# The same for PyMC's verbs, which need a few rewrites.
UNCOMPILED = pytensor.compile.Mode(linker="py", optimizer="fast_compile")

_LOCK = threading.RLock()


@contextmanager
def working() -> Iterator[None]:
    """Surrounds every use of PyTensor, whose tools keep state and follow global settings.

    One thread works at a time, in double precision. There is no C compiler, since PyTensor would
    spend seconds on a module that neither Numba's code nor the uncompiled modes need. With Numba's
    fastmath, new code rounds differently from cached code, and a seed would not repeat its draws.
    """
    with _LOCK, pytensor.config.change_flags(floatX="float64", cxx="", numba__fastmath=False):
        yield


@contextmanager
def compiling() -> Iterator[None]:
    """As `working`, for a step that uses the folder of compiled code."""
    with interrupts.deferred(), working(), warnings.catch_warnings():
        # These warnings are about the generated code, which a user cannot change.
        warnings.filterwarnings(
            "ignore", r"(?s).*(faster on contiguous|Loop fusion|link to a BLAS)"
        )
        try:
            yield
        except OSError as error:
            raise InputError(f"PyTensor cannot compile: {error}\n{_MOVE_THE_FOLDER}") from error
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__)
            if not any(
                frame.f_globals.get("__name__") == "numba.core.caching" for frame, _ in frames
            ):
                raise
            raise InputError(
                f"A file of compiled code is damaged ({error!r}). Delete the folder "
                f"{Path(pytensor.config.base_compiledir, 'numba')}, which holds no data, and "
                "restart Python."
            ) from error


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
    model: pm.Model, names: list[str], draws: int, rng: np.random.Generator
) -> dict[str, NDArray[Any]]:
    """Draws of these variables from the prior, as one chain."""
    with working():
        values = pm.draw([model[name] for name in names], draws, rng, mode=UNCOMPILED)
    return {name: drawn[None] for name, drawn in zip(names, values, strict=True)}


def at_each_draw(
    inputs: list[Tensor],
    outputs: list[Tensor],
    draws: Sequence[NDArray[Any]],
    rng: np.random.Generator | None = None,
) -> list[NDArray[Any]]:
    """`outputs` given each draw of `inputs`, with the axes (chain, draw, ...).

    A random variable that is not among the inputs is drawn afresh.
    """
    leading, seed = draws[0].shape[:2], None if rng is None else int(rng.integers(2**32))
    with working(), np.errstate(all="ignore"):
        function = pm.compile(inputs, outputs, seed, mode=UNCOMPILED, on_unused_input="ignore")
        results = [function(*(values[at] for values in draws)) for at in np.ndindex(leading)]
    by_output = (np.array(values) for values in zip(*results, strict=True))
    return [values.reshape(*leading, *values.shape[1:]) for values in by_output]


def evaluate(graph: Callable[..., Any], *arrays: Any) -> Any:
    """What a function of tensors gives for these arrays, which broadcast as in NumPy."""
    values = [np.asarray(array, dtype=float) for array in arrays]
    shapes = tuple(tuple(1 if size == 1 else None for size in value.shape) for value in values)
    with working(), np.errstate(all="ignore"):
        return _interpreter(graph, shapes)(*values)


@lru_cache(maxsize=256)
def _interpreter(graph: Callable[..., Any], shapes: tuple[tuple[int | None, ...], ...]) -> Any:
    arguments = [pt.tensor(dtype="float64", shape=shape) for shape in shapes]
    return pytensor.function(
        arguments, graph(*arguments), mode=INTERPRETED, on_unused_input="ignore"
    )
