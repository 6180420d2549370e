import gc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import priorwise as pw
from priorwise.mcmc import storage


@pytest.fixture(scope="module")
def saved(trial_fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("fits") / "trial.nc"
    trial_fit.save(path)
    return path


def test_a_loaded_fit_answers_as_before(trial_fit, saved):
    loaded = pw.load_fit(saved)
    for ask in (
        lambda fit: fit.estimate().summary(),
        lambda fit: fit.predict(trials=20).summary(),
        lambda fit: pw.diagnose(fit).table,
        lambda fit: pw.ppc(fit).table,
    ):
        pd.testing.assert_frame_equal(ask(loaded), ask(trial_fit))
    assert (loaded.settings, loaded.versions) == (trial_fit.settings, trial_fit.versions)
    assert loaded.model.describe() == trial_fit.model.describe()


def test_other_programs_can_open_it(saved, trial_fit):
    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        assert tree.attrs["format_version"] == 2
        assert np.array_equal(tree["posterior"]["dish_sd"], trial_fit.idata["posterior"]["dish_sd"])


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index(["a/b", "Ünï", "=1+1"], name="seed/lot"),
        pd.Index([10, 2, 1]),
        pd.Index([True, False, "None"]),
        pd.CategoricalIndex(["x", "y", "z"], name="lot"),
        pd.to_datetime(["2024-01-02", "2024-03-04", "2025-01-01"]),
        pd.MultiIndex.from_arrays([["a", "a", "b"], [0.5, 1.5, 0.5]], names=["kind", "dose"]),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_labels_and_priors_survive(labels, tmp_path):
    lots = pw.Proportion(pd.Series([3, 5, 7], labels), 12, prior=pw.Beta([1, 2, 3], 2))
    pw.sample(lots, seed=1).save(tmp_path / "lots.nc")
    loaded = pw.load_fit(tmp_path / "lots.nc")
    assert loaded.estimate().labels.tolist() == labels.tolist()
    assert loaded.estimate().labels.names == labels.names
    assert loaded.model.prior == lots.prior


def test_any_damage_is_an_error(saved, tmp_path):
    whole, rng = saved.read_bytes(), np.random.default_rng(1)
    versions = [b"", b"plate,sown\n1,2\n", whole[:100], whole[: len(whole) // 2], whole[:-1]]
    for at in rng.integers(len(whole), size=30):
        versions.append(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
    for content in versions:
        (tmp_path / "bad.nc").write_bytes(content)
        with pytest.raises(pw.InputError, match=r"bad\.nc is damaged"):
            pw.load_fit(tmp_path / "bad.nc")
    with pytest.raises(pw.InputError, match="No such file"):
        pw.load_fit(tmp_path / "absent.nc")


def test_a_newer_version_is_refused(lot_fit, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "VERSION", 3)
        lot_fit.save(tmp_path / "new.nc")
    with pytest.raises(pw.InputError, match="format version 3"):
        pw.load_fit(tmp_path / "new.nc")


def test_a_stored_formula_runs_no_code(trial, trial_fit, tmp_path, monkeypatch):
    record = {**trial.record(), "formula": f"I(open({str(tmp_path / 'ran')!r}, 'w'))"}
    monkeypatch.setattr(pw.Trial, "record", lambda self: record)
    trial_fit.save(tmp_path / "crafted.nc")
    with pytest.raises(pw.InputError, match="Cannot load"):
        pw.load_fit(tmp_path / "crafted.nc")
    assert not (tmp_path / "ran").exists()


def test_a_write_that_fails_part_way_leaves_the_old_file_and_a_usable_fit(lot_fit, tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "fit.nc").write_bytes(b"old")
    # A limit on the size of files stands in for a full disk. Python ignores the signal for it.
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        with pytest.raises(pw.InputError, match=r"Cannot write .*fit\.nc: File too large"):
            lot_fit.save(tmp_path / "fit.nc")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    gc.collect()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    lot_fit.save(tmp_path / "fit.nc")
    assert np.array_equal(
        pw.load_fit(tmp_path / "fit.nc").estimate().draws, lot_fit.estimate().draws
    )
