"""Effects that differ between groups. The counts are made up or simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw


def layout(**levels):
    values = [range(of) if isinstance(of, int) else list(of) for of in levels.values()]
    return pd.MultiIndex.from_product(values, names=list(levels)).to_frame(index=False).assign(up=5)


def trial(data, **options):
    return pw.Trial(data, **{"successes": "up", "trials": 25, **options})


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (layout(g=4, a="xy", dish=2), {"formula": "a"}, ["g: a"]),
        (layout(g=4, a="xy", dish=2), {"formula": "a", "effects_vary": False}, []),
        (layout(g=4, a="xyz"), {"formula": "a"}, []),
        (layout(g=4, a="xyz"), {"formula": "a", "dish_variation": False}, ["g: a"]),
        (layout(g=4, a="xy", b="pqr"), {"formula": "a * b"}, ["g: a", "g: b"]),
        (layout(g=4, a="xy", b="pq", dish=2), {"formula": "a * b"}, ["g: a", "g: b", "g: a:b"]),
        (layout(g=4, t=5), {"formula": "t + I(t**2)"}, ["g: t"]),
        (layout(g=4, t=3), {"formula": "poly(t, 2)"}, []),
        (layout(a="xy", g=3, b="pq", dish=2), {"formula": "a * b", "groups": "a:g"}, ["a:g: b"]),
        (
            layout(g=4, a="xy", b="pqr"),
            {"formula": "a + b", "groups": ["g", "g:a"]},
            ["g: b"],
        ),
    ],
)
def test_an_effect_varies_where_the_design_can_show_it(data, options, expected):
    model = trial(data, **{"groups": "g", **options})
    assert [each.name for each in model.setup.predictor.varying] == expected


def test_the_prior_ignores_the_reference_level_the_order_of_rows_and_units():
    data = layout(g=3, a="xyz", t=[0, 1, 4], dish=2)
    other = data.assign(a=data["a"].map({"x": "z", "y": "x", "z": "y"}), t=1e4 - 50 * data["t"])
    covariances = []
    for rows, back in ((data, slice(None)), (other[::-1], slice(None, None, -1))):
        loadings = trial(rows, formula="a * t", groups="g").setup.predictor.contrasts.matrix
        covariances.append((loadings @ loadings.T).toarray()[back, back])
    np.testing.assert_allclose(*covariances, atol=1e-9)


@pytest.fixture(scope="module")
def species():
    data = layout(species=8, light=["dark", "light"], dish=4)
    means = [18, 8, 7, 18, 9, 20, 14, 6, 10, 22, 5, 15, 19, 12, 11, 21]
    data["up"] = np.repeat(means, 4) + np.tile([-2, 0, 0, 2], 16)
    return data, pw.sample(trial(data, formula="light", groups="species"), seed=1, progress=False)


def test_each_species_has_its_own_response(species):
    data, fit = species
    own = data.groupby(["species", "light"])["up"].mean() / 25
    np.testing.assert_allclose(
        fit.estimate(by=["species", "light"]).summary()["mean"], own, atol=0.04
    )
    paired = stats.sem(own.unstack().diff(axis=1)["light"])
    assert fit.estimate().contrast("dark").summary()["sd"].item() == pytest.approx(paired, rel=0.2)
    assert "species: light" in fit.estimate("variation").labels


def test_new_species_average_to_the_population(species):
    new, average = species[1].estimate("new_group").summary(), species[1].estimate().summary()
    assert (np.abs(new["mean"] - average["mean"]) < 4 * new["sd"] / np.sqrt(4000)).all()
    np.testing.assert_allclose(new["sd"], 0.2, atol=0.04)


def test_ppc_fails_if_their_response_is_shared(species):
    shared = trial(species[0], formula="light", groups="species", effects_vary=False)
    with pytest.warns(pw.ReliabilityWarning, match="leave out effects_vary=False"):
        pw.sample(shared, seed=1, progress=False)


def test_a_named_species_and_treatment_use_their_own_nested_group(species):
    data = species[0].query("not (species == 0 and light == 'dark')")
    model = trial(data, formula="light", groups=["species", "species:light"])
    fit = pw.sample(model, seed=1, progress=False)
    named = fit.estimate(by=["species", "light"]).draws
    np.testing.assert_allclose(named, fit.estimate(by="species:light").draws)
    untested = fit.estimate(at={"species": 0, "light": "dark"}).summary()
    assert untested["sd"].item() > 0.02
    assert untested["mean"].item() == pytest.approx(0.45, abs=0.1)


def test_nested_groups_are_numbered_afresh_and_survive_saving(tmp_path):
    data = layout(variety="AB", tray=[1, 2, 3], dish=2).assign(
        up=np.repeat([5, 15, 10, 17, 8, 12], 2)
    )
    fit = pw.sample(trial(data, formula="variety", groups="variety:tray"), seed=1, progress=False)
    trays = fit.estimate(by="tray")
    assert trays.labels.tolist() == ["A:1", "A:2", "A:3", "B:1", "B:2", "B:3"]
    fit.save(tmp_path / "fit.nc")
    assert str(pw.load_fit(tmp_path / "fit.nc").estimate(by="variety:tray")) == str(trays)
    with pytest.raises(pw.InputError, match="Did you mean 'tray'"):
        trial(data, groups="variety:try")


def test_too_many_effects_are_refused():
    with pytest.raises(pw.InputError, match="effects_vary=False"):
        trial(layout(g=1100, a=50, dish=2), formula="C(a)", groups="g")
