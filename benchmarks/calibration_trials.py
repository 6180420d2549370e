"""Simulated trials. Dishes are logit-normal, with an SD of 0.25 unless a design says otherwise."""

import numpy as np
from calibration_simulation import (
    Experiment,
    Question,
    average,
    difference,
    dish_shares,
    estimate,
    layout,
    trial,
)
from scipy.special import expit, logit, ndtr, ndtri

import priorwise as pw

DISH_SD = 0.25


def four_dishes(rng, truth, sd):
    shares = dish_shares(rng, np.full(4, truth), sd)
    return Experiment(trial(rng, layout(dish=4), 25, shares), {"germination": estimate(truth)})


def twelve_treatments(rng):
    sheet, truth = layout(treatment=12, dish=4), np.linspace(0.02, 0.98, 12)
    shares = dish_shares(rng, truth[sheet["treatment"]], 0.5)
    model = trial(rng, sheet, 25, shares, formula="C(treatment)")
    return Experiment(model, {"germination": estimate(truth)})


def species_respond(rng, effect_sd=0.7, **options):
    """Ten species in the light and the dark. The SD of their levels is 1 logit."""
    sheet, sides = layout(species=10, light=["dark", "light"], dish=4), np.array([-0.5, 0.5])
    logits = rng.normal(0, 1, (10, 1)) + rng.normal(0.8, effect_sd, (10, 1)) * sides
    shares = expit(rng.normal(np.repeat(logits.ravel(), 4), DISH_SD))
    overall = average(0.8 * sides, np.sqrt(1 + effect_sd**2 / 4 + DISH_SD**2))
    each = np.diff(average(logits, DISH_SD)).ravel()
    return Experiment(
        trial(rng, sheet, 25, shares, formula="light", groups="species", **options),
        {
            "average effect": difference(overall[1] - overall[0], "dark"),
            "each species' effect": difference(each, {"light": "dark"}, by=["species", "light"]),
        },
    )


def split_plot(rng, plot_sd=0.35):
    """Four blocks of two plots, with eight dishes in a plot."""
    sheet = layout(block=4, soak=["dry", "wet"], dish=8)
    plots = rng.normal(0, 0.5, (4, 1)) + rng.normal([0, 0.5], plot_sd, (4, 2))
    shares = expit(rng.normal(np.repeat(plots.ravel(), 8), DISH_SD))
    dry, wet = average([0, 0.5], np.sqrt(0.25 + plot_sd**2 + DISH_SD**2))
    model = trial(rng, sheet, 25, shares, formula="soak", groups="block")
    return Experiment(model, {"effect": difference(wet - dry, "dry")})


def storage(rng, viable):
    """Two dishes of 50 at 11 times, which germinate as viable * Φ(3 - t / 4)."""
    sheet = layout(years=np.arange(0, 21, 2), dish=2)
    shares = dish_shares(rng, viable * ndtr(3 - sheet["years"].to_numpy() / 4), DISH_SD)
    p50 = 4 * (3 - ndtri(0.5 / viable))
    model = trial(rng, sheet, 50, shares, formula="years", link="probit")
    line = {"Ki": estimate(3, "Ki"), "sigma": estimate(4, "sigma")}
    return Experiment(model, {"p50": estimate(p50, "crossing"), **line})


def lots_age(rng):
    """Eight lots, tested once at five times. Their rates of ageing are log-normal."""
    sheet = layout(lot=8, days=[0, 2, 10, 15, 30])
    viable, start = rng.uniform(0.85, 1, 8), rng.normal(2.5, 0.3, 8)
    sigma = rng.lognormal(np.log(7), 0.6, 8)
    lot, days = sheet["lot"], sheet["days"].to_numpy()
    shares = dish_shares(rng, viable[lot] * ndtr(start[lot] - days / sigma[lot]), DISH_SD)
    p50, fresh = sigma * (start - ndtri(0.5 / viable)), 0.925 * ndtr(2.5 / np.sqrt(1.09))
    return Experiment(
        trial(rng, sheet, 40, shares, formula="days", groups="lot", link="probit"),
        {
            "each lot's p50": estimate(p50, "crossing", by="lot", direction="falling"),
            "average when fresh": estimate(fresh, at={"days": 0}),
        },
    )


def one_patchy(rng):
    """Four treatments in 15 dishes of 200. In one, two fifths of the dishes fail."""
    sheet, truth = layout(treatment=list("ABCD"), dish=15), np.array([0.014, 0.33, 0.48, 0.39])
    shares = dish_shares(rng, np.repeat(truth, 15), 0.2)
    shares[45:] *= rng.random(15) > 0.4
    model = trial(rng, sheet, 200, shares, formula="treatment")
    return Experiment(
        model,
        {
            "the even ones": estimate(truth[:3], at={"treatment": list("ABC")}),
            "the patchy one": estimate(0.6 * truth[3], at={"treatment": "D"}),
        },
    )


def winner(rng):
    """Thirty treatments that differ little. The question is the highest estimate's own truth."""
    sheet, truth = layout(treatment=30, dish=4), expit(rng.normal(0.4, 0.15, 30))
    shares = dish_shares(rng, truth[sheet["treatment"]], DISH_SD)
    model = trial(rng, sheet, 25, shares, formula="C(treatment)")
    top = model.observations()["count"].to_numpy().reshape(30, 4).sum(axis=1).argmax()

    def highest(fit):
        return fit.estimate().subset(np.array([top]))

    return Experiment(model, {"the highest": Question(highest, truth[top])})


def no_trend(rng):
    """A covariate that has no effect, which a ceiling could explain as well as a flat curve."""
    sheet, truth = layout(depth=np.arange(0, 12, 2), dish=3), rng.uniform(0.2, 0.95)
    model = trial(rng, sheet, 50, dish_shares(rng, np.full(18, truth), DISH_SD), formula="depth")
    return Experiment(model, {"germination": estimate([truth] * 3, at={"depth": [0, 5, 10]})})


