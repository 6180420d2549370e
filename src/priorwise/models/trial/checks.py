"""What `ppc` measures in a trial."""

from typing import Any

from priorwise.core.arrays import Floats, distinct_rows
from priorwise.models.checks import lack_of_fit, statistics
from priorwise.models.parts.final_counts import Spread
from priorwise.models.parts.varying import can_vary
from priorwise.models.protocol import Discrepancy, Posterior, Statistic
from priorwise.models.trial.setup import Setup


def features(trial: Setup, draws: Posterior) -> list[Statistic | Discrepancy]:
    """Those of each stage. The observations hold one stage's counts after another."""
    if trial.viability is None:
        return _of_stage(trial, draws)
    titles = "viability", f"{trial.words.share} of the viable"
    return [
        _within(feature, trial, at, title)
        for at, (title, (stage, own)) in enumerate(zip(titles, trial.stages(draws), strict=True))
        for feature in _of_stage(stage, own)
    ]


def _within(feature: Any, trial: Setup, at: int, title: str) -> Any:
    """A stage's feature, as a measure of the whole trial's draws and observations."""
    own = slice(at * len(trial.trials), (at + 1) * len(trial.trials))
    name = title if feature.name == trial.words.share else f"{feature.name}, in {title}"
    if isinstance(feature, Statistic):
        return feature._replace(name=name, measure=lambda counts: feature.measure(counts[:, own]))

    def measure(draws: Posterior, repeats: Any, rng: Any) -> tuple[Floats, Floats]:
        return feature.measure(trial.stages(draws)[at][1], repeats[:, own], rng)

    return feature._replace(name=name, measure=measure)


def _of_stage(trial: Setup, draws: Posterior) -> list[Statistic | Discrepancy]:
    """Each treatment's germination, the spread between dishes, and the formula's lack of fit."""
    design, predictor = trial.design, trial.predictor
    names, treatment = statistics.treatments(design.frame)
    replicates = distinct_rows(trial.frame.drop(columns=trial.dish_groups))[1]
    some = {name: values[:, :50] for name, values in draws.items()}
    fitted = trial.germination.fitted(some).mean(axis=(0, 1))
    advice = statistics.TRY_A_RICHER_FORMULA
    if len(design.coefficients) == len(design.cells):
        advice = "Each treatment has its own value, so the prior may be too tight."
    elif design.continuous and not trial.germination.limits.ceiling:
        advice += f" If {trial.words.the_share} levels off below 100%, give ceiling=True."
    found: list[Statistic | Discrepancy] = [
        statistics.germination(names, treatment, trial.trials, advice, trial.words),
        statistics.spread(replicates, trial.trials, fitted, trial.dishes is not None, trial.words),
    ]

    patterns = {}
    if len(design.coefficients) == len(design.cells):
        advice = "Look for a grouping that is missing, such as the tray or the shelf."
    elif len(names) < len(treatment):
        patterns["treatments"] = lack_of_fit.by_cell(treatment)
    if not trial.effects_vary and (shared := can_vary(design, predictor.groups, True)):
        patterns["the groups' own effects"] = lack_of_fit.by_effect(predictor, shared)
        advice = f"Groups may respond differently: leave out effects_vary=False. {advice}"
    elif predictor.groups and len(design.cells) > 1 and replicates.max() + 1 < len(replicates):
        patterns["treatments within groups"] = lack_of_fit.by_cell(replicates)

    def model(batch: Posterior) -> tuple[Floats, Spread | None]:
        return trial.germination.fitted(batch), trial.spread(batch)

    if patterns:
        found.append(lack_of_fit.of_counts(patterns, trial.successes, trial.trials, model, advice))
    return found
