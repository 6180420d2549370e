import numpy as np
import pytest

import priorwise as pw


@pytest.mark.parametrize(
    ("name", "example", "line"),
    [
        ("conditional_parameterisation.py", "demography_network", "d1 0.3 0.8727 0.8727"),
        ("naive_bayes.py", "naive_bayes_network", "d1 0.7742 0.7742"),
        ("species_network.py", "species_network", "no findings 0.7000 0.7000"),
    ],
)
def test_the_pgmpy_model_is_the_example_and_gives_our_answer(recipe, name, example, line):
    done, expected = recipe(name), getattr(pw.examples, example)()
    assert line in done.lines
    assert done.names["model"].check_model()
    for node, table in done.names["net"].tables.items():
        assert np.array_equal(table.probabilities, expected.tables[node].probabilities)
