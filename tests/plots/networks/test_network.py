import pickle
import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import priorwise as pw
from priorwise.plots.lettering import percent, wrapped

REFUSED = {"PMAT_example.neta", "GoulburnFish.xdsl"}
ODD = ["$x^2$", "<b>bold</b>", "_hidden", "Größe é", r"$\nonsense{$", "W" * 300, "two\nlines"]


def part(ax, name):
    (collection,) = [found for found in ax.collections if found.get_gid() == name]
    return collection


def extents(ax, name="boxes"):
    """Left, top, right and bottom of each shape, in the picture's own units."""
    paths = part(ax, name).get_paths()
    return np.array([[*p.vertices.min(axis=0), *p.vertices.max(axis=0)] for p in paths])


def words(ax, node=None):
    if node is None:
        return [text.get_text() for text in ax.texts]
    left, top, right, bottom = extents(ax)[node]
    placed = ((*text.get_position(), text.get_text()) for text in ax.texts)
    return [text for x, y, text in placed if left < x < right and top < y < bottom]


def overlaps(rectangles):
    low, high = rectangles[:, :2], rectangles[:, 2:]
    return np.triu(((low[:, None] < high) & (low < high[:, None])).all(axis=2), 1).sum()


def assert_tidy(ax, net):
    """No box on another, text within its box and off the bars, and arrows from edge to edge."""
    ax.figure.draw_without_rendering()
    boxes, back = extents(ax), ax.transData.inverted()
    assert len(boxes) == len(net.nodes)
    assert overlaps(boxes) == 0
    corners = np.array([back.transform(text.get_window_extent()) for text in ax.texts])
    texts = np.hstack([corners.min(axis=1), corners.max(axis=1)])
    anchors = np.array([text.get_position() for text in ax.texts])[:, None]
    own = ((boxes[:, :2] < anchors) & (anchors < boxes[:, 2:])).all(axis=2)
    assert own.any(axis=0).all()
    text, box = np.nonzero(own)
    assert (texts[text, :2] >= boxes[box, :2]).all()
    assert (texts[text, 2:] <= boxes[box, 2:]).all()
    assert (texts[:, 2] <= ax.get_xlim()[1]).all()
    # A line's extent includes leading, which neighbouring lines may share.
    middles = (texts[:, 1] + texts[:, 3]) / 2
    lines = np.column_stack([texts[:, 0], middles - 3, texts[:, 2], middles + 3])
    assert overlaps(np.vstack([lines, extents(ax, "tracks").reshape(-1, 4)])) == 0

    links = {(net.nodes.index(p), n) for n, t in enumerate(net.tables.values()) for p in t.parents}
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2

    def touched(point):
        (node,) = np.flatnonzero(np.abs((np.abs(point - centres) - halves).max(axis=1)) < 1e-6)
        return node

    routes = [path.vertices for path in part(ax, "links").get_paths()]
    tips = [path.vertices[0] for path in part(ax, "arrows").get_paths()]
    assert {(touched(r[0]), touched(tip)) for r, tip in zip(routes, tips, strict=True)} == links
    for path in part(ax, "links").get_paths():
        points = path.interpolated(20).vertices[:, None]
        assert not (np.abs(points - centres) < halves - 1e-6).all(axis=2).any()


def lengths(ax):
    return np.diff(extents(ax, "bars")[:, ::2]).ravel() / np.ptp(extents(ax, "tracks")[0, ::2])


def coins(count, **options):
    return [pw.Table(f"N{n}", ["a", "b"], [0.5, 0.5], **options) for n in range(count)]


@pytest.fixture
def species():
    return pw.examples.species_network()


def read(path):
    with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
        return pw.read_network(path)


@pytest.mark.parametrize("folder", ["dne", "xdsl", "net", "bif"])
def test_real_files_are_tidy(shared, folder):
    kinds = {".dne", ".xdsl", ".net", ".bif", ".gz"}
    paths = sorted(p for p in (shared / "networks" / folder).iterdir() if p.suffix in kinds)
    assert paths
    for path in paths:
        if path.name not in REFUSED:
            net = read(path)
            assert_tidy(pw.plot(net, given=net.findings), net)
            plt.close("all")


