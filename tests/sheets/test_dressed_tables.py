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
    ["Poa annua", "Poa alpina", "Zea mays", "Glycine max", "Carex nigra"],
]
TOTALS = ["Total", "TOTAL", "Summe", "Celkem", "Итого", "合計", ""]
MEANS = ["Mean", "Average", "Moyenne", "Průměr", ""]
TITLES = [["Germination trial, May 2024"], ["Keimversuch"], ["Trial 7"]]
REMARKS = [["* mould on day 3"], ["Gezählt von AB am Montag und Freitag"], ["Source: lab book"]]
# The first two cells of a subtotal, from its block's label and the word for a total.
STYLES = [("{0}", "{1}"), ("{0}", "{1}"), ("{1}", ""), ("{1} {0}", ""), ("", "{1}")]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def table(rng):
    """Blocks of dishes, with final counts or with counts over time."""
    labels = rng.permutation(pick(rng, LABELS))[: rng.integers(2, 6)]
    dishes, sown = rng.integers(2, 6), rng.choice([20, 25, 50, 100])
    data = pd.DataFrame({"treatment": np.repeat(labels, dishes)})
    numbers = np.tile(np.arange(1, dishes + 1), len(labels))
    names = [[f"P{at + 1}" for at in data.index], [f"rep {n}" for n in numbers]]
    data["dish"] = pick(rng, [numbers, numbers, np.array([*" abcde"])[numbers], *names])
    if rng.random() < 0.3:
        data["temp"] = np.repeat(rng.choice([5, 10, 20, 25, np.nan], len(labels)), dishes)
    shares = np.repeat(rng.beta(1, 1, len(labels)), dishes)
    if rng.random() < 0.5:
        return data.assign(germinated=rng.binomial(sown, shares), sown=sown)
    days = np.cumsum(rng.integers(1, 5, pick(rng, [3, 4, 5, 7, 25])))
    chances = np.c_[np.outer(shares, rng.dirichlet(np.ones(len(days)))), 1 - shares]
    counts = pd.DataFrame(rng.multinomial(sown, chances)[:, :-1], columns=days)
    counts = counts.cumsum(axis=1) if rng.random() < 0.3 else counts
    skipped = rng.random(counts.shape) < pick(rng, [0, 0, 0.05])
    return data.join(counts.mask(skipped).add_prefix(pick(rng, ["", "D"])))


def dressed(rng, data, plainly):
    """Its rows, with a title, empty rows and correct totals, and much more unless `plainly`."""

    def chance(odds, plain=True):
        return rng.random() < odds and (plain or not plainly)

    def summary(style, word, label, block, numbers):
        described = [temp if label and with_temp else "" for temp in block.get("temp", [])][:1]
        return [*(cell.format(label, word).strip() for cell in style), *described, *numbers]

    total, mean, style = pick(rng, TOTALS), pick(rng, MEANS), pick(rng, STYLES)
    digits, counts = rng.integers(3), data.columns[2:].drop("temp", errors="ignore")
    with_totals, with_means, with_gaps = chance(0.4), chance(0.25, False), chance(0.3)
    with_headers, with_slips, with_temp = chance(0.2, False), chance(0.3, False), chance(0.5)
    totals_first = chance(0.1, False)
    rows = [pick(rng, TITLES), *[[]] * rng.integers(2)] if chance(0.5) else []
    rows.append(list(data))
    for number, (label, block) in enumerate(data.groupby("treatment", sort=False)):
        if number:
            rows += [[]] * with_gaps + [list(data)] * with_headers
        sums = block[counts].sum().to_numpy(copy=True)
        sums[0] += with_slips and chance(0.3)
        means = block[counts].mean().round(digits)
        summaries = [summary(style, total, label, block, sums)] * with_totals
        summaries += [summary(style, mean, label, block, means)] * with_means
        dishes = block.to_numpy().tolist()
        rows += summaries + dishes if totals_first else dishes + summaries
    if chance(0.4):
        rows += [[]] * with_gaps + [summary(("{1}", ""), total, "", data, data[counts].sum())]
    if chance(0.3, False):
        rows += [[]] * rng.integers(2) + [pick(rng, REMARKS)]
    return [[as_typed(cell) for cell in row] for row in rows]


