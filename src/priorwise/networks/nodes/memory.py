"""What is known when a decision is made."""

from collections.abc import Mapping

from priorwise.networks.nodes.table import Table


def known_at(tables: Mapping[str, Table], decision: str) -> list[str]:
    """Its parents and, unless it forgets, each decision above it with that decision's parents."""
    known = list(tables[decision].parents)
    if tables[decision].forgets:
        return known
    above = list(known)
    for name in above:
        above += [parent for parent in tables[name].parents if parent not in above]
        if tables[name].kind == "decision":
            known += [name, *tables[name].parents]
    return list(dict.fromkeys(known))
