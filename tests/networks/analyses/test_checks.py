import numpy as np
import pytest

import priorwise as pw
from priorwise.networks.elimination import kernel


def test_a_sound_network_passes(species):
    assert pw.diagnose(species)
    check = pw.cross_check(species)
    assert check
    assert len(check.table) == 10
    assert len(pw.cross_check(species, given={"C": "c0"}, nodes="D").table) == 1


def test_diagnose_names_each_problem(species):
    tables = {
        **species.tables,
        "B": species.tables["B"].replace(probabilities=None),
        "D": species.tables["D"].replace(probabilities=[1, 0]),
        "S": species.tables["S"].replace(probabilities=np.eye(2)),
    }
    check = pw.diagnose(pw.Network(tables, findings={"S": "s1", "C": "c0"}))
    assert not check
    assert check.table["problem"].to_dict() == {
        "B": "no table",
        "D": "unreachable: d1",
        "S": "unreachable: s1",
        "S, C": "impossible saved findings",
    }


@pytest.mark.parametrize("error", [1e-6, np.nan])
def test_cross_check_fails_when_an_engine_is_wrong(species, monkeypatch, error):
    right = kernel.marginals

    def wrong(*arguments):
        beliefs = right(*arguments)
        return {**beliefs, "G": beliefs["G"] + error}

    monkeypatch.setattr(kernel, "marginals", wrong)
    check = pw.cross_check(species)
    assert not check
    assert "for G." in check.messages[0]
