"""The notes on a trial's answers: where the prior or the design, and not the data, decides."""

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.checks.cautions import beyond_the_design, of_share, worth_few_seeds
from priorwise.models.design.matrix import spanned
from priorwise.models.design.targets import Targets
from priorwise.models.protocol import Posterior
from priorwise.models.trial.setup import Setup

# Among fewer treatments than this, the highest estimate is little inflated.
_MANY = 10
# A laboratory tests a lot in up to 16 replicates, and repeats the test at this significance level.
_MOST_REPLICATES = 16
_TOLERANCE = 0.025
_DEALS = 4000


def for_germination(
    trial: Setup, draws: Posterior, where: Targets, values: Floats
) -> dict[int, str]:
    """The notes for `values`, the average germination at `where`."""
    notes: dict[int, str] = {}
    for stage, own in trial.stages(draws):
        notes |= of_share(stage.germination, own, where, values)
    # A named group with few seeds leans on the other groups, and not on the prior.
    if not any(name in where.rows for name in trial.groups):
        notes = worth_few_seeds(values) | notes
    if unreplicated := _unreplicated(trial, where):
        notes = dict.fromkeys(range(len(where.labels)), unreplicated) | notes
    return beyond_the_design(where, trial.design) | notes


def winners_curse(trial: Setup, where: Targets, values: Floats) -> dict[int, str]:
    """A note on the highest of many treatments, if pooling would lower it by over one SD."""
    names, count = where.labels.names, len(where.labels)
    separate = set(names) <= set(trial.design.discrete) and count <= len(trial.design.coefficients)
    if count < _MANY or not separate:
        return {}
    # On this scale an estimate's error does not depend on its size.
    angles = np.arcsin(np.sqrt(np.clip(values, 0, 1)))
    # What all treatments share, such as the blocks' level, plays no part in their order.
    angles -= angles.mean(axis=-1, keepdims=True)
    means, variances = angles.mean(axis=(0, 1)), angles.var(axis=(0, 1))
    top, between = int(means.argmax()), max(means.var(ddof=1) - variances.mean(), 0)
    fall = means[top] * variances[top] / (variances[top] + between)
    if fall <= np.sqrt(variances[top]):
        return {}
    return {
        top: f"the highest of {count} similar treatments owes part of its lead to luck, so this is "
        "probably too high. Give the treatments as groups= to pool them."
    }


def out_of_tolerance(trial: Setup, rng: np.random.Generator) -> dict[int, str]:
    """A note if the replicates of a single lot's test differ by more than chance allows.

    The test is exact: the seeds that germinated are dealt among the replicates at random.
    """
    germinated, sown = trial.successes[trial.sown > 0], trial.sown[trial.sown > 0]
    if trial.frame.shape[1] or not 1 < len(sown) <= _MOST_REPLICATES or sown.sum() >= 10**9:
        return {}
    dealt = rng.multivariate_hypergeometric(sown, int(germinated.sum()), _DEALS)
    # Given the totals, this sum rises with Pearson's chi-square.
    sums = (np.vstack([germinated, dealt]) ** 2 / sown).sum(axis=1)
    if (sums >= sums[0] * (1 - 1e-12)).mean() > _TOLERANCE:
        return {}
    shares = germinated / sown
    return {
        0: f"the replicates ({shares.min():.0%} to {shares.max():.0%}) differ by more than chance "
        f"allows. If they are one test of one {trial.words.lot}, repeat it."
    }


def _unreplicated(trial: Setup, where: Targets) -> str:
    design, words = trial.design, trial.words
    sown = design.cell[trial.trials > 0]
    spare_dishes = len(sown) - min(len(design.coefficients), len(np.unique(sown)))
    if trial.dishes and spare_dishes < 1 and trial.trials.max() > 1:
        return (
            f"no treatment has two {words.replicates}, so the width of this interval comes from "
            f"the prior on how they vary. For {words.subjects} tested singly, give "
            "dish_variation=False."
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
