import io
import subprocess
import sys
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy import stats

import priorwise as pw
from priorwise.models.protocol import Picture
from priorwise.plots.fits import chains, curves, points
from priorwise.results.bounded import Bounded
from priorwise.results.draws import Draws

pytestmark = pytest.mark.filterwarnings("error:constrained_layout")


def sample(model, **options):
    return pw.sample(model, seed=1, progress=False, **options)


def labelled(ax, start):
    return next(line for line in ax.lines if line.get_label().startswith(start))


def marks(ax, kind):
    return [line for line in ax.lines if line.get_gid() == kind]


def factorial(**levels):
    """Each treatment's share, and that of its one dish, is its position over 1,000."""
    labels = pd.MultiIndex.from_product(levels.values(), names=list(levels))
    shares = np.arange(len(labels)) / 1000
    estimate = Draws(name="g", labels=labels, scale="proportion", draws=np.tile(shares, (1, 4, 1)))
    return Picture(estimate, pd.DataFrame({"share": shares}, labels))


@pytest.fixture(scope="module")
def lot():
    return sample(pw.Proportion(7, 10, prior=pw.Beta(2, 2)))


@pytest.fixture(scope="module")
def lots():
    names = ["_small", "unsown", r"$\bad$"]
    return sample(pw.Proportion(pd.Series([7, 0, 70], names), pd.Series([10, 0, 100], names)))


@pytest.fixture(scope="module")
def doses():
    rows = [("b", 0, 45), ("b", 1, 36), ("b", 2, 24), ("a", 0, 30), ("a", 1, 19), ("a", 2, 10)]
    data = pd.DataFrame(rows * 2, columns=["seed", "dose", "up"])
    return sample(pw.Trial(data, successes="up", trials=50, formula="seed + dose"))


