"""The `plot` verb. Each module of this package registers the results that it draws."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorwise.core.errors import InputError
from priorwise.results.verbs import verb


@verb
def plot(result: object, **options: Any) -> Axes | Figure:
    """Draw a result, on `ax=` if given, without showing it.

    Returns the Axes, or the Figure when there are several panels. Either saves with
    `.figure.savefig(path)`.
    """
    raise InputError(
        f"There is no plot for a {type(result).__name__}. Give Scores, an Estimate, a Fit, a "
        "Network, or the result of ppc, cross_check, sensitivity, scenarios or evaluate."
    )
