"""How often each kind of interval would contain the true proportion."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from priorwise.conjugate import confidence
from priorwise.conjugate.predictive import binomial_at_least, seed_count
from priorwise.core import columns
from priorwise.core.arrays import Counts, Floats
from priorwise.core.batches import first_true
from priorwise.core.errors import InputError
from priorwise.core.options import fraction
from priorwise.models.proportion import FLAT
from priorwise.results import beta_functions
from priorwise.results.beta import Beta, one_beta


def coverage(
    trials: int, *, p: Any = None, level: float = 0.95, prior: Beta = FLAT
) -> pd.DataFrame:
    """The exact share of tests of `trials` seeds whose interval contains the true `p`.

    There is a row for each `p` (by default 0.001 to 0.999), and the columns are credible (the
    equal-tailed interval under `prior`), clopper_pearson and wilson, all at this `level`.

    >>> coverage(10, p=0.5).round(4).to_dict("records")
    [{'credible': 0.9785, 'clopper_pearson': 0.9785, 'wilson': 0.9785}]
    """
    trials, level = seed_count(trials, "trials", least=1), fraction(level, "level")
    prior, truth = one_beta(prior, "prior"), _true_values(p)

    def credible(successes: Counts, trials: int, level: float) -> Floats:
        a, b = prior.alpha + successes, prior.beta + (trials - successes)
        return beta_functions.equal_tailed(a, b, level)

    methods: dict[str, Callable[..., Floats]] = {"credible": credible, **confidence.METHODS}
    table = {
        name: _covered(partial(method, trials=trials, level=level), trials, truth)
        for name, method in methods.items()
    }
    return pd.DataFrame(table, index=pd.Index(truth, name="p"))


def _covered(limits: Callable[[Counts], Floats], trials: int, p: Floats) -> Floats:
    """Both limits rise with the count, so the counts that cover p are one run."""
    none = np.zeros(len(p))
    first = first_true(lambda count: limits(count)[1] >= p, none, trials)
    beyond = first_true(lambda count: limits(count)[0] > p, none, trials)
    return binomial_at_least(p, first, trials) - binomial_at_least(p, beyond, trials)


def _true_values(p: Any) -> Floats:
    if p is None:
        return np.arange(1, 1000) / 1000
    shape = np.asarray(p, dtype=object).shape
    if len(shape) > 1 or shape == (0,) or isinstance(p, set):
        raise InputError("p must be a proportion, or a list of proportions.")
    given = pd.Series(p, name="p")
    values = columns.numbers(given)
    outside = (values < 0) | (values > 1)
    columns.refuse(given, outside, "is not between 0 and 1", "For 85%, give 0.85.")
    return values
