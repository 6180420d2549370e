"""Random tables, dressed as people dress them, give the same table or a refusal."""

import csv
import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import priorwise as pw

LABELS = [
    ["control", "GA3", "smoke", "heat", "cold"],
    ["Kontrolle", "Kälte", "Wärme", "Rauch", "Licht"],
    ["light", "half shade", "Total darkness", "mean light", "dim"],
    ["M", "no", "S", "L", "d"],
    ["Total", "None", "Partial", "Sum", "SE"],
]
TOTALS = ["Total", "TOTAL", "Summe", "Celkem", "Итого", "合計", ""]
MEANS = ["Mean", "Average", "Moyenne", "Průměr", ""]
TITLES = [["Germination trial, May 2024"], ["Keimversuch"], ["Trial 7"]]
REMARKS = [["* mould on day 3"], ["Gezählt von AB am Montag und Freitag"], ["Source: lab book"]]


def table(rng):
    """Blocks of dishes, with final counts or with counts over time."""
    labels = rng.permutation(LABELS[rng.integers(len(LABELS))])[: rng.integers(2, 6)]
    dishes, sown = rng.integers(2, 6), rng.choice([20, 25, 50, 100])
    data = pd.DataFrame({"treatment": np.repeat(labels, dishes)})
    numbers = np.tile(np.arange(1, dishes + 1), len(labels))
    data["dish"] = numbers if rng.random() < 0.6 else [f"P{at + 1}" for at in data.index]
    shares = np.repeat(rng.beta(1, 1, len(labels)), dishes)
    if rng.random() < 0.5:
        return data.assign(germinated=rng.binomial(sown, shares), sown=sown)
    days = np.cumsum(rng.integers(1, 5, rng.integers(3, 8)))
    chances = np.c_[np.outer(shares, rng.dirichlet(np.ones(len(days)))), 1 - shares]
    names = [rng.choice(["{}", "D{}"]).format(day) for day in days[:1]]
    names += [names[0].rstrip("0123456789") + str(day) for day in days[1:]]
    return data.join(pd.DataFrame(rng.multinomial(sown, chances)[:, :-1], columns=names))


def dressed(rng, data, plainly):
    """Its rows, with a title, empty rows and correct totals, and much more unless `plainly`."""

    def chance(odds, plain=True):
        return rng.random() < odds and (plain or not plainly)

    total, mean, digits = rng.choice(TOTALS), rng.choice(MEANS), rng.integers(3)
    with_totals, with_means, with_gaps = chance(0.4), chance(0.25, False), chance(0.3)
    with_headers, with_slips = chance(0.2, False), chance(0.3, False)
    rows = [TITLES[rng.integers(3)], *[[]] * rng.integers(2)] if chance(0.5) else []
    rows.append(list(data))
    for number, (label, block) in enumerate(data.groupby("treatment", sort=False)):
        if number:
            rows += [[]] * with_gaps + [list(data)] * with_headers
        rows += block.to_numpy().tolist()
        if with_totals:
            sums = block.iloc[:, 2:].sum().to_numpy(copy=True)
            sums[0] += with_slips and chance(0.3)
            rows.append([label, total, *sums])
        if with_means:
            rows.append([label, mean, *(f"{x:.{digits}f}" for x in block.iloc[:, 2:].mean())])
    if chance(0.4):
        rows += [[]] * with_gaps + [[total, "", *data.iloc[:, 2:].sum()]]
    if chance(0.3, False):
        rows += [[]] * rng.integers(2) + [REMARKS[rng.integers(3)]]
    return rows


def outcome(seed, plainly, path):
    rng = np.random.default_rng(seed)
    data = table(rng)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=rng.choice(list(",;\t"))).writerows(dressed(rng, data, plainly))
    try:
        with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
            found = pw.read_data(path)
    except pw.InputError as error:
        return "refused" if re.search(r"row \d.*(keep_rows|header_row)=", str(error)) else "failed"
    return "same" if found.to_dict("list") == data.to_dict("list") else "another"


def test_a_title_empty_rows_and_correct_totals_are_never_refused(tmp_path):
    assert {outcome(seed, True, tmp_path / "a.csv") for seed in range(300)} == {"same"}


def test_a_dressed_table_is_the_same_or_is_refused(tmp_path):
    counts = Counter(outcome(seed, False, tmp_path / "a.csv") for seed in range(300))
    assert set(counts) == {"same", "refused"}
    assert counts["refused"] < 30


@pytest.mark.parametrize("most", [1, 3, 50])
def test_plain_counts_are_not_taken_for_sums_or_means(tmp_path, most):
    rng = np.random.default_rng(most)
    for _ in range(100):
        counts = rng.integers(most + 1, size=(rng.integers(3, 12), rng.integers(1, 6)))
        data = pd.DataFrame(counts).add_prefix("D")
        data.insert(0, "lot", [f"lot {at}" for at in data.index])
        data.to_csv(tmp_path / "a.csv", index=False)
        pd.testing.assert_frame_equal(pw.read_data(tmp_path / "a.csv"), data)