def test_three_vendors_agree_on_which_way_is_up(shared):
    for name in ("dne/LandUseChange.dne", "xdsl/LandUseChange.xdsl", "net/LandUseChange.net"):
        net = read(shared / "networks" / name)
        ax = pw.plot(net)
        up = dict(zip(net.nodes, ax.transData.transform(extents(ax)[:, :2])[:, 1], strict=True))
        assert up["Slope"] > up["Stakeholders"] > up["FinalLULC"]


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_are_tidy_and_keep_their_saved_order(seed):
    rng, tables = np.random.default_rng(seed), []
    for n in range(rng.integers(1, 12)):
        parents = [tables[p] for p in rng.permutation(n)[: rng.integers(3)]]
        size = rng.choice([1, 2, 4, 30], p=[0.1, 0.5, 0.3, 0.1])
        spot = rng.integers(-3, 4, 2) * 10.0 ** (seed - 6) if rng.random() < seed % 3 / 2 else None
        tables.append(
            pw.Table(
                f"N{n}",
                [f"{s} {rng.choice(ODD) if size < 30 else ''}" for s in range(size)],
                rng.dirichlet(np.ones(size), [len(parent.states) for parent in parents]),
                parents=[parent.name for parent in parents],
                title=rng.choice(ODD),
                position=spot,
            )
        )
    net = pw.Network(tables)
    ax = pw.plot(net)
    assert_tidy(ax, net)
    centres = (extents(ax)[:, :2] + extents(ax)[:, 2:]) / 2
    first = {t.position: n for n, t in reversed(list(enumerate(tables))) if t.position}
    for (here, a), (there, b) in combinations(first.items(), 2):
        moved = np.sign((centres[a] - centres[b]).round(6))
        assert moved.tolist() == np.sign(np.subtract(here, there)).tolist()


def test_nodes_saved_almost_on_one_spot():
    spots = [(0, 0), (1e-9, 0), (500, 300), (500, 300 + 1e-9)]
    net = pw.Network(t.replace(position=spot) for t, spot in zip(coins(4), spots, strict=True))
    ax = pw.plot(net)
    assert_tidy(ax, net)
    assert ax.figure.get_figwidth() < 12


def test_layered_links_pass_behind_no_box(shared):
    ax = pw.plot(read(shared / "networks/bif/kosterhavet.bif"))
    boxes = extents(ax)
    points = np.vstack([p.interpolated(8).vertices for p in part(ax, "links").get_paths()])[:, None]
    assert not ((boxes[:, :2] + 1e-6 < points) & (points < boxes[:, 2:] - 1e-6)).all(axis=2).any()
    ax.figure.draw_without_rendering()
    assert min(text.get_size() for text in ax.texts) == pytest.approx(9, abs=0.02)


def test_bars_are_the_beliefs():
    ax = pw.plot(pw.examples.demography_network(), given={"S": "s1"})
    assert lengths(ax) == pytest.approx([7 / 55, 48 / 55, 0, 1])
    assert words(ax, 0) == ["Demographic rate", "low", "12.7%", "high", "87.3%"]


def test_findings_are_marked_by_words_and_borders(species):
    given = {"D": "d1", "G": ["g1", "g2"], "C": {"c0": 4, "c1": 1}}
    ax = pw.plot(species, given=given, intervene={"B": "b1"})
    notes = {name: " ".join(words(ax, n)) for n, name in enumerate(species.nodes)}
    assert notes["D"].endswith("observed")
    assert notes["G"].endswith("observed high or medium")
    assert notes["C"].endswith("observed likelihood 1 : 0.25")
    assert notes["B"].endswith("set by intervention")
    borders = part(ax, "borders")
    assert [width > 1 for width in borders.get_linewidth()] == [True, False, True, True, True]
    assert [bool(on) for _, on in borders.get_linestyle()] == [False, False, False, True, True]


def test_an_intervention_says_nothing_of_causes():
    ax = pw.plot(pw.examples.demography_network(), intervene={"S": "s1"})
    assert lengths(ax) == pytest.approx([0.7, 0.3, 0, 1])
    assert "Dotted links are cut by an intervention." in words(ax)


def test_numeric_nodes_show_their_mean():
    net = pw.Network(
        [
            pw.Table("V", ["a", "b"], [0.5, 0.5], values=[1, 5]),
            pw.Table("E", ["a", "b"], [0.5, 0.5], edges=[0, 1, np.inf]),
        ]
    )
    assert {"mean 3, SD 2", "no mean: open-ended bin"} <= set(words(pw.plot(net)))


def test_decisions_utilities_and_missing_tables():
    net = pw.Network(
        [
            pw.Table("Act", ["y", "n"], kind="decision"),
            pw.Table("Gain", kind="utility", utilities=[10, 2], parents="Act"),
            pw.Table("Blank", ["a", "b"], parents="Act"),
            pw.Table("Below", ["a", "b"], [[1, 0], [0, 1]], parents="Blank"),
            pw.Table("Cost", kind="utility", parents="Below"),
        ]
    )
    ax = pw.plot(net)
    assert_tidy(ax, net)
    notes = ["open decision", "mean utility 6", "no table", "needs a missing table", "no table"]
    assert [words(ax, node)[-1] for node in range(5)] == notes
    assert len({len(path.vertices) for path in part(ax, "boxes").get_paths()}) == 3
    assert lengths(ax) == pytest.approx([0.5, 0.5])
    assert {"decided", "mean utility 10"} <= set(words(pw.plot(net, given={"Act": "y"})))


