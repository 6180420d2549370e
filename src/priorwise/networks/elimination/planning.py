"""Planning an elimination: which tables, cut how, multiplied in what order. No numbers are used."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from priorwise.core.errors import InputError, listed
from priorwise.networks.elimination.contraction import BATCH, NOMINAL_CASES, Axes, Contraction
from priorwise.networks.elimination.ordering import elimination_order
from priorwise.networks.nodes.graph import Graph

MEMORY_LIMIT = 4 * 2**30
MAX_PLANS = 256
# For networks of more than LARGE nodes.
MAX_LARGE_PLANS = 12
LARGE = 300


# The kinds of finding: a state or a likelihood, for all cases or (in the plural) for each case.
STATE, STATES, LIKELIHOOD, LIKELIHOODS = range(4)

# A search for a better order takes about as long, for each table, as this many multiplications.
_SEARCH_COST = 30_000
# One call to NumPy takes about as long as this many multiplications.
STEP_COST = 2_000
_MAX_ATTEMPTS = 12
_MAX_AXES = 32


class Question(NamedTuple):
    """All that a plan depends on."""

    graph: Graph
    kinds: tuple[tuple[int, int], ...]
    """Each node with a finding and the finding's kind, sorted."""
    drawn: tuple[int, ...] = ()
    """The nodes with another table for each case."""
    keep: tuple[int, ...] = ()
    """The nodes whose joint is the result."""
    cover: tuple[int, ...] = ()
    """Other nodes that must not be pruned."""
    with_zeros: frozenset[int] | None = None
    """The tables that can make findings impossible. With None, P(findings) itself is wanted."""


class Source(NamedTuple):
    """A table, without the axes of nodes whose state is the same in all cases or is `gathered`."""

    node: int
    fixed: Axes
    gathered: Axes
    drawn: bool


class Step(NamedTuple):
    left: int
    right: int
    contraction: Contraction


class Plan:
    """Slots hold the `sources`, then the `likelihoods`, then `ones`, then each step's result."""

    def __init__(self, question: Question) -> None:
        self.graph, self.keep = question.graph, question.keep
        self.sizes = [*self.graph.sizes, NOMINAL_CASES]
        kinds = dict(question.kinds)
        known = {node for node, kind in question.kinds if kind <= STATES}
        tables, drawn = _needed(question, known), set(question.drawn)
        self.sources, self.axes = [], []
        for node in sorted(tables):
            family = self.graph.families[node]
            fixed = tuple([member for member in family if kinds.get(member) == STATE])
            gathered = tuple([member for member in family if kinds.get(member) == STATES])
            free = tuple([member for member in family if member not in known])
            self.sources.append(Source(node, fixed, gathered, node in drawn))
            self.axes.append((*free, BATCH) if gathered or node in drawn else free)
        self.likelihoods = [n for n, kind in question.kinds if kind > STATES and n in tables]
        self.axes += [(n, BATCH) if kinds[n] == LIKELIHOODS else (n,) for n in self.likelihoods]
        # A node in one array alone is summed against ones, so that every step has two operands.
        counts: dict[int, int] = {}
        for axis in itertools.chain(*self.axes):
            counts[axis] = counts.get(axis, 0) + 1
        self.ones: list[Axes] = [
            (node,) for node, n in counts.items() if n == 1 and node not in (BATCH, *self.keep)
        ]
        if not self.axes:
            self.ones.append(())
        self.axes += self.ones
        self.inputs = len(self.axes)
        self.cost, self.pairs, self.axes = self._search()
        self.batched = BATCH in self.axes[-1]
        self.effort = self.cost + STEP_COST * self.inputs

    @cached_property
    def steps(self) -> list[Step]:
        axes = self.axes
        return [
            Step(left, right, Contraction(axes[left], axes[right], out, self.sizes))
            for (left, right), out in zip(self.pairs, axes[self.inputs :], strict=True)
        ]

    @cached_property
    def entries(self) -> list[int]:
        """The size of each slot, for one case."""
        return [self._entries(axes) for axes in self.axes]

    @cached_property
    def total_entries(self) -> int:
        return sum(self.entries)

    @cached_property
    def case_entries(self) -> int:
        """The entries that each further case adds."""
        return sum(n for n, axes in zip(self.entries, self.axes, strict=True) if BATCH in axes)

    @cached_property
    def largest_product(self) -> int:
        """The most terms in one step, for one case. Only logarithms hold them all at once."""
        products = (self._entries({*self.axes[a], *self.axes[b]}) for a, b in self.pairs)
        return max(products, default=1)

    @property
    def fits(self) -> bool:
        """Whether a forward pass is within the memory limit."""
        return 16 * self.total_entries <= MEMORY_LIMIT

    def require(self, entries: int) -> None:
        """Refuse to go on if this many numbers would not fit in the memory limit."""
        if 8 * entries > MEMORY_LIMIT:
            widest = max(self.axes, key=self._entries)
            names = listed(self.graph.names[node] for node in widest if node != BATCH)
            raise _too_large(f"{8 * entries / 2**30:,.1f} GiB, for a table over {names}")

    def _entries(self, axes: Sequence[int] | set[int]) -> int:
        return math.prod([self.sizes[axis] for axis in axes if axis != BATCH])

    def _search(self) -> tuple[int, list[tuple[int, int]], list[Axes]]:
        """The cheapest schedule found while searching costs less than running."""
        scopes = [axes[:-1] if BATCH in axes else axes for axes in self.axes]
        best = None
        attempts = _MAX_ATTEMPTS if self._entries(self.keep) < MEMORY_LIMIT else 0
        for attempt in range(attempts):
            order = elimination_order(scopes, self.sizes, self.keep, attempt)
            if order is not None:
                found = _schedule(self.axes, order, self.sizes, self.keep)
                best = found if best is None or found[0] < best[0] else best
            spent = _SEARCH_COST * len(scopes) * (attempt + 1) ** 2
            is_hopeless = best is None and attempt == 2
            if is_hopeless or (best is not None and best[0] < spent):
                break
        if best is None or max(map(len, best[2])) > _MAX_AXES:
            raise _too_large("a table over too many nodes at once")
        return best


