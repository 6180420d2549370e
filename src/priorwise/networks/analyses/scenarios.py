"""A target's beliefs under named sets of findings or interventions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.display import View
from priorwise.core.errors import InputError
from priorwise.core.options import flag
from priorwise.networks.analyses.analysis import Analysis
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes.findings import Given
from priorwise.networks.queries import beliefs as queries
from priorwise.networks.queries import summaries as predictions

BASELINE = "baseline"


class Scenarios(Analysis):
    """The first row is the baseline. `result["probability"]` has one column for each state."""

    def _view(self) -> View:
        return View(f"{self.target} in each scenario", pd.DataFrame(self))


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
    target, common = labels.name(target), labels.findings(given)
    if not isinstance(scenarios, Mapping) or not scenarios:
        raise InputError("Give the scenarios as {name: {node: state}}.")
    if BASELINE in scenarios and labels.findings(scenarios[BASELINE]):
        raise InputError(f"{BASELINE!r} names the first row. Put its findings in given=.")
    intervene = flag(intervene, "intervene")
    beliefs = {BASELINE: queries.posterior(net, [target], common)}
    for name, settings in scenarios.items():
        try:
            own = labels.findings(settings)
            findings = {node: found for node, found in common.items() if node not in own}
            changed = net.intervene(settings or {}) if intervene else net
            beliefs[name] = queries.posterior(changed, [target], findings | own)
        except InputError as error:
            raise type(error)(f"Scenario {name!r}: {error}") from None
    table, chances = net.tables[target], np.array(list(beliefs.values()))
    # A change that is rounding error alone would print as an effect.
    blocks = [chances, np.where(np.isclose(chances, chances[0], 1e-13, 0), 0, chances - chances[0])]
    columns = [(kind, state) for kind in ("probability", "change") for state in table.states]
    if predictions.has_mean(table):
        mean = predictions.moments(table, chances)[0]
        blocks.append(np.column_stack([mean, blocks[1] @ predictions.state_moments(table)[0]]))
        columns += [("mean", "value"), ("mean", "change")]
    # Levels in the order of the columns, or pandas would warn that they are not sorted.
    codes, levels = zip(
        *(pd.factorize(np.array(level, dtype=object)) for level in zip(*columns, strict=True)),
        strict=True,
    )
    result = Scenarios(
        np.hstack(blocks),
        pd.Index(list(beliefs), name="scenario", tupleize_cols=False),
        pd.MultiIndex(levels, codes, names=[None, target]),
    )
    return result.about(net, target, labels.nodes[target].series(chances[0]))
