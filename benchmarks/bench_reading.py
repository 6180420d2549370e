"""Reading sheets of the usual size and far larger. All the data are simulated.

pandas is shown for information: it looks for no title, totals or decimal commas.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, alternate

import priorwise as pw

DAYS = 20


def final_counts(dishes: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "dish": [f"P{number}" for number in range(dishes)],
            "species": [f"species {number}" for number in rng.integers(300, size=dishes)],
            "light": rng.choice(["light", "dark"], dishes),
            "temp": rng.uniform(5, 35, dishes).round(2),
            "germinated": rng.integers(51, size=dishes),
            "sown": 50,
        }
    )


def files(folder: Path) -> Iterator[Row]:
    read_excel = partial(pd.read_excel, engine="openpyxl")
    for suffix, peer, read, sizes in [
        ("csv", "pandas.read_csv", pd.read_csv, [100, 4_000, 40_000]),
        ("xlsx", "pandas.read_excel (openpyxl)", read_excel, [100, 4_000, 40_000]),
    ]:
        for rows in sizes:
            path, data = folder / f"trial.{suffix}", final_counts(rows)
            if suffix == "csv":
                data.to_csv(path, index=False)
            else:
                data.to_excel(path, index=False, engine="openpyxl")
            pd.testing.assert_frame_equal(pw.read_data(path), read(path))
            ours, theirs = alternate(partial(pw.read_data, path), partial(read, path), rounds=3)
            yield Row(f"read_data, {suffix}, {rows:,} rows", ours, peer, theirs)


def long_files(path: Path, rows: int = 400_000) -> Iterator[Row]:
    rng, data = np.random.default_rng(1), final_counts(rows)
    for kind, table, options in [
        ("named dishes", data, {}),
        ("numbered dishes", data.assign(dish=range(rows)), {}),
        ("semicolons and decimal commas", data, {"sep": ";", "decimal": ","}),
        ("no column of dishes", data.drop(columns="dish"), {}),
        ("12 counts", pd.DataFrame(rng.poisson(2, (rows, 12))).add_prefix("D"), {}),
        ("a distinct measurement in each", data.assign(temp=rng.random(rows)), {}),
    ]:
        table.to_csv(path, index=False, **options)
        read = partial(pd.read_csv, path, **options)
        pd.testing.assert_frame_equal(pw.read_data(path), read())
        ours, theirs = alternate(partial(pw.read_data, path), read, rounds=11)
        yield Row(f"read_data, csv, {rows:,} rows, {kind}", ours, "pandas.read_csv", theirs, 0.2)


def score_sheets() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for dishes in (100, 1_000, 10_000):
        counts = rng.multinomial(50, np.full(DAYS + 1, 1 / (DAYS + 1)), dishes)[:, :DAYS]
        wide = final_counts(dishes)[["dish", "species", "temp"]]
        wide = wide.join(pd.DataFrame(counts, columns=range(1, DAYS + 1)))
        long = wide.melt(["dish", "species", "temp"], var_name="end", value_name="n")
        long = long.astype({"end": int})
        intervals = long.assign(start=long["end"] - 1)
        shared = {"dish": "dish", "trials": 50}
        calls = {
            "wide": partial(pw.Scores.wide, wide, counts="new", **shared),
            "long": partial(pw.Scores.long, long, time="end", count="n", counts="new", **shared),
            "intervals": partial(
                pw.Scores.intervals, intervals, start="start", end="end", count="n", **shared
            ),
        }
        first, *others = (call() for call in calls.values())
        assert first.table["count"].tolist() == counts.ravel().tolist()
        assert all(scores == first for scores in others)
        for layout, seconds in zip(calls, alternate(*calls.values(), rounds=3), strict=True):
            yield Row(f"Scores.{layout}, {dishes:,} dishes, {DAYS} inspections", seconds)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from files(Path(folder))
        yield from long_files(Path(folder) / "long.csv")
    yield from score_sheets()
