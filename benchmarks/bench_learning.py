"""EM beside pyAgrum, draws of a query beside a loop over pgmpy, and the classifier."""

import numpy as np
import pandas as pd
import pyagrum as gum
from bench_networks import to_pyagrum
from harness import SHARED, Row, alternate, seconds
from pgmpy.inference import VariableElimination
from sklearn.naive_bayes import CategoricalNB

import priorwise as pw
from priorwise.networks.elimination import kernel

DRAWS = 4000
# pyAgrum's EM runs one inference for each case, so it is timed on this many and scaled up.
PEER_CASES = 2000


def em(alarm, count=10_000):
    cases = pw.simulate(alarm, count, gaps=0.2, seed=1)
    learnt = []
    ours = seconds(lambda: learnt.append(pw.learn(alarm, cases, experience=0)))
    iterations = learnt[0].training.iterations

    # Both take one step from the same poor tables, which must lead to the same place.
    start = pw.Network(
        table.replace(probabilities=(table.probabilities + 1 / len(table.states)) / 2)
        for table in alarm.tables.values()
    )
    codes = cases.head(PEER_CASES).apply(lambda column: column.cat.codes)
    model, found = to_pyagrum(start), []
    learner = gum.BNLearner(codes.astype(str).replace("-1", "?"), model, ["?"])
    learner.useSmoothingPrior(1)
    learner.useEMWithDiffCriterion(1e-12, 0)
    learner.EMsetMaxIter(1)
    theirs = seconds(lambda: found.append(learner.learnParameters(model, False)))
    _, counts = kernel.expected_counts(
        start.factors, {name: of.to_numpy() for name, of in codes.items()}
    )
    for name, table in alarm.tables.items():
        stepped = found[0].cpt(name).reorganize([name, *table.parents[::-1]]).toarray()
        expected = (counts[name] + 1) / (counts[name] + 1).sum(axis=-1, keepdims=True)
        np.testing.assert_allclose(stepped, expected, atol=1e-9)
    note = (
        f"ours is all of learn over its {iterations} iterations; pyAgrum's is half of a "
        f"one-iteration run, which passes over the cases twice, scaled up from {PEER_CASES:,} cases"
    )
    work = f"one EM iteration, alarm, {count:,} cases with 20% gaps"
    return Row(work, ours / iterations, "pyAgrum", theirs / 2 * count / PEER_CASES, 10, note)


def table_draws(label, truth, target, given):
    net = pw.learn(truth, pw.simulate(truth, 1000, seed=1), experience=0, prior=1)
    model, rng, answers = net.model.copy(), np.random.default_rng(1), []
    engine = VariableElimination(model)
    # The loop, too, draws only the tables above the nodes in the question.
    names = sorted(model.get_ancestors([target, *given]))
    cpds = [model.get_cpds(name) for name in names]
    tables = [net.tables[name] for name in names]
    counts = [np.moveaxis(t.probabilities * t.experience[..., None], -1, 0) for t in tables]

    def loop():
        for _ in range(DRAWS):
            for cpd, own in zip(cpds, counts, strict=True):
                gammas = rng.standard_gamma(own)
                cpd.values = gammas / gammas.sum(axis=0)
            answers.append(engine.query([target], given, show_progress=False).values)

    (ours,) = alternate(lambda: net.estimate(target, given=given, draws=DRAWS, seed=1))
    theirs = seconds(loop)
    summary = net.estimate(target, given=given, draws=DRAWS, seed=1).summary()
    error = summary["sd"] * np.sqrt(2 / DRAWS)
    assert (abs(summary["mean"] - np.mean(answers, axis=0)) < 4 * error).all()
    np.testing.assert_allclose(summary["sd"], np.std(answers, axis=0), rtol=0.1)
    return Row(f"{DRAWS:,} table draws of a query, {label}", ours, "pgmpy loop", theirs, 50)


def classifier(count=20_000, features=200):
    rng = np.random.default_rng(1)
    classes = rng.integers(5, size=count)
    seen = rng.binomial(3, rng.uniform(0.3, 0.7, (5, features))[classes])
    cases = pd.DataFrame(seen).add_prefix("trait ").assign(kind=classes)

    def ours():
        return pw.naive_bayes(cases, "kind", prior=1).predict("kind", cases)

    def theirs():
        shares = (np.bincount(classes) + 1) / (count + 5)
        return CategoricalNB(class_prior=shares).fit(seen, classes).predict_proba(seen)

    np.testing.assert_allclose(ours(), theirs(), atol=1e-9)
    times = alternate(ours, theirs, rounds=3)
    work = f"naive Bayes, learn and predict, {count:,} simulated cases of {features} features"
    return Row(work, times[0], "scikit-learn", times[1])


def run():
    yield table_draws("species", pw.examples.species_network(), "D", {"S": "s1", "C": "c0"})
    yield classifier()
    if not SHARED.is_dir():
        return
    alarm = pw.read_network(SHARED / "networks/bif/alarm.bif.gz")
    yield table_draws("alarm", alarm, "HYPOVOLEMIA", {"BP": "LOW", "CVP": "HIGH", "HRBP": "HIGH"})
    yield em(alarm)
    learnt = pw.learn(alarm, pw.simulate(alarm, 500, gaps=0.2, seed=1), experience=0, prior=1)
    (taken,) = alternate(lambda: learnt.estimate("HYPOVOLEMIA", {"BP": "LOW"}, seed=1), rounds=3)
    yield Row("estimate, alarm learnt from 500 cases with 20% gaps", taken)
    cases, results = pw.read_data(SHARED / "networks/cases/soybean_large.csv"), []
    ours = seconds(
        lambda: results.append(pw.cross_validate(pw.naive_bayes, "Class", cases, seed=1))
    )
    note = f"{results[0].accuracy:.1%} of {len(results[0].actual)} right"
    yield Row("10-fold cross-validation of naive Bayes, soybean_large", ours, note=note)
