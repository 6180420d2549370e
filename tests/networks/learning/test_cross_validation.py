import numpy as np
import pandas as pd
import pytest

import priorwise as pw


@pytest.fixture
def cases():
    rng = np.random.default_rng(1)
    kind = rng.permutation(["a"] * 20 + ["b"] * 10)
    return pd.DataFrame({"kind": kind, "size": rng.normal(kind == "a"), "site": np.arange(30) % 6})


@pytest.fixture
def spy():
    def model(cases, target, **options):
        model.calls.append((cases, options))
        return pw.naive_bayes(cases, target, **options)

    model.calls = []
    return model


def test_leaving_one_out_equals_a_loop_with_the_binning_inside(cases):
    test = pw.cross_validate(pw.naive_bayes, "kind", cases, folds=30, bins=3, seed=1)
    loop = [
        pw.naive_bayes(cases.drop(row), "kind", bins=3).predict("kind", cases.loc[[row]])
        for row in cases.index
    ]
    pd.testing.assert_frame_equal(test.predictions, pd.concat(loop), check_index_type=False)
    assert test.actual.tolist() == cases["kind"].tolist()


def test_a_network_is_learnt_again_in_each_fold(species):
    cases = pw.simulate(species, 12, gaps=0.2, seed=1)
    test = pw.cross_validate(species, "D", cases, folds=cases["D"].count(), experience=2, seed=1)
    rows = cases.index[cases["D"].notna()]
    loop = [
        pw.learn(species, cases.drop(n), experience=2).predict("D", cases.loc[[n]]) for n in rows
    ]
    np.testing.assert_allclose(test.predictions, pd.concat(loop))


def test_noise_is_no_better_than_chance():
    rng = np.random.default_rng(2)
    noise = pd.DataFrame(rng.normal(size=(100, 60))).add_prefix("x").assign(kind=[0, 1] * 50)
    assert pw.evaluate(pw.naive_bayes(noise, "kind"), "kind", noise).accuracy > 0.9
    assert pw.cross_validate(pw.naive_bayes, "kind", noise, folds=4, seed=1).accuracy < 0.65


def test_folds_are_stratified_and_seeded(cases, spy):
    first = pw.cross_validate(spy, "kind", cases, folds=5, seed=1)
    assert [seen["kind"].value_counts().tolist() for seen, _ in spy.calls] == [[16, 8]] * 5
    assert first.log_loss == pw.cross_validate(spy, "kind", cases, folds=5, seed=1).log_loss
    assert first.log_loss != pw.cross_validate(spy, "kind", cases, folds=5, seed=2).log_loss


def test_groups_stay_together_and_are_no_feature(cases, spy):
    pw.cross_validate(spy, "kind", cases, folds=3, groups="site", seed=1)
    assert len(spy.calls) == 3
    for seen, _ in spy.calls:
        assert "site" not in seen
        assert set(cases["site"][seen.index]).isdisjoint(cases["site"].drop(seen.index))


def test_a_table_of_counts_is_dealt_out_as_its_cases_would_be(spy):
    counts = {"kind": ["a", "a", "b", "b"], "red": [True, False] * 2, "n": [40, 10, 10, 40]}
    test = pw.cross_validate(spy, "kind", counts, weights="n", seed=1)
    assert test.confusion.to_numpy().tolist() == [[40, 10], [10, 40]]
    assert {tuple(options["weights"]) for _, options in spy.calls} == {(36, 9, 9, 36)}


def test_a_label_or_class_that_a_fold_never_saw(cases):
    cases = cases.assign(coat=["rare"] + ["usual"] * 29, kind=["lone", *cases["kind"][1:]])
    test = pw.cross_validate(pw.naive_bayes, "kind", cases, seed=1)
    assert np.isfinite(test.log_loss)
    assert "never learnt from was a gap, in coat" in repr(test)


def test_a_warning_is_given_once_for_all_folds(cases):
    with pytest.warns(pw.ReliabilityWarning, match="'id' is headed like an identifier") as caught:
        pw.cross_validate(pw.naive_bayes, "kind", cases.assign(id=range(30)), seed=1)
    assert len(caught) == 1


def test_bad_input(cases, species):
    with pytest.raises(pw.InputError, match="has been learnt already"):
        pw.cross_validate(pw.naive_bayes(cases, "kind"), "kind", cases)
    with pytest.raises(pw.InputError, match="6 groups allow at most 6"):
        pw.cross_validate(pw.naive_bayes, "kind", cases, groups="site")
    with pytest.raises(pw.InputError, match=r"Give a Network or pw\.naive_bayes"):
        pw.cross_validate(cases, "kind", cases)
    with pytest.raises(pw.InputError, match="No column gives the actual state of D"):
        pw.evaluate(species, "D", {"S": ["s0"]})
    with pytest.raises(pw.InputError, match="nothing to score"):
        pw.evaluate(species, "D", {"S": ["s0"], "D": [None]})
