import numpy as np
import pytest

import priorwise as pw


def test_cases_follow_the_posterior(species):
    cases = pw.simulate(species, 40_000, given={"C": "c0"}, seed=1)
    assert set(cases["C"]) == {"c0"}
    expected = species.query(["D", "B", "S"], {"C": "c0"})
    seen = cases.value_counts(["D", "B", "S"], normalize=True).reindex(expected.index)
    assert ((seen - expected).abs() < 4 * np.sqrt(expected / len(cases))).all()


def test_seeds_and_gaps(species):
    first, again, other = (pw.simulate(species, 2000, gaps=0.2, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert first.isna().to_numpy().mean() == pytest.approx(0.2, abs=0.016)


@pytest.mark.parametrize(("cases", "message"), [(0, "at least 1"), (1e12, "pass the limit")])
def test_bad_counts(species, cases, message):
    with pytest.raises(pw.InputError, match=message):
        pw.simulate(species, cases)
