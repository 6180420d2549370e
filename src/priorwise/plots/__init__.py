"""Figures. Importing a module registers its results with `plot`."""

from priorwise.plots import exact
from priorwise.plots.dispatch import plot
from priorwise.plots.fits import fit as fits
from priorwise.plots.networks import analyses, evaluation
from priorwise.plots.networks import network as networks

__all__ = ["analyses", "evaluation", "exact", "fits", "networks", "plot"]
