import matplotlib.pyplot as plt
import numpy as np
import pytest

import priorwise as pw


@pytest.mark.parametrize("state", [None, "$\\b$"])
def test_the_points_are_the_calibration_table(state):
    rows = [[0.8, 0.2], [0.3, 0.7]]
    net = pw.Network(
        [
            pw.Table("$\\a$", ["$\\b$", "c"], [0.5, 0.5]),
            pw.Table("B", [0, 1], rows, parents="$\\a$"),
        ]
    )
    test, (_, own) = pw.evaluate(net, "$\\a$", pw.simulate(net, 200, seed=1)), plt.subplots()
    assert pw.plot(test, state=state, bins=50, ax=own) is own
    table = test.calibration(state=state, bins=50)
    np.testing.assert_allclose(own.containers[0][0].get_xydata(), table[["predicted", "observed"]])
    own.figure.canvas.draw()
