"""What a table's rows have in common, when they are not just separate counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Judgement:
    """Every array starts with the table's axes for its parents.

    `source` numbers the judgement that each row rests on. Rows with the same number are one
    judgement, and a row at 0.25 is three parts judgement 0 to one part judgement 1. `share` is the
    part of each row's experience that is judgement; the rest is cases, which are the row's own.

    A pooled table also has its experts' `opinions`, with the axes (*parents, expert, state), and
    their `weights`, which sum to 1. Rows that were learnt from each other also have an error in
    common, which is that of `common` cases.
    """

    source: Floats
    share: Floats
    opinions: Floats | None = None
    weights: tuple[float, ...] = ()
    common: float | None = None

    @classmethod
    def of(cls, source: Any) -> Judgement:
        """Rows that rest on these sources alone."""
        return cls(np.asarray(source, dtype=float), np.ones(np.shape(source)))

    @classmethod
    def of_equal_rows(cls, probabilities: Floats) -> Judgement:
        """One judgement for each different row."""
        rows = probabilities.reshape(-1, probabilities.shape[-1])
        kinds = np.unique(rows, axis=0, return_inverse=True)[1]
        return cls.of(kinds.reshape(probabilities.shape[:-1]))

    @property
    def is_shared(self) -> bool:
        """Whether any two rows' errors are related."""
        repeated = len(np.unique(self.source)) < self.source.size
        return bool(repeated or (self.source % 1).any() or self.weights or self.common)

    def with_rows(self, change: Callable[[Floats], Floats]) -> Judgement:
        """After a change to the parents' axes."""
        opinions = None if self.opinions is None else change(self.opinions)
        return replace(
            self, source=change(self.source), share=change(self.share), opinions=opinions
        )

    def with_states(self, change: Callable[[Floats], Floats]) -> Judgement:
        """After a change to the last axis of the probabilities."""
        return self if self.opinions is None else replace(self, opinions=change(self.opinions))

    def after_learning(self, before: Floats, after: Floats, kept: Floats) -> Judgement:
        """Once cases have moved the table, and the part `kept` of each row is still the old one."""
        opinions = self.opinions
        if opinions is not None:
            # Each expert learns from the same cases, so their disagreement shrinks.
            apart = (opinions - before[..., None, :]) * kept[..., None, None]
            opinions = np.maximum(after[..., None, :] + apart, 0)
            opinions /= opinions.sum(axis=-1, keepdims=True)
        return replace(self, share=self.share * kept, opinions=opinions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Judgement) and self.to_dict() == other.to_dict()

    def to_dict(self) -> dict[str, list[float]]:
        """Everything, as flat lists."""
        parts = {name: part for name, part in vars(self).items() if part is not None}
        return {name: np.ravel(part).tolist() for name, part in parts.items() if np.size(part)}

    @classmethod
    def from_dict(cls, record: dict[str, Any], shape: tuple[int, ...]) -> Judgement:
        """The inverse of `to_dict`, for a table of this shape. Bad values raise a ValueError."""
        parts = {name: np.array(part, dtype=float) for name, part in record.items()}
        if not {"source", "share"} <= parts.keys() <= cls.__dataclass_fields__.keys():
            raise ValueError("it needs source and share, and may have opinions, weights and common")
        if not all((np.isfinite(part) & (part >= 0)).all() for part in parts.values()):
            raise ValueError("a number is negative or missing")
        source, share = (parts[name].reshape(shape[:-1]) for name in ("source", "share"))
        if share.max() > 1:
            raise ValueError("a share is above 1")
        common = parts["common"].item() if "common" in parts else None
        if "opinions" not in parts:
            return cls(source, share, common=common)
        weights = parts.get("weights", np.zeros(0)).ravel()
        opinions = parts["opinions"].reshape(*shape[:-1], len(weights), shape[-1])
        if not np.allclose([weights.sum(), *opinions.sum(axis=-1).ravel()], 1):
            raise ValueError("the weights, and each expert's rows, must sum to 1")
        return cls(source, share, opinions, tuple(weights.tolist()), common)
