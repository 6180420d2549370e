"""What sampling, the checks, plots and reports need of a model.

Only `Model` is required. Each of the other protocols adds the verbs that its docstring names.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeGuard, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priorwise.core.arrays import Counts, Floats
from priorwise.core.words import SEEDS, Words
from priorwise.results.draws import Draws
from priorwise.results.estimate import Scale

if TYPE_CHECKING:
    import pymc as pm

# Each variable's draws, with the axes (chain, draw, ...).
Posterior = Mapping[str, Floats]


class Statistic(NamedTuple):
    """A feature of the data that the model should reproduce."""

    name: str
    labels: list[str]
    # From data with the axes (data set, observation) to values with the axes (data set, label).
    measure: Callable[[NDArray[Any]], Floats]
    advice: str
    scale: Scale = "number"
    only_if_high: bool = False


class Discrepancy(NamedTuple):
    """How far data lie from what a draw predicts. It counts against a model only if it is high."""

    name: str
    labels: list[str]
    # From draws and a repeat for each to the values for the real data and for a repeat, both with
    # the axes (draw, label).
    measure: Callable[[Posterior, NDArray[Any], np.random.Generator], tuple[Floats, Floats]]
    advice: str
    scale: Scale = "number"
    only_if_high: bool = True


class Picture(NamedTuple):
    """Estimates beside the data. `observed` is labelled like `estimate`, with a `share` column.

    With an `axis`, that label is numeric and the estimates form curves along it. If `observed`
    has a `dish` column, each dish's shares are a running total. The labels named in `groups` have
    no order, even if they are numbers.
    """

    estimate: Draws
    observed: pd.DataFrame
    axis: str | None = None
    unit: str = ""
    is_logged: bool = False
    groups: Sequence[Any] = ()
    words: Words = SEEDS


class Study(NamedTuple):
    """What was counted, in sentences, and the `factors` whose levels are worth comparing."""

    words: Words
    sample: str
    design: list[str]
    factors: list[Any]


@runtime_checkable
class Model(Protocol):
    """What `sample`, `diagnose` and `report` need."""

    @property
    def reported(self) -> list[str]:
        """The variables that answers are made from."""

    def to_pymc(self) -> "pm.Model":
        """The model as it is stated, with plain priors and observed variables."""

    def describe(self) -> list[str]:
        """The model and its priors, in sentences."""

    def estimate(
        self, draws: Posterior, rng: np.random.Generator, /, *arguments: Any, **options: Any
    ) -> Draws: ...

    def answers(self, draws: Posterior, rng: np.random.Generator) -> list[Draws]:
        """The estimates that sum up a fit."""


@runtime_checkable
class Replicates(Protocol):
    """What `ppc`, `compare` and `fit.predict` need."""

    def observations(self) -> pd.DataFrame:
        """One labelled row for each observation. Its value is in the first column."""

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> NDArray[Any]:
        """A repeat of the experiment, with the axes (chain, draw, observation)."""

    def statistics(self, draws: Posterior) -> Sequence[Statistic | Discrepancy]: ...

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        """The log-likelihood of each unit that LOO leaves out, and how many there are like it."""

    def predict(
        self, draws: Posterior, rng: np.random.Generator, /, *arguments: Any, **options: Any
    ) -> Draws: ...


@runtime_checkable
class BySeed(Protocol):
    """What `compare` needs to leave out seeds, where there are too few dishes to leave one out."""

    @property
    def has_replicates(self) -> bool: ...

    def log_likelihood_of_seeds(self, draws: Posterior) -> tuple[Floats, Counts]:
        """As `Replicates.log_likelihood`, with the seed as the unit."""


@runtime_checkable
class Refitted(Protocol):
    """What `compare` needs to leave out a unit by fitting again."""

    def without(self, position: int) -> Model | None:
        """The same model without one unit of the data, or None if fitting it would take long."""


@runtime_checkable
class Drawn(Protocol):
    """What `plot` needs to draw the estimates beside the data."""

    def picture(
        self, draws: Posterior, rng: np.random.Generator, /, *arguments: Any, **options: Any
    ) -> Picture: ...


@runtime_checkable
class Designed(Protocol):
    """What `report` needs to give the design, and the differences between treatments."""

    def study(self) -> Study: ...


@runtime_checkable
class Curved(Protocol):
    """What `report` needs to say where a curve crosses a level."""

    def crossings(self, draws: Posterior, rng: np.random.Generator, share: float) -> list[Draws]:
        """Where the curve along each covariate passes `share`."""


@runtime_checkable
class Advises(Protocol):
    """What `diagnose` needs of a model that has one likely cause for any failure."""

    if_sampling_fails: str


@runtime_checkable
class Saved(Protocol):
    """What `fit.save` and `load_fit` need to keep the model beside its draws."""

    def record(self) -> dict[str, Any]:
        """The data and settings as JSON values. "model" is the name in `registry.py`."""

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """The inverse of `record`. It checks the values as if the user had typed them."""


@runtime_checkable
class Reusable(Protocol):
    """What the fast route needs, to compile once for all models of the same structure.

    Every variable of `sampler_graph` is a scalar, or a vector along one of the `coords`.
    """

    @property
    def structure(self) -> Hashable:
        """Equal for two models of one class whose graphs differ only in `inputs` and `coords`."""

    def inputs(self) -> dict[str, NDArray[Any]]:
        """The value of every pm.Data container, priors included."""

    def coords(self) -> dict[str, list[str]]: ...

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        """A chain's first point, unconstrained, for the variables that need better than 0 ± 1."""

    def sampler_graph(self) -> "pm.Model":
        """The posterior of `to_pymc`, in coordinates that suit NUTS."""


def leaves_out_seeds(model: object) -> TypeGuard[BySeed]:
    return isinstance(model, BySeed) and not model.has_replicates


def overrides_the_model(model: object) -> bool:
    """Whether this is a builder whose `to_pymc` was replaced, leaving its other views behind."""
    for owner in (model, *type(model).__mro__):
        defined = getattr(owner, "__dict__", {})
        if "sampler_graph" in defined:
            return False
        if "to_pymc" in defined:
            return hasattr(model, "sampler_graph")
    return False


def is_reusable(model: object) -> TypeGuard[Reusable]:
    """Whether `model` can take the fast route."""
    return isinstance(model, Reusable) and not overrides_the_model(model)
