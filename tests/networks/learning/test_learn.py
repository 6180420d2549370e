import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import priorwise as pw


def structure(net):
    return pw.Network(t.replace(probabilities=None, experience=None) for t in net.tables.values())


def furthest(first, second):
    pairs = ((first.tables[name], second.tables[name]) for name in first.nodes)
    return max(np.abs(a.probabilities - b.probabilities).max() for a, b in pairs)


@pytest.fixture
def pair():
    return pw.Network([pw.Table("A", ["z", "a", "m"]), pw.Table("B", ["y", "n"], parents="A")])


def test_counts_by_hand_keep_the_declared_states_and_their_order(pair):
    learnt = pw.learn(
        pair, {"A": ["a", "a", "z"], "B": ["y", "y", "n"], "plot": [1, 2, 3]}, prior=1
    )
    assert learnt.query("A").to_dict() == pytest.approx({"z": 2 / 6, "a": 3 / 6, "m": 1 / 6})
    assert learnt.tables["A"].states == ("z", "a", "m")
    np.testing.assert_allclose(learnt.tables["B"].probabilities[:, 0], [1 / 3, 3 / 4, 1 / 2])
    assert learnt.tables["B"].experience.tolist() == [3, 4, 2]
    assert learnt.training.uninformed.to_dict("list") == {"node": ["B"], "row": ["A = m"]}
    assert "No case informed: B | A = m." in repr(learnt.training)
    assert "Columns not used: plot." in repr(learnt.training)
    assert pair.tables["A"].missing


def test_one_case_hardly_moves_a_prior_worth_a_million():
    rows = np.random.default_rng(1).dirichlet([1, 1], (2, 3))
    net = pw.Network(
        [
            pw.Table("Z", ["z1", "z0"], [0.8, 0.2]),
            pw.Table("A", ["c", "a", "b"], [0.5, 0.3, 0.2]),
            pw.Table("Y", ["yes", "no"], rows, parents=["Z", "A"]),
        ]
    )
    learnt = pw.learn(net, {"Z": ["z0"], "A": ["c"], "Y": ["no"]}, experience=1e6)
    assert 0 < furthest(net, learnt) < 1e-5
    assert learnt.tables["Y"].parents == ("Z", "A")
    assert np.argwhere(learnt.tables["Y"].experience > 1e6 + 0.5).tolist() == [[1, 0]]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("experience", [0, 12.5])
def test_complete_cases_match_pgmpy(species, experience):
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    cases, weights = pw.simulate(species, 80, seed=1), np.random.default_rng(1).random(80) + 0.5
    learnt = pw.learn(species, cases, experience=experience, weights=weights, prior=1)
    # pgmpy sorts each node's parents, and has the node's own states first.
    counts = {}
    for name, table in species.tables.items():
        rows = experience * table.probabilities if experience else 1 + 0 * table.probabilities
        counts[name] = rows.transpose(-1, *np.argsort(table.parents)).reshape(len(table.states), -1)
    estimator = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=counts)
    cpds = estimator.fit(species.model, cases, sample_weight=weights).parameters_
    assert len(cpds) == 5
    for cpd in cpds:
        table = learnt.tables[cpd.variable]
        order = [cpd.variables.index(name) for name in (*table.parents, table.name)]
        np.testing.assert_allclose(table.probabilities, cpd.values.transpose(order), rtol=1e-12)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_two_batches_equal_one(species, gaps):
    cases = pw.simulate(species, 120, gaps=gaps, seed=2)
    once = pw.learn(species, cases, experience=7)
    twice = pw.learn(pw.learn(species, cases[:50], experience=7), cases[50:])
    assert twice == once
    assert twice.training == once.training
    assert twice.training.cases == 120


def test_stated_experience_replaces_a_tables_own():
    rows = [[0.9, 0.1], [0.5, 0.5]]
    own = pw.Table("B", ["y", "n"], rows, parents="A", experience=[3, np.nan])
    net, cases = pw.Network([pw.Table("A", [0, 1]), own]), {"A": [0, 1], "B": ["n", "n"]}
    assert pw.learn(net, cases, experience=9).tables["B"].experience.tolist() == [10, 10]
    assert pw.learn(net, cases, experience={"B": 9}).tables["B"].experience.tolist() == [10, 10]
    with pytest.raises(pw.InputError, match=r"uncertainty of B is unknown.*experience=20"):
        pw.learn(net, cases)


