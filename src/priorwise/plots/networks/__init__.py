"""Figures of networks and their analyses."""
