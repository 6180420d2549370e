import re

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
        ("By,AB\nSeeds,50\nRoom,4\nOn,Monday\na,b,c\nx,1,2\ny,3,4\n", "a b c", 2),
        ("By,AB\nOn,Monday\na,b,c\nx,y,z\nx,y,w\n", "a b c", 2),
        ("Trial 1\n\na\n1\n2\n3\n", "a", 3),
        ("a\nx\ny\nx\n", "a", 3),
        ("Dish,Seeds,Seeds\nid,up,sown\nx,1,2\ny,3,4\n", "id up sown", 2),
        ("Dish,Seeds,\nid,up,sown\nx,1,2\ny,3,4\n", "id up sown", 2),
        ("lot,a,b,c\nx,,,\ny,1,2,3\nz,1,2,3\n", "lot a b c", 3),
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
        ("Trial 1, May\n\na,b,c\nx,1,2\n", "a b c", 1),
        ("Sex,Fire,Depth\nM,no,\nF,yes,3\nM,yes,40\n", "Sex Fire Depth", 3),
        (",,up\nPoa,control,12\nPoa,GA,14\nLolium,control,20\n", "columnA columnB up", 3),
        ("treat,2,4,7\nA,3,12,6\n\nTreat,2,4,7\nB,1,2,6\n", "treat 2 4 7", 2),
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
    with pytest.raises(pw.InputError, match=r"row 6 .* looks like a total"):
        read(TABLE + "Total,,45,200\n", skip_rows=[2])


def test_totals_that_do_not_add_up_are_refused(read):
    with pytest.raises(pw.InputError, match=r"row 6 of trial.csv .* looks like a total"):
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


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Trial 1, May\n\na,b\n1,2\n3,4\n", "a b"),
        ("By,AB\nOn,Monday\n\na,b\n1,2\n3,4\n", "a b"),
        ("lot,temp,sown\n,(°C),seeds\nA,20,50\nB,25,50\n", "lot temp sown"),
        ("lot,a,b\nA,1,2\nBlock 2\nlot,a,b\nB,3,4\n", "lot a b"),
    ],
)
def test_no_row_that_could_be_data_goes_without_a_word(read, text, names):
    with pytest.warns(pw.ReliabilityWarning, match=r"row \d"):
        data = read(text)
    assert (list(data), len(data)) == (names.split(), 2)


@pytest.mark.parametrize(
    "text",
    [
        ",Day,\nlot,1,2\nA,1,2\nB,3,4\n",
        "treat,Germinated,,,\nA,1,5,9,12\nB,2,4,9,13\nC,0,3,3,3\n",
        "site,Size,Fire,\nA,S,yes,wet year\nB,L,no,dry\nC,M,no,grazed\nD,M,no,mown\n",
    ],
)
def test_a_row_that_could_be_the_header_or_data_is_a_question(read, text):
    with pytest.raises(pw.InputError, match="header_row=1 or header_row=2"):
        read(text)
    assert len(read(text, header_row=1)) == len(read(text, header_row=2)) + 1


