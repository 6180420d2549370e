"""Running nutpie on a compiled density."""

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

from priorwise.core.errors import InputError
from priorwise.mcmc.compiled.density import Density
from priorwise.results.estimate import Floats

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
    target_accept: float

    @property
    def total(self) -> int:
        return self.chains * (self.tune + self.draws)


def run(
    density: Density,
    start: Callable[[int], Floats],
    settings: Settings,
    progress: Callable[[int], None],
) -> tuple[Floats, dict[str, NDArray[Any]]]:
    """The points and the sampler's statistics. `progress` is told how many draws are done."""
    point = start(0)
    chains: list[_Chain] = []

    def recorder(*seeds: int) -> Callable[[Floats], dict[str, Floats]]:
        chains.append(chain := _Chain(settings.tune + settings.draws))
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
    is_slow = min(timeit.repeat(partial(density, point), number=1, repeat=5)) > _WORTH_THREADS
    # A blocking call would swallow Ctrl-C and return half a trace.
    sampler = nutpie.sample(
        model,
        **vars(settings),
        cores=None if is_slow else 1,
        blocking=False,
        progress_bar=False,
        save_warmup=False,
        return_raw_trace=True,
    )
    try:
        trace = _wait(sampler, lambda: progress(sum(chain.done for chain in chains)))
    except RuntimeError as error:
        raise InputError(
            f"NUTS could not run ({str(error).splitlines()[0]}). Check for a prior that is "
            "extreme, or far from the data."
        ) from error
    except BaseException:
        sampler.cancel()
        raise
    points, statistics = trace.get_arrow_trace()

    def kept(batches: list[Any], name: str) -> NDArray[Any]:
        return np.stack([_array(batch.column(name))[settings.tune :] for batch in batches])

    return kept(points, "point"), {new: kept(statistics, old) for old, new in _STATISTICS.items()}


def _wait(sampler: Any, report: Callable[[], None]) -> Any:
    while True:
        try:
            return sampler.wait(timeout=0.2)
        except TimeoutError:
            report()


def _array(column: Any) -> NDArray[Any]:
    column = pyarrow.array(column)
    if pyarrow.types.is_nested(column.type):
        return column.flatten().to_numpy().reshape(len(column), -1)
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
