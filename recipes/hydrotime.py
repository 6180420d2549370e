"""How dry, or how cold, can it be for these seeds to germinate? A threshold model of a series.

python hydrotime.py                                   # simulated data
python hydrotime.py sheet.xlsx --counts new --water psi --temperature temp --formula cultivar

The sheet has a row for each dish and a column for each inspection, headed 3, D3 or 36 h.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

import priorwise as pw

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", help="a CSV or Excel file with one row for each dish")
parser.add_argument("--counts", choices=["new", "cumulative"], help="what the cells hold")
parser.add_argument("--trials", default="sown", help="the column of seeds sown, or their number")
parser.add_argument("--water", help="the column of water potentials, in MPa")
parser.add_argument("--temperature", help="the column of temperatures, in °C")
parser.add_argument("--formula", default="1", help="the column of lots or cultivars, if any")
args = parser.parse_args()
if args.file and not args.counts:
    parser.error("say whether the cells hold --counts new or --counts cumulative")


def simulated_sheet():
    """Three dishes of 50 at five water potentials. The base water potential is -0.9 MPa."""
    days, psi = np.array([1, 2, 3, 4, 6, 8, 11, 14]), np.repeat([0, -0.2, -0.4, -0.6, -0.8], 3)
    up = 0.9 * ndtr((psi[:, None] - 2 / days + 0.9) / 0.25)
    counts = np.random.default_rng(1).multinomial(50, np.diff(up, prepend=0, append=1))
    sheet = pd.DataFrame(counts[:, :-1], columns=[f"Day {day}" for day in days])
    return sheet.assign(psi=psi, sown=50)


if not args.file:
    print("These data are simulated. Give a file for your own.\n")
    args.counts, args.water = "new", "psi"

try:
    sheet = pw.read_data(args.file) if args.file else simulated_sheet()
    trials = int(args.trials) if args.trials.isdecimal() else args.trials
    scores = pw.Scores.wide(sheet, counts=args.counts, trials=trials)
    model = pw.Threshold(
        scores, water=args.water, temperature=args.temperature, formula=args.formula
    )
    fit = pw.sample(model, seed=1)
except pw.InputError as error:
    parser.error(str(error))

print(model, fit, sep="\n\n")
if not args.temperature:
    constants = ["hydrotime"]
elif args.water:
    constants = ["hydrothermal_time", "base_temperature", "optimum_temperature"]
else:
    constants = ["thermal_time", "optimum_temperature", "ceiling_temperature"]
for name in [*constants, "maximum"]:
    print(f"\n{fit.estimate(name)}")

Path("figures").mkdir(exist_ok=True)
pw.plot(fit).figure.savefig("figures/hydrotime_curves.png", dpi=300)
pw.plot(fit, of=args.temperature or args.water).figure.savefig(
    "figures/hydrotime_rate.png", dpi=300
)
print("\nSaved figures/hydrotime_curves.png and figures/hydrotime_rate.png")