def dose_series(rng, formula, doses):
    """A toxin that halves germination at a dose between 2 and 100, in a lot that is 85% viable."""
    sheet, half = layout(dose=doses, dish=3), np.exp(rng.uniform(np.log(2), np.log(100)))

    def curve(dose):
        return 0.85 / (1 + (np.asarray(dose) / half) ** 2.5)

    shares = dish_shares(rng, curve(sheet["dose"]), DISH_SD)
    return Experiment(
        trial(rng, sheet, 50, shares, formula=formula),
        {
            "the halving dose": estimate(half, "crossing", share=0.425, direction="falling"),
            "the control": estimate(0.85, at={"dose": 0}),
        },
    )


def control_mortality(rng):
    """Deaths that rise with the dose from 10% in the control, fitted with the probit link."""
    sheet = layout(dose=[0, 0.5, 1, 2, 4, 8, 16], dish=3)
    with np.errstate(divide="ignore"):
        dead = 0.1 + 0.9 * ndtr(1.3 * np.log(sheet["dose"].to_numpy() / 3))
    model = trial(
        rng, sheet, 30, dish_shares(rng, dead, DISH_SD), formula="log(dose)", link="probit"
    )
    return Experiment(
        model,
        {
            "LD50": estimate(3, "crossing", share=0.55, direction="rising"),
            "the control": estimate(0.1, at={"dose": 0}),
        },
    )


def factorial_plus_control(rng):
    sheet = layout(product=["A", "B", "none"], dose=[0, 10, 20], dish=4)
    sheet = sheet[(sheet["product"] == "none") == (sheet["dose"] == 0)]
    truth = expit(rng.normal(0, 1, 5))
    shares = dish_shares(rng, np.repeat(truth, 4), 0.4)
    model = trial(rng, sheet, 50, shares, formula="product * C(dose)")
    return Experiment(model, {"germination": estimate(truth)})


def nested_trays(rng):
    """Three varieties on four trays each, numbered afresh. Each tray has both soaks twice."""
    sheet = layout(variety=list("ABC"), tray=4, soak=["dry", "wet"], dish=2)
    levels = np.array([-0.8, 0.2, 1.0])[:, None] + np.array([0, 0.6])
    logits = levels[:, None] + 0.5 * rng.standard_t(5, (3, 4, 1)) * np.sqrt(0.6)
    shares = expit(rng.normal(np.repeat(logits.ravel(), 2), DISH_SD))
    trays = 0.5 * np.sqrt(0.6) * np.random.default_rng(0).standard_t(5, 20_000)
    truth = average(levels.reshape(-1, 1) + trays, DISH_SD).mean(axis=1)
    model = trial(rng, sheet, 50, shares, formula="variety * soak", groups="variety:tray")
    return Experiment(model, {"germination": estimate(truth)})


def varieties_in_salt(rng):
    """Three varieties with their own viability, on a gentle gradient that ends near 30%."""
    salt, sheet = np.arange(0, 201, 50), layout(variety=list("ABC"), salt=range(0, 201, 50), dish=4)
    viable, half = np.array([[0.98], [0.9], [0.7]]), rng.uniform(130, 200, (3, 1))
    truth = (viable * expit((half - salt) / 40)).ravel()
    shares = dish_shares(rng, np.repeat(truth, 4), DISH_SD)
    model = trial(rng, sheet, 25, shares, formula="variety * salt")
    return Experiment(model, {"germination": estimate(truth, at={"salt": salt})})


def lopsided_optimum(rng):
    """Germination rises slowly with temperature and collapses, which no parabola follows."""
    temp = np.arange(5, 41, 5)
    truth = 0.9 * expit((temp - 12) / 4) * expit((34 - temp) / 1.2)
    shares = dish_shares(rng, np.repeat(truth, 4), DISH_SD)
    model = trial(rng, layout(temp=temp, dish=4), 50, shares, formula="poly(temp, 2)")
    return Experiment(model, {"germination": estimate(truth, at={"temp": temp})})


def dead_or_dormant(rng):
    """Soaking breaks dormancy and brings mould. Mouldy dishes also germinate less of the rest."""
    sheet, viable, up = layout(soak=["dry", "wet"], dish=4), np.array([0.9, 0.6]), [0.25, 0.9]
    luck = rng.normal(0, DISH_SD, 8)
    alive = rng.binomial(50, expit(np.repeat(logit(viable), 4) + luck))
    germinated = rng.binomial(alive, expit(np.repeat(logit(up), 4) + luck))
    sheet = sheet.assign(germinated=germinated, dead=50 - alive)
    model = pw.Trial(sheet, successes="germinated", trials=50, nonviable="dead", formula="soak")
    luck = np.random.default_rng(0).normal(0, DISH_SD, (100_000, 1))
    viable, up = expit(logit(viable) + luck), expit(logit(up) + luck)
    truths = {"viability": viable, "germination": viable * up, "dormancy": viable * (1 - up)}
    return Experiment(model, {name: estimate(of.mean(0), name) for name, of in truths.items()})


def optimum(rng):
    """A bell-shaped response to temperature, which is no parabola in logits."""
    sheet, best = layout(temp=np.arange(5, 36, 5), dish=3), rng.uniform(16, 24)
    shares = dish_shares(rng, 0.85 * np.exp(-(((sheet["temp"] - best) / 9) ** 2)), DISH_SD)
    model = trial(rng, sheet, 50, shares, formula="poly(temp, 2)")
    return Experiment(model, {"the optimum": estimate(best, "optimum")})
