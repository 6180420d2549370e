"""Are the seeds that did not germinate dead or dormant? From a cut test to a table with letters.

python dead_or_dormant.py                # made-up data
python dead_or_dormant.py sheet.xlsx     # with the columns treatment, sown, germinated and dead
"""

import sys
from pathlib import Path

import pandas as pd

import priorwise as pw

if len(sys.argv) > 1:
    data = pw.read_data(sys.argv[1])
else:
    print("These data are made up. Give a file for your own.\n")
    data = pd.DataFrame(
        {
            "treatment": ["control"] * 4 + ["chilled"] * 4 + ["hot water"] * 4,
            "sown": 50,
            "germinated": [10, 12, 9, 13, 36, 33, 38, 35, 24, 22, 27, 23],
            "dead": [5, 5, 6, 4, 6, 5, 4, 7, 22, 24, 20, 23],
        }
    )

trial = pw.Trial(
    data, successes="germinated", trials="sown", nonviable="dead", formula="C(treatment)"
)
fit = pw.sample(trial, seed=1)
print(fit)


def column(quantity):
    estimate = fit.estimate(quantity)
    percent = 100 * estimate.summary()
    cells = percent.apply(lambda row: "{median:.0f} ({lower:.0f} to {upper:.0f}) ".format(**row), 1)
    return cells + estimate.letters()


quantities = ["viability", "germination", "dormancy", "germination_of_viable"]
print("\nPercentages, with 95% intervals. Treatments that share no letter differ.")
print(pd.DataFrame({name: column(name) for name in quantities}).to_string())

Path("figures").mkdir(exist_ok=True)
pw.plot(fit.estimate("dormancy")).figure.savefig("figures/dead_or_dormant.png", dpi=300)
print("Saved figures/dead_or_dormant.png")
