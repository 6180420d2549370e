"""The treatments and dishes of an experiment, as the dimensions of a PyMC model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorwise.core.arrays import Positions, distinct
from priorwise.results.labels import as_index, describe


class Treatments(NamedTuple):
    """The distinct rows of a table: their labels, a row that shows each, and each row's own."""

    labels: list[str]
    first_row: Positions
    of_row: Positions

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Treatments:
        first_row, of_row = distinct((frame[name] for name in frame), len(frame), sort=True)
        index = as_index(frame.iloc[first_row], "all")
        return cls([describe(index, at) for at in range(len(index))], first_row, of_row)


def dish_coordinate(labels: Sequence[str]) -> list[str]:
    """The dishes' labels or, if some repeat, their positions. ArviZ needs them to be unique."""
    unique = len(set(labels)) == len(labels)
    return list(labels) if unique else [str(position) for position in range(len(labels))]


def positions_in(known: pd.DataFrame, rows: pd.DataFrame) -> Positions:
    """Where each of `rows` is among the distinct rows `known`, by their columns, or else -1."""
    if not known.shape[1]:
        return np.zeros(len(rows), dtype=np.intp)
    wanted = pd.MultiIndex.from_frame(rows[list(known)].astype(object))
    return pd.MultiIndex.from_frame(known.astype(object)).get_indexer(wanted)
