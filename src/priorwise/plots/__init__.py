"""Figures. Importing a module registers its results with `plot`."""

from priorwise.plots import exact, scores
from priorwise.plots.dispatch import plot
from priorwise.plots.fits import fit
from priorwise.plots.networks import analyses, evaluation, network

__all__ = ["analyses", "evaluation", "exact", "fit", "network", "plot", "scores"]
