"""Is the default prior of `learn` sound? python benchmarks/network_prior.py [data sets]

Tables are simulated from a logistic regression on the parents, which is not the prior's own model.
Log loss is compared with that of one prior case a state, on the standard networks.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

import priorwise as pw

NETWORKS = Path(__file__).parents[2] / "shared" / "networks" / "bif"
CASES = 200


def simulated_network(rng, parents, typical, effect):
    names = [f"X{number}" for number in range(parents)]
    tables = [pw.Table(name, ["low", "mid", "high"], rng.dirichlet([8] * 3)) for name in names]
    logits = logit(typical) + sum(np.ix_(*rng.normal(0, effect / parents**0.5, (parents, 3))))
    rows = np.stack([expit(logits), expit(-logits)], axis=-1)
    return pw.Network([*tables, pw.Table("Y", ["yes", "no"], rows, parents=names)])


def coverage(sets, parents, typical, effect, gaps=0.0, prior=None):
    """How often 95% intervals hold P(Y), P(Y | one parent) and P(Y | every parent)."""
    held = []
    for seed in range(sets):
        rng = np.random.default_rng([seed, parents, round(100 * typical), round(10 * effect)])
        truth = simulated_network(rng, parents, typical, effect)
        cases = pw.simulate(truth, CASES, gaps=gaps, seed=int(rng.integers(2**31)))
        row = pw.simulate(truth, 1, seed=seed).iloc[0].drop("Y").to_dict()
        scenarios = {"one": {"X0": row["X0"]}, "every": row}
        learnt = pw.learn(truth, cases, experience=0, prior=prior)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The draws have not mixed")
            estimate = learnt.estimate("Y", scenarios=scenarios, draws=1000, seed=seed)
        interval = estimate.summary().iloc[::2]
        actual = pw.scenarios(truth, "Y", scenarios)["probability"]["yes"].to_numpy()
        held.append((interval["lower"] <= actual) & (actual <= interval["upper"]))
    return np.mean(held, axis=0)


def log_loss(net, cases, prior, seed):
    """The mean of -log P(case), over 2,000 new cases."""
    learnt = pw.learn(net, pw.simulate(net, cases, seed=seed), experience=0, prior=prior)
    codes = {name: c.cat.codes for name, c in pw.simulate(net, 2000, seed=seed + 100).items()}
    families = ((t, tuple(codes[n] for n in (*t.parents, t.name))) for t in learnt.tables.values())
    return -sum(np.log(table.probabilities[entries]).mean() for table, entries in families)


def main(sets=300):
    print(f"Coverage of 95% intervals, in {sets} simulated sets of {CASES} cases")
    print("rows  outcome  parents' effect  gaps  overall  one parent  one row")
    for parents in (1, 3, 4, 5):
        for typical in (0.05, 0.5):
            for effect, gaps in ((0, 0), (0.7, 0), (1.5, 0), (0.7, 0.2)):
                shares = coverage(sets // 3 if gaps else sets, parents, typical, effect, gaps)
                figures = "".join(f"{share:10.1%}" for share in shares)
                print(f"{3**parents:4} {typical:8.0%} {effect:16} {gaps:5.0%}{figures}", flush=True)
    print("Log loss: the default, and prior=1")
    for name in ("asia", "child", "insurance", "alarm", "hepar2", "water", "andes", "barley"):
        if (path := NETWORKS / f"{name}.bif.gz").exists():
            net = pw.read_network(path)
            for cases in (50, 500, 5000):
                losses = [
                    np.mean([log_loss(net, cases, prior, seed) for seed in range(5)])
                    for prior in (None, 1)
                ]
                print(f"{name:10} {cases:5} cases {losses[0]:9.3f} {losses[1]:9.3f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
