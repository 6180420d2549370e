"""A Series of probabilities that prints each state's title beside it."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from priorwise.results.labels import Titles, titled


class TitledSeries(pd.Series):
    """Its index holds the states themselves, so it is used as any Series is."""

    _metadata = ["_name", "titles"]  # noqa: RUF012 (pandas' own protocol)

    titles: Titles = {}  # noqa: RUF012 (it is replaced, never changed)

    @property
    def _constructor(self) -> Callable[..., Any]:
        return TitledSeries

    def __repr__(self) -> str:
        return repr(pd.Series(self.array, titled(self.index, self.titles), name=self.name))


def probabilities(values: Any, index: pd.Index, titles: Titles) -> pd.Series:
    """A plain Series, unless some state has a title."""
    if not titles:
        return pd.Series(values, index, name="probability", copy=False)
    series = TitledSeries(values, index, name="probability", copy=False)
    series.titles = titles
    return series
