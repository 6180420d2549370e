"""Each layout gives the Scores of the plain wide sheet. The counts are made up."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import priorwise as pw

DAYS = [2, 4, 6, 8]
NEW = np.array([[1, 3, 0, 0], [0, 2, 2, 0], [4, 1, 1, 1], [0, 0, 0, 0], [2, 1, 3, 0]])
WIDE = pd.DataFrame(NEW, columns=[f"D{day}" for day in DAYS]).assign(dish=list("abcde"))
EXPECTED = pw.Scores.wide(WIDE, counts="new", trials=10, dish="dish")
LONG = pd.DataFrame({"dish": np.repeat(list("abcde"), 4), "day": DAYS * 5, "n": NEW.ravel()})
LOG = LONG[(LONG["n"] > 0) | ((LONG["dish"] == "d") & (LONG["day"] == 2))]


def long(data, counts="new", **options):
    return pw.Scores.long(
        data, time="day", count="n", counts=counts, trials=10, dish="dish", **options
    )


def wide(data, **options):
    return pw.Scores.wide(data, **{"counts": "new", "trials": 10, "dish": "dish"} | options)


@pytest.mark.parametrize("counts", ["new", "cumulative"])
def test_a_log_needs_its_inspections(counts):
    log = LOG if counts == "new" else LOG.assign(n=LOG.groupby("dish")["n"].cumsum())
    with pytest.raises(pw.InputError, match=r"inspections=range.*inspections='listed'"):
        long(log, counts)
    assert long(log, counts, inspections=DAYS) == EXPECTED
    assert len(long(log, counts, inspections="listed").table) == len(LOG)
    with pytest.raises(pw.InputError, match="row 11: day is 8, which is no inspection"):
        long(log, counts, inspections=DAYS[:-1])


def test_a_row_for_each_seed_with_its_day_or_date():
    came = LONG.loc[LONG.index.repeat(LONG["n"]), ["dish", "day"]]
    never = pd.DataFrame({"dish": np.repeat(list("abcde"), 10 - NEW.sum(axis=1))})
    seeds = pd.concat([came, never], ignore_index=True).sort_values("dish", kind="stable")
    options = {"dish": "dish", "inspections": DAYS}
    assert pw.Scores.seeds(seeds, time="day", **options) == EXPECTED

    start = pd.Timestamp("2024-05-01")
    dated = seeds[["dish"]].assign(on=start + pd.to_timedelta(seeds["day"], "D"))
    dates = start + pd.to_timedelta(DAYS, "D")
    found = pw.Scores.seeds(dated, time="on", dish="dish", inspections=dates, sown_on=start)
    assert found == EXPECTED

    with pytest.raises(pw.InputError, match="never came may be missing"):
        pw.Scores.seeds(came, time="day", **options)
    only = pw.Scores.seeds(came, time="day", trials=10, **options)
    assert only.germinated.tolist() == [4, 4, 7, 6]
    with pytest.raises(pw.InputError, match="at time 0"):
        pw.Scores.seeds(seeds.fillna(0), time="day", trials=10, **options)


def test_a_time_among_other_words():
    assert wide(WIDE.rename(columns={f"D{day}": f"Day{day}Germ" for day in DAYS})) == EXPECTED
    for old, new in [("D2", "First count (day 2)"), ("D8", "Final count (day 8)")]:
        data = WIDE.rename(columns={old: new})
        with pytest.raises(pw.InputError, match=r"unlike the others.*times="):
            wide(data)
        assert wide(data, times=data.columns[:4]) == EXPECTED


def test_seeds_removed_part_way_in_each_layout():
    tall = LONG[:4].assign(mouldy=[None, 2, 0, 0])
    periods = {"start": [0, 2, 4, 4, 6, 8], "end": [2, 4, np.inf, 6, 8, np.inf]}
    periods = pd.DataFrame(periods).assign(n=[1, 3, 2, 0, 0, 4], dish="a")
    scores = long(tall, removed="mouldy")
    assert scores.removed.tolist() == [0, 2, 0, 0]
    assert scores == wide(WIDE[:1].assign(**{"D4 mouldy": 2}), removed="D4 mouldy")
    assert scores == wide(WIDE[:1].assign(mouldy=2), removed={"mouldy": 4})
    options = {"start": "start", "end": "end", "count": "n", "dish": "dish", "unit": "days"}
    assert scores == pw.Scores.intervals(periods, **options)
    assert scores != long(LONG[:4])
    assert "removed count only for as long" in str(pw.TimeCourse(scores))
    with pytest.raises(pw.InputError, match="11 seeds have germinated or been removed by time 4"):
        long(tall.assign(mouldy=[0, 7, 0, 0]), removed="mouldy")


def test_an_empty_row_after_the_last_seed_is_harmless():
    periods = pd.DataFrame({"start": [0, 1, 2, 2], "end": [1, 2, 3, np.inf], "n": [2, 8, 0, 0]})
    assert pw.Scores.intervals(periods, start="start", end="end", count="n").trials == [10]


def test_seeds_that_came_up_before_the_start_are_set_aside():
    early = [3, 0, 1, 10, 0]
    scores = wide(WIDE.assign(cold=early), before_start="cold")
    at_zero = pd.concat([pd.DataFrame({"D0": early}), WIDE], axis=1)
    assert scores == wide(at_zero, before_start=True)
    totals = at_zero.iloc[:, :5].cumsum(axis=1).assign(dish=WIDE["dish"])
    assert scores == wide(totals, counts="cumulative", before_start=True)
    final = scores.final_counts().to_dict("list")
    assert final["sown"] == [7, 10, 9, 0, 10]
    assert (final["germinated"], final["before_start"]) == ([4, 4, 7, 0, 6], early)
    with pytest.raises(pw.InputError, match=r"row 0: dish a .* before_start=True"):
        wide(at_zero)


@pytest.mark.filterwarnings("ignore::priorwise.ReliabilityWarning")
def test_a_dish_with_no_seeds_changes_no_answer():
    data = WIDE.assign(viable=[10, 10, 10, 0, 10]).astype(dict.fromkeys(WIDE.columns[:4], float))
    data.iloc[3, :4] = np.nan
    scores = wide(data, trials="viable")
    assert pw.germination_indices(scores)["germination"].isna().tolist() == [0, 0, 0, 1, 0]
    found = [
        pw.sample(pw.TimeCourse(each), seed=1, progress=False).estimate("t50").summary().iloc[0]
        for each in (scores, wide(data.drop(3), trials="viable"))
    ]
    assert found[0]["median"] == pytest.approx(found[1]["median"], abs=0.15 * found[1]["sd"])


def test_a_refusal_names_the_sheets_own_row_and_the_cure(tmp_path):
    (tmp_path / "a.csv").write_text("lot,D3,D6\nA,1,4\nA,ND,5\nB,2,3\nB,,\nB,1,1\n")
    data = pw.read_data(tmp_path / "a.csv")
    with pytest.raises(pw.InputError, match=r"row 5 of a.csv: dish #2 has no count"):
        wide(data[data["lot"] == "B"], dish=None)
    with pytest.raises(pw.InputError, match=r"row 3 of a.csv: D3 is 'ND'.*leave it blank"):
        wide(data, dish=None)


def test_a_model_keeps_its_own_copy():
    scores = wide(WIDE)
    model = pw.TimeCourse(scores)
    before = model.record()
    scores.table["count"] = 0
    assert model.record() == before


def test_scores_can_be_plotted():
    ax = pw.plot(wide(WIDE.assign(lot=list("xxyyy"))), by="lot")
    assert [line.get_label() for line in ax.lines] == ["lot x", "lot y"]
    np.testing.assert_allclose(ax.lines[0].get_ydata()[1:6], [0, 0.1, 0.4, 0.4, 0.4])
    assert len(pw.plot(EXPECTED).lines) == 1


def test_other_ways_to_give_a_trial_its_counts():
    final = EXPECTED.final_counts().assign(years=range(5))
    options = {"successes": "germinated", "formula": "years"}
    expected = pw.Trial(final, trials="sown", **options).record()
    rest = final.assign(hard=1, dead=9 - final["germinated"])
    assert pw.Trial(rest, failures=["hard", "dead"], **options).record() == expected
    for data in (
        final.T.T,
        final.assign(years=list(map(Decimal, range(5)))),
        pl.from_pandas(final),
    ):
        assert pw.Trial(data, trials="sown", **options).record() == expected
    assert wide(pl.from_pandas(WIDE)) == EXPECTED
    with pytest.raises(pw.InputError, match="in place of trials="):
        pw.Trial(rest, failures="dead", trials=10, **options)
    singly = pd.DataFrame({"up": ["yes", "No", "yes"]})
    assert "2 of 3 seeds" in str(pw.Trial(singly, successes="up", trials=1))