class PlanCache[T]:
    """Caches a function of a Question or a Plan. A large network's plans are large, so few stay."""

    def __init__(self, function: Callable[..., T]) -> None:
        self.small = lru_cache(maxsize=MAX_PLANS)(function)
        self.large = lru_cache(maxsize=MAX_LARGE_PLANS)(function)

    def __call__(self, first: Question | Plan, *rest: Hashable) -> T:
        return (self.large if len(first.graph.names) > LARGE else self.small)(first, *rest)

    def cache_clear(self) -> None:
        self.small.cache_clear()
        self.large.cache_clear()


@PlanCache
def plan(question: Question) -> Plan:
    return Plan(question)


class TooLarge(InputError):
    """The plan would pass the memory limit."""


def _too_large(need: str) -> TooLarge:
    return TooLarge(
        f"An exact answer needs {need}. The memory limit is {MEMORY_LIMIT / 2**30:g} GiB. "
        "Ask about fewer nodes at once, or give the network fewer links or states."
    )


def _needed(question: Question, known: set[int]) -> set[int]:
    """The tables that bear on the answer, or on whether the findings are possible."""
    graph, wanted = question.graph, question.keep + question.cover
    observed = [node for node, _ in question.kinds]
    tables = graph.ancestry([*wanted, *observed])
    if question.with_zeros is None:
        return tables
    # Findings that are d-separated from the answer cancel, unless their probability is zero.
    linked = graph.linked([node for node in wanted if node not in known], tables, known)
    doubtful = [node for node in observed if node in question.with_zeros and node not in linked]
    return linked | graph.ancestry(doubtful, known)


def _schedule(
    inputs: list[Axes], order: list[int], sizes: list[int], keep: Axes
) -> tuple[int, list[tuple[int, int]], list[Axes]]:
    """Bucket elimination as pairwise steps: its cost, the slots of each step, each slot's axes."""
    axes, pairs, cost = list(inputs), [], 0
    length = sizes.__getitem__
    size = [math.prod(map(length, scope)) for scope in axes]
    waiting = set(range(len(axes)))
    holders: dict[int, set[int]] = {}
    for slot, scope in enumerate(axes):
        for axis in scope:
            holders.setdefault(axis, set()).add(slot)
    for axis in (BATCH, *keep):
        holders.setdefault(axis, set()).add(-1)

    def join(a: int, b: int) -> int:
        nonlocal cost
        left, right, slot = axes[a], axes[b], len(axes)
        shared = [axis for axis in left if axis in right]
        out = [axis for axis in shared if len(holders[axis]) > 2]
        out += [axis for axis in left + right if axis not in shared]
        if BATCH in out:
            out.remove(BATCH)
            out.append(BATCH)
        for axis in out:
            held = holders[axis]
            held -= {a, b}
            held.add(slot)
        for axis in shared:
            if axis not in out:
                holders[axis].clear()
        axes.append(tuple(out))
        size.append(math.prod(map(length, out)))
        pairs.append((a, b))
        waiting.difference_update((a, b))
        waiting.add(slot)
        # Moving entries through memory costs more than multiplying them.
        cost += size[a] + size[b] + size[slot] + union((a, b)) // 8
        return slot

    def union(pair: tuple[int, int]) -> int:
        return math.prod(map(length, {*axes[pair[0]], *axes[pair[1]]}))

    def merge(slots: set[int]) -> None:
        bucket = sorted(slots, key=size.__getitem__, reverse=True)
        while len(bucket) > 1:
            a, b = bucket[-2:]
            if 2 < len(bucket) <= 8 and size[bucket[0]] > 256:
                a, b = min(itertools.combinations(bucket, 2), key=union)
                bucket = [slot for slot in bucket if slot not in (a, b)]
            else:
                del bucket[-2:]
            bucket.append(join(a, b))

    for node in order:
        merge(holders[node])
    merge(waiting)
    return cost, pairs, axes
