"""Do the draws match an answer that was reached without NUTS?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from priorwise.conjugate.exact import closed_form
from priorwise.core.errors import listed
from priorwise.core.options import fraction
from priorwise.mcmc.fit import Fit, posterior, randomness
from priorwise.results.check import Check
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
def _(fit: Fit, *, level: float = 0.95, threshold: float = 0.5) -> CrossCheck:
    level, threshold = fraction(level, "level"), fraction(threshold, "threshold")
    references: list[Estimate]
    exact = closed_form(fit.model)
    if exact is not None:
        name, references = "Cross-check against the closed form", [exact]
    else:
        from priorwise.mcmc.checks.integration import CannotIntegrate, integrated

        name = "Cross-check against numerical integration"
        try:
            references = list(fit.model.answers(integrated(fit.model), randomness(fit)))
        except CannotIntegrate as reason:
            message = f"There is no independent answer: {reason} Rely on diagnose and ppc."
            return CrossCheck.not_made("Cross-check", message)

    compared = tuple(
        zip(fit.model.answers(posterior(fit), randomness(fit)), references, strict=True)
    )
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


def _side_by_side(sampled: Draws, other: Estimate, level: float, threshold: float) -> pd.DataFrame:
    from arviz_stats.base import array_stats

    def ess(values: np.ndarray) -> float:
        return float(array_stats.ess(1.0 * values, method="mean"))

    ours, theirs = sampled.summary(level), other.summary(level)
    # A time has no natural threshold, so its tail is taken from its own mean.
    is_share = sampled.scale == "proportion"
    rows = []
    for at in np.flatnonzero(theirs["mean"].notna()).tolist():
        draws, by_nuts, truth = sampled.draws[..., at], ours.iloc[at], theirs.iloc[at]
        cut = threshold if is_share else float(f"{truth['mean']:.4g}")
        chance = float(other.subset(np.array([at])).above(cut))
        # Each statistic has a z and an ESS. They stay NaN, and so fail, if the draws are unusable.
        errors = dict.fromkeys(["mean", "sd", "lower", "upper"], (np.nan, np.nan))
        tail = (np.nan, np.nan)
        if np.isfinite(draws).all() and np.ptp(draws) > 0:
            scaled = (draws - truth["mean"]) / truth["sd"]
            squares = (scaled - scaled.mean()) ** 2
            bulk, of_squares = ess(scaled), ess(squares)
            errors["mean"] = scaled.mean() * np.sqrt(bulk), bulk
            # On the log scale the variance's error is nearer to normal.
            error = squares.std() / squares.mean() / np.sqrt(of_squares)
            errors["sd"] = np.log(squares.mean()) / error, of_squares
            # An interval's end is judged by the share of draws beyond the independent one.
            for end, beyond in (
                ("lower", draws < truth["lower"]),
                ("upper", draws > truth["upper"]),
            ):
                size = min(ess(beyond), draws.size) if beyond.any() else bulk
                z = _share_z(beyond.mean(), (1 - level) / 2, size)
                errors[end] = z if end == "upper" else -z, size
            size = min(ess(draws > cut), bulk)
            tail = _share_z((draws > cut).mean(), chance, size), size
        name = (
            f"{sampled.name} ({describe(sampled.labels, at)})" if len(sampled) > 1 else sampled.name
        )
        for statistic, (z, size) in errors.items():
            rows.append((name, statistic, by_nuts[statistic], truth[statistic], z, size))
        rows.append((name, f"P(> {cut:g})", (draws > cut).mean(), chance, *tail))
    columns = ["quantity", "statistic", "nuts", "independent", "z", "ess"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:2]).astype(float)


def _share_z(share: float, expected: float, size: float) -> float:
    """The difference in standard errors, on the scale that makes a binomial's variance constant."""
    return 2 * np.sqrt(size) * (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(expected)))
