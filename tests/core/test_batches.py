import bisect

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from priorwise.core.batches import distinct_counts, each_lot, first_true


def test_each_lot_works_out_each_distinct_row_once_in_batches():
    a, b = np.random.default_rng(1).integers(0, 5, (2, 500)).astype(float)
    sizes = []

    def both(a, b):
        sizes.append(len(a))
        return [a + b, a - b]

    np.testing.assert_array_equal(each_lot(both, a, b, batch=10), [a + b, a - b])
    assert sizes == [10, 10, 5]


def test_distinct_counts_rebuild_the_lots_or_decline_a_large_table():
    random = np.random.default_rng(1)
    trials = random.integers(0, 6, 500)
    successes = random.integers(0, trials + 1)
    y, n, codes = distinct_counts(successes, trials)
    assert len(y) == 21
    np.testing.assert_array_equal([y[codes], n[codes]], [successes, trials])
    assert distinct_counts(np.array([1]), np.array([10**12])) is None


@given(st.lists(st.integers(-5, 30), min_size=1, max_size=8))
def test_first_true_is_bisection(targets):
    found = first_true(lambda k: k >= np.array(targets), np.zeros(len(targets)), 20)
    assert found.tolist() == [bisect.bisect_left(range(21), target) for target in targets]
