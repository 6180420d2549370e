import pytest
from numpy.testing import assert_allclose

import priorwise as pw


@pytest.mark.filterwarnings("error")
def test_each_scenario_adds_to_the_baseline(species):
    net = pw.Network({**species.tables, "G": species.tables["G"].replace(values=[3, 2, 1])})
    named = {"open": {"B": "b0"}, "growing": {"D": "d1"}}
    found = pw.scenarios(net, "G", named, given={"D": "d0", "B": "b1"})
    assert list(found.index) == ["baseline", "open", "growing"]
    assert_allclose(found["probability"], [[0.05, 0.25, 0.7], [0.3, 0.4, 0.3], [0.5, 0.3, 0.2]])
    assert_allclose(found["change", "g1"], [0, 0.25, 0.45])
    assert_allclose(found["mean"], [[1.35, 0], [2, 0.65], [2.3, 0.95]])
    assert (found.target, found.baseline["g3"]) == ("G", pytest.approx(0.7))


def test_interventions_differ_from_findings(species):
    named = {"stocked": {"S": "s1"}}
    assert pw.scenarios(species, "D", named).loc["stocked", ("change", "d1")] > 0.5
    assert_allclose(pw.scenarios(species, "D", named, intervene=True)["change"], 0, atol=1e-15)


def test_a_bad_scenario_is_named(species):
    with pytest.raises(pw.InputError, match="Scenario 'wet': S: unknown state"):
        pw.scenarios(species, "D", {"wet": {"S": "s9"}})
    with pytest.raises(pw.InputError, match=r"Scenario 'S': .* Give a mapping"):
        pw.scenarios(species, "D", {"S": "s1"})
    with pytest.raises(pw.InputError, match="Put its findings in given"):
        pw.scenarios(species, "D", {"baseline": {"S": "s1"}})
