"""Simulated cases."""

import numpy as np
import pandas as pd

from priorwise.core.errors import InputError
from priorwise.core.options import fraction, generator, real, whole
from priorwise.networks.elimination import kernel
from priorwise.networks.network import Network, as_network
from priorwise.networks.nodes.findings import Given, encoded

MAX_CELLS = 200_000_000


def simulate(
    net: Network, cases: int, *, given: Given = None, gaps: float = 0, seed: int | None = None
) -> pd.DataFrame:
    """Independent cases drawn exactly from the network, `given` any findings, as categories.

    `gaps` is the share of cells to leave empty, completely at random. The same `seed` gives the
    same cases.
    """
    labels = as_network(net).labels
    count, rng, findings = whole(cases, "cases", least=1), generator(seed), labels.findings(given)
    share = 0 if real(gaps, "gaps") == 0 else fraction(gaps, "gaps")
    if count * len(labels.nodes) > MAX_CELLS:
        raise InputError(
            f"{count:,} cases of {len(labels.nodes):,} nodes pass the limit of {MAX_CELLS:,} "
            "cells. Simulate them in several parts, each with its own seed."
        )
    evidence, states = kernel.complete(net.factors, encoded(findings), rng, cases=count)
    if evidence[0] == -np.inf:
        raise labels.impossible(findings)
    columns = {}
    for name, codes in states.items():
        codes = np.where(rng.random(count) < share, -1, codes) if share else codes
        columns[name] = pd.Categorical.from_codes(codes, labels.nodes[name].index.rename(None))
    return pd.DataFrame(columns, copy=False)
