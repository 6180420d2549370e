"""Greedy orders in which to eliminate nodes (Kjaerulff 1990)."""

import heapq
import math
import random
from collections.abc import Collection, Iterable, Sequence

# A table whose size needs more bits than this cannot be built, so its links are not counted.
_MAX_BITS = 40


def elimination_order(
    scopes: Iterable[Sequence[int]], sizes: Sequence[int], keep: Collection[int], attempt: int
) -> list[int] | None:
    """An order for every node in `scopes` except `keep`, or None if a table grows too large.

    Attempt 0 is quick: it takes the node that makes the smallest table. Later ones take the node
    that adds the fewest links, and from attempt 3 they perturb that choice, reproducibly.
    """
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for node in scope:
            neighbours.setdefault(node, set()).update(scope)
    bits = {node: math.log2(sizes[node]) for node in neighbours}
    weight = {node: sum([bits[other] for other in near]) for node, near in neighbours.items()}
    noise = random.Random(attempt).random if attempt > 2 else lambda: 0.0

    def links(node: int) -> float:
        if weight[node] > _MAX_BITS:
            return math.inf
        near = neighbours[node]
        if attempt % 2:
            added = sum([sizes[a] * sizes[b] for a in near for b in near - neighbours[a]])
        else:
            added = sum([len(near - neighbours[a]) for a in near])
        return added * (1 + noise()) + weight[node] / 100

    score = links if attempt else weight.__getitem__
    scores = {node: score(node) for node in neighbours if node not in keep}
    queue = [(value, node) for node, value in scores.items()]
    heapq.heapify(queue)
    order = []
    while scores:
        value, node = heapq.heappop(queue)
        if scores.get(node) != value:
            continue
        if weight[node] > _MAX_BITS:
            return None
        order.append(node)
        del scores[node]
        near = neighbours.pop(node)
        near.remove(node)
        changed = set(near)
        for other in near:
            theirs = neighbours[other]
            theirs.remove(node)
            weight[other] -= bits[node]
            if new := near - theirs:
                theirs |= new
                weight[other] += sum([bits[added] for added in new])
                if attempt:
                    changed.update(*(theirs & neighbours[added] for added in new))
        changed.discard(node)
        for other in changed:
            if other in scores:
                scores[other] = value = score(other)
                heapq.heappush(queue, (value, other))
    return order
