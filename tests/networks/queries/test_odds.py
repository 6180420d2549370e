import numpy as np
import pytest
from numpy.testing import assert_allclose

import priorwise as pw


def test_the_worked_example():
    odds = pw.examples.naive_bayes_network().odds("D", "d1", "d0", {"G": "g2", "S": "s1"})
    assert_allclose([odds.value, odds.prior, odds.probability], [24 / 7, 3 / 7, 24 / 31])
    assert odds.factors.to_dict() == pytest.approx({"G": 0.5, "S": 16})
    assert "depend on each other" not in repr(odds)


def test_each_factor_is_given_the_findings_before_it(random_network):
    for seed in range(80):
        world = random_network(seed, zeros=0.1)
        target = world.names[seed % len(world.names)]
        given, likelihoods = world.findings(0.6)
        pairs = [
            world.margin(world.joint(dict(list(likelihoods.items())[:count])), [target])[:2]
            for count in range(len(given) + 1)
        ]
        if len(pairs[0]) < 2 or not pairs[-1].any():
            continue
        odds = world.net.odds(target, "s0", "s1", given)
        with np.errstate(divide="ignore"):
            expected = [first / second for first, second in pairs]
        assert_allclose([odds.prior, *odds.table["odds"]], expected)
        if pairs[-1].all():
            assert odds.prior * odds.factors.prod() == pytest.approx(odds.value)


def test_odds_beyond_the_range_of_floats():
    rows = [[0.2, 0.8], [0.1, 0.9]]
    signs = [pw.Table(f"F{n}", ["a", "b"], rows, parents="C") for n in range(1200)]
    net = pw.Network([pw.Table("C", ["x", "y"], [0.5, 0.5]), *signs])
    odds = net.odds("C", "x", "y", {table.name: "a" for table in signs})
    assert odds.log_value == pytest.approx(1200 * np.log(2))
    assert (odds.value, odds.probability) == (np.inf, 1)


def test_odds_that_do_not_exist_are_refused(species):
    with pytest.raises(pw.InputError, match="two different states"):
        species.odds("G", "g1", "high")
    with pytest.raises(pw.InputError, match="both g1 and g2 have probability 0"):
        species.odds("G", "g1", "g2", {"G": "g3"})
