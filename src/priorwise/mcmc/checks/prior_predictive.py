"""What do the priors alone predict?"""

from typing import Any

import numpy as np

from priorwise.core.errors import InputError
from priorwise.core.options import generator, whole
from priorwise.mcmc.batches import in_batches
from priorwise.mcmc.stated import as_model, as_stated
from priorwise.models.custom.variables import Variables
from priorwise.models.protocol import Model, Replicates
from priorwise.results.draws import Draws
from priorwise.results.estimate import Scale

MAX_DRAWS = 100_000
MAX_PRIOR_VALUES = 100_000_000


def prior_predictive(model: Any, *, draws: int = 1000, seed: int | None = None) -> Draws:
    """What the priors alone predict for the model's own lots, dishes, intervals or observations.

    The experiment is simulated `draws` times, and the same `seed` gives the same simulations.
    """
    from priorwise.models.backend import draw_prior, working

    model = as_stated(as_model(model))
    if not (isinstance(model, Model) and isinstance(model, Replicates)):
        raise InputError(
            "prior_predictive takes a Proportion, Trial, TimeCourse, Threshold or PyMC model, and "
            f"was given a {type(model).__name__}. For a Fit, give fit.model."
        )
    rng, labels = generator(seed), model.observations().index
    if whole(draws, "draws", least=2) > MAX_DRAWS:
        raise InputError(f"draws is {draws:,}, and the limit is {MAX_DRAWS:,}. Give fewer draws=.")
    if not 0 < draws * len(labels) <= MAX_PRIOR_VALUES:
        raise InputError(
            f"{draws:,} draws of {len(labels):,} observations must make from 1 to "
            f"{MAX_PRIOR_VALUES:,} values. Give an observed variable, or fewer draws=."
        )
    with working():
        graph = model.to_pymc()
    is_custom = isinstance(model, Variables)
    if is_custom and graph.potentials:
        raise InputError(
            "PyMC ignores a Potential in draws from the prior, so they would be wrong."
        )
    try:
        prior = draw_prior(graph, [variable.name for variable in graph.free_RVs], int(draws), rng)
        values = np.hstack([model.replicate(part, rng) for part in in_batches(prior, len(labels))])
    except NotImplementedError as error:
        raise InputError(f"This model cannot be simulated from its priors: {error}.") from None
    name = "observations under the prior" if is_custom else "counts under the prior"
    scale: Scale = "number" if values.dtype.kind == "f" else "count"
    values = values.astype(float)
    return Draws(name=name, labels=labels, scale=scale, draws=values, interval_kind="prediction")
