"""Do the draws match an answer that was reached without NUTS?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from priorwise.conjugate.exact import closed_form
from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import fraction
from priorwise.mcmc.fit import Fit, posterior, randomness
from priorwise.models.custom.variables import MAX_SUMMARISED, NO_MODEL, Variables
from priorwise.results.beta import Beta
from priorwise.results.check import Check
from priorwise.results.distribution import Distribution
from priorwise.results.draws import Draws
from priorwise.results.estimate import Estimate
from priorwise.results.labels import describe
from priorwise.results.verbs import cross_check

# A correct fit would fail this often if its errors were normal. In practice it fails a little more.
ALPHA = 1e-4
# With fewer effective draws, nearly any answer would be within Monte Carlo error.
MIN_ESS_TO_COMPARE = 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossCheck(Check):
    """`compared` holds each sampled Estimate with its independent twin."""

    compared: tuple[tuple[Draws, Estimate], ...] = ()


@cross_check.register
def _(
    fit: Fit, *, exact: Mapping[str, Any] | None = None, level: float = 0.95, threshold: float = 0.5
) -> CrossCheck:
    level, threshold = fraction(level, "level"), fraction(threshold, "threshold")
    model, draws, name = fit.model, posterior(fit), "Cross-check against the closed form"
    references: list[Estimate]
    if exact is not None:
        if not isinstance(exact, Mapping) or not exact:
            raise InputError("Give exact as {variable: distribution}, with at least one variable.")
        sampled = [model.estimate(draws, randomness(fit), quantity=each) for each in exact]
        references = [_reference(*pair) for pair in zip(sampled, exact.values(), strict=True)]
    elif (conjugate := closed_form(model)) is not None:
        sampled, references = model.answers(draws, randomness(fit)), [conjugate]
    elif type(model) is Variables:
        return CrossCheck.not_made("Cross-check", f"{NO_MODEL} Or give a closed form as exact=.")
    else:
        from priorwise.mcmc.checks.integration import CannotIntegrate, integrated

        name = "Cross-check against numerical integration"
        draws = {n: of for n, of in draws.items() if of[0, 0].size <= MAX_SUMMARISED}
        try:
            references = list(model.answers(integrated(model, list(draws)), randomness(fit)))
        except CannotIntegrate as reason:
            message = f"There is no independent answer: {reason} Rely on diagnose and ppc."
            return CrossCheck.not_made("Cross-check", message)
        sampled = model.answers(draws, randomness(fit))

    compared = tuple(zip(sampled, references, strict=True))
    table = pd.concat([_side_by_side(*pair, level, threshold) for pair in compared])
    if table.empty:
        return CrossCheck.not_made(name, "The data determine no answer to compare.")
    limit = -special.ndtri(ALPHA / 2 / len(table))
    table["passed"] = (table["z"].abs() <= limit) & (table["ess"] >= MIN_ESS_TO_COMPARE)
    messages = []
    off = table[table["z"].abs() > limit]
    if off.size:
        cases = (f"{statistic} of {of} by {abs(z):.1f}" for (of, statistic), z in off["z"].items())
        messages.append(
            f"NUTS differs from the independent answer by more than {limit:.1f} Monte Carlo "
            f"standard errors: {listed(cases, most=4, between='; ')}. Do not use these draws. "
            "See diagnose, and try a milder prior."
        )
    too_few = table[~(table["ess"] >= MIN_ESS_TO_COMPARE) | table["z"].isna()]
    if too_few.size:
        messages.append(
            f"The draws of {listed(too_few.index.unique('quantity'))} are too few or stuck, so "
            "they cannot be compared. Try more draws=, or a milder prior."
        )
    return CrossCheck(name, not messages, table, tuple(messages), compared=compared)


def _reference(sampled: Draws, given: Any) -> Distribution:
    """The user's closed form for one variable, labelled as its draws are."""
    from scipy import stats

    frozen = stats.beta(given.alpha, given.beta) if isinstance(given, Beta) else given
    if not isinstance(getattr(frozen, "dist", None), stats.rv_continuous):
        raise InputError(
            f"exact has a {type(given).__name__} for {sampled.name}. Give a distribution with its "
            "parameters, such as scipy.stats.gamma(9, scale=0.25) or pw.Beta(9, 5)."
        )
    medians = np.ravel(frozen.median())
    if len(medians) not in (1, len(sampled)) or np.isnan(medians).any():
        raise InputError(
            f"{sampled.name} has {len(sampled):,} values, and its distribution in exact= has "
            f"{np.isfinite(medians).sum():,} valid sets of parameters. Give one, or one for each."
        )
    entries = np.arange(len(sampled)) % len(medians)
    return Distribution(
        name=sampled.name,
        labels=sampled.labels,
        scale=sampled.scale,
        frozen=frozen,
        entries=entries,
    )


