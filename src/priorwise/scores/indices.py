"""The classical germination indices, as defined by Ranal and Santana (2006)."""

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError
from priorwise.scores.scores import Scores


def germination_indices(scores: Scores) -> pd.DataFrame:
    """One row per dish: the columns that describe it, then its indices.

    `germination` is a proportion, `mean_time` is in the unit of the scores, `mean_rate` is its
    reciprocal and `uncertainty` is in bits. Each seed is dated to the inspection that found it.
    An index is NaN where it is undefined: with no germination, or `synchrony` with one seed.
    """
    if not isinstance(scores, Scores):
        raise InputError(
            f"scores is a {type(scores).__name__}. Make it with pw.Scores.wide, long or intervals."
        )
    dish, count = scores.table["dish"].to_numpy(), scores.table["count"].to_numpy(dtype=float)
    total = np.where(scores.germinated > 0, scores.germinated, np.nan)
    share = count / total[dish]
    mean_time = np.bincount(dish, count * scores.table["end"]) / total
    pairs = np.where(total > 1, total * (total - 1), np.nan)
    indices = pd.DataFrame(
        {
            "trials": scores.trials,
            "germinated": scores.germinated,
            "germination": scores.germinated / np.where(scores.trials > 0, scores.trials, np.nan),
            "mean_time": mean_time,
            "mean_rate": 1 / mean_time,
            "synchrony": np.bincount(dish, count * (count - 1)) / pairs,
            "uncertainty": np.bincount(dish, share * np.log2(1 / np.where(count > 0, share, 1))),
        }
    )
    described = scores.dishes.rename(columns={name: f"{name} (sheet)" for name in indices})
    return pd.concat([described, indices], axis=1)
