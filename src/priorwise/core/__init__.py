"""Errors, printing, and the checks on options, columns and cells that every package needs."""
