"""`load_fit`: from a saved file to a Fit."""

import json
import os
from typing import Any

import numpy as np

from priorwise.core.errors import InputError, listed
from priorwise.mcmc import storage
from priorwise.mcmc.fit import Fit
from priorwise.mcmc.stated import as_model, as_stated
from priorwise.models.custom.variables import Variables
from priorwise.models.protocol import Model, Replicates, Reusable
from priorwise.models.registry import restore


def load_fit(path: str | os.PathLike[str], *, model: Any = None) -> Fit:
    """Open a file that `fit.save` wrote.

    The file of your own PyMC model holds no model. Its estimates, `diagnose`, plots and report need
    none. For `ppc`, `compare` and `cross_check`, give the same PyMC `model` again.
    """
    tree, attributes = storage.read(path)
    try:
        record, settings, versions = (
            json.loads(attributes[name]) for name in ("model", "settings", "versions")
        )
        posterior = tree.children["posterior"]
        stored = (
            _variables(record, posterior) if record["model"] is None else _built(record, posterior)
        )
    except InputError as error:
        raise InputError(f"Cannot load {path}: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise storage.damaged(path, repr(error)) from None
    if model is None:
        return Fit(stored, tree, settings, versions)
    if not isinstance(stored, Variables):
        raise InputError(f"{path} holds its own {record['model']}. Leave out model=.")
    given = as_model(model)
    _check_same(path, given, stored, tree)
    return Fit(given, tree, settings, versions)


def _variables(record: dict[str, Any], posterior: Any) -> Variables:
    dims = {name: values.dims[2:] for name, values in posterior.data_vars.items()}
    coords = {dim: labels.values for dim, labels in posterior.coords.items()}
    return Variables(dims, coords, record["free"], record["description"])


def _built(record: dict[str, Any], posterior: Any) -> Model:
    model = restore(record)
    if isinstance(model, Reusable):
        coords = model.coords()
        for name in model.reported:
            for dim in posterior[name].dims[2:]:
                if posterior[dim].values.tolist() != coords[dim]:
                    raise ValueError(f"the draws of {name} do not match the model")
    return model


def _check_same(path: object, given: Any, stored: Variables, tree: Any) -> None:
    if not isinstance(given, Model):
        raise InputError(f"model is a {type(given).__name__}. Give the PyMC model that was fitted.")
    stated = as_stated(given)
    # PyMC's printed form changes between its versions, so it cannot be compared.
    if set(stated.reported) != set(stored.reported):
        raise InputError(
            f"{path} holds draws of {listed(stored.reported)}, but this model has "
            f"{listed(stated.reported)}. Give the model that was fitted."
        )
    if isinstance(stated, Replicates) and "observed_data" in tree.children:
        fitted = next(iter(tree["observed_data"].data_vars.values()))
        if not np.array_equal(stated.observations().iloc[:, 0], fitted):
            raise InputError(f"{path} was fitted to other data than this model has.")
