"""Cautions and predictive checks that the builders share."""
