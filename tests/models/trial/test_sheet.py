import numpy as np
import pandas as pd
import pytest

import priorwise as pw

PLATES = pw.examples.orobanche()
COUNTS = {"successes": "germinated", "trials": "sown"}


def seeds():
    rows = PLATES.loc[PLATES.index.repeat(PLATES["sown"])]
    up = rows.groupby("plate").cumcount() < rows["germinated"]
    return rows.assign(up=np.where(up, "Yes", "no")).sample(frac=1, random_state=1)


def assert_same_model(first, second):
    for name, values in first.inputs().items():
        np.testing.assert_array_equal(values, second.inputs()[name], err_msg=name)


@pytest.mark.parametrize("options", [{}, {"formula": "extract", "groups": "genotype"}])
def test_one_row_per_seed_is_the_same_model_as_counts(options):
    options = {"formula": "genotype * extract", **options}
    by_seed = pw.Trial(seeds(), successes="up", dish="plate", **options)
    assert_same_model(pw.Trial(PLATES, **COUNTS, **options), by_seed)
    assert by_seed.observations().index.tolist() == [str(plate) for plate in range(1, 22)]


def test_dish_numbers_that_restart_in_each_treatment_are_not_pooled():
    data = seeds().assign(rep=lambda rows: (rows["plate"] - 1) % 6)
    options = {"successes": "up", "formula": "genotype * extract"}
    with pytest.raises(pw.InputError, match=r"dish=\['rep', 'genotype'\]"):
        pw.Trial(data, dish="rep", **options)
    trial = pw.Trial(data, dish=["rep", "genotype", "extract"], **options)
    assert sorted(trial.observations()["trials"]) == sorted(PLATES["sown"])


@pytest.mark.parametrize(
    "index",
    [
        [0] * 21,
        range(100, 79, -1),
        list("abc") * 7,
        pd.MultiIndex.from_frame(PLATES[["genotype", "extract"]]),
        pd.date_range("2020-01-01", periods=21),
    ],
    ids=["constant", "reversed", "repeated", "multi", "dates"],
)
def test_the_index_does_not_matter(index):
    options = {**COUNTS, "formula": "extract + log(plate)", "groups": "genotype"}
    assert_same_model(pw.Trial(PLATES, **options), pw.Trial(PLATES.set_axis(index), **options))
    spoilt = PLATES.assign(plate=range(-1, 20)).set_axis(index)
    with pytest.raises(pw.InputError, match="plate is -1, which has no log"):
        pw.Trial(spoilt, **options)


def test_nullable_types_and_one_number_of_seeds():
    options = {"successes": "germinated", "formula": "extract + sqrt(plate)"}
    plain = pw.Trial(PLATES.assign(sown=90), trials="sown", **options)
    assert_same_model(plain, pw.Trial(PLATES.convert_dtypes(), trials=90, **options))


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"germinated": [0.7] + [0] * 20}, {}, "row 0: germinated is 0.7.*not a proportion"),
        ({"germinated": [0] * 20 + [8]}, {}, r"row 20: .*more than sown \(7\)"),
        ({"sown": [np.nan] + [90] * 20}, {}, "row 0: sown is missing"),
        ({"germinated": 0, "sown": 0}, {}, "nothing to fit"),
        ({"lot": [None] + ["a", "b"] * 10}, {"groups": "lot"}, "row 0: lot is missing"),
        ({"lot": "a"}, {"groups": "lot"}, "same in every row"),
        ({"lot": PLATES["extract"]}, {"groups": ["lot", "extract"]}, "same groups"),
        ({"germinated": 1}, {"trials": None}, "give dish="),
        ({}, {"trials": None}, "number of seeds as trials="),
        ({}, {"trials": "germinated"}, "both germinated"),
        ({}, {"trials": 2.5}, "whole number"),
        ({}, {"formula": "germinated"}, "cannot also explain"),
        ({}, {"formula": "extract", "groups": "extract"}, "both formula and groups"),
        ({}, {"dish": "extract"}, "used twice"),
        ({}, {"link": "logistic"}, "Did you mean 'logit'"),
        ({}, {"prior": pw.Beta(1, 1)}, "pw.Priors"),
        ({}, {"prior": pw.Priors(group_sd=1)}, "has no group_sd"),
    ],
)
def test_bad_input_names_its_cause(changes, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.Trial(PLATES.assign(**changes), **{**COUNTS, **options})


def test_percentages_are_refused(shared):
    data = pw.read_data(shared / "germination/carlson_percent.csv")
    with pytest.raises(pw.InputError, match=r"rows 2, 3.*percent_of_control.*cannot be analysed"):
        pw.Trial(data, successes="percent_of_control", formula="gen + nacl")


def test_gaps_are_refused_by_their_rows_in_the_sheet(shared):
    path = shared / "germination/sylvan.csv"
    first = pd.read_csv(path)["light"].isna().idxmax() + 2
    with pytest.raises(pw.InputError, match=rf"rows {first}, .*sylvan.csv: light is missing"):
        pw.Trial(pw.read_data(path), **COUNTS, formula="light", groups="species")
