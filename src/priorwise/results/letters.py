"""Compact letters, which sum up every pair of a table (Piepho 2004)."""

from collections.abc import Iterable
from string import ascii_letters

from priorwise.core.errors import InputError

MAX_QUANTITIES = 200


def compact_letters(count: int, differing: Iterable[tuple[int, int]]) -> list[str]:
    """Letters for quantities 0, 1, 2..., such that two share one unless they are `differing`.

    >>> compact_letters(3, [(0, 2)])
    ['a', 'ab', 'b']
    """
    sets = {frozenset(range(count))}
    for pair in differing:
        split = {each for each in sets if each.issuperset(pair)}
        sets -= split
        parts = {each - {one} for each in split for one in pair}
        sets |= {part for part in parts if not any(part < other for other in sets | parts)}
        if len(sets) > 10 * len(ascii_letters):
            break
    if len(sets) > len(ascii_letters):
        raise InputError(f"That needs over {len(ascii_letters)} letters. Use by=, or pairs().")
    named = list(zip(ascii_letters, sorted(sets, key=sorted), strict=False))
    return ["".join(letter for letter, each in named if at in each) for at in range(count)]
