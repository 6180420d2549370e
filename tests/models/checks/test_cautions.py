"""A ReliabilityWarning that a test does not expect is an error, so silence is tested too."""

import numpy as np
import pandas as pd
import pytest

import priorwise as pw

PLATES = pw.examples.orobanche()


def fitted(data, **options):
    trial = pw.Trial(pd.DataFrame(data), successes="germinated", trials="sown", **options)
    return pw.sample(trial, seed=1, progress=False)


@pytest.mark.parametrize(
    "prior",
    [
        pw.Priors(germination_sd=0.02),
        pw.Priors(germination_sd=0.1),
        pw.Priors(germination=0.99, germination_sd=0.1),
        pw.Priors(germination=0.95, germination_sd=0.4),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_a_tight_prior_is_named(prior):
    fit = fitted(PLATES, formula="genotype * extract", prior=prior)
    with pytest.warns(pw.ReliabilityWarning, match="the prior"):
        assert len(fit.estimate().notes) == 4


def test_a_mild_prior_is_not():
    prior = pw.Priors(germination=0.7, germination_sd=1.5)
    assert not fitted(PLATES, formula="genotype * extract", prior=prior).estimate().notes


def test_only_the_treatments_with_two_seeds_or_fewer_are_named():
    counts = {"germinated": [0, 0, 1, 2, 1, 0, 7, 20, 24], "sown": [0, 1, 1, 2, 2, 10, 10, 50, 50]}
    fit = fitted({"lot": list("abcdefghh"), **counts}, formula="lot")
    with pytest.warns(pw.ReliabilityWarning, match="needs more data"):
        assert sorted(fit.estimate().notes) == [0, 1, 2, 3, 4]
    assert not fit.predict(trials=10, at={"lot": "h"}).notes


def test_no_replicates_are_named():
    fit = fitted({"lot": ["a", "b"], "germinated": [70, 40], "sown": 100}, formula="lot")
    with pytest.warns(pw.ReliabilityWarning, match="Every row: no treatment has two dishes"):
        fit.estimate()
    with pytest.warns(pw.ReliabilityWarning, match="SD between dishes"):
        fit.estimate("variation")


def test_none_against_all_is_settled_by_the_data():
    data = {"lot": np.repeat(["dead", "live"], 4), "germinated": np.repeat([0, 50], 4), "sown": 50}
    germination = fitted(data, formula="lot").estimate()
    assert not germination.notes
    table = germination.summary()
    assert table.loc["dead", "median"] < 0.01 < 0.99 < table.loc["live", "median"]
    assert germination.contrast("dead").above(0.8) > 0.99


def test_one_lot_of_each_variety_cannot_speak_for_the_variety():
    fit = fitted(PLATES.assign(lot=PLATES["genotype"]), formula="genotype", groups="lot")
    with pytest.warns(pw.ReliabilityWarning, match="only one lot"):
        fit.estimate(at={"genotype": "O73"})
    with pytest.warns(pw.ReliabilityWarning, match="SD between groups"):
        fit.estimate("variation")
    assert not fit.estimate(by="lot").notes


@pytest.mark.parametrize(
    "options", [{"germination": 90}, {"germination_sd": 0}, {"dish_sd": 5}, {"group_sd": "wide"}]
)
def test_an_impossible_prior_is_refused(options):
    with pytest.raises(pw.InputError, match=f"the prior's {next(iter(options))}"):
        pw.Priors(**options)
