"""Simulated series in water potential and temperature, with three dishes of 25 or 50 in each.

Dishes vary by 0.25 logits and by 7% in speed. Unlike in the model, their water potentials also
stray by 0.02 MPa, and their temperatures by 0.2 degrees.
"""

import numpy as np
from calibration_courses import DISH_SD, SPEED_SD
from calibration_simulation import Experiment, dish_shares, estimate, layout, new_seeds, scores
from scipy.special import ndtr

import priorwise as pw

DAYS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21])


def hydrotime(rng, base=-0.9):
    sheet = layout(psi=[0, -0.2, -0.4, -0.6, -0.8, -1.0], dish=3)
    time, psi = _times(rng, sheet), _strayed(rng, sheet["psi"], 0.02)
    model = _model(rng, sheet, 50, ndtr((psi - 2 / time - base) / 0.25), water="psi")
    names = ["base_water_potential", "base_water_potential_sd", "hydrotime", "maximum"]
    return Experiment(model, _constants(names, [base, 0.25, 2, 0.9]))


def thermal_time(rng):
    sheet = layout(temp=[6, 10, 15, 20, 25, 29, 32, 35], dish=3)
    time, temp = _times(rng, sheet), _strayed(rng, sheet["temp"], 0.2)
    z = np.minimum(np.log(time * (temp - 2) / 60) / 0.3, (36 - temp - 18 / time) / 2)
    model = _model(rng, sheet, 50, ndtr(z), temperature="temp")
    names = ["base_temperature", "thermal_time", "optimum_temperature", "ceiling_temperature"]
    return Experiment(model, _constants(names, [2, 60, (36 + 0.3 * 2) / 1.3, 36]))


def hydrothermal_time(rng):
    sheet = layout(temp=[10, 15, 20, 25, 30], psi=[0, -0.3, -0.6], dish=2)
    time = _times(rng, sheet)
    temp, psi = _strayed(rng, sheet["temp"], 0.2), _strayed(rng, sheet["psi"], 0.02)
    base = -1.1 + 0.08 * np.maximum(temp - 21, 0)
    curves = ndtr((psi - 45 / (temp - 3) / time - base) / 0.3)
    model = _model(rng, sheet, 25, curves, water="psi", temperature="temp")
    names = ["base_water_potential", "base_temperature", "hydrothermal_time", "optimum_temperature"]
    questions = _constants(names, [-1.1, 3, 45, 21])
    untested = 0.9 * ndtr((-0.45 - 45 / 15 / 7 + 1.1) / 0.3)
    at = {"temp": 18, "psi": -0.45}
    questions["germination between those tested"] = estimate(untested, "germination", time=7, at=at)
    return Experiment(model, questions)


def toxic_salt(rng):
    """The osmoticum also kills seeds, as salt does, which no threshold explains."""
    sheet = layout(psi=[0, -0.2, -0.4, -0.6, -0.8, -1.0], dish=3)
    psi = sheet[["psi"]].to_numpy()
    curves = np.exp(1.2 * psi) * ndtr((psi - 3 / _times(rng, sheet) + 1.6) / 0.2)
    model = _model(rng, sheet, 50, curves, water="psi")
    return Experiment(model, _constants(["base_water_potential"], [-1.6]))


def _times(rng, sheet):
    return DAYS / rng.lognormal(0, SPEED_SD, (len(sheet), 1))


def _strayed(rng, values, sd):
    return rng.normal(values, sd)[:, None]


def _model(rng, sheet, seeds, curves, **options):
    new = new_seeds(rng, seeds, dish_shares(rng, np.full(len(sheet), 0.9), DISH_SD), curves)
    return pw.Threshold(scores(new, sheet, seeds, DAYS), **options)


def _constants(names, values):
    return {name: estimate(value, name) for name, value in zip(names, values, strict=True)}
