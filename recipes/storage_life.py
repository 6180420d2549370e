"""How long can seed be stored before germination falls to 85%, and to 50%?

Each lot gets the viability equation of Ellis and Roberts, probit(survival) = Ki - time / sigma,
under a ceiling that allows for seeds that were dead or dormant from the start.

python storage_life.py                               # simulated lots
python storage_life.py storage.xlsx --time months --by species moisture --standard 0.75
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

import priorwise as pw

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", help="a CSV or Excel file with one row for each dish")
parser.add_argument("--time", default="years", help="the column of time in store, as numbers")
parser.add_argument("--by", nargs="+", default=[], help="the columns that tell lots apart")
parser.add_argument("--successes", default="germinated", help="the column of seeds germinated")
parser.add_argument("--trials", default="sown", help="the column of seeds sown, or their number")
parser.add_argument("--standard", type=float, default=0.85, help="the germination required")
args = parser.parse_args()
trials = int(args.trials) if args.trials.isdecimal() else args.trials
by = args.by if args.file else ["store"]


def simulated_lots():
    print("These lots are simulated, with a p50 of 8 and 4 years. Give a file for your own.\n")
    levels = {"store": ["cool", "warm"], "years": range(0, 11), "dish": [1, 2]}
    data = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    viable = ndtr(2 - data["years"] / data["store"].map({"cool": 4, "warm": 2}))
    return data.assign(sown=50, germinated=np.random.default_rng(1).binomial(50, viable))


try:
    data = pw.read_data(args.file) if args.file else simulated_lots()
    formula = " * ".join([*(f"C({name})" for name in by), args.time])
    trial = pw.Trial(data, successes=args.successes, trials=trials, formula=formula, link="probit")
    print(trial)
    fit = pw.sample(trial, seed=1)
    lives = [
        fit.estimate("crossing", share=share, direction="falling") for share in (args.standard, 0.5)
    ]
except pw.InputError as error:
    parser.error(str(error))

for check in (pw.diagnose(fit), pw.ppc(fit)):
    print(f"{check.name}: {'passed' if check.passed else 'FAILED'}", *check.messages, sep="\n")
for life in lives:
    print(f"\n{life}")

print(
    f"\nWhen to retest ({args.time}), to be 95% sure of {args.standard:.1%} within the span tested:"
)
safe = lives[0].summary(level=0.9)["lower"]
# Seed is not vouched for beyond the last test, however flat its curve.
longest = trial.frame[trial.design.covariates[0]].max()
print(safe.clip(0, longest).map(lambda time: f"{time:.4g}" if time else "at once").to_string())

Path("figures").mkdir(exist_ok=True)
pw.plot(fit).figure.savefig("figures/storage_life.png", dpi=150)
print("Saved figures/storage_life.png")
