"""How often do 90% intervals hold the truth? python benchmarks/network_coverage.py [networks]

Each simulated network has a random graph, and tables drawn from the prior that it is learnt with.
The last row shows what treating EM's expected counts as complete cases would do.
"""

import sys
import warnings

import numpy as np

import priorwise as pw
from priorwise.networks.elimination import kernel

NODES, CASES, LEVEL = 5, 60, 0.9
GOAL = (0.87, 0.93)


def simulated_network(rng):
    sizes, tables = rng.integers(2, 4, NODES), []
    for node, size in enumerate(sizes):
        parents = rng.permutation(node)[: rng.integers(1, 3)]
        rows = rng.dirichlet(np.ones(size), tuple(sizes[parents]))
        states = [f"s{state}" for state in range(size)]
        tables.append(pw.Table(f"N{node}", states, rows, parents=[f"N{p}" for p in parents]))
    return pw.Network(tables)


def as_if_complete(learnt, cases):
    codes = {name: column.cat.codes.to_numpy() for name, column in cases.items()}
    counts = kernel.expected_counts(learnt.factors, codes)[1]
    tables = learnt.tables.items()
    return pw.Network(t.replace(experience=(1 + counts[name]).sum(-1)) for name, t in tables)


def coverage(networks, gaps, *, naive=False, draws=1000):
    """The share of intervals that held the truth, and its standard error."""
    shares = []
    for seed in range(networks):
        rng = np.random.default_rng([seed, round(100 * gaps)])
        truth = simulated_network(rng)
        cases = pw.simulate(truth, CASES, gaps=gaps, seed=seed)
        learnt = pw.learn(truth, cases, experience=0, prior=1)
        learnt = as_if_complete(learnt, cases) if naive else learnt
        target, *others = rng.permutation(truth.nodes).tolist()
        scenarios = {
            n: {
                name: rng.choice(truth.tables[name].states)
                for name in rng.choice(others, 1 + n % 3)
            }
            for n in range(6)
        }
        # Short chains keep this quick. Their error is part of what is measured.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The draws have not mixed")
            estimate = learnt.estimate(target, scenarios=scenarios, draws=draws, seed=seed)
        interval = estimate.summary(LEVEL)
        actual = pw.scenarios(truth, target, scenarios)["probability"].to_numpy().ravel()
        shares.append(np.mean((interval["lower"] <= actual) & (actual <= interval["upper"])))
    return np.mean(shares), np.std(shares, ddof=1) / np.sqrt(networks)


def main(networks=200):
    print(f"{LEVEL:.0%} intervals over simulated networks of {NODES} nodes, with {CASES} cases")
    within = []
    for label, count, gaps, naive in [
        ("complete cases", 4 * networks, 0, False),
        ("30% of cells missing", networks, 0.3, False),
        ("30% missing, counted as if complete", networks, 0.3, True),
    ]:
        share, error = coverage(count, gaps, naive=naive)
        print(f"{label}, {count:,} networks: {share:.1%} (standard error {error:.1%})", flush=True)
        within.append(naive or GOAL[0] <= share <= GOAL[1])
    if not all(within):
        sys.exit(f"Coverage is outside {GOAL[0]:.0%} to {GOAL[1]:.0%}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
