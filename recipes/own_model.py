"""Where does the closed form run out, and what then?

Three models are written in PyMC, and each gets priorwise's sampler, estimates and checks. The
counts are made up.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
from scipy import stats

import priorwise as pw

print("1. Seven of ten seeds germinate, under a normal prior on the logit of germination.")
print("A Beta prior would give a Beta posterior. This prior gives no named distribution.")
with pm.Model() as seeds:
    p = pm.Deterministic("p", pm.math.invlogit(pm.Normal("logit_p", mu=0, sigma=1.5)))
    pm.Binomial("germinated", n=10, p=p, observed=7)
seed_fit = pw.sample(seeds, seed=1)
print(seed_fit.estimate("p"))
print("With so few parameters, the draws can still be checked by integration.")
print(pw.cross_check(seed_fit))

print("\n2. A test finds 24 of 200 frogs infected, but it makes mistakes.")
print("In its validation it found 45 of 50 infected frogs, and cleared 96 of 100 healthy ones.")
with pm.Model() as frogs:
    prevalence = pm.Beta("prevalence", 1, 1)
    sensitivity = pm.Beta("sensitivity", 1 + 45, 1 + 5)
    specificity = pm.Beta("specificity", 1 + 96, 1 + 4)
    positive = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    pm.Binomial("positives", n=200, p=positive, observed=24)
frog_fit = pw.sample(frogs, seed=1)
print(frog_fit)
perfect = pw.exact(pw.Proportion(24, 200))
print(
    f"P(prevalence > 10%) is {frog_fit.estimate('prevalence').above(0.1):.2f}. "
    f"Taking the test as perfect would give {perfect.above(0.1):.2f}."
)
print(f"The cross-check by integration: {pw.cross_check(frog_fit).outcome}.")

print("\n3. Nests are counted in six plots. A Gamma prior gives a Gamma posterior for their rate.")
counts = np.array([2, 0, 3, 1, 2, 4])
with pm.Model() as nests:
    pm.Poisson("nests", mu=pm.Gamma("rate", alpha=1, beta=0.5), observed=counts)
nest_fit = pw.sample(nests, seed=1)
gamma = stats.gamma(1 + counts.sum(), scale=1 / (0.5 + len(counts)))
print(pw.cross_check(nest_fit, exact={"rate": gamma}))
print(pw.ppc(nest_fit))

figure, panels = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
shares, rates = np.linspace(0, 1, 400), np.linspace(0, 5, 400)
panels[0].plot(shares, stats.beta(8, 4).pdf(shares), label="under a flat Beta prior")
panels[1].plot(shares[:100], perfect.density(shares[:100]), label="if the test were perfect")
panels[2].plot(rates, gamma.pdf(rates), label="the exact Gamma")
for ax, fit, name in zip(
    panels, [seed_fit, frog_fit, nest_fit], ["p", "prevalence", "rate"], strict=True
):
    ax.margins(y=0.35)
    pw.plot(fit, parameters=name, ax=ax)
Path("figures").mkdir(exist_ok=True)
figure.savefig("figures/own_model.png", dpi=150)
print("\nSaved figures/own_model.png")
