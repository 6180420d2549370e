"""Which object speaks for a model's likelihood."""

import sys
from typing import Any

from priorwise.models.protocol import overrides_the_model


def as_model(given: Any) -> Any:
    """A pm.Model in the wrapper that makes it a Model. Anything else is returned as it is."""
    # Nothing can be a PyMC model until PyMC has been imported.
    pymc = sys.modules.get("pymc")
    if pymc is None or not isinstance(given, pymc.Model):
        return given
    from priorwise.models.custom.model import Custom

    return Custom(given)


def as_stated(model: Any) -> Any:
    """`model` itself or, for a builder whose `to_pymc` was overridden, that PyMC model.

    Such a builder's own repeats, likelihood and description are still those of its parent.
    """
    return as_model(model.to_pymc()) if overrides_the_model(model) else model
