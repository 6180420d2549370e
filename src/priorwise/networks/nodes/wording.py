"""Nodes, states and findings as a picture or a report names them: by title, where there is one."""

from collections import Counter
from collections.abc import Iterable

from priorwise.networks.nodes.findings import Finding
from priorwise.networks.nodes.table import Table


def node_labels(tables: Iterable[Table]) -> dict[str, str]:
    """Each node's title or else its name, and both where titles would not tell nodes apart."""
    titles = {table.name: table.title for table in tables}
    return dict(zip(titles, _unambiguous(titles, titles.values()), strict=True))


def state_labels(table: Table) -> list[str]:
    """The same for a node's states."""
    return _unambiguous(map(str, table.states), table.state_titles or [""] * len(table.states))


def finding_in_words(table: Table, finding: Finding) -> str:
    """The same for a finding."""
    return finding.in_words(state_labels(table))


def _unambiguous(names: Iterable[str], titles: Iterable[str]) -> list[str]:
    pairs = [(name, title.strip() or name) for name, title in zip(names, titles, strict=True)]
    uses = Counter(title for _, title in pairs)
    return [title if uses[title] == 1 or title == n else f"{title} ({n})" for n, title in pairs]
