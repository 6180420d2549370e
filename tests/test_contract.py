"""Every model goes through every verb, with labels that markup or a spreadsheet would act on."""

import io
from html import escape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy.special import ndtr

import priorwise as pw

LABELS = ["<b>", "$x$", "=1+1", "a/b"]
SHARES = [0.2, 0.4, 0.6, 0.8]
COLUMNS = ["mean", "sd", "median", "lower", "upper", "level"]


def proportion():
    return pw.Proportion(pd.Series([20, 40, 60, 80], LABELS), 100)


def trial():
    rows = [
        (label, round(50 * share) + offset)
        for label, share in zip(LABELS, SHARES, strict=True)
        for offset in (-3, 0, 0, 3)
    ]
    data = pd.DataFrame(rows, columns=["lot", "up"])
    return pw.Trial(data, successes="up", trials=50, formula="lot")


def time_course():
    rng, days, rows = np.random.default_rng(1), np.arange(1, 15), []
    for label, count in (
        trial().frame.assign(up=trial().observations()["count"].to_numpy()).itertuples(index=False)
    ):
        times = 4 * np.exp(rng.logistic(size=count) / 6)
        rows.append([label, *(times[:, None] <= days).sum(axis=0)])
    sheet = pd.DataFrame(rows, columns=["lot", *(f"D{day}" for day in days)])
    return pw.TimeCourse(pw.Scores.wide(sheet, counts="cumulative", trials=50), formula="lot")


def threshold():
    days, psi = np.array([1, 2, 3, 5, 8, 14]), np.tile([0, -0.2, -0.4, -0.6], 8)
    up = np.repeat(SHARES, 8)[:, None] * ndtr((psi[:, None] - 2 / days + 1.5) / 0.2)
    sheet = pd.DataFrame((100 * up).round(), columns=[f"D{day}" for day in days])
    sheet = sheet.assign(lot=np.repeat(LABELS, 8), psi=psi)
    scores = pw.Scores.wide(sheet, counts="cumulative", trials=100)
    return pw.Threshold(scores, water="psi", formula="lot")


def drawn_text(result, **options):
    figure = pw.plot(result, **options).figure
    figure.savefig(io.BytesIO(), dpi=30)
    return "\n".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("build", [proportion, trial, time_course, threshold])
def test_a_model_goes_through_every_verb(build, tmp_path):
    fit = pw.sample(build(), seed=1, progress=False)

    asked, under = (["maximum"], {"at": {"psi": 0}}) if build is threshold else ([], {})
    estimate = fit.estimate(*asked)
    summary = estimate.summary()
    assert list(summary) == COLUMNS
    assert summary.loc[LABELS, "median"].to_numpy() == pytest.approx(SHARES, abs=0.03)
    new = fit.predict(trials=100, **under)
    assert new.summary().loc[LABELS, "mean"].to_numpy() / 100 == pytest.approx(SHARES, abs=0.03)
    diagnosis, repeats = pw.diagnose(fit), pw.ppc(fit)
    assert diagnosis.passed
    assert repeats.passed

    for result in (fit.model, fit, estimate, new, diagnosis, repeats):
        assert "<b>" not in result._repr_html_()
    for result in (fit, estimate, new, repeats):
        assert "&lt;b&gt;" in result._repr_html_()

    for result in (fit, estimate, repeats):
        text = drawn_text(result)
        assert all(label.replace("$", r"\$") in text for label in LABELS)
        assert "$x$" not in text
    assert "$x$" not in drawn_text(fit, kind="trace")

    fit.save(tmp_path / "fit.nc")
    loaded = pw.load_fit(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.estimate(*asked).summary(), summary)
    pd.testing.assert_frame_equal(pw.ppc(loaded).table, repeats.table)

    before = plt.get_fignums()
    page = pw.report(loaded, tmp_path / "fit.html").read_text(encoding="utf-8")
    assert plt.get_fignums() == before
    assert "<b>" not in page
    assert 'id="failed"' not in page
    assert "left out" not in page
    assert all(f">{escape(label)}</th>" in page for label in LABELS)
    assert all(line in page for line in ("the seed 1.", f"pymc {fit.versions['pymc']}"))


@pytest.mark.parametrize("build", [proportion, trial, time_course])
def test_every_verb_names_an_unknown_option(build, tmp_path):
    fit = pw.sample(build(), seed=1, progress=False)
    for call, meant in [
        (lambda: fit.predict(trails=5), "trials"),
        (lambda: pw.plot(fit.estimate(), levle=0.9), "level"),
        (lambda: pw.plot(fit, kind="trace", parameter="p"), "parameters"),
        (lambda: pw.cross_check(fit, treshold=0.9), "threshold"),
        (lambda: pw.report(fit, tmp_path / "fit.html", titel="A"), "title"),
    ]:
        with pytest.raises(pw.InputError, match=f"unknown option .* Did you mean '{meant}'"):
            call()
    for call in (fit.estimate, lambda **options: pw.diagnose(fit, **options)):
        with pytest.raises(pw.InputError, match="unknown option 'colour'"):
            call(colour="red")
    with pytest.raises(pw.InputError, match="predict needs trials="):
        fit.predict()
