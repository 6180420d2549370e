"""Probability tables in spreadsheets."""
