"""One stage of a trial as the sampler sees it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.models.backend import containers
from priorwise.models.coordinates.share import ShareCoordinates
from priorwise.models.parts import final_counts
from priorwise.models.trial.setup import Setup


class SampledStage:
    """Its methods are those of `Reusable`, for one stage's own variables."""

    def __init__(self, stage: Setup) -> None:
        self._stage, self._dishes = stage, stage.dishes
        self._share = ShareCoordinates(stage.germination, stage.successes, stage.trials)
        # Replicates share their mean, so it is worked out for only the first of them.
        self._of_dish = distinct_rows(stage.frame.drop(columns=stage.dish_groups))[1]
        self._firsts = np.unique(self._of_dish, return_index=True)[1]

    def declare(self) -> None:
        """Add the stage to the model in context."""
        data, spread, dilution = containers(self.inputs()), None, 1
        if self._dishes:
            variance, spread = self._dishes.declare_for_sampler(data)
            dilution = 1 + 16 * variance * data["typical_information"] / (1 + 4 * variance)
        mean = self._share.declare(data, dilution)
        final_counts.observe_replicates(
            data["successes"], data["trials"], mean, spread, data["of_dish"]
        )

    @property
    def structure(self) -> Hashable:
        return self._share.structure, self._dishes.structure if self._dishes else None

    def inputs(self) -> dict[str, NDArray[Any]]:
        successes, trials = self._stage.successes, self._stage.trials
        information = successes * (1 - successes / np.maximum(trials, 1))
        return {
            "successes": successes.astype(float),
            "trials": trials.astype(float),
            "typical_information": np.array(information.mean()),
            "of_dish": self._of_dish,
            **self._share.inputs(self._firsts),
            **(self._dishes.inputs(self._firsts) if self._dishes else {}),
        }

    def coords(self) -> dict[str, list[str]]:
        return self._share.coords() | (self._dishes.coords() if self._dishes else {})

    def start(self, rng: np.random.Generator) -> dict[str, Floats]:
        return self._share.start(rng) | (self._dishes.start(rng) if self._dishes else {})
