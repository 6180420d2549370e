"""Queries, beliefs, predictions and sensitivity on standard networks, beside pyAgrum and pgmpy.

Each peer keeps one inference engine for all its calls. Findings come from simulated cases, so they
are always possible. Times are for one call, or for one case of `predict`.
"""

import time
import tracemalloc
from collections import defaultdict

import numpy as np
import pandas as pd
import pyagrum as gum
from harness import SHARED, Row, alternate, geometric_mean, seconds

import priorwise as pw
from priorwise.networks.elimination import planning

NETWORKS = [
    *(f"{name}.bif" for name in ["catchment", "coral1", "kosterhavet", "mountaingoat"]),
    *(f"{name}.bif.gz" for name in ["asia", "child", "insurance", "alarm", "hepar2"]),
    *(f"{name}.bif.gz" for name in ["water", "pathfinder", "andes", "barley", "munin1"]),
]
# Each network is asked about one target for each of these numbers of findings.
FINDINGS = [3, 6, 10]
CASES = 10_000
# A peer answers as many cases as it can in this time, and is compared on those.
PATIENCE = 0.05
# Once a row has taken this many seconds, it does without its other settings, and says so.
ROW_SECONDS = 2


def to_pyagrum(net):
    model = gum.BayesNet()
    for name, table in net.tables.items():
        model.add(gum.LabelizedVariable(name, name, len(table.states)))
    for name, table in net.tables.items():
        for parent in reversed(table.parents):
            model.addArc(parent, name)
        model.cpt(name).fillWith(table.probabilities.ravel().tolist())
    return model


