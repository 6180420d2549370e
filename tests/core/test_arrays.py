import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from priorwise.core.arrays import distinct, distinct_rows

ROWS = st.lists(
    st.tuples(st.integers(-1, 2), st.sampled_from([0.5, 2.0, -1.0]), st.booleans()), min_size=1
)


@given(ROWS, st.booleans())
def test_kinds_are_those_of_the_rows_as_tuples(rows, sort):
    codes, numbers, flags = zip(*rows, strict=True)
    columns = [np.array(codes, np.int8), np.array(numbers), np.array(flags)]
    example, kind = distinct(columns, len(rows), sort=sort)
    expected = sorted(set(rows)) if sort else list(dict.fromkeys(rows))
    assert example.tolist() == [rows.index(row) for row in expected]
    assert [expected[at] for at in kind] == rows


def test_more_columns_than_one_key_can_hold():
    rows = np.random.default_rng(1).integers(-1, 100, (50, 40), dtype=np.int8)[np.arange(80) % 50]
    example, kind = distinct(rows.T, 80, sort=True)
    assert np.array_equal(rows[example], np.unique(rows, axis=0))
    assert np.array_equal(rows[example][kind], rows)


def test_categories_keep_their_own_order():
    doses = pd.Categorical(["high", "low", "high"], ["low", "high"])
    rows, kind = distinct_rows(pd.DataFrame({"dose": doses}))
    assert (rows["dose"].tolist(), kind.tolist()) == (["low", "high"], [1, 0, 1])
