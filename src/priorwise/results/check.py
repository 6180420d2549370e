"""The result of every check."""

from dataclasses import dataclass

import pandas as pd

from priorwise.core.display import Displayed, View


@dataclass(frozen=True, eq=False, repr=False)
class Check(Displayed):
    """A verdict with its evidence. Each message says what failed and what to try."""

    name: str
    passed: bool
    table: pd.DataFrame
    messages: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.passed

    def _view(self) -> View:
        verdict = "passed" if self.passed else "FAILED"
        table = None if self.table.empty else self.table
        return View(f"{self.name}: {verdict}", table, self.messages)
