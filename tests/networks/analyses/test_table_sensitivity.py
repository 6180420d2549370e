import numpy as np
import pandas as pd
import pytest

import priorwise as pw


def changed(net, entry, value):
    """The network with one entry set, and the rest of its row in proportion."""
    table = net.tables[entry.node]
    given = dict(part.split(" = ") for part in entry.row.split(", ") if part)
    row = tuple(net.tables[parent].states.index(given[parent]) for parent in table.parents)
    array = np.array(table.entries)
    if not table.states:
        assert array[row] == entry.entry
        array[row] = value
        return net.replace(table.replace(utilities=array))
    own = np.array(table.states) == entry.state
    assert array[row][own] == entry.entry
    rest = array[row] * ~own if array[row][~own].any() else 1.0 * ~own
    array[row] = own * value + rest / rest.sum() * (1 - value)
    return net.replace(table.replace(probabilities=array))


def varying(found, net, seed):
    varies = found[[len(net.tables[name].states) != 1 for name in found["node"]]]
    return varies.sample(min(len(varies), 12), random_state=seed).itertuples()


@pytest.mark.parametrize("seed", range(20))
def test_slopes_and_ranges_match_rebuilding_the_network(random_network, seed):
    made = random_network(seed)
    net, (given, likelihoods) = made.net, made.findings()
    if not made.joint(likelihoods).any():
        given = {}
    found = pw.table_sensitivity(net, "N1", given, state="s0")
    assert len(found) == sum(table.probabilities.size for table in net.tables.values())
    assert found["slope"].abs().is_monotonic_decreasing
    now = net.query("N1", given)["s0"]
    for entry in varying(found, net, seed):
        step = 1e-8 if entry.entry < 0.5 else -1e-8
        nudged, *ends = (
            changed(net, entry, value).query("N1", given)["s0"]
            for value in (entry.entry + step, 1e-11, 1 - 1e-11)
        )
        assert entry.slope == pytest.approx((nudged - now) / step, rel=1e-3, abs=1e-6)
        assert [entry.lowest, entry.highest] == pytest.approx(sorted(ends), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_the_best_option_changes_just_where_it_is_said_to(with_decision, seed):
    made, net = with_decision(seed)
    given = {made.names[-2]: pw.most_probable(net.query(made.names[-2]))} if seed % 2 else {}
    found = pw.table_sensitivity(net, "Act", given)
    options = pw.expected_utility(net, given=given).options.sort_values()
    second, best = options.index[-2:]
    for entry in varying(found, net, seed):

        def at(value, entry=entry):
            return pw.expected_utility(changed(net, entry, value), given=given).options

        step = 1e-7 if entry.entry < 0.5 else -1e-7
        change = (at(entry.entry + step) - options) / step
        assert entry.slope == pytest.approx(change[best] - change[second], rel=1e-3, abs=1e-6)
        if pd.isna(entry.switch_to):
            assert at(1e-9).idxmax() == at(1 - 1e-9).idxmax() == best
        else:
            beyond = 1e-7 * (entry.switch_at - entry.entry)
            assert at(entry.switch_at - beyond).idxmax() == best
            assert at(entry.switch_at + beyond).idxmax() == entry.switch_to
