"""A target's beliefs under named sets of findings or interventions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.display import View
from priorwise.core.options import flag
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes import numeric
from priorwise.networks.nodes.findings import Given
from priorwise.networks.queries.questions import named_scenarios
from priorwise.results.labels import titled


class Scenarios(Analysis):
    """The first row is the baseline. `result["probability"]` has one column for each state."""

    def view(self) -> View:
        columns = titled(self.columns, self.network.tables[self.target].titles)
        table = pd.DataFrame(self).set_axis(columns, axis=1)
        return View(f"{self.target} in each scenario", table, self.remarks)


def scenarios(
    net: Network,
    target: str,
    scenarios: Mapping[Any, Given],
    *,
    given: Given = None,
    intervene: bool = False,
) -> Scenarios:
    """The beliefs of `target` in each named scenario, and their change from the baseline.

    The baseline has the findings in `given`. Each scenario adds its own, which replace any for the
    same nodes. With `intervene`, its nodes are made to take their states instead of being seen to.
    The columns are ("probability", state) and ("change", state), then ("mean", "value") and
    ("mean", "change") if the target is numeric.
    """
    labels = as_network(net).labels
    target = labels.name(target)
    named = named_scenarios(net, target, scenarios, given, flag(intervene, "intervene"))
    beliefs = {name: scenario.belief for name, scenario in named.items()}
    table, chances = net.tables[target], np.array(list(beliefs.values()))
    # A change that is rounding error alone would print as an effect.
    blocks = [chances, np.where(np.isclose(chances, chances[0], 1e-13, 0), 0, chances - chances[0])]
    columns = [(kind, state) for kind in ("probability", "change") for state in table.states]
    no_mean = numeric.why_no_mean(table, chances)
    if numeric.is_numeric(table):
        values = numeric.state_moments(table)[0] * (np.nan if no_mean else 1)
        blocks.append(np.column_stack([block @ values for block in blocks]))
        columns += [("mean", "value"), ("mean", "change")]
    # The levels keep the order of the columns, or pandas would warn that they are not sorted.
    codes, levels = zip(
        *(pd.factorize(np.array(level, dtype=object)) for level in zip(*columns, strict=True)),
        strict=True,
    )
    result = Scenarios(
        np.hstack(blocks),
        pd.Index(list(beliefs), name="scenario", tupleize_cols=False),
        pd.MultiIndex(levels, codes, names=[None, target]),
    )
    return result.about(
        net, target, labels.nodes[target].series(chances[0]), remarks=[no_mean] if no_mean else []
    )
