"""The time course's likelihood, curves and repeats against SciPy. Nothing here samples."""

import numpy as np
import pandas as pd
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import integrate, special, stats

import priorwise as pw
from priorwise.models.backend import UNCOMPILED, evaluate
from priorwise.models.courses import curves
from priorwise.models.courses.course import time_in_words

TIMES = {
    "loglogistic": lambda t50, slope: stats.fisk(slope, scale=t50),
    "lognormal": lambda t50, slope: stats.lognorm(1 / slope, scale=t50),
    "weibull": lambda t50, slope: stats.weibull_min(slope, scale=t50 / np.log(2) ** (1 / slope)),
}
# Made up, with a skipped inspection, an early last count and unequal totals.
SHEET = pd.DataFrame(
    [
        ["a", 20, 1, 6, 5, 2],
        ["a", 25, 0, None, 14, 3],
        ["b", 30, 0, 2, 9, None],
        ["b", 20, 1, 0, 6, 7],
    ],
    columns=["lot", "sown", "D2", "D3", "D5", "D9"],
)
SCORES = pw.Scores.wide(SHEET, counts="new", trials="sown")
MAXIMUM, T50, SLOPE = np.repeat([[0.7, 0.6], [3.5, 5.5], [4.0, 3.0]], 2, axis=1)


def known(size=1, dish_sd=0.1, speed_sd=0.2, shifts=(0.1, -0.1, 0.05, 0.0)):
    """Draws that all have the values above."""
    links = {"maximum": special.logit(MAXIMUM), "log_t50": np.log(T50), "log_slope": np.log(SLOPE)}
    one = {f"{name}_coefficients": [of[0], of[2] - of[0]] for name, of in links.items()}
    one |= {"dish_sd": dish_sd, "log_t50_group_sd": [speed_sd], "log_t50_group_effects": shifts}
    return {name: np.broadcast_to(of, (1, size, *np.shape(of))) for name, of in one.items()}


def dishes():
    return [(rows["end"].values, rows["count"].values) for _, rows in SCORES.table.groupby("dish")]


def log_probability(curve, dish, counts, maximum, t50, slope, dish_sd):
    """Of one dish's counts, with its own germination integrated out numerically."""
    ends, sown = dishes()[dish][0], SCORES.trials[dish]
    up = TIMES[curve](t50, slope).cdf([0, *ends])
    when = stats.multinomial.logpmf(counts, counts.sum(), np.diff(up) / up[-1])
    if dish_sd is None:
        shares = [*np.diff(maximum * up), 1 - maximum * up[-1]]
        return stats.multinomial.logpmf([*counts, sown - counts.sum()], sown, shares)
    mean = maximum * up[-1]
    size = 1 / (16 * dish_sd**2 * mean * (1 - mean))
    return when + stats.betabinom.logpmf(counts.sum(), sown, mean * size, (1 - mean) * size)


@pytest.mark.parametrize("curve", TIMES)
def test_curves_match_scipy_far_into_both_tails(curve):
    shape, reference = curves.CURVES[curve], TIMES[curve](1, 1)
    z = np.linspace(-20, 4, 25)
    up, left = evaluate(shape, np.exp(z), 0.0, 1.0)
    np.testing.assert_allclose(up, reference.cdf(np.exp(z)), rtol=1e-9)
    np.testing.assert_allclose(left, reference.sf(np.exp(z)), rtol=1e-9)
    shares = np.array([1e-4, 0.1, 0.5, 0.9, 0.9999, 1])
    np.testing.assert_allclose(shape.time_of(shares, 0.0, 1.0), reference.ppf(shares), 1e-5)


