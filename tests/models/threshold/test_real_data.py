"""Default fits beside maximum-likelihood fits of the same equations, which have no dish effects."""

import pytest

import priorwise as pw

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")]

REFERENCES = {
    "rape": {"hydrotime": 0.769, "base_water_potential": -0.950, "maximum": 0.959},
    "barley": {
        "base_temperature": -2.81,
        "thermal_time": 57.6,
        "ceiling_temperature": 33.1,
        "maximum": 0.924,
    },
    "hordeum": {
        "hydrothermal_time": 860,
        "base_temperature": 0.68,
        "optimum_temperature": 8.4,
        "base_water_potential": -1.90,
        "water_potential_rise": 0.076,
        "base_water_potential_sd": 0.330,
        "maximum": 0.925,
    },
}


def fitted(shared, name):
    data = pw.read_data(shared / "germination" / f"{name}.csv")
    named = {"water": "psi", "temperature": "temp"}
    named = {option: column for option, column in named.items() if column in data}
    counts = {"start": "start", "end": "end", "count": "count", "dish": ["dish", *named.values()]}
    return pw.sample(pw.Threshold(pw.Scores.intervals(data, **counts), **named), seed=1)


@pytest.mark.parametrize("name", REFERENCES)
def test_the_intervals_hold_the_reference_values(shared, name):
    fit = fitted(shared, name)
    assert pw.diagnose(fit).passed
    for quantity, value in REFERENCES[name].items():
        row = fit.estimate(quantity).summary().iloc[0]
        assert row["lower"] < value < row["upper"], quantity


def test_the_data_do_not_determine_the_optimum_of_phalaris(shared):
    assert "do not determine" in fitted(shared, "phalaris").estimate("optimum_temperature").notes[0]
