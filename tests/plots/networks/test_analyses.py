import matplotlib.pyplot as plt
import numpy as np
import pytest

import priorwise as pw

NET = pw.examples.demography_network()


def spans(ax):
    return np.array([(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches])


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_a_tornado_runs_from_the_baseline_to_each_extreme():
    ax = pw.plot(pw.sensitivity(NET, "D", state="d1"))
    assert spans(ax) == pytest.approx(np.array([(0.3, 12 / 145), (0.3, 48 / 55)]))
    assert [text.get_text() for text in ax.texts] == ["low", "high"]
    assert ax.get_xlabel() == "Probability that Demographic rate is high"


def test_a_tornado_shows_the_widest_and_says_how_many():
    result = pw.sensitivity(pw.examples.species_network(), "D")
    ax = pw.plot(result, most=2)
    assert rows(ax) == ["Population size", "Genetic diversity"]
    assert "top 2 of 4" in ax.get_title()
    assert "no effect" in [text.get_text() for text in pw.plot(result.loc[["B"]]).texts]


def test_a_real_tornados_labels_stay_within_its_axes(shared):
    net = pw.read_network(shared / "networks/bif/kosterhavet.bif")
    for ax in (None, plt.subplots(figsize=(4, 3), layout="constrained")[1]):
        ax = pw.plot(pw.sensitivity(net, "Eelgrass"), ax=ax)
        ax.figure.draw_without_rendering()
        ends = np.array([text.get_window_extent().intervalx for text in ax.texts])
        assert ax.bbox.x0 <= ends.min() < ends.max() <= ax.bbox.x1
        assert ax.xaxis.label.get_window_extent().x1 <= ax.figure.bbox.x1


def test_scenarios_stack_or_show_one_state():
    result = pw.scenarios(NET, "S", {"fast": {"D": "d1"}})
    ax = pw.plot(result)
    assert spans(ax) == pytest.approx(np.array([(0, 0.725), (0, 0.2), (0.725, 1), (0.2, 1)]))
    assert rows(ax) == ["baseline", "fast"]
    ax = pw.plot(result, state="high")
    assert [text.get_text() for text in ax.texts] == ["27.5%", "80.0% (+52.5 points)"]


def test_labels_stay_text():
    states = [r"$\bad{$", "_low"]
    net = pw.Network(
        [
            pw.Table(r"$\worse{$", states, [0.5, 0.5]),
            pw.Table(r"$\worst{$", states, [[0.9, 0.1], [0.2, 0.8]], parents=r"$\worse{$"),
        ]
    )
    cause, effect = net.nodes
    pw.plot(pw.sensitivity(net, effect)).figure.canvas.draw()
    ax = pw.plot(pw.scenarios(net, effect, {r"$\no{$" + "long " * 99: {cause: "_low"}}))
    ax.figure.canvas.draw()
    assert ax.get_legend().get_texts()[1].get_text().strip() == "_low"


def test_what_cannot_be_drawn():
    with pytest.raises(pw.InputError, match="0 rows"):
        pw.plot(pw.sensitivity(NET, "D", {"S": "s1"}))
    many = pw.Network([pw.Table("A", range(40), [1 / 40] * 40)])
    with pytest.raises(pw.InputError, match="state="):
        pw.plot(pw.scenarios(many, "A", {"three": {"A": 3}}))
