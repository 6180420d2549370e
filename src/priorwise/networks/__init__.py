"""Bayes networks."""

# Importing this registers `diagnose` and `cross_check` for a Network.
from priorwise.networks.analyses import checks as checks
