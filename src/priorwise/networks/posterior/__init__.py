"""The uncertainty of a network's tables."""
