"""What the checks and the answers need of any model of counts over time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError
from priorwise.models.design.matrix import Design
from priorwise.models.design.targets import At, By, Targets, targets
from priorwise.models.parts.dishes import DishVariation
from priorwise.models.parts.final_counts import Spread
from priorwise.models.parts.intervals import Curve, Intervals
from priorwise.models.protocol import Posterior
from priorwise.scores.scores import Scores


@dataclass(frozen=True, eq=False)
class Course(ABC):
    """`frame` has the columns that the model uses, `groups` among them, with a row for each dish.

    The first parameter of `curve` is the log of a time. A dish's own speed is added to it.
    """

    # What `ppc` advises.
    if_treatments_misfit: ClassVar[str]
    if_curves_misfit: ClassVar[str]

    scores: Scores
    intervals: Intervals
    frame: pd.DataFrame
    groups: list[Any]
    curve: Curve
    dishes: DishVariation | None

    @property
    @abstractmethod
    def designs(self) -> tuple[Design, Design]:
        """Those of the maximum and of the timing."""

    @abstractmethod
    def fitted(self, draws: Posterior) -> tuple[Floats, list[Floats]]:
        """The maximum and the curve's parameters for each dish, without its own speed."""

    @abstractmethod
    def dish_effects(self, draws: Posterior) -> Any:
        """What each dish's own speed adds to log time, or 0 if dishes do not vary."""

    @abstractmethod
    def speed_sd(self, draws: Posterior) -> Floats:
        """The SD of log time between dishes, with the axes (chain, draw, 1)."""

    def spread(self, draws: Posterior) -> Spread | None:
        """How dishes like each one vary in their final count."""
        return self.dishes.fitted(draws) if self.dishes else None

    def targets(self, by: By, at: At) -> Targets:
        return targets(self.frame, self.designs, by, at, self.groups)


def has_replicates(*designs: Design) -> bool:
    """Whether there are more dishes than any of the formulas has coefficients."""
    return all(len(design.frame) > len(design.coefficients) for design in designs)


def check_scores(scores: object) -> None:
    if not isinstance(scores, Scores):
        raise InputError(
            f"scores is a {type(scores).__name__}. Read the sheet with pw.Scores.wide, "
            "pw.Scores.long or pw.Scores.intervals first."
        )


def check_timing(data: Intervals, unit: str) -> None:
    if data.first_time.min() == data.last_time.max():
        raise InputError(
            f"Every dish was counted only once, at {time_in_words(data.end[0], unit)}, "
            "which says nothing about timing. For final counts, use pw.Trial."
        )


def usual_time(data: Intervals) -> float:
    """The centre of the priors on time. It follows the trial's length, whatever the unit."""
    return float(np.median(data.last_time)) / 4


def time_in_words(time: float, unit: str) -> str:
    """A time in words, such as "1 day" or "36 hours"."""
    # The s of a short unit, such as "ms", is not a plural.
    singular = time == 1 and len(unit) > 3
    return f"{time:g} {unit.removesuffix('s') if singular else unit}".strip()
