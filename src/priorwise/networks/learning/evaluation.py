"""How well predictions did on cases whose answers are known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from priorwise.core.arrays import Floats
from priorwise.core.display import Displayed, View, number
from priorwise.core.errors import InputError
from priorwise.core.options import whole
from priorwise.networks.nodes.findings import StateReader
from priorwise.networks.nodes.table import Table
from priorwise.networks.queries.summaries import most_probable

MAX_BINS = 1000
_IMPOSSIBLE = "(impossible)"
# Overconfidence is noted only if it is above both of these.
_STANDARD_ERRORS, _MIN_OVERCONFIDENCE = 3, 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """`predictions` has a row for each scored case, `actual` its state and `weights` its weight.

    A case that the network holds impossible has NaN predictions, and gets the worst of each score.
    """

    title: str
    predictions: pd.DataFrame
    actual: pd.Series
    weights: Floats
    notes: tuple[str, ...] = ()

    @property
    def error_rate(self) -> float:
        """The share of cases whose most probable state was not the actual one."""
        return self._mean(~self._right)

    @property
    def accuracy(self) -> float:
        return self._mean(self._right)

    @property
    def log_loss(self) -> float:
        """The mean of -ln P(actual state). 0 is best."""
        with np.errstate(divide="ignore"):
            return self._mean(0.0 - np.log(self._of_actual))

    @property
    def brier(self) -> float:
        """The mean squared error, summed over the states. 0 is best, and 2 worst."""
        return self._mean(1 - 2 * self._of_actual + self._squares)

    @property
    def spherical(self) -> float:
        """The mean of P(actual state) over the length of the probabilities. 1 is best."""
        return self._mean(self._of_actual / np.sqrt(self._squares))

    @property
    def confusion(self) -> pd.DataFrame:
        """The cases of each actual state (a row) that had each most probable state (a column)."""
        states = self.predictions.columns
        counts = np.zeros((len(states), len(states) + 1))
        np.add.at(counts, (self._codes, self._guesses), self.weights)
        guesses = pd.Index([*states, _IMPOSSIBLE], name="predicted")
        table = pd.DataFrame(counts, states.rename("actual"), guesses)
        table = table if counts[:, -1].any() else table.iloc[:, :-1]
        return table if (counts % 1).any() else table.astype(np.int64)

    def scores(self) -> pd.DataFrame:
        """Each score, beside that of always predicting how common the states are in these cases."""
        shares = np.bincount(self._codes, self.weights) / self.weights.sum()
        squares = shares @ shares
        rows = {
            "error rate": (self.error_rate, 1 - shares.max(), 0),
            "log loss": (self.log_loss, special.entr(shares).sum(), 0),
            "Brier": (self.brier, 1 - squares, 0),
            "spherical": (self.spherical, np.sqrt(squares), 1),
        }
        return pd.DataFrame(rows, ["score", "base rates alone", "best"]).T

    def calibration(self, *, state: object = None, bins: int = 10) -> pd.DataFrame:
        """How often the most probable state (or `state`) was the actual one, by its probability.

        `lower` and `upper` hold 95% of the Jeffreys posterior of the `observed` share.
        """
        count = whole(bins, "bins", least=1)
        if count > MAX_BINS:
            raise InputError(f"bins is {bins}. The limit is {MAX_BINS:,}.")
        predicted, happened = self._chances.max(axis=1), self._right
        if state is not None:
            states = self.predictions.columns.tolist()
            at = StateReader(Table(str(self.actual.name), states)).state(state)
            predicted, happened = self._chances[:, at], self._codes == at
        slot = np.minimum(np.nan_to_num(predicted) * count, count - 1).astype(np.intp)
        weights = self.weights * (self._guesses >= 0)
        cases, total, hits = (
            np.bincount(slot, weights * np.nan_to_num(values), count)
            for values in (1, predicted, happened)
        )
        used = np.flatnonzero(cases)
        cases, total, hits = cases[used], total[used], hits[used]
        lower, upper = special.betaincinv(hits + 0.5, cases - hits + 0.5, [[0.025], [0.975]])
        table = {
            "cases": cases,
            "predicted": total / cases,
            "observed": hits / cases,
            "lower": np.minimum(lower, hits / cases),
            "upper": np.maximum(upper, hits / cases),
        }
        ranges = pd.IntervalIndex.from_arrays(used / count, (used + 1) / count, closed="left")
        return pd.DataFrame(table, ranges.rename("probability"))

    @property
    def overconfidence(self) -> float:
        """The mean probability given to the most probable state, less how often it was right."""
        return self._mean(np.nan_to_num(self._chances.max(axis=1)) - self._right)

    @cached_property
    def _chances(self) -> Floats:
        return self.predictions.to_numpy()

    @cached_property
    def _codes(self) -> np.ndarray:
        return self.actual.cat.codes.to_numpy()

    @cached_property
    def _guesses(self) -> np.ndarray:
        return most_probable(self.predictions).cat.codes.to_numpy()

    @property
    def _right(self) -> np.ndarray:
        return self._guesses == self._codes

    @property
    def _of_actual(self) -> Floats:
        return np.nan_to_num(self._chances[np.arange(len(self._codes)), self._codes])

    @property
    def _squares(self) -> Floats:
        return np.nan_to_num((self._chances**2).sum(axis=1), nan=1)

    def _mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    def view(self) -> View:
        notes = list(self.notes)
        predicted = np.nan_to_num(self._chances.max(axis=1))
        error = np.sqrt(max(self._mean(predicted * (1 - predicted)), 0) / self.weights.sum())
        if self.overconfidence > max(_STANDARD_ERRORS * error, _MIN_OVERCONFIDENCE):
            notes.append(
                f"Overconfident: the most probable state was given {self._mean(predicted):.1%} on "
                f"average, and was right in {self.accuracy:.1%}. Related findings that are "
                "counted as independent do this. pw.plot shows the calibration."
            )
        title = f"{self.title}: {self.accuracy:.1%} of {number(self.weights.sum())} cases right"
        return View(title, self.scores(), notes)
