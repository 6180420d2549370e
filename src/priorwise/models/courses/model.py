"""The parts of the model protocol that are the same for any counts over time."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from priorwise.core.arrays import Counts, Floats
from priorwise.core.display import Displayed
from priorwise.core.words import SEEDS
from priorwise.models.courses import checks
from priorwise.models.courses.course import Course, has_replicates
from priorwise.models.design.study import study_of
from priorwise.models.protocol import Discrepancy, Posterior, Statistic, Study
from priorwise.models.records import frame_from_record, frame_record
from priorwise.scores.scores import Scores

# Beyond this a fit takes long enough that nobody would expect `compare` to repeat it.
MAX_DISHES_TO_REFIT = 50


class CourseModel[C: Course](Displayed):
    setup: C

    @property
    def scores(self) -> Scores:
        return self.setup.scores

    def study(self) -> Study:
        course, scores = self.setup, self.scores
        counts = scores.germinated, scores.trials
        study = study_of(course.frame, course.designs, course.groups, *counts, SEEDS)
        times = scores.table["end"]
        counted = f"times of counting: {times.nunique():,}, from {times.min():g} to {times.max():g}"
        return study._replace(design=[*study.design, f"{counted} {scores.unit}".rstrip() + "."])

    def observations(self) -> pd.DataFrame:
        data = self.setup.intervals
        labels = [np.array(self.scores.dish_labels, dtype=object)[data.dish], data.end]
        counts = {"count": data.count, "trials": data.sown[data.dish]}
        return pd.DataFrame(counts, pd.MultiIndex.from_arrays(labels, names=["dish", "end"]))

    def replicate(self, draws: Posterior, rng: np.random.Generator) -> Counts:
        return checks.replicate(self.setup, draws, rng)

    def statistics(self, draws: Posterior) -> list[Statistic | Discrepancy]:
        return checks.features(self.setup, draws)

    def log_likelihood(self, draws: Posterior) -> tuple[Floats, Counts]:
        values = checks.log_likelihood_of_dishes(self.setup, draws)
        return values, np.ones(values.shape[-1], dtype=np.int64)

    @property
    def has_replicates(self) -> bool:
        return has_replicates(*self.setup.designs)

    def log_likelihood_of_seeds(self, draws: Posterior) -> tuple[Floats, Counts]:
        return checks.log_likelihood_of_seeds(self.setup, draws)

    def without(self, position: int) -> Self | None:
        """The course with that dish emptied, which leaves its priors as they were."""
        if len(self.scores.trials) > MAX_DISHES_TO_REFIT:
            return None
        rest = object.__new__(type(self))
        rest.setup = replace(self.setup, intervals=self.setup.intervals.without(position))
        return rest


def scores_record(course: Course) -> dict[str, Any]:
    """The counts, and the columns that the model uses, as JSON values."""
    frame, scores = course.frame.copy(), course.scores
    for name in {name for design in course.designs for name in design.covariates}:
        frame[name] = np.asarray(frame[name])
    return {
        "data": frame_record(frame),
        "dishes": list(scores.dish_labels),
        "trials": scores.trials.tolist(),
        "intervals": scores.table.to_dict("list"),
        "removed": scores.removed.tolist(),
        "unit": scores.unit,
    }


def scores_from_record(record: dict[str, Any]) -> Scores:
    dishes = frame_from_record(record["data"], len(record["trials"]))
    table, removed = pd.DataFrame(record["intervals"]), np.array(record.get("removed", 0))
    return Scores(dishes, record["dishes"], record["trials"], table, record["unit"], (), removed)
