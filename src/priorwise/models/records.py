"""Labels and tables as plain JSON values, and back."""

from typing import Any

import numpy as np
import pandas as pd

# The edition of the Trial and TimeCourse models. A saved fit keeps the one that it was made under,
# so that it gives the answers that it gave. docs/models.md lists what differs in version 1.
VERSION = 2


def labels_record(labels: pd.Index) -> dict[str, Any]:
    """Labels that are text, numbers, booleans or dates keep their type. Others become text."""
    if isinstance(labels, pd.MultiIndex):
        return {
            "levels": [labels_record(labels.get_level_values(n)) for n in range(labels.nlevels)]
        }
    if isinstance(labels, pd.DatetimeIndex):
        return {"name": _plain(labels.name), "dates": [date.isoformat() for date in labels]}
    return {"name": _plain(labels.name), "values": [_plain(label) for label in labels.tolist()]}


def labels_from_record(record: dict[str, Any]) -> pd.Index:
    if "levels" in record:
        return pd.MultiIndex.from_arrays([labels_from_record(level) for level in record["levels"]])
    if "dates" in record:
        return pd.to_datetime(record["dates"], format="ISO8601").rename(record["name"])
    return pd.Index(record["values"], name=record["name"])


def frame_record(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Columns that are categorical or numeric."""
    return [
        {**labels_record(values.cat.categories.rename(name)), "codes": values.cat.codes.tolist()}
        if isinstance(values.dtype, pd.CategoricalDtype)
        else labels_record(pd.Index(values))
        for name, values in frame.items()
    ]


def frame_from_record(record: list[dict[str, Any]], rows: int) -> pd.DataFrame:
    columns = {
        column["name"]: pd.Categorical.from_codes(
            column["codes"], labels_from_record(column).rename(None)
        )
        if "codes" in column
        else column["values"]
        for column in record
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(rows))


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return label if label is None or isinstance(label, str | int | float) else str(label)
