"""A table of cases as codes and counts."""
