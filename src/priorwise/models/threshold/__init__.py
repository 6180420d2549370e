"""Hydrotime, thermal time and hydrothermal time."""
