"""Running NUTS on a density, and judging whether chains have converged."""
