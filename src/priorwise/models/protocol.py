"""What sampling, the checks, plots and reports need of a model."""

from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.results.draws import Draws
from priorwise.results.estimate import Floats, Scale

if TYPE_CHECKING:
    import pymc as pm

# Each variable's draws, with the axes (chain, draw, ...).
Posterior = Mapping[str, Floats]


class Statistic(NamedTuple):
    """A feature of the data that the model should reproduce."""

    name: str
    labels: list[str]
    # From counts with the axes (data set, observation) to values with the axes (data set, label).
    measure: Callable[[NDArray[Any]], Floats]
    advice: str
    scale: Scale = "number"
    only_if_high: bool = False


class Picture(NamedTuple):
    """Estimates beside the data. `observed` is labelled like `estimate`, with a `share` column.

    With an `axis`, that label is numeric and the estimates form curves along it. If `observed`
    has a `dish` column, each dish's shares are a running total.
    """

    estimate: Draws
    observed: pd.DataFrame
    axis: str | None = None
    unit: str = ""


@runtime_checkable
class Model(Protocol):
    """A model whose variables are scalars, or vectors along one of its `coords`."""

    @property
    def structure(self) -> Hashable:
        """Equal for two models whose graphs differ only in `inputs` and `coords`."""

    @property
    def reported(self) -> list[str]:
        """The variables that answers are made from. The others only help the sampler."""

    def inputs(self) -> dict[str, NDArray[Any]]:
        """The value of every pm.Data container, priors included."""

    def coords(self) -> dict[str, list[str]]: ...

    def to_pymc(self) -> "pm.Model": ...

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        """A chain's first point, unconstrained, for the variables that need better than 0 ± 1."""

    def estimate(
        self, draws: Posterior, rng: np.random.Generator, /, *none: Any, **options: Any
    ) -> Draws: ...

    def predict(
        self, draws: Posterior, rng: np.random.Generator, /, *none: Any, **options: Any
    ) -> Draws: ...

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        """The estimates that sum up a fit."""

    def picture(
        self, draws: Posterior, rng: np.random.Generator, /, *none: Any, **options: Any
    ) -> Picture: ...

    def observations(self) -> pd.DataFrame:
        """One labelled row per observed count, with at least the columns `count` and `trials`."""

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> NDArray[np.int64]:
        """The counts of a repeat of the experiment, with the axes (chain, draw, observation)."""

    def statistics(self, draws: Posterior) -> list[Statistic]: ...

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, NDArray[np.int64]]:
        """Of each unit that LOO leaves out, and how many such units the data hold."""

    def describe(self) -> list[str]:
        """The model and its priors, in sentences."""

    def record(self) -> dict[str, Any]:
        """The data and settings as JSON values, from which `records.restore` builds the model."""