def test_a_subset_keeps_the_beliefs_and_names_hidden_findings(species):
    ax = pw.plot(species, given={"S": "s1"}, nodes="Demographic rate")
    assert lengths(ax) == pytest.approx([7 / 55, 48 / 55])
    assert "Also given: Population size = high." in words(ax)


def test_saved_findings_are_named_and_not_applied():
    ax = pw.plot(pw.Network(coins(1), findings={"N0": "a"}))
    assert lengths(ax) == pytest.approx([0.5, 0.5])
    assert "Saved findings not applied: N0." in words(ax)


def test_structure_alone(species):
    ax = pw.plot(species, given={"S": "s1"}, bars=False, layout="layers")
    assert_tidy(ax, species)
    assert words(ax, 1) == ["Population size", "observed", "high"]


def test_whiskers_are_the_credible_interval():
    net = pw.Network([pw.Table("A", ["a", "b"], [0.7, 0.3], experience=20)])
    ax = pw.plot(net, intervals=True, level=0.8, seed=1)
    left, right = extents(ax, "tracks")[0, ::2]
    ends = (extents(ax, "intervals")[0, ::2] - left) / (right - left)
    assert ends == pytest.approx(stats.beta(14, 6).ppf([0.1, 0.9]), abs=0.012)
    assert "Whiskers: 80% credible intervals." in words(ax)


@pytest.mark.parametrize("size", [(3, 2.5), (7, 2), (20, 20)])
def test_type_follows_the_users_axes(species, size):
    figure, ax = plt.subplots(figsize=size, layout="constrained")
    assert pw.plot(species, ax=ax) is ax
    assert_tidy(ax, species)
    figure.set_size_inches(0.8 * size[0], 0.8 * size[1])
    assert_tidy(pickle.loads(pickle.dumps(ax)), species)


def test_axes_too_small_to_read(species):
    with pytest.warns(pw.ReliabilityWarning, match="larger axes"):
        assert_tidy(pw.plot(species, ax=plt.subplots(figsize=(1.7, 1.7))[1]), species)
    with pytest.raises(pw.InputError, match="larger axes"):
        pw.plot(species, ax=plt.subplots(figsize=(0.5, 0.5))[1])


def test_labels_stay_text():
    labels = ODD[:5]
    ax = pw.plot(pw.Network([pw.Table("$a$", labels, [0.2] * 5)], title=r"$\bad{$"))
    ax.figure.canvas.draw()
    assert {"$a$", r"$\bad{$", *labels} <= set(words(ax))


def test_wrapping_and_rounding():
    assert wrapped("Phytoplanktonproduction rate", 9, 2) == ["Phytoplanktonproduction", "rate"]
    assert wrapped("WaterTemperatureShallow" * 2, 24, 2) == ["WaterTemperatureShallow"] * 2
    assert wrapped("one two three four five six", 9, 2) == ["one two", "…five six"]
    shown = [percent(p) for p in (0, 1e-30, 0.5, 0.9999, 1)]
    assert shown == ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nodes": ["Dd"]}, "unknown node 'Dd'"),
        ({"nodes": []}, "at least one"),
        ({"given": {"D": "d7"}}, "unknown state"),
        ({"given": {"D": "d1"}, "intervene": {"D": "d0"}}, "both"),
        ({"layout": "round"}, "unknown layout"),
        ({"intervals": True, "bars": False}, "on the bars"),
        ({"intervals": True}, "experience="),
    ],
)
def test_bad_options_leave_no_figure(species, options, message):
    with pytest.raises(pw.InputError, match=message):
        pw.plot(species, **options)
    assert not plt.get_fignums()


@pytest.mark.parametrize("extra", [[], [pw.Table("Blank", ["a"])]])
def test_impossible_findings_are_refused(extra):
    with pytest.raises(pw.ImpossibleEvidence):
        pw.plot(pw.Network([pw.Table("A", ["a", "b"], [1, 0]), *extra]), given={"A": "b"})


def test_the_limit_on_nodes():
    net = pw.Network(coins(301))
    with pytest.raises(pw.InputError, match=r"301 nodes.*at most 300.*nodes="):
        pw.plot(net)
    assert len(extents(pw.plot(net, nodes=net.nodes[:3]))) == 3


def test_a_decision_shows_each_options_utility():
    act = pw.Table("Act", ["go", "stay"], kind="decision")
    net = pw.Network([act, pw.Table("Gain", kind="utility", parents="Act", utilities=[71, -23])])
    assert {"71", "-23"} <= {text.get_text() for text in pw.plot(net).texts}
