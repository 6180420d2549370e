"""The bulk of a covariate's values, on which a prior is set."""

import numpy as np

from priorwise.core.arrays import Floats


def drawn_in(values: Floats) -> Floats:
    """`values`, with those far from the rest drawn in to the edge of the bulk. Order is kept.

    A prior that spreads over the doses 0, 1, 3, 10 and 1,000 as they stand allows no change
    between 0 and 10. The bulk reaches two median absolute deviations from the median, so evenly
    spaced values are all within it, and no value ends up over twice that far out.
    """
    distinct = np.unique(values)
    middle = np.median(distinct)
    reach = 2 * np.median(np.abs(distinct - middle))
    distance = np.abs(values - middle) / reach
    edge = middle + np.sign(values - middle) * reach * (2 - 1 / np.maximum(distance, 1))
    return np.where(distance <= 1, values, edge)
