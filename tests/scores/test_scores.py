import dataclasses
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import priorwise as pw
from priorwise.core import columns

INTERVALS = {"start": "start", "end": "end", "count": "count"}


def sheet(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")))


def wide(text, **options):
    return pw.Scores.wide(sheet(text), **{"counts": "new", "trials": 20} | options)


def long(text, **options):
    defaults = {"time": "t", "count": "n", "counts": "new", "trials": 20}
    return pw.Scores.long(sheet(text), **defaults | options)


def intervals(text, **options):
    return pw.Scores.intervals(sheet(text), **INTERVALS, **options)


def rows(scores):
    return [tuple(row) for row in scores.table.itertuples(index=False)]


def test_running_totals_equal_new_counts():
    new = wide("1,2,3,4 / 2,3,4,0")
    assert new == wide("1,2,3,4 / 2,5,9,9", counts="cumulative")
    assert new == long("t,n / 4,9 / 1,2 / 3,9 / 2,5", counts="cumulative")
    assert new != wide("1,2,3,4 / 2,3,4,0", trials=21)
    assert new != wide("1,2,3,5 / 2,3,4,0")
    assert new != wide("1,2,3,4 / 2,3,4,0", unit="days")
    assert wide("lot,1 / A,2") != wide("lot,1 / B,2")
    assert rows(new) == [(0, 0, 1, 2), (0, 1, 2, 3), (0, 2, 3, 4), (0, 3, 4, 0)]
    assert new.table.dtypes.tolist() == ["int64", "float64", "float64", "int64"]


@given(
    st.lists(
        st.dictionaries(st.sampled_from([0.5, 1, 2, 4, 7]), st.integers(0, 9), min_size=1),
        min_size=1,
        max_size=2,
    ),
    st.randoms(),
)
def test_every_layout_gives_the_same_scores(dishes, random):
    records, expected = [], []
    for number, counts in enumerate(dishes):
        start = total = 0
        for end, count in sorted(counts.items()):
            total += count
            records.append((f"P{number}", 50 + number, start, end, count, total))
            expected.append((number, start, end, count))
            start = end
    random.shuffle(records)
    data = pd.DataFrame(records, columns=["dish", "sown", "start", "end", "count", "total"])
    data = data.sort_values("dish")
    common = {"dish": "dish", "trials": "sown"}
    found = [pw.Scores.intervals(data.drop(columns="total"), **INTERVALS, **common)]
    for name, kind in [("count", "new"), ("total", "cumulative")]:
        tall = data[["dish", "sown", "end", name]]
        found.append(pw.Scores.long(tall, time="end", count=name, counts=kind, **common))
        broad = tall.pivot(index=["dish", "sown"], columns="end", values=name).reset_index()
        found.append(pw.Scores.wide(broad, counts=kind, **common))
    assert rows(found[0]) == expected
    assert all(scores == found[0] for scores in found)


def test_the_three_lotus_layouts_agree(shared):
    lotus, broad, tall = (
        pw.read_data(shared / f"germination/lotus{end}.csv") for end in ("", "_wide", "_cumulative")
    )
    scores = pw.Scores.intervals(lotus, **INTERVALS, dish="dish")
    assert scores == pw.Scores.wide(broad, counts="new", trials=25)
    for count, kind in [("nSeeds", "new"), ("nCum", "cumulative")]:
        options = {"count": count, "counts": kind, "trials": 25, "dish": "Dish"}
        assert scores == pw.Scores.long(tall, time="Time", **options)


def test_a_skipped_inspection_widens_the_interval_and_a_last_one_ends_the_dish():
    expected = [(0, 0, 1, 2), (0, 1, 3, 5)]
    assert rows(wide("D0,D1,D2,D3,D4 / 0,2,,5,")) == expected
    assert rows(wide("1,2,3,4 / 2,,7,", counts="cumulative")) == expected
    assert rows(long("t,n / 1,2 / 2,. / 3,5 / 4,")) == expected
    assert rows(intervals("start,end,count / 0,1,2 / 1,2, / 2,3,5 / 3,inf,13")) == expected


def test_dishes_keep_what_describes_them():
    text = "lot,dish,by,sown,t,n / A,1,x,20,1,2 / ,1,y,,2,3 / B,2,x,25,1,0"
    scores = long(text, dish="dish", trials="sown")
    assert scores.dishes.to_dict("list") == {"lot": ["A", "B"], "dish": [1, 2]}
    assert (scores.dish_labels, scores.trials.tolist()) == (("dish 1", "dish 2"), [20, 25])
    assert "5 of 45 seeds germinated" in repr(scores)
    with pytest.raises(pw.InputError, match="'by' changes within a dish"):
        columns.column(scores.dishes, "by")


def test_a_dish_s_missing_covariate_names_the_dish():
    scores = wide("id,psi,D1 / a,0,1 / b,,2")
    with pytest.raises(pw.InputError, match="id b: psi is missing"):
        columns.numbers(columns.column(scores.dishes, "psi"))


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (wide, "lot,dish,1,2 / A,1,2,3 / B,1,0,1"),
        (long, "lot,dish,t,n / A,1,1,2 / B,1,1,0"),
        (long, "lot,dish,t,n / A,1,1,2 / A,1,3,0 / B,1,2,2 / B,1,4,0"),
        (long, "lot,dish,t,n / 25,1,1,2 / 25,1,2,0 / 25,2,1,1 / 25,2,2,0 / 5,1,8,2 / 5,1,9,0"),
        (intervals, "lot,dish,start,end,count / A,1,0,1,2 / B,1,0,2,0"),
    ],
)
def test_a_reused_dish_name_is_never_merged(make, text):
    with pytest.raises(pw.InputError, match=r"dish 1 .*name every column"):
        make(text, dish="dish", trials=20)
    assert make(text, dish=["lot", "dish"], trials=20).dish_labels[-1].endswith(", dish 1")


