"""How does a joint table become a network of conditional tables?

Demographic rate (D) is low (d0) or high (d1), and population size (S) is low (s0) or high (s1).
The numbers are from M. Fumagalli's course "Bayesian methods in ecology and evolution".
"""

from pathlib import Path

import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import priorwise as pw

joint = pd.DataFrame(
    [[0.665, 0.035], [0.060, 0.240]],
    index=pd.Index(["d0", "d1"], name="D"),
    columns=pd.Index(["s0", "s1"], name="S"),
)
print(f"The joint table, P(D, S):\n{joint}")

print("\nThe chain rule splits it into P(D) and P(S | D).")
net = pw.split_joint(joint, order=["D", "S"])
for table in net.tables.values():
    print(f"\n{table}")
print(f"\nMultiplying them gives the joint back:\n{net.query(['D', 'S']).unstack()}")
print(
    f"\nThe tables have {net.free_parameters} free parameters, and the joint has "
    f"{net.joint_entries - 1}. Only independence saves any: see naive_bayes.py."
)

print("\npgmpy states the same tables with a row for each state, and a column for each of D's.")
states = {"D": ["d0", "d1"], "S": ["s0", "s1"]}
model = DiscreteBayesianNetwork([("D", "S")])
model.add_cpds(
    TabularCPD("D", 2, [[0.7], [0.3]], state_names=states),
    TabularCPD("S", 2, [[0.95, 0.2], [0.05, 0.8]], ["D"], [2], states),
)
for cpd in model.get_cpds():
    print(cpd)
net = pw.Network.from_pgmpy(model, titles={"D": "Demographic rate", "S": "Population size"})

given = {"S": "s1"}
answers = {
    "before": net.query("D"),
    "priorwise": net.query("D", given),
    "pgmpy": VariableElimination(model).query(["D"], evidence=given).values,
}
print("\nP(D | s1), by our variable elimination and by pgmpy's:")
print(pd.DataFrame(answers).round(4))

Path("figures").mkdir(exist_ok=True)
pw.plot(net, given=given).figure.savefig("figures/conditional_parameterisation.png", dpi=150)
print("\nSaved figures/conditional_parameterisation.png")
