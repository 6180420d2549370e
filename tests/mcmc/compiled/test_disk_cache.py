from types import SimpleNamespace

import pytest

import priorwise as pw
from priorwise.mcmc.compiled import disk_cache
from priorwise.models.backend import pm, pytensor


@pytest.fixture
def folder(tmp_path, monkeypatch):
    config = SimpleNamespace(compiledir=tmp_path, floatX="float64")
    elsewhere = SimpleNamespace(config=config, dprint=pytensor.dprint, __version__="")
    monkeypatch.setattr(disk_cache, "pytensor", elsewhere)
    return tmp_path / "priorwise"


def normal(sd):
    with pm.Model() as model:
        pm.Normal("x", 0, sd)
    return model


def test_one_entry_serves_any_data_and_no_other_graph(folder):
    assert disk_cache.cached(pw.Proportion(7, 10).sampler_graph(), lambda: "lots") == "lots"
    assert disk_cache.cached(pw.Proportion([1, 2], 9).sampler_graph(), lambda: "again") == "lots"
    assert disk_cache.cached(normal(1.1), lambda: "narrow") == "narrow"
    assert disk_cache.cached(normal(1.1000001), lambda: "wider") == "wider"


def test_a_damaged_entry_is_built_again(folder):
    disk_cache.cached(normal(1), lambda: "first")
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-3])
    assert disk_cache.cached(normal(1), lambda: "second") == "second"
    assert disk_cache.cached(normal(1), lambda: "third") == "second"


def test_the_cache_is_bounded(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "_MAX_KEPT", 2)
    for sd in range(1, 5):
        disk_cache.cached(normal(sd), lambda: "built")
    assert len(list(folder.iterdir())) == 2


def test_an_edit_in_any_subfolder_clears_the_cache(folder, tmp_path, monkeypatch):
    source = tmp_path / "models" / "parts" / "links.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(disk_cache, "_SOURCES", [tmp_path / "models"])
    for text in ("before", "after"):
        source.write_text(text)
        assert disk_cache.cached(normal(1), lambda text=text: text) == text
