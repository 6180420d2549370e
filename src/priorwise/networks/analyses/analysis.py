"""DataFrames that remember what they are about, so that they can be drawn."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from priorwise.core.display import Displayed
from priorwise.networks.network import Network


class Analysis(Displayed, pd.DataFrame):
    """`baseline` is the probability of each state of `target` under the current findings.

    `remarks` are printed under the table.
    """

    _metadata = ["network", "target", "state", "baseline", "remarks"]  # noqa: RUF012 (pandas' own protocol)

    network: Network
    target: str
    state: Any
    baseline: pd.Series
    remarks: Sequence[str] = ()

    @property
    def _constructor(self) -> Callable[..., pd.DataFrame]:
        # Chosen or sorted rows can still be drawn. Anything with other columns is a plain table.
        def build(*arguments: Any, **options: Any) -> pd.DataFrame:
            frame = pd.DataFrame(*arguments, **options)
            same = frame.columns.equals(self.columns)
            return type(self)(frame).__finalize__(self) if same else frame

        return build

    @property
    def shown_state(self) -> str:
        """`state`, with its title if it has one."""
        title = self.network.tables[self.target].titles.get(self.target, {}).get(self.state)
        return f"{self.state} ({title})" if title else str(self.state)

    def about(
        self,
        network: Network,
        target: str,
        baseline: pd.Series,
        state: Any = None,
        *,
        remarks: Sequence[str] = (),
    ) -> Any:
        self.network, self.target, self.baseline, self.state = network, target, baseline, state
        self.remarks = tuple(remarks)
        return self
