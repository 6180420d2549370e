"""One target's probabilities for many cases."""

from typing import Any

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError, listed, warn
from priorwise.core.options import as_list
from priorwise.networks.base import NetworkBase
from priorwise.networks.cases import encoding
from priorwise.networks.elimination import routing
from priorwise.networks.nodes.findings import Given, encoded


def predict(
    net: NetworkBase, target: str, cases: encoding.Cases, given: Given, ignore: Any
) -> pd.DataFrame:
    labels = net.labels
    target, common = labels.name(target), labels.findings(given)
    loaded = encoding.load(cases, labels)
    index, findings = encoding.encode(
        labels,
        loaded,
        ignore=as_list(ignore),
        target=target,
        unseen_as_gaps=net.training is not None,
    )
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
    chances = routing.posterior(net.factors, target, findings | encoded(common), len(index))
    impossible = np.flatnonzero(np.isnan(chances[:, 0]))
    if len(impossible):
        more = " and more" if len(impossible) > 8 else ""
        warn(
            f"{len(impossible):,} of {len(index):,} cases have findings that are impossible in "
            f"this network, and are NaN: {loaded.name_rows(impossible[:8])}{more}."
        )
    return pd.DataFrame(chances, index, columns, copy=False)
