import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw

WEIGHTS = {"A": 3, "B": 1, "C": 2, "D": 2}


def one_peak(rng, size):
    row = []
    for value in np.sort(rng.dirichlet(np.full(size, rng.choice([0.2, 1, 5]))))[::-1]:
        row = [*row, value] if rng.random() < 0.5 else [value, *row]
    return np.array(row)


@pytest.mark.parametrize("seed", range(40))
def test_rows_keep_both_ends_have_one_peak_and_move_steadily(habitat, seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 7)
    worst, best = sorted((one_peak(rng, size) for _ in range(2)), key=lambda row: -row[0])
    net = pw.elicit(habitat(range(size)), "Habitat", worst=worst, best=best, weights=WEIGHTS)
    rows = net.tables["Habitat"].probabilities.reshape(81, size)
    np.testing.assert_array_equal(rows[[0, -1]], [worst, best])
    place = np.indices([3] * 4).reshape(4, 81).T @ list(WEIGHTS.values()) / 16
    means = rows @ np.arange(size)
    if (np.cumsum(worst - best) > -1e-12).all():
        assert (np.diff(means[place.argsort()]) > -1e-12).all()
    for row in rows:
        assert (np.diff(row[: row.argmax() + 1]) > -1e-12).all()
        assert (np.diff(row[row.argmax() :]) < 1e-12).all()


def test_a_negative_weight_reverses_a_parent_and_unordered_states_mix(habitat):
    ends = {"worst": "poor", "best": {"good": 1, "fair": 0, "poor": 0}}
    net = pw.elicit(habitat(), "Habitat", **ends, weights=WEIGHTS | {"A": -3}, ordered=False)
    table = net.tables["Habitat"].probabilities
    assert table[2, 0, 0, 0].tolist() == [1, 0, 0]
    assert table[1, 1, 1, 1].tolist() == [0.5, 0, 0.5]


def test_points_reproduce_the_additive_tables_of_a_paper(shared):
    matched = 0
    sheets = pd.read_excel(shared / "networks/madtom_tables.xlsx", None, engine="openpyxl")
    for name, sheet in sheets.items():
        if not name.startswith("cpt"):
            continue
        sheet = sheet.loc[:, ~sheet.columns.str.startswith("Unnamed")].dropna()
        *parents, first, _ = sheet.columns
        dummies = pd.get_dummies(sheet[parents], prefix_sep="|").astype(float)
        points = pd.Series(np.linalg.lstsq(dummies, sheet[first])[0], dummies.columns)
        if (dummies @ points - sheet[first]).abs().max() > 0.008:
            continue
        states = {parent: list(sheet[parent].unique()) for parent in parents}
        net = pw.Network.from_arcs([(p, "Y") for p in parents], states=states | {"Y": [1, 0]})
        weights = {p: {state: points[f"{p}|{state}"] for state in states[p]} for p in parents}
        low, high = (dummies @ points).clip(0, 1).agg(["min", "max"])
        net = pw.elicit(net, "Y", worst=[low, 1 - low], best=[high, 1 - high], weights=weights)
        np.testing.assert_allclose(net.predict("Y", sheet[parents])[1], sheet[first], atol=0.01)
        matched += 1
    assert matched == 7


def test_one_judgement_over_81_rows_is_as_uncertain_as_one_row(habitat):
    net, expected = habitat(["good", "poor"]), stats.beta(5, 5).ppf([0.025, 0.975])
    typed = net.replace(net.tables["Habitat"].replace(probabilities=np.full([3] * 4 + [2], 0.5)))
    elicited = pw.elicit(net, "Habitat", worst=[0.5, 0.5], best=[0.5, 0.5])
    ruled = pw.tabulate(net, "Habitat", lambda row: [0.5, 0.5])
    for each in (typed, elicited, ruled):
        found = each.estimate("Habitat", experience={"Habitat": 10}, seed=1).summary()
        np.testing.assert_allclose(found.iloc[0][["lower", "upper"]], expected, atol=0.03)


def test_each_row_is_dirichlet_and_the_two_ends_are_separate(habitat):
    net = pw.elicit(habitat([0, 1]), "Habitat", worst=[0.8, 0.2], best=[0.4, 0.6], experience=10)
    rows = {level: dict.fromkeys("ABCD", level) for level in ("low", "medium", "high")}
    low, medium, high = net.estimate("Habitat", scenarios=rows, seed=1).draws[..., 3::2].T
    for draws, cases in ((low, 2), (medium, 4), (high, 6)):
        assert stats.kstest(draws.ravel(), stats.beta(cases, 10 - cases).cdf).pvalue > 0.001
    assert abs(np.corrcoef(low.ravel(), high.ravel())[0, 1]) < 0.05


def test_a_few_cases_do_not_turn_one_judgement_into_many(habitat):
    net = pw.elicit(habitat([0, 1]), "Habitat", worst=[0.6, 0.4], best=[0.4, 0.6], experience=10)
    before = net.estimate("Habitat", seed=1).summary()["sd"][0]
    for gaps in (0, 0.2):
        learnt = pw.learn(net, pw.simulate(net, 10, gaps=gaps, seed=1))
        assert 0.9 * before < learnt.estimate("Habitat", seed=1).summary()["sd"][0] < 1.05 * before
    learnt = pw.learn(net, pw.simulate(net, 20_000, seed=1))
    assert learnt.estimate("Habitat", seed=1).summary()["sd"][0] < 0.01


def test_many_typed_rows_get_a_caution(habitat):
    rows = np.random.default_rng(1).dirichlet([1, 1, 1], [3] * 4)
    net = habitat().replace(habitat().tables["Habitat"].replace(probabilities=rows))
    with pytest.warns(pw.ReliabilityWarning, match="separate judgement"):
        net.estimate("Habitat", experience={"Habitat": 10}, seed=1)


def test_a_rule_gives_states_rows_or_utilities(habitat):
    net = pw.tabulate(habitat(), "Habitat", lambda r: "good" if r["B"] == "high" else [0.8, 0.2, 0])
    np.testing.assert_allclose(net.query("Habitat"), [1.6 / 3, 0.4 / 3, 1 / 3])
    net = net.add_node(pw.Table("Gain", kind="utility", parents="Habitat"))
    net = pw.tabulate(net, "Gain", lambda row: len(row["Habitat"]) + (row["Habitat"] == "good"))
    assert net.tables["Gain"].utilities.tolist() == [4, 4, 5]
    for given, message in (("god", "Did you mean 'good'"), (None, "None"), ([0.5] * 3, "sum to")):
        with pytest.raises(pw.InputError, match=f"row A = low, B = low.*{message}"):
            pw.tabulate(net, "Habitat", lambda row, given=given: given)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weights": {"A": 1}}, "its parents are A, B, C, D"),
        ({"weights": dict.fromkeys("ABCD", 0)}, "no row is better"),
        ({"worst": [0.5, 0.5]}, "worst row: give a probability for each"),
        ({"best": [10, 20, 70]}, "not percentages"),
    ],
)
def test_bad_judgements_are_refused(habitat, changes, message):
    with pytest.raises(pw.InputError, match=message):
        pw.elicit(habitat(), "Habitat", **{"worst": "poor", "best": "good"} | changes)
