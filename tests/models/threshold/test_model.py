"""The threshold models' equations against SciPy, and what they refuse. Nothing here samples."""

import numpy as np
import pandas as pd
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import special, stats

import priorwise as pw
from priorwise.models.backend import UNCOMPILED

DAYS = np.array([1, 2, 3, 5, 8, 12, 20])
GUMBEL = stats.gumbel_r(scale=np.sqrt(6) / np.pi)
THRESHOLDS = {
    "normal": stats.norm.cdf,
    "logistic": stats.logistic(scale=np.sqrt(3) / np.pi).cdf,
    "gumbel": lambda z: GUMBEL.cdf(z + GUMBEL.median()),
}
WATER = {"base_water_potential": -0.9, "base_water_potential_sd": 0.25}
KINDS = {
    "hydrotime": (
        {"water": "psi"},
        {"hydrotime": 2, **WATER},
        lambda t, psi, temp: (psi - 2 / t + 0.9) / 0.25,
    ),
    "thermal time": (
        {"temperature": "temp"},
        {"thermal_time": 60, "thermal_time_sd": 0.3, "base_temperature": 2},
        lambda t, psi, temp: np.log(t * (temp - 2) / 60) / 0.3,
    ),
    "whole range": (
        {"temperature": "temp"},
        {
            "thermal_time": 60,
            "thermal_time_sd": 0.3,
            "base_temperature": 2,
            "ceiling_temperature": 36,
            "ceiling_temperature_sd": 2,
            "thermal_time_ratio": 0.3,
        },
        lambda t, psi, temp: np.minimum(
            np.log(t * (temp - 2) / 60) / 0.3, (36 - temp - 18 / t) / 2
        ),
    ),
    "hydrothermal time": (
        {"water": "psi", "temperature": "temp"},
        {
            "hydrothermal_time": 45,
            **WATER,
            "base_temperature": 2,
            "optimum_temperature": 23,
            "water_potential_rise": 0.05,
        },
        lambda t, psi, temp: (psi - 45 / (temp - 2) / t + 0.9 - 0.05 * (temp - 23).clip(0)) / 0.25,
    ),
}


def sheet(kind, distribution="normal", seeds=200):
    """Simulated, with 90% of the seeds able to germinate."""
    rows = pd.MultiIndex.from_product([[0, -0.3, -0.6], [8, 13, 18, 29, 33]], names=["psi", "temp"])
    rows = rows.to_frame(index=False)
    z = KINDS[kind][2](DAYS, rows[["psi"]].to_numpy(), rows[["temp"]].to_numpy())
    chances = np.diff(0.9 * THRESHOLDS[distribution](z), prepend=0, append=1)
    counts = np.random.default_rng(1).multinomial(seeds, chances)
    return rows.join(pd.DataFrame(counts[:, :-1], columns=[f"Day{day}" for day in DAYS]))


def model_of(kind, data=None, **options):
    scores = pw.Scores.wide(sheet(kind) if data is None else data, counts="new", trials=200)
    return pw.Threshold(scores, **KINDS[kind][0] | options)


def known(model, kind):
    """Two draws, both at the true values."""
    values = {"logit_maximum": special.logit(0.9)}
    for name, value in KINDS[kind][1].items():
        is_logged = f"log_{name}_coefficients" in model.reported
        values |= {f"log_{name}": np.log(value)} if is_logged else {name: value}
    return {f"{name}_coefficients": np.full((1, 2, 1), 1.0 * of) for name, of in values.items()}


def answer(model, kind, quantity, **options):
    return model.estimate(known(model, kind), None, quantity=quantity, **options).draws[0, 0]


@pytest.mark.parametrize("distribution", THRESHOLDS)
@pytest.mark.parametrize("kind", KINDS)
def test_germination_and_its_times_follow_the_equations(kind, distribution):
    model = model_of(kind, distribution=distribution, dish_variation=False)
    at = {"psi": -0.1, "temp": 30}
    at = {name: at[name] for name in KINDS[kind][0].values()}

    def up(time):
        return 0.9 * THRESHOLDS[distribution](KINDS[kind][2](time, -0.1, np.array(30)))

    # The corners are rounded, which moves a share by under a tenth of a point.
    found = answer(model, kind, "germination", time=DAYS, at=at)
    assert found == pytest.approx(up(DAYS), abs=1e-3)
    final = answer(model, kind, "maximum", at=at)
    assert final == pytest.approx(up(1e9), abs=1e-3)
    assert up(answer(model, kind, "t20", at=at)) == pytest.approx(0.2 * final, abs=1e-3)
    assert up(1 / answer(model, kind, "rate", at=at)) == pytest.approx(final / 2, abs=1e-3)
    assert up(answer(model, kind, "time_to", share=0.6, at=at)) == pytest.approx(0.6, abs=1e-3)
    assert answer(model, kind, "time_to", share=0.95, at=at) == np.inf
    assert answer(model, kind, "maximum") == pytest.approx(0.9)


