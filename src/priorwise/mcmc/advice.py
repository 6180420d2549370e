"""What to try when the sampler fails, which depends on the model and on how it was run."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from priorwise.models.protocol import Advises, is_reusable

TUNE = 500
HIGHEST_TARGET = 0.99


class Advice(NamedTuple):
    """For chains that are stuck, that are far apart, that diverge, and that move slowly."""

    stuck: str
    apart: str
    diverged: str
    slow: str


_BUILDER = Advice(
    stuck="Check the counts, and try a milder prior.",
    apart="The data may fit in two ways: try a simpler formula, or a firmer prior.",
    diverged="Try a simpler formula, fewer groups=, or a firmer prior on the SDs.",
    slow="Drop terms of the formula that the data can hardly tell apart.",
)
_PYMC = Advice(
    stuck="Check the priors, and that the likelihood is finite wherever they allow.",
    apart=(
        "The data may not tell some parameters apart, or may fit in several ways. "
        "Give one of them a firmer prior, or leave it out."
    ),
    diverged=(
        "If effects have an SD that may be near 0, write each as that SD times a standard normal "
        "(non-centred). Otherwise try a firmer prior."
    ),
    slow="Centre and scale the covariates, or give firmer priors to parameters that move together.",
)


def advice_for(model: object = None, settings: Mapping[str, Any] | None = None) -> Advice:
    """With no model, it is for draws from pm.sample."""
    advice = _BUILDER if is_reusable(model) else _PYMC
    if advice is _BUILDER and isinstance(model, Advises):
        advice = Advice._make(model.if_sampling_fails for _ in Advice._fields)
    if settings is None or settings["target_accept"] < HIGHEST_TARGET:
        smaller_steps = f"Try target_accept={HIGHEST_TARGET}, for smaller steps."
        advice = advice._replace(diverged=f"{smaller_steps} {advice.diverged}")
    if settings is not None and settings["tune"] < TUNE:
        longer = f"Tuning was short: leave out tune={settings['tune']}."
        advice = advice._replace(apart=longer, diverged=longer, slow=longer)
    return advice
