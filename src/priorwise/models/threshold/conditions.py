"""The columns of water potential and temperature, checked."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from priorwise.core import columns
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError

# Even halophytes stop above this, and a series in bars or kPa goes below it.
_DRIEST = -6.0
_COLDEST, _HOTTEST = -10.0, 60.0


class Conditions(NamedTuple):
    """The names of the columns. One of them may be None."""

    water: Any
    temperature: Any

    @classmethod
    def of(cls, dishes: pd.DataFrame, water: Any, temperature: Any) -> Conditions:
        if water is None and temperature is None:
            raise InputError("Name the column of water potentials as water=, temperature= or both.")
        found = cls(*(None if n is None else columns.find(dishes, n) for n in (water, temperature)))
        if found.water == found.temperature:
            raise InputError(f"water and temperature are both {water}. Name two columns.")
        for name, values in zip(found, found.values(dishes), strict=True):
            if name is not None and np.ptp(values) == 0:
                raise InputError(
                    f"{name} is {values[0]:g} in every dish, so no threshold can be found in it. "
                    "Leave it out, or for a single condition use pw.TimeCourse."
                )
        return found

    @property
    def names(self) -> list[Any]:
        return [name for name in self if name is not None]

    def values(self, rows: pd.DataFrame) -> tuple[Floats, Floats]:
        """The water potential and the temperature of each row, with 0 for one that is not used."""
        water = temperature = np.zeros(len(rows))
        if self.water is not None:
            column = columns.column(rows, self.water)
            water = columns.numbers(column)
            advice = "Water potential is 0 in pure water, and negative below it. Add the minus."
            columns.refuse(column, water > 0, "is above 0", advice)
            advice = "Give it in MPa: divide bars by 10, and kPa by 1,000."
            columns.refuse(column, water < _DRIEST, "is drier than any seed germinates", advice)
        if self.temperature is not None:
            column = columns.column(rows, self.temperature)
            temperature = columns.numbers(column)
            outside = (temperature < _COLDEST) | (temperature > _HOTTEST)
            problem = f"is outside {_COLDEST:g} to {_HOTTEST:g}"
            columns.refuse(column, outside, problem, "Give it in °C.")
        return water, temperature