@pytest.mark.parametrize("temp", [1, 45])
@pytest.mark.parametrize("kind", ["whole range", "hydrothermal time"])
def test_beyond_its_thresholds_a_lot_does_not_germinate(kind, temp):
    model = model_of(kind, dish_variation=False)
    at = {name: {"psi": -0.6, "temp": temp}[name] for name in KINDS[kind][0].values()}
    assert answer(model, kind, "maximum", at=at) == pytest.approx(0, abs=1e-3)
    assert answer(model, kind, "time_to", share=0.1, at=at) == np.inf
    assert "hardly any" in model.estimate(known(model, kind), None, quantity="t50", at=at).notes[0]


def test_the_likelihood_is_multinomial_and_a_stray_seed_is_possible():
    data = sheet("hydrotime")
    data.loc[14, "Day1"] += 1
    model = model_of("hydrotime", data, dish_variation=False)
    z = KINDS["hydrotime"][2](DAYS, data[["psi"]].to_numpy(), None)
    up = 0.9 * (0.999 * stats.norm.cdf(z) + 0.001 * DAYS / (DAYS + 5))
    counts = np.column_stack([data.iloc[:, 2:], 200 - data.iloc[:, 2:].sum(axis=1)])
    expected = stats.multinomial.logpmf(counts, 200, np.diff(up, prepend=0, append=1))
    draws, stated = known(model, "hydrotime"), remove_value_transforms(model.to_pymc())
    assert model.log_likelihood(draws)[0][0, 0] == pytest.approx(expected)
    logp = stated.compile_logp(stated.observed_RVs, sum=False, mode=UNCOMPILED)
    assert logp({name: of[0, 0] for name, of in draws.items()})[0] == pytest.approx(expected)


def test_the_optimum_is_where_the_median_seed_is_fastest_and_the_ceiling_where_it_stops():
    model, temps = model_of("whole range", dish_variation=False), np.linspace(8, 33, 251)
    times = answer(model, "whole range", "time_to", share=0.45, at={"temp": temps})
    optimum = answer(model, "whole range", "optimum_temperature")
    assert optimum == pytest.approx(temps[times.argmin()], abs=0.1)
    model = model_of("hydrothermal time", dish_variation=False)
    at = {"temp": answer(model, "hydrothermal time", "ceiling_temperature"), "psi": 0}
    assert answer(model, "hydrothermal time", "maximum", at=at) == pytest.approx(0.45, abs=1e-3)


def test_temperatures_above_the_optimum_are_modelled_only_where_the_data_reach_them():
    for kind in ("whole range", "hydrothermal time"):
        assert model_of(kind).setup.curve.above_optimum
        assert not model_of(kind, sheet(kind).query("temp < 20")).setup.curve.above_optimum
    model = model_of("thermal time")
    optimum = model.estimate(known(model, "thermal time"), None, quantity="optimum_temperature")
    assert optimum.summary()[["lower", "upper"]].to_numpy().tolist() == [[29, np.inf]]
    assert "only a bound" in optimum.notes[0]


def test_priors_follow_the_clocks_unit():
    data = sheet("hydrotime")
    in_hours = data.rename(columns={f"Day{day}": f"{24 * day} h" for day in DAYS})
    days, hours = (model_of("hydrotime", each).prior for each in (data, in_hours))
    assert hours == days | {"hydrotime": (24 * days["hydrotime"][0], days["hydrotime"][1])}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda psi: -psi, {}, "psi .* is 0.3, which is above 0.* Add the minus"),
        (lambda psi: 1000 * psi, {}, "psi .* is -300.* Give it in MPa"),
        (lambda psi: 0 * psi - 0.4, {}, "psi is -0.4 in every dish"),
        (lambda psi: psi + 293, {"water": None, "temperature": "psi"}, "Give it in °C"),
        (None, {"water": None}, "Name the column"),
        (None, {"temperature": "psi"}, "are both psi"),
        (None, {"formula": "psi"}, "has psi already"),
        (None, {"distribution": "gumble"}, "Did you mean 'gumbel'"),
        (None, {"above_optimum": True}, "needs temperature"),
        (None, {"prior": {"hydrotime": (-1, 1)}}, "the prior's hydrotime"),
        (None, {"prior": {"base_temperature": (0, 1)}}, "unknown prior"),
        (None, {"prior": pw.Priors()}, "Give a dict"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, options, message):
    data = sheet("hydrotime")
    with pytest.raises(pw.InputError, match=f"(?i){message}"):
        model_of("hydrotime", data.assign(psi=change(data["psi"])) if change else data, **options)
