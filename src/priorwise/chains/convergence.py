"""Have the chains mixed? The statistics and their limits are from Vehtari and others (2021)."""

import numpy as np

from priorwise.core.arrays import Floats

MAX_RHAT = 1.01
MIN_ESS = 400


def mixing(draws: Floats) -> dict[str, Floats]:
    """ArviZ's ess_bulk, ess_tail and r_hat, for draws with the axes (quantity, chain, draw)."""
    from arviz_stats.base import array_stats

    scaled = draws / _unit(draws)[:, None, None]
    has_rhat = draws.shape[1] > 1
    return {
        "ess_bulk": array_stats.ess(scaled, method="bulk"),
        "ess_tail": array_stats.ess(scaled, method="tail", prob=(0.05, 0.95)),
        "r_hat": array_stats.rhat(scaled) if has_rhat else np.full(len(draws), np.nan),
    }


def mcse(draws: Floats) -> Floats:
    """The Monte Carlo standard error of each quantity's mean."""
    from arviz_stats.base import array_stats

    unit = _unit(draws)
    return unit * array_stats.mcse(draws / unit[:, None, None])


def _unit(draws: Floats) -> Floats:
    """The power of two nearest to each quantity's range, so that dividing by it is exact.

    ArviZ takes draws whose range is under 1e-15 for constant, and gives them a full ESS.
    """
    return 2 ** np.log2(np.ptp(draws, axis=(1, 2))).round()
