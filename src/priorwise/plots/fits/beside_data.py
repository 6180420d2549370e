"""What the two plots of a model's Picture share."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from priorwise.core.arrays import Positions
from priorwise.core.errors import InputError
from priorwise.models.protocol import Picture
from priorwise.plots import panels, style
from priorwise.results import labels as labelling

MAX_PANELS = 80
CAUTION = "* has a caution: see the table of estimates"


def only(labels: pd.Index, names: Sequence[Any]) -> pd.Index:
    """The named parts of each label."""
    if not names:
        return pd.Index(["all"] * len(labels))
    levels = [labelling.levels_at(labels, name) for name in names]
    return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]


def levels_of(labels: pd.Index, names: Sequence[Any]) -> tuple[Positions, pd.Index]:
    """Each label's position among the distinct values of its named parts, and those values."""
    parts = only(labels, names)
    distinct = parts.unique()
    return positions_among(distinct, parts), distinct


def positions_among(labels: pd.Index, wanted: pd.Index) -> Positions:
    if labels.equals(wanted):
        return np.arange(len(labels))
    if labels.has_duplicates:
        raise InputError("Some rows share a label, so their counts cannot be placed. Rename them.")
    return labels.get_indexer(wanted)


def new_panels(titles: pd.Index, size: tuple[float, float], most_across: int = 7) -> list[Axes]:
    """A titled panel for each. A full factorial gets a column for each level of its last factor."""
    if len(titles) > MAX_PANELS:
        raise InputError(
            f"That needs {len(titles):,} panels, and a figure holds at most {MAX_PANELS}. "
            "Name fewer columns in by=."
        )
    across = titles.get_level_values(-1).nunique()
    if not (3 <= across <= most_across and len(titles) % across == 0):
        across = int(np.clip(np.ceil(np.sqrt(len(titles))), min(3, most_across), most_across))
    axes = panels.grid(len(titles), across, size, sharex=True, sharey=True)
    for position, panel in enumerate(axes):
        panel.set_title(worded(titles, position, int(14 * size[0])), size="small")
    return axes


def worded(labels: pd.Index, position: int, width: int) -> str:
    words = labelling.describe(labels, position)
    return style.plain(textwrap.fill(words, width, max_lines=3))


def name(picture: Picture) -> str:
    return style.plain(textwrap.fill(picture.estimate.name, 40))


def percentages(axis: Axis) -> None:
    axis.axes.set(**{f"{axis.axis_name}lim": (-0.03, 1.03)})  # type: ignore[attr-defined]
    style.in_percent(axis)
    axis.grid(color="0.92")
    axis.axes.set_axisbelow(True)


def labelled(
    axes: list[Axes], title: str, xlabel: str, ylabel: str, *, own: bool, key: str = ""
) -> Axes | Figure:
    """Label the axes or their figure, and add a legend that is headed `key`."""
    if len(axes) == 1:
        axes[0].set(xlabel=xlabel, ylabel=ylabel)
        axes[0].set_title(title, size="medium")
    else:
        figure: Any = axes[0].figure
        figure.suptitle(title, size="medium")
        figure.supxlabel(xlabel, size="medium")
        figure.supylabel(ylabel, size="medium")
    # Below several panels, the legend would share its place with their label.
    return panels.finished(axes, own=own, title=key, beside=bool(key) or len(axes) > 1)
