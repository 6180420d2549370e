"""Variable elimination on arrays: the kernel behind every network answer."""
