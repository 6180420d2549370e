"""Planning for the marginals of many nodes at once."""

import math
from typing import NamedTuple

from priorwise.networks.elimination import planning
from priorwise.networks.elimination.contraction import BATCH
from priorwise.networks.elimination.planning import STATES, Plan, Question

# Past this cost for each table, see whether passes over pruned parts beat one over the whole.
_WORTH_SPLITTING = 20_000


class Part(NamedTuple):
    """Each reading is a node, a position among `slots`, and the axes of that slot to sum out."""

    plan: Plan
    slots: tuple[int, ...]
    readings: list[tuple[int, int, tuple[int, ...]]]


@planning.PlanCache
def covering(question: Question) -> list[Part]:
    """Plans that between them hold every node to be covered whose state is not known."""
    unread = set(question.cover) - {node for node, kind in question.kinds if kind <= STATES}
    parts = []
    for plan in _plans(question, set(unread)):
        slots: list[int] = []
        readings = []
        for slot in sorted(range(len(plan.axes)), key=plan.entries.__getitem__):
            axes = [axis for axis in plan.axes[slot] if axis != BATCH]
            if nodes := unread.intersection(axes):
                for node in nodes:
                    others = tuple(place for place, axis in enumerate(axes) if axis != node)
                    readings.append((node, len(slots), others))
                slots.append(slot)
                unread -= nodes
        parts.append(Part(plan, tuple(slots), readings))
    return parts


def _plans(question: Question, unread: set[int]) -> list[Plan]:
    try:
        whole = [planning.plan(question)]
    except planning.TooLarge:
        if not unread:
            raise
        whole = []
    budget = whole[0].effort if whole else math.inf
    if not unread or (whole and whole[0].cost < _WORTH_SPLITTING * whole[0].inputs):
        return whole
    # The ancestors of one childless node are often far less entangled than the whole network.
    graph, pieces = question.graph, []
    for node in reversed(graph.parents_first):
        if node in unread:
            cover = unread & graph.ancestry([node, *dict(question.kinds)])
            pieces.append(Plan(question._replace(cover=tuple(sorted(cover)))))
            unread -= cover
            budget -= pieces[-1].effort
            if budget <= 0:
                return whole
    return pieces
