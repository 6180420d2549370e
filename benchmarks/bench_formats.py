"""Reading BIF beside pgmpy and pyAgrum, and every format's time at two sizes."""

import gzip
import itertools
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum as gum
from harness import SHARED, Row, alternate
from pgmpy.readwrite import BIFReader

import priorwise as pw

BIF_FILES = ["asia.bif.gz", "coral1.bif", "alarm.bif.gz", "barley.bif.gz", "pathfinder.bif.gz"]
NODES, CASES, STATES = 50, 20_000, ["low", "middle", "high"]


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", pw.ReliabilityWarning)
        for name in BIF_FILES:
            if (source := SHARED / "networks" / "bif" / name).exists():
                yield from _bif(source, Path(folder))
        yield from _growth(Path(folder))


def _bif(source: Path, folder: Path) -> Iterator[Row]:
    path, content = folder / source.name.removesuffix(".gz"), source.read_bytes()
    path.write_bytes(gzip.decompress(content) if source.suffix == ".gz" else content)
    net, models = pw.read_network(path), []
    ours, pgmpy = alternate(
        partial(pw.read_network, path),
        lambda: models.append(BIFReader(str(path)).get_model()),
        rounds=3 if path.stat().st_size < 10_000 else 1,
    )
    assert set(models[0]) == set(net.nodes)
    for cpd in models[0].get_cpds():
        table = net.tables[cpd.variable]
        assert [table.name, *table.parents] == cpd.variables
        np.testing.assert_allclose(np.moveaxis(table.probabilities, -1, 0), cpd.values, atol=1e-3)
    yield Row(f"read {path.name}", ours, "pgmpy", pgmpy, goal=10)
    try:
        theirs = gum.loadBN(str(path))
    except gum.GumException:
        return  # It takes only words as states.
    for name, table in net.tables.items():
        cpt = theirs.cpt(name).reorganize([name, *table.parents[::-1]])
        np.testing.assert_allclose(table.probabilities, cpt.toarray(), atol=1e-3)
    ours, pyagrum = alternate(
        partial(pw.read_network, path), partial(gum.loadBN, str(path)), rounds=3
    )
    yield Row(f"read {path.name}", ours, "pyAgrum", pyagrum, note="for information")


def _simulated(nodes: int) -> pw.Network:
    """A chain in which each node has the three before it as parents."""
    rng, names = np.random.default_rng(1), [f"N{number}" for number in range(nodes)]
    parents = [names[max(0, number - 3) : number] for number in range(nodes)]
    return pw.Network(
        pw.Table(name, STATES, rng.dirichlet([1, 1, 1], [3] * len(own)), parents=own)
        for name, own in zip(names, parents, strict=True)
    )


def _typed(net: pw.Network) -> dict[str, str]:
    """The network in the formats that priorwise reads and does not write."""
    dne, bif, csv = [], [], []
    for name, table in net.tables.items():
        states, parents = ", ".join(STATES), ", ".join(table.parents)
        keys = [", ".join(key) for key in itertools.product(*table.parent_states)]
        rows = [", ".join(map(str, row)) for row in table.probabilities.reshape(-1, 3).tolist()]
        fields = f"states = ({states}); parents = ({parents}); probs = ({', '.join(rows)});"
        dne.append(f"node {name} {{ {fields} }};")
        bif.append(f"variable {name} {{ type discrete [3] {{ {states} }}; }}")
        bif.append(f"probability ({name} | {parents}) {{")
        csv += [name, ", ".join([*table.parents, *STATES])]
        for key, row in zip(keys, rows, strict=True):
            bif.append(f"({key}) {row};" if key else f"table {row};")
            csv.append(f"{key}, {row}" if key else row)
        bif.append("}")
    lines = {".dne": ["bnet Chain {", *dne, "};"], ".bif": bif, ".csv": csv}
    return {suffix: "\n".join(text) for suffix, text in lines.items()}


def _growth(folder: Path) -> Iterator[Row]:
    nets = [_simulated(NODES), _simulated(10 * NODES)]
    typed = [_typed(net) for net in nets]
    for suffix in [".json", ".xlsx", ".net", ".xdsl", *typed[0]]:
        paths = [folder / f"small{suffix}", folder / f"large{suffix}"]
        if suffix in typed[0]:
            for path, texts in zip(paths, typed, strict=True):
                path.write_text(texts[suffix])
        else:
            calls = map(partial(partial, pw.write_network), nets, paths, strict=True)
            yield _tenfold(f"write {suffix}, {NODES} nodes", *calls)
        for name, table in pw.read_network(paths[0]).tables.items():
            np.testing.assert_array_equal(table.probabilities, nets[0].tables[name].probabilities)
        yield _tenfold(
            f"read {suffix}, {NODES} nodes", *(partial(pw.read_network, p) for p in paths)
        )
    paths = [folder / "small.cas", folder / "large.cas"]
    for path, count in zip(paths, [CASES, 10 * CASES], strict=True):
        cells = np.random.default_rng(1).choice([*STATES, "*"], (count, 10))
        path.write_text("\n".join(map("\t".join, [list("ABCDEFGHIJ"), *cells.tolist()])))
    assert pw.read_cases(paths[0]).shape == (CASES, 10)
    yield _tenfold(f"read .cas, {CASES:,} cases", *(partial(pw.read_cases, path) for path in paths))


def _tenfold(work: str, *calls: partial) -> Row:
    small, large = alternate(*calls, rounds=2)
    return Row(work, small, note=f"simulated; ten times the size takes {large / small:.1f}x")
