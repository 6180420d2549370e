"""The models that a saved fit can hold, by the name that the file gives."""

from typing import Any

from priorwise.core.options import one_of
from priorwise.models.proportion import Proportion
from priorwise.models.protocol import Model


def restore(record: dict[str, Any]) -> Model:
    """The model whose `record()` this is."""
    name = one_of(record["model"], "model", ["Proportion", "Trial", "TimeCourse", "Threshold"])
    # The others load PyMC, which a saved Proportion does not need.
    if name == "Trial":
        from priorwise.models.trial.model import Trial

        return Trial.from_record(record)
    if name == "TimeCourse":
        from priorwise.models.time_course.model import TimeCourse

        return TimeCourse.from_record(record)
    if name == "Threshold":
        from priorwise.models.threshold.model import Threshold

        return Threshold.from_record(record)
    return Proportion.from_record(record)
