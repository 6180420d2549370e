import numpy as np
import pandas as pd
import pytest

import priorwise as pw


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_only_the_chosen_tables_change_and_batches_add_up(species, gaps):
    cases, options = pw.simulate(species, 200, gaps=gaps, seed=1), {"nodes": "C", "experience": 5}
    once = pw.learn(species, cases, **options)
    assert [name for name in once.nodes if once.tables[name] != species.tables[name]] == ["C"]
    twice = pw.learn(pw.learn(species, cases[:50], **options), cases[50:], **options)
    np.testing.assert_allclose(twice.tables["C"].probabilities, once.tables["C"].probabilities)


def test_other_tables_may_be_empty_and_be_learnt_later(species):
    blank = pw.Network(table.replace(probabilities=None) for table in species.tables.values())
    cases = pw.simulate(species, 100, seed=1)
    first = pw.learn(blank, cases, nodes="C")
    assert first.tables["D"].missing
    rest = pw.learn(first, cases, nodes=[name for name in blank.nodes if name != "C"])
    together = pw.learn(blank, cases)
    np.testing.assert_allclose(rest.query(blank.nodes), together.query(blank.nodes))
    np.testing.assert_allclose(
        rest.estimate("C", seed=1).draws, together.estimate("C", seed=1).draws
    )


def test_an_impossible_case_is_blamed_on_its_table_or_set_aside():
    tables = [pw.Table("Was", ["young", "old"], [0.5, 0.5]), pw.Table("Do", [0, 1], [0.5, 0.5])]
    tables += [pw.Table(f"O{n}", [0, 1], [[1, 0], [0.5, 0.5]], parents="Was") for n in range(10)]
    rows = [[[1, 0], [0.5, 0.5]], [[1, 0], [0, 1]]]
    net = pw.Network([*tables, pw.Table("Age", ["young", "old"], rows, parents=["Was", "Do"])])
    cases = pd.DataFrame({"Do": [0, 1], "Age": ["old", "old"]}, ["north", "south"])
    with pytest.raises(pw.ImpossibleEvidence, match="Age = old has probability 0 given Do = 0"):
        pw.learn(net, cases, experience=1)
    with pytest.warns(pw.ReliabilityWarning, match="north.*set aside"):
        learnt = pw.learn(net, cases, experience=1, skip_impossible=True)
    assert learnt.training.set_aside == ("north",)
    assert learnt.tables == pw.learn(net, cases[1:], experience=1).tables


def test_the_grassland_model_learns_from_its_field_cases(shared):
    with pytest.warns(pw.ReliabilityWarning, match="no table"):
        net = pw.read_network(shared / "networks/grassland/Grassland.dne")
    with pytest.warns(pw.ReliabilityWarning, match="1 of 41 .*row 17.*WeedCover_t1 = Fifty"):
        learnt = pw.learn(
            net, shared / "networks/grassland/cases.csv", experience=10, skip_impossible=True
        )
    assert learnt.training.cases == 40
