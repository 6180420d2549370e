"""Keeping optimised graphs between processes, since PyTensor keeps only their machine code.

They lie beside that code, in a folder whose contents PyTensor and Numba already run.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from priorwise.core.errors import PACKAGE, InputError
from priorwise.core.files import atomic_path
from priorwise.models.backend import pm, pytensor

_MAX_KEPT = 64
_SOURCES = [PACKAGE / "models", PACKAGE / "mcmc"]


def cached(graph: pm.Model, build: Callable[[], Any]) -> Any:
    """What `build` makes of this model, which holds no data."""
    folder = Path(pytensor.config.compiledir) / "priorwise"
    file = folder / _fingerprint(graph)
    # Whatever is wrong with an entry, building it again is the cure.
    with suppress(Exception):
        return pickle.loads(file.read_bytes())
    functions = build()
    with suppress(OSError, InputError, RecursionError):
        folder.mkdir(exist_ok=True)
        with atomic_path(file) as draft:
            draft.write_bytes(pickle.dumps(functions))
        for old in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-_MAX_KEPT]:
            old.unlink()
    return functions


def _fingerprint(graph: pm.Model) -> str:
    """A hash of the graph itself, and of all the code that stands between it and the result."""
    variables = [*graph.basic_RVs, *graph.potentials, *graph.data_vars]
    parts = [
        pytensor.dprint(variables, file="str"),
        [(rv.name, type(graph.rvs_to_transforms[rv]).__name__) for rv in graph.basic_RVs],
        [(str(graph.rvs_to_values[rv]), rv.type) for rv in graph.observed_RVs],
        [variable.type for variable in graph.data_vars],
        list(graph.dim_lengths),
        (pm.__version__, pytensor.__version__, pytensor.config.floatX),
        [path.read_bytes() for folder in _SOURCES for path in sorted(folder.rglob("*.py"))],
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
