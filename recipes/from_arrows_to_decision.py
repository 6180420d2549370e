"""Should a wetland be fenced, and is a survey worth paying for first?

python from_arrows_to_decision.py

It goes from arrows, through three experts and some field cases, to a decision and a Netica file.
The experts and the cases are simulated: put your own in their place.
"""

from pathlib import Path

import priorwise as pw

# 1. The arrows. Each node's states run from worst to best for the frogs.
arcs = [("Fence", "Grazing"), ("Grazing", "Habitat"), ("Water", "Habitat"), ("Habitat", "Frogs")]
states = {
    "Fence": ["wait", "build"],
    "Grazing": ["heavy", "moderate", "light"],
    "Water": ["dry", "seasonal", "permanent"],
    "Habitat": ["poor", "fair", "good"],
    "Frogs": ["lost", "persist"],
}
net = pw.Network.from_arcs(arcs, states=states, title="Fencing a wetland")
net = net.replace(net.tables["Fence"].replace(kind="decision"))
net = net.add_node(
    pw.Table("Cost", kind="utility", parents=["Fence", "Water"]),
    pw.Table("Gain", kind="utility", parents="Frogs", utilities={"lost": 0, "persist": 100}),
)
# Where water is permanent, the fence must go round more of it.
net = pw.tabulate(
    net,
    "Cost",
    lambda row: 0 if row["Fence"] == "wait" else -26 if row["Water"] == "permanent" else -10,
)
grazing = {"wait": [0.6, 0.3, 0.1], "build": [0.05, 0.15, 0.8]}
net = pw.tabulate(net, "Grazing", lambda row: grazing[row["Fence"]], experience=30)

# 2. Each expert gives a table's worst and best rows, and says how much each parent matters.
answers = {
    "expert A": ([0.9, 0.1, 0.0], [0.0, 0.2, 0.8], {"Grazing": 3, "Water": 2}, 0.90),
    "expert B": ([0.8, 0.2, 0.0], [0.1, 0.2, 0.7], {"Grazing": 1, "Water": 2}, 0.75),
    "expert C": ([0.7, 0.2, 0.1], [0.0, 0.1, 0.9], {"Grazing": 2, "Water": 1}, 0.85),
}
experts = {}
for name, (worst, best, weights, persist) in answers.items():
    own = pw.elicit(net, "Habitat", worst=worst, best=best, weights=weights, experience=10)
    best_case = [1 - persist, persist]
    experts[name] = pw.elicit(own, "Frogs", worst=[0.85, 0.15], best=best_case, experience=10)
pooled = pw.pool(experts)

# 3. Field cases update the experts' tables, and fill in the one that they left empty.
truth = experts["expert A"].replace(pw.Table("Water", states["Water"], [0.2, 0.5, 0.3]))
cases = pw.simulate(truth, 60, seed=1)
print(f"The three experts and the {len(cases)} field cases are simulated.\n")
learnt = pw.learn(pooled, cases)
options = {option: {"Fence": option} for option in states["Fence"]}
persists = learnt.estimate("Frogs", scenarios=options, seed=1).select({"Frogs": "persist"})
print(persists.select({"scenario": states["Fence"]}), end="\n\n")

# 4. The decision, what a survey is worth, and which numbers the decision hangs on.
print(pw.expected_utility(learnt), end="\n\n")
print(pw.value_of_information(learnt, "Fence"), end="\n\n")
print(pw.table_sensitivity(learnt, "Fence").dropna().head(5), end="\n\n")

# 5. Files to hand on. A warning says what Netica's format cannot hold.
Path("figures").mkdir(exist_ok=True)
pw.plot(learnt).figure.savefig("figures/wetland.png", dpi=150)
pw.report(learnt, "wetland.html", target="Frogs", scenarios=options)
pw.write_network(learnt, "wetland.json")
pw.write_cases(cases, "wetland.cas")
pw.write_network(learnt, "wetland.dne")
print("Saved figures/wetland.png, and wetland.html, .json, .cas and .dne")
