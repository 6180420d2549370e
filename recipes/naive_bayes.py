"""How do two signs of a demographic rate combine, if they are independent given that rate?

Demographic rate (D) drives population size (S) and genetic diversity (G).
The numbers are from M. Fumagalli's course "Bayesian methods in ecology and evolution".
"""

from pathlib import Path

import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import priorwise as pw

# pgmpy takes a row for each state, and a column for each state of the parent.
states = {"D": ["d0", "d1"], "S": ["s0", "s1"], "G": ["g1", "g2", "g3"]}
model = DiscreteBayesianNetwork([("D", "S"), ("D", "G")])
model.add_cpds(
    TabularCPD("D", 2, [[0.7], [0.3]], state_names=states),
    TabularCPD("S", 2, [[0.95, 0.2], [0.05, 0.8]], ["D"], [2], states),
    TabularCPD("G", 3, [[0.20, 0.74], [0.34, 0.17], [0.46, 0.09]], ["D"], [2], states),
)
net = pw.Network.from_pgmpy(
    model,
    title="Naive Bayes",
    titles={"D": "Demographic rate", "S": "Population size", "G": "Genetic diversity"},
    state_titles={"D": ["low", "high"], "S": ["low", "high"], "G": ["high", "medium", "low"]},
)
for table in net.tables.values():
    print(f"{table}\n")
print(f"Free parameters: {net.free_parameters}, against the joint's {net.joint_entries - 1}.")
print(f"S and G are independent: {net.independent('S', 'G')}.")
print(f"S and G are independent given D: {net.independent('S', 'G', given=['D'])}.")
print(f"P(d0, g2, s0) = {net.probability({'D': 'd0', 'G': 'g2', 'S': 's0'}):.4f}")

given = {"G": "g2", "S": "s1"}
print("\nEach finding multiplies the prior odds by its likelihood ratio.")
print(net.odds("D", "d1", "d0", given))

by_pgmpy = VariableElimination(model).query(["D"], evidence=given)
answers = {"priorwise": net.query("D", given), "pgmpy": by_pgmpy.values}
print("\nP(D | g2, s1), by our variable elimination and by pgmpy's:")
print(pd.DataFrame(answers).round(4))

Path("figures").mkdir(exist_ok=True)
pw.plot(net, given=given).figure.savefig("figures/naive_bayes.png", dpi=150)
print("\nSaved figures/naive_bayes.png")
