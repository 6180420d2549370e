import json
import pickle

import numpy as np
import pytest

import priorwise as pw
from priorwise.networks.training import Training


@pytest.fixture
def learnt(species):
    cases = pw.simulate(species, 60, gaps=0.2, seed=1).astype(object)
    cases.loc[0, "G"] = "{g1, g3}"
    return pw.learn(species, cases, experience=5)


def test_the_record_is_plain_json_and_loses_nothing(learnt, species):
    record = json.loads(json.dumps(learnt.training.to_dict(), allow_nan=False))
    assert Training.from_dict(record) == learnt.training
    assert pickle.loads(pickle.dumps(learnt)).training == learnt.training
    assert learnt.training != pw.learn(learnt, pw.simulate(species, 1, seed=1)).training


def test_a_saved_network_gives_the_same_intervals_and_goes_on_learning(learnt, species, tmp_path):
    pw.write_network(learnt, tmp_path / "net.json", cases=True)
    again = pw.read_network(tmp_path / "net.json")
    assert (again, again.training) == (learnt, learnt.training)
    first, second = (net.estimate("C", seed=1) for net in (learnt, again))
    np.testing.assert_array_equal(first.draws, second.draws)
    more = pw.simulate(species, 30, gaps=0.2, seed=2)
    assert pw.learn(again, more) == pw.learn(learnt, more)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda record: record.pop("weights"),
        lambda record: record.update(version=3),
        lambda record: record.update(tables=[]),
        lambda record: record["weights"].append(1),
        lambda record: record["weights"].__setitem__(0, -1),
        lambda record: record["findings"]["D"].__setitem__(0, 2),
        lambda record: record["findings"].update(Q=[0]),
        lambda record: record["tables"]["G"]["counts"].pop(),
        lambda record: record["tables"]["D"].update(prior=[0, 0]),
        lambda record: record["tables"]["D"].update(parents=["S"]),
    ],
)
def test_a_damaged_record_is_refused(learnt, spoil):
    record = learnt.training.to_dict()
    spoil(record)
    with pytest.raises(pw.InputError, match="record of training cannot be used"):
        Training.from_dict(record)
