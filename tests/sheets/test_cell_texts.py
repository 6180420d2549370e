import itertools

import numpy as np
import pyarrow as pa

from priorwise.core import cells
from priorwise.sheets import cell_texts

TEXTS = [
    "".join(characters)
    for length in range(7)
    for characters in itertools.product("-01.,e", repeat=length)
] + ["-123.456", "1234.567", "1,234.5", "Inf", "\N{MINUS SIGN}2", "+3", "9" * 15, "9" * 16]


def test_numbers_read_in_bulk_are_those_read_one_by_one():
    _, _, point, comma = cell_texts.read(pa.array(TEXTS), is_workbook=False)
    np.testing.assert_array_equal(point, [cells.number(text, ".") for text in TEXTS])
    np.testing.assert_array_equal(comma, [cells.number(text, ",") for text in TEXTS])


def test_a_control_character_does_not_make_a_number_of_a_workbook_s_label():
    texts = pa.array(map(cell_texts.as_text, ["\1bean", 1.25]))
    _, kind, _, _ = cell_texts.read(texts, is_workbook=True)
    assert kind.tolist() == [cell_texts.WORD, cell_texts.CERTAIN_NUMBER]


def test_a_certain_number_has_one_reading_and_is_no_code():
    _, kind, point, comma = cell_texts.read(pa.array(TEXTS), is_workbook=False)
    certain = np.flatnonzero(kind == cell_texts.CERTAIN_NUMBER)
    assert {"0", "10", "9" * 15} <= {TEXTS[at] for at in certain}
    assert not any(cells.is_code(TEXTS[at]) for at in certain)
    np.testing.assert_array_equal(point[certain], comma[certain])