def test_counts_are_never_thrown_away_or_kept_in_silence(species):
    cases = pw.simulate(species, 40, seed=1)
    first = pw.learn(species, cases, experience=7)
    assert pw.learn(first, cases, experience=7) == pw.learn(first, cases)
    with pytest.warns(pw.ReliabilityWarning, match="experience=20 was not used for D"):
        assert pw.learn(first, cases, experience=20) == pw.learn(first, cases)
    with pytest.warns(pw.ReliabilityWarning, match="experience=20 was not used for D,"):
        first.estimate("D", experience=20)
    with pytest.warns(pw.ReliabilityWarning, match="replaced the larger counts that D"):
        assert pw.learn(pw.Network(first.tables), cases, experience=5).tables["D"].experience == 45
    afresh = pw.learn(pw.Network(first.tables), cases, experience=0)
    assert afresh.tables == pw.learn(species, cases, experience=0).tables


def test_numcases_weighs_a_case_file_everywhere(tmp_path):
    net, path = pw.examples.demography_network(), tmp_path / "cases.cas"
    path.write_text("NumCases D S\n6 d0 s0\n3 d1 s1\n1 d1 s0\n")
    each = {"D": ["d0"] * 6 + ["d1"] * 4, "S": ["s0"] * 6 + ["s1"] * 3 + ["s0"]}
    assert pw.learn(net, path, experience=0).query("D")["d0"] == pytest.approx(7 / 12)
    assert pw.naive_bayes(path, "D") == pw.naive_bayes(each, "D")
    assert pw.evaluate(net, "D", path).error_rate == pytest.approx(0.1)
    for model, options in ((pw.naive_bayes, {}), (net, {"experience": 0})):
        weighed, plain = (pw.cross_validate(model, "D", c, **options) for c in (path, each))
        assert weighed.log_loss == pytest.approx(plain.log_loss)
    assert pw.evaluate(net, "D", path, ignore="NumCases").error_rate == pytest.approx(1 / 3)
    assert pw.naive_bayes(path, "D", weights=[1, 2, 1]).nodes == ["D", "S"]


def test_misspelt_options_are_named(species):
    with pytest.raises(pw.InputError, match=r"estimate: unknown option 'sed'.*mean 'seed'"):
        species.estimate("C", sed=1)
    for model in (species, pw.naive_bayes):
        with pytest.raises(pw.InputError, match=r"cross_validate: .*Did you mean 'folds'"):
            pw.cross_validate(model, "D", {"D": ["d0", "d1"], "S": ["s0", "s1"]}, fold=2)


def test_training_is_mentioned_and_cannot_be_made_up(species):
    assert "2 cases: see net.training" in repr(pw.learn(species, {"D": ["d0"] * 2}, experience=1))
    with pytest.raises(pw.InputError, match=r"training is a dict.*pw.learn"):
        pw.Network(species.tables, training={"D": ["d0"]})


def test_a_netica_files_own_counts(shared):
    net = pw.read_network(shared / "networks/dne/curvnet.dne")
    learnt = pw.learn(net, shared / "networks/cases/wavedir.cas")
    assert learnt.tables["wavedir"].experience == pytest.approx(
        net.tables["wavedir"].experience + 1319
    )
    np.testing.assert_allclose(learnt.tables["phi"].probabilities, net.tables["phi"].probabilities)


