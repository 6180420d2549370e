"""Bayesian inference for germination data and ecological Bayes networks.

>>> import priorwise as pw
>>> lot = pw.exact(pw.Proportion(90, 100))  # 90 of 100 seeds germinated
>>> round(lot.above(0.85), 3)  # the probability that the lot meets a standard of 85%
0.907

Start from a model: Proportion for one count, Trial for replicates and treatments, TimeCourse or
Threshold for counts over time, or Network. `sample` fits a model, `diagnose` and `ppc` check the
fit, and `plot` and `report` show any result. `read_data` and `read_network` open your files.
"""

import lazy_loader

from priorwise.core import interrupts as _interrupts

# The public names are listed in __init__.pyi. Each loads on first use, since PyMC and pgmpy take
# seconds to import.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with _interrupts.deferred():
        found = globals()[name] = _load(name)
    return found