@pytest.mark.parametrize(
    ("text", "row"),
    [
        (TABLE + "Total,,44,200\n", 6),
        ("lot,dish,n\nA,1,10\nA,2,12\nA,Total,22\nB,1,20\nB,2,22\nB,Total,43\n", 7),
        ("Date,2024-05-03,2024-05-05,2024-05-08\nDay,2,4,7\nP1,3,12,6\nP2,0,7,3\n", 2),
        ("treat,2,4,7\nA,3,12,6\nA,2,1,6\n\ntreat,2,5,8\nB,1,2,6\n", 5),
        ("treat,2,4,7\nA,3,12,6\nA,2,1,6\n\nBlock 2,2,4,7\nB,1,2,6\n", 5),
        ("lot,dish,n,of\nA,1,10,50\nA,2,12,50\nB,1,20,50\nB,2,22,50\nCelkem,,34,150\n", 6),
        ("lot,temp,sown\nName,Grad,Samen\nA,20,50\nB,25,50\n", 2),
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_row_that_only_looks_odd_is_a_question(read, text, row):
    with pytest.raises(pw.InputError, match=rf"skip_rows=\[{row}\].*keep_rows=\[{row}\]"):
        read(text)
    assert len(read(text, keep_rows=row)) == len(read(text, skip_rows=row)) + 1


DISHES = "dish,germinated,sown\n1,10,50\n2,13,50\n3,15,50\n4,12,50\n"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (DISHES + "Průměr,13,50\n", [6]),
        (DISHES + "Gemiddelde,12.5,50\n", [6]),
        (DISHES + ",13,50\n", [6]),
        (DISHES + "%,25,\n", [6]),
        (DISHES + "Total,50,200\nKeimrate,25,100\n", [7]),
        (DISHES + "5,14,50\n6,11,50\nPrůměr,13,50\nOdchylka,2,0\n", [8, 9]),
        ("dish,germinated\n1,10\n2,13\n3,15\n4,12\nCelkem,51\n", [6]),
        ("lot,n,of\nPoa,10,50\nZea,13,50\nPisum,15,50\nCarex,11,50\nPrůměr,12.3,50\n", [6]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_closing_row_that_may_be_a_summary_is_never_a_dish_unasked(read, text, rows):
    with pytest.raises(pw.InputError, match=re.escape(f"skip_rows={rows}")):
        read(text)
    assert len(read(text, keep_rows=rows)) == len(read(text, skip_rows=rows)) + len(rows)


def test_a_last_control_that_is_unlike_a_summary_is_data(read):
    assert len(read(DISHES + "control,30,50\n")) == 5


def test_a_row_of_percentages_goes_with_its_total(read):
    with pytest.warns(pw.ReliabilityWarning, match=r"skip_rows=\[6, 7\]"):
        assert len(read(DISHES + "Total,50,200\n%,25,100\n")) == 4


@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_row_below_each_subtotal_is_a_question_unless_it_opens_each_block(read):
    blocks = {"A": [10, 13, 17, 13, 14], "B": [25, 12, 13, 19, 13]}
    closed = opened = "lot,dose,germinated,sown\n"
    for lot, counts in blocks.items():
        text = "".join(f"{lot},{dose},{count},50\n" for dose, count in enumerate(counts))
        text += f"{lot},Total,{sum(counts)},250\n"
        closed += f"{text}{lot},Prozent,{sum(counts) * 100 // 250},100\n"
        opened += text.replace(f"{lot},0,", f"{lot},control,")
    with pytest.raises(pw.InputError, match=r"skip_rows=\[8, 15\]"):
        read(closed)
    assert read(opened)["germinated"].tolist() == blocks["A"] + blocks["B"]


def test_a_last_dish_with_labels_and_no_count_is_no_remark(read):
    text = "site,lot,n\nBog,A,3\nFen,A,9\nThe far end of the long meadow,A,\n"
    assert len(read(text)) == 3


def test_a_label_with_a_stray_space_is_the_same_label(read):
    text = "lot,dose\nA,none\nA,3\nB,4\n"
    pd.testing.assert_frame_equal(read(text.replace("A,none", "A ,none")), read(text))


def test_totals_may_stand_above_their_rows(read):
    with pytest.warns(pw.ReliabilityWarning, match=r"skip_rows=\[2\]"):
        pd.testing.assert_frame_equal(read(TABLE.replace("P1", "Alle,,45,200\nP1")), EXPECTED)


@pytest.mark.parametrize(
    "counts", ["0,2,1\nTotal darkness,,0,,2", "10,20,5\nTotal darkness,,12,20,5"]
)
def test_total_darkness_is_a_treatment(read, counts):
    text = f"light,PAR,D2,D4,D7\nlight,200,0,2,1\nlight,200,1,2,2\nTotal darkness,,{counts}\n"
    assert len(read(text)) == 4


@pytest.mark.filterwarnings("ignore:.*left out")
def test_other_statistics_beside_a_mean_are_a_question_in_any_language(read):
    text = "lot,dish,n,of\nA,1,10,50\nA,2,14,50\nA,Mw,12,50\nA,Abw,2.8,0\n"
    text += "B,1,20,50\nB,2,26,50\nB,Mw,23,50\nB,Abw,4.2,0\n"
    with pytest.raises(pw.InputError, match=r"skip_rows=\[5, 9\]"):
        read(text)
    assert read(text, skip_rows=[5, 9])["n"].tolist() == [10, 14, 20, 26]
