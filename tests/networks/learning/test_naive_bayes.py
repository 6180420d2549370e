import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.naive_bayes import CategoricalNB

import priorwise as pw


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    kind = rng.integers(3, size=60)
    traits = rng.binomial(2, rng.uniform(0.2, 0.8, (3, 4))[kind])
    return pd.DataFrame(traits).add_prefix("t").assign(kind=np.array(["c", "a", "b"])[kind])


@pytest.mark.parametrize("prior", [1, 0.25])
def test_it_matches_scikit_learn(table, prior):
    traits, counts = (
        table.drop(columns="kind"),
        table["kind"].value_counts().sort_index().to_numpy() + prior,
    )
    theirs = CategoricalNB(alpha=prior, class_prior=counts / counts.sum()).fit(
        traits, table["kind"]
    )
    ours = pw.naive_bayes(table, "Kind", prior=prior).predict("kind", table)
    np.testing.assert_allclose(ours, theirs.predict_proba(traits), rtol=1e-10)


def test_soybean_keeps_every_row_and_class(shared):
    path = shared / "networks/cases/soybean_large.csv"
    net = pw.naive_bayes(path, "Class")
    assert (len(net.nodes), len(net.tables["Class"].states)) == (36, 19)
    assert net.training.cases == net.tables["Class"].experience - 19 == 683
    test = pw.cross_validate(pw.naive_bayes, "Class", path, seed=1)
    assert test.confusion.to_numpy().sum() == 683
    assert test.accuracy > 0.92
    assert "Overconfident" in repr(test)


def test_the_zoo_leaves_out_the_animals_names(shared):
    with pytest.warns(pw.ReliabilityWarning, match="like an identifier"):
        net = pw.naive_bayes(shared / "networks/cases/zoo.csv", "type")
    assert len(net.nodes) == 17
    assert net.tables["legs"].states == (0, 2, 4, 5, 6, 8)


def test_thousands_of_features_do_not_underflow():
    seen = np.random.default_rng(1).integers(2, size=(12, 2000)).astype(bool)
    cases = pd.DataFrame(seen).add_prefix("f").assign(kind=[0, 1] * 6)
    net, new = pw.naive_bayes(cases, "kind", prior=1), seen[0] ^ (np.arange(2000) % 2 == 0)
    logs = [np.log(((seen[k::2] == new).sum(axis=0) + 1) / 8) for k in (0, 1)]
    assert max(each.sum() for each in logs) < -1000
    given = dict(zip(cases.columns[:-1], new.tolist(), strict=True))
    np.testing.assert_allclose(net.query("kind", given), special.softmax(np.sum(logs, axis=1)))
    np.testing.assert_allclose(net.odds("kind", 0, 1, given).factors, np.exp(logs[0] - logs[1]))


def test_gaps_however_written_and_rows_with_no_class_are_used():
    kinds, sizes = ["a", "a", "b", "b", "a", None], [1.5, None, 2.5, 9.5, 3.5, 9.5]
    coats = ["None", "hairy", None, "hairy", "None", "hairy"]
    clean = pw.naive_bayes({"kind": kinds, "size": sizes, "coat": coats}, "kind")
    typed = {
        "kind": ["a", " a", "b", "b ", "a", "?"],
        "size": ["1.5", "NA", "2.5", "9.5", "3.5", "9.5"],
        "coat": ["None", "hairy", "*", "hairy", "None", "hairy"],
    }
    assert pw.naive_bayes(typed, "kind") == clean
    assert clean.tables["coat"].states == ("None", "hairy")
    assert (clean.training.cases, clean.training.iterations > 0) == (6, True)


def test_measurements_are_binned_evenly_and_any_new_value_fits():
    cases = pd.DataFrame({"kind": ["a", "b"] * 50, "mass": np.arange(100) / 10})
    net = pw.naive_bayes(cases, "kind", bins=4)
    assert net.tables["mass"].states == (
        "< 2.45",
        "2.45 to 4.95",
        "4.95 to 7.45",
        ">= 7.45",
    )
    assert net.predict("kind", {"mass": [-1e9, 1e9]}).notna().all(axis=None)
    own = pw.naive_bayes(cases, "kind", bins={"mass": [0, 3, 10]})
    assert own.tables["mass"].states == ("0 to 3", "3 to 10")