def test_weights_are_repeats(species):
    cases, times = pw.simulate(species, 40, gaps=0.2, seed=3), np.arange(40) % 4
    repeated = pw.learn(species, cases.loc[cases.index.repeat(times)], experience=5)
    assert pw.learn(species, cases, weights=times, experience=5) == repeated
    assert pw.learn(species, cases.assign(N=times), weights="n", experience=5) == repeated
    assert pw.learn(species, cases.assign(NumCases=times), experience=5) == repeated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, -1]}, "row 1: the weight is -1, which is negative"),
        ({"weights": [1, np.nan]}, "row 1: the weight is missing"),
        ({"weights": [1]}, "one number for each of the 2 rows"),
        ({"weights": pd.Series([1, 2], [1, 0])}, "another index"),
        ({"weights": "count"}, "unknown column 'count'"),
        ({"weights": [0, 0]}, "no cases to learn from"),
        ({"prior": 0}, "prior is 0"),
        ({"prior": 1e308}, "prior is 1e"),
        ({"experience": -1}, "experience is -1"),
        ({"experience": {"Q": 1}}, "unknown node 'Q'"),
        ({"ignore": ["A", "B"]}, "No column names a node"),
        ({"max_iterations": 0}, "max_iterations is 0"),
    ],
)
def test_bad_options(pair, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.learn(pair, {"A": ["a", "z"], "B": ["y", "n"]}, **options)


def test_zeros_stay_and_a_case_that_needs_one_is_named(tmp_path):
    rows = {"no": [1, 0], "yes": [0.4, 0.6]}
    net = pw.Network([pw.Table("A", ["no", "yes"]), pw.Table("B", ["n", "y"], rows, parents="A")])
    learnt = pw.learn(net, {"A": ["no", None, None], "B": ["n", "y", "n"]}, experience=2)
    assert learnt.tables["B"].probabilities[0].tolist() == [1, 0]
    (tmp_path / "cases.csv").write_text("A,B\nno,n\nno,y\n")
    with pytest.raises(
        pw.ImpossibleEvidence, match=r"row 3 of cases.*B = y has probability 0 given A"
    ):
        pw.learn(net, tmp_path / "cases.csv", experience=2)


def test_a_gap_with_nothing_below_it_teaches_nothing(pair):
    learnt = pw.learn(pair, {"A": ["a", "m", "m"], "B": ["y", "*", None]})
    assert learnt.training.iterations == 0
    assert learnt.tables["A"].experience == 6
    assert learnt.training.uninformed["row"].tolist() == ["A = z", "A = m"]


def test_a_row_that_only_a_gap_informs_is_informed(species):
    cases = {"D": ["d0", "d1"], "B": [None, None], "G": ["g1", None]}
    uninformed = pw.learn(species, cases, experience=5).training.uninformed
    rows = uninformed.loc[uninformed["node"] == "G", "row"]
    assert rows.tolist() == ["D = d1, B = b0", "D = d1, B = b1"]


def test_em_finds_the_maximum_that_scipy_finds(pair):
    seen = {
        "A": ["z", "a", None, None, "{z, m}", "m", None],
        "B": ["y", "n", "y", "y", "n", None, "n"],
    }
    allowed = np.array(
        [[1, 0, 0], [0, 1, 0], [1, 1, 1], [1, 1, 1], [1, 0, 1], [0, 0, 1], [1, 1, 1]]
    )
    shown = np.array([[1, 0], [0, 1], [1, 0], [1, 0], [0, 1], [1, 1], [0, 1]])
    weights = np.array([3, 2, 4.5, 1, 6, 1, 2])

    def tables(point):
        return special.softmax(point[:3]), special.softmax(point[3:].reshape(3, 2), axis=1)

    def loss(point):
        a, b = tables(point)
        evidence = np.einsum("a,ab,ca,cb->c", a, b, allowed, shown)
        return -(weights @ np.log(evidence) + np.log(a).sum() + np.log(b).sum())

    best = optimize.minimize(loss, np.zeros(9), tol=1e-9)
    learnt = pw.learn(pair, seen, weights=weights, tolerance=1e-9, prior=1)
    assert learnt.training.objective[-1] == pytest.approx(-best.fun, abs=1e-8)
    for name, table in zip("AB", tables(best.x), strict=True):
        np.testing.assert_allclose(learnt.tables[name].probabilities, table, atol=1e-5)


@pytest.mark.parametrize("seed", range(25))
def test_em_never_lowers_its_objective(random_network, seed):
    made = random_network(seed)
    cases = pw.simulate(made.net, 150, gaps=0.5, seed=seed).iloc[:, seed % 2 :]
    learnt = pw.learn(made.net, cases, experience=[0, 0.3, 5][seed % 3])
    assert learnt.training.converged
    assert learnt.training.cases == 150
    assert (np.diff(learnt.training.objective) > -1e-9).all()
    if seed % 3:
        for name, table in made.net.tables.items():
            assert ((learnt.tables[name].probabilities == 0) == (table.probabilities == 0)).all()


def test_em_recovers_the_tables_with_30_percent_missing(species):
    learnt = pw.learn(structure(species), pw.simulate(species, 100_000, gaps=0.3, seed=4))
    assert furthest(learnt, species) < 0.015
    assert "EM converged in" in repr(learnt.training)


def test_em_is_right_where_dropping_rows_is_biased(species):
    cases = pw.simulate(species, 40_000, seed=5)
    cases["D"] = cases["D"].mask((cases["S"] == "s1") & (np.arange(len(cases)) % 10 > 0))
    assert (cases.dropna()["D"] == "d1").mean() < 0.15
    assert pw.learn(structure(species), cases).query("D")["d1"] == pytest.approx(0.3, abs=0.01)


def test_filled_in_gaps_are_not_counted_as_experience(species):
    cases = pw.simulate(species, 100, gaps=0.4, seed=6)
    learnt = pw.learn(species, cases, experience=2)
    assert learnt.tables["G"].experience.sum() == pytest.approx(
        8 + len(cases[["D", "B", "G"]].dropna())
    )
    with pytest.raises(pw.InputError, match="learnt from cases with gaps, and G has been changed"):
        pw.learn(learnt.intervene({"G": "g1"}), cases)


def test_non_convergence_warns(species):
    cases = pw.simulate(species, 100, gaps=0.5, seed=7)
    with pytest.warns(pw.ReliabilityWarning, match="EM did not converge in 2 iterations"):
        learnt = pw.learn(species, cases, experience=1, max_iterations=2)
    assert not learnt.training.converged
    assert "DID NOT CONVERGE" in repr(learnt.training)


def test_a_node_never_observed_is_found_up_to_its_labels():
    signs = [pw.Table(name, [0, 1], [[0.9, 0.1], [0.2, 0.8]], parents="H") for name in "WXYZ"]
    truth = pw.Network([pw.Table("H", ["p", "q"], [0.35, 0.65]), *signs])
    cases = pw.simulate(truth, 20_000, seed=8).drop(columns="H")
    learnt = pw.learn(structure(truth), cases, seed=1)
    assert sorted(learnt.query("H")) == pytest.approx([0.35, 0.65], abs=0.02)
    assert sorted(learnt.tables["X"].probabilities[:, 1]) == pytest.approx([0.1, 0.8], abs=0.02)
    assert learnt == pw.learn(structure(truth), cases, seed=1)
    assert "Which state is which is arbitrary for H" in repr(learnt.training)
    assert "arbitrary" not in repr(pw.learn(truth, cases, experience=10).training)


def test_decisions_and_utilities_are_left_alone():
    net = pw.Network(
        [
            pw.Table("Fence", ["no", "yes"], kind="decision"),
            pw.Table("Plants", ["few", "many"], parents="Fence"),
            pw.Table("Value", kind="utility", parents="Plants", utilities=[0, 1]),
        ]
    )
    learnt = pw.learn(
        net, {"Fence": ["yes", "yes", None], "Plants": ["many", "many", "few"]}, prior=1
    )
    assert [learnt.tables[name] == net.tables[name] for name in net.nodes] == [True, False, True]
    means = learnt.estimate("Plants", given={"Fence": "yes"}, seed=1).summary()["mean"]
    # By enumeration: Beta(3, 1) times the mean of the two rows' chances of few.
    assert means["many"] == pytest.approx((0.75 * 0.75 - 3 / 80) / 0.75, abs=0.02)


def test_tables_too_large_to_learn_are_refused_at_once():
    parents = [pw.Table(f"P{n}", range(10)) for n in range(9)]
    net = pw.Network([*parents, pw.Table("C", [0, 1], parents=[p.name for p in parents])])
    with pytest.raises(pw.InputError, match="limit is 20,000,000"):
        pw.learn(net, dict(zip(net.nodes, itertools.repeat([0]))))
