"""What does a failed chain look like, and how is it mended?

Eight seed lots differ a little, if at all. The obvious way to write that model makes the sampler
fail, and the same model written another way does not. The counts are made up.
"""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pymc as pm

import priorwise as pw

GERMINATED, SOWN = [17, 18, 16, 19, 17, 18, 17, 16], 25


def lots(*, centred):
    with pm.Model() as model:
        typical = pm.Normal("typical", mu=0, sigma=1.5)
        spread = pm.HalfNormal("spread", sigma=1)
        if centred:
            logits = pm.Normal("logits", mu=typical, sigma=spread, shape=len(GERMINATED))
        else:
            logits = typical + spread * pm.Normal("steps", mu=0, sigma=1, shape=len(GERMINATED))
        pm.Binomial("germinated", n=SOWN, p=pm.math.invlogit(logits), observed=GERMINATED)
    return model


print("1. Each lot is drawn around the typical one, with an unknown spread.")
# Setting these stops priorwise from trying again by itself, so that the failure can be seen.
with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
    failed = pw.sample(lots(centred=True), draws=1000, target_accept=0.8, seed=1)
print(*pw.diagnose(failed).messages, sep="\n")
print(
    "\nWhen the spread is near 0, the lots must all be nearly equal. That region is too narrow for "
    "the sampler's steps, so chains stick at its mouth or never enter it."
)

print("\n2. Each lot is the typical one plus the spread times a standard normal step.")
mended = pw.sample(lots(centred=False), seed=1)
print(
    f"The steps have the same room whatever the spread. Diagnosis: {pw.diagnose(mended).outcome}."
)

figure, panels = plt.subplots(2, 2, figsize=(10, 6), sharey="col", layout="constrained")
print()
for (left, right), (name, fit) in zip(
    panels, {"Failed": failed, "Mended": mended}.items(), strict=True
):
    row = pw.diagnose(fit).table.loc["spread"]
    print(
        f"{name}: R-hat {row['r_hat']:.2f}, ESS {row['ess_bulk']:,.0f}, "
        f"P(spread < 0.05) = {fit.estimate('spread').below(0.05):.2f}"
    )
    pw.plot(fit, kind="trace", parameters="spread", ax=left, title=f"{name}: trace of the spread")
    pw.plot(fit, kind="rank", parameters="spread", ax=right, title=f"{name}: ranks")
panels[0, 1].autoscale(axis="y")
Path("figures").mkdir(exist_ok=True)
figure.savefig("figures/mend_a_chain.png", dpi=150)
print("\nSaved figures/mend_a_chain.png")
