"""What a time course that was saved as version 1 needs, to be the model that was fitted.

Unless the user gave a t50, its prior favoured curves that are nearly done by the last count.
"""

import numpy as np

from priorwise.core.arrays import Floats, Mask
from priorwise.models.backend import Tensor, pm, pt
from priorwise.models.design.matrix import Design
from priorwise.models.time_course.counts import Pooled

DESCRIPTION = (
    "Curves that are nearly done by the last count get up to 20 times the weight of those "
    "that are not, since trials are planned to see most of the germination."
)


def stopping_shares(design: Design, timed: Mask) -> Floats:
    """Each dish's share of the weight, which counts once for each free curve."""
    share = len(design.coefficients) / len(design.cells) / np.bincount(design.cell)[design.cell]
    return share * timed


def add_stopping_weight(shares: Tensor, up_by_last: Tensor) -> None:
    pm.Potential("stopping", shares * pt.log(_weight(up_by_last)))


def verdicts(up_by_last: Floats, unseen: Mask, is_weighted: bool) -> tuple[Mask, Mask]:
    """Which curves were cut off, and which others were still rising. `unseen` is `no_end_seen`."""
    weights = 1 / _weight(up_by_last) if is_weighted else None
    under_half = np.average(up_by_last < 0.5, axis=(0, 1), weights=weights)
    cut_off = unseen | (under_half > 0.35)
    return cut_off, ~cut_off & ((under_half > 0.25) | (np.median(up_by_last, axis=(0, 1)) < 0.8))


def no_end_seen(pooled: Pooled) -> Mask:
    """Whether the treatment was counted at one time only, or most seeds came at the last."""
    data = pooled.data
    last_but_one = pooled.over_dishes("max", data.start[data.last_interval])
    at_last = pooled.over_seeds(np.add, data.count * (data.end > last_but_one[data.dish]), 0.0)
    return pooled.counted_once | (pooled.revisited & (at_last > pooled.seeds / 2))


def _weight(up_by_last: Tensor) -> Tensor:
    return 0.05 + 0.95 * up_by_last**6
