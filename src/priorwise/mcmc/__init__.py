"""Sampling, fits and their checks. Importing a check registers it with its verb."""

from priorwise.mcmc import diagnose, ppc
from priorwise.mcmc.checks import cross_check

__all__ = ["cross_check", "diagnose", "ppc"]
