import html
import re
import shutil
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorwise as pw
from priorwise.reports import content
from priorwise.results.bounded import Waiting

MARKUP = '"><script>document.title = "ran"</script>'
LABELS = ["<b>", r"$\bad$", "=1+1", MARKUP, "{{ 7 * 7 }}", "µ" + "long" * 30]
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def read(tmp_path):
    """Write a report, and give the text of each of its sections, in order."""

    def sections(result, **options):
        page = pw.report(result, tmp_path / "report.html", **options).read_text(encoding="utf-8")
        found = re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL)
        return {
            name: " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
            for name, body in found
        }

    return sections


@pytest.fixture(scope="module")
def clash():
    """A fit whose prior contradicts its counts."""
    lots = pw.Proportion(pd.Series([95, 50, 50, 50, 50, 50], LABELS), 100, prior=pw.Beta(300, 300))
    with pytest.warns(pw.ReliabilityWarning, match="The predictive check failed"):
        return pw.sample(lots, seed=3, progress=False)


def hostile_network():
    first = pw.Table("<b>", ["<b>", MARKUP], [0.5, 0.5])
    second = pw.Table("$x$", LABELS[1:3], {"<b>": [0.9, 0.1], MARKUP: [0.2, 0.8]}, parents="<b>")
    return pw.Network([first, second], title=MARKUP, description="<b>")


def test_an_exact_posterior_is_put_in_words(read):
    page = read(pw.exact(pw.Proportion(7, 10, prior=pw.Beta(2, 2))))
    lower, median, upper = stats.beta(9, 5).ppf([0.025, 0.5, 0.975])
    assert list(page) == ["answer", "tables", "figures", "methods"]
    words = f"{median:.0%} ({100 * lower:.0f} to {100 * upper:.0f})."
    assert words in page["answer"]
    assert "prior Beta(2, 2)" in page["methods"]
    assert "posterior is Beta(9, 5)" in page["methods"]


def test_contrasts_and_predictions_keep_their_units(read):
    lots = pw.exact(pw.Proportion(pd.Series([30, 45], ["old", "new"]), 50))
    assert re.search(r"new: 2\d percentage points", read(lots.contrast("old"))["answer"])
    lower, median, upper = stats.betabinom(10, 31, 21).ppf([0.025, 0.5, 0.975])
    words = f"old: {median:g} ({lower:g} to {upper:g})."
    assert words in read(lots.predict(trials=10))["answer"]


def test_bounds_and_cautions_stand_beside_their_answers(read):
    nan, inf = np.nan, np.inf
    low, high = (np.tile(ends, (1, 9, 1)) for ends in ([0, 9, nan, inf], [3, inf, nan, inf]))
    labels = pd.Index(["early", "late", "dead", "dormant"])
    page = read(Waiting.between(low, high, name="t50", labels=labels, notes={1: "count longer."}))
    assert (
        "t50 early: the data give only bounds: between 0.0 and 3.0. "
        "late: the data give only bounds: at least 9.0, with no upper limit. "
        "dead: the data do not determine this. dormant: very probably never reached. "
        "Caution: late: count longer."
    ) in page["answer"]
    assert "late *" in page["tables"]
    assert " ".join(page.values()).count("count longer") == 1


def test_a_long_table_says_what_it_leaves_out(read):
    counts = np.full(2000, 50)
    counts[[1500, 1700]] = 99, 1
    page = read(pw.exact(pw.Proportion(counts, 100)))
    assert "Highest median, lot 1500: 98" in page["answer"]
    assert "Lowest median, lot 1700: 1." in page["answer"]
    assert "1,500 more rows are left out" in page["tables"]
    assert "A figure is left out. There are 2,000 rows" in page["figures"]


def test_a_symbol_keeps_its_case():
    names = ["t50 (days)", "pH at 50%", "maximum"]
    assert [content.capital(name) for name in names] == ["t50 (days)", "pH at 50%", "Maximum"]


def test_a_failed_check_comes_first(read, clash):
    page = read(clash)
    assert list(page) == ["failed", "answer", "tables", "checks", "methods"]
    assert "Does the model reproduce the data? No." in page["failed"]
    assert "lot <b>: observed 95" in page["failed"]
    assert "sampler" not in page["failed"]
    assert "independent answer? passed" in page["checks"]
    for fact in ("Beta(300, 300)", "4 chains", "the seed 3.", f"nutpie {clash.versions['nutpie']}"):
        assert fact in page["methods"]


def test_a_stuck_chain_is_reported_with_its_trace(read):
    fit = pw.sample(pw.Proportion(7, 10), seed=1, progress=False)
    fit.idata["posterior"]["p"].values[0] = 0.5
    page = read(fit)
    assert "Did the sampler work? No." in page["failed"]
    assert "They should overlap" in page["checks"]