def _side_by_side(sampled: Draws, other: Estimate, level: float, threshold: float) -> pd.DataFrame:
    ours, theirs = sampled.summary(level), other.summary(level)
    # An answer that the data only bound, or that the model fixes, has nothing to compare.
    comparable = (theirs["lower"] < theirs["upper"]) & theirs["median"].notna()
    if isinstance(other, Draws):
        comparable &= theirs["mean"].notna()
    rows = []
    for at in np.flatnonzero(comparable).tolist():
        draws, truth, one = sampled.draws[..., at], theirs.iloc[at], other.subset(np.array([at]))
        # Only a proportion has a natural threshold. Other tails are taken from the middle.
        middle = truth["mean"] if np.isfinite(truth["mean"]) else truth["median"]
        cut = threshold if sampled.scale == "proportion" else float(f"{middle:.4g}")
        errors = _errors(draws, truth, one, cut)
        by_nuts = {**ours.iloc[at], "tail": (draws > cut).mean()}
        expected = {**truth, "tail": one.above(cut)}
        name = sampled.name
        if len(sampled) > 1:
            name += f" ({describe(sampled.labels, at)})"
        for statistic, error in errors.items():
            heading = f"P(> {cut:g})" if statistic == "tail" else statistic
            rows.append((name, heading, by_nuts[statistic], expected[statistic], *error))
    reference = "independent" if isinstance(other, Draws) else "exact"
    columns = ["quantity", "statistic", "nuts", reference, "z", "ess"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:2]).astype(float)


def _errors(
    draws: Floats, truth: pd.Series, reference: Estimate, cut: float
) -> dict[str, tuple[float, float]]:
    """Each statistic's error in Monte Carlo standard errors, and the ESS behind that."""
    from arviz_stats.base import array_stats

    def ess(values: np.ndarray) -> float:
        return float(array_stats.ess(1.0 * values, method="mean"))

    if not (np.isfinite(draws).all() and np.ptp(draws) > 0):
        return dict.fromkeys(["mean", "sd", "lower", "upper", "tail"], (np.nan, np.nan))
    errors, bulk = {}, ess(draws / np.ptp(draws))
    # A distribution with very heavy tails has no SD, and then its mean cannot be judged either.
    if np.isfinite(truth["sd"]):
        scaled = (draws - truth["mean"]) / truth["sd"]
        squares = (scaled - scaled.mean()) ** 2
        errors["mean"] = scaled.mean() * np.sqrt(bulk), bulk
        # Draws that happen to miss a long tail understate their own error. The reference has it.
        spread = squares.std() / squares.mean()
        if isinstance(reference, Draws):
            spread = max(spread, np.std(((reference.draws - truth["mean"]) / truth["sd"]) ** 2))
        # On the log scale the variance's error is nearer to normal.
        error = spread / np.sqrt(ess(squares))
        errors["sd"] = np.log(squares.mean()) / error, ess(squares)
    # An interval's end is judged by the share of draws beyond the independent one.
    for end, sign, beyond, expected in (
        ("lower", -1, draws < truth["lower"], reference.below(truth["lower"])),
        ("upper", 1, draws > truth["upper"], reference.above(truth["upper"])),
    ):
        size = min(ess(beyond), draws.size) if beyond.any() else bulk
        errors[end] = sign * _share_z(beyond.mean(), float(expected), size), size
    size = min(ess(draws > cut), bulk)
    errors["tail"] = _share_z((draws > cut).mean(), float(reference.above(cut)), size), size
    return errors


def _share_z(share: float, expected: float, size: float) -> float:
    """The signed root of the binomial deviance, which stays near normal for a rare event."""
    # A tenth of a draw cannot be told from none.
    share, expected = np.clip([share, expected], 0.1 / size, 1 - 0.1 / size)
    deviance = 2 * size * special.kl_div([share, 1 - share], [expected, 1 - expected]).sum()
    return float(np.sign(share - expected) * np.sqrt(max(deviance, 0)))