@pytest.mark.parametrize(
    ("make", "text", "options", "message"),
    [
        (wide, "id,1,2 / a,5,4", {"counts": "cumulative"}, "id a: .* falls from 5 at time 1 to 4"),
        (wide, "id,1,2 / a,15,16", {}, "id a: 31 seeds .* by time 2, but only 20"),
        (wide, "id,D0,D1 / a,20,4", {}, "id a has a count of 20 at time 0"),
        (wide, "id,D0,D1 / a,0,1 / b,0,", {}, "id b has no count"),
        (wide, "id,1,2 / a,0.5,1", {}, "not a whole number"),
        (wide, "id,1,2 / a,-,1", {}, "row 0: 1 is '-', which is not a number"),
        (wide, "id,1,2 / a,1,1", {"counts": "total"}, "unknown kind of counts"),
        (wide, "id,1,2 / a,1,1", {"trials": None}, "trials must be"),
        (wide, "id,1,2 / a,1,1", {"trials": 0}, "at least 1"),
        (wide, "id,1,2 / a,1,1", {"trials": np.inf}, "trials is inf"),
        (wide, "id,n,1 / a,0,0", {"trials": "n"}, "No dish has any seeds"),
        (wide, "id,n,1 / a,9,0 / b,,0", {"trials": "n"}, "row 1: n is missing"),
        (wide, "id,1,2", {}, "no rows"),
        (wide, "1,2,Total / 1,2,3 / 4,5,9", {"trials": "Total"}, "not to be the number sown"),
        (long, "t,n / 1,2 / 1,3", {}, "rows 0, 1: dish 1 is counted more than once at time 1"),
        (long, "t,n / -1,0 / 1,3", {}, "before sowing"),
        (long, "t,n / ,0 / 1,3", {}, "row 0: t is missing"),
        (long, "t,n", {}, "no rows"),
        (long, "t,n,s / 1,2,20 / 2,3,18", {"trials": "s"}, "differs from the 20 given before"),
        (long, "id,t,n / a,1,2 / A,2,3", {"dish": "id"}, "differs only by case"),
        (long, "id,t,n / a,1,2 / ,2,3", {"dish": "id"}, "id is missing"),
        (long, "t,n / 1,2", {"count": "t"}, "same column"),
        (intervals, "start,end,count / 0,2,1 / 1,3,1", {}, "overlapping intervals, 0 to 2 and 1"),
        (intervals, "start,end,count / 0,2,1 / 3,4,1", {}, "no interval from 2 to 3"),
        (intervals, "start,end,count / 2,3,1", {}, "no interval from 0 to 2"),
        (intervals, "start,end,count / 0,2,1 / 2,2,1", {}, "is not after start"),
        (intervals, "start,end,count / 0,2,1", {}, "no row whose end is inf"),
        (intervals, "start,end,count / 0,2,1 / 2,,1", {}, "end is missing"),
        (intervals, "start,end,count / 0,2,1 / 2,3, / 3,inf,5", {}, "row 1: count is missing"),
        (intervals, "start,end,count / 0,inf,5", {}, "ends no interval of this dish"),
        (intervals, "start,end,count / 0,2,1 / 2,inf,5", {"trials": 7}, "add up to 6, but 7"),
    ],
)
def test_a_faulty_sheet_is_refused(make, text, options, message):
    with pytest.raises(pw.InputError, match=message):
        make(text, **options)


def test_a_total_column_is_not_an_inspection():
    assert wide("D1,D2,Total / 1,2,3").germinated.tolist() == [3]
    assert wide("D1,D2,Total / 1,2,30", trials="Total").trials.tolist() == [30]


def test_sheets_that_seem_to_be_filled_in_another_way_are_doubted():
    days = ",".join(map(str, range(1, 8)))
    with pytest.warns(pw.ReliabilityWarning, match="look like running totals"):
        wide(days + " / 1,1,2,2,3,3,3" * 2)
    with pytest.warns(pw.ReliabilityWarning, match="10 blank counts and no zero"):
        wide(days + " / ,,3,1,,," * 2)


def test_scores_can_be_rebuilt_from_their_fields():
    scores = wide("lot,D1,D2 / A,1,2 / B,3,")
    fields = scores.dishes, list(scores.dish_labels), [20, 20], scores.table.astype(float), "days"
    assert pw.Scores(*fields) == pickle.loads(pickle.dumps(scores)) == scores
    assert hash(pw.Scores(*fields)) == hash(scores)
    with pytest.raises(dataclasses.FrozenInstanceError):
        scores.unit = "hours"


@pytest.mark.parametrize(
    "change",
    [
        {"dish": [0, 1, 0]},
        {"dish": [0, 0, 2]},
        {"start": [0, 1.5, 0]},
        {"start": [0, 1, 0.5]},
        {"end": [1, np.inf, 1]},
        {"end": [1, 1, 1]},
        {"count": [1, -2, 3]},
        {"count": [1, 20, 3]},
    ],
)
def test_the_constructor_checks_the_table(change):
    scores = wide("lot,D1,D2 / A,1,2 / B,3,")
    with pytest.raises(pw.InputError):
        dataclasses.replace(scores, table=scores.table.assign(**change))


@pytest.mark.parametrize(
    "change", [{"trials": [20]}, {"trials": [20, 2.5]}, {"dishes": None}, {"table": 1}, {"unit": 1}]
)
def test_the_constructor_checks_the_other_fields(change):
    with pytest.raises(pw.InputError):
        dataclasses.replace(wide("lot,D1,D2 / A,1,2 / B,3,"), **change)
