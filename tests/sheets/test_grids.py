import zipfile
from datetime import date

import openpyxl
import pytest

import priorwise as pw
from priorwise.sheets import grids


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["3,5", "4,5"]),
        ("a b\tc\n1,5\t2\n", ["1,5", "2"]),
        ("Trial; May\n\na,b,c\n1,2,3\n4,5\n", ["4", "5", ""]),
        ("a,note,n\nA,x;y;z,1\nB,x;y;w,2\n", ["B", "x;y;w", "2"]),
        ("a, b\n'Gala', \"x, y\"\n", ["'Gala'", "x, y"]),
        ('a,b\n5" pot,2\n', ['5" pot', "2"]),
        ("sep=;\na,x;b\n1,5;2\n", ["1,5", "2"]),
    ],
)
def test_text_is_split_into_cells(tmp_path, text, last):
    (tmp_path / "trial.csv").write_text(text)
    assert grids.read_grids(tmp_path / "trial.csv")["trial"][-1] == last


def test_an_open_quote_does_not_swallow_rows(tmp_path):
    (tmp_path / "a.csv").write_text('a,b\n1,"x\n2,y\n')
    with pytest.raises(pw.InputError, match="row 2: a quotation mark"):
        grids.read_grids(tmp_path / "a.csv")


def test_a_workbook_keeps_positions_errors_and_merged_labels(tmp_path):
    book = openpyxl.Workbook()
    page = book.active
    page["B2"], page["C2"], page["C3"] = "lot", date(2024, 2, 1), "#REF!"
    page.merge_cells("B2:B3")
    book.create_sheet("empty")
    book.save(tmp_path / "a.xlsx")
    expected = [["", "", ""], ["", "lot", date(2024, 2, 1)], ["", "lot", "#REF!"]]
    assert grids.read_grids(tmp_path / "a.xlsx") == {"Sheet": expected}


def test_damaged_and_oversized_workbooks_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.xlsx"
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["Z1000000"] = 1
    book.save(path)
    with pytest.raises(pw.InputError, match="stray entry"):
        grids.read_grids(path)
    monkeypatch.setattr(grids, "MAX_XML_BYTES", 100)
    with pytest.raises(pw.InputError, match="expands to more than"):
        grids.read_grids(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(pw.InputError, match="as a workbook"):
        grids.read_grids(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.txt", "a")
    with pytest.raises(pw.InputError, match="as a workbook"):
        grids.read_grids(path)


def test_too_many_cells_of_text_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("," * 20_000 + "\n1" * 2000)
    with pytest.raises(pw.InputError, match="limit of 20,000,000 cells"):
        grids.read_grids(tmp_path / "a.csv")
