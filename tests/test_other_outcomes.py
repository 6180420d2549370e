"""Insects in cages are never reported as seeds that germinated in dishes."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import priorwise as pw

WORDS = {"outcome": "dead", "subjects": "insects", "replicates": "cages"}
# The sampler's seed, and the names of options and of PyMC's variables, are not about seeds.
OF_SEEDS = re.compile(r"(?i)\b(germinat(ed|ion)|seeds|seed(?! \d)|dish(es)?|sown|lots?)\b(?!=)")


def everything(results, folder):
    """All the words that these results print, draw or report."""
    for result in results:
        yield repr(result)
        if isinstance(result, pw.Estimate | pw.Fit | pw.Check):
            yield from (text.get_text() for text in pw.plot(result).figure.findobj(Text))
        if isinstance(result, pw.Fit) or result is results[0]:
            page = pw.report(result, folder / "page.html", standard=0.5).read_text("utf-8")
            yield re.sub(r'src="[^"]*"', "", page)


def test_frogs(tmp_path):
    frogs = pw.Proportion([12, 30], 200, outcome="infected", subjects="frogs")
    post, fit = pw.exact(frogs), pw.sample(frogs, seed=1)
    fit.save(tmp_path / "fit.nc")
    results = [post, frogs, post.update([1, 2], [9, 9]), post.predict(trials=9), post.contrast(0)]
    results += [pw.prior_sensitivity(frogs), pw.load_fit(tmp_path / "fit.nc"), pw.ppc(fit)]
    text = " ".join(everything([*results, fit.predict(trials=9)], tmp_path))
    assert not OF_SEEDS.findall(text)
    assert "42 of 400 frogs infected" in text
    assert "infected among 9 new frogs" in text


def test_insects(tmp_path):
    counts = [2, 3, 9, 11, 17, 18, 4, 5, 13, 12, 19, 20]
    data = pd.DataFrame({"strain": np.repeat(["a", "b"], 6), "dose": [0, 0, 1, 1, 2, 2] * 2})
    data["dead"] = counts
    trial = pw.Trial(data, successes="dead", trials=20, formula="strain + dose", **WORDS)
    fit = pw.sample(trial, seed=1)
    fit.save(tmp_path / "fit.nc")
    with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
        results = [fit.estimate(name) for name in ("dead", "crossing", "optimum", "variation")]
        results += [fit.estimate("crossing", share=0.999), fit.predict(trials=20), trial]
    results += [pw.load_fit(tmp_path / "fit.nc"), pw.ppc(fit), pw.prior_predictive(trial, draws=9)]
    text = " ".join(everything(results, tmp_path))
    assert not OF_SEEDS.findall(text)
    assert f"{sum(counts)} of 240 insects dead, in 12 cages" in text
    assert "dose at 50% dead" in text


@pytest.mark.parametrize(
    ("dead", "options"),
    [
        ([0.5, 1], {"trials": 20}),
        ([-1, 1], {"trials": 20}),
        ([5, 1], {}),
        ([0, 1], {}),
        ([0, 1], {"trials": "dead"}),
        ([0, 1], {"trials": 5, "dish": "cage"}),
        (["yes", "maybe"], {"dish": "cage"}),
    ],
)
def test_refusals(dead, options):
    with pytest.raises(pw.InputError) as refusal:
        pw.Trial(pd.DataFrame({"dead": dead, "cage": 1}), successes="dead", **options, **WORDS)
    assert not OF_SEEDS.findall(str(refusal.value))


def test_one_word_is_enough_to_leave_seeds_behind():
    assert "7 of 10 individuals fledged" in repr(pw.Proportion(7, 10, outcome="fledged"))
    with pytest.raises(pw.InputError, match="outcome is 1"):
        pw.Proportion(7, 10, outcome=1)
