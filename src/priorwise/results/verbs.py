"""Verbs that serve several kinds of result. The package of each result registers its own."""

from collections.abc import Callable
from functools import singledispatch, wraps
from typing import Any

from priorwise.core.errors import InputError
from priorwise.core.options import check_options
from priorwise.results.check import Check


def verb(fallback: Callable[..., Any]) -> Any:
    """As `functools.singledispatch`, but an unknown option gets an InputError."""
    dispatcher = singledispatch(fallback)

    @wraps(fallback)
    def call(result: object, **options: Any) -> Any:
        chosen = dispatcher.dispatch(type(result))
        check_options(options, chosen, fallback.__name__)
        return chosen(result, **options)

    vars(call).update(register=dispatcher.register, dispatch=dispatcher.dispatch)
    return call


@verb
def diagnose(result: object, **options: Any) -> Check:
    """Did the sampler work, for a Fit or for what pm.sample returned?

    For a Network: is every table present and usable?
    """
    raise _not_checkable("diagnose", result)


@verb
def ppc(result: object, **options: Any) -> Check:
    """Compare the data of a Fit with repeats of the experiment that are simulated from it.

    The table gives each statistic's observed value and the middle 95% of the repeats. `p` is how
    often a repeat is as extreme in any of the treatments, so that having many raises no alarm.
    `sample` makes this check, and `seed=` makes it again with other repeats.
    """
    raise InputError(
        f"ppc takes a Fit, which pw.sample(model) returns. It was given a {type(result).__name__}."
    )


@verb
def cross_check(result: object, **options: Any) -> Check:
    """Compare a Fit or a Network with an answer that was reached independently.

    A Fit takes `exact={variable: distribution}`, for a closed form of your own from scipy.stats.
    `level=0.95` sets the interval that is compared, and `threshold=0.5` a proportion's tail.
    A Network is compared with pgmpy, for the findings in `given=` and the beliefs of `nodes=`.
    """
    raise _not_checkable("cross_check", result)


def _not_checkable(name: str, result: object) -> InputError:
    return InputError(
        f"{name} takes a Fit, which pw.sample(model) returns, or a Network. "
        f"It was given a {type(result).__name__}."
    )
