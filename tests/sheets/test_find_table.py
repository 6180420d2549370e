import pandas as pd
import pytest

import priorwise as pw

TABLE = "plate,lot,germinated,sown\nP1,A,10,40\nP2,A,23,60\nP3,B,5,50\nP4,B,7,50\n"
EXPECTED = pd.DataFrame(
    {
        "plate": ["P1", "P2", "P3", "P4"],
        "lot": ["A", "A", "B", "B"],
        "germinated": [10, 23, 5, 7],
        "sown": [40, 60, 50, 50],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "trial.csv").write_text(text, encoding="utf-8")
        return pw.read_data(tmp_path / "trial.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("Trial 1\n\na,b\n1,2\n3,4\n", "a b", 2),
        ("Trial 1\na,b\n1,2\n", "a b", 1),
        ("Trial 1, May\n\na,b\n1,2\n3,4\n", "a b", 2),
        ("Trial 1, May, room 4, by AB\n\na,b\n1,2\n3,4\n5,6\n", "a b", 3),
        ("By,AB\nOn,Monday\n\na,b\n1,2\n3,4\n5,6\n", "a b", 3),
        ("By,AB\nSeeds,50\nRoom,4\nOn,Monday\na,b,c\nx,1,2\ny,3,4\n", "a b c", 2),
        ("By,AB\nOn,Monday\na,b,c\nx,y,z\nx,y,w\n", "a b c", 2),
        ("Trial 1\n\na\n1\n2\n3\n", "a", 3),
        ("a\nx\ny\nx\n", "a", 3),
        ("Dish,Seeds,Seeds\nid,up,sown\nx,1,2\ny,3,4\n", "id up sown", 2),
        ("Dish,Seeds,\nid,up,sown\nx,1,2\ny,3,4\n", "id up sown", 2),
        (",Day,\nlot,1,2\nA,1,2\nB,3,4\n", "lot 1 2", 2),
        ("lot,a,b,c\nx,,,\ny,1,2,3\nz,1,2,3\n", "lot a b c", 3),
        ("Details,Values,,\nlot,1,2,3\nA,1,2,0\nB,3,4,0\n", "lot 1 2 3", 2),
        ("Lot,Day,Day,Day\nlot,1,2,3\nA,1,2,0\nB,3,4,0\n", "lot 1 2 3", 2),
        ("lot,dish,Day,,\n,,1,2,3\nA,1,0,2,0\nB,2,3,4,0\n", "lot dish 1 2 3", 2),
        ("1,2,3\n1,2,3\n0,0,4\n", "1 2 3", 2),
        ("lot,1,2,3\nA,0,0,0\nB,1,2,3\n", "lot 1 2 3", 2),
        (",a,b\n1,2,3\n2,3,4\n", "columnA a b", 2),
        (",a\n1,2\n2,3\n", "columnA a", 2),
        (",a,b\nx,u,v\ny,u,w\n", "columnA a b", 2),
        (",a,b\nx,u,v\ny,p,w\n", "columnA a b", 2),
        (",1,2,3\nA,1,2,3\nB,0,0,4\n", "columnA 1 2 3", 2),
        ("a,b,\nx,1,2\ny,3,4\n", "a b columnC", 2),
        ("a,b,c,\nx,1,2,mould\ny,3,4,\nz,3,4,\n", "a b c columnD", 3),
        ("a,b,c\n\nx,1,2\ny,3,4\n", "a b c", 2),
        ("dose,n\ncontrol,2\n10,4\n20,4\n", "dose n", 3),
        ("a,b,c\nx,,\ny,,\nz,1,2\n", "a b c", 3),
        ("a,b,c\nx,NA,NA\n\ny,1,2\nz,1,2\n", "a b c", 3),
        ("a,b,c,d,e\nx,1,,,\ny,1,2,,\nz,1,2,3,4\n", "a b c d e", 3),
        ("Rain,Wind\nRain,Wind\nNo rain,Wind\nRain,Wind\n", "Rain Wind", 3),
        ("lot,temp,sown\n,(°C),seeds\nA,20,50\nB,25,50\n", "lot temp sown", 2),
        ("lot,temp,sown\n,-,-\nA,20,50\nB,25,50\n", "lot temp sown", 2),
        ("lot,n\nA,1\nB,2\n\nlot,n\nC,3\nD,4\n", "lot n", 4),
    ],
)
def test_the_header_is_found(read, text, names, rows):
    data = read(text)
    assert [name.replace(" ", "") for name in data.columns] == names.split()
    assert len(data) == rows