def test_many_ties_do_not_swallow_the_other_values():
    cover = [0] * 90 + list(np.linspace(1, 2, 10))
    net = pw.naive_bayes({"kind": ["a"] * 90 + ["b"] * 10, "cover": cover}, "kind")
    assert net.query("kind", {"cover": 1.5})["b"] > 0.8


def test_weights_are_repeats_in_the_bins_too(table):
    cases, times = table.assign(mass=np.linspace(0, 1, 60)), np.arange(60) // 15
    repeated = pw.naive_bayes(cases.loc[cases.index.repeat(times)], "kind")
    assert pw.naive_bayes(cases.assign(n=times), "kind", weights="n") == repeated


def test_categories_keep_their_order_and_unseen_members(table):
    cases = table.assign(kind=pd.Categorical(table["kind"], ["c", "d", "b", "a"]))
    cases["size"] = pd.cut(np.arange(60), [-1, 20, 60])
    net = pw.naive_bayes(cases, "kind")
    assert net.tables["kind"].states == ("c", "d", "b", "a")
    assert net.tables["size"].states == ("(-1, 20]", "(20, 60]")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("tag", [f"P{n}" for n in range(60)]),
        ("specimen", np.random.default_rng(1).permutation(60) + 1000),
        ("accession", np.arange(60) ** 2),
        ("plant_id", np.arange(60) // 3),
        ("sown", pd.date_range("2020-01-01", periods=60)),
        ("notes", [None] * 60),
    ],
)
def test_an_identifier_is_not_taken_silently(table, name, values):
    cases = table.assign(**{name: values})
    with pytest.warns(pw.ReliabilityWarning, match=f"Left out of the classifier: '{name}'"):
        net = pw.naive_bayes(cases, "kind")
    assert net == pw.naive_bayes(cases, "kind", ignore=name) == pw.naive_bayes(table, "kind")
    assert net.training.unused_columns == (name,)


def test_features_can_insist(table):
    net = pw.naive_bayes(table.assign(altitude=np.arange(60)), "kind", features=["altitude", "t1"])
    assert net.nodes == ["kind", "altitude", "t1"]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"kind": "a"}, {}, "at least two classes"),
        ({"kind": np.linspace(0, 1, 60)}, {}, "not a set of classes"),
        ({"t0": ["Red", "red"] * 30}, {}, "differs only by case"),
        ({"t0": ["1", "2", "ca. 2"] * 20}, {}, "not a number like the others"),
        ({"t0": [0.5, np.inf] * 30}, {}, "row 1.*is not finite|rows 1.*is not finite"),
        ({"t0": [*np.arange(59) / 7, "#DIV/0!"]}, {}, "row 59: t0 is '#DIV/0!'"),
        ({"t0": [[1]] * 60}, {}, "holds lists"),
        ({"t0": ["x", "y"] * 30}, {"bins": {"t0": 3}}, "is not a number"),
        ({}, {"bins": 1}, "bins is 1"),
        ({}, {"bins": {"t0": [2, 1]}}, "rising order"),
        ({}, {"features": []}, "no column to classify"),
        ({}, {"ignore": "t9"}, "unknown column 't9'"),
    ],
)
def test_bad_input(table, changes, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.naive_bayes(table.assign(**changes), "kind", **options)


def test_a_count_that_was_never_seen_is_a_gap_in_its_own_row_alone():
    cases = {"stems": [0, 1, 2, 3, 5] * 8, "status": ["poor", "poor", "good", "good", "good"] * 8}
    net = pw.naive_bayes(cases, "status")
    with pytest.warns(pw.ReliabilityWarning, match="has 4, .* in row 1"):
        predicted = net.predict("status", {"stems": [1, 4]})
    np.testing.assert_allclose(predicted, [net.query("status", {"stems": 1}), net.query("status")])
    with pytest.raises(pw.InputError, match="unknown state 4"):
        pw.learn(net, {"stems": [4]})
