import openpyxl
import pytest

import priorwise as pw


@pytest.fixture
def edited(full, tmp_path):
    """The workbook of `full` as it reads after `change`."""

    def edited(change):
        pw.write_network(full, tmp_path / "net.xlsx")
        book = openpyxl.load_workbook(tmp_path / "net.xlsx")
        change(book)
        book.save(tmp_path / "net.xlsx")
        return pw.read_network(tmp_path / "net.xlsx")

    return edited


def put(sheet, **values):
    def change(book):
        for cell, value in values.items():
            book[sheet][cell] = value

    return change


def test_text_stays_text(tmp_path):
    table = pw.Table("=A1", ["=1+1", "#REF!"], [0.5, 0.5], title="@SUM(1)", description="=cmd")
    net = pw.Network([table], title="=B2")
    pw.write_network(net, tmp_path / "net.xlsx")
    book = openpyxl.load_workbook(tmp_path / "net.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert pw.read_network(tmp_path / "net.xlsx") == net


def test_names_that_no_sheet_can_have(round_trip):
    names = ["Nodes", "nodes", "a/b", "a:b", "x" * 40, "x" * 41, "experience", "_x0041_"]
    net = pw.Network([pw.Table(name, names[:2], [0.5, 0.5], experience=3) for name in names])
    assert round_trip(net, ".xlsx") == (net, "")


def test_an_invisible_name_is_refused_before_it_is_written(round_trip):
    with pytest.raises(pw.InputError, match="cannot show the name"):
        round_trip(pw.Network([pw.Table("A", ["\u200b"], [1])]), ".xlsx")


def test_very_long_text_is_said_to_be_cut(round_trip):
    net = pw.Network([pw.Table("A", ["x"], [1])], description="word " * 8000)
    assert "cut short in: Network" in round_trip(net, ".xlsx")[1]


def test_an_experts_changes_are_read(edited):
    def change(book):
        put("Cover", C5="50%", D5="0,25", E5=0.25, H5="as agreed", A11="Checked in May")(book)
        put("Nodes", H2="dry")(book)
        book["Cover"].insert_rows(1, 2)
        book["Cover"].title = "Renamed"
        added = book.create_sheet("Grouse")
        for row in [["Burn", "few", "many"], ["no", 0.2, 0.8], ["yes", 0.9, 0.1]]:
            added.append(row)

    net = edited(change)
    assert net.tables["Cover"].probabilities[0, 0].tolist() == [0.5, 0.25, 0.25]
    assert net.tables["Grouse"].probabilities.tolist() == [[0.9, 0.1], [0.2, 0.8]]
    assert net.findings["Rain"] == "dry"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (put("Network", B2=2), "version 2 .* Upgrade priorwise"),
        (put("Cover", D6=None), "sheet 'Cover', cell D6 is empty"),
        (put("Cover", D6="high"), "sheet 'Cover', cell D6: 'high' is not a number"),
        (put("Cover", D6=0.9), "sheet 'Cover', cell C6, for Cover.*sum to 1.6"),
        (put("Cover", H6=0.9), "cell H6 has no heading"),
        (put("Cover", B6="maybe"), "cell B6: unknown state of Burn"),
        (put("States", E3=25), "sheet 'States', cell E3: the bin before ends at 20"),
        (put("Rain", A4="arid"), "unknown state of Rain 'dry'"),
        (put("Nodes", A1="name"), "column 'node' is missing"),
        (lambda book: book.remove(book["Gain"]), "no sheet has a table below the name 'Gain'"),
        (lambda book: book.remove(book["States"]), "sheet 'States' is missing"),
    ],
)
def test_refusals(edited, change, message):
    with pytest.raises(pw.InputError, match=message):
        edited(change)
