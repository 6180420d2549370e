import numpy as np
import pyagrum as gum
import pytest
from pgmpy.readwrite import XDSLReader

import priorwise as pw


def random_network(seed, names, states):
    """Children come first, so that a writer has to order them."""
    rng, tables = np.random.default_rng(seed), []
    for name in names:
        parents = [tables[at] for at in rng.permutation(len(tables))[:3]]
        own = states[: rng.integers(2, len(states) + 1)]
        rows = rng.dirichlet(np.full(len(own), 0.2), [len(table.states) for table in parents])
        tables.append(
            pw.Table(name, own, rows, parents=[table.name for table in parents], title=f'"{name}"')
        )
    return pw.Network(tables[::-1])


AWKWARD = ["soil pH", "soil_pH", "node", "1st", "Été"], ["<5", "5-10 %", "a, b", "né"]
IN_NET = dict(zip(AWKWARD[0], ["soil_pH_2", "soil_pH", "node_2", "x1st", "Ete"], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_pyagrum_reads_our_net(tmp_path, seed):
    net = random_network(seed, *AWKWARD)
    with pytest.warns(pw.ReliabilityWarning, match="renamed: .*'soil pH' as soil_pH_2"):
        pw.write_network(net, tmp_path / "out.net")
    theirs = gum.loadBN(str(tmp_path / "out.net"))
    for name, table in net.tables.items():
        assert theirs.variable(IN_NET[name]).labels()[:2] == table.states[:2]
        for row in np.ndindex(table.probabilities.shape[:-1]):
            given = dict(zip(map(IN_NET.get, table.parents), row, strict=True))
            found = theirs.cpt(IN_NET[name])[given]
            assert found == pytest.approx(table.probabilities[row], abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_pgmpy_reads_our_xdsl(tmp_path, seed):
    net, names = random_network(seed, *AWKWARD), IN_NET | {"node": "node", "Été": "Été"}
    with pytest.warns(pw.ReliabilityWarning, match="States were renamed: .*'<5' as lt_5"):
        pw.write_network(net, tmp_path / "out.xdsl")
    model = XDSLReader(tmp_path / "out.xdsl").get_model()
    for name, table in net.tables.items():
        cpd = model.get_cpds(names[name])
        assert cpd.variables[1:] == [names[parent] for parent in table.parents]
        np.testing.assert_array_equal(np.moveaxis(table.probabilities, -1, 0), cpd.values)


def test_xdsl_has_parents_first_and_every_node_in_a_place_of_its_own(round_trip):
    back, said = round_trip(random_network(0, "ABCDE", ["x", "y"]), ".xdsl")
    assert not said
    for index, table in enumerate(back.tables.values()):
        assert set(table.parents) <= set(back.nodes[:index])
    assert len({table.position for table in back.tables.values()}) == 5


def test_net_loses_only_what_it_lists(full, round_trip):
    back, said = round_trip(full, ".net")
    assert (
        "Saved findings were left out: Rain, Burn, Cover. State titles were left out: Rain." in said
    )
    kept = [table.replace(state_titles=None) for table in full.tables.values()]
    assert back == pw.Network(kept, title=full.title, description=full.description)


def test_xdsl_loses_only_what_it_lists(full, round_trip):
    back, said = round_trip(full, ".xdsl")
    for lost in ["findings", "titles", "edges", "values", "Experience counts"]:
        assert f"{lost} were left out" in said
    lost = dict.fromkeys(["state_titles", "edges", "values", "experience"])
    kept = [table.replace(**lost) for table in full.tables.values()]
    assert back == pw.Network(kept, title=full.title, description=full.description)


@pytest.mark.parametrize(
    ("suffix", "fields", "message"),
    [
        (".net", {"states": [1, 2]}, "numbers became text: A"),
        (".net", {"edges": [3, 2, 1]}, "Bin edges were left out: A"),
        (".net", {"edges": [1, 2, 3], "values": [1, 2]}, "State values were left out: A"),
        (".net", {"title": 'a "b"'}, "quotation marks became single: A"),
        (".net", {"position": (0.5, 1)}, "Positions were rounded: A"),
        (".xdsl", {"title": "a\x01b"}, "Control characters became spaces: A"),
        (".xdsl", {"probabilities": None}, "Missing tables were filled with equal numbers: A"),
        (".xdsl", {"kind": "decision"}, "Policies were left out: A"),
    ],
)
def test_each_loss_is_said(round_trip, suffix, fields, message):
    table = pw.Table("A", ["x", "y"], [0.2, 0.8]).replace(**fields)
    assert message in round_trip(pw.Network([table]), suffix)[1]


@pytest.mark.parametrize("suffix", [".net", ".xdsl"])
def test_text_stays_text(round_trip, suffix):
    text = "C:\\new; } % </comment> & <b>\nnext \\"
    back, said = round_trip(
        pw.Network([pw.Table("A", ["x", "y"], [1, 0], description=text)]), suffix
    )
    assert (back.tables["A"].description, said) == (text, "")
