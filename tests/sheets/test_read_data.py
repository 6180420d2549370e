import csv
import io
import warnings
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import priorwise as pw
from priorwise.core import cells

CLEAN = "plate,espèce,dose µM,germinated\nP1,blé dur,0.5,10\nP2,orge,1250.25,1023\nP3,orge,2,0\n"
EXPECTED = pd.DataFrame(
    {
        "plate": ["P1", "P2", "P3"],
        "espèce": ["blé dur", "orge", "orge"],
        "dose µM": [0.5, 1250.25, 2.0],
        "germinated": [10, 1023, 0],
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(text, saved_in="utf-8", **options):
        (tmp_path / "trial.csv").write_bytes(text.encode(saved_in))
        return pw.read_data(tmp_path / "trial.csv", **options)

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            page = book.create_sheet(name)
            for row in rows:
                page.append(row)
        book.save(tmp_path / "trial.xlsx")
        return tmp_path / "trial.xlsx"

    return workbook


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1250", "1.250").replace("1023", "1.023"),
        GERMAN.replace("1250", "1\N{NO-BREAK SPACE}250"),
        CLEAN.replace("1250.25", '"1,250.25"').replace("1023", '"1,023"'),
        CLEAN.replace("0.5", "5E-01").replace(",10\n", ",10.0\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("blé dur", "blé \N{NO-BREAK SPACE}dur\u200b"),
        CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\r\n,,,,,\r\n"),
        "Trial of May\n\n" + CLEAN,
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(read, text):
    pd.testing.assert_frame_equal(read(text), EXPECTED, check_index_type=True)


def test_encodings(read):
    pd.testing.assert_frame_equal(read(GERMAN, "cp1252", encoding="cp1252"), EXPECTED)
    pd.testing.assert_frame_equal(read(CLEAN.replace(",", "\t"), "utf-16"), EXPECTED)
    assert read("n,вид\n1,дыня\n", "cp1251", encoding="cp1251").iloc[0, 1] == "дыня"


@pytest.mark.parametrize(("label", "encoding"), [("ječmen", "cp1250"), ("рожь", "cp1251")])
def test_labels_are_never_garbled_in_silence(read, label, encoding):
    with pytest.warns(pw.ReliabilityWarning, match=f"line 2: .*{label}.*encoding="):
        read(f"crop;n\n{label};1\n", encoding)
    with pytest.raises(pw.InputError, match="encoding="):
        read("crop;n\nŠťovík;1\n", "cp1250")


def test_ditto_marks(read):
    assert read('lot,n\nA,1\n"""",2\n〃,3\nB,4\n')["lot"].tolist() == list("AAAB")
    for rows in (1, 1500):
        with pytest.raises(pw.InputError, match=rf"row {rows + 2}: .* ditto mark"):
            read("lot,n\n" + "A,10\n" * rows + '",12\n",13\n')


@pytest.mark.parametrize("rows", [1, 1500])
@pytest.mark.parametrize("ending", ['",B,12\n', '",B,12', '",",12\nA,B,13\n'])
def test_a_ditto_mark_never_joins_cells(read, rows, ending):
    with pytest.raises(pw.InputError, match=rf"row {rows + 2}: .* ditto mark"):
        read("site,lot,n\n" + "A,B,10\n" * rows + ending)


def test_a_label_that_became_a_date_is_refused(read, workbook):
    path = workbook(data=[["regime", "n"], ["25/15", 1], [date(2024, 5, 15), 2]])
    with pytest.raises(pw.InputError, match=r"row 3 .* regime is the date '2024-05-15'"):
        pw.read_data(path)
    assert len(pw.read_data(path, labels="regime")) == 2
    with pytest.raises(pw.InputError, match="is the date '15-May'"):
        read("regime,n\n25-15,1\n15-May,2\n")


@pytest.mark.parametrize("ending", ["", "\n\n", '"x\ny",1,2\n', "z,1\n", '"a, ""b""",1,2'])
def test_the_end_of_a_long_file_is_read_like_its_start(read, ending):
    rows = "".join(f"P{at},{at % 7},{at / 8 + 0.01:.4f}\n" for at in range(1500))
    text = f"dish,n,dose\n{rows}{ending}"
    expected = pd.read_csv(io.StringIO(text.replace("x\ny", "x y")))
    pd.testing.assert_frame_equal(read("Title\n\n" + text), expected)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("saved_in", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sheet_long_enough_for_threads_is_read_as_pandas_reads_it(read, newline, saved_in):
    rng, rows = np.random.default_rng(1), 60_000
    data = pd.DataFrame({"dish": [f"P{at}" for at in range(rows)], "mass": rng.normal(size=rows)})
    data = data.round(9).assign(
        lot=rng.choice(["blé", "orge"], rows), n=rng.integers(51, size=rows)
    )
    text = f"Title\n\n{data.to_csv(index=False)}Celkem,,,{data['n'].sum()}\n\n* mould\n"
    with pytest.warns(pw.ReliabilityWarning, match=r"skip_rows=\[60004, 60006\]"):
        pd.testing.assert_frame_equal(read(text.replace("\n", newline), saved_in), data)


def test_a_workbook_equals_the_text_file(workbook):
    rows = [list(EXPECTED.columns), *EXPECTED.values.tolist()]
    rows[1][2:] = ["0,5", " 10"]
    pd.testing.assert_frame_equal(pw.read_data(workbook(data=[["Title"], [], *rows])), EXPECTED)


def test_a_workbook_s_own_types(workbook):
    rows = [["id", 3, date(2024, 2, 1), "up"], [7, 0.1 + 0.2, 1, True], ["7b", 0.3, 0, False]]
    data = pw.read_data(workbook(data=rows))
    expected = {"id": ["7", "7b"], "3": [0.3, 0.3], "2024-02-01": [1, 0], "up": ["TRUE", "FALSE"]}
    assert data.to_dict("list") == expected


def test_no_sheet_is_passed_over_silently(workbook):
    table = [["lot", "n"], ["A", 1], ["B", 2]]
    path = workbook(May=table, June=[*table, ["C", 3]])
    with pytest.raises(pw.InputError, match=r"several sheets: 'May', 'June'"):
        pw.read_data(path)
    assert len(pw.read_data(path, sheet="june")) == 3
    with pytest.raises(pw.InputError, match="Did you mean 'June'"):
        pw.read_data(path, sheet="Jun")
    with pytest.warns(pw.ReliabilityWarning, match="left out 'About' as notes"):
        assert len(pw.read_data(workbook(About=[["Counted by", "AB"]], May=table))) == 2


@pytest.mark.parametrize(
    "labels",
    [
        ["None", "NA", "Low"],
        ["None", "10", "20"],
        ["007", "7", "8"],
        ["1e3", "2E5", "1000"],
        ["1.1", "1.10", "1.2"],
        ["12345678901234567", "12345678901234568"],
        ["True", "False"],
        ["1-2-10", "1-2-11"],
        ["01/02/2024", "03/02/2024"],
        ["2024-02-01", "13/02/2024"],
        ["5", "-", "6"],
        ["45%", "50%"],
        ["Aa", "aa"],
    ],
)
def test_labels_are_not_mangled(read, labels):
    assert read("x,n\n" + "".join(f"{label},1\n" for label in labels))["x"].tolist() == labels


def test_gaps_and_infinity_among_numbers(read):
    data = read("x,lot\n1,A\nNA,\n,A\nInf,A\n\N{MINUS SIGN}0.5,A\n#N/A,A\n")
    np.testing.assert_array_equal(data["x"], [1, np.nan, np.nan, np.inf, -0.5, np.nan])
    assert data["lot"].isna().tolist() == [False, True, False, False, False, False]


def test_labels_option_keeps_a_column_as_typed(read):
    column = read("Plot,n\n1.10,1\n1.2,2\n", labels="plot")["Plot"]
    assert column.tolist() == ["1.10", "1.2"]
    assert column.dtype == "category"


@pytest.mark.parametrize(
    "written",
    [
        "2024-02-01 2024-02-13",
        "01/02/2024 13/02/2024",
        "2/1/2024 2/13/2024",
        "01.02.2024 13.02.2024",
        "1-Feb-2024 13-Feb-2024",
    ],
)
def test_dates_whose_order_is_certain_are_dates(read, written):
    data = read("on,n\n" + "".join(f"{day},1\n" for day in [*written.split(), ""]))
    assert data["on"].dropna().dt.date.tolist() == [date(2024, 2, 1), date(2024, 2, 13)]


@pytest.mark.parametrize("text", ["a;b\n1.250;1\n", "a;b\n1,250;1\n", 'a,b\n"1,250",1\n'])
def test_a_number_with_two_readings_is_refused(read, text):
    with pytest.raises(pw.InputError, match=r"row 2 of trial.csv: a is '1.250'.*decimal="):
        read(text)
    assert {read(text, decimal=mark)["a"][0] for mark in ".,"} == {1.25, 1250}


@reusing_files
@given(st.from_regex(r"-?[1-9][0-9]{0,4}[.,][0-9]{1,5}", fullmatch=True), st.sampled_from(".,"))
def test_numbers_read_in_bulk_agree_with_the_rule_for_one_cell(read, text, mark):
    readings = [cells.number(text, each) for each in (mark, *".,")]
    assert read(f"a;b\n{text};1\n", decimal=mark)["a"][0] == next(x for x in readings if x == x)


def test_other_columns_settle_the_order_of_dates(read):
    assert read("sown,seen\n01/02/2024,13/02/2024\n")["sown"][0] == pd.Timestamp("2024-02-01")


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a,b\n1.250,1\n")["a"][0] == 1.25
    assert read("a;b\n1.250;0,5\n")["a"][0] == 1250
    assert read("a;b\n1,250;0,5\n")["a"][0] == 1.25
    assert read('a,b\n1.250,"0,5"\n')["a"][0] == 1250


def test_an_unquoted_comma_does_not_shift_the_counts(read):
    with pytest.raises(pw.InputError, match=r"row 3 of trial.csv has more cells"):
        read("dose,up,sown\n1,10,50\n0,5,10,50\n2,10,50\n")
    with pytest.raises(pw.InputError, match=r"row 2 of trial.csv has more cells"):
        read("dose,up,sown\n1,5,10,50\n0,5,10,50\n2,5,10,50\n")


@pytest.mark.parametrize("empty_rows", [300, 1500])
def test_shifted_cells_are_refused_below_a_header_that_is_far_down(read, empty_rows):
    with pytest.raises(pw.InputError, match=rf"row {empty_rows + 3} of trial.csv has more cells"):
        read("\n" * empty_rows + "dose,up,sown\n1,10,50\n0,5,10,50\n2,10,50\n")


def test_an_open_quote_is_refused_after_some_hundred_rows(read):
    with pytest.raises(pw.InputError, match="row 502: a quotation mark"):
        read("n,lot\n" + "1,A\n" * 500 + '2,"B\n')


@pytest.mark.parametrize(
    "options",
    [
        {"decimal": ";"},
        {"separator": "ab"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"header_row": 0},
        {"header_row": 4},
        {"skip_rows": ["a"]},
        {"skip_rows": range(1, 9)},
        {"labels": "lot"},
        {"sheet": 0},
    ],
)
def test_bad_options(read, options):
    with pytest.raises(pw.InputError):
        read(CLEAN, **options)


@reusing_files
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["A", "b c", "NA", "None", "x,y", "x;y", 'say "x"']),
            st.integers(-9999, 9999).map(lambda hundredths: hundredths / 100 + 0.005),
            st.integers(0, 5000),
        ),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["", "Title\n", "Trial of May\n\n"]),
)
def test_tables_survive_a_round_trip(read, rows, separator, mark, title):
    text = io.StringIO()
    typed = [(lot, f"{dose:.4f}".replace(".", mark), n) for lot, dose, n in rows]
    csv.writer(text, delimiter=separator).writerows([("lot", "dose", "n"), *typed])
    expected = pd.DataFrame(rows, columns=["lot", "dose", "n"])
    pd.testing.assert_frame_equal(read(title + text.getvalue()), expected)


@settings(reusing_files, max_examples=300)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "1", "2", "3", "a", "Total", "NA", "1.000", "inf", '"', ";"])
        ),
        max_size=7,
    )
)
def test_any_text_gives_a_table_or_an_input_error(read, rows):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            data = read("\n".join(",".join(row) for row in rows))
        except pw.InputError, pw.ReliabilityWarning:
            return
    assert 0 < len(data) < len(rows)


def test_real_files_read_as_pandas_reads_them(shared):
    paths = list((shared / "germination").glob("*.csv"))
    assert paths
    for path in paths:
        pd.testing.assert_frame_equal(pw.read_data(path), pd.read_csv(path))
