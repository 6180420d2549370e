"""Have the chains mixed? The statistics and their limits are from Vehtari and others (2021)."""

import numpy as np
from scipy.special import ndtri

from priorwise.core.arrays import Floats

MAX_RHAT = 1.01
MIN_ESS = 400


def mixing(draws: Floats) -> dict[str, Floats]:
    """ArviZ's ess_bulk, ess_tail and r_hat, for draws with the axes (quantity, chain, draw)."""
    from arviz_stats.base import array_stats

    scaled = draws / _unit(draws)[:, None, None]
    # Chains are split in half, which leaves out the middle draw of an odd number.
    halves = scaled if draws.shape[2] % 2 == 0 else np.delete(scaled, draws.shape[2] // 2, axis=2)
    # ArviZ would rank each quantity three times, one by one, and that is half of its work.
    scores, r_hat = _normal_scores(halves), np.full(len(draws), np.nan)
    if draws.shape[1] > 1:
        folded = _normal_scores(abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
        r_hat = np.fmax(*(array_stats.rhat(each, method="split") for each in (scores, folded)))
    return {
        "ess_bulk": array_stats.ess(scores, method="mean"),
        "ess_tail": array_stats.ess(scaled, method="tail", prob=(0.05, 0.95)),
        "r_hat": r_hat,
    }


def _normal_scores(draws: Floats) -> Floats:
    """Each quantity's draws as the normal quantiles of their ranks. Ties share their mean rank."""
    size = draws[0].size
    quantiles = ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))
    scores = np.empty((len(draws), size))
    for own, values in zip(scores, draws.reshape(scores.shape), strict=True):
        order = values.argsort()
        ends = np.flatnonzero(np.diff(values[order], prepend=np.nan, append=np.nan))
        own[order] = quantiles[ends[:-1] + ends[1:] - 1].repeat(np.diff(ends))
    return scores.reshape(draws.shape)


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
