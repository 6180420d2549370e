"""Bayesian inference for germination data and ecological Bayes networks."""

import lazy_loader

from priorwise.core import interrupts as _interrupts

# The public names are listed in __init__.pyi. Each loads on first use, since PyMC and pgmpy take
# seconds to import.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with _interrupts.deferred():
        found = globals()[name] = _load(name)
    return found
