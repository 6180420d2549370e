"""The notes on a trial's answers: where the prior or the design, and not the data, decides."""

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.design.matrix import spanned
from priorwise.models.design.targets import Targets
from priorwise.models.parts.cautions import WEAK, extrapolated, led_by_prior, noted
from priorwise.models.protocol import Posterior
from priorwise.models.trial.setup import Setup

# An answer that is worth fewer seeds than this gets a note. The default prior is worth just under
# one seed, so the note falls on two seeds of data and not on three.
_MIN_SEEDS = 3.4


def for_germination(
    trial: Setup, draws: Posterior, where: Targets, values: Floats
) -> dict[int, str]:
    """The notes for `values`, the average germination at `where`."""
    notes = led_by_prior(trial.predictor, draws, where, values, negligible=0.02)
    # A named group with few seeds leans on the other groups, and not on the prior.
    if not any(name in where.rows for name in trial.groups):
        mean, variance = values.mean(axis=(0, 1)), values.var(axis=(0, 1))
        # A Beta that is worth n seeds has the variance mean (1 - mean) / (n + 1).
        few = variance * (_MIN_SEEDS + 1) > mean * (1 - mean)
        notes = noted(few & (variance > 0.02**2), WEAK) | notes
    if unreplicated := _unreplicated(trial, where):
        notes = dict.fromkeys(range(len(where.labels)), unreplicated) | notes
    return extrapolated(where, trial.predictor) | notes


def _unreplicated(trial: Setup, where: Targets) -> str:
    design = trial.design
    sown = design.cell[trial.trials > 0]
    spare_dishes = len(sown) - min(len(design.coefficients), len(np.unique(sown)))
    if trial.dish_variation and spare_dishes < 1 and trial.trials.max() > 1:
        return (
            "no treatment has replicate dishes, so the width of this interval comes from the "
            "prior on how dishes vary. For seeds tested singly, give dish_variation=False."
        )
    for name, levels in trial.predictor.groups.items():
        if name not in where.rows and len(levels.categories) <= len(design.coefficients):
            members = np.eye(len(levels.categories))[:, levels.codes]
            if spanned(design.matrix[design.cell].T, members).all():
                return (
                    f"each treatment has only one {name}, so the width of this interval comes "
                    f"from the prior on how they vary. For these ones, give by={name!r}."
                )
    return ""
