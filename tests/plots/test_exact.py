import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def exact(successes, trials, alpha=1, beta=1):
    return pw.exact(pw.Proportion(successes, trials, prior=pw.Beta(alpha, beta)))


def curves(ax):
    return {line.get_label().split()[0]: line for line in ax.lines if line.get_label()[0] != "_"}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_worked_example():
    _, mine = plt.subplots()
    ax = pw.plot(exact(7, 10, 2, 2), ax=mine, interval="hdi")
    assert ax is mine
    for name, shapes in {"prior": (2, 2), "likelihood": (8, 4), "posterior": (9, 5)}.items():
        p, density = curves(ax)[name].get_data()
        np.testing.assert_allclose(density, stats.beta.pdf(p, *shapes))
    shaded = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert [shaded.min(), shaded.max()] == pytest.approx([0.401307, 0.873688], abs=1e-6)
    assert legend(ax)[-1] == "95% highest-density interval: 40.1% to 87.4%"
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("germination", "probability density")
    assert len({line.get_linestyle() for line in curves(ax).values()}) == 3


@pytest.mark.parametrize(
    "case",
    [
        (0, 25),
        (25, 25),
        (0, 0),
        (0, 25, 0.5, 0.5),
        (0, 0, 0.5, 0.5),
        (0, 10, 0.01, 0.01),
        (0, 0, 1e-9, 1),
        (7 * 10**8, 10**9),
        (10**9, 10**9, 0.5, 0.5),
        (90, 100, 2e7, 8e7),
    ],
)
@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_no_curve_is_clipped(case):
    posterior = exact(*case)
    ax = pw.plot(posterior)
    ax.figure.draw_without_rendering()
    (left, right), top = ax.get_xlim(), ax.get_ylim()[1]
    assert posterior.below(left) + posterior.above(right) < 1e-3
    assert len(curves(ax)) == 3
    for line in curves(ax).values():
        assert np.isfinite(line.get_ydata()).all()
        assert line.get_ydata().max() < top
    a, b = posterior.posterior.alpha, posterior.posterior.beta
    if min(a, b) >= 1 and a + b > 2:
        peak = stats.beta.pdf((a - 1) / (a + b - 2), a, b)
        assert curves(ax)["posterior"].get_ydata().max() == pytest.approx(peak, rel=1e-3)
    assert ("without limit" in legend(ax)[2]) == (min(a, b) < 1)
    ticks = [tick.get_text() for tick in ax.get_xticklabels()]
    assert len(set(ticks)) == len(ticks)


def test_a_narrow_posterior_fills_the_axis():
    ax = pw.plot(exact(7 * 10**8, 10**9))
    assert np.ptp(ax.get_xlim()) < 2e-4
    assert "zoomed" in ax.get_xlabel()


def test_a_few_posteriors_overlaid():
    lots = exact(pd.Series([3, 8], ["_a", r"$\bad$"]), 10)
    ax = pw.plot(lots, kind="density")
    ax.figure.draw_without_rendering()
    assert legend(ax) == [" _a", r"\$\bad\$"]
    with pytest.raises(pw.InputError, match="too many"):
        pw.plot(exact(np.arange(8), 10), kind="density")
    with pytest.raises(pw.InputError, match="unknown kind"):
        pw.plot(lots, kind="violin")


def test_the_predictive_has_a_bar_for_each_count():
    ax = pw.plot(exact(7, 10, 2, 2).predict(trials=10))
    heights = {round(bar.get_center()[0]): bar.get_height() for bar in ax.patches}
    assert heights == pytest.approx({k: stats.betabinom.pmf(k, 10, 9, 5) for k in range(11)})
    assert legend(ax) == ["95% prediction interval: 2 to 10"]


def test_a_huge_predictive_is_a_curve():
    ax = pw.plot(exact(7, 10).predict(trials=10**9))
    counts, chances = ax.lines[0].get_data()
    assert len(counts) < 500
    assert np.trapezoid(chances, counts) == pytest.approx(1, abs=1e-3)


def test_several_lots_get_intervals():
    lots = exact([3, 8], 10)
    for result in (lots, lots.predict(trials=10)):
        assert [label.get_text() for label in pw.plot(result).get_yticklabels()] == ["0", "1"]
