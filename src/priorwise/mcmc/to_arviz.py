"""A fit as a DataTree with every group that ArviZ's functions look for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from priorwise.core.errors import InputError, listed, warn
from priorwise.mcmc.batches import in_batches
from priorwise.models.backend import at_each_draw, draw_prior, pm, working
from priorwise.models.custom.model import Custom
from priorwise.models.custom.variables import Variables, dims_and_coords
from priorwise.models.protocol import Model, Posterior, Replicates, leaves_out_seeds

PRIOR_DRAWS = 1000
MAX_VALUES = 250_000_000

_SAMPLE_DIMS = ["chain", "draw"]


def to_arviz(model: Model, tree: xr.DataTree, rng: np.random.Generator) -> xr.DataTree:
    """`tree` is the fit's own, whose posterior holds every free variable of `model.to_pymc()`."""
    groups = {
        name: tree[name].to_dataset().copy(deep=True) for name in ("posterior", "sample_stats")
    }
    if type(model) is not Variables:
        with working():
            groups |= _from_the_model(model, groups["posterior"], rng)
    return xr.DataTree.from_dict(groups)


def _from_the_model(
    model: Model, posterior: xr.Dataset, rng: np.random.Generator
) -> dict[str, xr.Dataset]:
    graph = model.to_pymc()
    dims = dims_and_coords(graph, graph.named_vars.values())[0]
    coords = pm.backends.arviz.coords_and_dims_for_inferencedata(graph)[0]

    def dataset(arrays: Mapping[str, NDArray[Any]], leading: list[str]) -> xr.Dataset:
        # A log-likelihood lacks the last axes of a variable that is multivariate.
        variables = {n: ((leading + dims[n])[: of.ndim], of) for n, of in arrays.items()}
        return _labelled(xr.Dataset(variables), coords)

    observed = pm.backends.arviz.find_observations(graph)
    draws = {rv.name: posterior[rv.name].values for rv in graph.free_RVs}
    _check_size(posterior, sum(np.size(values) for values in observed.values()))
    derived = [variable.name for variable in graph.deterministics]
    outputs = [graph[name] for name in [*derived, *observed]]
    values = at_each_draw(graph.free_RVs, outputs, list(draws.values()), rng) if outputs else []
    drawn = dict(zip([*derived, *observed], values, strict=True))

    groups = {
        "posterior": dataset(draws | {name: drawn[name] for name in derived}, _SAMPLE_DIMS),
        "posterior_predictive": dataset({name: drawn[name] for name in observed}, _SAMPLE_DIMS),
        "observed_data": dataset({n: np.asarray(of) for n, of in observed.items()}, []),
        "constant_data": dataset(pm.backends.arviz.find_constants(graph), []),
    }
    if isinstance(model, Custom):
        groups["log_likelihood"] = dataset(model.log_likelihoods(draws), _SAMPLE_DIMS)
    elif isinstance(model, Replicates):
        name = list(observed)[-1]
        groups["log_likelihood"] = _log_likelihood(model, draws, name, dims[name][0], coords)
    if prior := _prior(graph, [*draws, *derived, *observed], rng):
        groups["prior"] = dataset({n: prior[n] for n in [*draws, *derived]}, _SAMPLE_DIMS)
        groups["prior_predictive"] = dataset({n: prior[n] for n in observed}, _SAMPLE_DIMS)
    return {name: group for name, group in groups.items() if group.data_vars}


def _labelled(data: xr.Dataset, coords: Mapping[Any, Any]) -> xr.Dataset:
    labels = {dim: coords.get(dim, np.arange(size)) for dim, size in data.sizes.items()}
    return data.assign_coords(labels)


def _log_likelihood(
    model: Replicates, draws: Posterior, name: str, dim: str, coords: Mapping[str, Any]
) -> xr.Dataset:
    """Of the units that `compare` leaves out, less any empty dish, on which ArviZ fails."""
    of_units = model.log_likelihood_of_seeds if leaves_out_seeds(model) else model.log_likelihood
    parts = [of_units(batch) for batch in in_batches(draws, len(model.observations()))]
    values, copies = np.concatenate([part[0] for part in parts], axis=1), parts[0][1]
    if values[..., 0].size * copies.sum() > MAX_VALUES:
        raise _too_large(int(copies.sum()))
    if leaves_out_seeds(model):
        dim, coords = "seed", {}
    else:
        coords = {dim: np.asarray(coords[dim])[copies > 0]}
    return _labelled(xr.Dataset({name: ([*_SAMPLE_DIMS, dim], values.repeat(copies, -1))}), coords)


def _prior(graph: pm.Model, names: list[str], rng: np.random.Generator) -> Posterior:
    if graph.potentials:
        cause = f"draws would ignore the Potential {listed(each.name for each in graph.potentials)}"
    else:
        try:
            return draw_prior(graph, names, PRIOR_DRAWS, rng)
        except NotImplementedError:
            cause = "a prior such as pm.Flat cannot be drawn from"
    warn(f"The groups prior and prior_predictive are left out, since {cause}.")
    return {}


def _check_size(posterior: xr.Dataset, observations: int) -> None:
    if posterior.sizes["chain"] * posterior.sizes["draw"] * observations > MAX_VALUES:
        raise _too_large(observations)


def _too_large(observations: int) -> InputError:
    return InputError(
        f"{observations:,} observations for every draw are above the limit of {MAX_VALUES:,} "
        "values. Sample with fewer draws=, or give ArviZ's functions fit.idata['posterior']."
    )
