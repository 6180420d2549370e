"""Working through many draws in batches, so that memory stays small."""

from collections.abc import Iterator

from priorwise.models.protocol import Posterior

# The most values, draws times observations, that are worked on at once.
_AT_ONCE = 1_000_000


def in_batches(draws: Posterior, width: int) -> Iterator[Posterior]:
    """Runs of draws from all chains, short enough to hold `width` values for each."""
    chains, length = next(iter(draws.values())).shape[:2]
    step = max(1, _AT_ONCE // (chains * width))
    for start in range(0, length, step):
        yield {name: values[:, start : start + step] for name, values in draws.items()}
