"""Models as plain JSON values, and back. Restoring one checks it as if the user had typed it."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.options import one_of
from priorwise.models.parts.priors import Priors
from priorwise.models.protocol import Model
from priorwise.results.beta import Beta


def labels_record(labels: pd.Index) -> dict[str, Any]:
    """Labels that are text, numbers, booleans or dates keep their type. Others become text."""
    if isinstance(labels, pd.MultiIndex):
        return {
            "levels": [labels_record(labels.get_level_values(n)) for n in range(labels.nlevels)]
        }
    if isinstance(labels, pd.DatetimeIndex):
        return {"name": _plain(labels.name), "dates": [date.isoformat() for date in labels]}
    return {"name": _plain(labels.name), "values": [_plain(label) for label in labels.tolist()]}


def frame_record(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Columns that are categorical or numeric."""
    return [
        {**labels_record(values.cat.categories.rename(name)), "codes": values.cat.codes.tolist()}
        if isinstance(values.dtype, pd.CategoricalDtype)
        else labels_record(pd.Index(values))
        for name, values in frame.items()
    ]


def restore(record: dict[str, Any]) -> Model:
    """The model whose `record()` this is."""
    builders = {"Proportion": _proportion, "Trial": _trial, "TimeCourse": _time_course}
    return builders[one_of(record["model"], "model", builders)](record)


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return label if label is None or isinstance(label, str | int | float) else str(label)


def _labels(record: dict[str, Any]) -> pd.Index:
    if "levels" in record:
        return pd.MultiIndex.from_arrays([_labels(level) for level in record["levels"]])
    if "dates" in record:
        return pd.to_datetime(record["dates"], format="ISO8601").rename(record["name"])
    return pd.Index(record["values"], name=record["name"])


def _frame(record: list[dict[str, Any]], rows: int) -> pd.DataFrame:
    columns = {
        column["name"]: pd.Categorical.from_codes(column["codes"], _labels(column).rename(None))
        if "codes" in column
        else column["values"]
        for column in record
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(rows))


# The models import this module, so each is imported only when one is restored.


def _proportion(record: dict[str, Any]) -> Model:
    from priorwise.models.proportion import Proportion

    successes = pd.Series(record["successes"], _labels(record["lots"]))
    return Proportion(successes, record["trials"], prior=Beta(*record["prior"]))


def _trial(record: dict[str, Any]) -> Model:
    from priorwise.models.trial.model import Trial

    data = _frame(record["data"], len(record["trials"])).set_axis(record["dishes"])
    # No name of the user's can start with a NUL.
    data["\0successes"], data["\0trials"] = record["successes"], record["trials"]
    options = {name: record[name] for name in ("formula", "groups", "link", "dish_variation")}
    prior = Priors(**record["prior"])
    return Trial(data, successes="\0successes", trials="\0trials", prior=prior, **options)


def _time_course(record: dict[str, Any]) -> Model:
    from priorwise.models.time_course.model import TimeCourse
    from priorwise.scores.scores import Scores

    dishes = _frame(record["data"], len(record["trials"]))
    table = pd.DataFrame(record["intervals"])
    scores = Scores(dishes, record["dishes"], record["trials"], table, record["unit"])
    options = {name: record[name] for name in ("maximum", "timing", "curve", "dish_variation")}
    return TimeCourse(scores, prior=Priors(**record["prior"]), **options)
