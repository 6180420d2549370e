"""How do findings move beliefs: from causes, from effects, and by explaining away?

Demographic rate (D) drives population size (S) and, with geographical barriers (B), genetic
diversity (G), which drives conservation status (C).
The numbers are from M. Fumagalli's course "Bayesian methods in ecology and evolution".
"""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import priorwise as pw

# pgmpy takes a row for each state, and a column for each combination of the parents' states.
titled = {
    "D": {"d0": "low", "d1": "high"},
    "S": {"s0": "low", "s1": "high"},
    "B": {"b0": "absent", "b1": "present"},
    "G": {"g1": "high", "g2": "medium", "g3": "low"},
    "C": {"c0": "threatened", "c1": "least concern"},
}
states = {node: list(titles) for node, titles in titled.items()}
diversity = [[0.3, 0.05, 0.9, 0.5], [0.4, 0.25, 0.08, 0.3], [0.3, 0.7, 0.02, 0.2]]
model = DiscreteBayesianNetwork([("D", "S"), ("B", "G"), ("D", "G"), ("G", "C")])
model.add_cpds(
    TabularCPD("D", 2, [[0.7], [0.3]], state_names=states),
    TabularCPD("S", 2, [[0.95, 0.2], [0.05, 0.8]], ["D"], [2], states),
    TabularCPD("B", 2, [[0.6], [0.4]], state_names=states),
    TabularCPD("G", 3, diversity, ["D", "B"], [2, 2], states),
    TabularCPD("C", 2, [[0.1, 0.4, 0.99], [0.9, 0.6, 0.01]], ["G"], [3], states),
)
net = pw.Network.from_pgmpy(
    model,
    title="Species",
    titles={
        "D": "Demographic rate",
        "S": "Population size",
        "B": "Geographical barriers",
        "G": "Genetic diversity",
        "C": "Conservation status",
    },
    state_titles={node: list(titles.values()) for node, titles in titled.items()},
)
for table in net.tables.values():
    print(f"{table}\n")
print(f"{net.free_parameters} free parameters give a joint of {net.joint_entries} entries.")
event = {"D": "d1", "B": "b0", "G": "g2", "S": "s1", "C": "c0"}
print(f"P(d1, b0, g2, s1, c0) = {net.probability(event):.6f}")
print("\nEach answer below is by our variable elimination and by pgmpy's.")
inference = VariableElimination(model)


def reason(heading, target, state, steps):
    answers = {"priorwise": {}, "pgmpy": {}}
    for step, given in steps.items():
        answers["priorwise"][step] = net.query(target, given)[state]
        by_pgmpy = inference.query([target], evidence=given)
        answers["pgmpy"][step] = by_pgmpy.get_value(**{target: state})
    print(f"\n{heading}\n{pd.DataFrame(answers).round(4)}")


causes = {
    "no findings": {},
    "low rate": {"D": "d0"},
    "low rate, barriers": {"D": "d0", "B": "b1"},
}
reason("From causes: is the species threatened?", "C", "c0", causes)

effects = {
    "no findings": {},
    "threatened": {"C": "c0"},
    "threatened, large population": {"C": "c0", "S": "s1"},
}
reason("From effects: is the demographic rate low?", "D", "d0", effects)

rivals = {
    "no findings": {},
    "barriers": {"B": "b1"},
    "low diversity": {"G": "g3"},
    "low diversity, barriers": {"G": "g3", "B": "b1"},
}
reason("Explaining away: is the demographic rate low?", "D", "d0", rivals)
print("Barriers alone say nothing of the rate. Once diversity is low, they account for some of it.")

figure, panels = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
pictures = {
    "From causes": causes["low rate, barriers"],
    "From effects": effects["threatened"],
    "Low diversity points to a low rate...": rivals["low diversity"],
    "...and barriers partly explain it away": rivals["low diversity, barriers"],
}
for ax, (heading, given) in zip(panels.flat, pictures.items(), strict=True):
    pw.plot(net, given=given, ax=ax).set_title(heading)
Path("figures").mkdir(exist_ok=True)
figure.savefig("figures/species_network.png", dpi=150)
print("\nSaved figures/species_network.png")