@pytest.mark.parametrize(
    ("curve", "varies"), [("loglogistic", True), ("lognormal", False), ("weibull", True)]
)
def test_the_density_matches_scipy(curve, varies):
    course = pw.TimeCourse(SCORES, formula="lot", curve=curve, dish_variation=varies)
    model, rng = course.to_pymc(), np.random.default_rng(1)
    plain = remove_value_transforms(model)
    logp = plain.compile_logp(mode=UNCOMPILED)
    gaps = []
    for _ in range(3):
        centres = {"maximum": [0.5, 0], "log_t50": [1.3, 0], "log_slope": [1, 0]}
        at = {f"{name}_coefficients": rng.normal(of, 0.3) for name, of in centres.items()}
        if varies:
            at |= {"log_t50_group_effects": rng.normal(0, 0.2, 4), "dish_sd": 0.1}
            at["log_t50_group_sd"] = np.array([0.2])
        ours = logp(at)
        logit, log_t50, log_slope = (
            np.repeat(np.cumsum(at[f"{name}_coefficients"]), 2)
            for name in ("maximum", "log_t50", "log_slope")
        )
        shifts = at.get("log_t50_group_effects", np.zeros(4))
        own = np.column_stack([special.expit(logit), np.exp(log_t50 + shifts), np.exp(log_slope)])
        theirs = sum(
            log_probability(curve, dish, counts, *own[dish], at.get("dish_sd"))
            for dish, (_, counts) in enumerate(dishes())
        )
        theirs += stats.norm.logpdf(logit[::2], 0, 2).sum()
        theirs += stats.norm.logpdf(log_slope[::2], np.log(7), 0.75).sum()
        averages = (log_t50 + shifts).reshape(2, 2).mean(axis=1)
        theirs += stats.norm.logpdf(averages, np.log(9 / 4), 1.2).sum()
        theirs += stats.norm.logpdf(shifts, 0, 0.2).sum()
        gaps.append(ours - theirs)
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize(("curve", "varies"), [("loglogistic", False), ("weibull", True)])
def test_a_seed_left_out_has_the_probability_of_its_fate_given_the_rest(curve, varies):
    course = pw.TimeCourse(SCORES, formula="lot", curve=curve, dish_variation=varies)
    draws = known()
    values, weights = course.log_likelihood_of_seeds(draws)
    shifts = draws["log_t50_group_effects"][0, 0] * varies
    came, failed = [], []
    for dish, (ends, counts) in enumerate(dishes()):
        up = TIMES[curve](T50[dish] * np.exp(shifts[dish]), SLOPE[dish]).cdf([0, *ends])
        mean, k, n = MAXIMUM[dish] * up[-1], counts.sum(), SCORES.trials[dish]

        def sequence(k, n, mean=mean):
            family = stats.betabinom(n, 1 / (0.16 * (1 - mean)), 1 / (0.16 * mean))
            return (family if varies else stats.binom(n, mean)).pmf(k) / special.comb(n, k)

        came += list(sequence(k, n) / sequence(k - 1, n - 1) * np.diff(up) / up[-1])
        failed.append(sequence(k, n) / sequence(k, n - 1))
    np.testing.assert_allclose(np.exp(values[0, 0]), came + failed, rtol=1e-6)
    assert weights.sum() == SHEET["sown"].sum()


@pytest.mark.parametrize(
    ("curve", "speed_sd"), [("loglogistic", 0.2), ("weibull", 0.6), ("lognormal", None)]
)
def test_a_dish_left_out_has_the_probability_of_its_counts_at_any_speed(curve, speed_sd):
    course = pw.TimeCourse(SCORES, formula="lot", curve=curve, dish_variation=bool(speed_sd))
    values = course.log_likelihood(known(speed_sd=speed_sd or 0))[0][0, 0]
    shifts = np.linspace(-1, 1, 201) if speed_sd else np.zeros(1)
    weights = stats.norm.pdf(shifts, 0, speed_sd) * 0.01 if speed_sd else 1
    for dish, (_, counts) in enumerate(dishes()):
        logs = [
            log_probability(curve, dish, counts, MAXIMUM[dish], t50, SLOPE[dish], speed_sd and 0.1)
            for t50 in T50[dish] * np.exp(shifts)
        ]
        assert values[dish] == pytest.approx(special.logsumexp(logs, b=weights), abs=0.005)


@pytest.mark.parametrize("curve", TIMES)
def test_repeats_and_answers_average_over_dishes_as_quadrature_does(curve):
    course, rng = pw.TimeCourse(SCORES, formula="lot", curve=curve), np.random.default_rng(2)

    def average(dish, time):
        shifts = np.linspace(-1.2, 1.2, 401)
        up = TIMES[curve](T50[dish] * np.exp(shifts), SLOPE[dish]).cdf(time)
        return MAXIMUM[dish] * integrate.trapezoid(up * stats.norm.pdf(shifts, 0, 0.2), shifts)

    expected = [
        SCORES.trials[dish] * np.diff([0, *(average(dish, end) for end in ends)])
        for dish, (ends, _) in enumerate(dishes())
    ]
    repeats = course.replicate(known(20_000), rng)[0]
    error = repeats.std(axis=0) / np.sqrt(20_000)
    assert (np.abs(repeats.mean(axis=0) - np.concatenate(expected)) < 4 * error).all()

    by_then = course.estimate(known(4), rng, quantity="germination", time=[0, 4])
    np.testing.assert_allclose(by_then.draws[0, 0], [0, average(0, 4), 0, average(2, 4)], atol=1e-4)
    new = course.predict(known(20_000), rng, trials=50, time=4).summary()
    gap = new["mean"] - 50 * by_then.draws[0, 0, 1::2]
    assert (gap.abs() < 4 * new["sd"] / np.sqrt(20_000)).all()


