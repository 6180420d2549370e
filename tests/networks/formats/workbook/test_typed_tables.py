import datetime

import numpy as np
import openpyxl
import pytest

import priorwise as pw

RAIN = "Rain\nlow,high\n0.3,0.7\n"
SOIL = "Soil\n0,1\n0.6,0.4\n"
ROWS = "low,0,0.1,0.9\nlow,1,0.2,0.8\nhigh,0,0.5,0.5\nhigh,1,1,0\n"
COVER = "Cover\nRain,Soil,good,poor\n" + ROWS
SIDEWAYS = "Cover\nRain,low,low,high,high\nSoil,0,1,0,1\ngood,.1,.2,.5,1\npoor,.9,.8,.5,0\n"
LONG = (
    "low,0,good,.1\n,,poor,.9\nlow,1,poor,.8\nlow,1,good,.2\n"
    "high,0,good,.5\nhigh,0,poor,.5\n,1,good,1\n,,poor,0\n"
)


def sheet(rain=RAIN, cover=COVER):
    return "\n".join([rain, SOIL, cover])


def check(net):
    assert set(net.nodes) == {"Rain", "Soil", "Cover"}
    assert net.tables["Rain"].states == ("low", "high")
    assert net.tables["Cover"].states == ("good", "poor")
    assert net.tables["Cover"].parents == ("Rain", "Soil")
    np.testing.assert_allclose(net.tables["Rain"].probabilities, [0.3, 0.7])
    np.testing.assert_allclose(net.tables["Cover"].probabilities[..., 0], [[0.1, 0.2], [0.5, 1]])


def after_each(text, ending):
    return text.replace("\n", f"{ending}\n")


TYPED = {
    "plain": sheet(),
    "child first": "\n".join([COVER, SOIL, RAIN]),
    "no blank rows": RAIN + SOIL + COVER,
    "blank rows throughout": sheet().replace("\n", "\n\n"),
    "indented": "".join(f",{line}\n" for line in sheet().split("\n")),
    "decimal commas": sheet().replace(",", ";").replace(".", ","),
    "titles": "Heath model\n\n" + sheet(cover="Table 3: P(Cover | Rain)\n" + COVER[6:]),
    "a line of description": sheet(cover=COVER.replace("\n", "\nAs judged in the field\n", 1)),
    "footnote": sheet() + "Source: a workshop\n",
    "root downwards": sheet("Rain\nState,Probability\nlow,0.3\nhigh,0.7\n"),
    "root downwards, named in its header": sheet("Rain,P (%)\nlow,30\nhigh,70\n"),
    "root downwards, no header": sheet("Rain\nlow,30%\nhigh,70 %\n"),
    "root named in the corner": sheet("Rain,low,high\n,0.3,0.7\n"),
    "root with a label": sheet("Rain\nState,low,high\nProbability,3/10,7/10\n"),
    "name over the states": sheet(cover=",,Cover\nRain,Soil,good,poor\n" + ROWS),
    "header of two rows": sheet(cover="Rain,Soil,Cover\n,,good,poor\n" + ROWS),
    "long headings": sheet(cover="Cover\nrain ,SOIL,P(Cover=good),poor (%)\n" + ROWS),
    "repeats left blank": sheet().replace("low,1", ",1").replace("high,1", ",1"),
    "any order and case": sheet(cover=COVER[:26] + "".join(ROWS.upper().splitlines(True)[::-1])),
    "totals": sheet(cover="Cover\nRain,Soil,good,poor,Total\n" + after_each(ROWS, ",1")),
    "notes": sheet(cover="Cover\nRain,Soil,good,poor,Notes\n" + after_each(ROWS, ",a guess")),
    "totals in another language": sheet(
        cover="Cover\nRain,Soil,good,poor,Summe\n" + after_each(ROWS, ",1")
    ),
    "states down the side": sheet(cover=SIDEWAYS),
    "the same, with repeats left blank": sheet(
        cover=SIDEWAYS.replace("low,low,high,high", "low,,high,")
    ),
    "one probability to a row": sheet(cover="Rain,Soil,Cover,P\n" + LONG),
    "the same, under any heading": sheet(cover="Rain,Soil,Cover,Anteil\n" + LONG),
    "header repeated": sheet().replace("high,0,", "Rain,Soil,good,poor\nhigh,0,"),
}


@pytest.mark.parametrize("layout", TYPED)
def test_tables_as_people_type_them(read, layout):
    check(read(TYPED[layout], ".csv"))


def save(tmp_path, sheets, merged=None):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        made = book.create_sheet(name)
        for row in rows:
            made.append(row)
    if merged:
        made.merge_cells(merged)
    book.save(tmp_path / "typed.xlsx")
    return tmp_path / "typed.xlsx"