def as_typed(cell):
    return cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:g}"


def outcome(seed, plainly, path):
    rng = np.random.default_rng(seed)
    data = table(rng)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=pick(rng, ",;\t")).writerows(dressed(rng, data, plainly))
    try:
        with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
            found = pw.read_data(path)
    except pw.InputError as error:
        return "refused" if re.search(r"row \d.*(keep_rows|header_row)=", str(error)) else "failed"
    is_same = found.map(as_typed).to_dict("list") == data.map(as_typed).to_dict("list")
    return "same" if is_same else "another"


def test_a_title_empty_rows_and_correct_totals_are_never_refused(tmp_path):
    assert {outcome(seed, True, tmp_path / "a.csv") for seed in range(300)} == {"same"}


def test_a_dressed_table_is_the_same_or_is_refused(tmp_path):
    counts = Counter(outcome(seed, False, tmp_path / "a.csv") for seed in range(300))
    assert set(counts) == {"same", "refused"}
    assert counts["refused"] < 30


@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_mean_or_a_misadded_total_below_numbered_dishes_is_never_a_dish(tmp_path):
    rng = np.random.default_rng(1)
    for _ in range(200):
        share, shape = pick(rng, [0.01, 0.99, rng.random()]), rng.integers([3, 1], [12, 5])
        data = pd.DataFrame(rng.binomial(25, share, shape)).add_prefix("D")
        if (data == data.iloc[0]).all(axis=None):
            continue  # The mean of equal dishes cannot be told from another dish.
        misadded = data.sum() + (data.sum() > 10)
        closing = pick(rng, [data.mean().round(rng.integers(3)), misadded])
        data.index = pick(rng, ["", "P"]) + (data.index + 1).astype(str)
        last = ",".join([pick(rng, MEANS + TOTALS), *map(as_typed, closing)])
        (tmp_path / "a.csv").write_text(data.to_csv(index_label="dish") + last, encoding="utf-8")
        try:
            found = len(pw.read_data(tmp_path / "a.csv"))
        except pw.InputError as error:
            found = re.search(r"skip_rows=\S+\]", str(error))[0]
        assert found in (len(data), f"skip_rows=[{len(data) + 2}]")


@pytest.mark.parametrize("most", [1, 3, 50])
def test_plain_counts_are_not_taken_for_sums_or_means(tmp_path, most):
    rng = np.random.default_rng(most)
    for _ in range(100):
        counts = rng.integers(most + 1, size=(rng.integers(3, 12), rng.integers(1, 6)))
        data = pd.DataFrame(counts).add_prefix("D")
        data.insert(0, "lot", [f"lot {at}" for at in data.index])
        data.to_csv(tmp_path / "a.csv", index=False)
        pd.testing.assert_frame_equal(pw.read_data(tmp_path / "a.csv"), data)


def test_summaries_are_found_anywhere_in_a_long_sheet(tmp_path):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"dish": [f"P{at}" for at in range(5000)], "sown": 50})
    data["germinated"] = rng.integers(51, size=len(data))
    total = pd.DataFrame([["Celkem", *data.iloc[:2500, 1:].sum()]], columns=data.columns)
    pd.concat([data[:2500], total, data[2500:]]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.warns(pw.ReliabilityWarning, match=r"skip_rows=\[2502\]"):
        pd.testing.assert_frame_equal(pw.read_data(tmp_path / "a.csv"), data)


@pytest.mark.parametrize("name", ["germination/sylvan.csv", "networks/cases/zoo.csv"])
def test_no_part_of_a_real_table_is_taken_for_a_summary(shared, tmp_path, name):
    header, *lines = (shared / name).read_text().splitlines(keepends=True)
    rng = np.random.default_rng(1)
    for start, count in rng.integers([0, 4], [len(lines) - 30, 30], (40, 2)):
        (tmp_path / "a.csv").write_text("".join([header, *lines[start : start + count]]))
        assert len(pw.read_data(tmp_path / "a.csv")) == count