class Setting:
    """A target, and simulated cases of some other nodes."""

    def __init__(self, net, model, count, seed):
        self.net, self.model = net, model
        self.rng = np.random.default_rng(seed)
        self.target, *self.others = self.rng.permutation(net.nodes).tolist()
        self.nodes = self.others[: min(count, len(self.others) * 2 // 3)]
        self.cases = pw.simulate(net, CASES, seed=seed).drop(columns=self.target)

    def engine(self, *, every_node=False):
        engine = gum.LazyPropagation(self.model)
        # Its threads cost more than they save on all but the largest networks.
        engine.setNumberOfThreads(1 if len(self.net.nodes) < 150 else gum.getNumberOfThreads())
        if not every_node:
            engine.setTargets({self.target})
        return engine

    def findings(self, cases):
        """Each case by state name for us, and by state number for pyAgrum."""
        rows = [row.dropna().to_dict() for _, row in cases.head(60).iterrows()]
        tables = self.net.tables
        return [
            (row, {n: tables[n].states.index(state) for n, state in row.items()}) for row in rows
        ]


def race(ours, theirs, findings, *, before=lambda: None):
    """Seconds a call for both, on as many findings as the peer has time for. Answers must agree."""
    start, used = time.perf_counter(), []
    for named, numbered in findings:
        used.append((named, numbered))
        mine, middle = ours(named), time.perf_counter()
        np.testing.assert_allclose(mine, theirs(named, numbered), atol=1e-8)
        if len(used) == 1 and time.perf_counter() - middle > 1:
            # Too slow to repeat, so our time includes planning.
            return [middle - start, time.perf_counter() - middle]
        if len(used) > 1 and time.perf_counter() - start > PATIENCE:
            break
    times = alternate(
        lambda: [before(), [ours(named) for named, _ in used]],
        lambda: [theirs(*both) for both in used],
        rounds=3 if time.perf_counter() - start < 0.2 else 1,
    )
    return [each / len(used) for each in times]


def pyagrum_query(setting):
    engine = setting.engine()

    def answer(_, numbered):
        engine.setEvidence(numbered)
        return engine.posterior(setting.target).toarray()

    return answer


def our_query(setting):
    return lambda named: setting.net.query(setting.target, named)


def query(setting):
    findings = setting.findings(setting.cases[setting.nodes])
    return race(our_query(setting), pyagrum_query(setting), findings)


def query_pgmpy(setting):
    from pgmpy.inference import VariableElimination

    engine = VariableElimination(setting.net.model)

    def answer(named, _):
        return engine.query([setting.target], named, show_progress=False).values

    return race(our_query(setting), answer, setting.findings(setting.cases[setting.nodes]))


def query_new_nodes(setting):
    """Findings at other nodes each time, so that every query is planned afresh."""
    cases = setting.cases.head(60)
    ranks = setting.rng.random(cases.shape).argsort(axis=1)
    findings = setting.findings(cases.where(ranks < len(setting.nodes)))
    return race(
        our_query(setting), pyagrum_query(setting), findings, before=planning.plan.cache_clear
    )


def beliefs(setting):
    net, engine = setting.net, setting.engine(every_node=True)

    def ours(named):
        return np.concatenate([belief.to_numpy() for belief in net.beliefs(named).values()])

    def theirs(_, numbered):
        engine.setEvidence(numbered)
        return np.concatenate([engine.posterior(name).toarray() for name in net.nodes])

    return race(ours, theirs, setting.findings(setting.cases[setting.nodes]))


def sensitivity(setting):
    """pyAgrum is given our own shortcut: one propagation for each state of the target."""
    net, target, engine = setting.net, setting.target, setting.engine(every_node=True)
    others = [name for name in net.nodes if name != target and name not in setting.nodes]

    def ours(named):
        return np.sort(pw.sensitivity(net, target, named)["mutual_information"].to_numpy())

    def theirs(_, numbered):
        engine.setEvidence(numbered)
        prior, rows = engine.posterior(target).toarray(), defaultdict(list)
        for state in np.flatnonzero(prior):
            engine.setEvidence({**numbered, target: int(state)})
            for name in others:
                rows[name].append(prior[state] * engine.posterior(name).toarray())
        information = []
        for joint in map(np.array, rows.values()):
            apart, some = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
            information.append(joint[some] @ np.log2(joint[some] / apart[some]))
        return np.sort(information)

    return race(ours, theirs, setting.findings(setting.cases[setting.nodes]))


def predict(setting, columns=10, most=CASES):
    cases = setting.cases[setting.others[:columns]].head(most)
    cases = cases.where(setting.rng.random(cases.shape) > 0.2).drop_duplicates()
    answer, answers = pyagrum_query(setting), []
    findings, start = setting.findings(cases), time.perf_counter()
    for both in findings:
        answers.append(answer(*both))
        if len(answers) > 2 and time.perf_counter() - start > 2 * PATIENCE:
            break
    first_pass = time.perf_counter() - start
    # As text, which is what a file gives.
    cases, found = cases.astype(object).fillna("*"), []
    planning.plan.cache_clear()
    ours = seconds(lambda: found.append(setting.net.predict(setting.target, cases)))
    # A quick peer is timed again, warm. For a slow one, warming up makes no difference.
    again = findings[: len(answers)]
    theirs = first_pass if first_pass > 1 else seconds(lambda: [answer(*both) for both in again])
    np.testing.assert_allclose(found[0].head(len(answers)), answers, atol=1e-8)
    return [ours / len(cases), theirs / len(answers)]


def predict_all_columns(setting):
    return predict(setting, None, 2000)


WORK = [
    ("query, new findings", "pyAgrum", query, 2, None),
    ("query, new findings", "pgmpy", query_pgmpy, 5, None),
    ("query, findings at new nodes", "pyAgrum", query_new_nodes, 2, None),
    ("beliefs", "pyAgrum", beliefs, 2, None),
    ("predict, a case of up to 10 columns", "pyAgrum", predict, 100, 2),
    ("predict, a case of every column", "pyAgrum", predict_all_columns, 50, 2),
    ("sensitivity", "pyAgrum", sensitivity, 5, None),
]


def many_rows(path):
    net = pw.read_network(path)
    columns = ["CurrentLULC", "LegalStatus", "Slope", "Stakeholders", "Scenarios"]
    million = pw.simulate(net, 10**6, gaps=0.2, seed=1)[columns]
    for copies in (1, 10):
        cases = pd.concat([million] * copies, ignore_index=True)
        taken = seconds(lambda cases=cases: net.predict("FinalLULC", cases))
        tracemalloc.start()
        size = net.predict("FinalLULC", cases).to_numpy().nbytes
        extra = tracemalloc.get_traced_memory()[1] - size
        tracemalloc.stop()
        note = f"peak {extra / 1e6:.0f} MB beyond input and output"
        yield Row(f"predict, {len(cases):,} rows of LandUseChange", taken, note=note)


def table_sensitivity(setting):
    """Every entry's slope, beside one finite difference for each entry."""
    net, model, target = setting.net, setting.model, setting.target
    given = setting.cases.iloc[0][setting.nodes].to_dict()
    codes = {name: net.tables[name].states.index(state) for name, state in given.items()}

    def answer():
        engine = setting.engine()
        engine.setEvidence(codes)
        return engine.posterior(target)[0]

    def theirs():
        now, slopes = answer(), []
        for name, table in net.tables.items():
            rows = table.probabilities.reshape(-1, len(table.states))
            for row, state in np.ndindex(rows.shape):
                nudged = rows.copy()
                nudged[row] *= 1 - 1e-6
                nudged[row, state] += 1e-6
                model.cpt(name).fillWith(nudged.ravel().tolist())
                slopes.append((answer() - now) / max(1e-6 * (1 - rows[row, state]), 1e-300))
            model.cpt(name).fillWith(rows.ravel().tolist())
        return max(map(abs, slopes))

    def ours():
        return abs(pw.table_sensitivity(net, target, given)["slope"][0])

    assert np.isclose(ours(), theirs(), rtol=1e-3)
    return alternate(ours, theirs, rounds=3)


def run():
    folder = SHARED / "networks"
    if not folder.is_dir():
        return
    settings = {}
    for file in NETWORKS:
        net = pw.read_network(folder / "bif" / file)
        model = to_pyagrum(net)
        settings[file.split(".")[0]] = [
            Setting(net, model, count, seed) for seed, count in enumerate(FINDINGS)
        ]
    for work, peer, measure, goal, goal_for_each in WORK:
        rows = []
        for name, several in settings.items():
            # pyAgrum needs up to a minute to propagate munin1 once, so it gets an easy setting.
            if name == "munin1" and measure is sensitivity:
                continue
            if name == "munin1" and measure is beliefs:
                several = several[1:2]
            times, start = [], time.perf_counter()
            for setting in several:
                if time.perf_counter() - start < ROW_SECONDS:
                    times.append(measure(setting))
            ours, theirs = np.exp(np.log(times).mean(axis=0))
            note = f"{len(times)} of {len(FINDINGS)} targets" * (len(times) < len(FINDINGS))
            rows.append(Row(f"{work}: {name}", ours, peer, theirs, goal_for_each, note))
        yield from rows
        yield geometric_mean(work, rows, goal)
    times = np.exp(np.log([table_sensitivity(each) for each in settings["alarm"]]).mean(axis=0))
    yield Row("table_sensitivity: alarm", times[0], "pyAgrum", times[1], 100)
    yield from many_rows(folder / "dne" / "LandUseChange.dne")
