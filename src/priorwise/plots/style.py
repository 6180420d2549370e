"""What all figures share. Nothing here changes matplotlib's settings."""

from numbers import Real
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.ticker import PercentFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, "#CC79A7", "#56B4E9", "#000000")
GREY = "#666666"
LINES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v")
_MAX_ORDERED = 16


def is_a_series(values: Any) -> bool:
    """Whether these are a few numbers, such as temperatures, that an ordered scale can show."""
    levels = set(values)
    are_numbers = all(isinstance(each, Real) and not isinstance(each, bool) for each in levels)
    return are_numbers and 3 <= len(levels) <= _MAX_ORDERED


def ordered_colours(count: int) -> list[str]:
    """From dark to light, for rising values. The scale's palest end would not show on white."""
    return [to_hex(colour) for colour in colormaps["viridis"](np.linspace(0, 0.9, count))]


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The user's axes, or new ones of `size` inches."""
    if ax is None:
        _, ax = plt.subplots(figsize=size, layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(label: object) -> str:
    """A user's label, which matplotlib must neither typeset nor hide from a legend."""
    text = str(label).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def in_percent(axis: Axis) -> None:
    """Label an axis of proportions in percent."""
    axis.set_major_formatter(PercentFormatter(1))
