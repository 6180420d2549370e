"""Figures of fits and their checks."""
