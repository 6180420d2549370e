"""Splitting a joint table into conditional ones, by the chain rule."""

from collections.abc import Iterable

import pandas as pd

from priorwise.core.arrays import Floats
from priorwise.core.errors import InputError, listed
from priorwise.core.options import as_list
from priorwise.networks.network import Network
from priorwise.networks.nodes import rows
from priorwise.networks.nodes.table import Table


def split_joint(joint: pd.Series | pd.DataFrame, *, order: Iterable[str] | None = None) -> Network:
    """A network with this joint, in which each node depends on all those before it in `order`.

    `joint` is a Series with one named index level for each node, as `net.query([...])` returns, or
    a two-way table with named axes. A row whose parents' states have probability 0 is uniform.

    >>> import priorwise as pw
    >>> joint = pw.examples.demography_network().query(["D", "S"])
    >>> split_joint(joint).tables["S"].probabilities.round(2).tolist()
    [[0.95, 0.05], [0.2, 0.8]]
    """
    if isinstance(joint, pd.DataFrame):
        joint = pd.Series(joint.stack(list(range(joint.columns.nlevels)), future_stack=True))
    if not isinstance(joint, pd.Series) or None in joint.index.names:
        raise InputError(
            "Give the joint as a Series whose index levels are named after the nodes, or as a "
            "DataFrame whose index and columns are."
        )
    names = [str(name) for name in joint.index.names]
    wanted = names if order is None else as_list(order)
    if sorted(map(str, wanted)) != sorted(names):
        raise InputError(f"order is {listed(wanted)}. Name each of {listed(names)} once.")
    if joint.index.has_duplicates:
        raise InputError(f"The joint has {joint.index[joint.index.duplicated()][0]!r} twice.")
    found, states = rows.from_mapping("The joint", names, joint.to_dict(), ())
    array: Floats = rows.normalised(found.ravel(), lambda _: "The joint").reshape(found.shape)
    positions = [names.index(str(name)) for name in wanted]
    array, tables = array.transpose(positions), []
    while positions:
        node = positions.pop()
        conditional = rows.normalised_or_even(array)
        parents = [names[parent] for parent in positions]
        tables.append(Table(names[node], states[node], conditional, parents=parents))
        array = array.sum(axis=-1)
    return Network(reversed(tables))