def test_having_no_independent_answer_is_no_failure(read):
    trial = pw.Trial(
        pw.examples.orobanche(), successes="germinated", trials="sown", formula="genotype * extract"
    )
    page = read(pw.sample(trial, seed=1, progress=False))
    assert "failed" not in page
    assert "not made There is no independent answer" in page["checks"]
    assert " ".join(trial.describe()) in page["methods"]


def test_a_trial_gives_its_design_its_differences_and_the_users_own_estimates(read):
    data = pw.examples.orobanche()
    trial = pw.Trial(data, successes="germinated", trials="sown", formula="genotype * extract")
    fit = pw.sample(trial, seed=1, progress=False)
    ratio = fit.estimate().contrast({"extract": "bean"}, kind="ratio")
    page = read(fit, include=[ratio], standard=0.5)
    for fact in ("424 of 831 seeds germinated, in 21 dishes", "each dish: 4 to 81", "each: 5 to 6"):
        assert fact in page["design"]
    *_, bean, cucumber = np.moveaxis(fit.estimate().draws, -1, 0)
    lower, median, upper = 100 * np.quantile(cucumber - bean, [0.025, 0.5, 0.975])
    gain = f"{median:.0f} percentage points ({lower:.0f} to {upper:.0f})"
    assert f"genotype O75, extract cucumber minus bean: {gain}" in page["answer"]
    assert "genotype O75, extract cucumber: above." in page["answer"]
    assert "Germination, ratio from extract bean" in page["answer"]
    assert "The dashed line marks no effect" in page["figures"]


def test_lots_with_unnamed_levels_are_drawn_and_reported(read):
    counts = pd.Series([3, 5], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]))
    fit = pw.sample(pw.Proportion(counts, 10), seed=1, progress=False)
    assert [tick.get_text() for tick in pw.plot(fit).get_xticklabels()] == ["a, 1", "a, 2"]
    assert "left out" not in read(fit)["answer"]


def test_lots_stand_against_a_standard(read):
    lots = pw.exact(pw.Proportion(pd.Series([90, 99, 60], ["A", "B", "C"]), 100))
    answer = read(lots, standard=0.85)["answer"]
    assert (
        f"A: undecided. The probability that it is above is {stats.beta(91, 11).sf(0.85):.1%}"
        in answer
    )
    assert "B: above." in answer
    assert "C: below." in answer
    assert "B minus A" in answer
    many = read(pw.exact(pw.Proportion([90] * 3 + [99] * 7 + [60], 100)), standard=0.85)
    assert "Of 11: 7 above, 1 below, 3 undecided." in many["answer"]


def test_a_network_answers_for_its_target(read):
    page = read(pw.examples.naive_bayes_network(), given={"S": "s1"}, target="D")
    high = 0.3 * 0.8 / (0.3 * 0.8 + 0.7 * 0.05)
    assert f"Demographic rate: high ({high:.1%}), low ({1 - high:.1%})." in page["answer"]
    assert "Findings Population size: high" in page["answer"]
    assert "find out next is Genetic diversity" in page["answer"]
    assert "second engine agree? passed" in page["checks"]


def test_saved_findings_are_named_but_not_applied(read):
    page = read(replace(pw.examples.demography_network(), findings={"S": "s1"}))
    assert "Demographic rate: low (70.0%)" in page["answer"]
    assert "not applied: Population size" in page["answer"]


def test_a_network_with_a_missing_table_says_so_first(read):
    tables = [pw.Table("A", ["x", "y"], [0.4, 0.6]), pw.Table("B", ["u", "v"], parents="A")]
    page = read(pw.Network(tables), target="A")
    assert "B has no table" in page["failed"]
    assert "A: y (60.0%), x (40.0%)." in page["answer"]


def test_a_learnt_network_tells_of_its_cases(read):
    cases = pd.DataFrame({"D": ["d0", "d1", "d1"], "S": ["s0", "s1", "s0"]})
    net = pw.learn(pw.examples.demography_network(), cases, experience=0)
    assert "3 cases" in read(net)["methods"]
    unsettled = replace(net, training=replace(net.training, converged=False))
    assert "Did learning converge? No." in read(unsettled)["failed"]


