import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw

TWO = ["a", "b"]


def test_the_umbrella_by_hand():
    forecast = [[0.05, 0.15, 0.8], [0.5, 0.3, 0.2]]
    net = pw.Network(
        [
            pw.Table("Weather", ["rain", "dry"], [0.3, 0.7]),
            pw.Table("Forecast", ["sunny", "cloudy", "rainy"], forecast, parents="Weather"),
            pw.Table("Umbrella", ["take", "leave"], kind="decision", parents="Forecast"),
            pw.Table(
                "U", kind="utility", parents=["Weather", "Umbrella"], utilities=[[70, 0], [20, 100]]
            ),
        ]
    )
    found = pw.expected_utility(net)
    assert found.options.to_dict() == pytest.approx({"take": 35, "leave": 70})
    assert found.policy["(best)"].tolist() == ["leave", "leave", "take"]
    assert found.value == pytest.approx(0.7 * 0.8 * 100 + 0.3 * 0.8 * 70 + 0.7 * 0.2 * 20)
    rainy = pw.expected_utility(net, given={"Forecast": "rainy"})
    assert_allclose(rainy.options, [19.6 / 0.38, 14 / 0.38])
    assert "Best: take" in repr(rainy)
    with pytest.raises(pw.InputError, match="U is a utility node"):
        net.query("U")


def survey_then_treat(seed):
    """Hidden H gives the sign X. Decision S sees X, and with H gives Y. Decision T sees Y."""
    rng = np.random.default_rng(seed)

    def chance(name, *parents):
        rows = rng.dirichlet([0.6, 0.6], [2] * len(parents)).round(1)
        return pw.Table(name, TWO, rows, parents=parents)

    return pw.Network(
        [
            pw.Table("T", TWO, kind="decision", parents="Y"),
            pw.Table("S", TWO, kind="decision", parents="X"),
            *(chance(*family) for family in ["H", "XH", "YSH", "ZTH", "WH"]),
            pw.Table("Cost", kind="utility", parents="S", utilities=rng.normal(size=2)),
            pw.Table("Gain", kind="utility", parents=["Z", "T"], utilities=rng.normal(size=(2, 2))),
        ]
    )


@pytest.mark.parametrize("weights", [[1, 1], [1, 0.3]])
def test_sequential_decisions_agree_with_a_decision_tree(weights):
    for seed in range(20):
        net = survey_then_treat(seed)
        tables = [net.tables[name].probabilities for name in "HXYZW"]
        joint = np.einsum("h,hx,shy,thz,hw,w->xsytz", *tables, weights)
        joint /= joint[:, 0, :, 0].sum()
        utility = net.tables["Cost"].utilities[:, None, None, None] + net.tables["Gain"].utilities.T
        # T remembers X, though it has no link from it.
        tree = (joint * utility).sum(axis=-1)
        first = tree.max(axis=3).sum(axis=2)
        given = {"W": dict(zip(TWO, weights, strict=True))}
        found = pw.expected_utility(net, given=given)
        assert found.options.index.name == "S"
        assert found.value == pytest.approx(first.max(axis=1).sum())
        assert_allclose(found.options, first.sum(axis=0))
        assert found.policy["(chance)"] @ found.policy[TWO].max(axis=1) == pytest.approx(
            found.value
        )
        later = pw.expected_utility(net, "T", given)
        assert_allclose(later.options, tree.sum(axis=2).max(axis=1).sum(axis=0))
        assert pw.expected_utility(net, given={**given, "S": "b"}).value == pytest.approx(
            first[:, 1].sum()
        )


def test_what_has_no_clear_answer_is_refused(species):
    net = survey_then_treat(1)
    unordered = pw.Network({**net.tables, "T": pw.Table("T", TWO, kind="decision", parents="W")})
    unfilled = pw.Network({**net.tables, "Cost": pw.Table("Cost", kind="utility", parents="S")})
    for arguments, message in [
        ((net, None, {"Y": "a"}), "Y depends on S, which is not yet decided"),
        ((net, "H"), "H is not an open decision"),
        ((net, None, {"S": "a", "T": "a"}), "No decision is open"),
        ((unordered,), "is decided first"),
        ((unfilled,), "no table for Cost"),
        ((species,), "no utility node"),
    ]:
        with pytest.raises(pw.InputError, match=message):
            pw.expected_utility(*arguments)


def test_an_intervention_settles_a_decision():
    net = survey_then_treat(3)
    forced = pw.expected_utility(net.intervene({"T": "b"}))
    assert_allclose(forced.options, pw.expected_utility(net, given={"T": "b"}).options)
