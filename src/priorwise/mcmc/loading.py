"""`load_fit`: from a saved file to a Fit."""

import json
import os

from priorwise.core.errors import InputError
from priorwise.mcmc import storage
from priorwise.mcmc.fit import Fit
from priorwise.models.protocol import Reusable
from priorwise.models.registry import restore


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """Open a file that `fit.save` wrote."""
    tree, attributes = storage.read(path)
    try:
        record, settings, versions = (
            json.loads(attributes[name]) for name in ("model", "settings", "versions")
        )
        model = restore(record)
        variables = tree.children["posterior"].variables
        if isinstance(model, Reusable):
            coords = model.coords()
            for name in model.reported:
                for dim in variables[name].dims[2:]:
                    if variables[dim].values.tolist() != coords[str(dim)]:
                        raise ValueError(f"the draws of {name} do not match the model")
    except InputError as error:
        raise InputError(f"Cannot load {path}: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise storage.damaged(path, repr(error)) from None
    return Fit(model, tree, settings, versions)
