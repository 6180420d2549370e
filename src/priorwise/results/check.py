"""The result of every check."""

from dataclasses import dataclass, field
from typing import Literal, Self

import pandas as pd

from priorwise.core.display import Displayed, View

Outcome = Literal["passed", "failed", "not made"]


@dataclass(frozen=True, eq=False, repr=False)
class Check(Displayed):
    """A verdict with its evidence. Each message says what failed and what to try.

    A check that could not be `made` has neither passed nor failed, and its message says why.

    >>> Check("Cross-check", False, pd.DataFrame(), ("There is no reference.",), made=False)
    Cross-check: not made
    There is no reference.
    """

    name: str
    passed: bool
    table: pd.DataFrame
    messages: tuple[str, ...] = ()
    made: bool = field(default=True, kw_only=True)

    @classmethod
    def not_made(cls, name: str, reason: str) -> Self:
        """A check that could not be made, for this reason."""
        return cls(name, False, pd.DataFrame(), (reason,), made=False)

    @property
    def outcome(self) -> Outcome:
        """One of "passed", "failed" and "not made"."""
        if not self.made:
            return "not made"
        return "passed" if self.passed else "failed"

    def __bool__(self) -> bool:
        return self.passed

    def view(self) -> View:
        verdict = "FAILED" if self.outcome == "failed" else self.outcome
        table = None if self.table.empty else self.table
        return View(f"{self.name}: {verdict}", table, self.messages)
