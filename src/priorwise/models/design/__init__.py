"""Formulas, their design matrices, and the rows that `by=` and `at=` ask for."""