@pytest.mark.parametrize(
    "below",
    [
        "Total,,45,200\n",
        "TOTAL,all,45,200\n",
        "Total,,44,200\n",
        "\nMean,,11.3,50\nSD,,8.1,8.2\n",
        "Mean,all,11.25,50\nSD,all,8.1,8.2\n",
        ",,45,200\n",
        "Gesamt,alle,45,200\n",
        "* mould on day 3\n",
        "\nCounted by AB\n",
        "Note: P2 dried out, and was watered\n",
        "Total,,45,200\n\nSource: laboratory book\n",
    ],
)
def test_totals_and_footnotes_are_left_out_with_a_warning(read, below):
    with pytest.warns(pw.ReliabilityWarning, match=r"left out row \d .*skip_rows="):
        pd.testing.assert_frame_equal(read(TABLE + below), EXPECTED)


def test_subtotals_are_left_out(read):
    text = TABLE.replace("P3", "Total,A,33,100\nP3") + "Total,B,12,100\nGrand total,,45,200\n"
    with pytest.warns(pw.ReliabilityWarning, match=r"skip_rows=\[4, 7, 8\]"):
        pd.testing.assert_frame_equal(read(text), EXPECTED)
    pd.testing.assert_frame_equal(read(text, skip_rows=[4, 7, 8]), EXPECTED)


def test_skipping_one_row_does_not_let_the_totals_in(read):
    with pytest.warns(pw.ReliabilityWarning, match="left out row 6"):
        assert len(read(TABLE + "Total,,45,200\n", skip_rows=[2])) == 3


def test_totals_that_do_not_add_up_are_refused(read):
    with pytest.raises(pw.InputError, match=r"row 6 of trial.csv looks like a row of totals"):
        read(TABLE + "Total,all,44,190\n")
    assert len(read(TABLE + "Total,all,44,190\n", skip_rows=[])) == 5


@pytest.mark.parametrize(
    "text",
    [
        "shade,germinated,sown\nNone,30,50\nPartial,20,50\nTotal,3,50\n",
        "shade,germinated,sown\nNone,0,50\nPartial,0,50\nTotal,0,50\n",
        "vigour,germinated,sown\nLow,10,50\nHigh,30,50\nAverage,22,50\n",
        "vigour,germinated,sown\nLow,10,50\nAverage,10,50\nHigh,30,50\n",
        "species,germinated,sown\nZea mays,10,50\nPisum,30,50\nGlycine max,20,50\n",
        "aspect,germinated,sown\nNW,10,50\nNE,30,50\nSE,20,50\n",
        "aspect,germinated,sown\nNW,10,50\nNE,30,50\nSE,,50\n",
        "vigour,legs,class\nLow,2,a\nAverage,4,b\nAverage,2,\n",
        "plate,germinated,sown\nP1,10,50\nP2,30,50\nP3,,\n",
        "lot,germinated,sown\nA,10,50\nB,30,50\n\nLot C,,\n",
        "day,count\n1,0\n2,3\n3,3\n",
    ],
)
def test_rows_that_only_resemble_totals_or_notes_are_data(read, text):
    assert len(read(text)) == 3


def test_the_header_row_can_be_given(read):
    pd.testing.assert_frame_equal(read("w,x,y,z\n" + TABLE, header_row=2), EXPECTED)
    with pytest.raises(pw.InputError, match="header_row is 2, but that row"):
        read("title\n\n" + TABLE, header_row=2)
