import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw


def test_strips_on_a_local_dask_cluster(recipe, tmp_path):
    species = pw.examples.species_network()
    pytest.importorskip("distributed")
    pw.write_network(species, tmp_path / "net.json")
    np.save(tmp_path / "size.npy", [[5, 50], [np.nan, 10], [5, 5]])
    np.save(tmp_path / "barriers.npy", np.uint8([[0, 1], [1, 2], [2, 0]]))
    (tmp_path / "classes.txt").write_text("S\ns0, s1\n0, 10, Inf\nB\nb0, b1, b1\n0, 1, 2\n")
    layers = ["--layer", "S=size.npy", "--layer", "B=barriers.npy", "--classes", "classes.txt"]
    recipe("raster_map.py", "net.json", "C", *layers, "--chunk", "2", "--dask", "--workers", "2")
    cells = [("s0", "b0"), ("s1", "b1"), (None, "b1"), ("s1", "b1"), ("s0", "b1"), ("s0", "b0")]
    expected = [species.query("C", {"S": size, "B": barrier})["c0"] for size, barrier in cells]
    assert_allclose(np.load(tmp_path / "figures/raster_map.npy")[0].ravel(), expected, rtol=1e-6)


def test_the_conwy_rasters_are_aligned_and_mapped(recipe, tmp_path, shared):
    tifffile = pytest.importorskip("tifffile")
    folder, model = shared / "networks/cases", shared / "networks/dne/LandUseChange.dne"
    files = {"CurrentLULC": "ConwyLU", "Slope": "ConwySlope", "LegalStatus": "ConwyStatus"}
    layers = [f"--layer={node}={folder / name}.tif" for node, name in files.items()]
    recipe("raster_map.py", model, "FinalLULC", *layers, "--classes", folder / "LUclasses.txt")
    found = tifffile.imread(tmp_path / "figures/raster_map.tif")
    cover, slope, status = (tifffile.imread(folder / f"{name}.tif") for name in files.values())
    assert found.shape == (3, *cover.shape)
    assert np.isnan(found[:, 0, 0]).all()
    net = pw.read_network(model)
    for row in range(60, 160, 5):
        # The slope grid starts 3.5 cells west and 22.5 north; the status grid has 220 m cells.
        degrees = slope[row + 23, 84]
        given = {
            "CurrentLULC": {1: "other", 2: "forest", 3: "arable"}[cover[row, 80]],
            "Slope": "flat" if degrees < 1 else "moderate" if degrees < 7 else "steep",
            "LegalStatus": {1: "protected", 3: "private", 4: "public"}.get(
                status[int((row + 0.5) / 1.1), 73]
            ),
        }
        assert_allclose(found[:, row, 80], net.query("FinalLULC", given), atol=1e-6)
