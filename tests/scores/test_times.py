from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest

import priorwise as pw


def wide(*headers, **options):
    data = pd.DataFrame([range(len(headers), 0, -1)], columns=headers)
    return pw.Scores.wide(data, counts="new", trials=20, **options)


def long(*times, name="when", **options):
    data = pd.DataFrame({name: times, "n": 1})
    return pw.Scores.long(data, time=name, count="n", counts="new", trials=20, **options)


def ends(scores):
    return scores.table["end"].tolist(), scores.unit


@pytest.mark.parametrize(
    ("headers", "unit"),
    [
        ((3, 12), ""),
        (("3.0", "12"), ""),
        (("3E+00", "1.2E+01"), ""),
        (("X3", "X12"), ""),
        (("D3", "d12"), "days"),
        (("Day03", "day 12"), "days"),
        (("day_3", "Day-12"), "days"),
        (("12 DAS", "3 DAS"), "days"),
        (("3h", "12 hours"), "hours"),
        (("Week 3", "Week 12"), "weeks"),
    ],
)
def test_times_in_headers_and_in_cells(headers, unit):
    scores = wide("GA3", *headers, "Total")
    assert ends(scores) == ends(long(*headers)) == ([3, 12], unit)
    assert scores.dishes.columns.tolist() == ["GA3", "Total"]


@pytest.mark.parametrize(
    ("name", "unit"),
    [("Day", "days"), ("time (h)", "hours"), ("days_after_sowing", "days"), ("Time", "")],
)
def test_the_unit_in_a_column_s_name(name, unit):
    assert long(1, 2, name=name).unit == unit


@pytest.mark.parametrize(
    "headers",
    [
        ("D1", "Dya2", "D3"),
        ("Day1", "Day2", "Dya3"),
        ("D1", "D2", "S3"),
        ("Dl", "D2", "D3"),
        ("8", "9", "1O"),
        ("8", "9", "10 (final)"),
        ("D1", "D2", "column D"),
        ("about 1", "2", "3"),
        ("Infinity", "2", "3"),
        ("#REF!", "2", "3"),
        ("D1", "D22", "D3"),
        ("D1", "D2", "Day2"),
        ("T1", "D2", "D3"),
        ("12h", "D1", "D2"),
        ("first", "second", "third"),
        ("1-Feb", "2-Feb", "3-Feb"),
    ],
)
def test_a_doubtful_header_is_refused_until_the_times_are_given(headers):
    with pytest.raises(pw.InputError, match="times="):
        wide(*headers)
    assert ends(wide(*headers, times=dict(zip(headers, [1, 2, 3], strict=True))))[0] == [1, 2, 3]


def test_a_repeated_header_is_refused():
    for headers in [("D1", "D2", "D2"), ("D1", "D2", "D2.1")]:  # pandas renames the second D2.
        with pytest.raises(pw.InputError, match="D2"):
            wide(*headers)


def test_times_can_list_the_columns():
    scores = wide("T1", "D3", "D2", times=["D3", "D2"])
    assert ends(scores) == ([2, 3], "days")
    assert scores.dishes.columns.tolist() == ["T1"]
    with pytest.raises(pw.InputError, match="same time"):
        wide("a", "b", "c", times={"a": 1, "b": 2, "c": 1})


@pytest.mark.parametrize(
    ("days", "options"),
    [
        (("2024-02-03", "2024-03-01"), {"sown_on": "2024-02-01"}),
        ((pd.Timestamp("2024-02-03"), datetime(2024, 3, 1)), {"sown_on": date(2024, 2, 1)}),
        (("03.02.2024", "01.03.2024"), {"sown_on": "1 Feb 2024"}),
        (("3-Feb-24", "1-Mar-24"), {"sown_on": "2024/02/01"}),
        (("03/02/2024", "01/03/2024"), {"sown_on": "01/02/2024", "day_first": True}),
        (("2/3/24", "3/1/24"), {"sown_on": "2024-02-01", "day_first": False}),
        (("02/02/2024", "29/02/2024"), {"sown_on": "2024-01-31"}),
        (("02/01/2024", "29/01/2024"), {"sown_on": "31/12/2023"}),
    ],
)
def test_dates(days, options):
    assert ends(wide(*days, **options)) == ends(long(*days, **options)) == ([2, 29], "days")
    assert ends(long(*days, **options, unit="h")) == ([48, 696], "hours")


@pytest.mark.parametrize(
    ("days", "options", "message"),
    [
        (("02/02/2024", "03/02/2024"), {"sown_on": "2024-02-01"}, "day or the month first"),
        (("2024-02-03", "2024-03-01"), {"sown_on": "01/02/2024"}, "day or the month first"),
        (("2024-03-02", "13/02/2024"), {"sown_on": "2024-02-01"}, "unlike the rest"),
        (("13/02/2024",), {"sown_on": "2024-02-01", "day_first": False}, "not a date"),
        (("2024-02-30",), {"sown_on": "2024-02-01"}, "not a date"),
        (("2024-02-03",), {"sown_on": "1 Feb"}, "must be a date"),
        (("2024-02-03",), {}, "sown_on="),
        (("2024-02-03",), {"sown_on": "2024-02-05"}, "before sowing"),
        (("2024-02-03",), {"sown_on": "2024-02-01", "unit": "months"}, "With dates"),
        ((45325, 45330), {}, "lost its format"),
        ((45325, 45330), {"sown_on": "2024-02-01", "unit": "days"}, "lost its format"),
        ((1, 2), {"sown_on": "2024-02-01"}, "holds no dates"),
        (("D1", "D2"), {"unit": "hours"}, "mixes units"),
    ],
)
@pytest.mark.parametrize("make", [wide, long])
def test_doubtful_times_are_refused(make, days, options, message):
    with pytest.raises(pw.InputError, match=message):
        make(*days, **options)


def test_date_headers_of_a_workbook_with_dishes_sown_on_different_days(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["dish", "set up", date(2024, 2, 3), datetime(2024, 2, 6, 12)])
    book.active.append(["a", date(2024, 2, 1), 4, 2])
    book.active.append(["b", date(2024, 2, 5), None, 7])
    book.save(tmp_path / "a.xlsx")
    path = tmp_path / "a.xlsx"
    for data in (pw.read_data(path), pd.read_excel(path, engine="openpyxl")):
        scores = pw.Scores.wide(data, counts="new", trials=20, sown_on="set up")
        assert ends(scores) == ([2, 5.5, 1.5], "days")


def test_spans_of_time():
    assert ends(long(*pd.to_timedelta([12, 48], unit="h"))) == ([0.5, 2], "days")


@pytest.mark.parametrize(("counts", "total"), [("new", 9), ("cumulative", 5)])
def test_a_final_count_with_no_day_is_refused_unless_it_is_the_total(counts, total):
    sheet = pd.DataFrame({"D2": [4], "D4": [5], "Final count": [total]})
    assert pw.Scores.wide(sheet, counts=counts, trials=50).germinated == [total]
    with pytest.raises(pw.InputError, match=r"'Final count' lies among the counts.*times="):
        pw.Scores.wide(sheet.assign(**{"Final count": 12}), counts=counts, trials=50)
