"""Sensitivity, scenarios, decisions and other analyses of a network."""
