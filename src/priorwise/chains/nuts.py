"""Running nutpie: on a model that it compiled itself, or on a density of ours."""

import ctypes
import threading
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import nutpie
import pyarrow
from numpy.typing import NDArray
from nutpie.compiled_pyfunc import from_pyfunc

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError

# The log density and its gradient at a point.
Density = Callable[[Floats], tuple[Any, Floats]]
# Arrays by name, with the axes (chain, draw, ...).
Trace = dict[str, NDArray[Any]]

# nutpie's names for what it records, and ArviZ's.
_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "depth": "tree_depth",
    "maxdepth_reached": "reached_max_treedepth",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
    "logp": "lp",
}

# Threads hand the GIL over at every step, which pays only when a gradient takes longer than this.
_WORTH_THREADS = 20e-6


@dataclass(frozen=True, kw_only=True)
class Settings:
    """With the model, these determine the draws."""

    draws: int
    tune: int
    chains: int
    seed: int
    target_accept: float = 0.8

    @property
    def total(self) -> int:
        return self.chains * (self.tune + self.draws)


def compile_pymc_model(model: Any) -> Any:
    """A PyMC model as `run` takes it. Its `shapes` are those of its variables."""
    return nutpie.compile_pymc_model(model)


def run(
    model: Any, settings: Settings, while_waiting: Callable[[], None], *, cores: int | None = None
) -> tuple[Trace, Trace]:
    """The draws and the sampler's statistics after warm-up, for one of nutpie's compiled models."""
    # A blocking call would swallow Ctrl-C and return half a trace.
    sampler = nutpie.sample(
        model,
        **vars(settings),
        cores=cores,
        blocking=False,
        progress_bar=False,
        save_warmup=False,
        return_raw_trace=True,
    )
    try:
        trace = _wait(sampler, while_waiting)
    except RuntimeError as error:
        raise InputError(
            f"NUTS could not run ({str(error).splitlines()[0]}). Check for a prior that is "
            "extreme, or far from the data."
        ) from error
    except BaseException:
        sampler.cancel()
        raise
    draws, statistics = trace.get_arrow_trace()
    # Whether the raw trace holds the warm-up is up to nutpie, but it marks those draws.
    after_warmup = [~_array(chain.column("tuning")) for chain in statistics]

    def kept(chains: list[Any], name: str) -> NDArray[Any]:
        pairs = zip(chains, after_warmup, strict=True)
        return np.stack([_array(chain.column(name))[rows] for chain, rows in pairs])

    return (
        {name: kept(draws, name) for name in draws[0].column_names},
        {ours: kept(statistics, theirs) for theirs, ours in _STATISTICS.items()},
    )


def run_density(
    density: Density,
    start: Callable[[int], Floats],
    settings: Settings,
    progress: Callable[[int], None] = lambda done: None,
    *,
    holds_gil: bool = False,
) -> tuple[Floats, Trace]:
    """The points and the sampler's statistics. `progress` is told how many draws are done.

    `start` gives a chain's first point from a seed. A density that `holds_gil` gets one thread.
    """
    point = start(0)
    chains: list[_Chain] = []

    def recorder(*seeds: int) -> Callable[[Floats], dict[str, Floats]]:
        chain = _Chain(settings.tune + settings.draws)
        chains.append(chain)
        return chain.record

    model = from_pyfunc(
        len(point),
        lambda: density,
        recorder,
        [np.dtype(float)],
        [point.shape],
        ["point"],
        make_initial_point_fn=start,
    )
    cores = None if not holds_gil and _seconds(density, point) > _WORTH_THREADS else 1
    draws, statistics = run(
        model, settings, lambda: progress(sum(chain.done for chain in chains)), cores=cores
    )
    return draws["point"], statistics


def _seconds(density: Density, point: Floats) -> float:
    return min(timeit.repeat(partial(density, point), number=1, repeat=5))


def _wait(sampler: Any, while_waiting: Callable[[], None]) -> Any:
    while True:
        try:
            return sampler.wait(timeout=0.2)
        except TimeoutError:
            while_waiting()


def _array(column: Any) -> NDArray[Any]:
    """An Arrow column as an array. A variable with axes of its own has them flattened into one."""
    column = pyarrow.array(column)
    if pyarrow.types.is_nested(column.type):
        return column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), -1)
    return column.to_numpy(zero_copy_only=False)


class _Chain:
    """Counts a chain's draws, and keeps its thread known to Python from the first to the last.

    Otherwise CPython builds and frees a thread state for each gradient, which takes longer than
    most gradients do. See "Non-Python created threads" in the Python/C API manual.
    """

    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0

    def record(self, point: Floats) -> dict[str, Floats]:
        if not self.done:
            self._thread, self._state = threading.get_ident(), ctypes.pythonapi.PyGILState_Ensure()
        self.done += 1
        if self.done == self.total and self._thread == threading.get_ident():
            ctypes.pythonapi.PyGILState_Release(self._state)
        return {"point": point}
