from types import SimpleNamespace

import numpy as np
import pyarrow
import pytest

from priorwise.chains import nuts


def normal(point):
    return -point @ point / 2, -point


@pytest.mark.parametrize("keeps_warmup", [True, False])
def test_warmup_is_told_by_its_column_and_not_by_its_place(keeps_warmup, monkeypatch):
    settings = nuts.Settings(draws=30, tune=50, chains=2, seed=1)

    def draws():
        return nuts.run_density(normal, lambda seed: np.ones(2), settings)[0]

    expected, wait = draws(), vars(nuts)["_wait"]

    def trimmed(*arguments):
        start = 0 if keeps_warmup else settings.tune
        parts = wait(*arguments).get_arrow_trace()
        kept = [[pyarrow.record_batch(chain).slice(start) for chain in part] for part in parts]
        return SimpleNamespace(get_arrow_trace=lambda: kept)

    monkeypatch.setattr(nuts, "_wait", trimmed)
    assert expected.shape == (2, 30, 2)
    assert np.array_equal(draws(), expected)