def test_bad_input_is_named_and_leaves_the_old_report(tmp_path):
    path, lot = tmp_path / "old.html", pw.exact(pw.Proportion(7, 10))
    path.write_text("old")
    certain = pw.Network([pw.Table("A", ["x", "y"], [1, 0])])
    for result, to, options, message in [
        (pw.Proportion(7, 10), path, {}, "no report for a Proportion"),
        (lot, path, {"standard": 85}, "give 0.85"),
        (lot, path, {"include": [0.5]}, "include has a float"),
        (lot, path, {"given": {}}, "unknown option 'given'"),
        (lot, tmp_path / "counts.csv", {}, "end its name in .html"),
        (lot, tmp_path / "absent" / "new.html", {}, "does not exist"),
        (certain, path, {"target": "a"}, "Did you mean 'A'"),
        (certain, path, {"given": {"A": "y"}}, "probability 0"),
    ]:
        with pytest.raises(pw.InputError, match=message):
            pw.report(result, to, **options)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_the_users_figures_are_left_as_they_were(read, monkeypatch):
    mine, lot = plt.figure(), pw.exact(pw.Proportion(7, 10))
    read(lot)
    assert (plt.get_fignums(), plt.gcf(), mine.axes) == ([mine.number], mine, [])
    monkeypatch.setattr(content, "plot", lambda result: plt.figure().no_such_thing)
    with pytest.raises(AttributeError):
        read(lot)
    assert plt.get_fignums() == [mine.number]


@pytest.mark.filterwarnings("ignore:(?s).*conflicts with the prior")
def test_a_notebook_shows_labels_as_text(clash):
    net = hostile_network()
    named = pw.exact(pw.Proportion(pd.Series([3, 4], pd.Index(["a", "b"], name="<b>")), 10))
    results = [clash, pw.exact(clash.model), named, named.contrast("a"), net, net.beliefs()]
    results += [pw.diagnose(clash), pw.ppc(clash), pw.cross_check(clash), pw.cross_check(net)]
    for result in [*results, net.tables["$x$"], pw.sensitivity(net, "$x$")]:
        shown = result._repr_html_()
        assert "&lt;b&gt;" in shown
        assert not re.search("<b>|<script", shown)
        assert "mathjax_ignore" in shown


def test_a_browser_shows_it_whole_when_wide_and_narrow(clash, tmp_path):
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    fit = pw.report(clash, tmp_path / "fit.html", title=MARKUP)
    net = pw.report(hostile_network(), tmp_path / "net.html", target="$x$")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        for path, labels in ((net, LABELS[:4]), (fit, LABELS)):
            page.goto(path.as_uri())
            assert page.title() == page.inner_text("h1") == MARKUP
            assert page.locator("b, script, link").count() == 0
            assert set(labels) <= {
                text.removesuffix(" *")
                for text in page.locator("#tables tbody th").all_inner_texts()
            }
            widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
            assert len(widths) >= 2
            assert min(widths) > 100
            for summary in page.locator("summary").all():
                summary.click()
            for width in (1280, 360):
                page.set_viewport_size({"width": width, "height": 700})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                if width < 400:
                    hidden = "e => e.scrollWidth - e.clientWidth"
                    assert all(box.evaluate(hidden) <= 1 for box in page.locator(".scroll").all())
        page.evaluate("scrollTo(0, 0)")
        assert 0 < page.locator("#failed").bounding_box()["y"] < 350
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [net.as_uri(), fit.as_uri()]


def fence():
    gain = [[100, 0], [60, 60]]
    return pw.Network(
        [
            pw.Table("Action", ["fence", "wait"], kind="decision"),
            pw.Table("Rain", ["wet", "dry"], [0.8, 0.2]),
            pw.Table("Colony", ["persists", "lost"], [[0.8, 0.2], [0.2, 0.8]], parents="Action"),
            pw.Table("Gain", kind="utility", parents=["Action", "Rain"], utilities=gain),
        ]
    )


def test_a_decision_comes_first_and_beliefs_follow_the_best_option(tmp_path):
    scenarios = {"no fence": {"Action": "wait"}}
    html = pw.report(fence(), tmp_path / "r.html", target="Colony", scenarios=scenarios).read_text()
    parts = [
        "the best option is fence, with an expected utility of 80, against 60 for wait",
        "find out first is Rain, which is worth up to 12",
        "Colony: persists (80.0%)",
        "no fence: lost (80.0%)",
        "<img",
        "<h2>Tables",
    ]
    places = [html.index(part) for part in parts]
    assert places == sorted(places)


def test_a_learnt_network_has_its_intervals_and_an_unreachable_state_is_no_alarm(tmp_path):
    net = pw.Network([pw.Table("Bloom", ["yes", "no"]), pw.Table("Year", [1, 2], [1, 0])])
    learnt = pw.learn(net, {"Bloom": ["yes"] * 4})
    html = pw.report(learnt, tmp_path / "r.html", target="Bloom").read_text()
    lower, upper = re.search(r"yes \(83.3%, ([\d.]+)% to ([\d.]+)%", html).groups()
    assert [float(lower), float(upper)] == pytest.approx([100 * 0.025**0.2, 99.5], abs=2)
    assert "check failed" not in html
