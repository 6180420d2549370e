"""Accessions that are partially pooled in how many seeds germinate and how soon."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import priorwise as pw

DAYS = np.arange(2, 25, 2)
MAXIMUM, T50 = special.expit(np.linspace(-0.5, 2, 6)), np.array([4, 7, 5, 9, 6, 3.5])


def scores():
    """Simulated: six accessions in three dishes of 50, and one in which nothing germinates."""
    up = np.append(MAXIMUM, 0)[:, None] * stats.fisk.cdf(DAYS, 6, scale=np.append(T50, 1)[:, None])
    chances = np.diff(up, prepend=0, append=1).repeat(3, axis=0)
    counts = np.random.default_rng(1).multinomial(50, chances)[:, :-1]
    sheet = pd.DataFrame(counts, columns=DAYS).assign(accession=np.repeat(list("ABCDEFG"), 3))
    return pw.Scores.wide(sheet, counts="new", trials=50, unit="days")


@pytest.mark.filterwarnings(
    "ignore:(?s).*(no seed germinated|the prior):priorwise.ReliabilityWarning"
)
def test_each_accession_a_new_one_and_their_variation(tmp_path):
    fit = pw.sample(pw.TimeCourse(scores(), groups="accession"), seed=1)
    fit.save(tmp_path / "fit.nc")
    fit = pw.load_fit(tmp_path / "fit.nc")
    maximum, t50 = (fit.estimate(name, by="accession") for name in ("maximum", "t50"))
    assert maximum.summary()["median"].to_numpy() == pytest.approx([*MAXIMUM, 0], abs=0.09)
    assert t50.summary()["median"].to_numpy()[:-1] == pytest.approx(T50, rel=0.1)
    assert "no seed germinated" in t50.notes[6]
    assert fit.estimate("rate", by="accession").draws[..., :6] == pytest.approx(
        1 / t50.draws[..., :6]
    )

    # New accessions, drawn one by one, average to the answer that integrates over them.
    for quantity, options in (("maximum", {}), ("germination", {"time": 5})):
        new, usual = (
            fit.estimate("new_group", of=quantity, **options),
            fit.estimate(quantity, **options),
        )
        assert new.draws.mean() == pytest.approx(usual.draws.mean(), abs=0.02)
        assert new.draws.std() > 2 * usual.draws.std()
    counts = fit.predict(trials=100, time=5).draws
    assert counts.mean() == pytest.approx(100 * usual.draws.mean(), abs=2)
    between = fit.estimate("variation").summary().loc["accession, in log t50"]
    assert between["lower"] < np.log(T50).std(ddof=1) < between["upper"]
    typical = fit.estimate("coefficients").summary().loc[("log t50", "Intercept"), "mean"]
    assert typical == pytest.approx(np.log(T50).mean(), abs=0.05)
    assert len(pw.plot(fit, by="accession").axes) >= 7


def test_a_grouping_cannot_also_be_in_the_formula():
    with pytest.raises(pw.InputError, match="in both formula and groups"):
        pw.TimeCourse(scores(), timing="accession", groups="accession")
