import gzip
import random
import re
import warnings

import pytest

import priorwise as pw

SAMPLES = {
    ".dne": """define node two { discrete = TRUE; states = (on, off); }; bnet N { title = "a \\"b";
        node A (two) { probs = (0.3, 0.7); evidence = #0; visual V { center = (1, 2); }; };
        node B { discrete = FALSE; levels = (0, 1, INFINITY); statetitles = (, "t"); // note
        parents = (A); probs = ((0.1, 0.9), (1, 0)); numcases = (3, 4); value = 0.5; };
        node C { numstates = 2; parents = (B); functable = (#1, #0); likelihood = (1, 0.5); };
        node U { kind = UTILITY; parents = (C); functable = (-5, 8); }; }""",
    ".bif": """network n { property p ; } variable A { type discrete [ 2 ] { a, b }; }
        variable B { type discrete [ 2 ] { <5, 5+ }; property position = (1, 2); } /* c */
        probability ( A ) { table 0.3, 0.7; }
        probability ( B | A ) { (a) 0.1, 0.9; default 1, 0; }""",
    ".xdsl": """<smile id="n"><nodes><cpt id="A"><state id="a"/><state id="b"/>
        <probabilities>0.3 0.7</probabilities></cpt><noisymax id="B"><state id="x"/><state id="y"/>
        <parents>A</parents><strengths>1 0</strengths><parameters>.5 .5 0 1 .1 .9</parameters>
        </noisymax><utility id="U"><parents>B</parents><utilities>1 2</utilities></utility>
        <mau id="M"><parents>U</parents><weights>2</weights></mau></nodes><extensions><genie>
        <node id="A"><position>1 2 3 4</position></node></genie></extensions></smile>""",
    ".csv": "A\nState,P\na,30%\nb,70%\n\nB\nA,x,y,Total\na,0.1,0.9,1\nb,1,0,1\n",
}
PIECES = [*'(){}[];,="#|%\\\n<>', "", "0", "-1", "1e999", "nan", "/*", "//", "@undef", "null", "A"]


@pytest.fixture
def samples(full, tmp_path):
    written = {}
    for suffix in (".net", ".json"):
        with warnings.catch_warnings(action="ignore"):
            pw.write_network(full, tmp_path / f"full{suffix}")
        written[suffix] = (tmp_path / f"full{suffix}").read_text(encoding="utf-8").strip()
    return SAMPLES | written


def mangled(text, rng):
    parts = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(parts))
        parts[at : at + rng.randint(0, 3)] = [rng.choice(rng.choice([PIECES, parts]))]
    return "".join(parts)


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("suffix", [*SAMPLES, ".net", ".json"])
def test_a_mangled_file_is_read_or_refused(read, samples, suffix):
    read(samples[suffix], suffix)
    rng, refused = random.Random(1), 0
    for _ in range(250):
        try:
            read(mangled(samples[suffix], rng), suffix)
        except pw.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("suffix", [".dne", ".bif", ".xdsl", ".net", ".json"])
def test_a_file_cut_short_is_always_refused(read, samples, suffix):
    text = samples[suffix]
    for end in range(0, len(text), 1 + len(text) // 400):
        with pytest.raises(pw.InputError):
            read(text[:end], suffix)


@pytest.mark.parametrize("suffix", [".dne", ".bif", ".net", ".xdsl", ".json"])
@pytest.mark.parametrize("piece", ["(", "a {", '\\"', "/* ", "<a>", "property ", " "])
def test_endless_nesting_and_repetition_are_refused(read, suffix, piece):
    with pytest.raises(pw.InputError):
        read("bnet N { x = (" * (piece == "(") + piece * 20_000 + "x", suffix)


@pytest.mark.parametrize("folder", ["dne", "xdsl", "net"])
def test_land_use_change_is_the_same_in_every_format(shared, folder):
    net = pw.read_network(shared / f"networks/{folder}/LandUseChange.{folder}")
    expected = {"forest": 0.548621, "arable": 0.264332, "other": 0.187047}
    assert net.query("FinalLULC").to_dict() == pytest.approx(expected, abs=1e-6)
    assert net.tables["Slope"].position[1] < net.tables["FinalLULC"].position[1]


@pytest.mark.filterwarnings("ignore:.*no table.*Regulated")
def test_every_real_file_opens_or_is_one_of_two_refusals(shared):
    refused = {}
    for folder in ("bif", "dne", "net", "xdsl"):
        for path in (shared / "networks" / folder).iterdir():
            try:
                assert not any(table.missing for table in pw.read_network(path).tables.values())
            except pw.InputError as error:
                refused[path.name] = str(error)
    assert refused.keys() == {"PMAT_example.neta", "GoulburnFish.xdsl"}
    assert "save it as .dne" in refused["PMAT_example.neta"]


def test_gzip_letter_case_and_windows_text(read):
    text = SAMPLES[".dne"].replace("a \\", "été \\")
    expected = read(text, ".dne")
    assert read(gzip.compress(text.encode()), ".DNE.GZ") == expected
    for encoding in ("cp1252", "utf-16", "utf-8-sig"):
        assert read(text.replace("\n", "\r\n").encode(encoding), ".dne") == expected


def test_binary_netica_under_the_wrong_name(read):
    with pytest.raises(pw.InputError, match=r"binary.*save it as \.dne"):
        read(b"// ~->[NETA=1]->~ \0\1\2", ".dne")


def test_names_that_cannot_be_used(full, tmp_path):
    for call, message in [
        (lambda: pw.read_network(tmp_path / "a.txt"), r"must end in \.dne"),
        (lambda: pw.read_network(tmp_path / "a.dne"), "no file"),
        (lambda: pw.read_network(3), "name of a file"),
        (lambda: pw.write_network(full, tmp_path / "a.bif"), r"must end in \.json"),
        (lambda: pw.write_network(full, tmp_path / "b" / "a.json"), "does not exist"),
        (lambda: pw.write_network(tmp_path / "a.json", full), "Give a Network"),
    ]:
        with pytest.raises(pw.InputError, match=message):
            call()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "title"),
    [("dne/Cancer.dne", ""), ("xdsl/Birding.xdsl", ""), ("dne/Koalas.dne", "Koalas")],
)
@pytest.mark.filterwarnings("ignore:.*no table")
def test_a_placeholder_is_no_title(shared, file, title):
    assert pw.read_network(shared / "networks" / file).title == title
