"""How the answer moves with the prior."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from priorwise.conjugate.exact import Exact, exact
from priorwise.core.errors import InputError
from priorwise.models.proportion import Proportion
from priorwise.results.beta import Beta, one_beta

USUAL_PRIORS = (Beta(0.5, 0.5), Beta(1, 1), Beta(2, 2))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UnderPriors(Exact):
    """The same counts under several priors."""

    def _compare(self, *_: Any, **heading: Any) -> NoReturn:
        raise InputError(
            "These rows are the same counts under different priors, not separate samples. "
            "Read them side by side, with summary() or above()."
        )

    _best = _compare


def prior_sensitivity(
    model: Proportion, priors: Iterable[Beta] | Mapping[str, Beta] | None = None
) -> UnderPriors:
    """The posterior under each of `priors`: a list, or a dict that names them.

    By default they are the model's own, Jeffreys' Beta(0.5, 0.5), Beta(1, 1) and Beta(2, 2).

    >>> prior_sensitivity(Proportion(25, 25)).summary()["mean"].round(2).to_dict()
    {'Beta(1, 1)': 0.96, 'Beta(0.5, 0.5)': 0.98, 'Beta(2, 2)': 0.93}
    """
    if not isinstance(model, Proportion):
        raise InputError(
            f"prior_sensitivity takes a pw.Proportion, and was given a {type(model).__name__}."
        )
    own, named = exact(model), _named(priors, model.prior)
    labels = pd.Index(list(named), name="prior", tupleize_cols=False)
    if len(own) > 1:
        lots = [own.labels.get_level_values(level) for level in range(own.labels.nlevels)]
        rows = [level.repeat(len(named)) for level in lots]
        labels = pd.MultiIndex.from_arrays([*rows, labels[np.tile(range(len(named)), len(own))]])

    def by_row(shapes: Iterable[Any]) -> Any:
        return np.column_stack([np.broadcast_to(shape, len(own)) for shape in shapes]).ravel()

    return UnderPriors(
        name=own.name,
        labels=labels,
        words=own.words,
        successes=own.successes.repeat(len(named)),
        trials=own.trials.repeat(len(named)),
        prior=Beta(
            by_row(prior.alpha for prior in named.values()),
            by_row(prior.beta for prior in named.values()),
        ),
    )


def _named(priors: Any, own: Beta) -> dict[Any, Beta]:
    if priors is None:
        own_name = "the model's" if np.size(own.alpha) > 1 else repr(own)
        return {own_name: own} | {repr(prior): prior for prior in USUAL_PRIORS if prior != own}
    if isinstance(priors, Mapping):
        named = {name: one_beta(prior, f"priors[{name!r}]") for name, prior in priors.items()}
    else:
        given = priors if pd.api.types.is_list_like(priors) else [priors]
        checked = {one_beta(prior, f"priors[{place}]"): None for place, prior in enumerate(given)}
        named = {repr(prior): prior for prior in checked}
        if len(named) < len(checked):
            raise InputError("Some priors differ too little to be told apart. Name them in a dict.")
    if not named:
        raise InputError("priors is empty. Give at least one, such as [pw.Beta(2, 2)].")
    return named
