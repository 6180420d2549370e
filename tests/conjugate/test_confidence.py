import numpy as np
import pytest
from scipy import stats

import priorwise as pw


@pytest.mark.parametrize(("ours", "scipys"), [("clopper_pearson", "exact"), ("wilson", "wilson")])
@pytest.mark.parametrize("level", [0.8, 0.95])
@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_intervals_match_scipy_whatever_the_prior(ours, scipys, level):
    successes, trials = [0, 1, 7, 10, 90, 1500], [10, 10, 10, 10, 100, 4000]
    posterior = pw.exact(pw.Proportion(successes, trials, prior=pw.Beta(30, 2)))
    tests = map(stats.binomtest, successes, trials, strict=True)
    expected = [test.proportion_ci(level, method=scipys) for test in tests]
    found = posterior.confidence_interval(level, method=ours)
    np.testing.assert_allclose(found[["lower", "upper"]], expected, atol=1e-10)
    np.testing.assert_array_equal(found["mle"], np.divide(successes, trials))


@pytest.mark.parametrize("method", ["clopper_pearson", "wilson"])
def test_no_seeds_rule_out_nothing(method):
    found = pw.exact(pw.Proportion(0, 0)).confidence_interval(method=method)
    assert found[["lower", "upper"]].iloc[0].tolist() == [0, 1]


def test_an_unknown_method_gets_the_nearest():
    with pytest.raises(pw.InputError, match="Did you mean 'clopper_pearson'"):
        pw.exact(pw.Proportion(7, 10)).confidence_interval(method="Clopper-Pearson")
