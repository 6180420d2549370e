import numpy as np
import pytest
from arviz_stats.base import array_stats

from priorwise.chains import convergence


@pytest.mark.parametrize("shape", [(4, 500), (3, 101), (2, 8)])
def test_the_statistics_are_those_that_arviz_gives_alone(shape):
    rng = np.random.default_rng(1)
    walks = rng.standard_t(2, (4, *shape)).cumsum(axis=-1)
    draws = np.concatenate([walks, walks.round(), rng.normal(size=(4, *shape))])
    found = convergence.mixing(draws)
    np.testing.assert_allclose(found["r_hat"], array_stats.rhat(draws), rtol=1e-10)
    np.testing.assert_allclose(found["ess_bulk"], array_stats.ess(draws), rtol=1e-10)
