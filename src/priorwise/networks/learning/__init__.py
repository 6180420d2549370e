"""Learning tables from cases, and testing a network on cases."""