def time_picture(treatments):
    """Two dishes for each treatment, and a curve that is only bounded at time 1."""
    names = ["lot", "time"]
    labels = pd.MultiIndex.from_product([range(treatments), [0.0, 1.0, 2.0]], names=names)
    low, high = (np.tile(ends, (1, 9, treatments)) for ends in ([0, 0, 0.8], [0, 0.8, 0.8]))
    estimate = Bounded.between(low, high, name="germination", labels=labels, scale="proportion")
    dish = np.arange(2 * treatments).repeat(2)
    seen = pd.MultiIndex.from_arrays([dish // 2, np.tile([1.0, 2.0], 2 * treatments)], names=names)
    shares = np.tile([0.1, 0.5, 0.2, 0.6], treatments) + dish // 2 / 1000
    return Picture(
        estimate,
        pd.DataFrame({"share": shares, "dish": dish}, seen),
        "time",
        "days",
        groups=["lot"],
    )


def test_one_lot_shows_its_draws_over_the_exact_density(lot):
    for result in (lot, pw.cross_check(lot)):
        ax = pw.plot(result, level=0.9)
        p, density = labelled(ax, "exact posterior").get_data()
        assert density == pytest.approx(stats.beta(9, 5).pdf(p))
        assert labelled(ax, "exact 90%").get_xdata() == pytest.approx(
            stats.beta(9, 5).interval(0.9)
        )
        centres, areas = np.transpose(
            [(bar.get_center()[0], bar.get_width() * bar.get_height()) for bar in ax.patches]
        )
        assert areas.sum() == pytest.approx(1)
        assert areas @ centres == pytest.approx(lot.estimate().draws.mean(), abs=0.002)


def test_equal_shares_stand_at_one_height_beside_their_own_lot(lots):
    ax = pw.plot(lots, level=0.8)
    across, shares = marks(ax, "observed")[0].get_data()
    assert shares.tolist() == [0.7, 0.7]
    assert across.round().tolist() == [0, 2]
    ends = np.array(ax.collections[0].get_segments())[..., 1]
    assert ends == pytest.approx(lots.estimate().summary(0.8)[["lower", "upper"]].to_numpy())
    ax.figure.savefig(io.BytesIO(), dpi=30)


def test_a_covariate_gives_a_curve_for_each_treatment_with_its_own_dishes(doses):
    _, ax = plt.subplots()
    assert pw.plot(doses, ax=ax) is ax
    assert len(plt.get_fignums()) == 1
    expected = doses.estimate(by="seed", at={"dose": [0, 2]}).summary()["median"]
    for seed, counts in (("a", [30, 19, 10]), ("b", [45, 36, 24])):
        curve = labelled(ax, f"seed {seed}")
        assert curve.get_ydata()[[0, -1]] == pytest.approx(expected[seed].to_numpy())
        dishes = ax.lines[ax.lines.index(curve) + 1]
        assert dishes.get_color() == curve.get_color()
        assert 50 * dishes.get_ydata() == pytest.approx(counts * 2)


def test_by_chooses_what_is_told_apart(doses):
    pooled = pw.plot(doses, by=[])
    assert [len(line.get_xdata()) for line in pooled.lines] == [41, 12]
    ax = pw.plot(doses, by=["seed", "dose"])
    across, shares = marks(ax, "observed")[0].get_data()
    ticks = [float(ax.get_xticklabels()[round(at)].get_text()) for at in across]
    assert marks(ax, "median")[0].get_label() == "a"
    assert dict(zip(ticks, (50 * shares).round(), strict=True))[1] == 19


def test_a_large_factorial_has_colours_panels_and_upright_labels():
    species = [f"Species number {n}" for n in range(14)]
    picture = factorial(light=["dark", "lit"], species=species, cue=list("abcd"))
    figure = pw.plot(picture, xlabel="mine")
    assert [ax.get_title() for ax in figure.axes] == ["light dark", "light lit"]
    ticks = figure.axes[0].get_yticklabels()
    assert [(tick.get_text(), tick.get_rotation()) for tick in ticks] == [(s, 0) for s in species]
    assert [text.get_text() for text in figure.legends[0].texts] == list("abcd")
    assert figure.get_supxlabel() == "mine"
    for kind in ("median", "observed"):
        shares, places = marks(figure.axes[1], kind)[2].get_data()
        assert shares == pytest.approx(picture.observed["share"]["lit", :, "c"].to_numpy())
        assert places.round().tolist() == list(range(14))


def test_a_series_of_numbers_is_overlaid_from_dark_to_light():
    picture = factorial(temperature=[25, 5, 30, 10, 15, 20, 35, 40], dose=[0, 1, 10, 100])
    ax = pw.plot(picture._replace(axis="dose", is_logged=True))
    handles, labels = ax.get_legend_handles_labels()
    assert labels == [str(t) for t in range(5, 45, 5)]
    assert handles[0].get_ydata() == pytest.approx(picture.observed["share"][5].to_numpy())
    lightness = [np.dot(to_rgb(line.get_color()), [0.21, 0.72, 0.07]) for line in handles]
    assert lightness == sorted(set(lightness))
    control, *doses = ax.transData.transform([(dose, 0) for dose in (0, 1, 10, 100)])[:, 0]
    assert doses[1] - doses[0] == pytest.approx(doses[2] - doses[1])
    assert ax.bbox.x0 < control < doses[0]


def test_the_rank_band_holds_healthy_chains_and_not_a_stray_one():
    rng = np.random.default_rng(1)

    def strays(draws):
        shares, excess = chains.rank_excess(draws)
        return (np.abs(excess) > chains.healthy_band(shares, 4, draws.size) + 1e-12).any()

    assert np.mean([strays(rng.normal(size=(4, 1000))) for _ in range(300)]) < 0.03
    assert strays(rng.normal(size=(4, 1000)) + np.array([[0.25], [0], [0], [0]]))


def test_many_time_courses_get_panels_with_their_own_steps():
    figure = curves.draw(time_picture(20), None, 0.95)
    assert [ax.get_title() for ax in figure.axes] == [f"lot {n}" for n in range(20)]
    curve, steps = figure.axes[7].lines
    np.testing.assert_allclose(curve.get_ydata(), [0, np.nan, 0.8])
    np.testing.assert_allclose(
        steps.get_ydata(), [np.nan, 0, 0.107, 0.507, np.nan, 0, 0.207, 0.607]
    )
    band = figure.axes[7].collections[0].get_paths()[0].vertices
    assert set(band[band[:, 0] == 1, 1]) == {0, 0.8}
    assert "only bounds" in figure.get_suptitle()
    assert figure.get_supxlabel() == "time (days)"


def test_too_many_curves_or_points_are_refused():
    with pytest.raises(pw.InputError, match="81 panels"):
        curves.draw(time_picture(81), None, 0.95)
    with pytest.raises(pw.InputError, match="leave out ax="):
        curves.draw(time_picture(8), plt.gca(), 0.95)
    with pytest.raises(pw.InputError, match="at most 200"):
        points.draw(factorial(lot=range(201), light=["a", "b"]), None, 0.95)


def test_counts_are_never_put_beside_a_namesake():
    estimate = Draws(name="g", labels=pd.Index(["a", "a"]), draws=np.zeros((1, 2, 2)))
    with pytest.raises(pw.InputError, match="share a label"):
        points.draw(Picture(estimate, pd.DataFrame({"share": [0.5]}, ["a"])), None, 0.95)


@pytest.mark.parametrize("kind", ["trace", "rank"])
def test_chains_are_drawn_with_labels_as_text(lots, kind):
    settings = dict(plt.rcParams)
    figure = pw.plot(lots, kind=kind)
    assert [ax.get_title() for ax in figure.axes] == ["p\n_small", "p\nunsown", "p\n\\$\\bad\\$"]
    figure.savefig(io.BytesIO(), dpi=30)
    assert dict(plt.rcParams) == settings
    _, ax = plt.subplots()
    assert pw.plot(lots, kind=kind, parameters="p[unsown]", ax=ax) is ax
    assert len({line.get_color() for line in ax.lines[:4]}) == 4
    with pytest.raises(pw.InputError, match="Choose with parameters="):
        pw.plot(lots, kind=kind, ax=ax)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_stray_chain_is_among_the_panels_and_shows_in_its_ranks():
    fit = sample(pw.Proportion(np.arange(5, 20), 25))
    fit.idata["posterior"]["p"].values[0, :, 14] -= 0.3
    figure = pw.plot(fit, kind="trace")
    assert len(figure.axes) == 12
    assert "12 of 15" in figure.get_suptitle()
    assert figure.axes[-1].lines[0].get_ydata() == pytest.approx(fit.estimate().draws[0, :, 14])
    healthy, stray = pw.plot(fit, kind="rank", parameters=["p[0]", "p[14]"]).axes
    assert np.abs(healthy.lines[0].get_ydata()).max() < 0.1
    assert stray.get_ylim()[1] > np.abs(stray.lines[0].get_ydata()).max() > 0.6
    ranks = stats.rankdata(fit.estimate().draws[..., 14], method="max").reshape(4, -1)
    fractions, excess = stray.lines[0].get_data()
    below = stats.ecdf(ranks[0] / ranks.size).cdf.evaluate(fractions)
    assert excess == pytest.approx(below - fractions)


def test_a_trace_ticks_each_divergence():
    fit = sample(pw.Proportion(7, 10))
    fit.idata["sample_stats"]["diverging"].values[1, [5, 70]] = True
    ticks = pw.plot(fit, kind="trace").collections
    assert [draw for chain in ticks for draw in chain.get_offsets()[:, 0]] == [5, 70]


def test_a_predictive_check_has_a_panel_for_each_statistic(doses):
    check = pw.ppc(doses)
    figure = pw.plot(check)
    assert isinstance(figure, Figure)
    drawn = {ax.get_xlabel(): labelled(ax, "observed").get_xdata() for ax in figure.axes}
    assert list(drawn) == list(check.table.index.unique("statistic"))
    shares, spread = drawn["germination"], drawn["spread between dishes"]
    assert sorted((50 * shares).round()) == [10, 19, 24, 30, 36, 45]
    assert spread[0] == check.table["observed"]["spread between dishes", "all"]
    assert pw.plot(check, statistic="spread between dishes").get_xlabel().startswith("spread")


@pytest.mark.filterwarnings("ignore:The predictive check failed")
def test_a_failed_statistic_is_marked_and_never_cut():
    counts = np.append(np.full(49, 50), 95)
    ax = pw.plot(pw.ppc(sample(pw.Proportion(counts, 100, prior=pw.Beta(500, 500)))))
    assert labelled(ax, "observed, not").get_xdata().tolist() == [95]
    assert "NOT reproduced\n(the 40 most extreme of 50)" in ax.get_title()


def test_a_cross_check_keeps_both_answers_in_view(lots):
    check = pw.cross_check(lots)
    sampled, exact = check.compared[0]
    far = replace(sampled, name="far off", draws=sampled.draws / 10)
    figure = pw.plot(replace(check, compared=((sampled, exact), (far, exact))))
    figure.savefig(io.BytesIO(), dpi=30)
    for ax in figure.axes:
        medians = labelled(ax, "exact answer").get_xdata()
        assert medians == pytest.approx(stats.beta([8, 1, 71], [4, 1, 31]).median())
        assert ax.get_xlim()[1] > 0.97


def test_no_independent_answer_has_no_plot(doses):
    with pytest.raises(pw.InputError, match="no independent answer"):
        pw.plot(pw.cross_check(doses))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "traces"}, "Did you mean 'trace'"),
        ({"kind": "density"}, "one lot"),
        ({"level": 95}, "give 0.95"),
        ({"by": "lot"}, "unknown option 'by'"),
        ({"kind": "trace", "by": "lot"}, "unknown option 'by'"),
        ({"kind": "rank", "parameters": "q"}, "unknown parameter"),
    ],
)
def test_bad_options_are_named_before_anything_is_drawn(lots, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.plot(lots, **options)
    assert not plt.get_fignums()


def test_plots_and_reports_load_no_sampler():
    heavy = {"pymc", "pytensor", "xarray", "arviz_plots", "arviz_stats", "pgmpy"}
    code = f"import sys, priorwise as pw; pw.plot, pw.report; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
