"""What does a survey change in the species network, and how sure are its answers?

python update_species_network.py                       # a simulated survey
python update_species_network.py survey.xlsx --experience 20 --nuts

The survey has one row for each species, and a column for any of D, S, B, G and C (or their titles).
Leave a cell empty where nothing is known.
"""

import argparse
from pathlib import Path

import pandas as pd

import priorwise as pw

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", help="a CSV, Excel or Netica case file")
parser.add_argument(
    "--experience", type=float, default=10, help="cases that an expert row is worth"
)
parser.add_argument("--nuts", action="store_true", help="check the intervals against PyMC's NUTS")
parser.add_argument("--save", help="a .json file for the learnt network, with its cases")
args = parser.parse_args()

expert = pw.examples.species_network()
survey = args.file
if survey is None:
    print("This survey is simulated, in a region with more barriers than the expert expects.\n")
    barriers = expert.tables["B"].replace(probabilities=[0.35, 0.65])
    survey = pw.simulate(expert.replace(barriers), 150, gaps=0.2, seed=1)

try:
    learnt = pw.learn(expert, survey, experience=args.experience)
    if args.save:
        pw.write_network(learnt, args.save, cases=args.save.lower().endswith(".json"))
except pw.InputError as error:
    parser.error(str(error))
print(learnt.training)

scenarios = {"no barriers": {"B": "b0"}, "barriers": {"B": "b1"}}
before = expert.estimate("C", scenarios=scenarios, experience=args.experience or 1, seed=1)
after = learnt.estimate("C", scenarios=scenarios, seed=1)
answers = {"expert alone": before, "with the survey": after}
if args.nuts:
    import pymc as pm

    sampled = pm.sample(model=learnt.to_pymc(), nuts_sampler="nutpie", chains=4, random_seed=1)
    answers["the same, by NUTS"] = learnt.estimate("C", scenarios=scenarios, posterior=sampled)

table = pd.concat({name: found.summary().xs("c0", level="C") for name, found in answers.items()})
print("\nThe chance that a species is threatened, with 95% credible intervals:")
print(table[["mean", "lower", "upper"]].to_string(float_format="{:.1%}".format))

threatened = after.select({"C": "c0"})
effect = threatened.contrast({"scenario": "no barriers"}).select({"scenario": "barriers"})
mean, lower, upper = 100 * effect.summary()[["mean", "lower", "upper"]].iloc[0]
print(f"\nBarriers change it by {mean:+.1f} percentage points ({lower:+.1f} to {upper:+.1f}).")

ax = pw.plot(threatened)
ax.set_xlabel("chance of being threatened, with the survey")
Path("figures").mkdir(exist_ok=True)
ax.figure.savefig("figures/update_species_network.png", dpi=150)
print("Saved figures/update_species_network.png")
