import itertools

import numpy as np
import pytest

import priorwise as pw
from priorwise.networks.analyses import policies

CROP = np.array([[80, 0], [60, 100]])


def orchard(cost, forgets):
    """Spray sees only Fence, which can signal the pest at a cost."""
    return pw.Network(
        [
            pw.Table("Pest", ["yes", "no"], [0.3, 0.7]),
            pw.Table("Fence", ["yes", "no"], kind="decision", parents="Pest", forgets=forgets),
            pw.Table("Spray", ["yes", "no"], kind="decision", parents="Fence", forgets=forgets),
            pw.Table("Cost", kind="utility", parents="Fence", utilities=[-cost, 0]),
            pw.Table("Crop", kind="utility", parents=["Pest", "Spray"], utilities=CROP),
        ]
    )


@pytest.mark.parametrize("cost", [0, 10, 50, 200])
def test_decisions_that_forget_get_the_best_of_every_strategy(cost):
    rules = list(itertools.product([0, 1], repeat=2))
    best = max(
        sum(p * ([-cost, 0][fence[x]] + CROP[x, spray[fence[x]]]) for x, p in enumerate([0.3, 0.7]))
        for fence, spray in itertools.product(rules, rules)
    )
    assert pw.expected_utility(orchard(cost, True), "Spray").value == pytest.approx(best)
    assert pw.expected_utility(orchard(cost, False), "Spray").value == pytest.approx(94)


def test_too_many_strategies_are_improved_one_by_one_with_a_warning(monkeypatch):
    monkeypatch.setattr(policies, "MAX_STRATEGIES", 1)
    with pytest.warns(pw.ReliabilityWarning, match="too many policies"):
        assert pw.expected_utility(orchard(200, True)).value == pytest.approx(70)


@pytest.mark.filterwarnings("ignore:.*does not hold the whole network")
@pytest.mark.parametrize(("forgets", "value"), [(True, 70), (False, 94)])
@pytest.mark.parametrize("suffix", ["net", "json"])
def test_a_file_keeps_what_each_decision_knows(tmp_path, forgets, value, suffix):
    pw.write_network(orchard(200, forgets), tmp_path / f"orchard.{suffix}")
    read = pw.read_network(tmp_path / f"orchard.{suffix}")
    assert pw.expected_utility(read).value == pytest.approx(value)