def test_a_sheet_for_each_node_with_merged_cells(tmp_path):
    rows = [["low", 0, 10, 90], [None, 1, 20, 80], ["high", 0, 50, 50], ["high", 1, 100, 0]]
    sheets = {
        "Rain": [["Summer rainfall"], ["low", "high"], [0.3, 0.7]],
        "Soil": [[0, 1], [0.6, 0.4]],
        "Cover": [["Cover of heather"], [], ["Rain", "Soil", "good", "poor"], *rows],
    }
    net = pw.read_network(save(tmp_path, sheets, "A4:A5"))
    check(net)
    assert net.tables["Cover"].description == "Cover of heather"


def test_a_state_that_became_a_date_is_refused(tmp_path):
    path = save(tmp_path, {"Age": [[datetime.date(2026, 5, 1), "old"], [0.5, 0.5]]})
    with pytest.raises(pw.InputError, match="cell A1 holds a date"):
        pw.read_network(path)


def test_a_state_may_be_called_total_or_like_a_node(read):
    net = read(
        RAIN + "\nLoss\nRain,None,Part,Total\nlow,.25,.25,.5\nhigh,0,0,1\n\nSky\nRain,Sun\n.1,.9",
        ".csv",
    )
    assert net.tables["Loss"].states == ("None", "Part", "Total")
    assert net.tables["Sky"].states == ("Rain", "Sun")


@pytest.mark.parametrize(
    "table", ["Rain,low,high\nyes,.9,.1\nno,.1,.9", "Rain,yes,no\nlow,.9,.1\nhigh,.1,.9"]
)
def test_the_parents_states_show_which_way_a_symmetric_table_lies(read, table):
    fire = read(f"Fire\n{table}\n\n{RAIN}", ".csv").tables["Fire"]
    assert (fire.states, fire.parents) == (("yes", "no"), ("Rain",))


@pytest.mark.parametrize(
    ("cover", "message"),
    [
        (SIDEWAYS.replace(".8", ".7"), "cell C12, for Cover.*sum to 0.9"),
        ("Rain,Soil,Cover,P\n" + LONG.replace(".8", ".7"), "cell D13, for Cover.*sum to 0.9"),
        ("Rain,Soil,Cover,P\n" + LONG.replace(",,poor,0\n", ""), "cell B16: .* one row for each"),
    ],
)
def test_faults_in_other_layouts_name_their_cell(read, cover, message):
    with pytest.raises(pw.InputError, match=message):
        read(sheet(cover=cover), ".csv")


def test_a_utility(read):
    net = read(RAIN + "\nGain\nRain,Utility\nlow,-5\nhigh,100\n", ".csv")
    assert net.tables["Gain"].utilities.tolist() == [-5, 100]
    with pytest.raises(pw.InputError, match=r"cell B8: '1,500' could be 1\.5 or 1500"):
        read(RAIN + '\nGain\nRain,Utility\nlow,-5\nhigh,"1,500"\n', ".csv")


def test_a_table_with_no_numbers_is_reported(read):
    with pytest.warns(pw.ReliabilityWarning, match="not read: cell A6, cell A7"):
        read(RAIN + "\nFire\nRain,yes,no\nlow,?,?\n", ".csv")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2,0.8", "0.2,", "cell D12 is empty"),
        ("0.2,0.8", "0.2,O.8", "cell D12: 'O.8' is not a number"),
        ("0.2,0.8", "0.2,0.7", "cell C12, for Cover.*sum to 0.9"),
        ("low,1,0.2,0.8", "low,,,", "cell C12 is empty"),
        ("0.2,0.8", "0.2,0.7,0.1", "cell E10 is empty, and should name a state"),
        ("poor\nlow,0,0.1,0.9", "poor,Quelle\nlow,0,0.1,0.9,AB", "cell E10 .* head it Notes"),
        ("low,1,", "lwo,1,", "cell A12: unknown state of Rain 'lwo'. Did you mean 'low'"),
        ("low,1,", "low,0,", "cell A12: Cover has the row for Rain = low, Soil = 0 twice"),
        ("low,1,0.2,0.8\n", "", "cell A10: Cover lacks the row for Rain = low, Soil = 1"),
        ("Rain,Soil", "Rian,Soil", "cell A10: unknown parent of Cover 'Rian'. Did you mean 'Rain'"),
        ("Rain,Soil", "Rain,Sole", "cell B10: unknown parent of Cover 'Sole'"),
        ("Rain,Soil", ",Soil", "cell A11 has no heading"),
        ("Cover\n", "", "cell A9: cannot tell which node"),
        ("low,high\n0.3", "low,mid,high\n,0.3", "cell A3 is empty"),
    ],
)
def test_the_cell_in_trouble_is_named(read, old, new, message):
    with pytest.raises(pw.InputError, match=message):
        read(sheet().replace(old, new), ".csv")
