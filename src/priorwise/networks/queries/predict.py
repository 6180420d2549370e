"""One target's probabilities for many cases."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import as_list
from priorwise.networks.cases import encoding as case_tables
from priorwise.networks.elimination import routing
from priorwise.networks.nodes.findings import Given

if TYPE_CHECKING:
    from priorwise.networks.network import Network


def predict(
    net: "Network", target: str, cases: case_tables.Cases, given: Given, ignore: Any
) -> pd.DataFrame:
    labels = net.labels
    target, common = labels.name(target), labels.findings(given)
    loaded = case_tables.load(cases, labels)
    index, findings = case_tables.encode(labels, loaded, ignore=as_list(ignore), target=target)
    if not findings:
        raise InputError(
            f"No column gives a finding. The columns are {listed(h for h, _ in loaded.columns)}; "
            f"the nodes other than the target are {listed(n for n in labels.nodes if n != target)}."
        )
    if twice := [name for name in common if name in findings]:
        raise InputError(f"{listed(twice)} is both a column and in given=. Leave one out.")
    columns = labels.nodes[target].index.view()
    if not len(index):
        return pd.DataFrame(index=index, columns=columns, dtype=float)
    chances = routing.posterior(net, target, findings | common, len(index))
    if len(rows := np.flatnonzero(np.isnan(chances[:, 0]))):
        warn(
            f"{len(rows):,} of {len(index):,} cases have findings that are impossible in this "
            f"network, and are NaN: {loaded.name_rows(rows[:8])}{' and more' * (len(rows) > 8)}."
        )
    return pd.DataFrame(chances, index, columns, copy=False)