@pytest.mark.parametrize("curve", TIMES)
def test_times_are_scipys_quantiles(curve):
    course = pw.TimeCourse(SCORES, formula="lot", curve=curve, dish_variation=False)
    reference = TIMES[curve](T50[::2], SLOPE[::2])

    def answer(quantity, **options):
        return course.estimate(known(4), None, quantity=quantity, **options).draws[0, 0]

    np.testing.assert_allclose(answer("t12.5"), reference.ppf(0.125), 1e-5)
    np.testing.assert_allclose(answer("uniformity"), reference.ppf(0.9) - reference.ppf(0.1), 1e-5)
    np.testing.assert_allclose(
        answer("time_to", share=0.65), [reference.ppf(0.65 / 0.7)[0], np.inf], 1e-5
    )
    np.testing.assert_allclose(answer("germination", time=4), MAXIMUM[::2] * reference.cdf(4))
    np.testing.assert_allclose(answer("maximum", by=[]), 0.65)


def test_a_t50_of_your_own_replaces_what_the_length_of_the_trial_suggests():
    usual = pw.TimeCourse(SCORES, formula="lot")
    assert not usual.to_pymc().potentials
    assert str(pw.TimeCourse(SCORES, formula="lot", prior=usual.prior)) == str(usual)
    assert "centred on 1 day with" in str(pw.TimeCourse(SCORES, prior=pw.Priors(t50=1)))


def test_a_treatment_goes_untimed_only_if_its_counts_show_it_finished_or_empty():
    rows = [["some", 3, 9, 2], ["none", 0, 0, 0], ["early", 15, 0, 0], ["few", 2, 0, 0]]
    rows += [["once", 15, None, None], ["all", 20, None, None]]
    sheet = pd.DataFrame(rows, columns=["lot", "D3", "D5", "D9"])
    scores = pw.Scores.wide(sheet, counts="new", trials=20)
    timed = pw.TimeCourse(scores, formula="lot").setup.intervals.timed
    assert sheet["lot"][~timed].tolist() == ["none", "early", "once", "all"]
    # Under a shared maximum, an empty dish must be late. Calling it finished would lower the rest.
    assert pw.TimeCourse(scores, timing="lot").setup.intervals.timed[1]


def test_dishes_that_are_each_counted_once_still_give_a_timing():
    sheet = pd.DataFrame({"dish": [1, 2, 3], "day": [2, 4, 8], "up": [3, 11, 20]})
    options = {"time": "day", "count": "up", "counts": "new", "trials": 20, "dish": "dish"}
    setup = pw.TimeCourse(pw.Scores.long(sheet, **options)).setup
    assert setup.intervals.timed.all()
    assert not setup.pooled.in_one_interval.any()
    with pytest.raises(pw.InputError, match=r"only once, at 4 days.*pw\.Trial"):
        pw.TimeCourse(pw.Scores.long(sheet.assign(day=4), **options))


def test_one_of_a_unit_is_singular():
    assert [
        time_in_words(1, "days"),
        time_in_words(1.5, "days"),
        time_in_words(1, "ms"),
        time_in_words(1, ""),
    ] == [
        "1 day",
        "1.5 days",
        "1 ms",
        "1",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": SHEET}, "pw.Scores.wide"),
        ({"curve": "weibul"}, "weibull"),
        ({"timing": "lott"}, "Did you mean 'lot'"),
        ({"dish_variation": "yes"}, "dish_variation"),
        ({"prior": pw.Priors(group_sd=1)}, "no group_sd"),
    ],
)
def test_a_bad_model_is_explained(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.TimeCourse(**{"scores": SCORES, **options})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantity": "uniformty"}, "Did you mean 'uniformity'"),
        ({"quantity": "t0"}, "t0"),
        ({"quantity": "germination"}, "needs time="),
        ({"quantity": "t50", "share": 0.5}, "no other quantity"),
        ({"quantity": "time_to", "share": 50}, "share"),
        ({"quantity": "germination", "time": -1}, "from 0 on"),
        ({"quantity": "germination", "time": np.nan}, "time"),
        ({"quantity": "germination", "time": "soon"}, "time"),
        ({"by": "dish"}, "does not use it"),
    ],
)
def test_a_bad_question_is_explained(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.TimeCourse(SCORES, formula="lot").estimate(known(4), None, **options)


@pytest.mark.parametrize(
    ("options", "message"), [({"time": [2, 3]}, "one time"), ({"by": []}, "one treatment")]
)
def test_a_new_dish_has_one_time_and_treatment(options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.TimeCourse(SCORES, formula="lot").predict(known(4), None, trials=9, **options)
