import numpy as np
import pytest

import priorwise as pw


@pytest.mark.parametrize("seed", range(12))
def test_the_value_is_the_mean_gain_over_what_might_be_seen(with_decision, seed):
    made, net = with_decision(seed)
    found, now = pw.value_of_information(net, "Act"), pw.expected_utility(net).value
    assert set(found.index) == set(made.names[:-1])
    assert found["value"].is_monotonic_decreasing
    for name in found.index:
        seen = [
            chance * pw.expected_utility(net, given={name: state}).options.max()
            for state, chance in net.query(name).items()
            if chance
        ]
        assert found["value"][name] == pytest.approx(np.sum(seen) - now, abs=1e-10)


def test_a_survey_that_can_err_is_worth_less_than_the_truth():
    net = pw.Network(
        [
            pw.Table("Pest", ["yes", "no"], [0.3, 0.7]),
            pw.Table("Trap", ["full", "empty"], [[0.8, 0.2], [0.1, 0.9]], parents="Pest"),
            pw.Table("Spray", ["yes", "no"], kind="decision"),
            pw.Table("Bees", ["few", "many"], [[0.9, 0.1], [0.2, 0.8]], parents="Spray"),
            pw.Table(
                "Crop", kind="utility", parents=["Pest", "Spray"], utilities=[[80, 0], [60, 100]]
            ),
        ]
    )
    found = pw.value_of_information(net)
    assert found["value"].to_dict() == pytest.approx({"Pest": 24, "Trap": 0.24 * 80 - 0.07 * 40})
    assert "follow from the decision: Bees" in str(found)
    with pytest.raises(pw.InputError, match="Bees depends on Spray"):
        pw.value_of_information(net, nodes="Bees")
